//! An app's SQL and tokens reach that app alone, and meet limits.

use serde_json::{Value, json};
use vibeproof_backend::{BackendError, Cluster};

use crate::databases::open;
use crate::{backend, migrations, send, token};

#[tokio::test]
async fn a_migration_cannot_leave_its_database() {
    let (cluster, folder) = (Cluster::temporary().await.unwrap(), tempfile::tempdir().unwrap());
    let database = open(&cluster, "app", &[""]).await.unwrap().database;
    let file = folder.path().join("file");
    for sql in [
        "select pg_read_file('PG_VERSION')".into(),
        format!("copy (select 1) to '{}'", file.display()),
        "copy (select 1) to program 'true'".into(),
        "select lo_import('PG_VERSION')".into(),
        "set role postgres".into(),
        "create role helper login".into(),
        "alter role current_user superuser".into(),
        "select * from pg_authid".into(),
        "create extension dblink".into(),
        "create extension tablefunc".into(),
        "drop event trigger vibeproof_extensions".into(),
        "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'postgres'".into(),
        "create function f() returns int language c as 'libc', 'getpid'".into(),
    ] {
        assert!(matches!(database.migrate(&migrations(&["", &sql]), false).await, Err(BackendError::Sql(_))), "{sql}");
    }
    open(&cluster, "other", &[""]).await.unwrap();
    let reachable =
        "select datname::text from pg_database where datallowconn and has_database_privilege(oid, 'connect')";
    assert_eq!(sqlx::query_scalar::<_, String>(reachable).fetch_all(database.pool()).await.unwrap(), [database.name()]);
    database
        .migrate(&migrations(&["", "create extension pg_trgm; select gen_salt('bf'), uuid_generate_v4()"]), false)
        .await
        .unwrap();
}

#[tokio::test]
async fn one_apps_token_is_no_good_in_another() {
    let cluster = Cluster::temporary().await.unwrap();
    let (one, other) = (backend(&cluster, "").await, backend(&cluster, "create table notes (id int)").await);
    let (_, refusal) = send(&other, &token(&one, "ada").await, "GET /rest/v1/notes", Value::Null).await;
    assert_eq!(refusal["code"], "PGRST301");
}

#[tokio::test]
async fn a_runaway_query_and_a_huge_body_are_refused() {
    let sql = "create function nap() returns void language sql return pg_sleep(600);
        create function stubborn() returns void language plpgsql as $$
        begin loop begin perform pg_sleep(600); exception when query_canceled then end; end loop; end $$";
    let backend = backend(&Cluster::temporary().await.unwrap(), sql).await;
    let call = async |name| send(&backend, "", &format!("POST /rest/v1/rpc/{name}"), json!({})).await;
    let (nap, stubborn) = tokio::join!(call("nap"), call("stubborn"));
    assert_eq!((nap.1["code"].as_str(), stubborn.0), (Some("57014"), 504));
    assert_eq!(send(&backend, "", "POST /rest/v1/rpc/nap", "x".repeat(6 << 20).into()).await.0, 413);
    let (_, unsupported) = send(&backend, "", "POST /auth/v1/otp", json!({})).await;
    assert!(unsupported["msg"].as_str().unwrap().contains("does not support POST /auth/v1/otp"));
}
