//! Host names: which one is the studio, which are apps, and which are foreign.

use std::net::IpAddr;

use axum::http::uri::Authority;
use url::{Host, Url};
use vibeproof_host::Sandbox;

use crate::config::{ServeError, ServerConfig};

/// Private windows deny storage to `app.localhost` framed by `localhost`, but not one level down.
const LOCAL_DOMAIN: &str = "vibeproof.localhost";

/// Between an app's id and a version's number, in a host name.
const VERSION_MARK: &str = "--v";

/// Ends the first label of the second person's host name. That origin differs only in what the browser stores for it.
const SECOND_PERSON_MARK: &str = "--p2";

/// Ends the first label of a published app's host name.
pub const PUBLISHED_MARK: &str = "--live";

/// What a request's `Host` header names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostKind {
    Studio,
    /// `localhost` or an IP address. No other site can point these at us, so the API answers there too.
    Alias {
        loopback: bool,
    },
    /// An app's current version, or one numbered version on an origin apart from the user's data.
    App {
        id: String,
        version: Option<u32>,
    },
    Published {
        id: String,
    },
}

/// The server's names as one visitor knows them: a tunnel may have changed the port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Addresses {
    secure: bool,
    studio_host: String,
    apps_domain: String,
    port: Option<u16>,
    public: bool,
}

impl Addresses {
    pub fn new(config: &ServerConfig, port: u16) -> Result<Self, ServeError> {
        let (url, domain) = match (&config.public_url, &config.apps_domain) {
            (Some(url), Some(domain)) => (url, domain),
            (None, None) => {
                let (studio_host, apps_domain) = (LOCAL_DOMAIN.into(), LOCAL_DOMAIN.into());
                return Ok(Self { secure: false, studio_host, apps_domain, port: Some(port), public: false });
            }
            _ => return Err(ServeError::HalfNamed),
        };
        let studio_host = bare_host(url).ok_or_else(|| ServeError::PublicUrl(url.clone()))?.to_owned();
        let apps_domain = match Host::parse(domain.trim().trim_start_matches("*.")) {
            Ok(Host::Domain(name)) if Sandbox::is_origin(&format!("http://{name}")) => name,
            _ => return Err(ServeError::AppsDomain(domain.clone())),
        };
        Ok(Self { secure: url.scheme() == "https", studio_host, apps_domain, port: url.port(), public: true })
    }

    /// `None` for a foreign name, which is how a DNS rebinding page would arrive.
    pub fn read(&self, authority: &Authority) -> Option<(HostKind, Self)> {
        let host = authority.host().to_ascii_lowercase();
        let named = if host == self.studio_host {
            HostKind::Studio
        } else if host == "localhost" {
            HostKind::Alias { loopback: true }
        } else if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
            HostKind::Alias { loopback: address.is_loopback() }
        } else {
            app_named(host.strip_suffix(&self.apps_domain)?.strip_suffix('.')?)?
        };
        let port = if self.public { self.port } else { authority.port_u16() };
        Some((named, Self { port, ..self.clone() }))
    }

    pub fn is_secure(&self) -> bool {
        self.secure
    }

    pub fn is_public(&self) -> bool {
        self.public
    }

    pub fn studio(&self) -> String {
        self.origin(&self.studio_host)
    }

    pub fn app(&self, id: &str, version: Option<u32>) -> String {
        self.app_for(id, version, false)
    }

    pub fn app_for(&self, id: &str, version: Option<u32>, second_person: bool) -> String {
        let version = version.map(|number| format!("{VERSION_MARK}{number}")).unwrap_or_default();
        let person = if second_person { SECOND_PERSON_MARK } else { "" };
        self.origin(&format!("{id}{version}{person}.{}", self.apps_domain))
    }

    /// Where visitors reach an app that is published on this server.
    pub fn published(&self, id: &str, domain: Option<&str>) -> String {
        self.origin(&domain.map_or_else(|| format!("{id}{PUBLISHED_MARK}.{}", self.apps_domain), Into::into))
    }

    /// Every app's origin, as a source in a content security policy.
    pub fn any_app(&self) -> String {
        self.app("*", None)
    }

    fn origin(&self, host: &str) -> String {
        let scheme = if self.secure { "https" } else { "http" };
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{host}{port}")
    }
}

fn bare_host(url: &Url) -> Option<&str> {
    url.host_str().filter(|_| matches!(url.scheme(), "http" | "https") && url.path() == "/" && url.query().is_none())
}

fn app_named(label: &str) -> Option<HostKind> {
    let label = label.strip_suffix(SECOND_PERSON_MARK).unwrap_or(label);
    if label.is_empty() || !label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return None;
    }
    if let Some(id) = label.strip_suffix(PUBLISHED_MARK) {
        return Some(HostKind::Published { id: id.into() });
    }
    let numbered = label.rsplit_once(VERSION_MARK).and_then(|(id, number)| Some((id, Some(number.parse().ok()?))));
    let (id, version) = numbered.unwrap_or((label, None));
    Some(HostKind::App { id: id.to_owned(), version })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn public(url: &str, domain: &str) -> Result<Addresses, ServeError> {
        let names = (Some(url.parse().unwrap()), Some(domain.to_owned()));
        Addresses::new(&ServerConfig { public_url: names.0, apps_domain: names.1, ..ServerConfig::default() }, 80)
    }

    fn read(host: &str) -> Option<(HostKind, Addresses)> {
        Addresses::new(&ServerConfig::default(), 4747).unwrap().read(&host.parse().unwrap())
    }

    #[test]
    fn host_names_are_told_apart() {
        let app = |version| Some(HostKind::App { id: "tetris-1a".into(), version });
        for (host, named) in [
            ("VibeProof.localhost:4747", Some(HostKind::Studio)),
            ("[::1]:4747", Some(HostKind::Alias { loopback: true })),
            ("192.0.2.7", Some(HostKind::Alias { loopback: false })),
            ("tetris-1a.vibeproof.localhost:4747", app(None)),
            ("tetris-1a--v12.vibeproof.localhost", app(Some(12))),
            ("tetris-1a--p2.vibeproof.localhost", app(None)),
            ("tetris-1a--v12--p2.vibeproof.localhost", app(Some(12))),
            ("tetris-1a--live.vibeproof.localhost", Some(HostKind::Published { id: "tetris-1a".into() })),
            ("other.example", None),
            ("localhost.other.example", None),
            ("notvibeproof.localhost", None),
            ("a.b.vibeproof.localhost", None),
        ] {
            assert_eq!(read(host).map(|(named, _)| named), named, "{host}");
        }
    }

    #[test]
    fn a_tunnel_keeps_its_own_port() {
        assert_eq!(read("localhost:9000").unwrap().1.app("a", Some(2)), "http://a--v2.vibeproof.localhost:9000");
    }

    #[test]
    fn public_names_come_from_the_config() {
        let addresses = public("https://studio.example.com", "*.Apps.example.com").unwrap();
        assert_eq!(addresses.studio(), "https://studio.example.com");
        assert_eq!(addresses.any_app(), "https://*.apps.example.com");
        assert!(matches!(public("https://example.com/studio", "a.example"), Err(ServeError::PublicUrl(_))));
        for domain in ["https://apps.example.com", "192.0.2.7", "a.example;b", ""] {
            assert!(matches!(public("https://example.com", domain), Err(ServeError::AppsDomain(_))), "{domain}");
        }
    }
}
