//! Edits and restores that meet what people entered.

use serde_json::json;

use super::*;
use crate::studio::visitor::Visitor;
use crate::tally::{Asked, models, product, requests};

const SECRET: &str = "Gate code 4711";

#[tokio::test]
async fn an_edit_is_fixed_until_it_keeps_the_rows_and_no_value_reaches_a_model() {
    let vendor = models([
        app("First", &[(1, NOTES)]),
        app("Rewritten", &[(1, &NOTES.replace("tag text", "tag int"))]),
        app("Cast", &[(1, NOTES), (2, "alter table notes alter tag type int using tag::int;")]),
        app("Dropped", &[(2, "-- removes: notes.tag\nalter table notes drop tag, add label text;")]),
        app("Renamed", &[(2, "alter table notes rename tag to label;")]),
        app("Undeclared", &[(3, "alter table notes drop label;")]),
        app("Declared", &[(3, "-- removes: notes.label\nalter table notes drop label;")]),
    ])
    .await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/notes").await;
    add_note(&served, &id, json!({ "body": "a", "tag": SECRET })).await;

    let events = edit(&served, &id, "Call the tag a label").await;
    assert_eq!(notes(&served, &id).await, json!([{ "id": 1, "body": "a", "label": SECRET }]));
    let asked = requests(&vendor, Asked::Author);
    assert!(asked[2].mentions("was changed, but it has run already") && asked[2].mentions("tag text"));
    assert!(asked[3].mentions("invalid input syntax for type integer"));
    assert!(asked[4].mentions("drops the column notes.tag, with 1 value") && asked[4].mentions("did not ask"));
    assert!(!events.contains("4711") && vendor.requests().iter().all(|request| !request.mentions("4711")));

    let events = edit(&served, &id, "Remove the labels").await;
    assert!(requests(&vendor, Asked::Author)[6].mentions("-- removes: notes.label"));
    assert!(events.contains("As you asked") && events.contains("is kept in the database"), "{events}");
    assert_eq!(notes(&served, &id).await, json!([{ "id": 1, "body": "a" }]));
}

#[tokio::test]
async fn with_no_data_an_edit_is_rehearsed_on_the_samples() {
    let seeded = format!("{NOTES} insert into notes (body) values ('Welcome');");
    let vendor = models([
        app("First", &[(1, &seeded)]),
        app("Emptied", &[(2, "truncate notes;")]),
        app("Kept", &[(2, "select 1;")]),
    ])
    .await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    edit(&served, &served.made("tools/notes").await, "Change the heading").await;
    assert!(requests(&vendor, Asked::Author)[2].mentions("deletes 1 row of notes"));
    assert!(!product.folder().join("home/postgres").exists());
}

#[tokio::test]
async fn rows_outlive_restores_and_a_new_start_and_an_edit_meets_their_history() {
    let vendor = models([
        app("First", &[(1, NOTES)]),
        app("Second", &[(2, "alter table notes rename tag to label;")]),
        app("Third", &[(3, "alter table notes add day date;")]),
        app("Anew", &[(1, &NOTES.replace("tag text", "mood text"))]),
    ])
    .await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/notes").await;
    edit(&served, &id, "Call the tag a label").await;
    add_note(&served, &id, json!({ "body": "a", "label": "b" })).await;

    let warning = restore(&served, &id, 1).await.unwrap();
    assert!(warning.contains("notes.tag is gone") && warning.contains("Every row is kept"), "{warning}");
    assert_eq!(notes(&served, &id).await, json!([{ "id": 1, "body": "a", "label": "b" }]));
    edit(&served, &id, "Add a day").await;
    assert!(requests(&vendor, Asked::Author)[2].mentions("rename tag to label"));
    let rows = json!([{ "id": 1, "body": "a", "label": "b", "day": null }]);
    assert_eq!((restore(&served, &id, 2).await, notes(&served, &id).await), (None, rows.clone()));

    let (session, mut visitor) = (sign_up(&served, &id).await, Visitor::at(&origin(&served, &id)).await);
    visitor.reads::<String>(&format!("localStorage['sb-notes-auth-token'] = {:?}", session.to_string())).await;
    let events = run(&served, "apps", json!({ "request": "tools/notes", "again": true })).await;
    assert!(events.contains("cannot use the data so far"), "{events}");
    assert_eq!(notes(&served, &id).await, json!([]));
    visitor.does("- reload").await;
    let is_signed_out = async || visitor.page.evaluate("localStorage.length === 0").await.ok().filter(|it: &bool| *it);
    crate::tally::until("the old database's session to go", is_signed_out).await;
    assert_eq!((restore(&served, &id, 3).await, notes(&served, &id).await), (None, rows));
}

#[tokio::test]
async fn what_a_browser_stored_stays_when_the_app_gets_a_back_end() {
    let local = r#"import { useState } from "react";
export default function App() {
  const [items, setItems] = useState<string[]>(() => JSON.parse(localStorage.getItem("items") ?? "[]"));
  const [text, setText] = useState("");
  const add = () => { localStorage.setItem("items", JSON.stringify([...items, text])); setItems([...items, text]); };
  return <main><h1>Local</h1><input aria-label="Item" value={text} onChange={(event) => setText(event.target.value)} />
    <button onClick={add}>Keep</button><ul>{items.map((item, at) => <li key={at}>Kept {item}</li>)}</ul></main>;
}"#;
    let erases = r#"localStorage.removeItem("items");
export default function App() { return <main><h1>Erased</h1><p>Notes for all</p></main>; }"#;
    let vendor = models([reply(local, &[]), reply(erases, &[(1, NOTES)]), app("Shared", &[]), app("Later", &[])]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/notes").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does("- fill: { into: Item, text: Buy oat milk }\n- click: Keep\n- see: Kept Buy oat milk").await;
    let copy = json!({ "version": 1, "entries": { "items": r#"["Buy oat milk"]"# } });
    served.send(Method::POST, &format!("apps/{id}/storage"), Some(copy)).await.error_for_status().unwrap();

    assert!(edit(&served, &id, "Share the list").await.contains("stays in that browser"));
    assert!(requests(&vendor, Asked::Author)[2].mentions("loading the app erases items[]"));
    assert!(!edit(&served, &id, "Change the heading").await.contains("stays in that browser"));
    assert_eq!(requests(&vendor, Asked::Author).len(), 4);

    add_note(&served, &id, json!({ "body": "a" })).await;
    assert!(restore(&served, &id, 1).await.unwrap().contains("has no back end"));
    visitor.does("- reload\n- see: Kept Buy oat milk").await;
    assert_eq!((restore(&served, &id, 4).await, &notes(&served, &id).await[0]["body"]), (None, &json!("a")));
}
