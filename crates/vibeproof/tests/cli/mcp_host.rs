//! Drives `vibeproof mcp` over stdio, as a host does.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::product::Product;

pub struct Host {
    pub server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    pub progress: Vec<Value>,
}

#[derive(Debug)]
pub struct Result {
    pub facts: Value,
    pub text: String,
    pub images: usize,
    pub is_error: bool,
}

impl Host {
    pub async fn start(product: &Product, flags: &[&str]) -> Self {
        let mut server =
            product.command(&["mcp"]).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut host = Self { server, lines, last_id: 0, progress: Vec::new() };
        let client = json!({ "name": "test", "version": "1" });
        host.request(
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        )
        .await;
        host.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        host
    }

    async fn send(&mut self, message: Value) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })).await;
        loop {
            let message: Value = serde_json::from_str(&self.lines.next_line().await.unwrap().unwrap()).unwrap();
            if message["id"] == self.last_id {
                return message.get("result").unwrap_or_else(|| panic!("{message}")).clone();
            }
            self.progress.push(message["params"]["message"].clone());
        }
    }

    pub async fn tools(&mut self) -> String {
        let listed = self.request("tools/list", json!({})).await;
        let mut names: Vec<_> =
            listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect();
        names.sort();
        names.join(" ")
    }

    pub async fn call_once(&mut self, name: &str, arguments: Value) -> Result {
        let meta = json!({ "progressToken": self.last_id });
        let result = self.request("tools/call", json!({ "name": name, "arguments": arguments, "_meta": meta })).await;
        let content = result["content"].as_array().unwrap();
        Result {
            facts: serde_json::from_str(content[0]["text"].as_str().unwrap()).unwrap_or_default(),
            text: content.iter().filter_map(|block| block["text"].as_str()).collect(),
            images: content.iter().filter(|block| block["type"] == "image").count(),
            is_error: result["isError"] == true,
        }
    }

    /// Polls for as long as the job is running.
    pub async fn call(&mut self, name: &str, arguments: Value) -> Result {
        let mut result = self.call_once(name, arguments).await;
        while result.facts["state"] == "running" {
            result = self.call_once("poll", json!({ "job": result.facts["job"] })).await;
        }
        result
    }

    /// Answers the one prompt that `waiting` names.
    pub async fn reply(&mut self, waiting: &Result, text: &str) -> Result {
        assert_eq!(waiting.facts["state"], "needs_reply", "{waiting:?}");
        self.call("reply", json!({ "id": waiting.facts["prompts"][0]["id"], "text": text })).await
    }
}
