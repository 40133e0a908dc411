//! Servers and workers as processes.

use std::process::Stdio;

use serde_json::Value;
use tokio::process::Child;

use crate::product::Product;
use crate::tally::until;

pub const TOKEN: &str = "a-secret-that-is-long-enough-0123456789";

pub struct Served {
    pub url: String,
    pub process: Child,
}

pub fn background(product: &Product, args: &[&str]) -> Child {
    product.command(args).env("VIBEPROOF_TOKEN", TOKEN).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Served {
    pub async fn start(product: &Product, flags: &[&str]) -> Self {
        let port = free_port().to_string();
        let process = background(product, &[&["serve", "--port", &port], flags].concat());
        let served = Self { url: format!("http://127.0.0.1:{port}"), process };
        until("the server", async || served.call("health", None).await).await;
        served
    }

    /// A POST if there is a body. None if it fails.
    pub async fn call(&self, path: &str, body: Option<&Value>) -> Option<reqwest::Response> {
        let (client, url) = (vibeproof_http::client().build().unwrap(), format!("{}/{path}", self.url));
        let request = body.map_or_else(|| client.get(&url), |body| client.post(&url).json(body));
        request.bearer_auth(TOKEN).send().await.ok()?.error_for_status().ok()
    }

    /// Tries until the server can answer.
    pub async fn json(&self, path: &str, body: Option<&Value>) -> Value {
        until(path, async || self.call(path, body).await?.json().await.ok()).await
    }
}
