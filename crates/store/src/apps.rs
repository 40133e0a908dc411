//! Apps: one for each path.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::not_built::NotBuiltColumn;
use crate::queue::Queue;
use crate::{NotBuilt, Result, Status, Store, now};

const SEARCHED_CHARACTERS: usize = 400;
const SEARCHED_WORDS: usize = 6;
const LONGEST_PAGE: i64 = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, sqlx::FromRow, ToSchema)]
pub struct App {
    /// One DNS label, which gives the app its host name.
    pub id: String,
    pub path: String,
    pub title: String,
    pub request: String,
    /// That of the version shown.
    #[sqlx(try_from = "String")]
    pub status: Status,
    /// The version shown.
    pub version: Option<i64>,
    pub score: Option<f64>,
    /// What was asked for and the status does not cover.
    #[serde(default)]
    #[sqlx(try_from = "NotBuiltColumn")]
    pub not_built: Vec<NotBuilt>,
    /// A blob's hash.
    pub thumbnail: Option<String>,
    #[sqlx(try_from = "Flag")]
    pub shared: bool,
    pub active_run: Option<String>,
    /// Its last run waits for a person to approve or comment.
    #[serde(default)]
    #[sqlx(try_from = "Flag")]
    pub awaits_review: bool,
    pub created_at: i64,
    pub updated_at: i64,
}

macro_rules! select_apps {
    ($rest:literal) => {
        sqlx::query_as(concat!(
            "SELECT *, (SELECT COUNT(*) FROM runs WHERE app = apps.id AND state = 'awaiting_review') AS awaits_review
             FROM apps ",
            $rest
        ))
    };
}

/// The two databases have no boolean type in common.
struct Flag(i64);

impl sqlx::Type<sqlx::Any> for Flag {
    fn type_info() -> sqlx::any::AnyTypeInfo {
        <i64 as sqlx::Type<sqlx::Any>>::type_info()
    }
}

impl<'r> sqlx::Decode<'r, sqlx::Any> for Flag {
    fn decode(value: sqlx::any::AnyValueRef<'r>) -> std::result::Result<Self, sqlx::error::BoxDynError> {
        <i64 as sqlx::Decode<sqlx::Any>>::decode(value).map(Self)
    }
}

impl From<Flag> for bool {
    fn from(flag: Flag) -> Self {
        flag.0 != 0
    }
}

pub struct NewApp<'a> {
    pub id: &'a str,
    pub path: &'a str,
    pub title: &'a str,
    pub request: &'a str,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct AppQuery {
    /// Words to find, in any order, in the path, the title or the start of the request.
    pub search: String,
    pub offset: i64,
    pub limit: i64,
}

impl Default for AppQuery {
    fn default() -> Self {
        Self { search: String::new(), offset: 0, limit: 24 }
    }
}

impl Store {
    /// Adds the app unless its path is taken, and returns the app at that path.
    pub async fn ensure_app(&self, new: NewApp<'_>) -> Result<App> {
        let words = format!("{} {} {}", new.path, new.title, new.request).to_lowercase();
        sqlx::query(
            "INSERT INTO apps (id, path, title, request, search, status, shared, created_at, updated_at)
             VALUES ($1, $2, $3, $4, $5, 'empty', 0, $6, $6) ON CONFLICT DO NOTHING",
        )
        .bind(new.id)
        .bind(new.path)
        .bind(new.title)
        .bind(new.request)
        .bind(words.chars().take(SEARCHED_CHARACTERS).collect::<String>())
        .bind(now())
        .execute(&self.pool)
        .await?;
        Ok(select_apps!("WHERE path = $1").bind(new.path).fetch_one(&self.pool).await?)
    }

    /// Finds an app by its id or its path.
    pub async fn app(&self, name: &str) -> Result<Option<App>> {
        let query = select_apps!("WHERE id = $1 OR path = $1 ORDER BY id = $1 DESC");
        Ok(query.bind(name).fetch_optional(&self.pool).await?)
    }

    /// Newest first.
    pub async fn apps(&self, query: &AppQuery) -> Result<Vec<App>> {
        let text = query.search.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let words = text.split_whitespace().map(|word| word.trim_start_matches("/create/").trim_matches('/'));
        let select = select_apps!(
            "WHERE search LIKE $1 ESCAPE '!' AND search LIKE $2 ESCAPE '!' AND search LIKE $3 ESCAPE '!'
               AND search LIKE $4 ESCAPE '!' AND search LIKE $5 ESCAPE '!' AND search LIKE $6 ESCAPE '!'
             ORDER BY updated_at DESC, id DESC LIMIT $7 OFFSET $8"
        );
        let words = words.chain(std::iter::repeat("")).take(SEARCHED_WORDS);
        let select = words.fold(select, |select, word| select.bind(format!("%{word}%")));
        let page = select.bind(query.limit.clamp(1, LONGEST_PAGE)).bind(query.offset.max(0));
        Ok(page.fetch_all(&self.pool).await?)
    }

    pub async fn set_title(&self, app: &str, title: &str) -> Result<()> {
        let update = sqlx::query("UPDATE apps SET title = $2, search = search || $3 WHERE id = $1 AND title <> $2");
        update.bind(app).bind(title).bind(format!(" {}", title.to_lowercase())).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn set_shared(&self, app: &str, shared: bool) -> Result<()> {
        let update = sqlx::query("UPDATE apps SET shared = $2 WHERE id = $1");
        update.bind(app).bind(i64::from(shared)).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes the app with its versions, its runs, the documents under its id, and the files that no other app uses.
    /// Its calls stay, for their cost.
    pub async fn delete_app(&self, app: &str) -> Result<()> {
        let (mut transaction, _) = self.lock_for_write().await?;
        let calls = sqlx::query_as::<_, (String, String)>(
            "SELECT id, body FROM calls WHERE body IS NOT NULL AND run IN (SELECT id FROM runs WHERE app = $1)",
        );
        for (id, body) in calls.bind(app).fetch_all(&mut *transaction).await? {
            let update = sqlx::query("UPDATE calls SET body = $2 WHERE id = $1");
            update.bind(id).bind(without_app_text(&body)?).execute(&mut *transaction).await?;
        }
        for delete in ["DELETE FROM apps WHERE id = $1", "DELETE FROM documents WHERE id = $1"] {
            sqlx::query(delete).bind(app).execute(&mut *transaction).await?;
        }
        sqlx::query("DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM blob_uses WHERE blob_uses.hash = blobs.hash)")
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// The runs of all apps that exist.
    pub async fn run_ids(&self) -> Result<BTreeSet<String>> {
        Ok(sqlx::query_scalar("SELECT id FROM runs").fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// Empties SQLite's write-ahead log, which still holds the rows that were deleted.
    pub async fn truncate_log(&self) -> Result<()> {
        if let Queue::Sqlite(pool) = &self.queue {
            sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(pool).await?;
        }
        Ok(())
    }
}

/// A provider's error can quote the prompt, and the key of a lesson's call quotes the fault.
fn without_app_text(call: &str) -> Result<String> {
    let mut call: Value = serde_json::from_str(call)?;
    if let Some(Value::String(failure)) = call.get_mut("failure") {
        *failure = "the cause was deleted with the app".into();
    }
    if let Some(Value::String(slot)) = call.get_mut("slot") {
        slot.truncate(slot.find(':').unwrap_or(slot.len()));
    }
    Ok(call.to_string())
}
