//! `vibeproof edit`: changes an app, and keeps the good version if the change breaks something.

use vibeproof_engine::EditOrder;

use crate::context::Context;
use crate::foreground::{run_in_foreground, with_run_fields};
use crate::outcome::{Failure, Outcome};
use crate::run_flags::RunFlags;

#[derive(clap::Args)]
pub struct Args {
    /// The app's path or id
    pub app: String,
    /// What to change. It may be left out when --spec gives the changed spec
    pub instruction: Vec<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

pub async fn run(Args { app, instruction, flags }: Args, context: &Context) -> Result<Outcome, Failure> {
    let editing = async {
        let (instruction, spec, images) = (instruction.join(" "), flags.spec_text()?, flags.encoded_images()?);
        let RunFlags { level, variant, yes, .. } = flags;
        let order = EditOrder { instruction, spec, images, level, variant, yes, ..EditOrder::default() };
        let engine = context.engine_with(|settings| flags.apply(settings)).await?;
        engine.worker().stop_if_abandoned(&app).await?;
        run_in_foreground(&engine, engine.submitter().edit(&app, order), flags.out.as_deref()).await
    };
    editing.await.map_err(with_run_fields)
}
