//! The studio and its HTTP API, and each app on a host name of its own.

mod access;
mod addresses;
mod api;
mod assets;
mod config;
mod gate;
mod metrics;
mod pages;
mod previews;
mod problem;
mod provenance;
mod published;
mod rate_limit;
mod sessions;
mod stored_sites;
mod studio;

use std::io;
use std::net::SocketAddr;

use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use vibeproof_engine::Engine;

pub use crate::access::AccessToken;
pub use crate::addresses::Addresses;
pub use crate::config::{ServeError, ServerConfig};
use crate::studio::Studio;

/// Listens from the moment that it is made, and answers once it runs.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    studio: Studio,
}

impl Server {
    /// With a token, every visitor needs it. A server that other machines can reach must have one.
    pub async fn bind(engine: Engine, config: &ServerConfig, token: Option<AccessToken>) -> Result<Self, ServeError> {
        if config.is_exposed() && token.is_none() {
            return Err(ServeError::NoToken);
        }
        let wanted = SocketAddr::new(config.bind, config.port);
        let cannot_listen = |source| ServeError::Listen { address: wanted, source };
        let listener = TcpListener::bind(wanted).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let studio = Studio::new(engine, config, Addresses::new(config, address.port())?, token);
        Ok(Self { listener, address, studio })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where people open the studio.
    pub fn url(&self) -> String {
        self.studio.addresses.studio()
    }

    /// Answers requests until it is dropped. The runs that it starts need a worker.
    pub async fn run(self) -> io::Result<()> {
        let engine = self.studio.engine.clone();
        let _maintaining = AbortOnDropHandle::new(tokio::spawn(async move { engine.publisher().maintain().await }));
        let router = Router::new()
            .route("/health", get(async || "ok\n"))
            .route("/certificate-allowed", get(published::allow_certificate))
            .route("/metrics", get(metrics::metrics))
            .route("/assets/{edition}/{*path}", get(assets::asset))
            .route("/apps/{app}/open", get(previews::open))
            .merge(pages::router())
            .merge(api::router())
            .layer(middleware::from_fn_with_state(self.studio.clone(), gate::gate))
            .with_state(self.studio);
        axum::serve(self.listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
    }
}
