//! Every version of every app, and which one is shown.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};
use utoipa::ToSchema;

use crate::not_built::NotBuiltColumn;
use crate::{NotBuilt, Result, Status, Store, now};

/// What a list of versions shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, FromRow, ToSchema)]
pub struct VersionHead {
    pub app: String,
    pub number: i64,
    pub run: String,
    pub label: String,
    #[sqlx(try_from = "String")]
    pub status: Status,
    pub score: Option<f64>,
    /// What was asked for and the status does not cover.
    #[serde(default)]
    #[sqlx(try_from = "NotBuiltColumn")]
    pub not_built: Vec<NotBuilt>,
    pub thumbnail: Option<String>,
    pub created_at: i64,
}

pub struct NewVersion<'a, B> {
    pub app: &'a str,
    pub run: &'a str,
    /// The journal key. Saving under the same key of a run again updates that version.
    pub slot: &'a str,
    pub label: &'a str,
    pub status: Status,
    pub score: Option<f64>,
    pub not_built: &'a [NotBuilt],
    pub thumbnail: Option<&'a str>,
    pub body: &'a B,
}

impl Store {
    /// Returns the version's number.
    pub async fn save_version<B: Serialize>(&self, new: &NewVersion<'_, B>) -> Result<i64> {
        let not_built = serde_json::to_string(new.not_built)?;
        let (mut transaction, _) = self.lock_for_write().await?;
        let number = sqlx::query_scalar(
            "INSERT INTO versions (app, number, run, slot, label, status, score, thumbnail, created_at, body, not_built)
             VALUES ($1, (SELECT COALESCE(MAX(number), 0) + 1 FROM versions WHERE app = $1),
                 $2, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (run, slot) DO UPDATE SET status = $5, score = $6, thumbnail = $7, body = $9, not_built = $10
             RETURNING number",
        )
        .bind(new.app)
        .bind(new.run)
        .bind(new.slot)
        .bind(new.label)
        .bind(new.status.as_str())
        .bind(new.score)
        .bind(new.thumbnail)
        .bind(now())
        .bind(serde_json::to_string(new.body)?)
        .bind(&not_built)
        .fetch_one(&mut *transaction)
        .await?;
        // The app's row duplicates these columns of the version that it shows.
        sqlx::query(
            "UPDATE apps SET status = $3, score = $4, thumbnail = $5, not_built = $6 WHERE id = $1 AND version = $2",
        )
        .bind(new.app)
        .bind(number)
        .bind(new.status.as_str())
        .bind(new.score)
        .bind(new.thumbnail)
        .bind(&not_built)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(number)
    }

    /// Makes this the version that the app shows. False when there is no such version.
    pub async fn show_version(&self, app: &str, number: i64) -> Result<bool> {
        let update = sqlx::query(
            "UPDATE apps SET version = v.number, status = v.status, score = v.score, thumbnail = v.thumbnail,
                 not_built = v.not_built, updated_at = $3
             FROM versions v WHERE apps.id = $1 AND v.app = $1 AND v.number = $2",
        );
        Ok(update.bind(app).bind(number).bind(now()).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Oldest first.
    pub async fn versions(&self, app: &str) -> Result<Vec<VersionHead>> {
        let select = sqlx::query_as(
            "SELECT app, number, run, label, status, score, not_built, thumbnail, created_at FROM versions
             WHERE app = $1 ORDER BY number",
        );
        Ok(select.bind(app).fetch_all(&self.pool).await?)
    }

    pub async fn version<B: DeserializeOwned>(&self, app: &str, number: i64) -> Result<Option<(VersionHead, B)>> {
        let select = sqlx::query("SELECT * FROM versions WHERE app = $1 AND number = $2").bind(app).bind(number);
        select.fetch_optional(&self.pool).await?.as_ref().map(whole).transpose()
    }

    /// Oldest first.
    pub async fn versions_of_run<B: DeserializeOwned>(&self, run: &str) -> Result<Vec<(VersionHead, B)>> {
        let select = sqlx::query("SELECT * FROM versions WHERE run = $1 ORDER BY number").bind(run);
        select.fetch_all(&self.pool).await?.iter().map(whole).collect()
    }
}

fn whole<B: DeserializeOwned>(row: &AnyRow) -> Result<(VersionHead, B)> {
    Ok((VersionHead::from_row(row)?, serde_json::from_str(row.try_get("body")?)?))
}
