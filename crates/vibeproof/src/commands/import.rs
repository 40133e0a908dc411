//! `vibeproof import`: a project folder becomes an app that can be edited and proven.

use std::path::PathBuf;

use vibeproof_compile::read_project_to_import;

use crate::context::Context;
use crate::foreground::run_in_foreground;
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A Vite and React project
    folder: PathBuf,
    /// The app's path, such as tools/planner [default: the folder's name]
    #[arg(long)]
    name: Option<String>,
}

pub async fn run(Args { folder, name }: Args, context: &Context) -> Result<Outcome, Failure> {
    let files = read_project_to_import(&folder).map_err(Failure::usage)?;
    let folder = fs_err::canonicalize(folder).map_err(Failure::usage)?;
    let name = name.unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
    let engine = context.engine().await?;
    engine.worker().stop_if_abandoned(&name).await?;
    run_in_foreground(engine, engine.submitter().import(&name, &files), None).await
}
