//! Migrations, copies, and the life of the Postgres that Vibeproof starts.

use serde_json::{Value, json};
use vibeproof_backend::{BackendError, Cluster, Database, Migrations, SqlFault, Template};

use crate::{migrations, send, token};

const NOTES: &str = "create table notes (body text); grant all on notes to anon, authenticated;";

async fn count(database: &Database) -> i64 {
    sqlx::query_scalar("select count(*) from notes").fetch_one(database.pool()).await.unwrap()
}

fn fault<T>(result: Result<T, BackendError>) -> SqlFault {
    match result {
        Err(BackendError::Sql(fault)) => fault,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("it was taken"),
    }
}

#[tokio::test]
async fn an_error_has_its_file_and_line() {
    let cluster = Cluster::temporary().await.unwrap();
    for (sql, line, words) in [
        ("-- é\ncreate table a (\n  id int,\n  name txet\n);", 4, "\"txet\" does not exist"),
        (
            "select 1;\r\n\r\ninsert into notes values ('a');\r\nalter table notes add id int not null;",
            4,
            "null values",
        ),
    ] {
        let fault = fault(cluster.template(&migrations(&[NOTES, sql])).await);
        assert_eq!((fault.path.as_str(), fault.line), ("supabase/migrations/0002_test.sql", line), "{fault}");
        assert!(fault.message.contains(words), "{fault}");
    }
}

#[tokio::test]
async fn only_an_imported_project_gets_the_old_default_grants() {
    let cluster = Cluster::temporary().await.unwrap();
    let dump = "begin; create extension if not exists \"pg_graphql\" with schema graphql; set search_path = '';
        create table public.notes (id serial); alter table public.notes owner to postgres; commit;";
    for (default_grants, status) in [(false, 401), (true, 201)] {
        let template = cluster.template(&Migrations { default_grants, ..migrations(&[dump]) }).await.unwrap();
        assert_eq!(send(&template.fresh().await.unwrap(), "", "POST /rest/v1/notes", json!({})).await.0, status);
    }
}

#[tokio::test]
async fn each_check_has_its_own_copy_of_what_setup_left() {
    let setup =
        Cluster::temporary().await.unwrap().template(&migrations(&[NOTES])).await.unwrap().fresh().await.unwrap();
    let ada = token(&setup, "ada").await;
    let template = Template::from_backend(&setup).await.unwrap();
    let (one, other) = tokio::try_join!(template.fresh(), template.fresh()).unwrap();
    assert_eq!(send(&one, &ada, "POST /rest/v1/notes", json!({ "body": "a" })).await.0, 201);
    assert_eq!(send(&other, &ada, "GET /rest/v1/notes", Value::Null).await, (200, json!([])));
    assert_eq!(send(&other, &ada, "GET /auth/v1/user", Value::Null).await.0, 200);
}

#[tokio::test]
async fn many_can_join_one_server_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join("postgres");
    let _first = Cluster::durable(&folder).await.unwrap();
    let join = async |_| Cluster::durable(&folder).await?.database_or_new("notes").await;
    futures::future::try_join_all((0..30).map(join)).await.unwrap();
}

#[tokio::test]
async fn durable_data_outlives_its_server_and_migrations_are_append_only() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join("postgres");
    let (first, second) = tokio::try_join!(Cluster::durable(&folder), Cluster::durable(&folder)).unwrap();
    let database = first.database_or_new("notes").await.unwrap();
    database.migrate(&migrations(&[NOTES]), false).await.unwrap();
    sqlx::query("insert into notes values ('kept')").execute(database.pool()).await.unwrap();
    drop((database, first));
    assert_eq!(count(&second.database("notes").await.unwrap().unwrap()).await, 1);
    drop(second);

    let database = Cluster::durable(&folder).await.unwrap().database_or_new("notes").await.unwrap();
    let changed = fault(database.migrate(&migrations(&[&NOTES.replace("body", "words")]), false).await);
    assert!(changed.message.contains("has run already"), "{changed}");
    let (copy, commented) = (database.copy_as("backup").await.unwrap(), format!("-- Notes\r\n{NOTES}"));
    database.migrate(&migrations(&[&commented, "delete from notes"]), false).await.unwrap();
    assert_eq!((count(&database).await, count(&copy).await), (0, 1));
}
