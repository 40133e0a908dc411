//! What an earlier version stored still opens, whole. A new format adds a file here, and changes none.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vibeproof_engine::{Event, Job, RunOutcome, StoredCall, Version, VersionBody};

fn assert_holds(read: &Value, stored: &Value, place: &str) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(name, it)| assert_holds(&read[name], it, name)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, it)| assert_holds(&read[index], it, place)),
        _ => assert_eq!(read, stored, "{place}"),
    }
}

fn opens_whole<T: Serialize + DeserializeOwned>(stored: &Value) {
    let read: T = serde_json::from_value(stored.clone()).unwrap();
    assert_holds(&serde_json::to_value(read).unwrap(), stored, "");
}

#[test]
fn the_records_of_format_1_open() {
    let stored: Value = serde_json::from_str(include_str!("format-1.json")).unwrap();
    opens_whole::<Job>(&stored["job"]);
    opens_whole::<RunOutcome>(&stored["outcome"]);
    opens_whole::<VersionBody>(&stored["version"]);
    let mut sent = stored["version"].clone();
    let head = json!({ "app": "a", "number": 1, "run": "r", "label": "", "status": "runs", "created_at": 0 });
    sent.as_object_mut().unwrap().extend(head.as_object().unwrap().clone());
    opens_whole::<Version>(&sent);
    opens_whole::<Vec<Event>>(&stored["events"]);
    opens_whole::<StoredCall>(&stored["call"]);
}
