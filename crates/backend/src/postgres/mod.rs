//! A Postgres server, and what only its superuser may do there.

mod discover;
mod process;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgConnection, PgPool};

pub use self::discover::find_postgres;
use self::process::Server;
use crate::Result;
use crate::sql::{execute, identifier, literal};

const SETUP: &str = include_str!("../../sql/cluster.sql");

/// A handle on a server. One that Vibeproof started ends with the last handle of the last process.
#[derive(Clone)]
pub struct Cluster(Arc<Shared>);

struct Shared {
    admin: PgPool,
    options: PgConnectOptions,
    _server: Option<Server>,
}

/// Some of a database's connections.
pub(crate) enum Connections {
    All,
    /// In a transaction that began at least that long ago.
    BusyFor(Duration),
    IdleFor(Duration),
    /// Waiting for notifications.
    Listening,
}

impl Cluster {
    /// For checks: it starts empty, and leaves nothing behind.
    pub async fn temporary() -> Result<Self> {
        let server = Server::start(None).await?;
        Self::connect(server.options.clone(), Some(server)).await
    }

    /// For people's data. Processes that name one folder share one server.
    pub async fn durable(folder: &Path) -> Result<Self> {
        let server = Server::start(Some(folder)).await?;
        Self::connect(server.options.clone(), Some(server)).await
    }

    /// A server that somebody else runs. `url` logs in as a superuser.
    pub async fn external(url: &str) -> Result<Self> {
        Self::connect(url.parse()?, None).await
    }

    async fn connect(options: PgConnectOptions, server: Option<Server>) -> Result<Self> {
        let pool = PgPoolOptions::new().max_connections(8).idle_timeout(Duration::from_secs(60));
        let admin = pool.connect_with(options.clone()).await?;
        // One transaction under the setup's lock: two that change a database's grants at once fail.
        let revoke = if server.is_some() { "revoke connect on database postgres, template1 from public" } else { "" };
        execute(&admin, format!("{SETUP}{revoke}")).await?;
        Ok(Self(Arc::new(Shared { admin, options, _server: server })))
    }

    pub async fn version(&self) -> Result<String> {
        Ok(sqlx::query_scalar("select current_setting('server_version')").fetch_one(self.admin()).await?)
    }

    /// It is the same for as long as the server keeps its data folder.
    pub async fn id(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("select system_identifier from pg_control_system()").fetch_one(self.admin()).await?)
    }

    pub(crate) fn admin(&self) -> &PgPool {
        &self.0.admin
    }

    /// The superuser's login to that database.
    pub(crate) fn options(&self, database: &str) -> PgConnectOptions {
        self.0.options.clone().database(database)
    }

    /// Only `role` can connect to it.
    pub(crate) async fn create_database(&self, name: &str, template: &str, role: &str) -> Result<()> {
        let [name, template, role] = [name, template, role].map(identifier);
        execute(self.admin(), format!("create database {name} template {template}")).await?;
        let grants = format!("revoke all on database {name} from public; grant all on database {name} to {role}");
        Ok(execute(self.admin(), grants).await.map(drop)?)
    }

    pub(crate) async fn drop_database(&self, name: &str) -> Result<()> {
        Ok(execute(self.admin(), format!("drop database if exists {} with (force)", identifier(name)))
            .await
            .map(drop)?)
    }

    /// A lock for all processes, until the connection is dropped. It is not of the pool, which its holder needs.
    pub(crate) async fn lock(&self, name: &str) -> Result<PgConnection> {
        let mut connection = self.0.options.clone().disable_statement_logging().connect().await?;
        execute(&mut connection, format!("select pg_advisory_lock(hashtext({}))", literal(name))).await?;
        Ok(connection)
    }

    pub(crate) async fn terminate(&self, database: &str, connections: Connections) -> Result<()> {
        let ago = |time: Duration| format!("clock_timestamp() - interval '{} ms'", time.as_millis());
        let which = match connections {
            Connections::All => "true".into(),
            Connections::BusyFor(time) => format!("xact_start <= {}", ago(time)),
            Connections::IdleFor(time) => format!("state = 'idle' and state_change <= {}", ago(time)),
            Connections::Listening => "query ilike 'listen %'".into(),
        };
        let name = literal(database);
        let sql = format!("select pg_terminate_backend(pid) from pg_stat_activity where datname = {name} and {which}");
        Ok(execute(self.admin(), sql).await.map(drop)?)
    }
}
