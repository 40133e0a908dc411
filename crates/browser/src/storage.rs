//! What a page has stored: enough to carry a login to another page.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// All cookies, and the storage of the app's own origin. It can hold credentials, so `Debug` shows only counts.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    /// As the DevTools protocol gives them.
    pub cookies: Vec<Value>,
    pub local: BTreeMap<String, String>,
    pub session: BTreeMap<String, String>,
    /// IndexedDB, with each record as JSON.
    pub databases: Vec<Value>,
}

impl StorageState {
    pub fn is_empty(&self) -> bool {
        self.cookies.is_empty() && !self.has_origin_data()
    }

    pub(crate) fn has_origin_data(&self) -> bool {
        !(self.local.is_empty() && self.session.is_empty() && self.databases.is_empty())
    }
}

impl std::fmt::Debug for StorageState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StorageState")
            .field("cookies", &self.cookies.len())
            .field("local", &self.local.len())
            .field("session", &self.session.len())
            .field("databases", &self.databases.len())
            .finish()
    }
}
