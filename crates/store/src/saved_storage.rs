//! Copies of what people typed into an app.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::json::parse_all;
use crate::{Result, Store, now};

/// An app's localStorage at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SavedStorage {
    pub id: String,
    /// The version that wrote it.
    pub version: i64,
    pub created_at: i64,
    pub entries: BTreeMap<String, String>,
}

impl Store {
    /// Saving what the newest copy holds already adds nothing.
    pub async fn save_storage(
        &self,
        app: &str,
        version: i64,
        entries: BTreeMap<String, String>,
    ) -> Result<SavedStorage> {
        if let Some(same) = self.saved_storage(app, 1).await?.pop().filter(|newest| newest.entries == entries) {
            return Ok(same);
        }
        let saved = SavedStorage { id: uuid::Uuid::now_v7().to_string(), version, created_at: now(), entries };
        sqlx::query("INSERT INTO saved_storage VALUES ($1, $2, $3, $4, $5)")
            .bind(&saved.id)
            .bind(app)
            .bind(version)
            .bind(saved.created_at)
            .bind(serde_json::to_string(&saved)?)
            .execute(&self.pool)
            .await?;
        Ok(saved)
    }

    /// Newest first.
    pub async fn saved_storage(&self, app: &str, limit: i64) -> Result<Vec<SavedStorage>> {
        let select = sqlx::query_scalar(
            "SELECT body FROM saved_storage WHERE app = $1 ORDER BY created_at DESC, id DESC LIMIT $2",
        );
        parse_all(select.bind(app).bind(limit).fetch_all(&self.pool).await?)
    }
}
