//! Where models run: a server with its address and key, or a command.

use std::fmt;

use reqwest::header::{HeaderName, HeaderValue};
use url::{Host, Url};

use crate::config::{Protocol, ProviderConfig};

/// Shorter keys are placeholders for local servers, such as `none`, and hiding those would garble text.
const SHORTEST_SECRET: usize = 8;
const OLLAMA_PORT: u16 = 11434;

/// A key, which cannot be printed by accident.
#[derive(Clone)]
pub(crate) struct Secret(String);

impl Secret {
    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn hide_in(&self, text: String) -> String {
        if self.0.len() < SHORTEST_SECRET { text } else { text.replace(&self.0, "[key]") }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[key]")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Provider {
    pub key_env: Option<String>,
    pub key: Option<Secret>,
    /// Set if there is no key, though a variable that other programs use holds one.
    pub key_hint: Option<String>,
    /// Each with the name of its variable.
    pub headers: Vec<(HeaderName, String, Secret)>,
    /// A faulty address stops only the calls that need it, since other programs share these variables.
    pub endpoint: Result<Endpoint, String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Endpoint {
    Server(Server),
    Command(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Server {
    pub protocol: Protocol,
    /// Without a query, a closing slash or a version that the protocol's paths repeat.
    base: Url,
}

impl Provider {
    pub fn new(name: &str, config: ProviderConfig, env: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        let read = |name: &String| env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let is_name = |name: &String| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        if config.key_env.as_ref().is_some_and(|name| name.is_empty() || !is_name(name)) {
            return Err("`key_env` is the name of a variable in capitals, such as MY_API_KEY, and never the key".into());
        }
        let mut headers = Vec::new();
        for (header, variable) in config.headers_env.into_iter().flatten() {
            let header = HeaderName::try_from(&header).map_err(|_| format!("{header:?} is not a header's name"))?;
            if !is_name(&variable) {
                return Err(
                    "`headers_env` gives each header the name of a variable in capitals, never its value".into()
                );
            }
            headers.extend(read(&variable).map(|value| (header, variable, Secret(value))));
        }
        let key = config.key_env.as_ref().and_then(read).map(Secret);
        let key_hint = config.other_key_env.filter(|other| key.is_none() && read(other).is_some()).map(|other| {
            format!("{other} is set but not used; to spend on it, set `key_env = \"{other}\"` under [models.providers.{name}] in the config")
        });
        let from_env = config.base_url_env.as_ref().and_then(|name| Some((name, read(name)?)));
        let endpoint = match (config.command, config.protocol, from_env, config.base_url) {
            (Some(command), None, ..) if !command.is_empty() => Ok(Endpoint::Command(command)),
            (None, Some(protocol), Some((name, address)), _) => {
                Server::new(protocol, &address).map(Endpoint::Server).map_err(|cause| format!("{name} {cause}"))
            }
            (None, Some(protocol), None, Some(address)) => {
                Ok(Endpoint::Server(Server::new(protocol, &address).map_err(|cause| format!("`base_url` {cause}"))?))
            }
            _ => return Err("give either `protocol` and `base_url`, or `command`".into()),
        };
        Ok(Self { key, key_env: config.key_env, key_hint, headers, endpoint })
    }

    /// The variables that hold its secrets.
    pub fn secret_variables(&self) -> impl Iterator<Item = &String> {
        self.key_env.iter().chain(self.headers.iter().map(|(_, variable, _)| variable))
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.key.iter().chain(self.headers.iter().map(|(.., value)| value))
    }

    /// Anthropic's own programs send such a variable as a bearer token, which is what gateways expect of it.
    pub fn has_auth_token(&self) -> bool {
        self.key_env.as_ref().is_some_and(|name| name.ends_with("_AUTH_TOKEN"))
    }

    pub fn server(&self) -> Option<&Server> {
        match &self.endpoint {
            Ok(Endpoint::Server(server)) => Some(server),
            _ => None,
        }
    }

    /// What stops every call before it is sent.
    pub fn obstacle(&self) -> Option<String> {
        let key_env = self.key_env.as_deref().unwrap_or_default();
        if let Some((_, variable, _)) = self.headers.iter().find(|(.., value)| HeaderValue::from_str(&value.0).is_err())
        {
            return Some(format!("{variable} holds a character that no header can; copy it again"));
        }
        match (&self.endpoint, &self.key) {
            (Err(cause), _) => Some(cause.clone()),
            (Ok(Endpoint::Server(_)), Some(key)) if !key.0.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Some(format!("{key_env} holds a space or a character that no key has; copy the key again"))
            }
            (Ok(Endpoint::Server(server)), None) if server.needs_key() && !key_env.is_empty() => {
                let hint = self.key_hint.as_ref().map(|hint| format!(". {hint}")).unwrap_or_default();
                Some(format!("{key_env} is not set{hint}"))
            }
            _ => None,
        }
    }
}

impl Server {
    fn new(protocol: Protocol, address: &str) -> Result<Self, String> {
        let has_scheme = address.contains("://");
        let host = if address.starts_with(':') { "127.0.0.1" } else { "" };
        let parsed = Url::parse(&if has_scheme { address.to_owned() } else { format!("http://{host}{address}") });
        let base = parsed.ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut base = base.ok_or("is not an http or https address")?;
        if !has_scheme && protocol == Protocol::Ollama && base.port().is_none() {
            let _ = base.set_port(Some(OLLAMA_PORT));
        }
        let path = base.path().trim_end_matches('/');
        let path = match protocol {
            Protocol::Anthropic | Protocol::Ollama => path.trim_end_matches("/v1"),
            Protocol::Gemini => path.trim_end_matches("/v1beta"),
            Protocol::OpenAi if path.is_empty() => "/v1",
            Protocol::OpenAi => path.trim_end_matches("/chat/completions"),
        }
        .to_owned();
        base.set_path(&path);
        let server = Self { protocol, base };
        // Guessing http for a public host would send the key in the clear.
        if !has_scheme && server.needs_key() {
            return Err("must start with https:// or http://".into());
        }
        Ok(server)
    }

    pub fn url(&self, path: &str) -> Url {
        self.at(&format!("{}{path}", self.base.path().trim_end_matches('/')))
    }

    /// A path from the host's root.
    pub fn at(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(path);
        url
    }

    /// Scheme, host and port, which never hold a password.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    fn needs_key(&self) -> bool {
        !self.is_local() && self.protocol != Protocol::Ollama
    }

    /// On this machine or its private network.
    pub fn is_local(&self) -> bool {
        match self.base.host() {
            Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
            Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unique_local() || ip.is_unspecified(),
            Some(Host::Domain(name)) => {
                !name.contains('.')
                    || [".localhost", ".local", ".docker.internal"].iter().any(|end| name.ends_with(end))
            }
            None => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_taken_as_people_write_them() {
        for (protocol, address, path, expected) in [
            (Protocol::Anthropic, "https://a.example/v1/", "/v1/messages", "https://a.example/v1/messages"),
            (Protocol::Anthropic, "https://a.example/proxy", "/v1/messages", "https://a.example/proxy/v1/messages"),
            (Protocol::OpenAi, "localhost:1234", "/models", "http://localhost:1234/v1/models"),
            (
                Protocol::OpenAi,
                "https://a.example/api/v1/chat/completions",
                "/models",
                "https://a.example/api/v1/models",
            ),
            (Protocol::Ollama, ":11500", "/api/chat", "http://127.0.0.1:11500/api/chat"),
            (Protocol::Ollama, "0.0.0.0", "/api/chat", "http://0.0.0.0:11434/api/chat"),
            (Protocol::Ollama, "http://box:80/v1", "/api/chat", "http://box/api/chat"),
        ] {
            assert_eq!(Server::new(protocol, address).unwrap().url(path).as_str(), expected);
        }
    }

    #[test]
    fn a_public_host_is_never_assumed_to_speak_plain_http() {
        assert!(Server::new(Protocol::OpenAi, "api.example.com/v1").unwrap_err().contains("https://"));
    }
}
