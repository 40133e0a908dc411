//! Decides which of a page's requests go out.

use std::collections::HashSet;

use serde_json::{Value, json};
use url::{Origin, Url};

use crate::cdp::{Session, text};
use crate::{Effect, Requested, Trigger, get_changes_data};

/// The status that answers a held write. `page/effects.js` keeps such an answer from the app.
pub(crate) const HELD: u16 = 597;

/// An empty page on the app's origin that the server never sees. Storage is restored from it.
pub(crate) const BLANK_PAGE: &str = "/?vibeproof-blank";

/// What the current step may do.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub origin: Origin,
    pub hold_writes: bool,
    pub may_leave: bool,
}

/// What has happened in a page that helps to tell a read from a write.
#[derive(Clone, Default)]
pub(crate) struct History {
    pub trigger: Trigger,
    /// The addresses that went out as reads. Asking for one again is a refresh, whichever control caused it.
    reads: HashSet<String>,
}

impl History {
    pub fn note_read(&mut self, url: &str) {
        self.reads.insert(url.to_owned());
    }
}

/// The parameters of `Fetch.enable` that pause each request that could be a write, or else only navigations.
pub(crate) fn interception(writes: bool) -> Value {
    let kinds: &[&str] = if writes { &["Document", "XHR", "Fetch", "Ping", "Image", "Other"] } else { &["Document"] };
    // Pausing every script would slow a dev server's thousands of modules, and only JSONP calls an API.
    let jsonp = writes.then(|| json!({ "resourceType": "Script", "urlPattern": "*callback=*" }));
    json!({ "patterns": kinds.iter().map(|kind| json!({ "resourceType": kind })).chain(jsonp).collect::<Vec<_>>() })
}

impl Rules {
    pub fn is_app_origin(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| url.origin() == self.origin)
    }

    /// Whether a GET or HEAD is likely to change data all the same.
    fn is_writing_get(&self, paused: &Value, history: &mut History) -> bool {
        let request = &paused["request"];
        let Ok(url) = Url::parse(text(&request["url"])) else { return false };
        if !matches!(text(&request["method"]), "GET" | "HEAD") || history.reads.contains(url.as_str()) {
            return false;
        }
        let requested = if paused["resourceType"] == "Document" { Requested::Page } else { Requested::Data };
        // Any control may bring pictures into view.
        let is_picture = paused["resourceType"] == "Image" && (url.query().is_none() || url.origin() != self.origin);
        let trigger = if is_picture { &Trigger::default() } else { &history.trigger };
        let changes_data = get_changes_data(&url, requested, trigger);
        if !changes_data {
            history.note_read(url.as_str());
        }
        changes_data
    }

    /// Lets a paused request go, or stops it and says what that amounts to.
    pub fn answer(
        &self,
        session: &Session,
        paused: &Value,
        in_main_frame: bool,
        history: &mut History,
    ) -> Option<Effect> {
        let (id, request) = (&paused["requestId"], &paused["request"]);
        let (method, url) = (text(&request["method"]).to_owned(), text(&request["url"]).to_owned());
        let navigates = paused["resourceType"] == "Document";
        // An aborted navigation leaves the page as it is.
        let abort = || session.tell("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Aborted" }));
        let fulfil = |status: u16, headers: &[(&str, &str)]| {
            let headers: Vec<_> = headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
            let answer = json!({
                "requestId": id, "responseCode": status, "responsePhrase": "Vibeproof", "responseHeaders": headers, "body": "",
            });
            session.tell("Fetch.fulfillRequest", answer);
        };
        if self.hold_writes && (is_write(request) || self.is_writing_get(paused, history)) {
            let origin = request["headers"]["Origin"].as_str().unwrap_or("*");
            if navigates {
                abort();
            } else {
                fulfil(HELD, &[("Access-Control-Allow-Origin", origin), ("Access-Control-Allow-Credentials", "true")]);
            }
            return Some(Effect::HeldWrite { method, url });
        }
        if navigates && in_main_frame && !self.may_leave && !self.is_app_origin(&url) {
            abort();
            return Some(Effect::Departure { url });
        }
        if navigates && url.ends_with(BLANK_PAGE) {
            fulfil(200, &[("Content-Type", "text/html")]);
        } else {
            session.tell("Fetch.continueRequest", json!({ "requestId": id }));
        }
        None
    }
}

fn is_write(request: &Value) -> bool {
    match text(&request["method"]) {
        "GET" | "HEAD" | "OPTIONS" => false,
        "POST" => !is_graphql_read(text(&request["url"]), text(&request["postData"])),
        _ => true,
    }
}

/// GraphQL sends its reads as POST, and an app built on it would show nothing without them.
fn is_graphql_read(url: &str, body: &str) -> bool {
    let reads = |operation: &Value| {
        let query = text(&operation["query"]).trim_start();
        (query.starts_with("query") || query.starts_with('{')) && !query.contains("mutation")
    };
    let address = url.to_lowercase();
    (address.contains("graphql") || address.contains("/gql"))
        && serde_json::from_str(body).is_ok_and(|body| match &body {
            Value::Array(batch) => batch.iter().all(reads),
            single => reads(single),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_a_write_unless_it_is_surely_a_read() {
        let cases = [
            ("GET", "/items", "", false),
            ("DELETE", "/items/1", "", true),
            ("POST", "/items", "", true),
            ("POST", "/graphql", r#"{"query":" query Items { items { id } }"}"#, false),
            ("POST", "/graphql", r#"[{"query":"{ a }"},{"query":"mutation { b }"}]"#, true),
            ("POST", "/graphql", r#"{"query":"query A { a } mutation B { b }","operationName":"B"}"#, true),
            ("POST", "/graphql", r#"{"id":"persisted"}"#, true),
            ("POST", "/saved-searches", r#"{"query":"query plans"}"#, true),
        ];
        for (method, url, body, write) in cases {
            assert_eq!(is_write(&json!({ "method": method, "url": url, "postData": body })), write, "{url} {body}");
        }
    }
}
