//! `vibeproof iterate`: rounds with any command as the generator, judged at a URL.

use std::path::PathBuf;

use serde_json::json;
use vibeproof_engine::{Ending, Iteration};
use vibeproof_evaluate::{EvaluationOptions, Evaluator, Report};
use vibeproof_model::Ask;

use crate::app_flags::{AppFlags, shell};
use crate::commands::check::{checks_beside, read_checks, read_spec, show_progress, write};
use crate::context::Context;
use crate::outcome::{Failure, Outcome};
use crate::report_summary::summary;
use crate::run_flags::Spending;
use crate::watch::round_line;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, in Markdown. It is read once, before the first round
    #[arg(long, value_name = "FILE")]
    spec: PathBuf,
    /// The address of the app
    #[arg(long)]
    url: String,
    /// A shell command, run at the start of each round with the spec and the last round's failures on stdin
    #[arg(long, value_name = "COMMAND")]
    generator: String,
    /// The score that a pass takes: 70, or 60 where a model grades the design
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=100))]
    threshold: Option<u32>,
    /// The most rounds
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
    /// Have this model write the checks that are lacking and judge the design; `auto` is the role's chain
    #[arg(long, value_name = "REF")]
    model: Option<String>,
    /// Treat everyday defects, such as lost data or clipped text, as errors
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    app: AppFlags,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    iterate(args, context).await.map_err(|failure| failure.with_fields(json!({ "passed": false })))
}

async fn iterate(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let (spec, checks_path) = (read_spec(&args.spec)?, checks_beside(&args.spec));
    let saved = read_checks(&checks_path)?;
    let model = match &args.model {
        Some(model) => Some(context.asker(&context.engine_with(|it| args.spending.apply(it)).await?, model)?),
        None => None,
    };
    let iteration = Iteration {
        command: &|| shell(&args.generator),
        spec: &spec,
        subject: &args.app.subject(&args.url, &spec, &args.spec, context.settings()?)?,
        evaluator: &Evaluator::new(context.browser()?.clone()),
        model: model.as_ref().map(|model| model as &dyn Ask),
        options: &EvaluationOptions { strict: args.strict, ..args.app.options(args.threshold, args.model.is_some()) },
        on_progress: &show_progress,
        on_round: &|round| anstream::eprintln!("{}", round_line(&round)),
    };
    let mut checks = saved.clone();
    let result = iteration.run(args.rounds, &mut checks).await;
    // Only now, so that the generator cannot read the checks that are new to it.
    if model.is_some() && checks != saved {
        write(&checks_path, &checks.to_string())?;
    }
    let mut iterated = result?;
    iterated.report = iterated.report.map(Report::without_screenshots);
    let why = match iterated.ending {
        Ending::Plateaued => "\nStopped: three changes of approach did not help.",
        Ending::Exhausted => "\nStopped: the rounds ran out.",
        Ending::Unproven => {
            "\nStopped: nothing fails, but some requirement has no check. Give it a scenario, or use --model."
        }
        _ => "",
    };
    let text = iterated.report.as_ref().map(summary).unwrap_or_default() + why;
    Outcome::new(iterated.ending.is_fine(), &iterated, text)
}
