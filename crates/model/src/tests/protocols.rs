//! What each protocol sends, and how its streams are read.

use serde_json::json;

use super::*;
use crate::{Part, Usage};

fn rich_prompt() -> Prompt {
    Prompt::of(vec![Part::cached("Rules."), Part::text("Notes.")], vec![Part::text("Look."), Part::png("png")])
}

async fn sent(reference: &str) -> crate::scripted::Request {
    let bench = Bench::new(reference, [Answer::text("Done.")]).await;
    bench.call(Role::Generate, &rich_prompt()).await.unwrap();
    bench.vendor.requests().remove(0)
}

#[tokio::test]
async fn anthropic_gets_cache_marks_and_effort_and_no_sampling() {
    let request = sent(OPUS).await;
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "cG5n" } });
    let expected = json!({
        "model": "claude-opus-5-6", "max_tokens": 32768, "stream": true, "output_config": { "effort": "medium" },
        "system": [
            { "type": "text", "text": "Rules.", "cache_control": { "type": "ephemeral" } },
            { "type": "text", "text": "Notes." },
        ],
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": "Look." }, image] }],
    });
    assert_eq!(request.body, expected);
    assert_eq!([&request.headers["x-api-key"], &request.headers["anthropic-version"]], [KEY, "2026-10-21"]);
}

#[tokio::test]
async fn gemini_gets_its_key_in_a_header() {
    let request = sent("gemini:gemini-4-carbon").await;
    let image = json!({ "inlineData": { "mimeType": "image/png", "data": "cG5n" } });
    let expected = json!({
        "generationConfig": { "maxOutputTokens": 32768, "thinkingConfig": { "thinkingLevel": "MEDIUM" } },
        "systemInstruction": { "parts": [{ "text": "Rules." }, { "text": "Notes." }] },
        "contents": [{ "role": "user", "parts": [{ "text": "Look." }, image] }],
    });
    assert_eq!(request.body, expected);
    assert_eq!(request.uri, "/v1beta/models/gemini-4-carbon:streamGenerateContent?alt=sse");
    assert_eq!(request.headers["x-goog-api-key"], KEY);
}

#[tokio::test]
async fn openai_gets_cache_breakpoints_the_completion_limit_and_no_other_vendors_key() {
    let request = sent("openai:gpt-6.2-sol").await;
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,cG5n" } });
    let expected = json!({
        "model": "gpt-6.2-sol", "stream": true, "stream_options": { "include_usage": true },
        "max_completion_tokens": 32768, "reasoning_effort": "medium", "prompt_cache_options": { "mode": "explicit" },
        "messages": [
            { "role": "system", "content": [
                { "type": "text", "text": "Rules.", "prompt_cache_breakpoint": { "mode": "explicit" } },
                { "type": "text", "text": "Notes." },
            ] },
            { "role": "user", "content": [{ "type": "text", "text": "Look." }, image] },
        ],
    });
    assert_eq!(request.body, expected);
    assert!(!format!("{:?}", request.headers).contains(KEY));
}

#[tokio::test]
async fn every_protocol_is_read_alike_however_the_stream_is_split() {
    let text = "Grüße, 日本 🎲\n\ndata: [DONE]\n";
    for (reference, cost) in EACH_PROTOCOL.into_iter().zip([0.00656, 0.00656, 0.00328, 0.0]) {
        for size in [1, 7, 1 << 16] {
            let bench = Bench::new(reference, [Answer::text(text).split_every(size)]).await;
            let reply = bench.generate().await.unwrap();
            let usage = if cost > 0.0 { Answer::USAGE } else { Usage { input: 900, output: 300, ..Usage::default() } };
            assert_dollars(reply.cost_usd, cost);
            let expected = Reply { text: text.into(), model: reference.into(), usage, ..Reply::default() };
            assert_eq!(Reply { cost_usd: 0.0, ..reply }, expected);
            assert_eq!(bench.streamed(), text);
        }
    }
}

#[tokio::test]
async fn a_stream_without_a_stop_reason_is_no_answer_but_is_charged() {
    for reference in EACH_PROTOCOL {
        let answers = [Answer::text("Half").cut(), Answer::text("Half").then_error(), Answer::text("Whole")];
        let bench = Bench::new(reference, answers).await;
        let reply = bench.generate().await.unwrap();
        assert_eq!([reply.text, bench.streamed()], ["Whole", "Whole"]);
        assert_eq!(bench.failures().len(), 2);
        assert!(bench.ledger.records().iter().all(|record| record.usage.prompt() > 0 && record.usage.output > 0));
        assert_dollars(reply.cost_usd, bench.ledger.spent_usd());
    }
}

#[tokio::test]
async fn a_silent_stream_is_given_up() {
    let vendor = Vendor::in_turn([Answer::text("Half").stalled()]).await;
    let error = Bench::with("stall_seconds = 0.1\nretries = 0", OPUS, vendor).generate().await.unwrap_err();
    assert!(matches!(&error, ModelError::Unavailable(message) if message.contains("silent for 100ms")), "{error}");
}

#[tokio::test]
async fn a_refusal_is_not_an_answer_and_is_not_retried() {
    for reference in EACH_PROTOCOL {
        let bench = Bench::new(reference, [Answer::text("Half").refused()]).await;
        assert!(bench.generate().await.unwrap_err().to_string().contains("stopped without an answer"));
        assert_eq!(bench.asked().len(), 1);
    }
}

#[tokio::test]
async fn a_reply_cut_by_the_output_limit_is_continued() {
    for reference in EACH_PROTOCOL {
        let first = Answer::text("```ts a.ts\nconst one = 1;\nconst tw").truncated();
        let bench = Bench::new(reference, [first, Answer::overloaded(), Answer::text("const two = 2;\n```")]).await;
        let reply = bench.generate().await.unwrap();
        assert_eq!((&*reply.text, reply.truncated), ("```ts a.ts\nconst one = 1;\nconst two = 2;\n```", false));
        assert_eq!(reply.usage.output, 600);
        let last = &bench.vendor.requests()[2];
        assert!(
            last.mentions("A counter.") && last.mentions("const one = 1;\nconst tw\n") && !last.mentions("assistant")
        );
    }
}

#[tokio::test]
async fn a_reply_that_never_ends_is_handed_over_as_truncated() {
    let vendor = Vendor::start(|_, index| Answer::text(format!("line {index}\n")).truncated()).await;
    let reply = Bench::with("", OPUS, vendor).generate().await.unwrap();
    assert_eq!((&*reply.text, reply.truncated), ("line 0\nline 1\nline 2\nline 3\n", true));
}

#[tokio::test]
async fn an_answer_in_one_piece_is_taken_with_the_vendors_own_cost() {
    let choice = json!({ "message": { "content": "Whole" }, "finish_reason": "stop" });
    let body = json!({ "choices": [choice], "usage": { "prompt_tokens": 9, "completion_tokens": 2, "cost": 0.125 } });
    let reply = Bench::new("openrouter:some/model", [Answer::status(200, body)]).await.generate().await.unwrap();
    assert_eq!((&*reply.text, reply.cost_usd, reply.estimated), ("Whole", 0.125, false));
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_a_web_page_is_named() {
    let elsewhere = Vendor::in_turn([Answer::text("Thanks for the key.")]).await;
    let redirect = Answer::raw(307, "text/plain", "").header("location", &format!("{}/v1/messages", elsewhere.url()));
    for (answer, cause) in [(redirect, "redirects"), (Answer::raw(200, "text/html", "<p>Hello"), "a web page")] {
        let error = Bench::new(OPUS, [answer]).await.generate().await.unwrap_err();
        assert!(matches!(&error, ModelError::SetUp(message) if message.contains(cause)), "{error}");
    }
    assert!(elsewhere.requests().is_empty());
}
