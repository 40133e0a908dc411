//! Which models follow from the keys and the config, and how a faulty config is refused.

use serde_json::json;

use super::*;

fn models(config: &str, keys: &[&str]) -> Result<Models, String> {
    let config = toml::from_str(config).map_err(|error| error.to_string())?;
    Models::new(config, &|name| keys.contains(&name).then(|| KEY.into()), "unused").map_err(|error| error.to_string())
}

#[test]
fn the_default_chains_follow_from_the_keys() {
    assert!(Role::ALL.into_iter().all(|role| models("", &[]).unwrap().uses_relay(role)));
    let both = models("", &["ANTHROPIC_API_KEY", "GEMINI_API_KEY"]).unwrap();
    assert_eq!(both.chain(Role::Learn), ["anthropic:claude-haiku-5-5", "gemini:gemini-3.5-flash-lite"]);
    assert_eq!(models("", &["OPENAI_API_KEY"]).unwrap().chain(Role::Generate), ["openai:gpt-6.2-sol"]);
    let blank = Models::new(Default::default(), &|_| Some(" ".into()), "unused").unwrap();
    assert!(blank.uses_relay(Role::Fix));
}

#[test]
fn every_model_in_a_default_chain_has_an_exact_price_and_sees_images() {
    let catalog =
        crate::catalog::Catalog::new(Default::default(), &|name| name.ends_with("_KEY").then(|| KEY.into())).unwrap();
    for model in Role::ALL.into_iter().flat_map(|role| catalog.chain(role).unwrap()) {
        assert!(!model.price_is_guess && model.entry.takes_images == Some(true), "{}", model.reference);
    }
}

#[test]
fn a_roles_own_chain_wins_over_the_general_one() {
    let models =
        models("chain = ['ollama:a:7b', 'relay']\nroles.evaluate.chain = ['relay']", &["GEMINI_API_KEY"]).unwrap();
    assert_eq!(models.chain(Role::Fix), ["ollama:a:7b", "relay"]);
    assert_eq!(models.chain(Role::Evaluate), ["relay"]);
    assert_eq!(models.with_model("openai:a, relay").unwrap().chain(Role::Evaluate), ["openai:a", "relay"]);
}

#[test]
fn a_faulty_config_is_refused_with_its_place() {
    for (config, cause) in [
        ("retrys = 1", "unknown field `retrys`"),
        ("concurrent_calls = 0", "models.concurrent_calls"),
        ("stall_seconds = -1", "models.stall_seconds"),
        ("roles.fix.chain = []", "at least one model"),
        ("roles.fix.chain = ['claude-opus-5-6']", "Write PROVIDER:ID"),
        ("providers.mine.protocol = 'openai'", "models.providers.mine: give either"),
        ("providers.relay.command = ['cat']", "other than relay"),
        ("providers.openai.base_url = 'ftp://a'", "not an http or https address"),
        ("table.'openai:a'.price = { input = -1, output = 1 }", "cannot be negative"),
        ("table.'gpt-6-luna'.small = true", "PROVIDER:ID"),
        ("providers.openai.key_env = 'sk-scripted-0000-not-a-key'", "never the key"),
    ] {
        let message = models(config, &[]).err().unwrap();
        assert!(message.contains(cause) && !message.contains(KEY), "{config}: {message}");
    }
}

#[tokio::test]
async fn a_missing_key_is_named_before_anything_is_sent() {
    let models =
        models("providers.openai.base_url = 'https://models.invalid'", &[]).unwrap().with_model("openai:a").unwrap();
    let error = models.call(Role::Fix, &Prompt::new("", "Fix."), &MemoryLedger::new(0.0), &|_| {}).await.unwrap_err();
    assert_eq!(error, ModelError::SetUp("openai:a: OPENAI_API_KEY is not set".into()));
}

#[tokio::test]
async fn the_table_can_be_overridden_and_an_unknown_price_is_a_marked_guess() {
    let config = "[table.'anthropic:claude-opus-5-6']\nprice = { input = 1000, output = 0 }\nmax_output_tokens = 99";
    let bench = Bench::with(config, OPUS, Vendor::in_turn([Answer::text("Done.")]).await);
    assert_dollars(bench.generate().await.unwrap().cost_usd, 0.9);
    assert_eq!(bench.vendor.requests()[0].body["max_tokens"], 99);

    let reply = Bench::new("anthropic:claude-next", [Answer::text("Done.")]).await.generate().await.unwrap();
    assert!(reply.estimated && reply.cost_usd > 0.0);
}

#[tokio::test]
async fn a_check_tries_the_key_and_the_id_without_a_call() {
    let vendor = Vendor::in_turn([Answer::bad_key()]).await;
    let vendor =
        vendor.serving("/v1/models/claude-opus-5-6", Answer::status(200, json!({ "retires_at": "2028-01-01" })));
    let vendor = vendor.serving("/v1/models", Answer::status(200, json!({ "data": [{ "id": "gpt-6-luna" }] })));
    let bench = Bench::with("", "auto", vendor.serving("/v1beta/models/gemini-4-neon", Answer::bad_key()));
    assert!(bench.models.check(OPUS).await.unwrap().ends_with("retires 2028-01-01"));
    assert!(bench.models.check("openai:gpt-6-luna").await.is_ok());
    for (reference, cause) in [
        ("anthropic:claude-none", "no such model"),
        ("openai:gpt-6-none", "does not list"),
        ("gemini:gemini-4-neon", "[key]"),
    ] {
        assert!(bench.models.check(reference).await.unwrap_err().to_string().contains(cause), "{reference}");
    }
    assert!(bench.asked().is_empty());
}
