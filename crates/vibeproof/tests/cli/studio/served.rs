//! A running server, and calls to its API.

use std::process::Stdio;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::product::Product;

/// The server is killed when this is dropped.
pub struct Served {
    pub port: u16,
    pub token: Option<&'static str>,
    client: reqwest::Client,
    pub process: Child,
}

impl Served {
    pub async fn start(product: &Product, flags: &[&str]) -> Self {
        let port = if flags.contains(&"--port") { &[][..] } else { &["--port", "0"] };
        let mut command = product.command(&[&["serve"], port, flags].concat());
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut printed = String::new();
        while !printed.contains("listening on") {
            printed += &lines.next_line().await.unwrap().unwrap_or_else(|| panic!("the server ended: {printed}"));
        }
        let port = printed.rsplit(':').next().unwrap().trim_end_matches(')').parse().unwrap();
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        let client = vibeproof_http::client().no_proxy().redirect(reqwest::redirect::Policy::none());
        Self { port, token: None, client: client.build().unwrap(), process }
    }

    pub async fn quick(product: &Product) -> Self {
        Self::start(product, &["--level", "quick"]).await
    }

    pub async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://vibeproof.localhost:{}{path}", self.port)
    }

    /// With no token, whatever the server needs.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("http://127.0.0.1:{}{path}", self.port))
    }

    pub fn get_from(&self, host: &str, path: &str) -> RequestBuilder {
        self.request(Method::GET, path).header("host", host)
    }

    pub async fn send(&self, method: Method, path: &str, body: Option<Value>) -> reqwest::Response {
        let request = self.request(method, &format!("/api/{path}"));
        let request = self.token.iter().fold(request, RequestBuilder::bearer_auth);
        body.iter().fold(request, RequestBuilder::json).send().await.unwrap()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.send(Method::GET, path, None).await.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        let response = self.send(Method::POST, path, Some(body)).await;
        assert_eq!(response.status(), 200, "{}", response.text().await.unwrap());
        response.json().await.unwrap()
    }

    /// A run's events to its end.
    pub async fn events(&self, run: &Value, query: &str) -> Vec<Value> {
        let path = format!("runs/{}/events{query}", run.as_str().unwrap());
        let stream = self.send(Method::GET, &path, None).await.text().await.unwrap();
        let data = stream.lines().filter_map(|line| line.strip_prefix("data: "));
        data.map(|event| serde_json::from_str(event).unwrap()).collect()
    }

    /// Makes an app, waits until it is done, and returns its id.
    pub async fn made(&self, request: &str) -> String {
        let submitted = self.post("apps", json!({ "request": request })).await;
        let last = self.events(&submitted["run"], "").await.pop().unwrap();
        assert_eq!(last["outcome"]["ending"], "reached", "{last}");
        submitted["app"]["id"].as_str().unwrap().to_owned()
    }
}
