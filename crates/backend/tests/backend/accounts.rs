//! Passwords, tokens and the reset of a password, under a clock that the test sets.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use vibeproof_backend::Cluster;

use crate::{PASSWORD, backend, send, sign_up, token};

const SIGN_IN: &str = "POST /auth/v1/token?grant_type=password";
const REFRESH: &str = "POST /auth/v1/token?grant_type=refresh_token";
const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn a_password_is_hashed_and_guessing_it_is_limited() {
    let backend = backend(&Cluster::temporary().await.unwrap(), "").await;
    sign_up(&backend, "ada").await;
    let stored = sqlx::query_scalar::<_, String>("select encrypted_password from auth.users");
    assert!(stored.fetch_one(backend.database().pool()).await.unwrap().starts_with("$argon2id$"));
    let sign_in = async |password| {
        send(&backend, "", SIGN_IN, json!({ "email": "ada@example.com", "password": password })).await.0
    };
    for _ in 0..10 {
        assert_eq!(sign_in("a guess").await, 400);
    }
    assert_eq!(sign_in(PASSWORD).await, 429);
    backend.clock().set(SystemTime::now() + HOUR);
    assert_eq!(sign_in(PASSWORD).await, 200);
}

#[tokio::test]
async fn a_token_expires_and_a_refresh_token_that_is_used_again_ends_its_session() {
    let backend = backend(&Cluster::temporary().await.unwrap(), "").await;
    let first = sign_up(&backend, "ada").await;
    backend.clock().set(SystemTime::now() + 2 * HOUR);
    assert_eq!(send(&backend, first["access_token"].as_str().unwrap(), "GET /auth/v1/user", Value::Null).await.0, 403);
    let refresh =
        async |session: &Value| send(&backend, "", REFRESH, json!({ "refresh_token": session["refresh_token"] })).await;
    let (_, second) = refresh(&first).await;
    assert_eq!(refresh(&first).await.1["refresh_token"], second["refresh_token"], "a second tab gets the same one");
    let (_, third) = refresh(&second).await;
    backend.clock().set(SystemTime::now() + 3 * HOUR);
    assert_eq!(refresh(&first).await.1["error_code"], "refresh_token_already_used");
    assert_eq!(refresh(&third).await.0, 400);
}

#[tokio::test]
async fn a_reset_link_signs_in_once_and_stays_in_the_app() {
    let backend = backend(&Cluster::temporary().await.unwrap(), "").await;
    sign_up(&backend, "ada").await;
    for name in ["ada", "nobody"] {
        let ask = "POST /auth/v1/recover?redirect_to=https://other.example/reset";
        assert_eq!(send(&backend, "", ask, json!({ "email": format!("{name}@example.com") })).await, (200, json!({})));
    }
    let [vibeproof_backend::Mail { body: mail, .. }] = &backend.take_mail().await.unwrap()[..] else {
        panic!("not one mail")
    };
    let link = format!("GET {}", mail.lines().find_map(|line| line.strip_prefix("http://app.localhost")).unwrap());
    for wanted in ["/reset#type=recovery&access_token=", "/reset#type=recovery&error=access_denied"] {
        let (_, location) = send(&backend, "", &link, Value::Null).await;
        assert!(location.as_str().unwrap().starts_with(wanted), "{location}");
    }
}

#[tokio::test]
async fn now_follows_the_clock_in_defaults_and_in_security_definer_functions() {
    let sql = "create table log (id int, at timestamptz default now()); grant all on log to authenticated;
        create function today() returns date language sql security definer return CURRENT_DATE";
    let backend = backend(&Cluster::temporary().await.unwrap(), sql).await;
    backend.clock().set(SystemTime::UNIX_EPOCH + Duration::from_secs(1_970_301_600));
    let ada = token(&backend, "ada").await;
    for id in [1, 2] {
        send(&backend, &ada, "POST /rest/v1/log", json!({ "id": id })).await;
    }
    let (_, rows) = send(&backend, &ada, "GET /rest/v1/log?select=id,at::date&order=at.desc", Value::Null).await;
    assert_eq!(rows, json!([{ "id": 2, "at": "2032-06-08" }, { "id": 1, "at": "2032-06-08" }]));
    assert_eq!(send(&backend, &ada, "POST /rest/v1/rpc/today", json!({})).await.1, "2032-06-08");
}
