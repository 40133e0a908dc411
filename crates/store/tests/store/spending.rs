//! Caps and paid answers.

use futures::future::join_all;
use serde_json::{Value, json};
use sqlx::{AnyConnection, Connection};
use vibeproof_store::*;

use crate::add_run;

on_both!(
    concurrent_calls_cannot_pass_a_cap,
    a_settled_call_counts_at_its_cost_even_after_its_app_is_gone,
    an_open_call_is_settled_at_its_cost_so_far,
    the_highest_overrun_is_kept_for_each_model,
);

async fn reserve(store: &Store, run: &str, worst_usd: f64) -> Reservation {
    store.reserve(run, worst_usd, Caps { run_usd: 2.0, day_usd: 3.0 }).await.unwrap()
}

async fn begin_call(store: &Store, run: &str, worst_usd: f64) -> String {
    match reserve(store, run, worst_usd).await {
        Reservation::Granted { call } => call,
        refused => panic!("{refused:?}"),
    }
}

async fn concurrent_calls_cannot_pass_a_cap(store: Store) {
    let answers = join_all((0..10).map(|_| reserve(&store, "run", 0.5))).await;
    let refused = Reservation::Refused { cap: Cap::Run, spent_usd: 2.0 };
    assert_eq!(answers.iter().filter(|answer| **answer == refused).count(), 6);
    begin_call(&store, "run", 0.0).await;
}

async fn a_settled_call_counts_at_its_cost_even_after_its_app_is_gone(store: Store) {
    let run = add_run(&store, "clock").await;
    let call = begin_call(&store, &run, 0.9).await;
    store.settle(&call, 0.25, &0.25, Some((&run, "generate", &"reply\0"))).await.unwrap();
    store.put_journal_entry(&run, "generate", &"late").await.unwrap();
    assert_eq!(store.journal_entry::<String>(&run, "generate").await.unwrap().unwrap(), "reply\0");
    for usd in [0.5, 1.0] {
        store.set_remote_cost(&run, usd, &usd).await.unwrap();
    }

    store.delete_app("clock").await.unwrap();
    assert_eq!(store.calls_of::<f64>(&run).await.unwrap(), [0.25, 1.0]);
    let refused = Reservation::Refused { cap: Cap::Day, spent_usd: 1.25 };
    assert_eq!(reserve(&store, "other", 2.0).await, refused);
}

async fn an_open_call_is_settled_at_its_cost_so_far(store: Store) {
    let (killed, ended) = (begin_call(&store, "run", 1.0).await, begin_call(&store, "run", 1.0).await);
    store.renew_reservation(&killed, 0.25, &0.25).await.unwrap();
    assert!(store.calls_of::<f64>("run").await.unwrap().is_empty());

    store.settle::<()>(&ended, 0.5, &0.5, None).await.unwrap();
    store.renew_reservation(&ended, 0.125, &0.125).await.unwrap();
    store.settle_open_calls("run").await.unwrap();
    assert_eq!(store.calls_of::<f64>("run").await.unwrap(), [0.25, 0.5]);
    assert_eq!(reserve(&store, "run", 2.0).await, Reservation::Refused { cap: Cap::Run, spent_usd: 0.75 });
}

async fn the_highest_overrun_is_kept_for_each_model(store: Store) {
    for usd in [0.5, 1.25, 0.75] {
        store.add_overrun("proxy", usd).await.unwrap();
    }
    assert_eq!(store.highest_overrun("proxy").await.unwrap(), 1.25);
    assert_eq!(store.highest_overrun("other").await.unwrap(), 0.0);
}

/// Opens a database that has only the first migration, with an interrupted call and a run that a remote did.
async fn old_spending_is_settled(url: &str, location: Location) {
    sqlx::any::install_default_drivers();
    let mut old = AnyConnection::connect(url).await.unwrap();
    let mut migrator = sqlx::migrate!();
    migrator.dangerous_set_table_name("vibeproof_migrations");
    migrator.migrations.to_mut().truncate(1);
    migrator.run(&mut old).await.unwrap();
    let rows = r#"INSERT INTO apps VALUES ('a', 'a', '', '', 'empty', NULL, NULL, NULL, 0, NULL, 1, 1, '');
        INSERT INTO runs VALUES ('r', 'a', 'done', '', 0, 0, 2, '{}', NULL), ('s', 'a', 'done', '', 0, 0, 3, '{}', NULL);
        INSERT INTO answers VALUES ('r', 'remote/outcome', '{"cost_usd":0.5,"estimated":true,"finished":null}'),
            ('s', 'remote/outcome', '{"cost_usd":0.25000000000000006,"estimated":false,"finished":null}'),
            ('s', 'plan', '{"spec":"Not a number"}');
        INSERT INTO calls VALUES ('c', 'r', 1, 0.625, NULL)"#;
    sqlx::raw_sql(rows).execute(&mut old).await.unwrap();
    old.close().await.unwrap();

    let store = Store::open(&location).await.unwrap();
    let calls = store.calls_since::<Value>(0).await.unwrap();
    let figures = calls.iter().map(|(_, _, call)| json!([call["model"], call["cost_usd"], call["estimated"]]));
    assert_eq!(
        figures.collect::<Value>(),
        json!([["unknown", 0.0625, true], ["remote", 0.5, true], ["remote", 0.25, false]])
    );
    assert!(matches!(reserve(&store, "r", 2.0).await, Reservation::Refused { spent_usd: 0.5625, .. }));
}

#[tokio::test(flavor = "multi_thread")]
async fn old_spending_is_settled_in_both_databases() {
    let (folder, postgres) = (tempfile::tempdir().unwrap(), crate::postgres::Postgres::start());
    let file = folder.path().join("old.db");
    old_spending_is_settled(&format!("sqlite://{}?mode=rwc", file.display()), Location::Sqlite(file)).await;
    old_spending_is_settled(&postgres.url, Location::Postgres(postgres.url.clone())).await;
}
