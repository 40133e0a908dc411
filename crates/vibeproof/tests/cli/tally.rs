//! A small app with chosen faults, and scripted models that write and judge it.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use vibeproof_model::scripted::{Answer, Request, Vendor};

use crate::product::Product;

pub const SPEC: &str = r#"# Spec: Tally

## Goal
A person keeps count.

## Functional Requirements
- FR-001: "Add" raises the count by one, as in "Count: 1".
- FR-002: "Take" lowers the count by one.

## Interaction Specifications
- UI-001: "Clear" sets the count to zero.
"#;

#[derive(Clone, Copy)]
pub struct Tally {
    pub add: &'static str,
    pub take: &'static str,
    pub clear: &'static str,
    pub heading: &'static str,
}

pub const SOUND: Tally = Tally { add: "count + 1", take: "count - 1", clear: "0", heading: "Tally" };
pub const ADDS_TWO: Tally = Tally { add: "count + 2", ..SOUND };
pub const CRASHES: Tally = Tally { add: r#"count + JSON.parse("{}").step.amount"#, ..SOUND };

impl Tally {
    pub fn titled(self, heading: &'static str) -> Self {
        Self { heading, ..self }
    }

    pub fn reply(self) -> Answer {
        Answer::text(self.code())
    }

    pub fn code(self) -> String {
        let Self { add, take, clear, heading } = self;
        format!(
            r#"```tsx App.tsx
import {{ useState }} from "react";

export default function App() {{
  const [count, setCount] = useState(0);
  return (
    <main className="flex gap-4 p-8">
      <h1>{heading}</h1>
      <p>Count: {{count}}</p>
      <button onClick={{() => setCount({add})}}>Add</button>
      <button onClick={{() => setCount({take})}}>Take</button>
      <button onClick={{() => setCount({clear})}}>Clear</button>
    </main>
  );
}}
```"#
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Asked {
    Planner,
    Evaluator,
    Hunter,
    Learner,
    /// The generator or the fixer.
    Author,
}

pub fn asked(request: &Request) -> Asked {
    match () {
        () if request.mentions("You write the spec") => Asked::Planner,
        () if request.mentions("is about to be changed") => Asked::Evaluator,
        () if request.mentions("You test a web app") || request.mentions("ANSWER id") => Asked::Evaluator,
        () if request.mentions("You hunt for defects") => Asked::Hunter,
        () if request.model.contains("haiku") => Asked::Learner,
        () => Asked::Author,
    }
}

pub fn design_answers() -> String {
    let questions = "styled hierarchy spacing legible coherent phone identity copy detail composition";
    questions.split(' ').map(|id| format!("ANSWER {id}: yes, it is\n")).collect()
}

pub fn evaluate(request: &Request) -> String {
    let answers = design_answers();
    if request.mentions("Answer each of these with one block") {
        return (1..30).map(|number| format!("FAULT C{number}: the count is wrong\n")).collect();
    }
    // Fresh checks go one click further than the first ones.
    let times = if request.mentions("Write the checks for") { 1 } else { 2 };
    let (add, take) = ("- click: Add\n".repeat(times), "- click: Take\n".repeat(times));
    format!(
        "CHECK FR-001: adds\n{add}- see: \"Count: {times}\"\n\n\
         CHECK FR-002 (edge): goes below zero\n{take}- see: \"Count: -{times}\"\n\n\
         CHECK UI-001: clears\n{take}- not_see: \"Count: 0\"\n- click: Clear\n- see: \"Count: 0\"\n\n{answers}"
    )
}

/// One try that holds in any app, and then no more.
pub fn hunt_in_vain(request: &Request) -> Answer {
    Answer::text(if request.mentions("The hunt so far") {
        "Nothing is left."
    } else {
        "TRY: it opens\n- see: { css: body }"
    })
}

/// The author gives these answers in turn, and the last one from then on.
pub async fn models(answers: impl IntoIterator<Item = Answer>) -> Vendor {
    let (answers, turn) = (answers.into_iter().collect::<Vec<_>>(), AtomicUsize::new(0));
    models_with(move |_| answers[turn.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone()).await
}

pub async fn models_with(author: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Vendor {
    Vendor::start(move |request, _| match asked(request) {
        Asked::Planner => Answer::text(SPEC),
        Asked::Evaluator => Answer::text(evaluate(request)),
        Asked::Hunter => hunt_in_vain(request),
        Asked::Learner => Answer::text(
            "WHEN: reading nested properties of parsed JSON\nDO: Give each property a default first.\nTOPICS: tally",
        ),
        Asked::Author => author(request),
    })
    .await
}

pub fn product(vendor: &Vendor) -> Product {
    vendor.env().into_iter().fold(Product::new(), |product, (name, value)| product.with(&name, value))
}

pub fn requests(vendor: &Vendor, who: Asked) -> Vec<Request> {
    vendor.requests().into_iter().filter(|request| asked(request) == who).collect()
}

/// The ending, the status and the version shown.
pub fn verdict(outcome: &Value) -> (&str, &str, i64) {
    let word = |field: &str| outcome[field].as_str().unwrap_or_else(|| panic!("no {field}: {outcome}"));
    (word("ending"), word("status"), outcome["version"].as_i64().unwrap_or_default())
}

/// Waits for something that another process brings about.
pub async fn until<T>(what: &str, mut found: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(value) = found().await {
            return value;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("waited in vain for {what}");
}
