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
    /// Start the studio: make, change and inspect apps in a browser
    Serve(commands::serve::Args),
    /// Generate an app from a path, a sentence or a spec
    Create(commands::create::Args),
    /// Change an app; a change that breaks something else does not replace it
    Edit(commands::edit::Args),
    /// Run rounds with any command as the generator, until the app at a URL passes its spec
    Iterate(commands::iterate::Args),
    /// Replay recorded model replies through the real build and browser; it needs no key
    Demo(commands::demo::Args),
    /// Stop an app's run, and keep the best version so far
    Stop(commands::stop::Args),
    /// Agree to what a run has stopped to ask, so that it goes on
    Confirm(commands::confirm::Args),
    /// Approve, or comment on, an app that awaits review
    Review(commands::review::Args),
    /// Overrule the last edit's decision on an old check, or accept a change to what you wrote
    Overrule(commands::overrule::Args),
    /// Make an app of a project folder
    Import(commands::import::Args),
    /// Export an app as a static site, one HTML file, or a Vite project with tests
    Export(commands::export::Args),
    /// Pin a version of an app at a public address, with data of its own
    Publish(commands::publish::Args),
    /// Make the version that was published before live again
    Rollback(commands::publish::PublishedApp),
    /// Close a published app's address, and keep its data
    Unpublish(commands::publish::PublishedApp),
    /// Take, list or restore backups of a published app's data
    Backup(commands::backup::Args),
    /// List the apps
    Apps(commands::apps::Args),
    /// Show how well and how cheaply apps get made, or one run whole
    Stats(commands::stats::Args),
    /// List, show, add, pin, retire, export and import the memory's notes
    Notes(commands::notes::Args),
    /// Write the notes for faults that still wait for one
    Learn(commands::learn::Args),
    /// Work on queued runs, and serve no pages
    Worker(commands::worker::Args),
    /// Copy everything from the data folder's SQLite file to the Postgres database
    CopyDatabase,
    /// Build a model's reply, a source file or a project folder into a static site
    Build(commands::build::Args),
    /// Build a project and serve it, with its back end if it has one
    Preview(commands::preview::Args),
    /// Explore any web app for crashes, dead controls and the like, with no spec and no model
    Probe(commands::probe::Args),
    /// Have a model try to break any web app as its users would, with no spec
    Hunt(commands::hunt::Args),
    /// Start a spec from a template, or show how one is read
    Spec(commands::spec::Args),
    /// Judge an app, an API or a document against its spec
    Check(commands::check::Args),
    /// Test the evaluator on examples with known scores
    Calibrate(commands::calibrate::Args),
    /// Offer the commands and the relay to a coding agent, as MCP tools on stdio
    Mcp(commands::mcp::Args),
    /// Check the config, the database, the cache, the browser and the models, and say how to fix them
    Doctor(commands::doctor::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Outcome, Failure> {
        match self {
            Self::Serve(args) => commands::serve::run(args, context).await,
            Self::Export(args) => commands::export::run(args, context).await,
            Self::Create(args) => commands::create::run(args, context).await,
            Self::Edit(args) => commands::edit::run(args, context).await,
            Self::Iterate(args) => commands::iterate::run(args, context).await,
            Self::Demo(args) => commands::demo::run(args, context).await,
            Self::Stop(args) => commands::stop::run(args, context).await,
            Self::Confirm(args) => commands::confirm::run(args, context).await,
            Self::Review(args) => commands::review::run(args, context).await,
            Self::Overrule(args) => commands::overrule::run(args, context).await,
            Self::Import(args) => commands::import::run(args, context).await,
            Self::Publish(args) => commands::publish::run(args, context).await,
            Self::Rollback(args) => commands::publish::roll_back(args, context).await,
            Self::Unpublish(args) => commands::publish::unpublish(args, context).await,
            Self::Backup(args) => commands::backup::run(args, context).await,
            Self::Apps(args) => commands::apps::run(args, context).await,
            Self::Stats(args) => commands::stats::run(args, context).await,
            Self::Notes(args) => commands::notes::run(args, context).await,
            Self::Learn(args) => commands::learn::run(args, context).await,
            Self::Worker(args) => commands::worker::run(args, context).await,
            Self::CopyDatabase => commands::copy_database::run(context).await,
            Self::Build(args) => commands::build::run(args, context).await,
            Self::Preview(args) => commands::preview::run(args, context).await,
            Self::Probe(args) => commands::probe::run(args, context).await,
            Self::Hunt(args) => commands::hunt::run(args, context).await,
            Self::Spec(args) => commands::spec::run(args),
            Self::Check(args) => commands::check::run(args, context).await,
            Self::Calibrate(args) => commands::calibrate::run(args, context).await,
            Self::Mcp(args) => commands::mcp::run(args, context).await,
            Self::Doctor(args) => commands::doctor::run(args, context).await,
            Self::Completions(args) => commands::completions::run(args),
        }
    }
}
