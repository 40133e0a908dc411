//! The owner's view of the data: browsing, correcting, adding, deleting and exporting.

use futures::TryStreamExt;
use serde_json::{Value, json};
use vibeproof_backend::table_editor::{CellChange, DataRow, RowDeletion, RowQuery, TableEditor, TableError};
use vibeproof_backend::{Backend, Cluster};

use crate::{backend, sign_up};

const STUDIO: &str = include_str!("studio.sql");

async fn open(sql: &str, table: &str) -> (Backend, TableEditor) {
    let backend = backend(&Cluster::temporary().await.unwrap(), sql).await;
    let editor = backend.table_editor(table).unwrap();
    (backend, editor)
}

async fn add(editor: &TableEditor, values: Value) -> Result<DataRow, TableError> {
    editor.add(&serde_json::from_value(json!({ "values": values })).unwrap()).await
}

fn change(row: &DataRow, column: &str, was: Option<&str>, value: Option<&str>) -> CellChange {
    CellChange { key: row.key.clone(), column: column.into(), was: was.map(Into::into), value: value.map(Into::into) }
}

fn deletion(row: &DataRow, dry_run: bool, others: u32) -> RowDeletion {
    RowDeletion { key: row.key.clone(), revision: row.revision.clone(), dry_run, others }
}

async fn rows(editor: &TableEditor, query: Value) -> Vec<DataRow> {
    editor.rows(&serde_json::from_value(query).unwrap()).await.unwrap().rows
}

async fn csv(editor: &TableEditor) -> String {
    editor.csv().await.unwrap().try_collect().await.unwrap()
}

#[tokio::test]
async fn every_value_comes_back_exactly() {
    let long = "é".repeat(1500);
    let values = [
        ("int8", "9223372036854775807"),
        ("numeric", "12345678901234567890.12345678900"),
        ("float8", "0.30000000000000004"),
        ("json", r#"{"b": 9007199254740993,  "a": 1.10}"#),
        ("jsonb", "null"),
        ("text[]", r#"{"a,b",NULL,"","NULL"}"#),
        ("timestamptz", "2030-03-31 01:30:00.123456+00"),
        ("bytea", r"\x00ff"),
        ("text", ""),
        ("text", " it's \\ \"x\"\r\n😀 "),
        ("text", &long),
    ];
    let name = |index: usize| format!("c \"{index}");
    let columns = values.iter().enumerate().map(|(index, (kind, _))| format!("\"c \"\"{index}\" {kind}"));
    let sql = format!("create table \"Odd one\" ({}, id serial primary key)", Vec::from_iter(columns).join(", "));
    let (_backend, editor) = open(&sql, "public.Odd one").await;
    let row = add(&editor, json!({})).await.unwrap();
    for (index, (_, value)) in values.iter().enumerate() {
        let stored = editor.correct(&change(&row, &name(index), None, Some(value))).await.unwrap();
        assert_eq!(stored.cells[index].as_deref(), Some(*value));
        let listed = &rows(&editor, json!({ "sort": name(index) })).await[0];
        assert_eq!(listed.cut.contains(&index), *value == long);
        assert_eq!(rows(&editor, json!({ "key": row.key })).await[0].cells, stored.cells);
        let cleared = editor.correct(&change(&row, &name(index), Some(value), None)).await.unwrap();
        assert_eq!(cleared.cells, row.cells);
    }
}

#[tokio::test]
async fn a_stale_row_is_neither_overwritten_nor_deleted() {
    for key in ["", ", primary key (a, b)"] {
        let (_backend, editor) = open(&format!("create table log (a int, b date, note text{key})"), "public.log").await;
        let seen = add(&editor, json!({ "a": "1", "b": "2030-01-01", "note": "old" })).await.unwrap();
        let other = add(&editor, json!({ "a": "1", "b": "2030-01-02", "note": "old" })).await.unwrap();
        let newer = editor.correct(&change(&seen, "note", Some("old"), Some("newer"))).await.unwrap();
        let late = editor.correct(&change(&seen, "note", Some("old"), Some("late"))).await;
        assert!(matches!(late, Err(TableError::Stale(_))), "{late:?}");
        assert!(matches!(editor.delete(&deletion(&seen, false, 0)).await, Err(TableError::Stale(_))));
        assert_eq!(rows(&editor, json!({ "search": "NEWER" })).await[0].cells, newer.cells);
        assert_eq!(editor.delete(&deletion(&newer, false, 0)).await.unwrap(), []);
        assert_eq!(Vec::from_iter(rows(&editor, json!({})).await.into_iter().map(|row| row.cells)), [other.cells]);
    }
}

#[tokio::test]
async fn a_refusal_names_the_column_or_the_rule() {
    let sql = "create type size as enum ('small', 'large');
        create table rooms (id int primary key);
        create table desks (id int generated always as identity, code varchar(3) not null default 'a', seats int2 check (seats > 0),
          size size, day date, room int references rooms, note text, unique (code, day));
        create function guard() returns trigger language plpgsql as $$ begin
          if new.note = 'closed' then raise 'The office is closed'; end if; return new; end $$;
        create trigger guard before insert on desks for each row execute function guard();
        insert into rooms values (1); insert into desks (day, room) values ('2030-01-01', 1);";
    let (backend, editor) = open(sql, "public.desks").await;
    for (values, words) in [
        (json!({ "code": null }), "“code” needs a value"),
        (json!({ "code": "long", "seats": "2" }), "too long for “code”"),
        (json!({ "day": "2030-01-02", "seats": "two" }), "“seats” must be a whole number"),
        (json!({ "seats": "70000" }), "too large for “seats”"),
        (json!({ "seats": "0" }), "a rule that seats > 0"),
        (json!({ "size": "huge" }), "one of small, large"),
        (json!({ "day": "2030-02-30" }), "“day” must be a date"),
        (json!({ "day": "2030-01-01" }), "another row has the same “code” and “day”"),
        (json!({ "room": "2" }), "“room” must point to a row that exists in “rooms”"),
        (json!({ "note": "closed" }), "The office is closed"),
        (json!({ "note": "a\0b" }), "NUL"),
        (json!({ "id": "5" }), "filled in by the database"),
        (json!({ "colour": "red" }), "no column “colour”"),
    ] {
        let result = add(&editor, values).await;
        assert!(matches!(&result, Err(TableError::Refused(cause)) if cause.contains(words)), "{words}: {result:?}");
    }
    assert_eq!(editor.rows(&RowQuery::default()).await.unwrap().total, 1);
    let rooms = backend.table_editor("public.rooms").unwrap();
    let kept = rooms.delete(&deletion(&rows(&rooms, json!({})).await[0], true, 0)).await.unwrap_err();
    assert!(kept.to_string().contains("“desks” still point to this one"), "{kept}");
    assert!(matches!(
        rooms.rows(&RowQuery { key: Some("[\"x\"]".into()), ..Default::default() }).await,
        Err(TableError::Refused(_))
    ));
}

#[tokio::test]
async fn a_deletion_says_what_it_takes_along_and_takes_no_more() {
    let sql = "create table lists (id int primary key);
        create table items (id serial primary key, list int references lists on delete cascade);
        create table marks (item int references items on delete cascade);
        create table pins (list int references lists on delete set null);
        insert into lists values (1), (2); insert into items (list) values (1), (1), (2);
        insert into marks values (1), (3); insert into pins values (1);";
    let (backend, editor) = open(sql, "public.lists").await;
    let list = &rows(&editor, json!({})).await[0];
    let effect = |table, deleted, changed| json!({ "table": table, "deleted": deleted, "changed": changed });
    for _ in 0..2 {
        let effects = editor.delete(&deletion(list, true, 0)).await.unwrap();
        assert_eq!(json!(effects), json!([effect("items", 2, 0), effect("marks", 1, 0), effect("pins", 0, 1)]));
    }
    add(&backend.table_editor("public.items").unwrap(), json!({ "list": "1" })).await.unwrap();
    assert!(matches!(editor.delete(&deletion(list, false, 3)).await, Err(TableError::Stale(_))));
    editor.delete(&deletion(list, false, 4)).await.unwrap();
    let counts = Vec::from_iter(backend.data_overview().await.unwrap().tables.iter().map(|table| table.rows));
    assert_eq!(counts, [1, 1, 1, 1, 0, 0, 0]);
}

#[tokio::test]
async fn people_are_shown_by_address_and_their_secrets_are_not() {
    let (backend, notes) = open(STUDIO, "public.notes").await;
    assert!(backend.data_overview().await.unwrap().next_account_is_admin);
    for name in ["zoe", "ada"] {
        let id = &sign_up(&backend, name).await["user"]["id"];
        add(&notes, json!({ "owner_id": id, "body": "=1+1" })).await.unwrap();
    }
    assert!(!backend.data_overview().await.unwrap().next_account_is_admin);
    let owners =
        async |query| Vec::from_iter(rows(&notes, query).await.iter().map(|row| row.labels[1].clone().unwrap()));
    assert_eq!(owners(json!({ "sort": "owner_id" })).await, ["ada@example.com", "zoe@example.com"]);
    assert_eq!(owners(json!({ "search": "Zoe@" })).await, ["zoe@example.com"]);
    assert!(owners(json!({ "search": "%" })).await.is_empty());
    let [zoe] = &notes.choices("owner_id", "zoe").await.unwrap()[..] else { panic!() };
    let start = "\u{feff}\"id\",\"owner_id\",\"owner_id (email)\",\"body\"\r\n";
    assert!(csv(&notes).await.starts_with(&format!("{start}1,\"{}\",\"zoe@example.com\",\"'=1+1\"\r\n", zoe.value)));

    let accounts = backend.table_editor("auth.users").unwrap();
    let listed = rows(&accounts, json!({})).await;
    assert!(!(json!(listed).to_string() + &csv(&accounts).await).contains("argon2"));
    assert!(rows(&accounts, json!({ "search": "argon2" })).await.is_empty());
    assert!(accounts.rows(&RowQuery { sort: Some("encrypted_password".into()), ..Default::default() }).await.is_err());
    assert!(accounts.correct(&change(&listed[0], "email", Some("ada@example.com"), None)).await.is_err());
    assert!(backend.table_editor("auth.refresh_tokens").is_err());
    let effects = accounts.delete(&deletion(&listed[0], false, 1)).await.unwrap();
    assert_eq!(json!(effects), json!([{ "table": "profiles", "deleted": 1, "changed": 0 }]));
}

#[tokio::test]
async fn pages_and_the_export_have_each_row_once() {
    let sql = "create table log (id int primary key, kind int); insert into log select n, n % 3 from generate_series(1, 1200) n";
    let (backend, editor) = open(sql, "public.log").await;
    assert!(!backend.data_overview().await.unwrap().next_account_is_admin);
    let mut ids = Vec::new();
    for offset in (0..1200).step_by(200) {
        let page = rows(&editor, json!({ "sort": "kind", "descending": true, "offset": offset, "limit": 999 })).await;
        ids.extend(page.iter().map(|row| row.cells[0].as_ref().unwrap().parse::<i32>().unwrap()));
    }
    let mut expected = Vec::from_iter(1..=1200);
    let lines = String::from_iter(expected.iter().map(|id| format!("{id},{}\r\n", id % 3)));
    assert_eq!(csv(&editor).await, format!("\u{feff}\"id\",\"kind\"\r\n{lines}"));
    expected.sort_by_key(|id| (-(id % 3), -id));
    assert_eq!(ids, expected);
}
