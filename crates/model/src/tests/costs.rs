//! What a request is booked at, however it ends.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::*;
use crate::{CallRecord, Usage};

/// "Rules." and "A counter."
const PROMPT: Usage = Usage { input: 6, output: 0, cache_read: 0, cache_write: 0 };

fn silent() -> Answer {
    Answer::text("Never sent.").held_by(Arc::new(Semaphore::new(0)))
}

fn only_record(bench: &Bench) -> CallRecord {
    let [record] = &bench.ledger.records()[..] else { panic!("{:?}", bench.ledger.records()) };
    record.clone()
}

async fn drop_call_when(bench: &Bench, is_time: impl Fn() -> bool) {
    tokio::select! {
        result = bench.generate() => panic!("{result:?}"),
        () = until(|| is_time().then_some(())) => {}
    }
}

#[tokio::test]
async fn a_dropped_request_costs_what_was_sent_and_received() {
    // The text is 100 tokens, and the thinking before it is one. Only Anthropic has counted the prompt by then.
    let costs = [(101, 0.00258), (101, 0.002044), (101, 0.001022), (100, 0.0)];
    for (reference, (output, dollars)) in EACH_PROTOCOL.into_iter().zip(costs) {
        let bench = Bench::new(reference, [Answer::text("x".repeat(300)).stalled()]).await;
        drop_call_when(&bench, || bench.streamed().len() == 300).await;
        let record = only_record(&bench);
        assert_eq!((record.usage.output, record.estimated), (output, true), "{reference}");
        assert_dollars(record.cost_usd, dollars);
        assert!(bench.failures()[0].contains("interrupted"));
    }
}

#[tokio::test]
async fn a_request_that_gets_no_answer_costs_its_prompt() {
    let bench = Bench::new(OPUS, [silent()]).await;
    drop_call_when(&bench, || bench.asked().len() == 1).await;
    assert_eq!((only_record(&bench).usage, only_record(&bench).estimated), (PROMPT, true));

    for limit in ["stall_seconds = 0.2", "table.'*'.time_cap_seconds = 0.2"] {
        let bench = Bench::with(&format!("retries = 0\n{limit}"), OPUS, Vendor::in_turn([silent()]).await);
        bench.generate().await.unwrap_err();
        assert_eq!((only_record(&bench).usage, only_record(&bench).estimated), (PROMPT, true), "{limit}");
    }
}

#[tokio::test]
async fn a_prompt_that_is_withdrawn_from_the_relay_costs_nothing() {
    let bench = Bench::new("relay", [Answer::bad_key()]).await;
    drop_call_when(&bench, || bench.events().iter().any(|event| matches!(event, CallEvent::Relayed { .. }))).await;
    assert_dollars(only_record(&bench).cost_usd, 0.0);
}

#[tokio::test]
async fn a_panic_settles_the_request() {
    let (bench, prompt) = (Bench::new(OPUS, [Answer::text("Half")]).await, Prompt::new("", "Fix."));
    let listener = |event| assert!(!matches!(event, CallEvent::Text { .. }));
    let call = bench.models.call(Role::Generate, &prompt, &bench.ledger, &listener);
    AssertUnwindSafe(call).catch_unwind().await.unwrap_err();
    assert_dollars(only_record(&bench).cost_usd, 0.00062);
}

fn stream(events: &[Value]) -> Answer {
    Answer::raw(200, "text/event-stream", events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

fn choice(reason: &str) -> Value {
    json!({ "choices": [{ "delta": { "content": "Done." }, "finish_reason": reason }] })
}

#[tokio::test]
async fn a_reported_cost_counts_in_each_of_its_forms() {
    let upstream = json!({ "upstream_inference_cost": 0.5 });
    for (usage, dollars) in [
        (json!({ "cost": 0, "is_byok": true, "cost_details": upstream }), 0.5),
        (json!({ "cost": 0.025, "is_byok": true, "cost_details": upstream }), 0.525),
        (json!({ "cost": 0.5, "is_byok": false, "cost_details": upstream }), 0.5),
        (json!({ "cost": "0.25" }), 0.25),
        (json!({ "cost": { "total_cost": 0.25 } }), 0.25),
        (json!({ "cost": 0, "prompt_tokens": 1000 }), 0.0),
        // These say nothing, so the table's price holds.
        (json!({ "cost": 0, "is_byok": true, "prompt_tokens": 1000 }), 0.002),
        (json!({ "cost": -1, "prompt_tokens": 1000 }), 0.002),
        (json!({ "cost": "NaN", "prompt_tokens": 1000 }), 0.002),
    ] {
        let answer = stream(&[choice("stop"), json!({ "usage": usage })]);
        let bench = Bench::with(
            "providers.openrouter.key_env = 'GEMINI_API_KEY'",
            "openrouter:openai/gpt-6.2-sol",
            Vendor::in_turn([answer]).await,
        );
        assert_dollars(bench.generate().await.unwrap().cost_usd, dollars);
    }
}

#[tokio::test]
async fn a_reported_cost_counts_for_a_free_model_a_failed_request_and_any_protocol() {
    let usage = json!({ "cost": 0.25 });
    for (reference, answer) in [
        ("openai:mine", stream(&[choice("content_filter"), json!({ "usage": usage })])),
        ("openai:mine", stream(&[choice(""), json!({ "error": { "code": 502 }, "usage": usage })])),
        ("openai:mine", Answer::text("Done.").header("x-litellm-response-cost", "0.25")),
        ("anthropic:mine", stream(&[json!({ "type": "message", "stop_reason": "end_turn", "usage": usage })])),
    ] {
        let bench = Bench::with("retries = 0\ntable.'*'.local = true", reference, Vendor::in_turn([answer]).await);
        let _ = bench.generate().await;
        assert_eq!((only_record(&bench).cost_usd, only_record(&bench).overran), (0.25, true));
    }
}
