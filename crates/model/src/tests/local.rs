//! Models on the user's own machine: their profile, their context and their time cap.

use serde_json::json;

use super::*;
use crate::{Part, Usage};

fn long(bytes: usize) -> Prompt {
    Prompt::new("", "x".repeat(bytes))
}

#[tokio::test]
async fn a_local_model_is_small_unless_its_id_or_the_config_says_otherwise() {
    let bench = Bench::with("table.'openai:mine'.small = false", "auto", Vendor::in_turn([Answer::bad_key()]).await);
    for (reference, small) in [
        ("openai:SmolLM2-1.7B", true),
        ("anthropic:smol", true),
        ("ollama:qwen3:8b", true),
        ("ollama:qwen3-coder:30b", false),
        ("openai:gpt-oss-120b", false),
        ("openai:mine", false),
        ("openai:claude-opus-5-6", false),
        (OPUS, false),
        ("relay", false),
    ] {
        let profile = bench.models.with_model(reference).unwrap().profile(Role::Generate);
        assert_eq!((profile.small, profile.time_cap.is_some()), (small, small), "{reference}");
    }
}

#[tokio::test]
async fn a_local_server_gets_sampling_and_an_output_limit_that_fits_its_context() {
    let props = Answer::status(200, json!({ "default_generation_settings": { "n_ctx": 4096 } }));
    let vendor = Vendor::in_turn([Answer::text("<think>Hm.</think>\nDone.")]).await.serving("/props", props);
    let bench = Bench::with("[providers.box]\nprotocol = 'openai'\nbase_url = 'URL'", "box:smol", vendor);
    let reply = bench.call(Role::Generate, &long(3000)).await.unwrap();
    assert_eq!((&*reply.text, reply.cost_usd), ("Done.", 0.0));
    let body = &bench.vendor.requests()[0].body;
    assert_eq!(
        [&body["max_tokens"], &body["temperature"], &body["reasoning_effort"]],
        [&json!(3096), &json!(0.5), &json!(null)]
    );

    let error = bench.call(Role::Generate, &long(12_000)).await.unwrap_err();
    assert!(
        matches!(&error, ModelError::TooLong(text) if text.contains("4096") && text.contains("context_tokens")),
        "{error}"
    );
    assert_eq!(bench.asked().len(), 1);
}

/// What one call of a thousand output tokens costs at a private address, whose server also answers with `documents`.
async fn cost(config: &str, reference: &str, documents: &[(&str, serde_json::Value)]) -> f64 {
    let vendor = Vendor::in_turn([Answer::text("Done.").using(Usage { output: 1000, ..Usage::default() })]).await;
    let vendor = documents.iter().fold(vendor, |it, (path, body)| it.serving(path, Answer::status(200, body.clone())));
    let config = format!("providers.gateway = {{ protocol = 'openai', base_url = 'URL' }}\n{config}");
    Bench::with(&config, reference, vendor).generate().await.unwrap().cost_usd
}

#[tokio::test]
async fn a_private_address_alone_does_not_make_a_model_free() {
    let listed = [("/v1/models", json!({ "data": [{ "id": "smart", "owned_by": "openai" }] }))];
    for (reference, dollars) in [
        ("openai:gpt-4o", 0.05),
        ("gateway:smart", 0.05),
        ("anthropic:opus", 0.05),
        // Open weights may be somebody's service, with a key or with none.
        ("anthropic:qwen3-235b", 0.05),
        ("gateway:mlx-community/Qwen3-8B-4bit", 0.05),
        ("gateway:claude-opus-distill-14b", 0.05),
        ("gateway:claude-opus-5-6", 0.02),
        ("gateway:bedrock/us.anthropic.claude-sonnet-5-6", 0.01),
    ] {
        assert_dollars(cost("", reference, &listed).await, dollars);
    }
    assert_dollars(cost("table.'gateway:*'.price = { input = 0, output = 3 }", "gateway:smart", &[]).await, 0.003);
}

#[tokio::test]
async fn a_proxy_is_stopped_by_the_cap_and_doctor_says_why_it_counts() {
    let mut bench = Bench::new("openai:gpt-4o", [Answer::text("Done.")]).await;
    bench.ledger = MemoryLedger::new(0.1);
    assert!(matches!(bench.generate().await, Err(ModelError::CapReached(_))) && bench.asked().is_empty());
    let _vendor = bench.vendor.serving("/v1/models", Answer::status(200, json!({ "data": [] })));
    assert!(bench.models.check("openai:gpt-4o").await.unwrap().contains("`local = true`"));
}

#[tokio::test]
async fn a_model_is_free_once_its_server_or_the_config_shows_that_it_runs_here() {
    for document in [
        ("/props", json!({ "default_generation_settings": {} })),
        ("/api/v0/models", json!({ "data": [{ "id": "mine", "type": "llm" }] })),
        ("/v1/models", json!({ "data": [{ "id": "mine", "owned_by": "vllm" }] })),
        ("/api/tags", json!({ "models": [{ "name": "mine:latest", "digest": "ab" }] })),
    ] {
        assert_dollars(cost("", "openai:mine", &[document]).await, 0.0);
    }
    for (config, reference) in [
        ("", "ollama:mine"),
        ("", "ollama:cloud-expert:8b"),
        ("table.'ollama:*'.local = true", "ollama:gpt-oss:120b-cloud"),
        ("table.'gateway:*'.local = true", "gateway:claude-opus-5-6"),
        ("table.local.price = { input = 0, output = 0 }", "gateway:mine"),
    ] {
        assert_dollars(cost(config, reference, &[]).await, 0.0);
    }
}

#[tokio::test]
async fn ollamas_hosted_models_are_not_free() {
    let hosted = json!({ "name": "copy:latest", "digest": "ab", "remote_host": "https://models.invalid" });
    let (own, tagged) = (json!({ "name": "own", "digest": "ab" }), json!({ "name": "a:cloud", "digest": "ab" }));
    let tags = ("/api/tags", json!({ "models": [hosted, own, tagged] }));
    for (reference, shown, dollars) in [
        ("ollama:gpt-oss:120b-cloud", &own, 0.05),
        ("ollama:glm-4.6:cloud", &own, 0.05),
        ("ollama:copy", &hosted, 0.05),
        ("gateway:copy", &hosted, 0.05),
        ("gateway:a:cloud", &own, 0.05),
        ("ollama:own", &own, 0.0),
        ("gateway:own", &own, 0.0),
    ] {
        assert_dollars(cost("", reference, &[tags.clone(), ("/api/show", shown.clone())]).await, dollars);
    }
}

#[tokio::test]
async fn ollama_is_told_the_context_and_not_to_cut() {
    let shown = json!({ "capabilities": ["vision"], "model_info": { "llama.context_length": 32768 } });
    for (config, context) in [("", 16384), ("table.'ollama:*'.context_tokens = 99999", 32768)] {
        let vendor =
            Vendor::in_turn([Answer::text("Done.")]).await.serving("/api/show", Answer::status(200, shown.clone()));
        let bench = Bench::with(config, "ollama:tiny:1b", vendor);
        bench.call(Role::Learn, &Prompt::of(vec![], vec![Part::text("Look."), Part::png("png")])).await.unwrap();
        let expected = json!({
            "model": "tiny:1b", "stream": true, "truncate": false, "shift": false,
            "messages": [{ "role": "user", "content": "Look.", "images": ["cG5n"] }],
            "options": { "num_predict": 2048, "num_ctx": context, "temperature": 0.2 },
        });
        assert_eq!(bench.vendor.requests()[0].body, expected);
    }
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_is_found_out() {
    for (read, is_cut) in [(4096, true), (2100, true), (5000, false)] {
        let answer = Answer::text("Done.").using(Usage { input: read, ..Usage::default() });
        let result = Bench::new("openai:smol", [answer]).await.call(Role::Fix, &long(20_000)).await;
        assert_eq!(matches!(result, Err(ModelError::TooLong(_))), is_cut, "{read}: {result:?}");
    }
}

#[tokio::test]
async fn a_reply_that_fills_the_context_is_handed_over_as_truncated() {
    let vendor =
        Vendor::in_turn(
            [Answer::text((1000..2000).map(|number| format!("{number} ")).collect::<String>()).truncated()],
        )
        .await;
    let bench = Bench::with("table.local.context_tokens = 2048", "openai:smol", vendor);
    let reply = bench.generate().await.unwrap();
    assert_eq!((reply.text.len(), reply.truncated, bench.asked().len()), (5000, true, 1));
    assert!(matches!(bench.ledger.records()[1].outcome, CallOutcome::Answered { truncated: true, .. }));
}

#[tokio::test]
async fn the_time_cap_ends_a_call() {
    let vendor = Vendor::in_turn([Answer::text("Slow").stalled()]).await;
    let bench = Bench::with("table.local.time_cap_seconds = 0.05", "ollama:tiny", vendor);
    assert!(matches!(bench.generate().await, Err(ModelError::TimeCap(_))));
    assert_eq!(bench.failures().len(), 1);
}

#[tokio::test]
async fn a_small_model_that_loops_is_asked_afresh() {
    let looping = Answer::text("const [count, setCount] = useState(0);\n".repeat(200)).stalled();
    let bench = Bench::new("ollama:tiny", [looping, Answer::text("Done.")]).await;
    assert_eq!(bench.generate().await.unwrap().text, "Done.");
    assert_eq!(bench.failures(), ["the model is repeating itself"]);
}
