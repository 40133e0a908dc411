//! What every request handler shares.

use std::sync::Arc;
use std::time::Instant;

use vibeproof_engine::{Engine, EngineError, Submitted};

use crate::addresses::Addresses;
use crate::problem::Problem;
use crate::published::PublishedSites;
use crate::rate_limit::RateLimit;
use crate::sessions::Sessions;
use crate::{AccessToken, ServerConfig};

#[derive(Clone)]
pub struct Studio {
    pub engine: Engine,
    /// As configured. A handler takes the visitor's own from the request.
    pub addresses: Arc<Addresses>,
    pub token: Option<AccessToken>,
    pub exposed: bool,
    pub published_sites: Arc<PublishedSites>,
    limit: Option<Arc<RateLimit>>,
}

impl Studio {
    pub fn new(engine: Engine, config: &ServerConfig, addresses: Addresses, token: Option<AccessToken>) -> Self {
        let exposed = config.is_exposed();
        let limit = exposed.then(|| Arc::new(RateLimit::per_hour(config.runs_per_hour)));
        Self { engine, addresses: Arc::new(addresses), token, exposed, published_sites: Arc::default(), limit }
    }

    /// `None` on a server with no token, where nobody signs in.
    pub fn sessions(&self) -> Option<Sessions<'_>> {
        Some(Sessions { token: self.token.as_ref()?, store: self.engine.store(), secure: self.addresses.is_secure() })
    }

    /// Everything that may start a run goes through here, and so through the rate limit.
    pub async fn submit(
        &self,
        order: impl Future<Output = Result<Submitted, EngineError>>,
    ) -> Result<Submitted, Problem> {
        let Some(limit) = &self.limit else { return Ok(order.await?) };
        let now = Instant::now();
        limit.take(now).map_err(Problem::too_many_runs)?;
        let submitted = order.await;
        if !submitted.as_ref().is_ok_and(|submitted| submitted.run.is_some()) {
            limit.give_back(now);
        }
        Ok(submitted?)
    }

    /// All that the app may reach: its own origins, and those in the config.
    pub async fn reachable_origins(&self, app: &str) -> Result<Vec<String>, Problem> {
        Ok(self.engine.apps().reachable_origins(app, &self.engine.settings().config.allowed_origins).await?)
    }
}
