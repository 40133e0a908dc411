//! What people typed into an app outlives edits, restores and a change of port, and reaches no model.

use reqwest::Method;
use serde_json::{Value, json};
use vibeproof_model::scripted::Answer;

use super::served::Served;
use super::visitor::Visitor;
use crate::product::Product;
use crate::tally::*;

/// A list in localStorage. `entry` makes one of the typed `text`, and `shown` reads it back.
fn list(heading: &str, entry: &str, shown: &str) -> Answer {
    Answer::text(format!(
        r#"```tsx App.tsx
import {{ useState }} from "react";

export default function App() {{
  const [items, setItems] = useState<any[]>(() => JSON.parse(localStorage.getItem("items") ?? "[]"));
  const [text, setText] = useState("");
  function add() {{
    const next = [...items, {entry}];
    localStorage.setItem("items", JSON.stringify(next));
    setItems(next);
  }}
  return (
    <main>
      <h1>{heading}</h1>
      <input aria-label="Item" value={{text}} onChange={{(event) => setText(event.target.value)}} />
      <button onClick={{add}}>Keep</button>
      <ul>{{items.map((item, index) => <li key={{index}}>Kept {{{shown}}}</li>)}}</ul>
    </main>
  );
}}
```"#
    ))
}

const TYPE_IN: &str = "- fill: { into: Item, text: Buy oat milk }\n- click: Keep\n- see: Kept Buy oat milk";

#[tokio::test]
async fn an_edit_that_cannot_read_the_old_data_is_fixed_before_it_is_shown() {
    let careless = list("Careless", "{ title: text }", "item.title.trim()");
    let careful = list("Careful", "{ title: text }", "(item.title ?? item).trim()");
    let vendor = models([list("Plain", "text", "item"), careless, careful]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/list").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does(TYPE_IN).await;
    visitor.does("- fill: { into: Say what to change, text: Give items a title }\n- press: Enter").await;
    visitor.does("- see: { role: heading, name: Careful }\n- see: Kept Buy oat milk").await;

    let fix = &requests(&vendor, Asked::Author)[2];
    assert!(fix.mentions("previous version stored") && !fix.mentions("oat milk"));
    assert_eq!(served.get(&format!("apps/{id}/storage")).await[0]["entries"]["items"], r#"["Buy oat milk"]"#);
    assert_eq!(served.get(&format!("apps/{id}")).await["versions"][1]["status"], "broken");
}

#[tokio::test]
async fn data_comes_back_on_another_port() {
    let vendor = models([list("Plain", "text", "item")]).await;
    let product = product(&vendor);
    let first = Served::quick(&product).await;
    let id = first.made("tools/list").await;
    let mut visitor = Visitor::at(&first.url(&format!("/apps/{id}"))).await;
    visitor.does(TYPE_IN).await;
    until("the autosave", async || {
        visitor.does("- wait: 2s").await;
        first.get(&format!("apps/{id}/storage")).await.get(0).cloned()
    })
    .await;

    let second = Served::quick(&product).await;
    let steps = "- see: Plain\n- not_see: oat milk\n- click: Restore my data\n- see: Kept Buy oat milk";
    visitor.does(&format!("- open: {}\n{steps}", second.url(&format!("/apps/{id}")))).await;
}

#[tokio::test]
async fn an_edit_whose_storage_hook_refuses_the_old_data_is_fixed_too() {
    let hooked = |heading: &str, is_valid: &str| {
        Answer::text(format!(
            r#"```tsx App.tsx
import {{ useState }} from "react";
import {{ useStored }} from "@/hooks/use-stored";

export default function App() {{
  const [items, setItems] = useStored<string[]>("items", [], {is_valid});
  const [text, setText] = useState("");
  return (
    <main>
      <h1>{heading}</h1>
      <input aria-label="Item" value={{text}} onChange={{(event) => setText(event.target.value)}} />
      <button onClick={{() => setItems((all) => [...all, text])}}>Keep</button>
      <ul>{{items.map((item, index) => <li key={{index}}>Kept {{item}}</li>)}}</ul>
    </main>
  );
}}
```"#
        ))
    };
    let replies = [hooked("Plain", "Array.isArray"), hooked("Fussy", "() => false"), hooked("Kind", "Array.isArray")];
    let vendor = models(replies).await;
    let product = product(&vendor);
    assert_eq!(product.run(&["create", "tools/list", "--level", "quick"]).await.code, 0);
    assert_eq!(product.run(&["edit", "tools/list", "Rename it"]).await.code, 0);
    assert!(requests(&vendor, Asked::Author)[2].mentions("lost_data"));
}

/// A diary. Each field is the code of one part of it.
#[derive(Clone, Copy)]
struct Diary {
    load: &'static str,
    save: &'static str,
    entry: &'static str,
    row: &'static str,
    goal: &'static str,
    behind_a_tab: bool,
}

const DIARY: Diary = Diary {
    load: r#"read("diary", [])"#,
    save: r#"write("diary", next)"#,
    entry: "{ title, note, kg: Number(kg) || 0, done: false }",
    row: r#"{e.title}: {e.note}, {e.kg} kg <input type="checkbox" aria-label="Done" checked={!!e.done} disabled />"#,
    goal: r#"<p>Goal: {read("goal", 0)}</p>"#,
    behind_a_tab: false,
};
const WITHOUT_NOTE: &str =
    r#"{e.title}, {e.kg} kg <input type="checkbox" aria-label="Done" checked={!!e.done} disabled />"#;
const WITH_BODY: &str =
    r#"{e.title}: {e.body}, {e.kg} kg <input type="checkbox" aria-label="Done" checked={!!e.done} disabled />"#;
const ENTRY_WITH_BODY: &str = "{ title, body: note, kg: Number(kg) || 0, done: false }";
const TYPED: [&str; 7] = ["Weiss", "biopsy", "Friday", "Overdraft", "81.5", "Berger", "4417"];

impl Diary {
    fn source(self) -> String {
        let Self { load, save, entry, row, goal, behind_a_tab } = self;
        format!(
            r#"import {{ useState }} from "react";
const read = (key: string, or: any) => JSON.parse(localStorage.getItem(key) ?? "null") ?? or;
const write = (key: string, value: any) => (localStorage.setItem(key, JSON.stringify(value)), value);
export default function App() {{
  const [all, setAll] = useState<any[]>(() => {load});
  const [title, setTitle] = useState(""), [note, setNote] = useState(""), [kg, setKg] = useState("");
  const [open, setOpen] = useState(!{behind_a_tab});
  function add() {{
    const next = [...all, {entry}];
    {save};
    setAll(next);
  }}
  return (
    <main>
      <h1>Diary</h1>{goal}
      <input aria-label="Title" value={{title}} onChange={{(event) => setTitle(event.target.value)}} />
      <input aria-label="Note" value={{note}} onChange={{(event) => setNote(event.target.value)}} />
      <input aria-label="Kilos" type="number" value={{kg}} onChange={{(event) => setKg(event.target.value)}} />
      <button onClick={{add}}>Add</button>
      {{!open && <button onClick={{() => setOpen(true)}}>History</button>}}
      {{open && <ul>{{all.map((e, index) => <li key={{index}}>{row}</li>)}}</ul>}}
    </main>
  );
}}"#
        )
    }

    fn reply(self) -> Answer {
        Answer::text(format!("```tsx App.tsx\n{}\n```", self.source()))
    }
}

async fn save_typed_data(served: &Served, id: &str) {
    let diary = json!([
        { "title": "Dr Weiss", "note": "biopsy on Friday", "kg": 81.5, "done": true },
        { "title": "Overdraft", "note": "PIN 4417", "kg": 80.9, "done": false },
    ]);
    let entries = json!({ "diary": diary.to_string(), "goal": "72.5", "owes": r#"{"Anna Berger":300}"# });
    let saved = served
        .send(Method::POST, &format!("apps/{id}/storage"), Some(json!({ "version": 1, "entries": entries })))
        .await;
    assert_eq!(saved.status(), 204);
}

/// Imports each as the next version of a diary with data, and expects a loss that has those words, or none.
async fn expect_losses(cases: &[(Diary, Option<&str>)]) {
    let product = Product::new();
    let served = Served::quick(&product).await;
    let import = async |name: &str, diary: Diary| {
        let submitted = served.post("imports", json!({ "name": name, "files": { "App.tsx": diary.source() } })).await;
        let events = served.events(&submitted["run"], "").await;
        let faults = events.into_iter().filter(|event| event["type"] == "fault");
        faults.map(|mut event| event["fault"].take()).collect::<Vec<Value>>()
    };
    assert_eq!(import("diary", DIARY).await, Vec::<Value>::new());
    let mut wrong = Vec::new();
    for (index, (edited, expected)) in cases.iter().enumerate() {
        let name = format!("diary-{index}");
        served.post("apps/diary/versions/1/fork", json!({ "name": name })).await;
        save_typed_data(&served, &name).await;
        let faults = import(&name, *edited).await;
        let names = |fault: &Value, words| fault["type"] == "lost_data" && fault["message"].to_string().contains(words);
        if !expected.map_or(faults.is_empty(), |words| faults.iter().any(|fault| names(fault, words))) {
            wrong.push(format!("case {index}: expected {expected:?}, got {faults:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn an_edit_that_renames_a_key_or_misreads_rows_loses_data() {
    let renamed = Diary { load: r#"read("diary.v2", [])"#, save: r#"write("diary.v2", next)"#, ..DIARY };
    let misread = Diary { entry: "{ text: { title } }", row: "Row {e.text?.title}", ..DIARY };
    let unconverted = Diary { entry: ENTRY_WITH_BODY, row: WITH_BODY, ..DIARY };
    expect_losses(&[
        (renamed, Some("`diary`, and uses `diary.v2")),
        (Diary { goal: r#"<p>Goal: {read("goal.v2", 0)}</p>"#, ..DIARY }, Some("`goal`, and uses `goal.v2`")),
        (misread, Some("none of the data in `diary`")),
        (unconverted, Some("`diary[].note`, and uses `diary[].body`")),
    ])
    .await;
}

#[tokio::test]
async fn an_edit_that_erases_or_rounds_values_loses_data() {
    let on_next_save =
        Diary { load: r#"read("diary", []).map(({ note, ...e }: any) => e)"#, row: WITHOUT_NOTE, ..DIARY };
    let loading = |load| Diary { load, ..DIARY };
    expect_losses(&[
        (on_next_save, Some("`diary[].note` are erased or altered when the app saves")),
        (
            loading(r#"write("diary", read("diary", []).map((e: any) => ({ ...e, kg: parseInt(e.kg) })))"#),
            Some("`diary[].kg`"),
        ),
        (
            loading(r#"write("diary", read("diary", []).map((e: any) => ({ ...e, done: false })))"#),
            Some("`diary[].done`"),
        ),
        (loading(r#"write("diary", read("diary", []).slice(0, 1))"#), Some("`diary[].title`")),
    ])
    .await;
}

#[tokio::test]
async fn a_migration_a_redesign_and_a_new_format_lose_nothing() {
    let migrated = Diary {
        load: r#"read("v2", null) ?? write("v2", read("diary", []).map((e: any) =>
            ({ name: e.title, body: e.note, grams: Math.round(e.kg * 1000), status: e.done ? "done" : "open" })))"#,
        save: r#"write("v2", next)"#,
        entry: r#"{ name: title, body: note, grams: (Number(kg) || 0) * 1000, status: "open" }"#,
        row: "{e.name}: {e.body}, {e.grams / 1000} kg, {e.status}",
        ..DIARY
    };
    let formatted = Diary {
        row: r#"{e.title.toUpperCase().slice(0, 4)}… {e.note}, ${e.kg.toFixed(2)} {e.done ? "✓" : ""}"#,
        goal: r#"<div style={{ width: read("goal", 0), height: 9, background: "red" }} />"#,
        ..DIARY
    };
    expect_losses(&[(migrated, None), (Diary { behind_a_tab: true, ..DIARY }, None), (formatted, None)]).await;
}

#[tokio::test]
async fn a_new_key_that_quotes_a_row_is_not_a_migration_that_drops_the_rest() {
    let quoting =
        Diary { goal: r#"<p>Goal: {read("goal", 0)}, first: {write("first", all[0]?.title ?? "")}</p>"#, ..DIARY };
    let dropping = Diary {
        load: r#"read("v2", null) ?? read("diary", []).map(({ note, ...e }: any) => e)"#,
        save: r#"write("v2", next)"#,
        row: WITHOUT_NOTE,
        ..DIARY
    };
    expect_losses(&[(quoting, None), (dropping, Some("`diary[].note` are erased"))]).await;
}

#[tokio::test]
async fn a_field_or_a_feature_can_be_removed_if_its_values_stay() {
    let no_note = Diary { entry: "{ title, kg: Number(kg) || 0, done: false }", row: WITHOUT_NOTE, ..DIARY };
    let replaced = Diary {
        load: r#"read("diary", []).map(({ note, ...e }: any) => ({ removed_note: note, ...e }))"#,
        entry: ENTRY_WITH_BODY,
        row: WITH_BODY,
        ..DIARY
    };
    expect_losses(&[(no_note, None), (Diary { goal: "", ..DIARY }, None), (replaced, None)]).await;
}

/// The files in the data folder that hold this text.
fn files_with(product: &Product, text: &str) -> Vec<std::path::PathBuf> {
    let (mut folders, mut found) = (vec![product.folder().join("home")], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(text) {
                found.push(path);
            }
        }
    }
    found
}

#[tokio::test]
async fn typed_text_reaches_no_model_and_deleting_the_app_leaves_nothing() {
    let moody = Diary { entry: r#"{ title, note, kg: 1, done: false, quagga: "ok" }"#, ..DIARY };
    let garbled = Diary { row: "{`${e.title}: ${e.note}, ${e.kg} (${e.quagga})`} {String(!!e.done)}", ..moody };
    let vendor = models([DIARY.reply(), garbled.reply(), moody.reply(), DIARY.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("my/journal").await;
    save_typed_data(&served, &id).await;
    let edit = async |order| served.events(&served.post(&format!("apps/{id}/edits"), order).await["run"], "").await;
    let mut events = edit(json!({ "instruction": "Add a mood" })).await;
    until("the lesson", async || requests(&vendor, Asked::Learner).pop()).await;
    let (error, element) = ("Error: no date in Dr Weiss 4417", json!({ "description": r#"li "Overdraft: PIN""# }));
    events.extend(edit(json!({ "instruction": "Mend it", "error": error, "element": element })).await);

    let prompts = requests(&vendor, Asked::Author);
    assert!(
        prompts[2].mentions("(undefined)") && prompts[2].mentions("Add a mood") && prompts[3].mentions("Xx Xxxxx 9999")
    );
    // Times and ids in events can hold any digits.
    let said = events.iter().map(|event| event["fault"].to_string());
    for sent in vendor.requests().iter().map(|request| request.body.to_string()).chain(said) {
        assert_eq!(TYPED.iter().find(|typed| sent.contains(*typed)), None);
    }

    let has_note = async || served.get("notes").await.to_string().contains("nested properties of parsed JSON");
    until("the note", async || has_note().await.then_some(())).await;
    assert_eq!(served.send(Method::DELETE, &format!("apps/{id}"), None).await.status(), 204);
    assert!(has_note().await);
    served.kill().await;
    for text in ["Weiss", "quagga", "Add a mood"] {
        assert_eq!(files_with(&product, text), Vec::<std::path::PathBuf>::new(), "{text}");
    }
}

#[tokio::test]
async fn deleting_an_app_removes_its_pending_lessons_and_relay_files() {
    let product = Product::new();
    let served = Served::start(&product, &["--level", "quick", "--model", "relay"]).await;
    let run = served.post("apps", json!({ "request": "tools/list" })).await["run"].take();
    let prompt =
        async || until("a prompt", async || served.get("relay").await[0]["id"].as_str().map(String::from)).await;
    for body in ["{JSON.parse('{}').quagga.size}", "Quagga"] {
        let text = format!("```tsx App.tsx\nexport default function App() {{ return <h1>{body}</h1>; }}\n```");
        let id = prompt().await;
        served
            .send(Method::POST, &format!("relay/{id}"), Some(json!({ "text": text })))
            .await
            .error_for_status()
            .unwrap();
    }
    let events = served.events(&run, "").await;
    let relayed = events.iter().find(|event| event["type"] == "relayed").unwrap()["id"].as_str().unwrap();
    product.write(&format!("home/relay/generator/{relayed}.reply.md"), "A late reply on the quagga");

    assert_eq!(served.send(Method::DELETE, "apps/tools%2Flist", None).await.status(), 204);
    served.kill().await;
    assert_eq!(files_with(&product, "quagga"), Vec::<std::path::PathBuf>::new());
}

#[tokio::test]
async fn a_new_app_at_the_path_of_a_deleted_one_starts_empty() {
    let vendor = models([list("Plain", "text", "item"), list("Second", "text", "item")]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/list").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does(&format!("{TYPE_IN}\n- open: /")).await;
    served.send(Method::DELETE, &format!("apps/{id}"), None).await.error_for_status().unwrap();
    let id = served.made("tools/list").await;
    visitor.does(&format!("- open: /apps/{id}\n- see: {{ role: heading, name: Second }}\n- not_see: oat milk")).await;
}

#[tokio::test]
async fn restoring_an_older_shape_warns_first_and_going_back_has_all_the_rows() {
    let older = Diary { load: r#"read("diary", []).filter((e: any) => e.title)"#, ..DIARY };
    let newer = Diary {
        load: r#"write("diary", read("diary", []).map(({ title, ...e }: any) => ({ name: title, ...e })))"#,
        entry: "{ name: title, note, kg: Number(kg) || 0, done: false }",
        row: "{e.name}: {e.note}, {e.kg} kg {String(e.done)}",
        ..DIARY
    };
    let vendor = models([older.reply(), newer.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("my/diary").await;
    served.events(&served.post(&format!("apps/{id}/edits"), json!({ "instruction": "Names" })).await["run"], "").await;
    let add = |title| format!("- fill: {{ into: Title, text: {title} }}\n- click: Add\n- see: '{title}:'\n");
    let restore = "- click: { role: tab, name: Versions }\n- click: Restore\n";
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does(&format!("{}{restore}- see: cannot take over all of your data", add("Oat milk"))).await;
    assert_eq!(served.send(Method::POST, &format!("apps/{id}/versions/1/restore"), None).await.status(), 428);
    assert_eq!(served.get(&format!("apps/{id}")).await["app"]["version"], 2);

    // Not the toast, which the one about the data replaces at any moment.
    let current = |number| {
        format!(
            "- see: {{ css: .badge, has: Current, in: {{ role: listitem, has: Version {number} }} }}\n- click: {{ role: tab, name: Preview }}\n"
        )
    };
    visitor.does(&format!("- click: Restore anyway\n{}- not_see: Oat milk\n{}", current(1), add("Rye bread"))).await;
    visitor.does(&format!("{restore}{}- see: 'Oat milk:'\n- see: 'Rye bread:'", current(2))).await;
}

#[tokio::test]
async fn every_kept_copy_can_be_reached_and_restored() {
    let vendor = models([list("Plain", "text", "item")]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/list").await;
    for save in 0..21 {
        let copy = json!({ "version": 1, "entries": { "items": format!(r#"["row {save}"]"#) }, "pin": true });
        served.send(Method::POST, &format!("apps/{id}/storage"), Some(copy)).await.error_for_status().unwrap();
    }
    let last = &served.get(&format!("apps/{id}/storage")).await[19]["seq"];
    assert_eq!(served.get(&format!("apps/{id}/storage?before={last}")).await[0]["entries"]["items"], r#"["row 0"]"#);
    let steps = "- see: Restore my data\n- click: { role: tab, name: Settings }\n- click: Show older copies\n\
                 - click: { name: Restore this data, nth: 21 }\n- see: Kept row 0";
    Visitor::at(&served.url(&format!("/apps/{id}"))).await.does(steps).await;
}
