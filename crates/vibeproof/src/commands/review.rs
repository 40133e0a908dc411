//! `vibeproof review`: answers a run that awaits a person.

use std::path::PathBuf;

use vibeproof_engine::{Review, ReviewAnswer};

use crate::context::Context;
use crate::foreground::{latest_run, run_in_foreground};
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The app's path or id
    app: String,
    /// Take the app as it is
    #[arg(long, required_unless_present = "comment", conflicts_with = "comment")]
    approve: bool,
    /// Say what to change; it is made as an edit, and reviewed again
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    /// Write the app here, as a static site
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let run = latest_run(engine, &args.app).await?;
    let answer = args.comment.map_or(ReviewAnswer::Approve, |text| ReviewAnswer::Comment { text });
    let review = Review { answer, version: None };
    run_in_foreground(engine, engine.submitter().review(&run, &review), args.out.as_deref()).await
}
