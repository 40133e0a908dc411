//! Projects with a back end: `preview`, `check --project` and `probe PATH`, with the real supabase-js in a browser.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::product::Product;
use crate::studio::visitor::Visitor;

const MIGRATION: &str = "app/supabase/migrations/0001_notes.sql";
const NOTES: &str =
    "create table notes (id serial primary key, user_id uuid not null default auth.uid(), body text not null,
  day date not null default current_date);
alter table notes enable row level security;
grant all on notes, notes_id_seq to authenticated;
create policy own on notes using (user_id = auth.uid());";

const APP: &str = r#"import { useEffect, useState } from "react";
import { supabase } from "@/integrations/supabase/client";

export default function App() {
  const [user, setUser] = useState<any>();
  const [email, setEmail] = useState("");
  const [notes, setNotes] = useState<any[]>([]);
  const tell = ({ error }: any) => (error ? alert(error.message) : user && load());
  const load = async () => setNotes((await supabase.from("notes").select()).data ?? []);
  useEffect(() => void supabase.auth.onAuthStateChange((_, session) => setUser(session?.user ?? null)), []);
  useEffect(() => void (user && load()), [user?.id]);
  if (user === undefined) return null;
  if (!user) return (
    <form onSubmit={(event) => { event.preventDefault(); supabase.auth.signUp({ email, password: "paper-lantern-42" }).then(tell); }}>
      <label>Email <input type="email" required value={email} onChange={(event) => setEmail(event.target.value)} /></label>
      <button>Join</button>
    </form>
  );
  return (
    <main>
      <h1>{notes.length} notes</h1>
      <button onClick={() => supabase.from("notes").insert({ body: "Gate code" }).then(tell)}>Add</button>
      <ul>{notes.map((note) => <li key={note.id}>{note.body} on {note.day}</li>)}</ul>
    </main>
  );
}"#;

const SPEC: &str = "# Notes

## Requirements
- FR-001: A member adds a note, which is dated, and which no other member can see.

## Access
| Records | Read | Create | Change | Delete |
|---|---|---|---|---|
| notes | its owner | signed in | its owner | its owner |

## Setup
```yaml
- as: Ada
- fill: { into: Email, text: ada@example.com }
- click: Join
- see: 0 notes
```

## Scenarios
**Scenario 1:** a note (FR-001)

```yaml
- as: Ada
- clock: 2032-06-08 12:00
- reload
- click: Add
- see: Gate code on 2032-06-08
- as: Ben
- fill: { into: Email, text: ben@example.com }
- click: Join
- see: 0 notes
```

**Scenario 2:** the other scenario's note is not there (FR-001)

```yaml
- as: Ada
- click: Add
- see: 1 notes
```
";

fn product(app: &str, sql: &str) -> Product {
    let product = Product::new();
    for (path, text) in [("app/App.tsx", app), (MIGRATION, sql), ("spec.md", SPEC)] {
        product.write(path, text);
    }
    product
}

async fn check(sql: &str) -> (i32, Value) {
    let ran = product(APP, sql).run(&["check", "--spec", "spec.md", "--project", "app", "--no-probe"]).await;
    (ran.code, ran.json)
}

async fn preview(product: &Product) -> (Child, String) {
    let mut process = product.command(&["preview", "app", "--port", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let (mut lines, mut printed) = (BufReader::new(process.stderr.take().unwrap()).lines(), String::new());
    while !printed.contains("serving") {
        printed += &lines.next_line().await.unwrap().unwrap_or_else(|| panic!("the preview ended: {printed}"));
    }
    (process, printed.rsplit(' ').next().unwrap().into())
}

#[tokio::test]
async fn each_scenario_has_its_own_database_and_the_checks_clock() {
    let (code, report) = check(NOTES).await;
    assert_eq!(code, 0, "{report:#}");
    let held = |verb, meant, found| json!({ "verb": verb, "meant": meant, "found": found, "status": "held" });
    let owners = |verb| held(verb, "its owner", "no visitor or stranger could");
    let create = held("create", "signed in", "a signed-in person could, a visitor could not");
    let verbs = [owners("read"), create, owners("change"), owners("delete")];
    assert_eq!(report["access"], json!([{ "records": "notes", "status": "held", "verbs": verbs, "holes": [] }]));
}

#[tokio::test]
async fn a_hole_that_no_page_shows_rules_out_a_pass() {
    let (code, report) =
        check(&format!("{NOTES} create view recent as select * from notes; grant select on recent to anon;")).await;
    assert_eq!((code, &report["requirement_results"][0]["status"]), (1, &json!("PASS")), "{report:#}");
    assert_eq!(report["findings"][0]["kind"], "access");
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("GET /rest/v1/recent"), "{report:#}");
}

#[tokio::test]
async fn an_error_in_sql_has_its_line() {
    let (code, report) = check(&NOTES.replace("(user_id =", "(owner =")).await;
    assert_eq!(
        (code, &report["diagnostics"][0]["line"], &report["passed"]),
        (1, &json!(5), &json!(false)),
        "{report:#}"
    );
}

#[tokio::test]
async fn a_migration_in_another_encoding_is_named() {
    let product = product(APP, NOTES);
    std::fs::write(product.folder().join(MIGRATION), b"-- caf\xe9").unwrap();
    let ran = product.run(&["probe", "app"]).await;
    assert_eq!(ran.code, 2, "{ran:?}");
    assert!(ran.json["error"].as_str().unwrap().contains("0001_notes.sql is not UTF-8"), "{ran:?}");
}

#[tokio::test]
async fn the_probe_gets_past_the_login() {
    let crashes =
        APP.replace("<button>Join", "<input type=\"password\" aria-label=\"Password\" /><button disabled>Join");
    let ran = product(&crashes.replace("{note.day}", "{note.date.year}"), NOTES)
        .run(&["probe", "app", "--actions", "30"])
        .await;
    assert_eq!((ran.code, &ran.json["findings"][0]["kind"]), (1, &json!("crash")), "{ran:?}");
}

#[tokio::test]
async fn a_killed_preview_leaves_no_postgres_and_loses_no_row() {
    let product = product(APP, "create table log (id int); grant all on log to anon");
    let client = vibeproof_http::client().no_proxy().build().unwrap();
    let (mut process, url) = preview(&product).await;
    client
        .post(format!("{url}rest/v1/log"))
        .json(&json!({ "id": 7 }))
        .send()
        .await
        .unwrap()
        .error_for_status()
        .unwrap();
    let running = product.folder().join("home/postgres/data/postmaster.pid");
    assert!(running.exists());
    process.kill().await.unwrap();
    crate::tally::until("Postgres to end", async || (!running.exists()).then_some(())).await;
    product.write("app/supabase/migrations/0002_more.sql", "alter table log add note text");
    let (_process, url) = preview(&product).await;
    let rows: Value = client.get(format!("{url}rest/v1/log")).send().await.unwrap().json().await.unwrap();
    assert_eq!(rows, json!([{ "id": 7, "note": null }]));
}

#[tokio::test]
async fn supabase_js_gets_the_documented_answers() {
    let product = product(include_str!("fixtures/supabase/App.tsx"), include_str!("fixtures/supabase/library.sql"));
    product.write("app/calls.js", include_str!("fixtures/supabase/calls.js"));
    let (_process, url) = preview(&product).await;
    let mut visitor = Visitor::at(&url).await;
    visitor.does("- see: Finished").await;
    let text = visitor.page.text().await.unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&text["Finished: ".len()..]).unwrap(),
        json!({ "calls": 153, "wrong": [] })
    );
}
