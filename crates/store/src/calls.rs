//! Spending against the caps, and the answers that were paid for.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;
use utoipa::ToSchema;

use crate::json::{parse_all, parse_optional};
use crate::{Result, Store, now};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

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

impl Store {
    /// Sets a call's worst case aside. A call that is never settled keeps counting at that price.
    pub async fn reserve(&self, run: &str, worst_usd: f64, caps: Caps) -> Result<Reservation> {
        let (mut transaction, _) = self.take_turn().await?;
        let sums = sqlx::query_as::<_, (Option<f64>, Option<f64>)>(
            "SELECT (SELECT SUM(usd) FROM calls WHERE run = $1), (SELECT SUM(usd) FROM calls WHERE at > $2)",
        );
        let (in_run, in_day) = sums.bind(run).bind(now() - DAY_MS).fetch_one(&mut *transaction).await?;
        for (cap, spent, most) in [(Cap::Run, in_run, caps.run_usd), (Cap::Day, in_day, caps.day_usd)] {
            let spent_usd = spent.unwrap_or_default();
            if worst_usd > 0.0 && spent_usd + worst_usd > most {
                return Ok(Reservation::Refused { cap, spent_usd });
            }
        }
        let call = uuid::Uuid::now_v7().simple().to_string();
        let insert = sqlx::query("INSERT INTO calls (id, run, at, usd) VALUES ($1, $2, $3, $4)");
        insert.bind(&call).bind(run).bind(now()).bind(worst_usd).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Reservation::Granted { call })
    }

    /// Records a call's cost and, in the same step, the answer that it bought as `(run, slot, answer)`.
    pub async fn settle<A: Serialize>(
        &self,
        call: &str,
        usd: f64,
        record: &impl Serialize,
        answer: Option<(&str, &str, &A)>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let update = sqlx::query("UPDATE calls SET usd = $2, body = $3 WHERE id = $1").bind(call).bind(usd);
        update.bind(serde_json::to_string(record)?).execute(&mut *transaction).await?;
        if let Some((run, slot, answer)) = answer {
            insert_answer(&mut transaction, run, slot, serde_json::to_string(answer)?).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn put_answer(&self, run: &str, slot: &str, answer: &impl Serialize) -> Result<()> {
        insert_answer(&mut *self.pool.acquire().await?, run, slot, serde_json::to_string(answer)?).await
    }

    pub async fn answer<A: DeserializeOwned>(&self, run: &str, slot: &str) -> Result<Option<A>> {
        let select = sqlx::query_scalar("SELECT body FROM answers WHERE run = $1 AND slot = $2").bind(run).bind(slot);
        parse_optional(select.fetch_optional(&self.pool).await?)
    }

    /// The settled calls of a run, oldest first.
    pub async fn calls_of<C: DeserializeOwned>(&self, run: &str) -> Result<Vec<C>> {
        let select = sqlx::query_scalar("SELECT body FROM calls WHERE run = $1 AND body IS NOT NULL ORDER BY at, id");
        parse_all(select.bind(run).fetch_all(&self.pool).await?)
    }

    pub async fn calls_since<C: DeserializeOwned>(&self, since: i64) -> Result<Vec<C>> {
        let select = sqlx::query_scalar("SELECT body FROM calls WHERE at >= $1 AND body IS NOT NULL ORDER BY at, id");
        parse_all(select.bind(since).fetch_all(&self.pool).await?)
    }
}

/// The first answer for a slot stands. One for a run that has been deleted is dropped.
async fn insert_answer(connection: &mut AnyConnection, run: &str, slot: &str, body: String) -> Result<()> {
    let insert = sqlx::query("INSERT INTO answers SELECT id, $2, $3 FROM runs WHERE id = $1 ON CONFLICT DO NOTHING");
    insert.bind(run).bind(slot).bind(body).execute(connection).await?;
    Ok(())
}
