//! The user's npm registry: its settings, and the two requests that it is sent.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use base64::prelude::*;
use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION};
use reqwest::{StatusCode, Url};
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
            let setting = |name: &str| {
                [end + 1, end].iter().find_map(|end| self.settings.get(&format!("{}:{name}", &place[..*end])))
            };
            let login = || {
                let password = BASE64_STANDARD.decode(setting("_password")?).ok()?;
                Some(BASE64_STANDARD.encode([setting("username")?.as_bytes(), b":", &password].concat()))
            };
            let bearer = setting("_authToken").map(|token| format!("Bearer {token}"));
            bearer.or_else(|| setting("_auth").cloned().or_else(login).map(|pair| format!("Basic {pair}")))
        })
    }

    /// As npm does, a file on the registry's own host gets the registry's credentials, if it has none of its own.
    fn authorization_for(&self, package: &str, address: &str) -> Option<String> {
        let (registry, origin) = (self.address(package), |address: &str| Url::parse(address).map(|url| url.origin()));
        self.authorization(address)
            .or_else(|| self.authorization(&registry).filter(|_| origin(address) == origin(&registry)))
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
        let address = self.registry.address(name) + &name.replace('/', "%2f");
        self.get(name, &address, accept, format!("package {name}")).await
    }

    /// From the usual address, or else the one that the registry names. A lock file's address is untrusted.
    pub async fn tarball(&self, name: &str, version: &str) -> Result<Bytes, PackageError> {
        let unscoped = name.rsplit('/').next().unwrap_or(name);
        let usual = format!("{}{name}/-/{unscoped}-{version}.tgz", self.registry.address(name));
        let fetch = |address: String| async move { self.get(name, &address, "*/*", format!("{name}@{version}")).await };
        let fetched = fetch(usual.clone()).await;
        if !matches!(fetched, Err(PackageError::NotFound(_))) {
            return fetched;
        }
        let published: serde_json::Value = serde_json::from_slice(&self.versions(name).await?).unwrap_or_default();
        match published["versions"][version]["dist"]["tarball"].as_str().filter(|named| *named != usual) {
            Some(named) => fetch(named.to_owned()).await,
            None => fetched,
        }
    }

    async fn get(&self, package: &str, address: &str, accept: &str, what: String) -> Result<Bytes, PackageError> {
        let attempt = || async {
            let patience = Duration::from_secs(60);
            let build =
                || async { vibeproof_http::client().connect_timeout(patience / 4).read_timeout(patience).build() };
            let mut request = self.http.get_or_try_init(build).await?.get(address);
            if let Some(authorization) = self.registry.authorization_for(package, address) {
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
    fn credentials_are_taken_in_each_of_npms_forms_and_stay_on_their_host() {
        let npmrc =
            "registry=https://a.test/npm\n//a.test/npm:_authToken=t\n//b.test/:username=ada\n//b.test/:_password=cHc=";
        let registry = Registry::from_npmrc(npmrc, &|_| None);
        for (address, expected) in [
            ("https://a.test/npm/x", Some("Bearer t")),
            ("https://a.test/download/x.tgz", Some("Bearer t")),
            ("https://b.test/x.tgz", Some("Basic YWRhOnB3")),
            ("https://files.test/x.tgz", None),
        ] {
            assert_eq!(registry.authorization_for("x", address).as_deref(), expected, "{address}");
        }
    }

    #[test]
    fn the_variable_wins_over_the_file() {
        let registry = Registry::from_npmrc(NPMRC, &|name| (name != "TOKEN").then(|| "http://c.test".into()));
        assert_eq!(registry.address("react"), "http://c.test/");
        assert_eq!(Registry::from_npmrc("", &|_| None).address("react"), DEFAULT_REGISTRY);
    }
}
