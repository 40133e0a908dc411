//! Runs, and the lease that gives each to one worker at a time.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{Any, AnyConnection, Row, Transaction};
use utoipa::ToSchema;

use crate::json::parse_optional;
use crate::{Result, RunState, Store, StoreError, now};

/// How long a lease lasts without renewal.
pub const LEASE_DURATION: Duration = Duration::from_secs(15);
/// A queued run is put on the queue again after this long, in case its job was lost.
const REQUEUE_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run<J, O> {
    pub id: String,
    pub app: String,
    pub state: RunState,
    pub created_at: i64,
    pub job: J,
    pub outcome: Option<O>,
}

/// The right to work on a run. Writes fail once another worker has taken the lease over.
#[derive(Clone, Debug)]
pub struct Lease {
    pub run: String,
    holder: String,
}

#[derive(Debug, PartialEq)]
pub enum LeaseStatus {
    Held,
    StopAsked,
}

#[derive(Debug, PartialEq)]
pub enum Admission {
    Admitted(String),
    /// The app has this run under way.
    Busy(String),
    /// A run of the app began and ended since the caller looked.
    Overtaken,
    QueueFull,
}

fn after(time: Duration) -> i64 {
    now() + time.as_millis() as i64
}

fn run_of<J: DeserializeOwned, O: DeserializeOwned>(row: &AnyRow) -> Result<Run<J, O>> {
    Ok(Run {
        id: row.try_get("id")?,
        app: row.try_get("app")?,
        state: row.try_get::<String, _>("state")?.try_into()?,
        created_at: row.try_get("created_at")?,
        job: serde_json::from_str(row.try_get("job")?)?,
        outcome: parse_optional(row.try_get("outcome")?)?,
    })
}

async fn clear_attempts(connection: &mut AnyConnection, lease: &Lease) -> Result<()> {
    let delete = sqlx::query("DELETE FROM tries WHERE run IN (SELECT id FROM runs WHERE id = $1 AND holder = $2)");
    delete.bind(&lease.run).bind(&lease.holder).execute(connection).await?;
    Ok(())
}

impl Store {
    /// Records a run as waiting. `last_seen` is the app's newest run as the caller knows it, and with `resumes` that
    /// run is the one that goes on, with all that it has stored.
    pub async fn queue_run(
        &self,
        app: &str,
        job: &impl Serialize,
        last_seen: Option<&str>,
        resumes: bool,
        queue_limit: i64,
    ) -> Result<Admission> {
        let (mut transaction, _) = self.lock_for_write().await?;
        let newest = sqlx::query_as::<_, (String, String)>(
            "SELECT id, state FROM runs WHERE app = $1 ORDER BY created_at DESC, id DESC LIMIT 1",
        );
        let newest = newest.bind(app).fetch_optional(&mut *transaction).await?;
        match newest {
            Some((id, state)) if RunState::try_from(state.clone())?.is_active() => return Ok(Admission::Busy(id)),
            Some((id, _)) if Some(id.as_str()) != last_seen => return Ok(Admission::Overtaken),
            _ => {}
        }
        let waiting = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM runs WHERE state = 'queued'");
        if waiting.fetch_one(&mut *transaction).await? >= queue_limit {
            return Ok(Admission::QueueFull);
        }
        // A new run takes the place of a review that is still due.
        let close = sqlx::query("UPDATE runs SET state = 'done' WHERE app = $1 AND state = 'awaiting_review'");
        close.bind(app).execute(&mut *transaction).await?;
        let id = last_seen.filter(|_| resumes).map_or_else(|| uuid::Uuid::now_v7().simple().to_string(), str::to_owned);
        sqlx::query(
            "INSERT INTO runs (id, app, state, holder, held_until, stop_asked, created_at, job)
             VALUES ($1, $2, 'queued', '', $3, 0, $4, $5)
             ON CONFLICT (id) DO UPDATE SET state = 'queued', holder = '', held_until = $3, stop_asked = 0, job = $5",
        )
        .bind(&id)
        .bind(app)
        .bind(after(REQUEUE_AFTER))
        .bind(now())
        .bind(serde_json::to_string(job)?)
        .execute(&mut *transaction)
        .await?;
        let activate = sqlx::query("UPDATE apps SET active_run = $2, updated_at = $3 WHERE id = $1");
        activate.bind(app).bind(&id).bind(now()).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Admission::Admitted(id))
    }

    /// Leases a run that is queued, or whose lease has expired.
    pub async fn claim(&self, run: &str) -> Result<Option<Lease>> {
        let holder = uuid::Uuid::new_v4().simple().to_string();
        let update = sqlx::query(
            "UPDATE runs SET state = 'running', holder = $2, held_until = $3
             WHERE id = $1 AND (state = 'queued' OR (state = 'running' AND held_until < $4))",
        );
        let done = update.bind(run).bind(&holder).bind(after(LEASE_DURATION)).bind(now()).execute(&self.pool).await?;
        Ok((done.rows_affected() > 0).then(|| Lease { run: run.to_owned(), holder }))
    }

    pub async fn renew(&self, lease: &Lease) -> Result<LeaseStatus> {
        let (transaction, status) = self.begin_with_lease(lease).await?;
        transaction.commit().await?;
        Ok(status)
    }

    /// Renews the lease and begins a transaction, during which no other worker can claim the run.
    pub(crate) async fn begin_with_lease(&self, lease: &Lease) -> Result<(Transaction<'static, Any>, LeaseStatus)> {
        let mut transaction = self.pool.begin().await?;
        let renew = sqlx::query_scalar::<_, i64>(
            "UPDATE runs SET state = 'running', held_until = $3 WHERE id = $1 AND holder = $2 RETURNING stop_asked",
        );
        match renew
            .bind(&lease.run)
            .bind(&lease.holder)
            .bind(after(LEASE_DURATION))
            .fetch_optional(&mut *transaction)
            .await?
        {
            None => Err(StoreError::LeaseLost),
            Some(0) => Ok((transaction, LeaseStatus::Held)),
            Some(_) => Ok((transaction, LeaseStatus::StopAsked)),
        }
    }

    /// Records that work on a run begins. Unless the run is then released or finished, its process has crashed.
    pub async fn begin_attempt(&self, lease: &Lease) -> Result<()> {
        let (crashes, steps) = self.crashes_and_steps(&lease.run).await?;
        let (mut transaction, _) = self.begin_with_lease(lease).await?;
        let upsert = sqlx::query(
            "INSERT INTO tries VALUES ($1, $2, $3) ON CONFLICT (run) DO UPDATE SET number = $2, steps = $3",
        );
        upsert.bind(&lease.run).bind(crashes + 1).bind(steps).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// How many times in a row the run's process has died since the run last stored a step.
    pub async fn crashes(&self, lease: &Lease) -> Result<i64> {
        Ok(self.crashes_and_steps(&lease.run).await?.0)
    }

    async fn crashes_and_steps(&self, run: &str) -> Result<(i64, i64)> {
        let select = sqlx::query_as(
            "SELECT COALESCE((SELECT CASE WHEN steps = total THEN number ELSE 1 END FROM tries WHERE run = $1), 0), total
             FROM (
                 SELECT (SELECT COUNT(*) FROM answers WHERE run = $1) + (SELECT COUNT(*) FROM versions WHERE run = $1)
                 AS total
             ) AS stored",
        );
        Ok(select.bind(run).fetch_one(&self.pool).await?)
    }

    /// Hands an unfinished run to the next worker.
    pub async fn release(&self, lease: &Lease) -> Result<()> {
        clear_attempts(&mut *self.pool.acquire().await?, lease).await?;
        let update =
            sqlx::query("UPDATE runs SET state = 'queued', holder = '', held_until = $3 WHERE id = $1 AND holder = $2");
        update.bind(&lease.run).bind(&lease.holder).bind(after(REQUEUE_AFTER)).execute(&self.pool).await?;
        self.enqueue(&lease.run).await
    }

    /// Ends a run. Its last event is stored in the same step, so a reader sees both or neither.
    pub async fn finish(
        &self,
        lease: &Lease,
        state: RunState,
        outcome: &impl Serialize,
        last_event: &impl Serialize,
    ) -> Result<()> {
        let (mut transaction, _) = self.begin_with_lease(lease).await?;
        clear_attempts(&mut transaction, lease).await?;
        let end = sqlx::query("UPDATE runs SET state = $2, outcome = $3, holder = '' WHERE id = $1").bind(&lease.run);
        end.bind(state.as_str()).bind(serde_json::to_string(outcome)?).execute(&mut *transaction).await?;
        let idle = sqlx::query(
            "UPDATE apps SET active_run = NULL WHERE id = (SELECT app FROM runs WHERE id = $1) AND active_run = $1",
        );
        idle.bind(&lease.run).execute(&mut *transaction).await?;
        self.commit_events(transaction, lease, std::slice::from_ref(last_event)).await
    }

    /// When the lease of a running run ends. A worker that is alive keeps moving that on.
    pub async fn leased_until(&self, run: &str) -> Result<Option<i64>> {
        let select = sqlx::query_scalar("SELECT held_until FROM runs WHERE id = $1 AND state = 'running'");
        Ok(select.bind(run).fetch_optional(&self.pool).await?)
    }

    pub async fn ask_to_stop(&self, run: &str) -> Result<()> {
        sqlx::query("UPDATE runs SET stop_asked = 1 WHERE id = $1").bind(run).execute(&self.pool).await?;
        Ok(())
    }

    /// Queues again the runs whose worker died or whose job was lost.
    pub(crate) async fn requeue_abandoned(&self) -> Result<()> {
        let abandoned = sqlx::query_scalar::<_, String>(
            "UPDATE runs SET state = 'queued', held_until = $2
             WHERE state IN ('queued', 'running') AND held_until < $1 RETURNING id",
        );
        for run in abandoned.bind(now()).bind(after(REQUEUE_AFTER)).fetch_all(&self.pool).await? {
            self.enqueue(&run).await?;
        }
        Ok(())
    }

    pub async fn run<J: DeserializeOwned, O: DeserializeOwned>(&self, id: &str) -> Result<Option<Run<J, O>>> {
        let row = sqlx::query("SELECT * FROM runs WHERE id = $1").bind(id).fetch_optional(&self.pool).await?;
        row.as_ref().map(run_of).transpose()
    }

    /// Newest first.
    pub async fn runs_of<J: DeserializeOwned, O: DeserializeOwned>(
        &self,
        app: &str,
        limit: i64,
    ) -> Result<Vec<Run<J, O>>> {
        let select = sqlx::query("SELECT * FROM runs WHERE app = $1 ORDER BY created_at DESC, id DESC LIMIT $2");
        select.bind(app).bind(limit).fetch_all(&self.pool).await?.iter().map(run_of).collect()
    }

    /// The outcomes of the runs begun since then, each with the time of its start, oldest first.
    pub async fn outcomes_since<O: DeserializeOwned>(&self, since: i64) -> Result<Vec<(i64, O)>> {
        let select = sqlx::query_as::<_, (i64, String)>(
            "SELECT created_at, outcome FROM runs WHERE outcome IS NOT NULL AND created_at >= $1 ORDER BY created_at",
        );
        let rows = select.bind(since).fetch_all(&self.pool).await?;
        rows.iter().map(|(at, outcome)| Ok((*at, serde_json::from_str(outcome)?))).collect()
    }
}
