//! `vibeproof completions`: a completion script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::cli::Cli;
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "vibeproof", &mut script);
    let script = String::from_utf8(script).map_err(Failure::ours)?;
    Outcome::new(true, &json!({ "script": script }), script)
}
