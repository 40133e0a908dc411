//! `vibeproof demo`: recorded model replies go through the real build, probe and evaluator. It needs no key.

use std::io::IsTerminal;
use std::path::PathBuf;

use vibeproof_engine::{CreateOrder, Level};

use crate::context::Context;
use crate::foreground::{run_in_foreground, with_run_fields};
use crate::outcome::{CAUTION, Failure, Outcome};
use crate::shutdown;

const RECORDING: &str = include_str!("../../demo/tetris.md");
/// Not `games/tetris`, which stays free for the user's own model.
const PATH: &str = "demo/tetris";
const NOTICE: &str = "The model's replies are recorded. The build, the browser and every check run for real, now.";

#[derive(clap::Args)]
pub struct Args {
    /// Write the app here, as a static site
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    demo(args, context).await.map_err(with_run_fields)
}

async fn demo(args: Args, context: &Context) -> Result<Outcome, Failure> {
    anstream::eprintln!("{CAUTION}demo{CAUTION:#} {NOTICE}");
    let file = tempfile::NamedTempFile::new().map_err(Failure::ours)?;
    fs_err::write(file.path(), RECORDING).map_err(Failure::ours)?;
    let engine = context.engine_with(|settings| {
        (settings.model, settings.live) = (Some(format!("replay:{}", file.path().display())), true);
        // The recording has no replies for one.
        settings.config.hunt_calls = 0;
    });
    let engine = engine.await?;
    let order = CreateOrder { request: PATH.into(), level: Some(Level::Prototype), again: true, ..Default::default() };
    let mut outcome = run_in_foreground(&engine, engine.submitter().create(order), args.out.as_deref()).await?;
    outcome.json["recorded"] = true.into();
    if context.json || !std::io::stdin().is_terminal() {
        return Ok(outcome);
    }
    let Some(preview) = crate::foreground::preview(&engine, PATH).await? else { return Ok(outcome) };
    anstream::eprintln!("{}Play it now at {} (Ctrl-C ends the demo)", outcome.text, preview.url);
    shutdown::asked()?.await;
    Ok(Outcome { text: String::new(), ..outcome })
}
