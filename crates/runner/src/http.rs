//! `request` steps: real HTTP calls, and what their responses must be like.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cookie_store::RawCookie;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, SET_COOKIE};
use serde_json::Value;
use url::Url;
use vibeproof_browser::{Requested, StorageState, Trigger, get_changes_data};
use vibeproof_spec::{Body, ExpectedResponse, ExpectedStatus, RequestStep};

use crate::RunError;
use crate::text::excerpt;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BODY: usize = 8 << 20;

/// A request that was sent, and what came of it.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: String,
    pub url: Url,
    /// `None` if no whole answer came. `body` then says why.
    pub status: Option<u16>,
    pub headers: HeaderMap,
    pub body: String,
    pub time: Duration,
}

/// Names and values of the cookies that go with one request.
pub(crate) type Cookies = BTreeMap<String, String>;

pub(crate) fn client(allow_remote: bool) -> Result<reqwest::Client, RunError> {
    // A redirect could lead to a host that was not allowed, and a step may want to see it.
    let builder = vibeproof_http::client().redirect(reqwest::redirect::Policy::none()).timeout(TIME_LIMIT);
    let builder = if allow_remote { builder } else { builder.no_proxy() };
    builder.build().map_err(|error| RunError::Unavailable(format!("no HTTP client could be made: {error}")))
}

/// The page's cookies that a browser would send to that address.
pub(crate) fn cookies_for(storage: &StorageState, url: &Url) -> Cookies {
    let host = url.host_str().unwrap_or_default();
    let sent = |cookie: &Value| {
        let [name, value, domain, path] =
            ["name", "value", "domain", "path"].map(|key| cookie[key].as_str().unwrap_or_default());
        let is_for_host = host == domain.trim_start_matches('.') || (domain.starts_with('.') && host.ends_with(domain));
        (is_for_host && url.path().starts_with(path)).then(|| (name.to_owned(), value.to_owned()))
    };
    storage.cookies.iter().filter_map(sent).collect()
}

pub(crate) fn is_write(request: &RequestStep) -> bool {
    match request.method.as_str() {
        // Only the path and the query are judged, so any base will do.
        "GET" | "HEAD" => Url::parse("http://localhost")
            .and_then(|base| base.join(&request.url))
            .is_ok_and(|url| get_changes_data(&url, Requested::Data, &Trigger::default())),
        method => method != "OPTIONS",
    }
}

/// The error says why the request cannot be sent as it is written.
pub(crate) async fn send(
    client: &reqwest::Client,
    url: Url,
    request: &RequestStep,
    cookies: &Cookies,
) -> Result<Exchange, String> {
    let method = request.method.parse().map_err(|_| format!("`{}` is not an HTTP method", request.method))?;
    let mut builder = client.request(method, url.clone());
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }
    if !cookies.is_empty() && !request.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("cookie")) {
        let pairs: Vec<String> = cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        builder = builder.header(COOKIE, pairs.join("; "));
    }
    builder = match &request.body {
        Some(Body::Json(json)) => builder.json(json),
        Some(Body::Text(text)) => builder.body(text.clone()),
        None => builder,
    };
    let built = builder.build().map_err(|_| "a header's name or value has a character that HTTP does not allow")?;
    let started = Instant::now();
    let (status, headers, body) = match receive(client, built).await {
        Ok((status, headers, body)) => (Some(status), headers, body),
        Err(reason) => (None, HeaderMap::new(), reason),
    };
    Ok(Exchange { method: request.method.clone(), url, status, headers, body, time: started.elapsed() })
}

async fn receive(client: &reqwest::Client, request: reqwest::Request) -> Result<(u16, HeaderMap, String), String> {
    let reason = |error: reqwest::Error| match error.is_timeout() {
        true => format!("no answer in {} s", TIME_LIMIT.as_secs()),
        false if error.is_connect() => "no connection".to_owned(),
        false => "the connection was closed before the answer was complete".to_owned(),
    };
    let mut response = client.execute(request).await.map_err(reason)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reason)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY {
            return Err(format!("an answer of more than {} MB", MAX_BODY >> 20));
        }
    }
    Ok((response.status().as_u16(), response.headers().clone(), String::from_utf8_lossy(&body).into_owned()))
}

impl Exchange {
    pub fn json(&self) -> Option<Value> {
        serde_json::from_str(&self.body).ok()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn says_it_is_json(&self) -> bool {
        self.header(CONTENT_TYPE.as_str()).contains("json")
    }

    pub(crate) fn cookies(&self) -> impl Iterator<Item = RawCookie<'static>> {
        self.headers.get_all(SET_COOKIE).iter().filter_map(|line| line.to_str().ok()?.parse().ok())
    }

    /// The status and the body, whole, so that secrets can be taken out before it is cut.
    pub fn shown(&self) -> String {
        let status = self.status.map_or_else(|| "nothing:".into(), |status| status.to_string());
        format!("{} {} gave {status} {}", self.method, &self.url[url::Position::BeforePath..], self.body)
    }

    /// The error says what was expected and did not come.
    pub(crate) fn meets(&self, wanted: &ExpectedResponse) -> Result<(), String> {
        let Some(status) = self.status else { return Err("expected an answer".into()) };
        match wanted.status {
            Some(ExpectedStatus::Exactly(code)) if code != status => return Err(format!("expected status {code}")),
            Some(ExpectedStatus::Class(class)) if class != status / 100 => {
                return Err(format!("expected status {class}xx"));
            }
            None if status >= 400 => return Err("expected success, as the step names no status".into()),
            _ => {}
        }
        let holds = |text: &str, part: &str| text.to_lowercase().contains(&part.to_lowercase());
        if let Some((name, value)) = wanted.headers.iter().find(|(name, value)| {
            !self.headers.get_all(name).iter().any(|found| holds(&String::from_utf8_lossy(found.as_bytes()), value))
        }) {
            return Err(format!("expected the header {name} to hold {value:?}, and it is {:?}", self.header(name)));
        }
        if let Some(text) = wanted.text.as_ref().filter(|text| !holds(&self.body, text)) {
            return Err(format!("expected the text {text:?}"));
        }
        if let Some(json) = wanted.json.as_ref().filter(|json| !self.json().is_some_and(|body| includes(&body, json))) {
            return Err(format!("expected JSON with {}", excerpt(&json.to_string(), 2_000)));
        }
        match wanted.within {
            Some(limit) if self.time > limit => {
                Err(format!("expected it within {limit:?}, and it took {:.0?}", self.time))
            }
            _ => Ok(()),
        }
    }
}

/// Objects may have more keys, and arrays more items between the wanted ones. `[]` is exactly empty.
fn includes(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| includes(found, wanted)))
        }
        (Value::Array(found), Value::Array(wanted)) if !wanted.is_empty() => {
            let mut rest = found.iter();
            wanted.iter().all(|wanted| rest.any(|found| includes(found, wanted)))
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        _ => found == wanted,
    }
}

/// A saved value is text. Where one stands alone in JSON and was a number, it becomes that number again.
pub(crate) fn restore_types(written: &Value, expanded: &mut Value, numbers: &BTreeMap<String, Value>) {
    match (written, expanded) {
        (Value::String(text), expanded) => {
            let name = text.strip_prefix("${saved.").and_then(|rest| rest.strip_suffix('}'));
            if let Some(number) = name.and_then(|name| numbers.get(name)) {
                *expanded = number.clone();
            }
        }
        (Value::Array(written), Value::Array(expanded)) => {
            written.iter().zip(expanded).for_each(|(written, expanded)| restore_types(written, expanded, numbers));
        }
        (Value::Object(written), Value::Object(expanded)) => {
            written.values().zip(expanded.values_mut()).for_each(|(one, other)| restore_types(one, other, numbers));
        }
        _ => {}
    }
}

#[test]
fn a_body_may_hold_more_than_is_wanted_but_in_the_same_order() {
    use serde_json::json;
    let body = json!({ "items": [{ "id": 1, "n": 2.0 }, { "id": 2 }, { "id": 3 }], "next": null });
    for wanted in [json!({}), json!({ "items": [{ "n": 2 }, { "id": 3 }] }), json!({ "next": null })] {
        assert!(includes(&body, &wanted), "{wanted}");
    }
    for wanted in
        [json!({ "items": [] }), json!({ "items": [{ "id": 3 }, { "id": 1 }] }), json!({ "items": [{ "id": "1" }] })]
    {
        assert!(!includes(&body, &wanted), "{wanted}");
    }
}
