//! An app that is planned, written, checked and mended feature by feature.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use tokio::sync::Semaphore;
use vibeproof_model::scripted::{Answer, Request, Vendor};

use crate::tally::*;

const FEATURES: [&str; 3] = ["Apples", "Pears", "Plums"];
const PER_FEATURE: usize = 9;

/// A feature has a counter with a button for each step from 1 up.
fn requirements(feature: usize) -> impl Iterator<Item = (String, usize)> {
    (1..=PER_FEATURE).map(move |step| (format!("FR-{}0{step}", feature + 1), step))
}

fn plan() -> String {
    let (mut spec, mut map) = ("# Spec: Orchard\n\n## Functional Requirements\n".to_owned(), String::new());
    for (index, name) in FEATURES.into_iter().enumerate() {
        spec += &format!("\n### Feature: {name}\n");
        spec.extend(requirements(index).map(|(id, step)| format!("- {id}: \"{name} +{step}\" adds {step}.\n")));
        map += &format!("- {name} -> FR-{}01\n", index + 1);
    }
    format!("{spec}\n## Request map\n{map}\nSkills: none")
}

fn shell(names: &[&str]) -> String {
    let imports: String = names
        .iter()
        .map(|name| format!("import {{ {name} }} from \"./features/{}\";\n", name.to_lowercase()))
        .collect();
    let parts: String = names.iter().map(|name| format!("<{name} />")).collect();
    format!(
        "```tsx App.tsx\n{imports}export default function App() {{ return <main><h1>Orchard</h1>{parts}</main>; }}\n```\n"
    )
}

fn index_file(name: &str, code: &str) -> String {
    format!("```tsx features/{}/index.tsx\n{code}\n```\n", name.to_lowercase())
}

fn feature(name: &str, added: &str) -> String {
    let button =
        format!("<button className=\"p-3\" key={{step}} onClick={{() => setCount({added})}}>{name} +{{step}}</button>");
    let body = format!("<div><p>{name}: {{count}} kg</p>{{[1, 2, 3, 4, 5, 6, 7, 8, 9].map((step) => {button})}}</div>");
    let code = format!("export function {name}() {{ const [count, setCount] = useState(0); return {body}; }}");
    index_file(name, &format!("import {{ useState }} from \"react\";\n{code}"))
}

fn sound(name: &str) -> Answer {
    Answer::text(feature(name, "count + step"))
}

fn checks(request: &Request) -> String {
    let mut reply = design_answers();
    for (index, name) in FEATURES.into_iter().enumerate() {
        let is_asked = [format!("checks for FR-{}01", index + 1), format!(", FR-{}01", index + 1)];
        for (id, step) in requirements(index).filter(|_| is_asked.iter().any(|words| request.mentions(words))) {
            reply += &format!("\nCHECK {id}: adds\n- click: {name} +{step}\n- see: \"{name}: {step} kg\"\n");
        }
    }
    reply + &(1..40).map(|number| format!("FAULT C{number}: the count is wrong\n")).collect::<String>()
}

/// `author` gets the feature that a prompt is about, or an empty name.
async fn orchard(author: impl Fn(&str, &Request) -> Answer + Send + Sync + 'static) -> Vendor {
    Vendor::start(move |request, _| match asked(request) {
        Asked::Planner if request.mentions("<change>") => {
            let ids: Vec<_> = requirements(2).map(|(id, _)| id).collect();
            Answer::text(format!(
                "# Spec: Orchard\n\n## Request map\n- Plums -> Dropped\n\nRemoved: {}",
                ids.join(", ")
            ))
        }
        Asked::Planner => Answer::text(plan()),
        Asked::Evaluator => Answer::text(checks(request)),
        Asked::Hunter => hunt_in_vain(request),
        _ if request.mentions("You write its foundation") => {
            let placeholder = |name| index_file(name, &format!("export const {name} = () => <p>Not built yet</p>;"));
            Answer::text(shell(&FEATURES) + &FEATURES.map(placeholder).concat())
        }
        _ => {
            let name = FEATURES.into_iter().find(|name| request.mentions(&format!("the feature \"{name}\"")));
            author(name.unwrap_or_default(), request)
        }
    })
    .await
}

fn not_built(outcome: &Value) -> Vec<&str> {
    outcome["not_built"].as_array().unwrap().iter().map(|item| item["asked"].as_str().unwrap()).collect()
}

const CREATE: [&str; 4] = ["create", "farm/orchard", "--run-cap", "9"];

#[tokio::test]
async fn features_are_written_at_once_in_their_own_files_and_one_is_removed_whole() {
    // Pears is answered only once Plums has been asked for, so one call after another would never end.
    let gate = Arc::new(Semaphore::new(0));
    let vendor = orchard(move |name, request| match name {
        "Apples" => Answer::text(feature(name, "count + step") + &shell(&["Apples"])),
        "Pears" => sound(name).held_by(gate.clone()),
        "Plums" if request.mentions("<fault>") => sound(name),
        "Plums" => {
            gate.add_permits(1);
            Answer::text(index_file(name, "export { Plums } from \"./missing\";"))
        }
        _ => Answer::text(shell(&FEATURES[..2])),
    })
    .await;
    let product = product(&vendor);
    let ran = product.run(&[&CREATE[..], &["--record", "run.md"]].concat()).await;
    assert_eq!((ran.code, verdict(&ran.json).1, not_built(&ran.json)), (0, "verified", vec![]), "{ran:?}");
    let writing = requests(&vendor, Asked::Evaluator).into_iter().filter(|it| it.mentions("Write the checks for"));
    assert_eq!((requests(&vendor, Asked::Author).len(), writing.count()), (5, 3));

    let replayed = product.run(&["create", "farm/again", "--model", "replay:run.md"]).await;
    assert_eq!((replayed.code, verdict(&replayed.json).1), (0, "verified"), "{replayed:?}");

    let edited = product.run(&["edit", "farm/orchard", "Drop the plums"]).await;
    assert_eq!((edited.code, not_built(&edited.json)), (0, vec![]), "{edited:?}");
    let served = crate::studio::served::Served::quick(&product).await;
    let version = served.get(&format!("apps/farm%2Forchard/versions/{}", edited.json["version"])).await;
    let left = [&version["spec"], &version["files"], &version["checks"]].map(|it| it.to_string().to_lowercase());
    assert!(left.iter().all(|part| part.contains("pears") && !part.contains("plums")), "{left:?}");
}

#[tokio::test]
async fn a_failure_keeps_the_finished_features_and_going_on_pays_only_for_the_rest() {
    let has_failed = AtomicBool::new(false);
    let vendor = orchard(move |name, _| match name {
        "Pears" if !has_failed.swap(true, Ordering::SeqCst) => Answer::bad_key(),
        _ => sound(name),
    })
    .await;
    let product = product(&vendor);
    let ran = product.run(&[&CREATE[..], &["--model", "anthropic:claude-sonnet-5-6"]].concat()).await;
    assert_eq!((&ran.json["ending"], &ran.json["status"]), (&"failed".into(), &"runs".into()), "{ran:?}");
    assert_eq!(not_built(&ran.json), ["Pears"]);
    let ran = product.run(&CREATE).await;
    assert_eq!((ran.code, not_built(&ran.json), requests(&vendor, Asked::Author).len()), (0, vec![], 5), "{ran:?}");
}

#[tokio::test]
async fn failures_of_several_features_are_mended_side_by_side() {
    let vendor = orchard(|name, request| match name {
        _ if request.mentions("<failure>") || name == "Apples" => sound(name),
        _ => Answer::text(feature(name, "count - step")),
    })
    .await;
    let ran = product(&vendor).run(&CREATE).await;
    assert_eq!((ran.code, &ran.json["tally"]["rounds"]), (0, &2.into()), "{ran:?}");
    let fixes: Vec<_> = requests(&vendor, Asked::Author).into_iter().filter(|it| it.mentions("<failure>")).collect();
    assert_eq!(fixes.len(), 2);
    assert!(fixes.iter().all(|fix| fix.mentions("click: Pears +1") != fix.mentions("click: Plums +1")));
}

#[tokio::test]
async fn over_the_cap_it_asks_before_any_code_and_offers_the_first_features() {
    let vendor = orchard(|_, _| {
        Answer::text(shell(&FEATURES[..2]) + &FEATURES.map(|it| feature(it, "count + step"))[..2].concat())
    })
    .await;
    let product = product(&vendor);
    let ran = product.run(&["create", "farm/orchard", "--run-cap", "1.3"]).await;
    assert_eq!((ran.code, &ran.json["question"]["kind"]), (1, &"over_cap".into()), "{ran:?}");
    assert!(ran.json["question"]["offer"].as_str().unwrap().ends_with(": Apples, Pears"), "{ran:?}");
    assert!(requests(&vendor, Asked::Author).is_empty());
    let ran = product.run(&["confirm", "farm/orchard"]).await;
    assert_eq!((ran.code, verdict(&ran.json).1, not_built(&ran.json)), (0, "verified", vec!["Plums"]), "{ran:?}");
    assert_eq!(requests(&vendor, Asked::Planner).len(), 1);
}
