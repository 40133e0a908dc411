//! `vibeproof probe`: explores any web app, with no spec and no model.

use std::path::{Path, PathBuf};

use serde_json::json;
use vibeproof_browser::{BrowserError, SetupError, StepError};
use vibeproof_probe::{ProbeOptions, ProbeReport};
use vibeproof_spec::Spec;

use super::check::read_spec;
use crate::app_flags::AppFlags;
use crate::context::Context;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::report_summary::{findings, plain};

#[derive(clap::Args, Default)]
pub struct Args {
    /// The address of the app
    pub url: String,
    /// A spec whose Setup steps log in first
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// About how many actions to explore with [default: 240]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    pub actions: Option<u16>,
    /// Let the probe send writes to the app's servers
    #[arg(long)]
    pub allow_writes: bool,
    /// Allow a host other than this machine
    #[arg(long)]
    pub allow_remote: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    outcome(&probe(&args, context).await.map_err(|failure| failure.with_fields(json!({ "findings": [] })))?)
}

pub async fn probe(args: &Args, context: &Context) -> Result<ProbeReport, Failure> {
    let setup = args.spec.as_deref().map(read_spec).transpose()?.map(|spec| spec.setup).unwrap_or_default();
    let spec = Spec { setup, ..Spec::default() };
    let flags = AppFlags { allow_writes: args.allow_writes, allow_remote: args.allow_remote, ..AppFlags::default() };
    let subject =
        flags.subject(&args.url, &spec, args.spec.as_deref().unwrap_or(Path::new("")), context.settings()?)?;
    let browser = context.browser()?;
    let subject = browser.log_in(&subject, &spec.setup).await.map_err(setup_failure)?;
    let mut options = ProbeOptions::default();
    options.actions = args.actions.map_or(options.actions, usize::from);
    vibeproof_probe::probe(browser, &subject, &options).await.map_err(browser_failure)
}

fn browser_failure(error: BrowserError) -> Failure {
    if error.is_usage() { Failure::usage(error) } else { Failure::ours(error) }
}

fn setup_failure(failure: SetupError) -> Failure {
    match failure.error {
        StepError::Browser(error) => browser_failure(error),
        StepError::Refused(_) => Failure::usage(failure),
        // The user's own steps did not hold, so the app is unproven.
        _ => Failure { code: 1, ..Failure::usage(failure) },
    }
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
        0 => (GOOD, "No errors".to_owned()),
        _ => (BAD, counted(errors, "error")),
    };
    let (controls, actions) = (counted(report.controls_tried, "control"), counted(report.actions, "action"));
    let warnings = counted(report.findings.len() - errors, "warning");
    let text = format!("{text}\n{style}{verdict}{style:#}, {warnings}. Tried {controls} in {actions}.");
    Outcome::new(errors == 0, report, text.trim_start())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
