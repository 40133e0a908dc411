//! `vibeproof confirm`: agrees to what an app's last run has asked, so that it goes on.

use std::path::PathBuf;

use crate::context::Context;
use crate::foreground::{latest_run, run_in_foreground};
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The app's path or id
    app: String,
    /// Write the app here, as a static site
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let run = latest_run(engine, &args.app).await?;
    run_in_foreground(engine, engine.submitter().confirm(&run), args.out.as_deref()).await
}
