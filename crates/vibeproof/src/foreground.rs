//! Runs a job in the terminal's foreground: progress, a person's review, the outcome, and the site.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::Path;
use std::process::Stdio;

use futures::TryStreamExt;
use serde_json::json;
use tokio::process::Command;
use vibeproof_engine::{
    Ending, Engine, EngineError, Event, NotBuilt, Question, Review, ReviewAnswer, RunOutcome, Status, Submitted,
};
use vibeproof_export::ExportError;
use vibeproof_host::Preview;
use vibeproof_server::ServerConfig;
use vibeproof_spec::FindingKind;

use crate::commands::build;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::watch::{ProgressPrinter, cost_in_words, printable};
use crate::{report_summary, shutdown};

/// `submit` is awaited only once `out` is known to be usable, so that nothing is paid for in vain.
pub async fn run_in_foreground(
    engine: &Engine,
    submit: impl Future<Output = Result<Submitted, EngineError>>,
    out: Option<&Path>,
) -> Result<Outcome, Failure> {
    out.map(|out| build::check_out(None, out)).transpose()?;
    let mut outcome = follow(engine, submit.await?).await?;
    while let Some(run) = outcome.run.as_ref().filter(|_| std::io::stdin().is_terminal()) {
        let submitted = if let Some(question) = &outcome.question
            && ask_to_confirm(question).await?
        {
            engine.submitter().confirm(run).await?
        } else if outcome.ending == Ending::AwaitingReview
            && let Some(review) = ask_for_review(engine, &outcome).await?
        {
            engine.submitter().review(run, &review).await?
        } else {
            break;
        };
        outcome = follow(engine, submitted).await?;
    }
    conclude(engine, &outcome, out).await
}

/// The id of the run that a review or a confirmation answers.
pub async fn latest_run(engine: &Engine, app: &str) -> Result<String, Failure> {
    let latest = engine.runs().of_app(&engine.apps().get(app).await?.id, 1).await?.pop();
    Ok(latest.ok_or_else(|| Failure::usage("this app has had no run"))?.id)
}

/// What follows a run's end: its lessons, its site, and its outcome in words.
pub async fn conclude(engine: &Engine, outcome: &RunOutcome, out: Option<&Path>) -> Result<Outcome, Failure> {
    learn_in_background(engine).await;

    let (mut text, mut fields) = (describe(outcome), json!(outcome));
    if outcome.ending == Ending::Answered {
        let cost = cost_in_words(outcome.cost_usd, outcome.cost_estimated, outcome.relayed_usd);
        let text = format!("{}\n{FAINT}Nothing was changed. Cost {cost}{FAINT:#}\n", printable(&outcome.message));
        return Outcome::new(true, &fields, text);
    }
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
            && let built = engine.apps().build(&version).await?
            && built.site.is_some()
        {
            let site = engine.compiler().relocatable_site(&built).await.map_err(Failure::ours)?;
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
    let answer = match read_answer().await?.trim() {
        "" => return Ok(None),
        word if word.eq_ignore_ascii_case("approve") => ReviewAnswer::Approve,
        text => ReviewAnswer::Comment { text: text.into() },
    };
    Ok(Some(Review { answer, version: Some(number) }))
}

async fn ask_to_confirm(question: &Question) -> Result<bool, Failure> {
    let (title, details) = (printable(&question.title), describe_question(question));
    anstream::eprint!("{CAUTION}{title}.{CAUTION:#}\n{details}Go on anyway? [y/N] ");
    Ok(["y", "yes"].contains(&read_answer().await?.trim().to_lowercase().as_str()))
}

/// A line from the terminal, which is empty if the person interrupts.
async fn read_answer() -> Result<String, Failure> {
    let reading = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().and_then(Result::ok));
    tokio::select! {
        line = reading => Ok(line.map_err(Failure::ours)?.unwrap_or_default()),
        () = shutdown::asked()? => Ok(String::new()),
    }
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

fn bullets(items: &[impl ToString]) -> String {
    items.iter().map(|item| format!("  - {}\n", printable(&item.to_string()))).collect()
}

fn describe_question(question: &Question) -> String {
    format!("{}{}\n", bullets(&question.details), printable(&question.offer))
}

/// Follows a status on its line. Empty if all is built.
pub fn count_not_built(items: &[NotBuilt]) -> String {
    if items.is_empty() { String::new() } else { format!(", {CAUTION}{} not built{CAUTION:#}", items.len()) }
}

pub fn describe(outcome: &RunOutcome) -> String {
    let style = match outcome.status {
        _ if outcome.ending.is_fine() => GOOD,
        _ if outcome.question.is_some() => CAUTION,
        Status::Runs | Status::Verified => CAUTION,
        _ => BAD,
    };
    let score = outcome.score.map(|score| format!(", score {score}")).unwrap_or_default();
    let (status, path, message) = (outcome.status.as_str(), &outcome.path, printable(&outcome.message));
    let not_built = count_not_built(&outcome.not_built);
    let mut text = match outcome.ending {
        // The status may be that of an earlier version, and would read as this run's result.
        Ending::Stopped | Ending::Capped => {
            format!("{style}stopped{style:#} {path}. {message}.\nThe app as it stands: {status}{score}{not_built}.\n")
        }
        _ => format!("{style}{status}{style:#} {path}{score}{not_built}. {message}.\n"),
    };
    text += &bullets(&outcome.still_failing);
    if let Some(question) = &outcome.question {
        text += &describe_question(question);
    } else if !outcome.not_built.is_empty() {
        let _ = write!(text, "{CAUTION}Not built:{CAUTION:#}\n{}", bullets(&outcome.not_built));
    }
    text += &crate::commands::overrule::describe(outcome);
    if let Some(run) = &outcome.run {
        let (cost, metrics) =
            (cost_in_words(outcome.cost_usd, outcome.cost_estimated, outcome.relayed_usd), &outcome.metrics);
        let seconds = metrics.duration_ms as f64 / 1000.0;
        let _ = writeln!(
            text,
            "{FAINT}Cost {cost}, model calls {}, time {seconds:.1} s, run {run}{FAINT:#}",
            metrics.calls
        );
    }
    if outcome.question.is_some() {
        let _ = writeln!(text, "To go on anyway, run `vibeproof confirm {path}`, or repeat the command with --yes");
    }
    if outcome.ending == Ending::AwaitingReview {
        let _ = writeln!(text, "Answer in the studio, or with `vibeproof review {path} --approve` or `--comment TEXT`");
    }
    text
}
