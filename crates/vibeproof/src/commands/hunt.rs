//! `vibeproof hunt`: a model tries to break any web app as its users would, with no spec.

use std::path::{Path, PathBuf};

use serde_json::json;
use vibeproof_evaluate::{Evaluator, HuntOptions, HuntReport, OnEvent};
use vibeproof_spec::MAX_TEXT_BYTES;

use super::check::{browser, read_spec, show_progress};
use crate::app_flags::AppFlags;
use crate::context::Context;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::report_summary::{findings, plain};
use crate::run_flags::Spending;

#[derive(clap::Args, Default)]
pub struct Args {
    /// The address of the app, or a project to build
    #[arg(value_name = "URL|PATH")]
    pub url: String,
    /// The model that hunts, such as anthropic:ID or relay; `auto` is the evaluator's chain
    #[arg(long, value_name = "REF")]
    pub model: String,
    /// What the app was asked to be. Without it, the app is judged by what its pages promise
    #[arg(long, value_name = "TEXT")]
    pub request: Option<String>,
    /// A spec whose Setup steps log in first, and whose requirements say what is right
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// The most calls to the model [default: 6]
    #[arg(long, value_name = "N")]
    pub calls: Option<u32>,
    /// Show the browser
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub app: AppFlags,
    #[command(flatten)]
    pub spending: Spending,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let report = hunt(&args, context, &show_progress).await;
    outcome(&report.map_err(|failure| failure.with_fields(json!({ "findings": [] })))?)
}

pub async fn hunt(args: &Args, context: &Context, on_event: OnEvent<'_>) -> Result<HuntReport, Failure> {
    let request = args.request.clone().unwrap_or_default();
    if request.len() > MAX_TEXT_BYTES {
        return Err(Failure::usage(format!("the request is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let hunt = HuntOptions::new(request, args.calls.unwrap_or(HuntOptions::DEFAULT_CALLS)).map_err(Failure::usage)?;
    let spec = args.spec.as_deref().map(read_spec).transpose()?.unwrap_or_default();
    let model = context.asker(&context.engine_with(|settings| args.spending.apply(settings)).await?, &args.model)?;
    let app = args.app.open(&args.url, &spec, args.spec.as_deref().unwrap_or(Path::new("")), context).await?;
    let options = args.app.options(None, false);
    let evaluator = Evaluator::new(browser(context, args.watch)?);
    Ok(evaluator.hunt(&spec, &*app.environment, &model, &hunt, &options, on_event).await?)
}

pub fn outcome(report: &HuntReport) -> Result<Outcome, Failure> {
    let mut text = findings(&report.findings);
    for (style, label, lines) in [(CAUTION, "DOUBT", &report.doubts), (FAINT, "note", &report.notes)] {
        lines.iter().for_each(|line| text += &format!("{style}{label:8}{style:#} {}\n", plain(line)));
    }
    let style = match report.passed() {
        true => GOOD,
        false if report.findings.is_empty() => CAUTION,
        false => BAD,
    };
    let text = format!("{text}\n{style}{}{style:#}\n{FAINT}{}{FAINT:#}", report.tally, report.model_use);
    Outcome::new(report.passed(), report, text.trim_start())
}
