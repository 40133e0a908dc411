//! Adds the spec and its tests to a Vite project.

use serde_json::Value;
use vibeproof_evaluate::Checks;
use vibeproof_host::Site;
use vibeproof_spec::Spec;

use crate::playwright;

const PLAYWRIGHT_VERSION: &str = "1.66.1";

const TESTS_README: &str = include_str!("../playwright/README.md");

pub fn with_tests(mut project: Site, spec: Option<&Spec>, checks: &Checks) -> serde_json::Result<Site> {
    let mut manifest: Value = serde_json::from_slice(project.get("package.json").map_or(b"{}", |text| text))?;
    manifest["scripts"]["test"] = "playwright test".into();
    manifest["devDependencies"]["@playwright/test"] = PLAYWRIGHT_VERSION.into();
    project.insert("package.json", format!("{manifest:#}\n"));

    let ignored = project.get(".gitignore").cloned().unwrap_or_default();
    project.insert(".gitignore", [&ignored[..], b"test-results\n"].concat());
    project.insert("playwright.config.js", include_str!("../playwright/playwright.config.js"));
    project.insert("checks/README.md", TESTS_README);
    project.insert("checks/steps.js", include_str!("../playwright/steps.js"));
    project.insert("checks/targets.js", include_str!("../playwright/targets.js"));
    project.insert("checks/app.spec.js", playwright::test_file(spec, checks));
    project.extend(spec.map(|spec| ("checks/spec.md", spec.text.clone())));
    Ok(project)
}
