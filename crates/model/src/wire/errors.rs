//! The one place where the vendors' errors are classified.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{items, text};
use crate::catalog::Model;
use crate::failure::{Cause, SendError, one_line};
use crate::request::too_long;

const NO_MONEY_CODES: [&str; 8] = [
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "billing_error",
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];
const TOO_LONG_CODES: [&str; 3] = ["context_length_exceeded", "exceed_context_size_error", "request_too_large"];
// These faults come as a plain 400 with no code of their own, so only the wording tells.
const NO_MONEY_WORDS: [&str; 3] = ["credit balance", "usage limit", "spend limit"];
const TOO_LONG_WORDS: [&str; 5] =
    ["prompt is too long", "context length", "context size", "context window", "input token count"];

/// An error that arrives after HTTP 200.
pub fn in_stream(model: &Model, event: &Value) -> SendError {
    let error = &event["error"];
    let status =
        error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).unwrap_or(match text(&error["type"]) {
            "invalid_request_error" => 400,
            "authentication_error" => 401,
            "permission_error" => 403,
            "not_found_error" => 404,
            _ => 500,
        });
    classify(model, status, &HeaderMap::new(), event, "error in the stream")
}

pub fn of_response(model: &Model, status: u16, headers: &HeaderMap, body: &str) -> SendError {
    let body =
        serde_json::from_str(body).unwrap_or_else(|_| Value::from(if body.starts_with('<') { "" } else { body }));
    classify(model, status, headers, body.get(0).unwrap_or(&body), &format!("HTTP {status}"))
}

fn classify(model: &Model, status: u16, headers: &HeaderMap, body: &Value, heading: &str) -> SendError {
    let error = body.get("error").unwrap_or(body);
    let details = items(&error["details"]);
    let codes = [&error["details"]["error_code"], &error["code"], &error["type"], &error["status"]];
    let codes = codes.into_iter().chain(details.iter().map(|detail| &detail["reason"]));
    let codes: Vec<&str> = codes.filter_map(Value::as_str).collect();
    // OpenRouter's own message says only that its provider failed.
    let message = [text(error.get("message").unwrap_or(error)), text(&error["metadata"]["raw"])].join(" ");
    let message = message.trim_end();
    let has_code = |known: &[&str]| codes.iter().any(|code| known.contains(code));
    let says = |words: &[&str]| words.iter().any(|word| message.to_lowercase().contains(word));
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
    let wait = asked_wait(header("retry-after-ms"), header("retry-after"), details);

    let said =
        one_line(&format!("{heading} {} {message}", codes.first().map_or(String::new(), |code| format!("({code})"))));
    let key_env = model.provider.as_ref().and_then(|provider| provider.key_env.as_deref()).unwrap_or("`key_env`");
    let mut quotas = details.iter().flat_map(|detail| items(&detail["violations"]));
    let (cause, meaning) = match status {
        _ if has_code(&NO_MONEY_CODES)
            || (status == 400 && says(&NO_MONEY_WORDS))
            || (status == 402 && wait.is_none()) =>
        {
            (Cause::Provider, "the account is out of credit or at its spend limit".to_owned())
        }
        _ if status == 401 || has_code(&["API_KEY_INVALID"]) => {
            (Cause::Provider, format!("the key was refused; check {key_env}"))
        }
        _ if status == 413 || has_code(&TOO_LONG_CODES) || (matches!(status, 400 | 500) && says(&TOO_LONG_WORDS)) => {
            return too_long(model, &format!("the prompt is too long for the model ({said})"));
        }
        429 if quotas.any(|quota| text(&quota["quotaId"]).contains("PerDay") || quota["quotaValue"] == "0") => {
            (Cause::Model, "the quota for this model is used up".into())
        }
        _ if header("x-should-retry") == Some("true") => (Cause::Transient(wait), "the server is busy".into()),
        300..400 => (Cause::Provider, "the server redirects; set its final address".into()),
        403 if error["metadata"]["reasons"].is_array() => (Cause::Rejected, "the prompt was flagged".into()),
        403 => (Cause::Model, format!("the key may not use this model; check {key_env}")),
        404 | 405 => (Cause::Model, "no such model; check its id and the server's address".into()),
        402 | 408 | 409 | 429 | 500.. if header("x-should-retry") != Some("false") => {
            (Cause::Transient(wait), "the server is busy or failing".into())
        }
        _ => (Cause::Rejected, "the request was refused".into()),
    };
    SendError::new(cause, format!("{meaning}: {said}"))
}

fn asked_wait(milliseconds: Option<&str>, retry_after: Option<&str>, details: &[Value]) -> Option<Duration> {
    let seconds = |number: &str| Duration::try_from_secs_f64(number.parse().ok()?).ok();
    let until =
        |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    (milliseconds.and_then(seconds).map(|wait| wait / 1000))
        .or_else(|| retry_after.and_then(|value| seconds(value).or_else(|| until(value))))
        .or_else(|| details.iter().find_map(|detail| seconds(text(&detail["retryDelay"]).strip_suffix('s')?)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::catalog::Catalog;
    use crate::{ModelConfig, Role};

    fn cause(status: u16, headers: &[(&'static str, &str)], error: Value) -> Cause {
        let models = Catalog::new(ModelConfig::default(), &|_| None).unwrap().models(["openai:x"], Role::Fix).unwrap();
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        of_response(&models[0], status, &headers, &json!({ "error": error }).to_string()).cause
    }

    #[test]
    fn each_vendors_errors_lead_to_the_right_next_step() {
        let quota = |id| json!({ "status": "RESOURCE_EXHAUSTED", "details": [{ "violations": [{ "quotaId": id }] }] });
        for (status, error, expected) in [
            (529, json!({ "type": "overloaded_error" }), Cause::Transient(None)),
            (429, json!({ "details": { "error_code": "ramp_limit_exceeded" } }), Cause::Transient(None)),
            (429, json!({ "details": { "error_code": "contract_spend_limit_reached" } }), Cause::Provider),
            (400, json!({ "message": "You have reached your specified API usage limits." }), Cause::Provider),
            (400, json!({ "message": "prompt is too long: 1200000 tokens > 1000000 maximum" }), Cause::TooLong),
            (400, json!({ "message": "This model requires 30-day data retention." }), Cause::Rejected),
            (404, json!({ "type": "not_found_error" }), Cause::Model),
            (400, json!({ "details": [{ "reason": "API_KEY_INVALID" }] }), Cause::Provider),
            (429, quota("GenerateRequestsPerDayPerProjectPerModel"), Cause::Model),
            (429, quota("GenerateRequestsPerMinutePerProjectPerModel"), Cause::Transient(None)),
            (429, json!({ "type": "insufficient_quota", "code": "credit_balance_exhausted" }), Cause::Provider),
            (429, json!({ "code": "slow_down" }), Cause::Transient(None)),
            (402, json!({ "code": 402 }), Cause::Provider),
            (403, json!({ "code": 403, "metadata": { "reasons": ["violence"] } }), Cause::Rejected),
            (400, json!({ "type": "exceed_context_size_error", "n_ctx": 8192 }), Cause::TooLong),
            (400, json!("the input length exceeds the context length"), Cause::TooLong),
            (400, json!({ "message": "Provider error", "metadata": { "raw": "prompt is too long" } }), Cause::TooLong),
            (307, Value::Null, Cause::Provider),
        ] {
            assert_eq!(cause(status, &[], error.clone()), expected, "{status} {error}");
        }
    }

    #[test]
    fn the_server_says_whether_and_when_to_retry() {
        let after = |milliseconds| Cause::Transient(Some(Duration::from_millis(milliseconds)));
        assert_eq!(cause(429, &[("retry-after", "1.5")], Value::Null), after(1500));
        assert_eq!(cause(429, &[("retry-after", "9"), ("retry-after-ms", "250")], Value::Null), after(250));
        assert_eq!(cause(503, &[("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")], Value::Null), after(0));
        assert_eq!(cause(429, &[], json!({ "details": [{ "retryDelay": "34s" }] })), after(34_000));
        assert_eq!(cause(402, &[("retry-after", "2")], Value::Null), after(2000));
        assert_eq!(cause(429, &[("retry-after", "-1")], Value::Null), Cause::Transient(None));
        assert_eq!(cause(400, &[("x-should-retry", "true")], Value::Null), Cause::Transient(None));
        assert_eq!(cause(500, &[("x-should-retry", "false")], Value::Null), Cause::Rejected);
    }
}
