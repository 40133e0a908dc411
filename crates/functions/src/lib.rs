//! Runs an app's `supabase/functions` in QuickJS. Each call gets an engine of its own, with limits on time and memory.

mod host_calls;
mod limits;
mod message;
mod outside;
mod script;
mod secrets;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::future::BoxFuture;
use serde_json::json;
use tokio::sync::Semaphore;
use vibeproof_backend::{Backend, FunctionRunner, PUBLISHABLE_KEY};

use crate::host_calls::Host;
use crate::message::Message;
pub use crate::outside::{Outside, StandIn};
pub use crate::secrets::Secrets;

/// What one call may know and reach.
pub struct Grants {
    pub secrets: Secrets,
    pub outside: Outside,
}

/// The app's owner, as far as its functions are concerned.
#[async_trait]
pub trait FunctionOwner: Send + Sync {
    /// Asked at each call, so that a change applies at once.
    async fn grants(&self) -> Result<Grants, String>;

    /// `error` is what the function threw, with no secret in it.
    async fn report(&self, _function: &str, _error: &str) {}
}

/// An app's functions, compiled.
#[derive(Default)]
pub struct FunctionCode {
    /// JavaScript modules, by the names that they import each other by.
    pub modules: BTreeMap<String, String>,
    /// For each function's name, its first module, or why it cannot run.
    pub entries: BTreeMap<String, Result<String, String>>,
}

#[derive(Clone)]
pub struct Functions {
    code: Arc<FunctionCode>,
    owner: Arc<dyn FunctionOwner>,
    /// The app's own, so that one app's calls cannot keep another's waiting.
    places: Arc<Semaphore>,
}

impl Functions {
    pub fn new(code: FunctionCode, owner: Arc<dyn FunctionOwner>) -> Self {
        Self { code: code.into(), owner, places: Semaphore::new(limits::CALLS_AT_ONCE).into() }
    }

    async fn call(self, backend: Backend, request: Request<Bytes>) -> Result<Response, (StatusCode, String)> {
        let name = request.uri().path().split('/').nth(3).unwrap_or_default().to_owned();
        let entry = self.code.entries.get(&name).ok_or((StatusCode::NOT_FOUND, "there is no such function".into()))?;
        let entry = entry.clone().map_err(|cause| (StatusCode::NOT_IMPLEMENTED, cause))?;
        let busy = || (StatusCode::TOO_MANY_REQUESTS, "too many calls are under way".to_owned());
        let waiting = tokio::time::timeout(limits::CALL_TIME, self.places.clone().acquire_owned());
        let place = waiting.await.map_err(|_| busy())?.map_err(|_| busy())?;
        let grants = self.owner.grants().await.map_err(|cause| (StatusCode::SERVICE_UNAVAILABLE, cause))?;

        let (origin, service_key) = (Backend::origin_of(request.headers()), backend.service_token());
        let mut variables = grants.secrets.0.clone();
        let given = [("URL", &*origin), ("ANON_KEY", PUBLISHABLE_KEY), ("SERVICE_ROLE_KEY", &service_key)];
        variables.extend(given.map(|(name, value)| (format!("SUPABASE_{name}"), value.into())));
        let mut secrets = grants.secrets;
        secrets.0.insert("SUPABASE_SERVICE_ROLE_KEY".into(), service_key);
        let is_check = matches!(grants.outside, Outside::StandIns(_));
        let input =
            json!({ "request": Message::of_request(&origin, &request), "variables": variables, "isCheck": is_check });
        let host = Host::new(backend, origin, grants.outside, secrets.clone());
        match script::run(self.code, entry, input.to_string(), host, place).await {
            Ok(answer) => Ok(answer.without(&secrets).into_response()),
            Err(error) => {
                let error = secrets.hide(&error);
                self.owner.report(&name, &error).await;
                // A visitor is not told the cause, which may quote other people's data.
                let cause = if is_check { format!(": {error}") } else { String::new() };
                Err((StatusCode::INTERNAL_SERVER_ERROR, format!("the function {name} failed{cause}")))
            }
        }
    }
}

impl FunctionRunner for Functions {
    fn respond(&self, backend: Backend, request: Request<Bytes>) -> BoxFuture<'static, Response> {
        let call = self.clone().call(backend, request);
        let refusal = |(status, cause): (StatusCode, String)| (status, Json(json!({ "error": cause }))).into_response();
        Box::pin(async move { call.await.unwrap_or_else(refusal) })
    }
}
