//! One app's database: its own login, its migrations, and copies of it.

mod app_databases;
mod backup;
mod contents;
mod live;
mod losses;
mod migrations;
mod rehearsal;
mod statements;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, FromRow, PgConnection, PgPool, Row};

pub use self::app_databases::{AppDatabases, EnteredData, OpenMode, Opened};
pub use self::live::LiveDatabase;
pub use self::losses::Loss;
pub(crate) use self::migrations::MIGRATION_LOCK;
pub use self::migrations::{DEFAULT_GRANTS, Fit, Migrations, SqlFile};
use crate::postgres::Connections;
use crate::sql::{execute, identifier, literal};
use crate::{Backend, Cluster, Result, Schema, limits, random_token};

const OWNERS_SETUP: [&str; 5] = [
    include_str!("../../sql/auth.sql"),
    include_str!("../../sql/storage.sql"),
    include_str!("../../sql/internal.sql"),
    include_str!("../../sql/mail.sql"),
    include_str!("../../sql/samples.sql"),
];

/// How long a copy leaves people's requests alone: first all that are recent, then those under way.
const COPY_GRACE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

/// A handle on a database. A temporary one is dropped with its last handle.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    cluster: Cluster,
    name: String,
    owner: Owner,
    pool: PgPool,
    is_temporary: bool,
}

/// The login that owns all that the app's SQL makes. A database's copies share it.
#[derive(Clone, sqlx::FromRow)]
struct Owner {
    role: String,
    password: String,
    jwt_secret: String,
}

/// A database at one moment, from which each check gets a copy of its own.
#[derive(Clone)]
pub struct Template {
    database: Database,
    schema: Arc<Schema>,
}

impl Cluster {
    /// A migrated and seeded database whose `now()` follows a [`crate::Clock`].
    pub async fn template(&self, migrations: &Migrations) -> Result<Template> {
        self.template_at(migrations, SystemTime::now()).await
    }

    /// Like [`Self::template`], with samples that are dated as if it were `date`.
    pub async fn template_at(&self, migrations: &Migrations, date: SystemTime) -> Result<Template> {
        let name = format!("check_{}", random_token());
        let owner = self.create_app_database(&name, true).await?;
        // A copy does not inherit a database's settings.
        let date = literal(&jiff::Timestamp::try_from(date).unwrap_or_default().to_string());
        execute(self.admin(), format!("alter database {} set vibeproof.now = {date}", identifier(&name))).await?;
        let database = Database::new(self.clone(), name, owner, true);
        let schema = Arc::new(database.migrate(&migrations.with_now_for_keywords(), true).await?);
        Ok(Template { database, schema })
    }

    /// The durable database of that name.
    pub async fn database(&self, name: &str) -> Result<Option<Database>> {
        Ok(self.databases(name).await?.into_iter().find(|database| database.name() == name))
    }

    /// The durable databases whose names start with `prefix`, the last used first.
    async fn databases(&self, prefix: &str) -> Result<Vec<Database>> {
        let sql = "select * from vibeproof_backend.databases where starts_with(name, $1) order by used_at desc";
        let rows = sqlx::query(sql).bind(prefix).fetch_all(self.admin()).await?;
        let database = |row| Ok(Database::new(self.clone(), Row::try_get(row, "name")?, Owner::from_row(row)?, false));
        rows.iter().map(database).collect()
    }

    async fn register(&self, name: &str, owner: Owner, samples: Option<String>) -> Result<Database> {
        let insert = sqlx::query("insert into vibeproof_backend.databases values ($1, $2, $3, $4, $5)").bind(name);
        let insert = insert.bind(&owner.role).bind(&owner.password).bind(&owner.jwt_secret).bind(samples);
        insert.execute(self.admin()).await?;
        Ok(Database::new(self.clone(), name.into(), owner, false))
    }

    async fn create_app_database(&self, name: &str, has_settable_clock: bool) -> Result<Owner> {
        let jwt_secret = random_token() + &random_token();
        let owner = Owner { role: format!("app_{}", random_token()), password: random_token(), jwt_secret };
        let (role, password, files) = (identifier(&owner.role), literal(&owner.password), limits::TEMPORARY_FILES);
        let create_role = format!(
            "create role {role} login noinherit bypassrls password {password} in role anon, authenticated, service_role;
             alter role {role} set temp_file_limit = '{files}'"
        );
        execute(self.admin(), create_role).await?;
        self.create_database(name, "template0", &owner.role).await?;

        let mut superuser = self.options(name).connect().await?;
        execute(&mut superuser, include_str!("../../sql/superuser.sql").replace(":owner", &role)).await?;
        if has_settable_clock {
            execute(&mut superuser, include_str!("../../sql/settable_clock.sql")).await?;
        }
        superuser.close().await?;
        let mut connection = owner.options(self, name, limits::MIGRATION_TIME).connect().await?;
        execute(&mut connection, OWNERS_SETUP.concat()).await?;
        connection.close().await?;
        Ok(owner)
    }
}

impl Owner {
    fn options(&self, cluster: &Cluster, database: &str, statement_time: Duration) -> PgConnectOptions {
        let timeout = statement_time.as_millis().to_string();
        let settings =
            [("statement_timeout", timeout.as_str()), ("search_path", "public,extensions"), ("timezone", "UTC")];
        cluster
            .options(database)
            .username(&self.role)
            .password(&self.password)
            .options(settings)
            .disable_statement_logging()
    }
}

impl Database {
    fn new(cluster: Cluster, name: String, owner: Owner, is_temporary: bool) -> Self {
        let pool = PgPoolOptions::new().max_connections(limits::CONNECTIONS).idle_timeout(limits::IDLE_CONNECTION_TIME);
        let pool = pool.acquire_timeout(limits::REQUEST_TIME);
        let pool = pool.connect_lazy_with(owner.options(&cluster, &name, limits::STATEMENT_TIME));
        Self(Arc::new(Shared { cluster, name, owner, pool, is_temporary }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Connections as the owner, whom row-level security does not bind.
    pub fn pool(&self) -> &PgPool {
        &self.0.pool
    }

    pub(crate) fn jwt_secret(&self) -> &[u8] {
        self.0.owner.jwt_secret.as_bytes()
    }

    /// Applies the migrations that it lacks, and returns the schema. With `with_seed`, an empty one gets the samples.
    pub async fn migrate(&self, migrations: &Migrations, with_seed: bool) -> Result<Schema> {
        let mut connection = self.connect_for_migration().await?;
        let applied = self.within(limits::MIGRATION_TIME * 2, migrations.apply(&mut connection, with_seed)).await;
        let too_slow = || migrations.files.last().expect("only a file takes time").fault("the migrations did not end");
        applied.ok_or_else(too_slow)??;
        let schema = Schema::load(&mut connection).await?;
        connection.close().await?;
        Ok(schema)
    }

    async fn connect_for_migration(&self) -> Result<PgConnection> {
        let Shared { cluster, name, owner, .. } = &*self.0;
        Ok(owner.options(cluster, name, limits::MIGRATION_TIME).connect().await?)
    }

    /// A connection on which no trigger runs, those of foreign keys included. Nothing else may use the database.
    async fn connect_without_triggers(&self) -> Result<PgConnection> {
        let Shared { cluster, name, owner, .. } = &*self.0;
        let login = format!("alter role {} in database {}", identifier(&owner.role), identifier(name));
        execute(cluster.admin(), format!("{login} set session_replication_role = replica")).await?;
        let connection = owner.options(cluster, name, limits::BACKUP_TIME).connect().await;
        execute(cluster.admin(), format!("{login} reset session_replication_role")).await?;
        Ok(connection?)
    }

    async fn applied(&self) -> Result<Migrations> {
        Migrations::applied(self.pool()).await
    }

    /// The migrations that it has run, in their order.
    pub async fn history(&self) -> Result<Vec<SqlFile>> {
        Ok(self.applied().await?.files)
    }

    /// Closes Realtime's sockets on every server. Their clients connect again, and so meet the present schema.
    pub async fn disconnect_listeners(&self) -> Result<()> {
        self.0.cluster.terminate(&self.0.name, Connections::Listening).await
    }

    /// None if `work` takes longer than `limit`. Its SQL is then ended too.
    pub(crate) async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let result = tokio::time::timeout(limit, work).await.ok();
        if result.is_none()
            && let Err(error) = self.0.cluster.terminate(&self.0.name, Connections::BusyFor(limit * 3 / 4)).await
        {
            tracing::warn!("a runaway query was not ended: {error}");
        }
        result
    }

    /// A durable copy under that name.
    async fn copy_as(&self, name: &str) -> Result<Self> {
        self.copy_to(name).await?;
        self.0.cluster.register(name, self.0.owner.clone(), None).await
    }

    /// A copy that goes with its last handle, such as one to rehearse migrations on.
    pub async fn temporary_copy(&self) -> Result<Self> {
        // It starts as this one's name does, so that its app finds it if it is left behind.
        let name = format!("{}_{}", &self.name()[..self.name().floor_char_boundary(30)], random_token());
        self.copy_to(&name).await?;
        Ok(Self::new(self.0.cluster.clone(), name, self.0.owner.clone(), true))
    }

    /// Postgres copies only a database that nobody is connected to, and makes new connections wait meanwhile.
    async fn copy_to(&self, copy: &str) -> Result<()> {
        let (Shared { cluster, name, owner, is_temporary, .. }, start) = (&*self.0, std::time::Instant::now());
        let disconnect = async {
            loop {
                let connections = match start.elapsed() {
                    waited if *is_temporary || waited > COPY_GRACE[1] => Connections::All,
                    waited if waited > COPY_GRACE[0] => Connections::IdleFor(Duration::ZERO),
                    _ => Connections::IdleFor(Duration::from_millis(200)),
                };
                cluster.terminate(name, connections).await?;
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::select! {
            copied = cluster.create_database(copy, name, &owner.role) => copied,
            failed = disconnect => failed,
        }
    }

    /// Removes a durable database for good.
    async fn delete(&self) -> Result<()> {
        let Shared { cluster, name, owner, .. } = &*self.0;
        sqlx::query("delete from vibeproof_backend.databases where name = $1")
            .bind(name)
            .execute(cluster.admin())
            .await?;
        cluster.drop_database(name).await?;
        drop_role_if_unused(cluster, &owner.role).await;
        Ok(())
    }
}

/// Postgres refuses while a copy still has objects of that role.
async fn drop_role_if_unused(cluster: &Cluster, role: &str) {
    execute(cluster.admin(), format!("drop role {}", identifier(role))).await.ok();
}

impl Drop for Shared {
    fn drop(&mut self) {
        let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| self.is_temporary) else { return };
        let (cluster, name, role) = (self.cluster.clone(), self.name.clone(), self.owner.role.clone());
        runtime.spawn(async move {
            match cluster.drop_database(&name).await {
                Ok(()) => drop_role_if_unused(&cluster, &role).await,
                Err(error) => tracing::debug!("a temporary database was left behind: {error}"),
            }
        });
    }
}

impl Template {
    /// What a back end holds now, such as the accounts that a spec's Setup made. Its requests under way fail.
    pub async fn from_backend(backend: &Backend) -> Result<Self> {
        Ok(Self { database: backend.database().temporary_copy().await?, schema: backend.schema().clone() })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// A back end on a copy of its own, which goes with it.
    pub async fn fresh(&self) -> Result<Backend> {
        let (Shared { cluster, name, owner, .. }, copy) = (&*self.database.0, format!("check_{}", random_token()));
        cluster.create_database(&copy, name, &owner.role).await?;
        let database = Database::new(cluster.clone(), copy, owner.clone(), true);
        Ok(Backend::for_check(database, self.schema.clone()))
    }
}
