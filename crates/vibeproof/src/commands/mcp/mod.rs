//! `vibeproof mcp`: the commands and the relay as tools for a coding agent, on stdio.

mod inspecting;
mod jobs;
mod making;
mod relaying;
mod tool_result;
mod waiting;

use std::sync::Arc;

use rmcp::handler::server::tool::ToolRouter;
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt, model, tool_handler};
use vibeproof_model::Relay;

use self::jobs::Jobs;
use crate::context::Context;
use crate::outcome::{Failure, Outcome};
use crate::shutdown;

#[derive(clap::Args)]
pub struct Args {
    /// Offer only one side's tools, so that a tester cannot be handed the code, nor a coder the tests
    #[arg(long, value_name = "SIDE")]
    only: Option<Side>,
    /// The model of `create` and `edit` when a call names none
    #[arg(long, value_name = "REF")]
    model: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Side {
    Generator,
    Evaluator,
}

#[derive(Clone)]
struct Server {
    context: Context,
    only: Option<Side>,
    model: Option<String>,
    relay: Relay,
    jobs: Arc<Jobs>,
    tools: ToolRouter<Self>,
}

pub async fn run(Args { only, model }: Args, context: &Context) -> Result<Outcome, Failure> {
    let models = context.settings()?.models()?;
    models.with_model(model.as_deref().unwrap_or("auto")).map_err(Failure::usage)?;
    let mut tools = Server::making() + Server::inspecting() + Server::relaying() + Server::waiting();
    let withheld: &[&str] = match only {
        None => &[],
        Some(Side::Generator) => &["evaluator_prompt"],
        Some(Side::Evaluator) => &["create", "edit", "build", "generator_prompt"],
    };
    withheld.iter().for_each(|name| tools.remove_route(name));
    let jobs = Arc::new(Jobs::default());
    let server =
        Server { context: context.clone(), only, model, relay: models.relay().clone(), jobs: jobs.clone(), tools };

    tokio::spawn(crate::freed_memory::give_back());
    let serving = async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(Failure::ours),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Failure::usage(format!("stdin does not speak MCP: {error}"))),
        }
    };
    let served = tokio::select! {
        served = serving => served,
        () = shutdown::asked()? => Ok(()),
    };
    jobs.stop_all().await;
    served.map(|()| Outcome::silent())
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Server {
    fn get_info(&self) -> model::ServerConfig {
        model::ServerConfig::new(model::ServerCapabilities::builder().enable_tools().build())
            .with_server_info(model::Implementation::new("vibeproof", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("instructions.md"))
    }
}
