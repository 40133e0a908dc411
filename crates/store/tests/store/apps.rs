//! Apps, versions, files and documents.

use vibeproof_store::*;

use crate::{add_app, add_version};

on_both!(
    search_takes_its_text_literally,
    a_slot_saved_again_is_the_same_version,
    deleting_an_app_keeps_the_files_of_others,
    concurrent_changes_to_a_document_all_count,
);

async fn search_takes_its_text_literally(store: Store) {
    add_app(&store, "tips", "Add 15% for Übung").await;
    add_app(&store, "timer", "15 minutes").await;
    for (search, expected) in
        [("15%", &["tips"][..]), ("ÜBUNG", &["tips"]), ("t_", &[]), ("' OR 1=1 --", &[]), ("15", &["timer", "tips"])]
    {
        let found = store.apps(&AppQuery { search: search.into(), ..AppQuery::default() }).await.unwrap();
        let mut ids: Vec<&str> = found.iter().map(|app| app.id.as_str()).collect();
        ids.sort_unstable();
        assert_eq!(ids, expected, "{search}");
    }
}

async fn a_slot_saved_again_is_the_same_version(store: Store) {
    add_app(&store, "clock", "").await;
    assert_eq!(add_version(&store, "clock", "first", Status::Unchecked).await, 1);
    assert!(store.show_version("clock", 1).await.unwrap());
    assert_eq!(add_version(&store, "clock", "fix", Status::Broken).await, 2);
    assert_eq!(add_version(&store, "clock", "first", Status::Runs).await, 1);
    assert!(!store.show_version("clock", 3).await.unwrap());

    let app = store.app("tools/clock").await.unwrap().unwrap();
    assert_eq!((app.version, app.status, app.score), (Some(1), Status::Runs, Some(71.5)));
    assert_eq!(store.versions("clock").await.unwrap().len(), 2);
}

async fn deleting_an_app_keeps_the_files_of_others(store: Store) {
    add_app(&store, "old", "").await;
    add_app(&store, "new", "").await;
    store.put_files("old", vec![("react.js", b"shared"), ("App.tsx", b"own")]).await.unwrap();
    let manifest = store.put_files("new", vec![("react.js", b"shared"), ("empty.css", b"")]).await.unwrap();
    store.delete_app("old").await.unwrap();

    assert_eq!(store.app("old").await.unwrap(), None);
    assert_eq!(store.blob(&hash(b"own")).await.unwrap(), None);
    let files = store.files(&manifest).await.unwrap();
    assert_eq!(files, [("react.js".into(), "shared".into()), ("empty.css".into(), "".into())].into());
}

async fn concurrent_changes_to_a_document_all_count(store: Store) {
    let add_one = |_| store.change_document("note", "a", |helps: &mut Option<u32>| *helps.get_or_insert(0) += 1);
    futures::future::try_join_all((0..20).map(add_one)).await.unwrap();
    assert_eq!(store.document("note", "a").await.unwrap(), Some(20));

    let seen = store.changes::<u32>("note", 0).await.unwrap().revision;
    store.change_document("note", "a", |helps: &mut Option<u32>| *helps = None).await.unwrap();
    assert_eq!(store.changes::<u32>("note", seen).await.unwrap().documents, [("a".into(), None)]);
}
