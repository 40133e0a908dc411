//! A function's requests to other hosts: to those that the owner allows, or in a check to stand-ins.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::Value;
use url::{Host, Url};

use crate::limits;
use crate::message::{Message, from_binary};

#[derive(Clone)]
pub enum Outside {
    /// Origins such as `https://api.example.com`.
    Allowed(Vec<String>),
    /// By the start of the addresses that each answers.
    StandIns(BTreeMap<String, StandIn>),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandIn {
    status: Option<u16>,
    /// A string is sent as it is, and anything else as JSON.
    #[serde(default)]
    body: Value,
}

impl Outside {
    /// A redirect is not followed.
    pub(crate) async fn send(&self, url: Url, request: Message) -> Result<Message, String> {
        let origin = url.origin().ascii_serialization();
        match self {
            Self::StandIns(all) => {
                let found = all.iter().rfind(|(start, _)| url.as_str().starts_with(*start));
                let (_, StandIn { status, body }) = found.ok_or(format!("{origin}{} has no stand-in", url.path()))?;
                let (kind, body) =
                    body.as_str().map_or(("application/json", body.to_string()), |it| ("text/plain", it.into()));
                let headers = HeaderMap::from_iter([(CONTENT_TYPE, kind.parse().expect("a constant"))]);
                Ok(Message::new(status.unwrap_or(200), &headers, body.as_bytes()))
            }
            Self::Allowed(origins)
                if origins.iter().any(|it| Url::parse(it).is_ok_and(|it| it.origin() == url.origin())) =>
            {
                send(url, request).await.map_err(|cause| format!("{origin} was not reached: {cause}"))
            }
            Self::Allowed(_) => Err(format!("{origin} is not among the app's allowed hosts")),
        }
    }
}

async fn send(url: Url, request: Message) -> Result<Message, Box<dyn std::error::Error + Send + Sync>> {
    let mut client = vibeproof_http::client().no_proxy().redirect(reqwest::redirect::Policy::none());
    // The owner has named an IP address or localhost. Any other name could be pointed at this machine's network.
    if let Some(Host::Domain(name)) = url.host().filter(|host| *host != Host::Domain("localhost")) {
        let addresses: Vec<SocketAddr> = tokio::net::lookup_host((name, 0)).await?.collect();
        if addresses.iter().any(|address| is_private(address.ip())) {
            return Err("its name leads to a private address, which must itself be allowed".into());
        }
        client = client.resolve_to_addrs(name, &addresses);
    }
    let sending = client.build()?.request(request.method.parse()?, url).headers(request.header_map());
    let mut response = sending.body(from_binary(&request.body)).send().await.map_err(reqwest::Error::without_url)?;
    let mut body = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        body.extend(piece);
        if body.len() > limits::ANSWER_BYTES {
            return Err(format!("its answer is over {} MB", limits::ANSWER_BYTES >> 20).into());
        }
    }
    Ok(Message::new(response.status().as_u16(), response.headers(), &body))
}

/// Whether it is anything but an address of the public internet.
fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_reserved =
                matches!(address.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]);
            is_reserved || address.is_private() || address.is_loopback() || address.is_link_local()
        }
        // Teredo and 6to4 addresses hold an IPv4 address.
        IpAddr::V6(address) => {
            !matches!(address.segments(), [0x2000..0x4000, ..])
                || matches!(address.segments(), [0x2001, 0, ..] | [0x2002, ..])
        }
    }
}

#[test]
fn only_public_addresses_are_not_private() {
    let private = "127.0.0.2 10.1.2.3 172.31.0.1 192.168.0.9 169.254.1.1 100.100.0.1 0.0.0.0 ::1 :: fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
    for (addresses, expected) in [(private, true), ("203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1", false)] {
        addresses
            .split(' ')
            .for_each(|address| assert_eq!(is_private(address.parse().unwrap()), expected, "{address}"));
    }
}
