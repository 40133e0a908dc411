//! `vibeproof stop`: stops an app's run, whichever process has it. The best version so far is kept.

use serde_json::json;

use crate::context::Context;
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The app's path or id
    app: String,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let app = engine.apps().get(&args.app).await?;
    if let Some(run) = &app.active_run {
        engine.worker().stop(run).await?;
        engine.worker().drive(run).await?;
    }
    let said = if app.active_run.is_some() { "Stopped the run of" } else { "No run is under way for" };
    Outcome::new(true, &json!({ "app": app.id, "stopped": app.active_run }), format!("{said} {}\n", app.path))
}
