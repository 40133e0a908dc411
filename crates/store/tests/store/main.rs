//! The store and the queue. Each test runs on SQLite and on Postgres.

mod postgres;

use std::sync::LazyLock;

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use vibeproof_store::*;

use crate::postgres::Postgres;

/// Makes two tests of each `async fn name(store: Store)`.
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                super::$name(crate::sqlite_store(folder.path()).await).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn postgres() {
                super::$name(crate::postgres_store().await).await;
            }
        }
    )*};
}

mod apps;
mod runs;
mod saved_storage;
mod spending;

async fn sqlite_store(folder: &std::path::Path) -> Store {
    Store::open(&Location::Sqlite(folder.join("odd name?#%.db"))).await.unwrap()
}

async fn postgres_store() -> Store {
    static SERVER: LazyLock<Postgres> = LazyLock::new(Postgres::start);
    let name = format!("test_{}", uuid::Uuid::new_v4().simple());
    let mut connection = PgConnection::connect(&SERVER.url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await.unwrap();
    Store::open(&Location::Postgres(format!("{}?dbname={name}", SERVER.url))).await.unwrap()
}

async fn add_app(store: &Store, id: &str, request: &str) -> App {
    store.ensure_app(NewApp { id, path: &format!("tools/{id}"), title: id, request }).await.unwrap()
}

async fn add_run(store: &Store, app: &str) -> String {
    add_app(store, app, app).await;
    match store.queue_run(app, &json!({}), None, false, 100).await.unwrap() {
        Admission::Admitted(run) => run,
        other => panic!("{other:?}"),
    }
}

async fn add_version(store: &Store, app: &str, slot: &str, status: Status) -> i64 {
    let body = &json!({ "slot": slot });
    let not_built = &[vibeproof_store::NotBuilt { asked: "Ring me".into(), reason: slot.into(), instead: "".into() }];
    let new =
        NewVersion { app, run: app, slot, label: "First", status, score: Some(71.5), not_built, thumbnail: None, body };
    store.save_version(&new).await.unwrap()
}

#[tokio::test]
async fn everything_moves_from_sqlite_to_postgres() {
    let folder = tempfile::tempdir().unwrap();
    let (from, into) = (sqlite_store(folder.path()).await, postgres_store().await);
    let run = add_run(&from, "clock").await;
    add_app(&from, "unbuilt", "It has no version and no score").await;
    let lease = from.claim(&run).await.unwrap().unwrap();
    from.show_version("clock", add_version(&from, "clock", "1", Status::Runs).await).await.unwrap();
    let hash = from.put_blob("clock", &[0, 159, 255]).await.unwrap();
    from.save_storage("clock", 1, [("k".into(), "v".into())].into()).await.unwrap();
    let Reservation::Granted { call } = from.reserve(&run, 0.5, Caps::default()).await.unwrap() else { panic!() };
    from.settle(&call, 0.25, &"call", Some((&run, "generate", &"reply"))).await.unwrap();
    from.change_document("note", "a", |note| *note = Some(1)).await.unwrap();
    from.finish(&lease, RunState::Done, &"outcome", &json!({ "type": "finished" })).await.unwrap();

    let counts = from.copy_into(&into).await.unwrap();
    assert!(counts.iter().all(|(_, rows)| *rows > 0), "{counts:?}");
    assert_eq!(into.apps(&AppQuery::default()).await.unwrap(), from.apps(&AppQuery::default()).await.unwrap());
    assert_eq!(into.version::<Value>("clock", 1).await.unwrap(), from.version("clock", 1).await.unwrap());
    assert_eq!(into.run::<Value, Value>(&run).await.unwrap(), from.run(&run).await.unwrap());
    assert_eq!(into.blob(&hash).await.unwrap().unwrap(), [0, 159, 255][..]);

    let seen = into.changes::<i32>("note", 0).await.unwrap().revision;
    into.change_document("note", "b", |note| *note = Some(2)).await.unwrap();
    assert_eq!(into.changes("note", seen).await.unwrap().documents, [("b".into(), Some(2))]);
    assert!(matches!(from.copy_into(&into).await, Err(StoreError::NotEmpty)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_outlives_a_restart_of_postgres() {
    let mut server = Postgres::start();
    let store = Store::open(&Location::Postgres(server.url.clone())).await.unwrap();
    let mut worker = runs::Worker::start(&store);
    store.enqueue("before").await.unwrap();
    worker.receives("before").await;
    server.restart();
    store.enqueue("after").await.unwrap();
    worker.receives("after").await;
    worker.close().await;
}
