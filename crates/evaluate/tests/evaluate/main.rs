//! The evaluator against real pages in a real browser, with scripted models.

mod api;
mod calibration;
mod content;
mod design;
mod doubts;
mod edits;
mod environments;
mod hunt;
mod model_checks;
mod people;
#[path = "../../../store/tests/store/postgres.rs"]
#[expect(dead_code, reason = "other tests restart it")]
mod postgres;
mod saved_checks;
mod scenarios;
mod strength;
mod untried;

use axum::Router;
use axum::response::Html;
use url::Url;
use vibeproof_browser::{AppUnderTest, Browser, BrowserOptions};
use vibeproof_evaluate::{Checks, Design, Evaluation, EvaluationOptions, Evaluator, Probe, Report};
use vibeproof_model::Ask;
use vibeproof_model::scripted::ScriptedAsk;
use vibeproof_packages::Packages;
use vibeproof_spec::Spec;

const COUNTER: &str = include_str!("counter.html");

const COUNTER_SPEC: &str = "# Counter\n\n## Requirements\n- FR-001: Add raises the count by one, up to 2.\n";

fn evaluator() -> Evaluator {
    Evaluator::new(Browser::new(BrowserOptions::default(), Packages::from_env().unwrap()))
}

/// Serves on loopback until the test's runtime ends.
async fn serve(router: Router) -> Url {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn page(html: &str) -> AppUnderTest {
    AppUnderTest::foreign(serve(Router::new().fallback(Html(html.to_owned()))).await, false)
}

fn checks_only() -> EvaluationOptions {
    EvaluationOptions { probe: Probe::Skip, design: Design::Skip, ..EvaluationOptions::default() }
}

/// One browser for the evaluations of one test.
struct Bench {
    evaluator: Evaluator,
    spec: Spec,
    options: EvaluationOptions,
}

impl Bench {
    fn new(spec: &str) -> Self {
        Self { evaluator: evaluator(), spec: Spec::parse(spec).unwrap(), options: checks_only() }
    }

    async fn judge(&self, subject: &AppUnderTest, saved: &Checks, model: Option<&ScriptedAsk>) -> Evaluation {
        let model = model.map(|model| model as &dyn Ask);
        self.evaluator.evaluate(&self.spec, subject, saved, model, &self.options, &|_| {}).await.unwrap()
    }

    /// Fails unless the model is asked exactly as often as it has replies. Gives the prompts too.
    async fn converse(&self, html: &str, saved: &Checks, replies: &[&str]) -> (Evaluation, Vec<String>) {
        let model = ScriptedAsk::new(replies.iter().copied());
        let evaluation = self.judge(&page(html).await, saved, Some(&model)).await;
        let prompts: Vec<String> = model.asked().iter().map(|(_, prompt)| prompt.text()).collect();
        assert_eq!(prompts.len(), replies.len(), "{:#?}", evaluation.report);
        (evaluation, prompts)
    }
}

/// Steps are separated by `; `.
fn spec(requirements: &str, scenarios: &[(&str, &str)]) -> String {
    let scenario = |(title, steps): &(&str, &str)| {
        format!("### Scenario: {title}\n```yaml\n- {}\n```\n", steps.replace("; ", "\n- "))
    };
    format!(
        "# App\n## Requirements\n{requirements}\n## Scenarios\n{}",
        scenarios.iter().map(scenario).collect::<String>()
    )
}

/// A check that has held for each of the spec's requirements, in order.
fn saved_checks(spec: &Spec, steps: &[&str]) -> Checks {
    let checks = spec.requirements.iter().zip(steps).zip(1..).map(|((requirement, steps), number)| {
        let steps = steps.replace("; ", "\n- ");
        format!("## {}: {}\n### C{number}: saved\n```yaml\n- {steps}\n```\n", requirement.id, requirement.text)
    });
    Checks::parse(&checks.collect::<String>()).unwrap()
}

fn statuses(report: &Report) -> String {
    report.requirement_results.iter().map(|result| result.status.to_string()).collect::<Vec<_>>().join(" ")
}
