//! `vibeproof probe`: explores any web app, with no spec and no model.

use std::path::{Path, PathBuf};

use serde_json::json;
use vibeproof_evaluate::{EvaluateError, Evaluator};
use vibeproof_probe::{ProbeOptions, ProbeReport, probe_with_baseline};
use vibeproof_runner::text::counted;
use vibeproof_runner::{RunOptions, Runner};
use vibeproof_spec::Spec;

use super::check::{BaselineFlags, browser, read_spec};
use crate::app_flags::AppFlags;
use crate::context::Context;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::report_summary::{findings, plain};

#[derive(clap::Args, Default)]
pub struct Args {
    /// The address of the app, or a project to build
    #[arg(value_name = "URL|PATH")]
    pub url: String,
    /// A spec whose Setup steps log in first
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// About how many actions to explore with [default: 240]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    pub actions: Option<u16>,
    /// Treat everyday defects, such as lost data or clipped text, as errors
    #[arg(long)]
    pub strict: bool,
    /// Let the probe send writes to the app's servers
    #[arg(long)]
    pub allow_writes: bool,
    /// Allow a host other than this machine
    #[arg(long)]
    pub allow_remote: bool,
    /// Show the browser
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub baseline: BaselineFlags,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    outcome(&probe(&args, context).await.map_err(|failure| failure.with_fields(json!({ "findings": [] })))?)
}

pub async fn probe(args: &Args, context: &Context) -> Result<ProbeReport, Failure> {
    let spec = args.spec.as_deref().map(read_spec).transpose()?.unwrap_or_default();
    let spec = Spec { setup: spec.setup, access: spec.access, ..Spec::default() };
    let spec_path = args.spec.as_deref().unwrap_or(Path::new(""));
    let flags = AppFlags { allow_writes: args.allow_writes, allow_remote: args.allow_remote, ..AppFlags::default() };
    let app = flags.open(&args.url, &spec, spec_path, context).await?;
    let baseline = args.baseline.read()?;
    let browser = &browser(context, args.watch)?;
    let mut runner = Runner::new(Some(browser), &*app.environment, RunOptions::default(), &|_| {});
    let setup = Evaluator::log_in(&spec, &mut runner).await?;
    if let Some(failure) = setup.and_then(|setup| setup.failure) {
        // If the user's own steps fail, the app is unproven.
        let message = format!("Setup step {} failed: {}", failure.step, failure.message);
        return Err(Failure { code: 1, ..Failure::usage(message) });
    }
    let mut options = ProbeOptions::default();
    options.actions = args.actions.map_or(options.actions, usize::from);
    let report = probe_with_baseline(browser, runner.environment(), &options, baseline.as_ref()).await;
    let mut report = report.map_err(EvaluateError::from)?;
    if args.strict {
        report.make_strict();
    }
    if let Some(access) = app.environment.access() {
        report.findings.splice(..0, access.findings);
        report.notes.extend(access.doubts);
    }
    args.baseline.update(&report.accepted)?;
    Ok(report)
}

pub fn outcome(report: &ProbeReport) -> Result<Outcome, Failure> {
    let mut text = findings(&report.findings);
    let not_probed = report.not_probed.iter().map(|control| ("skipped", control));
    for (label, line) in not_probed.chain(report.notes.iter().map(|note| ("note", note))) {
        text += &format!("{FAINT}{label:8}{FAINT:#} {}\n", plain(line));
    }
    let errors = report.errors().count();
    let (style, verdict) = match errors {
        0 if report.only_login => (CAUTION, "Only a login page was seen".to_owned()),
        0 if !report.accepted.is_empty() => (GOOD, "No new errors".to_owned()),
        0 => (GOOD, "No errors".to_owned()),
        _ => (BAD, counted(errors, "error")),
    };
    let (controls, actions) = (counted(report.controls_tried, "control"), counted(report.actions, "action"));
    let warnings = counted(report.findings.len() - errors, "warning");
    let text = format!("{text}\n{style}{verdict}{style:#}, {warnings}. Tried {controls} in {actions}.");
    Outcome::new(errors == 0, report, text.trim_start())
}
