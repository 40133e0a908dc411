//! Runs a job in the terminal's foreground: progress, a person's review, the outcome, and the site.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::Path;
use std::process::Stdio;

use futures::TryStreamExt;
use serde_json::json;
use tokio::process::Command;
use vibeproof_engine::{Ending, Engine, EngineError, Event, Review, ReviewAnswer, RunOutcome, Status, Submitted};
use vibeproof_export::ExportError;
use vibeproof_host::Preview;
use vibeproof_server::ServerConfig;
use vibeproof_spec::FindingKind;

use crate::commands::build;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::watch::{ProgressPrinter, dollars, printable};
use crate::{report_summary, shutdown};

/// `submit` is awaited only once `out` is known to be usable, so that nothing is paid for in vain.
pub async fn run_in_foreground(
    engine: &Engine,
    submit: impl Future<Output = Result<Submitted, EngineError>>,
    out: Option<&Path>,
) -> Result<Outcome, Failure> {
    out.map(|out| build::check_out(None, out)).transpose()?;
    let mut outcome = follow(engine, submit.await?).await?;
    while outcome.ending == Ending::AwaitingReview && std::io::stdin().is_terminal() {
        let (Some(run), Some(review)) = (&outcome.run, ask_for_review(engine, &outcome).await?) else { break };
        outcome = follow(engine, engine.submitter().review(run, &review).await?).await?;
    }
    conclude(engine, &outcome, out).await
}

/// What follows a run's end: its lessons, its site, and its outcome in words.
pub async fn conclude(engine: &Engine, outcome: &RunOutcome, out: Option<&Path>) -> Result<Outcome, Failure> {
    learn_in_background(engine).await;

    let (mut text, mut fields) = (describe(outcome), json!(outcome));
    let mut unwritten = None;
    if let Some(version) =
        engine.apps().shown(&engine.apps().get(&outcome.app).await?).await?.filter(|it| it.body.site.is_some())
    {
        let body = &version.body;
        let access = body.report.as_ref().map_or(&body.access, |report| &report.access);
        if !access.is_empty() {
            let _ = writeln!(text, "{}", report_summary::access(access));
            fields["access"] = json!(access);
        }
        if !body.remarks.is_empty() {
            let _ = writeln!(text, "{}", body.remarks.join("\n"));
            fields["remarks"] = json!(body.remarks);
        }
        text += &report_summary::findings(body.findings.iter().filter(|finding| finding.kind == FindingKind::Query));
        unwritten = out.filter(|_| body.has_backend);
        let _ = writeln!(text, "Open it: run `vibeproof serve`, then {}", address(engine, &outcome.path));
        if let Some(out) = out.filter(|_| !body.has_backend)
            && let Some(site) = engine.apps().build(&version).await?.site
        {
            build::write(&site, out)?;
            let _ = writeln!(text, "Static site: {}", out.display());
        }
    }
    match (outcome.ending, unwritten) {
        (Ending::Failed, _) => Err(Failure::ours(printable(&outcome.message)).with_fields(fields)),
        (ending, Some(out)) if ending.is_fine() => {
            let (out, cause) = (out.display(), ExportError::NeedsBackend);
            Err(Failure::usage(format!("nothing was written to {out}: {cause}\n\n{}", text.trim_end()))
                .with_fields(fields))
        }
        (ending, _) => Outcome::new(ending.is_fine(), &fields, text),
    }
}

/// The fields that the JSON of a run has even when it never began.
pub fn with_run_fields(mut failure: Failure) -> Failure {
    if failure.fields.get("status").is_none() {
        failure.fields = json!({ "status": Status::Empty, "cost_usd": 0.0 });
    }
    failure
}

async fn follow(engine: &Engine, Submitted { app, run }: Submitted) -> Result<RunOutcome, Failure> {
    let Some(run) = run else { return Ok(engine.apps().cached_outcome(&app).await?) };
    let (watch, interrupted) = (ProgressPrinter::live(), shutdown::asked()?);
    let seen = engine.store().last_seq(&run).await.map_err(Failure::ours)?;
    run_to_end(engine, &run, seen, |event| watch.show(event), interrupted).await
}

/// Works on a run until it is over, showing its events after `seen`. The run is stopped when `interrupted` ends.
pub async fn run_to_end(
    engine: &Engine,
    run: &str,
    seen: i64,
    show: impl Fn(&Event),
    interrupted: impl Future<Output = ()>,
) -> Result<RunOutcome, Failure> {
    let showing = engine.runs().events(run, seen).try_for_each(|stamped| {
        show(&stamped.event);
        std::future::ready(Ok(()))
    });
    let stopping = async {
        interrupted.await;
        engine.worker().stop(run).await?;
        std::future::pending::<Result<(), EngineError>>().await
    };
    tokio::select! {
        done = async { tokio::try_join!(engine.worker().drive(run), showing) } => done.map(drop)?,
        failed = stopping => failed?,
    }
    engine.runs().get(run).await?.outcome.ok_or_else(|| Failure::ours("the run ended with no outcome"))
}

/// Serves the version that an app shows, for as long as the result lives.
pub async fn preview(engine: &Engine, app: &str) -> Result<Option<Preview>, Failure> {
    let Some(version) = engine.apps().shown(&engine.apps().get(app).await?).await? else { return Ok(None) };
    let Some(site) = engine.apps().site(&version).await? else { return Ok(None) };
    Preview::start(site.into()).await.map(Some).map_err(Failure::ours)
}

/// None if the person leaves it for later.
async fn ask_for_review(engine: &Engine, outcome: &RunOutcome) -> Result<Option<Review>, Failure> {
    let Some(number) = outcome.best_version.or(outcome.version) else { return Ok(None) };
    let Some(site) = engine.apps().site(&engine.apps().version(&outcome.app, number).await?).await? else {
        return Ok(None);
    };
    let preview = Preview::start(site.into()).await.map_err(Failure::ours)?;
    anstream::eprint!(
        "{}Try it at {}\nType `approve`, or what to change. An empty line leaves it for later.\n> ",
        describe(outcome),
        preview.url
    );
    let reading = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().and_then(Result::ok));
    let line = tokio::select! {
        line = reading => line.map_err(Failure::ours)?.unwrap_or_default(),
        () = shutdown::asked()? => String::new(),
    };
    let answer = match line.trim() {
        "" => return Ok(None),
        word if word.eq_ignore_ascii_case("approve") => ReviewAnswer::Approve,
        text => ReviewAnswer::Comment { text: text.into() },
    };
    Ok(Some(Review { answer, version: Some(number) }))
}

/// Another process writes the notes, so that this one can end. Should it fail, the lessons stay stored for the next.
async fn learn_in_background(engine: &Engine) {
    if engine.learner().has_lessons().await.unwrap_or_default()
        && let Ok(program) = std::env::current_exe()
    {
        let mut command = Command::new(program);
        command.args(["learn", "--no-relay"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let _ = command.process_group(0).spawn();
    }
}

fn address(engine: &Engine, path: &str) -> String {
    let server: ServerConfig = engine.settings().config.server.clone().try_into().unwrap_or_default();
    let root = server.public_url.map_or(format!("http://localhost:{}/", server.port), String::from);
    format!("{root}create/{path}")
}

pub fn describe(outcome: &RunOutcome) -> String {
    let style = match outcome.status {
        _ if outcome.ending.is_fine() => GOOD,
        Status::Runs | Status::Verified => CAUTION,
        _ => BAD,
    };
    let score = outcome.score.map(|score| format!(", score {score}")).unwrap_or_default();
    let (status, path, message) = (outcome.status.as_str(), &outcome.path, printable(&outcome.message));
    let mut text = format!("{style}{status}{style:#} {path}{score}. {message}.\n");
    for failure in &outcome.still_failing {
        let _ = writeln!(text, "  - {}", printable(failure));
    }
    text += &crate::commands::overrule::describe(outcome);
    if let Some(run) = &outcome.run {
        let (cost, metrics) = (dollars(outcome.cost_usd, outcome.cost_estimated), &outcome.metrics);
        let seconds = metrics.duration_ms as f64 / 1000.0;
        let _ = writeln!(
            text,
            "{FAINT}Cost {cost}, model calls {}, time {seconds:.1} s, run {run}{FAINT:#}",
            metrics.calls
        );
    }
    if outcome.ending == Ending::AwaitingReview {
        let _ = writeln!(text, "Answer in the studio, or with `vibeproof review {path} --approve` or `--comment TEXT`");
    }
    text
}
