//! Copies of what people typed into an app, and which of them are kept.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;
use utoipa::ToSchema;

use crate::{Result, Store, now};

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;
/// Pairs of a period in milliseconds and a count: the last autosave of that many recent periods is kept.
const RETENTION: [(i64, usize); 6] =
    [(MINUTE, 3), (10 * MINUTE, 3), (60 * MINUTE, 4), (DAY, 7), (7 * DAY, 4), (30 * DAY, 6)];
/// This many of the newest autosaves are kept, and as many copies from before a loss.
const NEWEST_KEPT: usize = 5;

/// Why a copy is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StorageKind {
    /// It is pruned as it ages.
    #[default]
    Autosave,
    /// The next copy was less than half its size. The latest few are kept.
    BeforeLoss,
    /// It is never pruned: the last before a change of version, or one that a person saved or replaced.
    Pinned,
    /// A version that cannot read it was restored. It comes back with a version that can.
    SetAside,
    /// It has come back, and the studio has yet to load it into the app.
    Pending,
}

impl StorageKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Autosave => "autosave",
            Self::BeforeLoss => "before_loss",
            Self::Pinned => "pinned",
            Self::SetAside => "set_aside",
            Self::Pending => "pending",
        }
    }

    fn parse(name: String) -> Result<Self> {
        Ok(serde_json::from_value(name.into())?)
    }
}

/// An app's localStorage at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SavedStorage {
    pub id: String,
    /// Greater for each later copy of the app.
    #[serde(default)]
    pub seq: i64,
    #[serde(default)]
    pub kind: StorageKind,
    /// The version that wrote it.
    pub version: i64,
    pub created_at: i64,
    pub entries: BTreeMap<String, String>,
}

/// Which copies to list, newest first.
#[derive(Clone, Copy, Debug)]
pub struct StorageQuery {
    pub limit: i64,
    /// Only those with a lower `seq`.
    pub before: Option<i64>,
    pub kind: Option<StorageKind>,
}

impl StorageQuery {
    pub const NEWEST: Self = Self { limit: 1, before: None, kind: None };

    pub fn all(kind: StorageKind) -> Self {
        Self { limit: i64::MAX, before: None, kind: Some(kind) }
    }
}

impl Store {
    /// Adds a copy and prunes the older ones. Saving what the newest copy holds already adds nothing.
    pub async fn save_storage(
        &self,
        app: &str,
        version: i64,
        entries: BTreeMap<String, String>,
    ) -> Result<SavedStorage> {
        let (mut transaction, _) = self.lock_for_write().await?;
        for pending in select(&mut transaction, app, StorageQuery::all(StorageKind::Pending)).await? {
            if pending.entries == entries {
                set_kind(&mut transaction, &pending.id, StorageKind::Pinned).await?;
            }
        }
        let mut newest = select(&mut transaction, app, StorageQuery::NEWEST).await?.pop();
        if let Some(last) = newest.as_mut().filter(|last| last.kind == StorageKind::Autosave) {
            if last.version != version {
                last.kind = StorageKind::Pinned;
            } else if size(&entries) < size(&last.entries) / 2 {
                last.kind = StorageKind::BeforeLoss;
            }
            set_kind(&mut transaction, &last.id, last.kind).await?;
        }
        let saved = match newest {
            Some(same) if same.entries == entries => same,
            newest => {
                let (id, seq) = (uuid::Uuid::now_v7().to_string(), newest.map_or(1, |last| last.seq + 1));
                let saved = SavedStorage { id, seq, kind: StorageKind::Autosave, version, created_at: now(), entries };
                insert(&mut transaction, app, &saved).await?;
                prune(&mut transaction, app).await?;
                saved
            }
        };
        transaction.commit().await?;
        Ok(saved)
    }

    pub async fn saved_storage(&self, app: &str, query: StorageQuery) -> Result<Vec<SavedStorage>> {
        select(&mut *self.pool.acquire().await?, app, query).await
    }

    /// The data that the app has now, or will have as soon as the studio opens it.
    pub async fn current_storage(&self, app: &str) -> Result<Option<SavedStorage>> {
        let pending = StorageQuery { kind: Some(StorageKind::Pending), ..StorageQuery::NEWEST };
        match self.saved_storage(app, pending).await?.pop() {
            None => Ok(self.saved_storage(app, StorageQuery::NEWEST).await?.pop()),
            pending => Ok(pending),
        }
    }

    pub async fn set_storage_kind(&self, copy: &str, kind: StorageKind) -> Result<()> {
        set_kind(&mut *self.pool.acquire().await?, copy, kind).await
    }

    /// Keeps a copy from being pruned.
    pub async fn pin_storage(&self, copy: &SavedStorage) -> Result<()> {
        match copy.kind {
            StorageKind::Autosave | StorageKind::BeforeLoss => {
                self.set_storage_kind(&copy.id, StorageKind::Pinned).await
            }
            _ => Ok(()),
        }
    }
}

fn size(entries: &BTreeMap<String, String>) -> usize {
    entries.values().map(String::len).sum()
}

async fn select(connection: &mut AnyConnection, app: &str, query: StorageQuery) -> Result<Vec<SavedStorage>> {
    let select = sqlx::query_as::<_, (i64, String, String)>(
        "SELECT seq, kind, body FROM saved_storage WHERE app = $1 AND seq < $2 AND ($3 = '' OR kind = $3)
         ORDER BY seq DESC LIMIT $4",
    );
    let (before, kind) = (query.before.unwrap_or(i64::MAX), query.kind.map_or("", StorageKind::as_str));
    let rows = select.bind(app).bind(before).bind(kind).bind(query.limit).fetch_all(connection).await?;
    let read = |(seq, kind, body): (i64, String, String)| {
        Ok(SavedStorage { seq, kind: StorageKind::parse(kind)?, ..serde_json::from_str(&body)? })
    };
    rows.into_iter().map(read).collect()
}

async fn insert(connection: &mut AnyConnection, app: &str, saved: &SavedStorage) -> Result<()> {
    sqlx::query("INSERT INTO saved_storage VALUES ($1, $2, $3, $4, $5, $6, $7)")
        .bind(&saved.id)
        .bind(app)
        .bind(saved.version)
        .bind(saved.created_at)
        .bind(serde_json::to_string(saved)?)
        .bind(saved.seq)
        .bind(saved.kind.as_str())
        .execute(connection)
        .await?;
    Ok(())
}

async fn set_kind(connection: &mut AnyConnection, copy: &str, kind: StorageKind) -> Result<()> {
    let update = sqlx::query("UPDATE saved_storage SET kind = $2 WHERE id = $1 AND kind <> $2");
    update.bind(copy).bind(kind.as_str()).execute(connection).await?;
    Ok(())
}

async fn prune(connection: &mut AnyConnection, app: &str) -> Result<()> {
    let select = sqlx::query_as::<_, (i64, i64, String)>(
        "SELECT seq, created_at, kind FROM saved_storage WHERE app = $1 ORDER BY seq DESC",
    );
    let rows = select.bind(app).fetch_all(&mut *connection).await?;
    let heads =
        rows.into_iter().map(|(seq, created_at, kind)| Ok(Head { seq, created_at, kind: StorageKind::parse(kind)? }));
    for seq in expired(&heads.collect::<Result<Vec<_>>>()?) {
        let delete = sqlx::query("DELETE FROM saved_storage WHERE app = $1 AND seq = $2");
        delete.bind(app).bind(seq).execute(&mut *connection).await?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Head {
    seq: i64,
    created_at: i64,
    kind: StorageKind,
}

/// The copies to delete, of those given newest first. Only periods that have a copy count, so a pause expires nothing.
fn expired(heads: &[Head]) -> Vec<i64> {
    let before_losses = heads.iter().filter(|head| head.kind == StorageKind::BeforeLoss).take(NEWEST_KEPT);
    let mut kept: BTreeSet<i64> = heads.iter().take(NEWEST_KEPT).chain(before_losses).map(|head| head.seq).collect();
    for (period, count) in RETENTION {
        let periods = heads.chunk_by(|one, other| one.created_at / period == other.created_at / period);
        kept.extend(periods.take(count).map(|copies| copies[0].seq));
    }
    let prunable = heads.iter().filter(|head| matches!(head.kind, StorageKind::Autosave | StorageKind::BeforeLoss));
    prunable.map(|head| head.seq).filter(|seq| !kept.contains(seq)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times of the autosaves that are left, newest first, when each save prunes.
    fn left_of(times: impl IntoIterator<Item = i64>) -> Vec<i64> {
        let mut heads: Vec<Head> = Vec::new();
        for (seq, created_at) in (1..).zip(times) {
            heads.insert(0, Head { seq, created_at, kind: StorageKind::Autosave });
            let gone = expired(&heads);
            heads.retain(|head| !gone.contains(&head.seq));
        }
        heads.iter().map(|head| head.created_at).collect()
    }

    #[test]
    fn a_year_of_saves_leaves_a_few_of_every_age() {
        let end = 365 * DAY;
        let left = left_of((0..end).step_by(47 * MINUTE as usize));
        assert!(left.len() <= 32, "{}", left.len());
        for age in [DAY / 24, DAY, 7 * DAY, 60 * DAY] {
            assert!(left.iter().any(|time| (age..3 * age).contains(&(end - time))), "{age}");
        }
    }

    #[test]
    fn the_last_copy_of_a_session_outlasts_a_long_pause_and_much_typing() {
        let session = |start: i64| (0..2000).map(move |save| start + save * 2000);
        assert!(left_of(session(0).chain(session(400 * DAY))).contains(&(1999 * 2000)));
    }

    #[test]
    fn a_clock_that_is_set_back_does_not_expire_the_newest() {
        let left = left_of((0..50).map(|save| 9 * DAY + save).chain(0..50));
        assert_eq!(left, [49, 48, 47, 46, 45, 9 * DAY + 49]);
    }
}
