//! How the server is reached, as the `[server]` table of the config file says it.

use std::net::{IpAddr, Ipv4Addr};

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub bind: IpAddr,
    /// 0 takes any free port.
    pub port: u16,
    /// Where people reach the studio, when that is not this machine's loopback.
    pub public_url: Option<Url>,
    /// Each app gets a host name directly under this wildcard domain.
    pub apps_domain: Option<String>,
    /// The most runs that may start in any hour, on a server that others can reach.
    pub runs_per_hour: u32,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self { bind: Ipv4Addr::LOCALHOST.into(), port: 4747, public_url: None, apps_domain: None, runs_per_hour: 30 }
    }
}

impl ServerConfig {
    /// Whether other machines can reach the server, directly or through a proxy.
    pub fn is_exposed(&self) -> bool {
        !self.bind.is_loopback() || self.public_url.is_some() || self.apps_domain.is_some()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("other machines can reach this server, so it needs an access token: set VIBEPROOF_TOKEN")]
    NoToken,
    #[error("the access token must be at least {0} characters of printable ASCII, with no spaces")]
    WeakToken(usize),
    #[error("public_url must be an http or https address with no path, such as https://studio.example.com, not {0}")]
    PublicUrl(Url),
    #[error("apps_domain must be a domain name with a wildcard DNS record, such as apps.example.com, not {0:?}")]
    AppsDomain(String),
    #[error("public_url and apps_domain go together: the studio and each app need a host name of their own")]
    HalfNamed,
    #[error("cannot listen on {address}: {source}; choose another with --port or --bind")]
    Listen { address: std::net::SocketAddr, source: std::io::Error },
}
