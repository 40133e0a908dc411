//! JSON kept in text columns.

use serde::de::DeserializeOwned;

use crate::Result;

pub fn parse_optional<T: DeserializeOwned>(text: Option<String>) -> Result<Option<T>> {
    Ok(text.as_deref().map(serde_json::from_str).transpose()?)
}

pub fn parse_all<T: DeserializeOwned>(texts: Vec<String>) -> Result<Vec<T>> {
    texts.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
}
