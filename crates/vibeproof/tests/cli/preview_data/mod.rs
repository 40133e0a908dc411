//! The data of apps with a back end in the studio: it outlives edits, restores and crashes, and stays in its app.

mod edits;
mod isolation;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use vibeproof_model::scripted::Answer;

use crate::studio::served::Served;

const NOTES: &str =
    "create table notes (id int primary key generated always as identity, body text not null, tag text);
alter table notes enable row level security;
grant select, insert on notes to anon, authenticated;
create policy reads on notes for select using (true);
create policy adds on notes for insert with check (true);
alter publication supabase_realtime add table notes;";

/// A page that only has this heading, and migrations by their numbers.
fn app(heading: &str, migrations: &[(u32, &str)]) -> Answer {
    reply(
        &format!("export default function App() {{ return <main><h1>{heading}</h1><p>Notes for all</p></main>; }}"),
        migrations,
    )
}

fn reply(page: &str, migrations: &[(u32, &str)]) -> Answer {
    let file = |(number, sql): &(u32, &str)| format!("```sql supabase/migrations/{number:04}_notes.sql\n{sql}\n```\n");
    Answer::text(format!("```tsx App.tsx\n{page}\n```\n{}", migrations.iter().map(file).collect::<String>()))
}

/// `line` is such as `GET /rest/v1/notes`, and `label` starts the app's host name.
fn to_app(served: &Served, label: &str, line: &str) -> RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    served.request(method.parse().unwrap(), path).header("host", format!("{label}.vibeproof.localhost:{}", served.port))
}

fn origin(served: &Served, id: &str) -> String {
    format!("http://{id}.vibeproof.localhost:{}", served.port)
}

async fn sign_up(served: &Served, id: &str) -> Value {
    let account = json!({ "email": "ada@example.com", "password": "paper-lantern-42" });
    to_app(served, id, "POST /auth/v1/signup").json(&account).send().await.unwrap().json().await.unwrap()
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

async fn add_note(served: &Served, label: &str, note: Value) {
    assert_eq!(status(to_app(served, label, "POST /rest/v1/notes").json(&note)).await, 201);
}

async fn notes(served: &Served, label: &str) -> Value {
    to_app(served, label, "GET /rest/v1/notes?order=id").send().await.unwrap().json().await.unwrap()
}

/// Follows a run that must reach its goal, and returns its events as text.
async fn run(served: &Served, path: &str, order: Value) -> String {
    let events = served.events(&served.post(path, order).await["run"], "").await;
    let events = Value::from(events);
    assert_eq!(events.as_array().unwrap().last().unwrap()["outcome"]["ending"], "reached", "{events:#}");
    events.to_string()
}

async fn edit(served: &Served, id: &str, instruction: &str) -> String {
    run(served, &format!("apps/{id}/edits"), json!({ "instruction": instruction })).await
}

/// Goes ahead in any case, and returns the warning if there was one.
async fn restore(served: &Served, id: &str, number: u32) -> Option<String> {
    let path = format!("apps/{id}/versions/{number}/restore");
    let response = served.send(Method::POST, &path, None).await;
    if response.status() == 200 {
        return None;
    }
    assert_eq!(response.status(), 428);
    served.post(&format!("{path}?force=true"), json!({})).await;
    response.text().await.ok()
}
