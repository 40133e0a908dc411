//! The `apalis` queue that hands runs to workers.
//!
//! A job is only a run's id, and may arrive twice. The run's lease decides which worker executes it.

use std::time::Duration;

use apalis::prelude::*;
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures::future::BoxFuture;
use futures::stream;
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection, PgConnection, PgPool, SqlitePool};
use tokio_util::sync::CancellationToken;

use crate::database::ACQUIRE_TIMEOUT;
use crate::{Result, Store, StoreError};

const NAME: &str = "vibeproof-runs";
const POLL: Duration = Duration::from_millis(500);
const SWEEP: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) enum Queue {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Runs the same code on either of apalis's two storage types, which share traits but no type.
macro_rules! on_storage {
    ($queue:expr, |$storage:ident| $body:expr) => {
        match $queue {
            Queue::Sqlite(pool) => on_storage!(SqliteStorage, apalis_sqlite, pool, $storage, $body),
            Queue::Postgres(pool) => on_storage!(PostgresStorage, apalis_postgres, pool, $storage, $body),
        }
    };
    ($type:ident, $library:ident, $pool:ident, $storage:ident, $body:expr) => {{
        let config = $library::Config::default().queue(NAME).batch_size(1);
        let config = config.heartbeat_interval(Duration::from_secs(5)).missed_heartbeats(3);
        let $storage = $type::<String>::new($pool).with_config(config);
        $body
    }};
}

fn failed(error: impl ToString) -> StoreError {
    StoreError::Queue(error.to_string())
}

impl Queue {
    pub(crate) async fn sqlite(file: SqliteConnectOptions) -> Result<Self> {
        let options = file.busy_timeout(ACQUIRE_TIMEOUT).synchronous(SqliteSynchronous::Normal);
        let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await?;
        // `SqliteStorage::setup` would also turn off syncing, which can corrupt the file when power fails.
        SqliteStorage::migrations().run(&pool).await?;
        Ok(Self::Sqlite(pool))
    }

    pub(crate) async fn postgres(url: &str) -> Result<Self> {
        // A pool would retry a wrong address until its timeout, and then hide the cause.
        PgConnection::connect(url).await?.close().await?;
        let pool = PgPoolOptions::new().max_connections(3).acquire_timeout(ACQUIRE_TIMEOUT).connect(url).await?;
        PostgresStorage::setup(&pool).await.map_err(failed)?;
        Ok(Self::Postgres(pool))
    }
}

impl Store {
    pub async fn enqueue(&self, run: &str) -> Result<()> {
        on_storage!(&self.queue, |storage| { storage }.push(run.to_owned()).await.map_err(failed))?;
        self.new_job.notify_one();
        Ok(())
    }

    /// Hands runs to `handle`, at most `concurrency` at once, until `closing`. It outlives a restart of the database.
    /// The caller waits for the runs that are still under way then.
    pub async fn work<H>(&self, concurrency: usize, closing: CancellationToken, handle: H)
    where
        H: Fn(String) -> BoxFuture<'static, ()> + Clone + Send + Sync + 'static,
    {
        let sweep = async {
            loop {
                if let Err(error) = self.requeue_abandoned().await {
                    tracing::warn!("{error}");
                }
                tokio::time::sleep(SWEEP).await;
            }
        };
        let serve = async {
            while let Err(error) = self.serve_jobs(concurrency, closing.clone(), handle.clone()).await {
                tracing::warn!("{error}");
                if closing.run_until_cancelled(tokio::time::sleep(SWEEP)).await.is_none() {
                    break;
                }
            }
        };
        tokio::join!(closing.run_until_cancelled(sweep), serve);
    }

    async fn serve_jobs<H>(&self, concurrency: usize, closing: CancellationToken, handle: H) -> Result<()>
    where
        H: Fn(String) -> BoxFuture<'static, ()> + Clone + Send + Sync + 'static,
    {
        // A task of its own, so that a run goes on when the queue's connection breaks.
        let signal = closing.clone();
        let job = move |run: String| {
            let (task, closing) = (tokio::spawn(handle(run)), signal.clone());
            // A worker that waited for it would keep the connection that the run needs to go back on the queue.
            async move { closing.run_until_cancelled(task).await.unwrap_or(Ok(())) }
        };
        let wakings = Box::pin(stream::unfold(self.new_job.clone(), |new_job| async move {
            let _ = tokio::time::timeout(POLL, new_job.notified()).await;
            Some(((), new_job))
        }));
        let closed = async move {
            closing.cancelled().await;
            Ok::<(), std::io::Error>(())
        };
        let name = format!("worker-{}", uuid::Uuid::new_v4());
        on_storage!(&self.queue, |storage| {
            let worker = WorkerBuilder::new(name).backend(storage.poll_with_stream(wakings)).concurrency(concurrency);
            worker.build(job).run_until(closed).await.map_err(failed)
        })
    }
}
