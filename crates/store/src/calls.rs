//! Spending against the caps, and each run's journal.
//!
//! A call's row always holds its cost so far. Its worst case is an expiring reservation, so a call whose process is
//! killed is charged its cost so far once that expires.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;
use utoipa::ToSchema;

use crate::json::{parse_all, parse_optional};
use crate::{LEASE_DURATION, Result, Store, now};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
/// The kind of document that holds an [`Overrun`], by model.
const OVERRUN: &str = "cost-overrun";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub run_usd: f64,
    /// Over the last 24 hours.
    pub day_usd: f64,
}

impl Default for Caps {
    fn default() -> Self {
        Self { run_usd: 2.0, day_usd: 20.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cap {
    Run,
    Day,
}

#[derive(Debug, PartialEq)]
pub enum Reservation {
    Granted { call: String },
    Refused { cap: Cap, spent_usd: f64 },
}

/// A cost that a provider reported above the call's worst case, which shows that the model's price is wrong.
#[derive(Serialize, Deserialize)]
struct Overrun {
    usd: f64,
    at: i64,
}

impl Overrun {
    fn usd_if_recent(&self) -> f64 {
        if self.at > now() - DAY_MS { self.usd } else { 0.0 }
    }
}

fn lease_end() -> i64 {
    now() + LEASE_DURATION.as_millis() as i64
}

impl Store {
    /// Reserves a call's worst-case cost, until it is settled or no longer renewed.
    pub async fn reserve(&self, run: &str, worst_usd: f64, caps: Caps) -> Result<Reservation> {
        let (mut transaction, _) = self.lock_for_write().await?;
        let sums = sqlx::query_as::<_, (Option<f64>, Option<f64>)>(
            "WITH counted AS (
                 SELECT run, at, CASE WHEN reservations.usd > calls.usd THEN reservations.usd ELSE calls.usd END AS usd
                 FROM calls LEFT JOIN reservations ON call_id = id AND expires_at > $3 WHERE run = $1 OR at > $2
             )
             SELECT (SELECT SUM(usd) FROM counted WHERE run = $1), (SELECT SUM(usd) FROM counted WHERE at > $2)",
        );
        let (in_run, in_day) = sums.bind(run).bind(now() - DAY_MS).bind(now()).fetch_one(&mut *transaction).await?;
        for (cap, spent, most) in [(Cap::Run, in_run, caps.run_usd), (Cap::Day, in_day, caps.day_usd)] {
            let spent_usd = spent.unwrap_or_default();
            if worst_usd > 0.0 && spent_usd + worst_usd > most {
                return Ok(Reservation::Refused { cap, spent_usd });
            }
        }
        let call = uuid::Uuid::now_v7().simple().to_string();
        let insert = sqlx::query("INSERT INTO calls (id, run, at, usd) VALUES ($1, $2, $3, 0)");
        insert.bind(&call).bind(run).bind(now()).execute(&mut *transaction).await?;
        let insert = sqlx::query("INSERT INTO reservations VALUES ($1, $2, $3)");
        insert.bind(&call).bind(worst_usd).bind(lease_end()).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Reservation::Granted { call })
    }

    /// Extends a call's reservation, and records its cost so far. A settled call stays as it is.
    pub async fn renew_reservation(&self, call: &str, usd: f64, record: &impl Serialize) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let renew = sqlx::query("UPDATE reservations SET expires_at = $2 WHERE call_id = $1").bind(call);
        if renew.bind(lease_end()).execute(&mut *transaction).await?.rows_affected() > 0 {
            set_cost(&mut transaction, call, usd, serde_json::to_string(record)?).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Records a call's cost and, in the same step, its reply as the journal entry `(run, key, reply)`.
    pub async fn settle<A: Serialize>(
        &self,
        call: &str,
        usd: f64,
        record: &impl Serialize,
        answer: Option<(&str, &str, &A)>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("DELETE FROM reservations WHERE call_id = $1").bind(call).execute(&mut *transaction).await?;
        set_cost(&mut transaction, call, usd, serde_json::to_string(record)?).await?;
        if let Some((run, key, answer)) = answer {
            insert_journal_entry(&mut transaction, run, key, serde_json::to_string(answer)?).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Settles a run's remaining calls at their cost so far. It is for the run's worker, while it has none under way.
    pub async fn settle_open_calls(&self, run: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM reservations WHERE call_id IN (SELECT id FROM calls WHERE run = $1)");
        delete.bind(run).execute(&self.pool).await?;
        Ok(())
    }

    /// Notes that `model` reported a cost above a call's worst case.
    pub async fn add_overrun(&self, model: &str, usd: f64) -> Result<()> {
        let keep_highest = |stored: &mut Option<Overrun>| {
            if stored.as_ref().is_none_or(|highest| usd >= highest.usd_if_recent()) {
                *stored = Some(Overrun { usd, at: now() });
            }
        };
        self.change_document(OVERRUN, model, keep_highest).await
    }

    /// The highest of those costs in the last 24 hours, or 0.
    pub async fn highest_overrun(&self, model: &str) -> Result<f64> {
        Ok(self.document(OVERRUN, model).await?.as_ref().map_or(0.0, Overrun::usd_if_recent))
    }

    /// Records, as one call, all that a remote has spent on a run until now.
    pub async fn set_remote_cost(&self, run: &str, usd: f64, record: &impl Serialize) -> Result<()> {
        let upsert = sqlx::query(
            "INSERT INTO calls (id, run, at, usd, body) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET usd = $4, body = $5",
        );
        let upsert = upsert.bind(format!("remote-{run}")).bind(run).bind(now()).bind(usd);
        upsert.bind(serde_json::to_string(record)?).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn put_journal_entry(&self, run: &str, key: &str, answer: &impl Serialize) -> Result<()> {
        insert_journal_entry(&mut *self.pool.acquire().await?, run, key, serde_json::to_string(answer)?).await
    }

    /// Makes a resumed run do that step again.
    pub async fn remove_journal_entry(&self, run: &str, key: &str) -> Result<()> {
        sqlx::query("DELETE FROM answers WHERE run = $1 AND slot = $2").bind(run).bind(key).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn journal_entry<A: DeserializeOwned>(&self, run: &str, key: &str) -> Result<Option<A>> {
        let select = sqlx::query_scalar("SELECT body FROM answers WHERE run = $1 AND slot = $2").bind(run).bind(key);
        parse_optional(select.fetch_optional(&self.pool).await?)
    }

    /// The calls of a run that have ended, oldest first.
    pub async fn calls_of<C: DeserializeOwned>(&self, run: &str) -> Result<Vec<C>> {
        let select = sqlx::query_scalar(
            "SELECT body FROM calls LEFT JOIN reservations ON call_id = id AND expires_at > $2
             WHERE run = $1 AND call_id IS NULL AND body IS NOT NULL ORDER BY at, id",
        );
        parse_all(select.bind(run).bind(now()).fetch_all(&self.pool).await?)
    }

    /// The calls begun since then that have ended, each with its run and the time of its start, oldest first.
    pub async fn calls_since<C: DeserializeOwned>(&self, since: i64) -> Result<Vec<(String, i64, C)>> {
        let select = sqlx::query_as::<_, (String, i64, String)>(
            "SELECT run, at, body FROM calls LEFT JOIN reservations ON call_id = id AND expires_at > $2
             WHERE at >= $1 AND call_id IS NULL AND body IS NOT NULL ORDER BY at, id",
        );
        let rows = select.bind(since).bind(now()).fetch_all(&self.pool).await?;
        rows.into_iter().map(|(run, at, body)| Ok((run, at, serde_json::from_str(&body)?))).collect()
    }
}

async fn set_cost(connection: &mut AnyConnection, call: &str, usd: f64, body: String) -> Result<()> {
    let update = sqlx::query("UPDATE calls SET usd = $2, body = $3 WHERE id = $1");
    update.bind(call).bind(usd).bind(body).execute(connection).await?;
    Ok(())
}

/// An existing entry is never overwritten, and an entry for a deleted run is dropped.
async fn insert_journal_entry(connection: &mut AnyConnection, run: &str, key: &str, body: String) -> Result<()> {
    let insert = sqlx::query("INSERT INTO answers SELECT id, $2, $3 FROM runs WHERE id = $1 ON CONFLICT DO NOTHING");
    insert.bind(run).bind(key).bind(body).execute(connection).await?;
    Ok(())
}
