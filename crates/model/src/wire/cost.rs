//! The cost that a provider or a proxy reports, in any protocol.

use reqwest::header::HeaderMap;
use serde_json::Value;

/// From an event's `usage`, where OpenRouter and the proxies that follow it put the cost.
pub fn in_usage(usage: &Value) -> Option<f64> {
    let charged = dollars(&usage["cost"]).or(dollars(&usage["cost"]["total_cost"]));
    if usage["is_byok"] != true {
        return charged;
    }
    // `cost` is then only OpenRouter's fee, and the vendor bills the user's own key for the rest.
    let upstream = dollars(&usage["cost_details"]["upstream_inference_cost"])?;
    Some(upstream + charged.unwrap_or_default())
}

/// LiteLLM's header. A stream's headers leave before its cost is known, so 0 says nothing.
pub fn in_headers(headers: &HeaderMap) -> Option<f64> {
    dollars(&headers.get("x-litellm-response-cost")?.to_str().ok()?.into()).filter(|usd| *usd > 0.0)
}

/// A negative or endless figure would spoil every sum.
fn dollars(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|usd| (0.0..1e9).contains(usd))
}
