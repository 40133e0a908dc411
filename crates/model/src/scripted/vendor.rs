//! A loopback server that speaks all four protocols from a script, and keeps the requests.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::answer::{Answer, StreamEnd};
use crate::{Protocol, locked};

/// The key in [`Vendor::env`].
pub const KEY: &str = "sk-scripted-0000-not-a-key";

/// A request for a reply.
#[derive(Clone, Debug)]
pub struct Request {
    pub protocol: Protocol,
    pub model: String,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Request {
    /// Whether any text in the request holds `words`.
    pub fn mentions(&self, words: &str) -> bool {
        let quoted = Value::from(words).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }
}

/// It stops listening when it is dropped.
pub struct Vendor {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    documents: Arc<Mutex<Vec<(String, Answer)>>>,
    _server: AbortOnDropHandle<()>,
}

impl Vendor {
    /// The script's last argument counts the requests from 0.
    pub async fn start(script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> Self {
        let (requests, documents) =
            (Arc::<Mutex<Vec<Request>>>::default(), Arc::<Mutex<Vec<(String, Answer)>>>::default());
        let state = (Arc::new(script), requests.clone(), documents.clone());
        let handler = move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let (script, requests, documents) = state.clone();
            async move {
                let Some(protocol) = protocol_of(uri.path()) else {
                    let found =
                        locked(&documents).iter().find(|(path, _)| path == uri.path()).map(|found| found.1.clone());
                    return respond(found.unwrap_or_else(|| Answer::status(404, Value::Null)), Protocol::OpenAi).await;
                };
                let body: Value = serde_json::from_slice(&body).unwrap_or_default();
                let in_path = uri.path().rsplit('/').next().and_then(|last| last.split(':').next());
                let model = body["model"].as_str().or(in_path).unwrap_or_default().to_owned();
                let request = Request { protocol, model, uri, headers, body };
                let index = {
                    let mut requests = locked(&requests);
                    requests.push(request.clone());
                    requests.len() - 1
                };
                respond(script(&request, index), protocol).await
            }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("loopback has a free port");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        let router = Router::new().fallback(handler).layer(DefaultBodyLimit::disable());
        let server = tokio::spawn(async move { axum::serve(listener, router).await.expect("it serves until dropped") });
        Self { url, requests, documents, _server: AbortOnDropHandle::new(server) }
    }

    /// Gives these answers in turn, and the last one from then on.
    pub async fn in_turn(answers: impl IntoIterator<Item = Answer>) -> Self {
        let answers: Vec<Answer> = answers.into_iter().collect();
        Self::start(move |_, index| answers[index.min(answers.len() - 1)].clone()).await
    }

    /// Also answers at a path that asks for no reply, such as `/props`.
    pub fn serving(self, path: &str, answer: Answer) -> Self {
        locked(&self.documents).push((path.into(), answer));
        self
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Keys for Anthropic and Gemini, and every built-in provider's address, all pointing here.
    pub fn env(&self) -> Vec<(String, String)> {
        let keys = ["ANTHROPIC_API_KEY", "GEMINI_API_KEY"].map(|name| (name.into(), KEY.into()));
        let addresses =
            ["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL", "OPENROUTER_BASE_URL", "OLLAMA_HOST"];
        keys.into_iter().chain(addresses.map(|name| (name.into(), self.url.clone()))).collect()
    }

    pub fn requests(&self) -> Vec<Request> {
        locked(&self.requests).clone()
    }
}

fn protocol_of(path: &str) -> Option<Protocol> {
    let ends = [
        ("/v1/messages", Protocol::Anthropic),
        (":streamGenerateContent", Protocol::Gemini),
        ("/chat/completions", Protocol::OpenAi),
        ("/api/chat", Protocol::Ollama),
    ];
    ends.into_iter().find(|(end, _)| path.ends_with(end)).map(|(_, protocol)| protocol)
}

async fn respond(answer: Answer, protocol: Protocol) -> Response {
    if let Some(gate) = &answer.gate {
        gate.acquire().await.expect("gates are not closed").forget();
    }
    let (status, content_type, body) = answer.render(protocol);
    // Cut from the end, so that the last chunk is a whole one, with the last of the text in it.
    let chunks: Vec<Bytes> = body.as_bytes().rchunks(answer.chunk_bytes).map(Bytes::copy_from_slice).collect();
    let chunks = stream::iter(chunks.into_iter().enumerate().rev()).then(move |(left, chunk)| {
        let pace = answer.pace.clone();
        async move {
            // Lets each chunk leave on its own.
            tokio::task::yield_now().await;
            if left < pace.chunks {
                tokio::time::sleep(pace.pause).await;
            }
            if left == 0 {
                pace.ended.get_or_init(SystemTime::now);
            }
            Ok::<_, Infallible>(chunk)
        }
    });
    let silence = stream::pending().take(usize::from(answer.ending == StreamEnd::Stalled));
    let response = Response::builder().status(status).header("content-type", content_type);
    let response = answer.headers.iter().fold(response, |response, (name, value)| response.header(name, value));
    response.body(Body::from_stream(chunks.chain(silence))).expect("the script's headers are valid")
}
