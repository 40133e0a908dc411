//! Adds the spec and its tests to a Vite project.

use serde_json::{Value, json};
use vibeproof_evaluate::Checks;
use vibeproof_host::Site;
use vibeproof_spec::Spec;

use crate::hosted::has_migrations;
use crate::playwright;

const PLAYWRIGHT_VERSION: &str = "1.66.1";
/// `page.js` takes roles and accessible names from this package.
const ACCESSIBILITY_API_VERSION: &str = "0.7.1";
const STEP_FILES: [(&str, &str); 5] = [
    ("actions.js", include_str!("../playwright/actions.js")),
    ("browser.js", include_str!("../playwright/browser.js")),
    ("expectations.js", include_str!("../playwright/expectations.js")),
    ("steps.js", include_str!("../playwright/steps.js")),
    ("values.js", include_str!("../playwright/values.js")),
];
const CONFIG: &str = include_str!("../playwright/playwright.config.js");
const README: &str = include_str!("../playwright/README.md");

/// For a project whose `package.json` is ours: `npm test` runs the checks.
pub fn with_tests(mut project: Site, spec: Option<&Spec>, checks: &Checks) -> serde_json::Result<Site> {
    let mut manifest: Value = serde_json::from_slice(project.get("package.json").map_or(b"{}", |text| text))?;
    add_playwright(&mut manifest);
    project.insert("package.json", format!("{manifest:#}\n"));

    let mut ignored = String::from_utf8_lossy(project.get(".gitignore").map_or(b"", |text| text)).into_owned();
    for folder in ["node_modules", "dist", "test-results"].into_iter().chain(has_migrations(&project).then_some(".env"))
    {
        if !ignored.lines().any(|line| line == folder) {
            let separator = if ignored.is_empty() || ignored.ends_with('\n') { "" } else { "\n" };
            ignored.extend([separator, folder, "\n"]);
        }
    }
    project.insert(".gitignore", ignored);
    project.insert("playwright.config.js", config(&project, "./checks"));
    add_checks(&mut project, "checks", "app.spec.js", spec, checks);
    Ok(project)
}

/// For the user's own project: the checks are a package in a new folder, so no file changes and its lock file still fits.
pub fn add_test_package(project: &mut Site, spec: Option<&Spec>, checks: &Checks) {
    let is_free = |folder: &String| {
        !project.iter().any(|(path, _)| path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(folder)))
    };
    let mut names = std::iter::once("checks".into()).chain((2..).map(|number| format!("checks-{number}")));
    let folder = names.find(is_free).expect("a project has only so many folders");

    let mut manifest = json!({ "private": true, "type": "module" });
    add_playwright(&mut manifest);
    // The project's own Vitest or Playwright would run a file named `*.spec.js`.
    let tests = "app.checks.js";
    let config = config(project, ".")
        .replace(r#"testDir: "checks""#, &format!(r#"testMatch: "{tests}""#))
        .replace("webServer: {", "webServer: {\n    cwd: \"..\",")
        .replace("npm run build", "npx vite build");
    project.insert(format!("{folder}/package.json"), format!("{manifest:#}\n"));
    project.insert(format!("{folder}/.gitignore"), "node_modules\ntest-results\n");
    project.insert(format!("{folder}/playwright.config.js"), config);
    add_checks(project, &folder, tests, spec, checks);
    let install = "```sh\nnpm install                       # in the project, and then in this folder\n";
    project.insert(
        format!("{folder}/README.md"),
        readme(project).replace("app.spec.js", tests).replacen("```sh\n", install, 1),
    );
}

/// `folder` leads from the config to the tests. Tests that share a database take turns.
fn config(project: &Site, folder: &str) -> String {
    if !has_migrations(project) {
        return CONFIG.into();
    }
    CONFIG
        .replacen('\n', &format!("\nimport \"{folder}/database.js\";\n"), 1)
        .replace("fullyParallel: true", "workers: 1")
}

fn readme(project: &Site) -> String {
    README.to_owned() + if has_migrations(project) { include_str!("../playwright/database.md") } else { "" }
}

fn add_playwright(manifest: &mut Value) {
    manifest["scripts"]["test"] = "playwright test".into();
    manifest["devDependencies"]["@playwright/test"] = PLAYWRIGHT_VERSION.into();
    manifest["devDependencies"]["dom-accessibility-api"] = ACCESSIBILITY_API_VERSION.into();
}

fn add_checks(project: &mut Site, folder: &str, tests: &str, spec: Option<&Spec>, checks: &Checks) {
    project.insert(format!("{folder}/README.md"), readme(project));
    let has_backend = has_migrations(project);
    project.extend(has_backend.then(|| (format!("{folder}/database.js"), include_str!("../playwright/database.js"))));
    project.extend(STEP_FILES.map(|(name, text)| (format!("{folder}/{name}"), text)));
    project.insert(format!("{folder}/page.js"), vibeproof_browser::exported_script());
    project.insert(format!("{folder}/{tests}"), playwright::test_file(spec, checks, has_backend));
    project.extend(spec.map(|spec| (format!("{folder}/spec.md"), spec.text.clone())));
}
