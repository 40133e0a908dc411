//! `vibeproof mcp`, driven over stdio as a host drives it.

use serde_json::{Value, json};

use crate::mcp_host::Host;
use crate::product::Product;

const COUNTER: &str = r#"```tsx App.tsx
import { useState } from "react";

export default function App() {
  const [count, setCount] = useState(0);
  return (
    <main className="p-8">
      <h1>Clicks: {count}</h1>
      <button className="border p-4" onClick={() => setCount(count + 1)}>Add one</button>
    </main>
  );
}
```
"#;

const SPEC: &str = "# Spec: Counter

## Functional Requirements
- FR-001: \"Add one\" raises the count.

## Test Scenarios
**Scenario 1:** One click (FR-001)

```yaml
- click: Add one
- see: \"Clicks: 1\"
```
";

#[tokio::test]
async fn an_agent_creates_and_edits_an_app_through_the_relay() {
    let product = Product::new();
    let mut host = Host::start(&product, &[]).await;
    let all = "build check create edit evaluator_prompt generator_prompt hunt poll probe reply spec_guide stop";
    assert_eq!(host.tools().await, all);

    let waiting = host.call("create", json!({ "request": "tools/counter", "level": "quick", "out": "site" })).await;
    assert_eq!(host.call("evaluator_prompt", json!({})).await.facts["state"], "none_waiting");
    let prompt = host.call("generator_prompt", json!({})).await;
    assert_eq!(prompt.facts["id"], waiting.facts["prompts"][0]["id"]);
    assert!(prompt.text.contains("App.tsx") && prompt.text.to_lowercase().contains("counter"));

    let created = host.reply(&waiting, COUNTER).await;
    assert_eq!((&created.facts["status"], created.images), (&json!("runs"), 1), "{created:?}");
    assert!(product.folder().join("site/index.html").is_file());
    assert!(host.progress.iter().any(Value::is_string));

    let waiting = host.call("edit", json!({ "app": created.facts["app"], "instruction": "Count in twos" })).await;
    let edited = host.reply(&waiting, &COUNTER.replace("count + 1", "count + 2")).await;
    product.write("spec.md", SPEC.replace("Clicks: 1", "Clicks: 2"));
    let checked = host.call("check", json!({ "spec": "spec.md", "url": edited.facts["url"], "no_probe": true })).await;
    assert_eq!(checked.facts["requirements"], json!({ "FR-001": "PASS" }), "{checked:?}");
}

#[tokio::test]
async fn a_fault_comes_back_with_its_steps_and_a_screenshot() {
    let product = Product::new();
    let mut host = Host::start(&product, &[]).await;
    product.write("-app.md", COUNTER.replace("count + 1", "count + JSON.parse('{}').step.size"));
    product.write("spec.md", SPEC);
    let url = host.call("build", json!({ "path": "-app.md" })).await.facts["url"].clone();

    let probed = host.call("probe", json!({ "url": url })).await;
    assert!(probed.facts["ok"] == false && probed.text.contains("click: Add one") && !probed.is_error, "{probed:?}");
    let checked = host.call("check", json!({ "spec": "spec.md", "url": url, "no_probe": true })).await;
    assert_eq!(checked.facts["requirements"], json!({ "FR-001": "FAIL" }), "{checked:?}");
    assert!(checked.text.contains("Cannot read properties of undefined") && checked.images > 0 && !checked.is_error);
}

#[tokio::test]
async fn a_long_prompt_can_be_read_by_a_host_that_cuts_results() {
    let product = Product::new();
    let mut host = Host::start(&product, &[]).await;
    let tools = host.request("tools/list", json!({})).await;
    let tool = tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "generator_prompt").unwrap();
    assert_eq!(tool["_meta"]["anthropic/maxResultSizeChars"], 500_000);

    product.write("spec.md", SPEC.replace("## Func", &format!("## Goal\n{}\n## Func", "Zähle mit.\n".repeat(3000))));
    host.call("create", json!({ "request": "tools/counter", "spec": "spec.md" })).await;
    let whole = host.call("generator_prompt", json!({})).await;
    let (count, mut joined) = (whole.facts["parts"].as_u64().unwrap(), String::new());
    for part in 1..=count {
        let result = host.call("generator_prompt", json!({ "part": part })).await;
        assert!(result.text.len() < 30_000);
        joined += result.text.strip_prefix(&result.facts.to_string()).unwrap();
    }
    assert!(count > 1 && joined == std::fs::read_to_string(whole.facts["file"].as_str().unwrap()).unwrap());
    assert!(host.call("generator_prompt", json!({ "part": count + 1 })).await.is_error);
}

#[tokio::test]
async fn each_side_is_handed_only_its_own_prompts() {
    let product = Product::new();
    let mut coder = Host::start(&product, &["--only", "generator"]).await;
    let mut tester = Host::start(&product, &["--only", "evaluator"]).await;
    assert_eq!(tester.tools().await, "check evaluator_prompt hunt poll probe reply spec_guide stop");
    assert!(!coder.tools().await.contains("evaluator_prompt"));

    product.write("spec.md", SPEC);
    let generating = coder.call("create", json!({ "request": "tools/counter", "spec": "spec.md" })).await;
    let (id, job) = (&generating.facts["prompts"][0]["id"], &generating.facts["job"]);
    assert!(tester.call("evaluator_prompt", json!({ "id": id })).await.is_error);
    assert!(tester.call("poll", json!({ "job": job })).await.is_error);

    let evaluating = coder.reply(&generating, COUNTER).await;
    assert!(coder.reply(&evaluating, "It is perfect.").await.is_error);
    let prompt = tester.call("evaluator_prompt", json!({})).await;
    assert!(prompt.text.contains("raises the count") && !prompt.text.contains("useState"), "{prompt:?}");
    assert_eq!(tester.reply(&evaluating, "No idea.").await.facts, json!({ "state": "accepted" }));

    coder.call("stop", json!({ "job": job })).await;
    while coder.call("poll", json!({ "job": job })).await.facts["state"] != "done" {}
    assert_eq!(tester.call("evaluator_prompt", json!({})).await.facts["state"], "none_waiting");
}

#[tokio::test]
async fn bad_input_is_an_error_that_names_its_cause() {
    let product = Product::new();
    let mut host = Host::start(&product, &[]).await;
    product.write("spec.md", SPEC);
    for (tool, arguments, cause) in [
        ("check", json!({ "spec": "missing.md", "url": "http://localhost:1" }), "missing.md"),
        ("check", json!({ "spec": "spec.md", "url": "http://localhost:1", "threshold": 101 }), "101"),
        ("check", json!({ "spec": "spec.md", "url": "http://localhost:1", "reset": "true" }), "reset"),
        ("create", json!({ "request": "a", "level": "best" }), "prototype"),
        ("create", json!({ "request": "a", "model": "opus" }), "PROVIDER:ID"),
        ("edit", json!({ "app": "none", "instruction": "Change it" }), "no app"),
        ("poll", json!({ "job": "none" }), "no job"),
        ("reply", json!({ "id": "none", "text": "Hello" }), "no prompt"),
    ] {
        let result = host.call(tool, arguments).await;
        assert!(result.is_error && result.text.contains(cause), "{tool}: {result:?}");
    }
    assert!(host.call("spec_guide", json!({})).await.text.contains("not_see"));
}

#[tokio::test]
async fn closing_stdin_stops_the_run_and_withdraws_its_prompt() {
    let product = Product::new();
    let mut host = Host::start(&product, &[]).await;
    let waiting = host.call("create", json!({ "request": "tools/counter", "level": "quick" })).await;
    assert_eq!(waiting.facts["state"], "needs_reply");
    assert!(host.server.wait().await.unwrap().success());
    assert_eq!(vibeproof_model::Relay::new(product.folder().join("home/relay")).pending().unwrap(), []);
}

#[test]
fn the_skills_example_is_a_spec_with_steps() {
    let skill = include_str!("../../../../skill/vibeproof/SKILL.md");
    assert!(skill.starts_with("---\nname: vibeproof\ndescription: "));
    let example = skill.split("````").nth(1).unwrap().trim_start_matches("markdown");
    let spec = vibeproof_spec::Spec::parse(example).unwrap();
    assert_eq!(spec.scenarios.iter().map(|scenario| scenario.steps.len()).collect::<Vec<_>>(), [4, 4]);
}

#[tokio::test]
async fn check_and_probe_take_a_project() {
    let product = Product::new();
    let mut host = Host::start(&product, &[]).await;
    product.write("spec.md", SPEC);
    product.write("app.md", COUNTER);
    let checked = host.call("check", json!({ "spec": "spec.md", "project": "app.md", "no_probe": true })).await;
    assert_eq!(checked.facts["requirements"], json!({ "FR-001": "PASS" }), "{checked:?}");

    product
        .write("app.md", format!("{COUNTER}```sql supabase/migrations/0001_a.sql\ncreate table\u{a0}a (id int);\n```"));
    let probed = host.call("probe", json!({ "project": "app.md" })).await;
    assert!(probed.text.contains("0001_a.sql:1") && probed.text.contains("a no-break space"), "{probed:?}");
    for arguments in
        [json!({}), json!({ "url": "http://localhost:1", "project": "app.md" }), json!({ "project": "gone" })]
    {
        assert!(host.call("probe", arguments).await.is_error);
    }
}
