//! API mode: the same checks and reports, made of HTTP requests alone.

mod files;
mod openapi;
mod schema;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use vibeproof_browser::{AppUnderTest, BrowserError};
use vibeproof_model::Ask;
use vibeproof_spec::{ExpectedResponse, ExpectedStatus, RequestStep, ScenarioKind, Spec, Step};

use self::openapi::Departure;
pub use self::openapi::OpenApi;
use crate::budgeted_model::BudgetedModel;
use crate::evaluation_run::{self, EvaluationRun};
use crate::model_checks::{AppDescription, Pending};
use crate::score::{Part, Parts};
use crate::{
    CheckResult, CheckStatus, Checks, Dimension, EvaluateError, Evaluation, EvaluationOptions, Mode, OnEvent, Probe,
    Report,
};
use vibeproof_runner::text::excerpt;
use vibeproof_runner::{Exchange, Purpose, Runner, StepList};

/// A response that takes longer costs points.
const PROMPT_ANSWER: Duration = Duration::from_millis(500);
const MAX_READS: usize = 500;
/// How many of the reads the model is shown.
const MAX_VIEWS: usize = 20;
/// How many failures, and how many notes, the responses add to a report.
const MAX_LISTED: usize = 10;

/// Judges an HTTP API. It needs no browser. In place of the probe, it reads each path that takes no parameter.
pub async fn evaluate_api(
    spec: &Spec,
    subject: &AppUnderTest,
    openapi: Option<&OpenApi>,
    saved: &Checks,
    model: Option<&dyn Ask>,
    options: &EvaluationOptions,
    on_event: OnEvent<'_>,
) -> Result<Evaluation, EvaluateError> {
    let weights = Mode::Api.weights(&spec.weights)?;
    evaluation_run::validate_steps(spec, subject, options, Mode::Api)?;
    wait_for(subject).await?;
    let mut runner = Runner::new(None, subject, options.for_runner(), on_event);
    let setup = evaluation_run::log_in(spec, &mut runner, options).await?;
    let mut evaluation = EvaluationRun::run_without_model(spec, &runner, options, saved, setup, Mode::Api).await?;
    let mut model = model.map(|model| BudgetedModel::new(model, options.max_calls));

    let mut reads = Vec::new();
    if evaluation.setup_passed && options.probe == Probe::Run {
        let paths: Vec<String> = openapi.into_iter().flat_map(OpenApi::plain_reads).collect();
        let runs = runner.run_all(&paths.iter().take(MAX_READS).cloned().map(read).collect::<Vec<_>>()).await?;
        let was_sent = |at: usize| runs.get(at).is_some_and(|run| !run.exchanges.is_empty());
        let unread = paths.iter().enumerate().filter(|(at, _)| !was_sent(*at));
        let notes = unread.map(|(at, path)| match at < MAX_READS {
            true => format!("GET {path} was not sent, since it may change data. --allow-writes lets it."),
            false => format!("GET {path} was not sent, since only {MAX_READS} paths are read."),
        });
        evaluation.report.notes.extend(listed(notes.collect()));
        reads.extend(runs.into_iter().flat_map(|run| run.exchanges));
    }
    if let Some(model) = model.as_mut().filter(|_| evaluation.setup_passed) {
        let redact = |text: String| runner.app().variables.redact(&text);
        let description = AppDescription {
            mode: Mode::Api,
            home: openapi.map_or_else(
                || "There is no OpenAPI file.".into(),
                |file| excerpt(&redact(file.compact().into()), 30_000),
            ),
            views: reads.iter().take(MAX_VIEWS).map(|exchange| excerpt(&redact(exchange.shown()), 600)).collect(),
            ..AppDescription::default()
        };
        evaluation
            .model_checks
            .ask_until_done(model, &description, Pending::new(evaluation.model_checks.unchecked(), None))
            .await?;
        if evaluation.wants_fresh_checks(options) {
            let pending = evaluation.model_checks.request_fresh_checks(None);
            evaluation.model_checks.ask_until_done(model, &description, pending).await?;
        }
    }

    let exchanges: Vec<Exchange> =
        evaluation.exchanges.iter().chain(evaluation.model_checks.exchanges()).cloned().chain(reads).collect();
    let Evaluation { mut report, checks } = evaluation.end(model, options);
    let (mut failures, mut notes) = (BTreeSet::new(), BTreeSet::new());
    for departure in exchanges.iter().filter_map(|exchange| departure(exchange, spec, openapi)) {
        match departure {
            Departure::Breaks(text) => failures.insert(subject.variables.redact(&text)),
            Departure::Unlisted(text) => notes.insert(subject.variables.redact(&text)),
        };
    }
    report.critical_failures.extend(listed(failures));
    report.notes.extend(listed(notes));
    report.score(parts(&report, &exchanges, openapi), &weights);
    report.conclude();
    Ok(Evaluation { report, checks })
}

fn listed(lines: BTreeSet<String>) -> impl Iterator<Item = String> {
    let rest = (lines.len() > MAX_LISTED).then(|| format!("And {} more like these.", lines.len() - MAX_LISTED));
    lines.into_iter().take(MAX_LISTED).chain(rest)
}

/// What is wrong with a response, whatever the step that got it expected.
fn departure(exchange: &Exchange, spec: &Spec, openapi: Option<&OpenApi>) -> Option<Departure> {
    let request = format!("{} {}", exchange.method, exchange.url.path());
    match exchange.status {
        None => Some(Departure::Breaks(format!("{request} got no answer: {}", exchange.body))),
        Some(status @ 500..) if !spec_expects(spec, exchange, status) => {
            Some(Departure::Breaks(format!("{request} gave {status}, which is a server error")))
        }
        Some(_) => openapi?.judge(exchange)?.err(),
    }
}

/// Whether the user's own step asks for this status, as a test of a maintenance page does.
fn spec_expects(spec: &Spec, exchange: &Exchange, status: u16) -> bool {
    let names_address = |written: &str| {
        let (known, has_variable) = written.split_once("${").map_or((written, false), |(known, _)| (known, true));
        let root = exchange.url.join("/").and_then(|root| root.join(known));
        root.is_ok_and(|url| url == exchange.url || (has_variable && exchange.url.as_str().starts_with(url.as_str())))
    };
    spec.scenarios.iter().flat_map(|scenario| &scenario.steps).any(|step| {
        let Step::Request(request) = step else { return false };
        let statuses = [ExpectedStatus::Exactly(status), ExpectedStatus::Class(status / 100)];
        request.expect.status.is_some_and(|wanted| statuses.contains(&wanted))
            && request.method == exchange.method
            && names_address(&request.url)
    })
}

/// Waits for a server that is still starting.
async fn wait_for(subject: &AppUnderTest) -> Result<(), BrowserError> {
    let deadline = Instant::now() + subject.timeouts.server;
    let host = subject.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let port = subject.url.port_or_known_default().unwrap_or(80);
    // A remote host may be reachable only through a proxy, which the requests themselves will use.
    while !subject.allow_remote
        && let Err(error) = tokio::net::TcpStream::connect((host, port)).await
    {
        if Instant::now() >= deadline {
            return Err(BrowserError::Unreachable { url: subject.url.to_string(), reason: error.to_string() });
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}

fn read(url: String) -> StepList {
    let (headers, save, expect) = (Vec::new(), Vec::new(), ExpectedResponse::default());
    let request = RequestStep { method: "GET".into(), url, headers, body: None, expect, save };
    StepList {
        id: String::new(),
        title: String::new(),
        steps: vec![Step::Request(Box::new(request))],
        purpose: Purpose::Snapshot,
        clock: None,
    }
}

fn expects_refusal(check: &CheckResult) -> bool {
    let is_refusal = |status| matches!(status, Some(ExpectedStatus::Class(4) | ExpectedStatus::Exactly(400..500)));
    check.steps.iter().any(|step| matches!(step, Step::Request(request) if is_refusal(request.expect.status)))
}

fn parts(report: &Report, exchanges: &[Exchange], openapi: Option<&OpenApi>) -> Parts {
    let checks = || report.checks.iter().filter(|check| check.verdict != CheckStatus::Inconclusive);
    let answered = || exchanges.iter().filter(|exchange| exchange.status.is_some());
    let ordinary = || checks().filter(|check| check.kind == ScenarioKind::HappyPath && !expects_refusal(check));
    let served = exchanges.iter().map(|exchange| exchange.status.is_some_and(|status| status < 500));
    let shapes = match openapi {
        Some(file) => {
            let judged = answered().filter_map(|exchange| file.judge(exchange)).map(|outcome| outcome.is_ok());
            Part::counting(2.0, judged, "responses agree with the OpenAPI file")
        }
        None => {
            let typed = answered().filter(|exchange| !exchange.body.is_empty());
            let honest = typed.map(|exchange| exchange.says_it_is_json() == exchange.json().is_some());
            Part::counting(1.0, honest, "bodies are of the type that they claim")
        }
    };
    let prompt = exchanges.iter().map(|exchange| exchange.status.is_some() && exchange.time <= PROMPT_ANSWER);
    Parts::from([
        (
            Dimension::Availability,
            vec![
                Part::of_requirements(2.0, report.requirement_results.iter()),
                Part::counting(1.0, served, "requests are answered with no server error"),
            ],
        ),
        (Dimension::Schema, vec![shapes, Part::of_checks(1.0, ordinary(), "checks of ordinary responses hold")]),
        (
            Dimension::Errors,
            vec![Part::of_checks(1.0, checks().filter(|check| expects_refusal(check)), "refusals are right")],
        ),
        (Dimension::EdgeCases, vec![Part::of_edge_checks(1.0, &report.checks)]),
        (Dimension::Latency, vec![Part::counting(1.0, prompt, "responses come within 500 ms")]),
    ])
}
