//! The user's npm registry: its settings, and the two requests that it is sent.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION};
use tokio::sync::OnceCell;

use crate::PackageError;

const DEFAULT_REGISTRY: &str = "https://registry.npmjs.org/";

/// Registry addresses and their tokens.
#[derive(Clone, PartialEq, Eq)]
pub struct Registry {
    /// As in an `.npmrc`: `registry`, `@scope:registry`, `//host/path/:_authToken`.
    settings: BTreeMap<String, String>,
}

impl Registry {
    pub fn at(url: &str) -> Self {
        Self { settings: BTreeMap::from([("registry".into(), url.into())]) }
    }

    /// Reads an `.npmrc`. `variable` supplies its `${NAME}`s, and `npm_config_registry`, which wins.
    pub fn from_npmrc(npmrc: &str, variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut registry = Self::at(DEFAULT_REGISTRY);
        let lines = npmrc.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (name, value) in lines.filter(|line| !line.starts_with([';', '#'])).filter_map(|line| line.split_once('='))
        {
            let value = value.split_whitespace().next().unwrap_or("").trim_matches(['"', '\'']);
            if !value.is_empty() {
                registry.settings.insert(name.trim().into(), expand(value, variable));
            }
        }
        registry.settings.extend(variable("npm_config_registry").map(|url| ("registry".into(), url)));
        registry
    }

    fn address(&self, package: &str) -> String {
        let scoped = package.split_once('/').and_then(|(scope, _)| self.settings.get(&format!("{scope}:registry")));
        format!("{}/", scoped.unwrap_or(&self.settings["registry"]).trim_end_matches('/'))
    }

    /// The credentials given for the longest prefix of `address`.
    fn authorization(&self, address: &str) -> Option<String> {
        let place = &address[address.find("//")?..];
        place.rmatch_indices('/').find_map(|(end, _)| {
            let setting = |name: &str| self.settings.get(&format!("{}:{name}", &place[..=end]));
            let bearer = setting("_authToken").map(|token| format!("Bearer {token}"));
            bearer.or_else(|| setting("_auth").map(|pair| format!("Basic {pair}")))
        })
    }
}

/// Shows nothing, since even an address may hold a password.
impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").finish_non_exhaustive()
    }
}

fn expand(value: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
    let Some((before, (name, after))) = value.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) else {
        return value.into();
    };
    format!("{before}{}{}", variable(name).unwrap_or_default(), expand(after, variable))
}

pub(crate) struct Client {
    registry: Registry,
    /// Made on first use: reading the system's certificates would be a large part of a warm build.
    http: OnceCell<reqwest::Client>,
}

impl Client {
    pub fn new(registry: Registry) -> Self {
        Self { registry, http: OnceCell::new() }
    }

    /// The short form of a package's list of versions.
    pub async fn versions(&self, name: &str) -> Result<Bytes, PackageError> {
        let accept = "application/vnd.npm.install-v1+json, application/json; q=0.8";
        self.get(name, &name.replace('/', "%2f"), accept, format!("package {name}")).await
    }

    /// The address is made here and never read from a lock file, which is untrusted.
    pub async fn tarball(&self, name: &str, version: &str) -> Result<Bytes, PackageError> {
        let unscoped = name.rsplit('/').next().unwrap_or(name);
        self.get(name, &format!("{name}/-/{unscoped}-{version}.tgz"), "*/*", format!("{name}@{version}")).await
    }

    async fn get(&self, package: &str, path: &str, accept: &str, what: String) -> Result<Bytes, PackageError> {
        let address = self.registry.address(package);
        let attempt = || async {
            let patience = Duration::from_secs(60);
            let build =
                || async { vibeproof_http::client().connect_timeout(patience / 4).read_timeout(patience).build() };
            let mut request = self.http.get_or_try_init(build).await?.get(format!("{address}{path}"));
            if let Some(authorization) = self.registry.authorization(&address) {
                request = request.header(AUTHORIZATION, authorization);
            }
            request.header(ACCEPT, accept).send().await?.error_for_status()?.bytes().await
        };
        let waits = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_times(3);
        attempt.retry(waits).when(is_transient).await.map_err(|error| match error.status() {
            Some(StatusCode::NOT_FOUND) => PackageError::NotFound(what),
            _ => PackageError::Network { what, cause: root_cause(&error.without_url()) },
        })
    }
}

fn is_transient(error: &reqwest::Error) -> bool {
    match error.status() {
        Some(status) => status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS,
        None => !error.is_builder(),
    }
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NPMRC: &str = "\u{feff}registry = https://a.test/npm ; work\r\n; registry=https://old.test\r\n\
        @acme:registry=\"https://b.test/\"\r\n//a.test/:_authToken=${TOKEN}\r\n";

    #[test]
    fn scopes_and_tokens_go_to_their_own_hosts() {
        let registry = Registry::from_npmrc(NPMRC, &|name| (name == "TOKEN").then(|| "secret".into()));
        assert_eq!(registry.address("@other/x"), "https://a.test/npm/");
        assert_eq!(registry.address("@acme/x"), "https://b.test/");
        assert_eq!(registry.authorization("https://a.test/npm/").as_deref(), Some("Bearer secret"));
        assert_eq!(registry.authorization("https://b.test/"), None);
        assert_eq!(registry.authorization("https://a.test.example/"), None);
        assert!(!format!("{registry:?}").contains("secret"));
    }

    #[test]
    fn the_variable_wins_over_the_file() {
        let registry = Registry::from_npmrc(NPMRC, &|name| (name != "TOKEN").then(|| "http://c.test".into()));
        assert_eq!(registry.address("react"), "http://c.test/");
        assert_eq!(Registry::from_npmrc("", &|_| None).address("react"), DEFAULT_REGISTRY);
    }
}
