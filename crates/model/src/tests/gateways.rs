//! Known models behind other providers, further headers, and the vendors' less common answers.

use serde_json::json;

use super::*;
use crate::catalog::Catalog;

fn with_variables(config: &str, variables: &[(&str, &str)]) -> Models {
    let env = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
    Models::new(toml::from_str(config).unwrap(), &env, "unused").unwrap()
}

#[test]
fn a_known_model_keeps_its_entry_under_any_provider_and_spelling() {
    let config = "providers.cloud = { protocol = 'openai', base_url = 'https://cloud.invalid' }";
    let catalog = Catalog::new(toml::from_str(config).unwrap(), &|_| None).unwrap();
    let model = |reference| catalog.models([reference], Role::Fix).unwrap().remove(0);
    for (known, elsewhere) in [
        (OPUS, "cloud:us.anthropic.claude-opus-5-6-v1:0"),
        (OPUS, "cloud:claude-opus-5-6@20261101"),
        (OPUS, "cloud:anthropic/claude-opus-5.6"),
        ("openai:gpt-6.2-sol", "cloud:gpt-6.2-sol"),
        ("gemini:gemini-4-neon", "openrouter:google/gemini-4-neon:nitro"),
    ] {
        let expected = crate::ModelEntry { cache_breakpoints: None, ..model(known).entry };
        assert_eq!(model(elsewhere).entry, expected, "{elsewhere}");
        assert!(model(elsewhere).price_is_guess && !model(known).price_is_guess, "{elsewhere}");
    }
    assert_eq!(model("cloud:gpt-5-distill-8b").entry.takes_images, None);
}

#[tokio::test]
async fn further_headers_and_an_auth_token_are_sent_and_never_shown() {
    let vendor = Vendor::in_turn([Answer::text("Your workspace is wrkspc_0123456789.")]).await;
    let variables = [
        ("ANTHROPIC_BASE_URL", vendor.url()),
        ("ANTHROPIC_AUTH_TOKEN", KEY),
        ("ANTHROPIC_WORKSPACE_ID", "wrkspc_0123456789"),
    ];
    let models = with_variables("providers.anthropic.key_env = 'ANTHROPIC_AUTH_TOKEN'", &variables);
    let reply = models.call(Role::Fix, &Prompt::new("", "Fix."), &MemoryLedger::new(2.0), &|_| {}).await.unwrap();
    let headers = &vendor.requests()[0].headers;
    assert_eq!(headers["anthropic-workspace-id"], "wrkspc_0123456789");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(reply.text, "Your workspace is [key].");
}

#[test]
fn a_key_under_another_name_is_pointed_out_and_not_spent() {
    let models = with_variables("", &[("GOOGLE_API_KEY", KEY)]);
    assert!(models.uses_relay(Role::Generate));
    assert!(models.key_hints().collect::<String>().contains("`key_env = \"GOOGLE_API_KEY\"`"));
    assert_eq!(with_variables("", &[("GOOGLE_API_KEY", KEY), ("GEMINI_API_KEY", KEY)]).key_hints().count(), 0);
}

#[tokio::test]
async fn openrouters_key_is_tried_though_its_models_are_public() {
    let listed = Answer::status(200, json!({ "data": [{ "id": "a/b" }] }));
    let vendor = Vendor::in_turn([Answer::text("")]).await.serving("/v1/models", listed);
    let bench = Bench::with("", "auto", vendor.serving("/v1/key", Answer::bad_key()));
    assert!(bench.models.check("openrouter:a/b").await.unwrap_err().to_string().contains("key was refused"));
}

#[tokio::test]
async fn geminis_bare_error_between_events_is_read() {
    let stream = "data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"a\"}]}}]}\r\n\r\n\
        {\n  \"error\": {\n    \"code\": 400,\n    \"message\": \"No such thing\"\n  }\n}\n";
    let bench =
        Bench::new("gemini:gemini-4-neon", [Answer::raw(200, "text/event-stream", stream).split_every(3)]).await;
    assert!(bench.generate().await.unwrap_err().to_string().contains("No such thing"));
    assert_eq!(bench.asked().len(), 1);
}

#[tokio::test]
async fn a_reply_of_only_thinking_is_asked_for_once_more_with_less_effort_and_more_room() {
    let only_thinking = || Answer::text("").truncated();
    let bench = Bench::new("openai:gpt-6-luna", [only_thinking(), Answer::text("Done.")]).await;
    assert_eq!(bench.generate().await.unwrap().text, "Done.");
    let again = &bench.vendor.requests()[1].body;
    assert_eq!((&again["reasoning_effort"], &again["max_completion_tokens"]), (&json!("low"), &json!(65_536)));

    let bench = Bench::new("openai:gpt-6-luna", [only_thinking(), only_thinking(), Answer::text("Done.")]).await;
    assert!(bench.generate().await.unwrap_err().to_string().contains("thinking used up"));
}

#[tokio::test]
async fn ollama_can_be_told_not_to_think() {
    let config = "roles.generate.effort = 'none'\ntable.'ollama:*'.takes_effort = true";
    let bench = Bench::with(config, "ollama:tiny", Vendor::in_turn([Answer::text("Done.")]).await);
    bench.generate().await.unwrap();
    assert_eq!(bench.vendor.requests()[0].body["think"], false);
}

#[tokio::test]
async fn a_silent_model_is_reported_and_tried_only_twice() {
    let never = std::sync::Arc::new(tokio::sync::Semaphore::new(0));
    let vendor = Vendor::start(move |_, _| Answer::text("Late.").held_by(never.clone())).await;
    let bench = Bench::with("stall_seconds = 1", OPUS, vendor);
    assert!(bench.generate().await.unwrap_err().to_string().contains("silent for"));
    assert!(bench.events().iter().any(|event| matches!(event, CallEvent::Silent { .. })));
    assert_eq!(bench.failures().len(), 2);
}
