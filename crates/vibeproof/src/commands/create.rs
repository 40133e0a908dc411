//! `vibeproof create`: from a request to an app.

use vibeproof_engine::CreateOrder;

use crate::context::Context;
use crate::foreground::{run_in_foreground, with_run_fields};
use crate::outcome::{Failure, Outcome};
use crate::run_flags::RunFlags;

#[derive(clap::Args)]
pub struct Args {
    /// A path such as games/tetris, or a sentence
    #[arg(required = true)]
    pub request: Vec<String>,
    /// Generate anew although the app exists
    #[arg(long)]
    pub again: bool,
    #[command(flatten)]
    pub flags: RunFlags,
}

pub async fn run(Args { request, again, flags }: Args, context: &Context) -> Result<Outcome, Failure> {
    let creating = async {
        let (request, spec, images) = (request.join(" "), flags.spec_text()?, flags.encoded_images()?);
        let RunFlags { level, variant, yes, .. } = flags;
        let order = CreateOrder { request, spec, images, level, variant, again, yes };
        let engine = context.engine_with(|settings| flags.apply(settings)).await?;
        run_in_foreground(&engine, engine.submitter().create(order), flags.out.as_deref()).await
    };
    creating.await.map_err(with_run_fields)
}
