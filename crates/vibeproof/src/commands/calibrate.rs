//! `vibeproof calibrate`: whether the evaluator scores reference examples correctly.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::json;
use vibeproof_browser::AppUnderTest;
use vibeproof_evaluate::{Calibration, Evaluator, Examples, Mode};

use super::check::show_progress;
use crate::context::Context;
use crate::outcome::{BAD, FAINT, Failure, GOOD, Outcome};
use crate::run_flags::Spending;

#[derive(clap::Args)]
pub struct Args {
    /// web, api or content; may be repeated [default: all three]
    #[arg(long = "mode", value_name = "MODE", conflicts_with = "examples")]
    modes: Vec<Mode>,
    /// A folder of your own examples, with a calibration.toml
    #[arg(long, value_name = "DIR")]
    examples: Option<PathBuf>,
    /// The model to calibrate; `auto` is the role's chain
    #[arg(long, value_name = "REF", default_value = "auto")]
    model: String,
    /// Let the model's checks send writes to examples that are given by address
    #[arg(long, requires = "examples")]
    allow_writes: bool,
    /// Allow examples at a host other than this machine
    #[arg(long, requires = "examples")]
    allow_remote: bool,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let calibrations = calibrate(&args, context).await;
    let calibrations =
        calibrations.map_err(|failure| failure.with_fields(json!({ "passed": false, "calibrations": [] })))?;
    let passed = calibrations.iter().all(|calibration| calibration.passed);
    let text: Vec<String> = calibrations.iter().map(summary).collect();
    Outcome::new(passed, &json!({ "passed": passed, "calibrations": calibrations }), text.join("\n"))
}

async fn calibrate(args: &Args, context: &Context) -> Result<Vec<Calibration>, Failure> {
    let chosen = Mode::ALL.into_iter().filter(|mode| args.modes.is_empty() || args.modes.contains(mode));
    let sets = match &args.examples {
        Some(folder) => vec![Examples::in_folder(folder)?],
        None => chosen.map(Examples::built_in).collect(),
    };
    let engine = context.engine_with(|settings| args.spending.apply(settings)).await?;
    let (evaluator, model) = (Evaluator::new(context.browser()?.clone()), context.asker(&engine, &args.model)?);
    let running =
        |url| AppUnderTest { allow_remote: args.allow_remote, ..AppUnderTest::foreign(url, args.allow_writes) };
    let mut calibrations = Vec::new();
    for set in &sets {
        let calibration = evaluator.calibrate(set, &model, &running, &show_progress).await?;
        engine.save_calibration(&calibration).await?;
        calibrations.push(calibration);
    }
    Ok(calibrations)
}

fn summary(calibration: &Calibration) -> String {
    let (style, verdict) = if calibration.passed { (GOOD, "calibrated") } else { (BAD, "not calibrated") };
    let mut text = format!("{} mode: {style}{verdict}{style:#}\n", calibration.mode);
    for example in &calibration.examples {
        let (style, [low, high]) = (if example.in_band { GOOD } else { BAD }, example.band);
        let _ = writeln!(
            text,
            "  {style}{:>3}{style:#}  {} {FAINT}(should be {low} to {high}){FAINT:#}",
            example.score, example.name
        );
    }
    let drift: Vec<String> = calibration.drift.iter().map(|(dimension, by)| format!("{dimension} {by:+}")).collect();
    let _ = writeln!(text, "  Drift: {}", drift.join(", "));
    calibration.suggestions.iter().for_each(|suggestion| text += &format!("  {suggestion}\n"));
    text + &format!("  {FAINT}{}{FAINT:#}\n", calibration.model_use)
}
