//! The back end against real Postgres. The calls of supabase-js itself are tested through the binary.

mod access;
mod accounts;
mod databases;
mod isolation;
mod table_editor;

use axum::body::Body;
use axum::http::Request;
use serde_json::{Value, json};
use vibeproof_backend::{Backend, Cluster, Migrations};

const PASSWORD: &str = "paper-lantern-42";

fn migrations(texts: &[&str]) -> Migrations {
    let paths: Vec<_> = (1..=texts.len()).map(|number| format!("supabase/migrations/{number:04}_test.sql")).collect();
    Migrations::from_files(paths.iter().map(String::as_str).zip(texts.iter().copied())).unwrap()
}

async fn backend(cluster: &Cluster, sql: &str) -> Backend {
    cluster.template(&migrations(&[sql])).await.unwrap().fresh().await.unwrap()
}

/// `line` is such as `GET /rest/v1/notes`. An empty `token` is a visitor's.
async fn send(backend: &Backend, token: &str, line: &str, body: Value) -> (u16, Value) {
    let (method, path) = line.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(path).header("host", "app.localhost");
    let request = request.header("authorization", format!("Bearer {token}")).header("content-type", "application/json");
    let body = if body.is_null() { Body::empty() } else { body.to_string().into() };
    let response = backend.respond(request.body(body).unwrap()).await;
    let (status, location) = (response.status().as_u16(), response.headers().get("location").cloned());
    let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
    (
        status,
        location.map_or_else(|| serde_json::from_slice(&bytes).unwrap_or_default(), |it| it.to_str().unwrap().into()),
    )
}

async fn sign_up(backend: &Backend, name: &str) -> Value {
    let credentials = json!({ "email": format!("{name}@example.com"), "password": PASSWORD });
    let (status, session) = send(backend, "", "POST /auth/v1/signup", credentials).await;
    assert_eq!(status, 200, "{session}");
    session
}

async fn token(backend: &Backend, name: &str) -> String {
    sign_up(backend, name).await["access_token"].as_str().unwrap().into()
}
