//! `vibeproof worker`: works on queued runs, and serves no pages.

use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::outcome::{Failure, Outcome};
use crate::{freed_memory, shutdown};

#[derive(clap::Args)]
pub struct Args {
    /// How many runs to work on at once [default: 4]
    #[arg(long, value_name = "N")]
    runs: Option<usize>,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let asked = shutdown::asked()?;
    let engine = context.engine_with(|settings| {
        settings.live = true;
        settings.config.runs_at_once = args.runs.unwrap_or(settings.config.runs_at_once);
    });
    let (engine, closing) = (engine.await?, CancellationToken::new());
    tokio::spawn(freed_memory::give_back());
    eprintln!("Waiting for runs. Ctrl-C hands the unfinished ones back to the queue.");
    tokio::join!(engine.worker().work(closing.clone()), async {
        asked.await;
        closing.cancel();
    });
    Outcome::new(true, &serde_json::json!({ "stopped": true }), "")
}
