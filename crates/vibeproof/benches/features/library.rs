//! Reading a data folder that has been in use for a long time.

use serde_json::Value;

use crate::client::{Client, Operation};
use crate::product::Product;
use crate::seeding::{self, APPS, NOTES};
use crate::table::{Cell, Interface, SIZES, Table};

struct Reading {
    feature: &'static str,
    command: &'static [&'static str],
    path: &'static str,
    /// Whether the answer is right for a folder of this size.
    is_right: fn(&Value, usize) -> bool,
}

const READINGS: [Reading; 5] = [
    Reading {
        feature: "list apps",
        command: &["apps"],
        path: "apps?limit=50",
        is_right: |answer, _| length(answer, "apps") == 50,
    },
    Reading {
        feature: "search apps",
        command: &["apps", "number 777 for"],
        path: "apps?search=number+777+for",
        // Each word may stand anywhere, so 19 of the numbers below 10,000 match.
        is_right: |answer, size| length(answer, "apps") == if size == 1 { 1 } else { 19 },
    },
    Reading {
        feature: "read an app",
        command: &["stats", "tools/tracker-777"],
        path: "apps/tools%2Ftracker-777",
        is_right: |answer, _| length(answer, "versions") == seeding::VERSIONS,
    },
    Reading {
        feature: "stats",
        command: &["stats"],
        path: "stats",
        is_right: |answer, size| answer["total"]["runs"] == APPS * size,
    },
    Reading {
        feature: "list notes",
        command: &["notes", "list"],
        path: "notes",
        is_right: |answer, size| length(answer, "notes") >= NOTES * size,
    },
];

/// Of the list that an answer is, or has under this name.
fn length(answer: &Value, name: &str) -> usize {
    answer.get(name).unwrap_or(answer).as_array().map_or(0, Vec::len)
}

pub async fn measure(table: &mut Table) {
    let interfaces = [Interface::Cli, Interface::Http];
    if !READINGS.iter().any(|reading| interfaces.iter().any(|interface| table.wants(reading.feature, *interface))) {
        return;
    }
    let (product, mut filled) = (Product::new(), 0);
    for size in SIZES {
        seeding::grow(&product, filled, size).await;
        filled = size;
        for interface in interfaces {
            let mut client = Client::of(&product, interface).await;
            for Reading { feature, command, path, is_right } in READINGS {
                let read = async |_| {
                    let operation = Operation { command, request: (path, None), ..Operation::default() };
                    let (sample, answer) = client.time(operation).await;
                    let answer = serde_json::from_slice(&answer).unwrap();
                    assert!(is_right(&answer, size), "{feature}: {answer}");
                    sample
                };
                table.sample(Cell { feature, interface, size }, read).await;
            }
        }
    }
}
