//! Versions are chosen and placed as npm would.

use serde_json::json;
use vibeproof_packages::PackageError;

use crate::registry::{Mock, ranges};

#[tokio::test]
async fn a_conflict_is_nested_but_a_peer_is_shared() {
    let mock = Mock::start().await;
    for version in ["1.0.0", "1.10.0", "1.9.0", "2.0.0"] {
        mock.publish("shared", version, json!({}));
    }
    mock.publish("old", "1.0.0", json!({ "dependencies": { "shared": "^1" } }));
    let peers = json!({ "shared": "^1", "absent": "*" });
    mock.publish(
        "plugin",
        "1.0.0",
        json!({ "peerDependencies": peers, "peerDependenciesMeta": { "absent": { "optional": true } } }),
    );
    let wanted = ranges([("old", "*"), ("plugin", "latest"), ("shared", "2"), ("alias", "npm:shared@1.9.0")]);
    let tree = mock.packages().resolve(&wanted, None).await.unwrap();
    let root = mock.packages().install(&tree, &Vec::from_iter(wanted.into_keys())).await.unwrap();

    let version = |place: &str| fs_err::read_to_string(root.join(format!("node_modules/{place}/index.js"))).ok();
    let places = ["shared", "old/node_modules/shared", "plugin/node_modules/shared", "alias"];
    assert_eq!(places.map(version), [Some("2.0.0".into()), Some("1.10.0".into()), None, Some("1.9.0".into())]);
}

#[tokio::test]
async fn a_lock_file_pins_versions_but_never_addresses_or_paths() {
    let mock = Mock::start().await;
    let mut pinned = mock.publish("a", "1.0.0", json!({}));
    pinned["resolved"] = "file:///elsewhere.tgz".into();
    mock.publish("a", "1.5.0", json!({}));
    let stale = mock.publish("b", "1.0.0", json!({}));
    mock.publish("b", "2.0.0", json!({}));
    let lock = json!({ "packages": { "node_modules/a": pinned, "node_modules/b": stale, "node_modules/../c": stale } });

    let tree = mock.packages().resolve(&ranges([("a", "^1"), ("b", "^2")]), Some(&lock.to_string())).await.unwrap();
    assert_eq!(Vec::from_iter(tree.dependencies()), [("a", "1.0.0"), ("b", "2.0.0")]);
    assert_eq!(tree.version("../c"), None);
    mock.packages().install(&tree, &["a".into()]).await.unwrap();
    assert_eq!(mock.state().requests, ["/b", "/a/-/a-1.0.0.tgz"]);
}

#[tokio::test]
async fn optional_packages_come_unless_they_are_native_or_absent() {
    let mock = Mock::start().await;
    mock.publish("a", "1.0.0", json!({ "optionalDependencies": { "plain": "2", "native": "3", "absent": "1" } }));
    mock.publish("plain", "2.0.0", json!({}));
    mock.publish("native", "3.0.0", json!({ "os": ["linux"] }));
    let tree = mock.packages().resolve(&ranges([("a", "1")]), None).await.unwrap();
    let root = mock.packages().install(&tree, &["a".into()]).await.unwrap();
    assert_eq!(["plain", "native"].map(|name| root.join("node_modules").join(name).exists()), [true, false]);
}

#[tokio::test]
async fn an_override_replaces_what_a_package_asks_for() {
    let mock = Mock::start().await;
    mock.publish("a", "1.0.0", json!({ "dependencies": { "b": "^1" } }));
    mock.publish("b", "1.0.0", json!({}));
    mock.publish("b", "2.0.0", json!({}));
    for (overrides, expected) in [(json!({}), "1.0.0"), (json!({ "a": { "b": "2" } }), "2.0.0")] {
        let tree = mock.packages().resolve_overridden(&ranges([("a", "1")]), None, &overrides).await.unwrap();
        assert_eq!(tree.version("b"), Some(expected));
    }
}

#[tokio::test]
async fn a_release_at_its_own_address_with_only_a_shasum_is_fetched_and_verified() {
    let mock = Mock::start().await;
    mock.publish("a", "1.0.0", json!({}));
    mock.make_unusual("a", "1.0.0");
    let tree = mock.packages().resolve(&ranges([("a", "1")]), None).await.unwrap();
    mock.state().mood = crate::registry::Mood::Tampering;
    assert!(matches!(mock.packages().install(&tree, &["a".into()]).await, Err(PackageError::Integrity(_))));
    mock.state().mood = crate::registry::Mood::Honest;
    assert!(mock.packages().install(&tree, &["a".into()]).await.unwrap().join("node_modules/a/index.js").exists());
}

#[tokio::test]
async fn what_cannot_be_had_is_named() {
    let mock = Mock::start().await;
    mock.publish("a", "1.0.0", json!({}));
    let error = async |name, range| mock.packages().resolve(&ranges([(name, range)]), None).await.unwrap_err();
    assert!(matches!(error("a", "^3").await, PackageError::NotFound(what) if what == "a@^3"));
    assert!(matches!(error("nothing", "1").await, PackageError::NotFound(what) if what == "nothing@1"));
    assert!(matches!(error("../a", "1").await, PackageError::BadName(_)));
    for range in ["github:me/a", "file:../a", "me/a", "workspace:*"] {
        assert!(matches!(error("a", range).await, PackageError::NotOnRegistry { .. }), "{range}");
    }
}

#[tokio::test]
async fn a_named_package_joins_the_catalogue_and_shares_its_react() {
    let mock = Mock::start().await;
    mock.publish("dial", "1.0.0", json!({ "peerDependencies": { "react": "^17" } }));
    let tree = mock.packages().catalogue_with(&ranges([("dial", "latest")])).await.unwrap();
    assert_eq!(tree.dependencies().count(), vibeproof_packages::catalogue().count() + 1);
    assert!(tree.version("tailwindcss").is_some());
    assert_eq!(mock.state().requests, ["/dial"]);
}
