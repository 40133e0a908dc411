//! All that a function can ask of Rust. Each call blocks the function's thread.

use std::cell::Cell;
use std::time::{Duration, Instant};

use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::runtime::Handle;
use url::{Url, quirks};
use vibeproof_backend::Backend;

use crate::message::{Message, from_binary, to_binary};
use crate::{Outside, Secrets, limits};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Call {
    Fetch(Message),
    Sleep(f64),
    /// An address and its base.
    ParseUrl(String, Option<String>),
    /// An address, the name of a part, and its new value.
    ChangeUrl(String, String, String),
    ToBase64(String),
    FromBase64(String),
    ToText(String),
    Sha256(String),
    /// A key and the data.
    Hmac(String, String),
    Uuid(()),
}

pub struct Host {
    backend: Backend,
    origin: String,
    outside: Outside,
    secrets: Secrets,
    runtime: Handle,
    pub deadline: Instant,
    requests: Cell<u32>,
}

type Answer<T> = Result<T, Box<dyn std::error::Error>>;

impl Host {
    pub fn new(backend: Backend, origin: String, outside: Outside, secrets: Secrets) -> Self {
        let (runtime, deadline) = (Handle::current(), Instant::now() + limits::CALL_TIME);
        Self { backend, origin, outside, secrets, runtime, deadline, requests: Cell::new(0) }
    }

    /// From JSON to JSON, with `value` or `error`.
    pub fn answer(&self, call: &str) -> String {
        self.perform(call)
            .map_or_else(|error| json!({ "error": error.to_string() }), |value| json!({ "value": value }))
            .to_string()
    }

    fn perform(&self, call: &str) -> Answer<Value> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        Ok(match serde_json::from_str(call)? {
            Call::Fetch(request) => {
                json!(self.runtime.block_on(async { tokio::time::timeout(left, self.fetch(request)).await })??)
            }
            Call::Sleep(milliseconds) => {
                std::thread::sleep(left.min(Duration::from_millis(milliseconds as u64)));
                (Instant::now() < self.deadline).then_some(Value::Null).ok_or("it took too long")?
            }
            Call::ParseUrl(address, None) => parts_of(&Url::parse(&address)?),
            Call::ParseUrl(address, Some(base)) => parts_of(&Url::parse(&base)?.join(&address)?),
            Call::ChangeUrl(address, part, value) => {
                let mut url = Url::parse(&address)?;
                match part.as_str() {
                    "href" => quirks::set_href(&mut url, &value)?,
                    "pathname" => quirks::set_pathname(&mut url, &value),
                    "search" => quirks::set_search(&mut url, &value),
                    "hash" => quirks::set_hash(&mut url, &value),
                    "protocol" => quirks::set_protocol(&mut url, &value).unwrap_or_default(),
                    "port" => quirks::set_port(&mut url, &value).unwrap_or_default(),
                    _ => quirks::set_host(&mut url, &value).unwrap_or_default(),
                }
                parts_of(&url)
            }
            Call::ToBase64(binary) => BASE64_STANDARD.encode(from_binary(&binary)).into(),
            Call::FromBase64(text) => {
                to_binary(&BASE64_STANDARD_NO_PAD.decode(text.trim().trim_end_matches('='))?).into()
            }
            Call::ToText(binary) => String::from_utf8_lossy(&from_binary(&binary)).into(),
            Call::Sha256(data) => to_binary(&Sha256::digest(from_binary(&data))).into(),
            Call::Hmac(key, data) => {
                let mac = Hmac::<Sha256>::new_from_slice(&from_binary(&key))?.chain_update(from_binary(&data));
                to_binary(&mac.finalize().into_bytes()).into()
            }
            Call::Uuid(()) => uuid::Uuid::new_v4().to_string().into(),
        })
    }

    async fn fetch(&self, request: Message) -> Answer<Message> {
        if self.requests.replace(self.requests.get() + 1) >= limits::REQUESTS {
            return Err(format!("a call may send {} requests", limits::REQUESTS).into());
        }
        let url = Url::parse(&request.url)?;
        if url.origin() != Url::parse(&self.origin)?.origin() {
            return Ok(self.outside.send(url, request).await?);
        }
        // No secret is stored in a row or a file. The header with the service key is only read.
        let authorization = request.header_map().remove(AUTHORIZATION);
        let request = request.without(&self.secrets);
        let path = Url::parse(&request.url)?[url::Position::BeforePath..url::Position::AfterQuery].to_owned();
        if !Backend::serves(&path) || path.starts_with("/functions/") {
            return Err("a function can call the app's tables, accounts and files, and nothing else of it".into());
        }
        let mut own = Request::builder().method(&*request.method).uri(path).body(from_binary(&request.body).into())?;
        *own.headers_mut() = request.header_map();
        let given = [(HOST, url.authority().parse()?), (ORIGIN, self.origin.parse()?)];
        for (name, value) in given.into_iter().chain(authorization.map(|value| (AUTHORIZATION, value))) {
            own.headers_mut().insert(name, value);
        }
        let (head, body) = self.backend.respond(own).await.into_parts();
        Ok(Message::new(head.status.as_u16(), &head.headers, &axum::body::to_bytes(body, limits::ANSWER_BYTES).await?))
    }
}

fn parts_of(url: &Url) -> Value {
    json!({
        "href": url.as_str(), "origin": quirks::origin(url), "protocol": quirks::protocol(url), "host": quirks::host(url),
        "hostname": quirks::hostname(url), "port": quirks::port(url), "pathname": quirks::pathname(url),
        "search": quirks::search(url), "hash": quirks::hash(url),
    })
}
