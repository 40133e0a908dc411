//! `vibeproof spec`: writes a spec to start from.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use serde_json::json;

use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a template; a file that exists is left alone
    Init {
        #[arg(default_value = "spec.md")]
        file: PathBuf,
    },
}

pub fn run(Args { action: Action::Init { file } }: Args) -> Result<Outcome, Failure> {
    let name = file.display();
    file.parent().map_or(Ok(()), fs_err::create_dir_all).map_err(Failure::usage)?;
    let mut created = fs_err::File::create_new(&file).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::usage(format!("{name} already exists; name another file")),
        _ => Failure::usage(error),
    })?;
    created.write_all(vibeproof_spec::TEMPLATE.as_bytes()).map_err(Failure::ours)?;
    let text = format!("Wrote {name}. Edit it, then run: vibeproof check --spec {name} --url http://localhost:5173");
    Outcome::new(true, &json!({ "path": file }), text)
}
