//! `request` steps: who may send what, and what one step leaves for the next.

use std::collections::BTreeMap;

use cookie_store::CookieStore;
use vibeproof_browser::{AppUnderTest, Author, Page};
use vibeproof_spec::{Body, ExpectedStatus, RequestStep};

use crate::{Cause, Exchange, RunError, Runner, http};

#[derive(Clone, Default)]
pub(crate) struct RequestState {
    /// Who sends the next request, in lower case.
    pub person: String,
    /// By person.
    cookies: BTreeMap<String, CookieStore>,
    /// The saved values that were not text.
    numbers: BTreeMap<String, serde_json::Value>,
}

impl RequestState {
    /// `request` is `written` with its variables filled in. `sent` gets the exchange, if the request goes out.
    pub async fn run(
        &mut self,
        runner: &Runner<'_>,
        app: &mut AppUnderTest,
        page: Option<&mut Page>,
        written: &RequestStep,
        mut request: RequestStep,
        sent: &mut Option<Exchange>,
    ) -> Result<Result<(), (Cause, String)>, RunError> {
        let Ok(url) = app.url.join(&request.url) else {
            return Ok(Err((Cause::Refused, format!("`{}` is not an address", written.url))));
        };
        if app.author == Author::User {
            app.check_address(&url)?;
        } else if url.origin() != app.url.origin() {
            return Ok(Err((Cause::Refused, "only steps that the user wrote may call another origin".into())));
        } else if http::is_write(&request) && app.policy.blocks_writes_of(Author::Tool) {
            return Ok(Err((Cause::WriteHeld, needs_writes(&request.method, url.as_str()))));
        }
        if let (Some(Body::Json(written)), Some(Body::Json(body))) = (&written.body, &mut request.body) {
            http::restore_types(written, body, &self.numbers);
        }
        if let (Some(written), Some(wanted)) = (&written.expect.json, &mut request.expect.json) {
            http::restore_types(written, wanted, &self.numbers);
        }
        let jar = self.cookies.entry(self.person.clone()).or_default();
        let mut cookies: http::Cookies =
            jar.get_request_values(&url).map(|(name, value)| (name.into(), value.into())).collect();
        if let Some(page) = page {
            cookies.extend(http::cookies_for(&page.storage().await.map_err(RunError::unreadable_storage)?, &url));
        }
        let client = runner.client.get_or_try_init(|| async { http::client(app.allow_remote) }).await?;
        let exchange = match http::send(client, url, &request, &cookies).await {
            Ok(exchange) => exchange,
            Err(message) => return Ok(Err((Cause::Refused, message))),
        };
        jar.store_response_cookies(exchange.cookies(), &exchange.url);
        let mut outcome = exchange.meets(&request.expect);
        for (name, pointer) in &request.save {
            let Some(value) = exchange.json().and_then(|body| body.pointer(pointer).cloned()) else {
                outcome = outcome.and(Err(format!("expected JSON with a value at {pointer}")));
                continue;
            };
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            app.variables.saved.insert(name.clone(), text);
            match value.is_string() {
                true => self.numbers.remove(name),
                false => self.numbers.insert(name.clone(), value),
            };
        }
        let is_server_error = exchange.status.is_some_and(|status| status >= 500 && !expects(&request, status));
        let cause = if is_server_error { Cause::Broke } else { Cause::Unmet };
        let outcome = outcome.map_err(|wanted| (cause, format!("{wanted}, but {}", exchange.shown())));
        *sent = Some(exchange);
        Ok(outcome)
    }
}

pub(crate) fn expects(request: &RequestStep, status: u16) -> bool {
    [Some(ExpectedStatus::Exactly(status)), Some(ExpectedStatus::Class(status / 100))].contains(&request.expect.status)
}

pub(crate) fn needs_writes(method: &str, url: &str) -> String {
    let address = url.split(['?', '#']).next().unwrap_or_default();
    format!("not run to its end: it sends {method} {address}, and a model's steps may write only with --allow-writes")
}
