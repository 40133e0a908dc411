//! Retries, failover, the breaker, caps, the bound on calls, and replay.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Semaphore;

use super::*;
use crate::{CallRecord, Ledger, Protocol, Ticket};

async fn with_claude(answer: Answer) -> Bench {
    let script = move |request: &crate::scripted::Request, _| match request.protocol {
        Protocol::Anthropic => answer.clone(),
        _ => Answer::text("From Gemini."),
    };
    Bench::with("rest_seconds = 3600", "auto", Vendor::start(script).await)
}

#[tokio::test]
async fn a_transient_failure_is_retried_when_the_server_says_and_costs_nothing() {
    let busy = Answer::status(429, serde_json::json!({})).header("retry-after", "0.025");
    let bench = Bench::new("auto", [busy, Answer::text("Done.")]).await;
    assert_dollars(bench.generate().await.unwrap().cost_usd, 0.00656);
    assert_eq!(bench.asked(), ["claude-opus-5-6"; 2]);
    assert!(bench.events().iter().any(|event| matches!(event, CallEvent::Retrying { delay_ms: 25, .. })));
    assert_eq!(bench.failures().len(), 1);
}

#[tokio::test]
async fn a_long_wait_is_skipped_while_another_model_can_answer() {
    let bench = with_claude(Answer::status(429, serde_json::json!({})).header("retry-after", "120")).await;
    bench.generate().await.unwrap();
    assert_eq!(bench.asked(), ["claude-opus-5-6", "claude-sonnet-5-6", "gemini-4-carbon"]);
}

#[tokio::test]
async fn a_model_that_stays_down_is_passed_over_by_later_calls() {
    let bench = with_claude(Answer::overloaded()).await;
    for _ in 0..2 {
        assert_eq!(bench.call(Role::Fix, &Prompt::new("", "Fix.")).await.unwrap().model, "gemini:gemini-4-hydrogen");
    }
    assert_eq!(bench.asked(), [&["claude-sonnet-5-6"; 4][..], &["gemini-4-hydrogen"; 2]].concat());
}

#[tokio::test]
async fn a_spend_limit_or_a_refused_key_skips_the_whole_vendor() {
    for answer in [Answer::spend_limit(), Answer::bad_key()] {
        let bench = with_claude(answer).await;
        bench.generate().await.unwrap();
        bench.call(Role::Learn, &Prompt::new("", "Learn.")).await.unwrap();
        assert_eq!(bench.asked(), ["claude-opus-5-6", "gemini-4-carbon", "gemini-3.5-flash-lite"]);
    }
}

#[tokio::test]
async fn the_only_model_gets_one_request_even_while_it_rests() {
    let bench = Bench::new(OPUS, [Answer::spend_limit(), Answer::overloaded(), Answer::text("Back.")]).await;
    assert!(matches!(bench.generate().await, Err(ModelError::SetUp(_))));
    assert!(matches!(bench.generate().await, Err(ModelError::Unavailable(_))));
    assert_eq!(bench.generate().await.unwrap().text, "Back.");
}

#[tokio::test]
async fn a_key_that_a_server_repeats_is_neither_reported_nor_stored() {
    let bench = Bench::new("auto", [Answer::bad_key(), Answer::bad_key(), Answer::text(format!("It is {KEY}."))]).await;
    let error = bench.generate().await.unwrap_err();
    assert!(
        matches!(&error, ModelError::SetUp(text) if text.contains("ANTHROPIC_API_KEY") && text.contains("GEMINI_API_KEY"))
    );
    assert_eq!(bench.generate().await.unwrap().text, "It is [key].");
    assert!(!format!("{error} {:?} {:?}", bench.events(), bench.ledger.records()).contains(KEY));
}

#[tokio::test]
async fn a_call_whose_worst_case_passes_the_cap_is_not_sent() {
    let mut bench = Bench::new("auto", [Answer::text("Done.")]).await;
    // 32,768 output tokens of Opus cost $0.655.
    bench.ledger = MemoryLedger::new(0.66);
    bench.generate().await.unwrap();
    assert!(matches!(bench.generate().await, Err(ModelError::CapReached(_))));
    assert_eq!(bench.asked().len(), 1);
}

#[tokio::test]
async fn calls_past_the_bound_wait_their_turn() {
    let gate = Arc::new(Semaphore::new(0));
    let bench = Bench::with(
        "concurrent_calls = 2",
        "ollama:tiny",
        Vendor::in_turn([Answer::text("Done.").held_by(gate.clone())]).await,
    );
    let release = async {
        until(|| (bench.asked().len() >= 2 && bench.events().contains(&CallEvent::Queued)).then_some(())).await;
        assert_eq!(bench.asked().len(), 2);
        gate.add_permits(3);
    };
    let (replies, ()) = tokio::join!(futures::future::try_join_all([(); 3].map(|()| bench.generate())), release);
    assert_eq!(replies.unwrap().len(), 3);
}

#[tokio::test]
async fn a_killed_call_goes_on_from_the_part_that_was_paid_for() {
    struct Resumed;
    #[async_trait]
    impl Ledger for Resumed {
        async fn reserve(&self, _: f64, _: &CallRecord) -> Result<Ticket, ModelError> {
            Ok(Ticket::default())
        }
        fn settle(&self, _: Ticket, _: &CallRecord) -> futures::future::BoxFuture<'static, Result<(), ModelError>> {
            Box::pin(async { Ok(()) })
        }
        async fn unfinished(&self) -> Option<String> {
            Some("Paid for.\nThe re".into())
        }
    }
    let bench = Bench::new(OPUS, [Answer::text("The rest.")]).await;
    let reply = bench.models.call(Role::Fix, &Prompt::new("", "Fix."), &Resumed, &|_| {}).await.unwrap();
    assert_eq!(reply.text, "Paid for.\nThe rest.");
}

#[tokio::test]
async fn a_recording_replays_by_role_and_order_at_no_cost() {
    let mut bench =
        Bench::with("", "ollama:tiny", Vendor::start(|_, index| Answer::text(format!("Reply {index}"))).await);
    let (path, prompt) = (bench.folder.path().join("runs/one.md"), Prompt::new("", "Go."));
    bench.models = bench.models.recording_to(&path).unwrap();
    for role in [Role::Fix, Role::Generate, Role::Fix] {
        bench.call(role, &prompt).await.unwrap();
    }

    let mut replay = Bench::new(&format!("replay:{}", path.display()), [Answer::bad_key()]).await;
    replay.ledger = MemoryLedger::new(0.0);
    for (role, text) in [(Role::Generate, "Reply 1"), (Role::Fix, "Reply 0"), (Role::Fix, "Reply 2")] {
        assert_eq!(
            replay.call(role, &prompt).await,
            Ok(Reply { text: text.into(), model: "replay".into(), ..Reply::default() })
        );
    }
    assert_eq!(replay.call(Role::Fix, &prompt).await.unwrap_err().to_string(), "the recording has no reply 3 for fix");
    assert!(replay.models.profile(Role::Generate).small);
    assert_eq!((replay.ledger.records().len(), replay.asked().len()), (3, 0));
}
