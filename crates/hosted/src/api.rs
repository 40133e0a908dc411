//! Requests with a bearer token, and waiting for what a service does in its own time.

use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use crate::{HostedError, Result};

const SILENCE: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const QUOTED_CHARACTERS: usize = 300;

#[derive(Clone)]
pub struct Api {
    service: &'static str,
    base: String,
    token: String,
    client: Client,
}

impl Api {
    pub fn new(service: &'static str, base: &str, token: &str) -> Result<Self> {
        let client = vibeproof_http::client()
            .read_timeout(SILENCE)
            .connect_timeout(SILENCE)
            .redirect(reqwest::redirect::Policy::none());
        let client = client.build().map_err(|error| HostedError { service, cause: error.to_string(), status: None })?;
        Ok(Self { service, base: base.trim_end_matches('/').into(), token: token.trim().into(), client })
    }

    pub fn error(&self, cause: impl Into<String>) -> HostedError {
        HostedError { service: self.service, cause: cause.into().replace(&self.token, "[token]"), status: None }
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.repeatable(Method::GET, path, |request| request).await
    }

    /// For a request that does no harm if it arrives twice.
    pub async fn repeatable(
        &self,
        method: Method,
        path: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value> {
        again_if_transient(|| self.once(method.clone(), path, &fill)).await
    }

    pub async fn once(
        &self,
        method: Method,
        path: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value> {
        let unanswered = |error: reqwest::Error| HostedError {
            status: Some(0),
            ..self.error(format!("did not answer: {}", error.without_url()))
        };
        let request = fill(self.client.request(method, format!("{}/{path}", self.base)).bearer_auth(&self.token));
        let response = request.send().await.map_err(unanswered)?;
        let (status, text) = (response.status(), response.text().await.map_err(unanswered)?);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        if status.is_success() {
            return Ok(body);
        }
        let said = ["message", "msg", "errors"].iter().find_map(|field| body.get(field));
        let said = said
            .map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into))
            .unwrap_or_default()
            .replace(&self.token, "[token]");
        let advice = if status == 401 { "; check its token" } else { "" };
        let cause = format!("answered {status}{advice}: {}", said.chars().take(QUOTED_CHARACTERS).collect::<String>());
        Err(HostedError { status: Some(status.as_u16()), ..self.error(cause) })
    }

    /// Reads `path` until `is_ready` says so.
    pub async fn wait_for(&self, path: &str, is_ready: impl Fn(&Value) -> Result<bool>) -> Result<Value> {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(250));
        while start.elapsed() < LONGEST_WAIT {
            let state = self.get(path).await?;
            if is_ready(&state)? {
                return Ok(state);
            }
            tokio::time::sleep(pause).await;
            pause = Duration::from_secs(5).min(pause * 2);
        }
        Err(self.error("is still at work after ten minutes; publish again to go on"))
    }

    pub fn text(&self, answer: &Value, field: &str) -> Result<String> {
        answer[field].as_str().map(Into::into).ok_or_else(|| self.error(format!("gave an answer with no `{field}`")))
    }
}

/// The pauses add up to a minute, in which both services' rate limits start anew.
pub async fn again_if_transient<T, F: Future<Output = Result<T>>>(attempt: impl FnMut() -> F) -> Result<T> {
    let is_transient = |error: &HostedError| matches!(error.status, Some(0 | 408 | 429 | 500..));
    attempt.retry(ExponentialBuilder::new().with_max_times(6)).when(is_transient).await
}
