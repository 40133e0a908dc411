//! `vibeproof learn`: writes the notes for faults that still wait for one.

use serde_json::json;

use crate::context::Context;
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The model that writes them [default: that of each fault's run]
    #[arg(long, value_name = "REF")]
    model: Option<String>,
    /// Leave the faults for which the relay would be asked
    #[arg(long)]
    no_relay: bool,
}

pub async fn run(Args { model, no_relay }: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine_with(|settings| settings.model = model).await?;
    let watch = crate::watch::ProgressPrinter::plain();
    let added = engine.learner().learn(!no_relay, &|event| watch.show(&event)).await?;
    Outcome::new(true, &json!({ "notes_added": added }), format!("Notes added: {added}"))
}
