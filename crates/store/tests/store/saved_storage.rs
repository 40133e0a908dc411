//! Copies of an app's storage.

use std::collections::BTreeMap;

use sqlx::migrate::Migrator;
use vibeproof_store::*;

use crate::add_app;

on_both!(
    typing_after_a_loss_keeps_the_good_copies_and_prunes_the_rest,
    a_pending_copy_is_current_until_it_is_saved_back
);

const ALL: StorageQuery = StorageQuery { limit: 1000, before: None, kind: None };

fn rows(text: impl ToString) -> BTreeMap<String, String> {
    [("rows".into(), text.to_string())].into()
}

async fn typing_after_a_loss_keeps_the_good_copies_and_prunes_the_rest(store: Store) {
    add_app(&store, "diary", "").await;
    let of_version_1 = store.save_storage("diary", 1, rows("first")).await.unwrap();
    let before_the_loss = store.save_storage("diary", 2, rows("long ".repeat(50))).await.unwrap();
    for save in 10..70 {
        store.save_storage("diary", 2, rows(save)).await.unwrap();
    }
    let left = store.saved_storage("diary", ALL).await.unwrap();
    assert!(left.len() <= 10 && left.is_sorted_by_key(|copy| -copy.seq), "{left:?}");
    assert_eq!(left[0].entries, rows(69));
    let oldest = store.saved_storage("diary", StorageQuery { before: Some(3), ..ALL }).await.unwrap();
    let oldest: Vec<_> = oldest.into_iter().map(|copy| (copy.id, copy.kind)).collect();
    assert_eq!(oldest, [(before_the_loss.id, StorageKind::BeforeLoss), (of_version_1.id, StorageKind::Pinned)]);
}

async fn a_pending_copy_is_current_until_it_is_saved_back(store: Store) {
    add_app(&store, "diary", "").await;
    let current = async || store.current_storage("diary").await.unwrap().unwrap().entries;
    let pending = store.save_storage("diary", 1, rows("merged")).await.unwrap();
    store.set_storage_kind(&pending.id, StorageKind::Pending).await.unwrap();
    store.save_storage("diary", 1, rows("stale")).await.unwrap();
    assert_eq!(current().await, rows("merged"));
    store.save_storage("diary", 1, rows("merged")).await.unwrap();
    store.save_storage("diary", 1, rows("later")).await.unwrap();
    assert_eq!(current().await, rows("later"));
}

#[tokio::test]
async fn copies_of_the_first_schema_open_in_order_and_are_never_pruned() {
    let folder = tempfile::tempdir().unwrap();
    let (file, migrations) = (folder.path().join("old.db"), folder.path().join("migrations"));
    std::fs::create_dir(&migrations).unwrap();
    std::fs::write(migrations.join("0001_tables.sql"), include_str!("../../migrations/0001_tables.sql")).unwrap();
    let pool = sqlx::SqlitePool::connect(&format!("sqlite:{}?mode=rwc", file.display())).await.unwrap();
    let mut migrator = Migrator::new(migrations).await.unwrap();
    migrator.dangerous_set_table_name("vibeproof_migrations");
    migrator.run(&pool).await.unwrap();
    let app = "INSERT INTO apps VALUES ('diary', 'diary', '', '', 'runs', 1, NULL, NULL, 0, NULL, 0, 0, '')";
    sqlx::query(app).execute(&pool).await.unwrap();
    // They were saved by a clock that was far ahead.
    let times: Vec<i64> = (0..30).rev().map(|save| 9_000_000_000_000 + save).collect();
    for time in &times {
        let body =
            serde_json::json!({ "id": time.to_string(), "version": 1, "created_at": time, "entries": rows(time) });
        let insert = sqlx::query("INSERT INTO saved_storage VALUES ($1, 'diary', 1, $2, $3)");
        insert.bind(time.to_string()).bind(time).bind(body.to_string()).execute(&pool).await.unwrap();
    }
    pool.close().await;

    let store = Store::open(&Location::Sqlite(file)).await.unwrap();
    store.save_storage("diary", 1, rows("newest")).await.unwrap();
    let listed: Vec<_> =
        store.saved_storage("diary", ALL).await.unwrap().into_iter().map(|copy| copy.entries).collect();
    assert_eq!(listed, [rows("newest")].into_iter().chain(times.iter().map(rows)).collect::<Vec<_>>());
}
