//! The commands and the flags that all of them take.

use clap::{Parser, Subcommand};

use crate::commands;
use crate::context::Context;
use crate::outcome::{Failure, Outcome};

/// Generates React apps and proves in a real browser that they work.
#[derive(Parser)]
#[command(name = "vibeproof", version)]
pub struct Cli {
    /// Print one JSON document on stdout, on failure too
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build a model's reply, a source file or a project folder into a static site
    Build(commands::build::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Outcome, Failure> {
        match self {
            Self::Build(args) => commands::build::run(args, context).await,
            Self::Completions(args) => commands::completions::run(args),
        }
    }
}
