//! Opens a database and brings its tables up to date.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Any, AnyPool, ConnectOptions, Transaction};
use tokio::sync::{Notify, watch};

use crate::Result;
use crate::queue::Queue;

pub(crate) const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A URL, which may hold a password.
    Postgres(String),
}

#[derive(Clone)]
pub struct Store {
    pub(crate) pool: AnyPool,
    pub(crate) queue: Queue,
    /// These two wake this process's readers at once. Other processes poll.
    pub(crate) new_events: watch::Sender<()>,
    pub(crate) new_job: Arc<Notify>,
}

/// Milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

impl Store {
    pub async fn open(location: &Location) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyPoolOptions::new().acquire_timeout(ACQUIRE_TIMEOUT);
        let (pool, queue) = match location {
            Location::Sqlite(path) => {
                // SQLite's migrator takes no lock, and two processes may start at once.
                let lock = std::fs::File::create(path.with_extension("lock")).map_err(sqlx::Error::Io)?;
                let locking = tokio::task::spawn_blocking(|| lock.lock().map(|()| lock));
                let _lock = locking.await.map_err(std::io::Error::other).flatten().map_err(sqlx::Error::Io)?;
                let file = SqliteConnectOptions::new().filename(path).create_if_missing(true);
                // A pool would retry a damaged file until its timeout, and then hide the cause.
                let mut first = file.clone().busy_timeout(ACQUIRE_TIMEOUT).connect().await?;
                sqlx::query("SELECT count(*) FROM sqlite_schema").execute(&mut first).await?;
                sqlx::Connection::close(first).await?;
                let options = options.max_connections(4).test_before_acquire(false).after_connect(|connection, _| {
                    // Any write empties the other connections' caches, and the system caches the file anyway.
                    const PRAGMAS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL;
                        PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256; PRAGMA secure_delete = ON";
                    Box::pin(async move { sqlx::Executor::execute(connection, PRAGMAS).await.map(drop) })
                });
                let pool = options.connect_with(AnyConnectOptions::from_url(&file.to_url_lossy())?).await?;
                migrate(&pool).await?;
                (pool, Queue::sqlite(file).await?)
            }
            Location::Postgres(url) => {
                let queue = Queue::postgres(url).await?;
                let pool = options.max_connections(8).connect(url).await?;
                migrate(&pool).await?;
                (pool, queue)
            }
        };
        Ok(Self { pool, queue, new_events: watch::Sender::new(()), new_job: Arc::default() })
    }

    /// Fails when the database does not answer.
    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT number FROM turn").execute(&self.pool).await?;
        Ok(())
    }

    /// Begins a transaction with the global write lock, and returns the next sequence number.
    pub(crate) async fn lock_for_write(&self) -> Result<(Transaction<'static, Any>, i64)> {
        let mut transaction = self.pool.begin().await?;
        let turn = sqlx::query_scalar("UPDATE turn SET number = number + 1 RETURNING number");
        let number = turn.fetch_one(&mut *transaction).await?;
        Ok((transaction, number))
    }
}

async fn migrate(pool: &AnyPool) -> Result<()> {
    let mut migrator = sqlx::migrate!();
    // The queue keeps its own list in the default table.
    migrator.dangerous_set_table_name("vibeproof_migrations");
    Ok(migrator.run(pool).await?)
}
