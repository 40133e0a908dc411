//! The command line: it parses arguments, runs one command, and prints its outcome.
#![expect(clippy::print_stderr, reason = "this crate is the one that talks to the terminal")]

mod app_flags;
mod cli;
mod commands;
mod context;
mod foreground;
mod freed_memory;
mod outcome;
mod package_progress;
mod project;
mod report_summary;
mod run_flags;
mod shutdown;
mod watch;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::cli::Cli;
use crate::context::Context;
use crate::outcome::Failure;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let message = error.to_string();
            return outcome::finish(Err(Failure::usage(message.trim_start_matches("error: ").trim_end())), true);
        }
        Err(error) => error.exit(),
    };
    let filter = EnvFilter::try_from_env("VIBEPROOF_LOG").unwrap_or_else(|_| EnvFilter::new("vibeproof=warn"));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();

    let context = Context::new(cli.json);
    // A run nests deeply, and a debug build's frames overflow the default 2 MB. Untouched stack costs no memory.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(16 << 20).build();
    let result = runtime.map_err(Failure::ours).and_then(|runtime| {
        let result = runtime.block_on(cli.command.run(&context));
        // A blocked read of stdin must not hold the exit up.
        runtime.shutdown_background();
        result
    });
    outcome::finish(result, cli.json)
}
