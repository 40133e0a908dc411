//! The cache stays sound, whatever the registry or other processes do.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tar::EntryType;
use vibeproof_packages::{PackageError, Progress, Tree};

use crate::registry::{Mock, Mood, ranges};

async fn one_package() -> (Mock, Tree, [String; 1]) {
    let mock = Mock::start().await;
    mock.publish("@s/a", "1.0.0", json!({}));
    mock.publish("unused", "1.0.1", json!({}));
    let tree = mock.packages().resolve(&ranges([("@s/a", "1"), ("unused", "1")]), None).await.unwrap();
    mock.state().requests.clear();
    (mock, tree, ["@s/a".into()])
}

#[tokio::test]
async fn concurrent_installs_fetch_once_and_then_work_offline() {
    let (mock, tree, names) = one_package().await;
    let handles = [(); 6].map(|()| mock.packages());
    let roots = futures::future::try_join_all(handles.iter().map(|it| it.install(&tree, &names))).await.unwrap();
    assert_eq!(fs_err::read_to_string(roots[0].join("node_modules/@s/a/index.js")).unwrap(), "1.0.0");

    mock.state().mood = Mood::Down;
    let tree = mock.packages().resolve(&ranges([("@s/a", "1"), ("unused", "1")]), None).await.unwrap();
    assert_eq!(mock.packages().install(&tree, &names).await.unwrap(), roots[0]);
    assert_eq!(mock.state().requests, ["/@s/a/-/a-1.0.0.tgz"]);
    let error = mock.packages().install(&tree, &["unused".into()]).await.unwrap_err();
    assert!(matches!(error, PackageError::Network { .. }) && !error.is_bad_request(), "{error}");
}

#[tokio::test]
async fn a_download_that_is_killed_or_tampered_with_leaves_nothing() {
    let (mock, tree, names) = one_package().await;
    let packages = mock.packages();
    mock.state().mood = Mood::Stalling;
    let asked = async {
        while mock.state().requests.is_empty() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        _ = packages.install(&tree, &names) => panic!("half a tarball was taken for a whole one"),
        () = asked => {}
    }
    mock.state().mood = Mood::Tampering;
    assert!(
        matches!(packages.install(&tree, &names).await, Err(PackageError::Integrity(what)) if what == "@s/a@1.0.0")
    );
    assert!(!mock.cache.path().join("tarballs").exists() && !mock.cache.path().join("trees").exists());

    mock.state().mood = Mood::Honest;
    assert!(packages.install(&tree, &names).await.unwrap().join("node_modules/@s/a/index.js").is_file());
}

#[tokio::test]
async fn a_tarball_writes_only_plain_files_in_its_own_folder() {
    let mock = Mock::start().await;
    let files = [
        ("package/../../escaped.js", EntryType::Regular, "x"),
        ("package/link", EntryType::Symlink, ""),
        ("package/kept.js", EntryType::Regular, "x"),
    ];
    mock.publish_files("a", "1.0.0", json!({}), &files);
    let tree = mock.packages().resolve(&ranges([("a", "1")]), None).await.unwrap();
    let root = mock.packages().install(&tree, &["a".into()]).await.unwrap();
    let names = |folder| Vec::from_iter(fs_err::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()));
    assert_eq!(names(root.join("node_modules/a")), ["kept.js"]);
    assert!(names(mock.cache.path().join("scratch")).is_empty());
}

#[tokio::test]
async fn progress_is_reported_only_for_real_work() {
    let (mock, tree, names) = one_package().await;
    let events = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&events);
    let packages = mock.packages().with_progress(move |event| seen.lock().unwrap().push(event));
    for _ in 0..2 {
        packages.install(&tree, &names).await.unwrap();
    }
    let fetching = |package: &str, done| Progress::Fetching { package: package.into(), done, total: 1 };
    assert_eq!(*events.lock().unwrap(), [fetching("", 0), fetching("@s/a", 1), Progress::Idle]);
}

#[tokio::test]
async fn a_package_whose_files_were_emptied_is_unpacked_again() {
    let mock = Mock::start().await;
    mock.publish_files("a", "1.0.0", json!({}), &[("package/package.json", tar::EntryType::Regular, "{}")]);
    let tree = mock.packages().resolve(&ranges([("a", "1")]), None).await.unwrap();
    let manifest = mock.packages().install(&tree, &["a".into()]).await.unwrap().join("node_modules/a/package.json");
    std::fs::write(&manifest, "").unwrap();
    mock.packages().install(&tree, &["a".into()]).await.unwrap();
    assert_eq!(std::fs::read_to_string(manifest).unwrap(), "{}");
}
