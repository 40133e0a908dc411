//! The vendors' HTTP protocols. One module for each writes the request and reads the events.

mod anthropic;
mod cost;
mod errors;
mod gemini;
mod inspect;
mod ollama;
mod openai;

use std::error::Error;
use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use base64::Engine;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;
use url::Url;

use crate::Profile;
use crate::catalog::Model;
use crate::config::Protocol;
use crate::failure::{Cause, SendError, one_line};
use crate::provider::Server;
use crate::request::{Attempt, Received};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Events carry far more framing than text, and thinking too.
const MAX_STREAM_BYTES: usize = 128 << 20;
const MAX_DOCUMENT_BYTES: usize = 8 << 20;
/// More than any honest run of identical rows.
const LOOP_BYTES: usize = 4096;

/// Whether the stream has anything more to say.
#[derive(PartialEq)]
enum Flow {
    More,
    End,
}

pub(crate) struct Wire {
    stall: Duration,
    /// Made on first use, since a client reads the certificate store. The second is for local servers.
    clients: [OnceLock<Result<Client, SendError>>; 2],
}

impl Wire {
    pub fn new(stall: Duration) -> Self {
        Self { stall, clients: Default::default() }
    }

    pub async fn send(
        &self,
        server: &Server,
        request: &Attempt<'_>,
        received: &mut Received<'_>,
    ) -> Result<(), SendError> {
        let (url, body) = match server.protocol {
            Protocol::Anthropic => anthropic::write(server, request),
            Protocol::Gemini => gemini::write(server, request),
            Protocol::OpenAi => openai::write(server, request),
            Protocol::Ollama => ollama::write(server, request),
        };
        let model = request.model;
        let response = self.fetch(model, server, self.start(model, server, Method::POST, url)?.json(&body)).await?;
        self.receive(response, server, request, received).await
    }

    async fn receive(
        &self,
        response: Response,
        server: &Server,
        request: &Attempt<'_>,
        received: &mut Received<'_>,
    ) -> Result<(), SendError> {
        let read = match server.protocol {
            Protocol::Anthropic => anthropic::read,
            Protocol::Gemini => gemini::read,
            Protocol::OpenAi => openai::read,
            Protocol::Ollama => ollama::read,
        };
        let (model, is_small) = (request.model, Profile::of(request.model).small);
        received.cost_usd = cost::in_headers(response.headers());
        let mut events = events(response, server).await?;
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(data) if data.trim().is_empty() => continue,
                Ok(data) if data.trim() == "[DONE]" => break,
                Ok(data) => {
                    serde_json::from_str::<Value>(&data).map_err(|_| SendError::transient("an event is not JSON"))
                }
                Err(error) => Err(self.failure_of(&*error)),
            };
            let event = match event {
                Ok(event) => event,
                // Only the usage can follow the stop reason, and that can be estimated.
                Err(_) if received.stop.is_some() || received.failure.is_some() => break,
                Err(SendError { cause, reason, .. }) => {
                    return Err(SendError { cause, reason: format!("the stream broke: {reason}"), unanswered: true });
                }
            };
            received.cost_usd = cost::in_usage(&event["usage"]).or(received.cost_usd);
            if !event["error"].is_null() {
                return Err(errors::in_stream(model, &event));
            }
            received.accepted = true;
            let flow = read(&event, received)?;
            received.publish_progress();
            if flow == Flow::End {
                break;
            }
            if is_small && is_looping(&received.text) {
                return Err(SendError::transient("the model is repeating itself"));
            }
        }
        if let Some(failure) = &received.failure {
            return Err(failure.clone());
        }
        if model.is_local() {
            inspect::refuse_if_cut(request, received)?;
        }
        if model.is_local() || server.protocol == Protocol::OpenAi {
            received.text = openai::without_thinking(&received.text).to_owned();
        }
        Ok(())
    }

    fn start(&self, model: &Model, server: &Server, method: Method, url: Url) -> Result<RequestBuilder, SendError> {
        let client = self.clients[usize::from(server.is_local())].get_or_init(|| {
            // A redirect would take the key to another address.
            let builder = vibeproof_http::client().redirect(reqwest::redirect::Policy::none());
            let builder = builder.connect_timeout(CONNECT_TIMEOUT).read_timeout(self.stall);
            let builder = if server.is_local() { builder.no_proxy() } else { builder };
            builder.build().map_err(|error| SendError::new(Cause::Provider, self.failure_of(&error).reason))
        });
        let mut builder = client.clone()?.request(method, url);
        if server.protocol == Protocol::Anthropic {
            builder = builder.header("anthropic-version", anthropic::VERSION);
        }
        let Some(provider) = &model.provider else { return Ok(builder) };
        for (name, _, value) in &provider.headers {
            builder = builder.header(name, value.reveal());
        }
        Ok(match (&provider.key, server.protocol) {
            (None, _) => builder,
            (Some(key), Protocol::Anthropic) if !provider.has_auth_token() => builder.header("x-api-key", key.reveal()),
            (Some(key), Protocol::Gemini) => builder.header("x-goog-api-key", key.reveal()),
            (Some(key), _) => builder.bearer_auth(key.reveal()),
        })
    }

    /// A response whose status is a success.
    async fn fetch(&self, model: &Model, server: &Server, request: RequestBuilder) -> Result<Response, SendError> {
        let response = request.send().await.map_err(|error| {
            let hint = if error.is_connect() && server.is_local() { "; is the server running?" } else { "" };
            let SendError { cause, reason, .. } = self.failure_of(&error.without_url());
            let reason = format!("no answer from {}: {reason}{hint}", server.origin());
            SendError { cause, reason, unanswered: cause == Cause::Stalled }
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Err(errors::of_response(model, status, &headers, &document(response).await))
    }

    /// The innermost cause, which is the one that says what happened.
    fn failure_of(&self, error: &(dyn Error + 'static)) -> SendError {
        let inner = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        match error.downcast_ref::<reqwest::Error>() {
            Some(error) if error.is_timeout() && !error.is_connect() => {
                SendError::new(Cause::Stalled, format!("silent for {:?}", self.stall))
            }
            _ => match inner.map(|inner| inner as &dyn Error).or(error.source()) {
                Some(source) => self.failure_of(source),
                None => SendError::transient(one_line(&error.to_string())),
            },
        }
    }
}

/// A small model can fall into one passage and write it until its context is full, which takes many minutes.
fn is_looping(text: &str) -> bool {
    let Some(tail) = text.as_bytes().last_chunk::<LOOP_BYTES>() else { return false };
    (1..=LOOP_BYTES / 4).any(|period| tail[period..] == tail[..LOOP_BYTES - period])
}

type Events = BoxStream<'static, Result<String, Box<dyn Error + Send + Sync>>>;

/// The JSON text of each event.
async fn events(response: Response, server: &Server) -> Result<Events, SendError> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if kind.starts_with("text/html") {
        let reason = format!("{} answered with a web page, so it is not the address of a model's API", server.origin());
        return Err(SendError::new(Cause::Provider, reason));
    }
    if kind.starts_with("application/json") && server.protocol != Protocol::Ollama {
        // Some proxies answer in one piece, whatever was asked.
        return Ok(stream::iter([Ok(document(response).await)]).boxed());
    }
    let mut total = 0;
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
        total += chunk.len();
        if total > MAX_STREAM_BYTES { Err(io::Error::other("it has no end")) } else { Ok(chunk) }
    });
    Ok(match server.protocol {
        Protocol::Ollama => FramedRead::new(StreamReader::new(bytes), LinesCodec::new()).err_into().boxed(),
        protocol => {
            let bytes = match protocol {
                Protocol::Gemini => bytes.map_ok(gemini::bare_json_as_events()).left_stream(),
                _ => bytes.right_stream(),
            };
            // The last event counts even if no blank line follows it.
            let closed = bytes.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]));
            SseByteStream::new(closed).map_ok(|event| event.data.unwrap_or_default()).err_into().boxed()
        }
    })
}

/// As much of a body as arrives, up to a limit.
async fn document(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < MAX_DOCUMENT_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// For a stop reason that is neither the end of the reply nor the output limit.
fn stopped(reason: &str) -> SendError {
    SendError::rejected(format!("the model stopped without an answer ({})", one_line(reason)))
}

#[test]
fn fuzz_streams_give_a_reply_or_a_failure_and_a_sound_cost() {
    use crate::{Prompt, Role};
    let samples = [
        r#"data: {"type":"message_start","message":{"usage":{"input_tokens":9,"cache_read_input_tokens":1}}}

data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"é"}}

data: {"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":2}}"#,
        r#"data: {"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9}}"#,
        r#"data: {"choices":[{"delta":{"content":"<think></think>a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"cost":0.1}}"#,
        r#"data: {"usage":{"cost":"0.1","is_byok":true,"cost_details":{"upstream_inference_cost":2.5}}}"#,
        r#"{"message":{"content":"```a\n"},"done":true,"done_reason":"stop","prompt_eval_count":9,"eval_count":2}"#,
        r#"data: {"error":{"code":429,"type":"x","message":"é","details":[{"retryDelay":"1.5s"}]}}"#,
    ];
    let catalog = crate::catalog::Catalog::new(Default::default(), &|_| None).unwrap();
    let models = catalog.models(["anthropic:a", "gemini:a", "openai:a", "ollama:a"], Role::Fix).unwrap();
    let (wire, prompt) = (Wire::new(Duration::MAX), Prompt::new("", "Fix."));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    vibeproof_fuzz::fuzz("stream", &samples, |text| {
        let answers = |model: &&Model| {
            let request = Attempt::new(Role::Fix, catalog.role(Role::Fix), model, &prompt).unwrap();
            // Chunks end inside lines and inside characters.
            let chunks: Vec<io::Result<_>> = text.as_bytes().chunks(61).map(|chunk| Ok(chunk.to_vec())).collect();
            let response = axum::http::Response::new(reqwest::Body::wrap_stream(stream::iter(chunks))).into();
            let mut received = Received::new(&|_| {});
            let ended = runtime.block_on(wire.receive(response, model.server().unwrap(), &request, &mut received));
            received.publish_progress();
            let (usage, _) = crate::locked(&received.progress).usage(prompt.estimated_tokens());
            let cost = received.cost_usd.unwrap_or(model.price().cost(usage));
            assert!(cost.is_finite() && cost >= 0.0);
            errors::of_response(model, 429, &Default::default(), text.trim_start_matches("data: "));
            ended.is_ok() && received.stop.is_some()
        };
        models.iter().filter(answers).count() > 0
    });
}
