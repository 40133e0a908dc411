//! One table of cases gives the same verdicts in `check` and in the exported Playwright tests.

use std::path::Path;

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use serde_json::Value;
use tokio::process::Command;
use vibeproof_spec::Spec;

use crate::product::Product;

const CASES: &str = include_str!("fixtures/step_cases.txt");

struct Scenario {
    title: String,
    steps: String,
    must_pass: bool,
}

/// The pages, and a scenario for each case and for each of its failing steps.
fn read_cases() -> (Router, Vec<Scenario>) {
    let (mut pages, mut scenarios) = (Router::new().route("/", get(Html("<h1>Home</h1>"))), Vec::new());
    for (number, case) in CASES.split("\n=== ").enumerate().skip(1) {
        let (title, body) = case.split_once('\n').unwrap();
        let starting =
            |marks: &'static [&str]| body.lines().filter(move |line| marks.iter().any(|it| line.starts_with(it)));
        let html: String = starting(&["<", " "]).collect::<Vec<_>>().join("\n");
        let head = "<!doctype html><meta charset=utf-8><meta name=viewport content='width=device-width'>";
        let say = "<script>const say = (text) => document.body.append(Object.assign(document.createElement('p'), { textContent: text }))</script>";
        pages = pages.route(&format!("/{number}"), get(Html(format!("{head}{say}<body>{html}"))));
        let steps: String = starting(&["- "]).map(|line| format!("{line}\n")).collect();
        let steps = if steps.contains("open: PAGE") { steps } else { format!("- open: PAGE\n{steps}") };
        let failing =
            starting(&["! "]).map(|line| (format!("{title}, then {line}"), format!("{steps}-{}\n", &line[1..]), false));
        for (title, steps, must_pass) in std::iter::once((title.to_owned(), steps.clone(), true)).chain(failing) {
            scenarios.push(Scenario { title, steps: steps.replace("PAGE", &format!("/{number}")), must_pass });
        }
    }
    (pages, scenarios)
}

fn spec_text(scenarios: &[Scenario]) -> String {
    let requirements: String =
        (1..=scenarios.len()).map(|number| format!("- FR-{number:03}: Case {number} holds.\n")).collect();
    let written = scenarios.iter().zip(1..).map(|(Scenario { steps, .. }, number)| {
        format!("**Scenario {number}:** A case (FR-{number:03})\n```yaml\n{steps}```\n")
    });
    format!("# Steps\n## Requirements\n{requirements}## Scenarios\n{}", written.collect::<String>())
}

/// Whether each scenario passed, and what was said about it.
async fn run_check(product: &Product, url: &str) -> Vec<(bool, String)> {
    let ran = product.run(&["check", "--spec", "spec.md", "--url", url, "--no-probe"]).await;
    let results = ran.json["requirement_results"].as_array().unwrap_or_else(|| panic!("{ran:#?}"));
    results.iter().map(|result| (result["status"] == "PASS", result["observation"].to_string())).collect()
}

async fn run_playwright(product: &Product, spec: &Spec, url: &str) -> Vec<(bool, String)> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    assert!(Command::new(repository.join("scripts/node-tools")).status().await.unwrap().success());
    let project = vibeproof_export::with_tests(Default::default(), Some(spec), &Default::default()).unwrap();
    project.iter().for_each(|(path, content)| _ = product.write(path, content));
    std::os::unix::fs::symlink(repository.join("target/lint/node_modules"), product.folder().join("node_modules"))
        .unwrap();
    product.write("package.json", r#"{ "type": "module" }"#);
    let config = format!(
        "import config from './playwright.config.js';
         export default {{ ...config, webServer: undefined, use: {{ ...config.use, baseURL: '{url}' }} }};"
    );
    product.write("served.config.js", config);
    let output = Command::new(product.folder().join("node_modules/.bin/playwright"))
        .args(["test", "--config", "served.config.js", "--reporter", "json", "--workers", "3"])
        .env("BROWSER_PATH", vibeproof_browser::find_browser().unwrap())
        .current_dir(product.folder())
        .kill_on_drop(true)
        .output();
    let output = output.await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let tests = report["suites"][0]["specs"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    let result = |test: &Value| {
        let result = &test["tests"][0]["results"][0];
        (result["status"] == "passed", result["error"]["message"].to_string())
    };
    let mut results: Vec<_> = tests.iter().map(|test| (test["line"].as_u64(), result(test))).collect();
    results.sort();
    // The first test only loads the app.
    results.into_iter().skip(1).map(|(_, result)| result).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn exported_tests_and_check_agree_on_every_case() {
    let (pages, scenarios) = read_cases();
    both_agree(pages, "", &scenarios).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn after_setup_each_person_starts_again_with_their_own_login() {
    let page = "<input aria-label=Name><button onclick=\"localStorage.name = document.querySelector('input').value; \
        location = '/inside'\">Join</button><h1></h1>\
        <script>document.querySelector('h1').textContent = `${localStorage.name ?? 'Nobody'} at ${location.pathname}.`</script>";
    let join = |name| format!("as: {name}, fill: {{ into: Name, text: {name} }}, click: Join, see: {name} at /inside.");
    let setup = format!("## Setup\n```yaml\n[{}, {}]\n```\n", join("Ada"), join("Ben"));
    let scenarios = [
        ("[see: Ada at /., as: Ben, see: Ben at /., as: Cy, see: Nobody at /.]", true),
        ("[as: Ben, device: phone, see: Ben at /., tab: 2, see: Ben at /.]", true),
        ("[as: Ben, see: Ada at]", false),
    ];
    let scenarios =
        scenarios.map(|(steps, must_pass)| Scenario { title: steps.into(), steps: format!("{steps}\n"), must_pass });
    both_agree(Router::new().fallback(get(Html(page))), &setup, &scenarios).await;
}

async fn both_agree(pages: Router, setup: &str, scenarios: &[Scenario]) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, pages).await });
    let (product, spec) = (Product::new(), Spec::parse(&(spec_text(scenarios) + setup)).unwrap());
    product.write("spec.md", &spec.text);

    let (checked, exported) = tokio::join!(run_check(&product, &url), run_playwright(&product, &spec, &url));
    let mut wrong = Vec::new();
    for (runner, results) in [("check", checked), ("Playwright", exported)] {
        assert_eq!(results.len(), scenarios.len(), "{runner}");
        let differing = scenarios.iter().zip(results).filter(|(scenario, (passed, _))| scenario.must_pass != *passed);
        wrong.extend(differing.map(|(scenario, (_, said))| format!("{runner}: {}: {said}", scenario.title)));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
