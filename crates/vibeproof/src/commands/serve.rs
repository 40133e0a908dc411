//! `vibeproof serve`: the studio, the API, the apps, and a worker for their runs.

use std::net::IpAddr;

use serde_json::json;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use vibeproof_engine::{Engine, Level};
use vibeproof_model::Role;
use vibeproof_server::{AccessToken, ServeError, Server, ServerConfig};

use crate::context::Context;
use crate::outcome::{CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::run_flags::Spending;
use crate::{freed_memory, shutdown};

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 takes any free one [default: 4747]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on; any but loopback needs VIBEPROOF_TOKEN [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    bind: Option<IpAddr>,
    /// quick, prototype, feature or production, for requests that name none [default: prototype]
    #[arg(long)]
    level: Option<Level>,
    /// The model for every role, such as anthropic:ID, ollama:ID or relay
    #[arg(long, value_name = "REF")]
    model: Option<String>,
    /// Only queue the runs, and leave them to `vibeproof worker`
    #[arg(long)]
    no_worker: bool,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let (asked, settings) = (shutdown::asked()?, context.settings()?);
    let config = context.server_config()?;
    let config =
        ServerConfig { port: args.port.unwrap_or(config.port), bind: args.bind.unwrap_or(config.bind), ..config };
    let token = settings.variable("VIBEPROOF_TOKEN").map(AccessToken::new).transpose().map_err(Failure::usage)?;
    let engine = context.engine_with(|settings| {
        args.spending.apply(settings);
        (settings.live, settings.model) = (true, args.model.clone());
        settings.config.level = args.level.unwrap_or(settings.config.level);
    });
    let engine = engine.await?;
    let server = Server::bind(engine.clone(), &config, token).await.map_err(|error| match error {
        ServeError::Listen { .. } => Failure::ours(error),
        _ => Failure::usage(error),
    })?;
    let url = server.url();
    announce(&engine, &config, &server)?;

    tokio::spawn(freed_memory::give_back());
    let closing = CancellationToken::new();
    let serving = async {
        let _close_when_done = closing.drop_guard_ref();
        tokio::select! {
            ended = server.run() => ended,
            () = asked => Ok(()),
        }
    };
    let working = async {
        if !args.no_worker {
            // A task of its own, so that the first visitor does not wait for it.
            let _warming = AbortOnDropHandle::new(tokio::spawn(warm(engine.clone())));
            engine.worker().work(closing.clone()).await;
        }
    };
    tokio::join!(serving, working).0.map_err(Failure::ours)?;
    Outcome::new(true, &json!({ "url": url, "stopped": true }), "")
}

/// The first run then waits for nothing but its model. What fails here fails again there, where it is reported.
async fn warm(engine: Engine) {
    engine.browser().warm();
    let _ = engine.compiler().warm().await;
}

fn announce(engine: &Engine, config: &ServerConfig, server: &Server) -> Result<(), Failure> {
    let (url, models) = (server.url(), engine.models()?);
    let model = match models.uses_relay(Role::Generate) {
        true => "none is set, so the studio hands you each prompt to paste into any chat".to_owned(),
        false => models.chain(Role::Generate).join(", then "),
    };
    anstream::eprintln!("{GOOD}Vibeproof is ready{GOOD:#} {FAINT}(listening on {}){FAINT:#}", server.address());
    anstream::eprintln!("  Studio  {url}\n  Try     {url}/create/games/tetris\n  Model   {model}");
    if config.is_exposed() && config.public_url.is_none() {
        let advice = "set public_url and apps_domain under [server]";
        anstream::eprintln!("{CAUTION}Other machines can use the API. For them to open apps, {advice}.{CAUTION:#}");
    }
    Ok(())
}
