//! One app's database: its own login, its migrations, and copies of it.

mod migrations;
mod statements;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};

pub use self::migrations::{Migrations, SqlFile};
use crate::sql::{execute, identifier, literal};
use crate::{Backend, Cluster, Result, Schema, limits, random_token};

const OWNERS_SETUP: [&str; 3] =
    [include_str!("../../sql/auth.sql"), include_str!("../../sql/storage.sql"), include_str!("../../sql/internal.sql")];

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

    /// The durable database of that name, if there is one.
    pub async fn database(&self, name: &str) -> Result<Option<Database>> {
        let select = sqlx::query_as("select * from vibeproof_backend.databases where name = $1").bind(name);
        Ok(select
            .fetch_optional(self.admin())
            .await?
            .map(|owner| Database::new(self.clone(), name.into(), owner, false)))
    }

    /// The names of the durable databases that start with `prefix`.
    pub async fn database_names(&self, prefix: &str) -> Result<Vec<String>> {
        let select =
            sqlx::query_scalar("select name from vibeproof_backend.databases where starts_with(name, $1) order by 1");
        Ok(select.bind(prefix).fetch_all(self.admin()).await?)
    }

    /// Like [`Self::database`], but makes an empty one if there is none. A name has at most 63 bytes.
    pub async fn database_or_new(&self, name: &str) -> Result<Database> {
        let mut lock = self.admin().begin().await?;
        sqlx::query("select pg_advisory_xact_lock(hashtext($1))").bind(name).execute(&mut *lock).await?;
        if let Some(database) = self.database(name).await? {
            return Ok(database);
        }
        // One that is not registered was left half made, and has never been served.
        self.drop_database(name).await?;
        let owner = self.create_app_database(name, false).await?;
        self.register(name, owner).await
    }

    async fn register(&self, name: &str, owner: Owner) -> Result<Database> {
        let insert = sqlx::query("insert into vibeproof_backend.databases values ($1, $2, $3, $4)").bind(name);
        insert.bind(&owner.role).bind(&owner.password).bind(&owner.jwt_secret).execute(self.admin()).await?;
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
        let pool = PgPoolOptions::new().max_connections(limits::CONNECTIONS).idle_timeout(Duration::from_secs(60));
        // Copying a database ends its connections, so each is tried before use.
        let pool = pool.test_before_acquire(true).acquire_timeout(limits::REQUEST_TIME);
        let pool = pool.connect_lazy_with(owner.options(&cluster, &name, limits::STATEMENT_TIME));
        Self(Arc::new(Shared { cluster, name, owner, pool, is_temporary }))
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
        let Shared { cluster, name, owner, .. } = &*self.0;
        let mut connection = owner.options(cluster, name, limits::MIGRATION_TIME).connect().await?;
        let applied = self.within(limits::MIGRATION_TIME * 2, migrations.apply(&mut connection, with_seed)).await;
        let too_slow = || migrations.files.last().expect("only a file takes time").fault("the migrations did not end");
        applied.ok_or_else(too_slow)??;
        let schema = Schema::load(&mut connection).await?;
        connection.close().await?;
        Ok(schema)
    }

    /// Whether it has run some migrations, and has yet to run others of these.
    pub async fn is_behind(&self, migrations: &Migrations) -> Result<bool> {
        let applied: Vec<String> =
            sqlx::query_scalar("select name from vibeproof.migrations").fetch_all(self.pool()).await?;
        Ok(!applied.is_empty() && migrations.files.iter().any(|file| !applied.contains(&file.path)))
    }

    /// None if `work` takes longer than `limit`. Its SQL is then ended too.
    pub(crate) async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let result = tokio::time::timeout(limit, work).await.ok();
        if result.is_none()
            && let Err(error) = self.0.cluster.terminate(&self.0.name, Some(limit * 3 / 4)).await
        {
            tracing::warn!("a runaway query was not ended: {error}");
        }
        result
    }

    /// A durable copy under that name. Requests under way here fail, and the next ones succeed.
    pub async fn copy_as(&self, name: &str) -> Result<Self> {
        self.copy_to(name).await?;
        self.0.cluster.register(name, self.0.owner.clone()).await
    }

    /// A copy that goes with its last handle, such as one to rehearse migrations on.
    pub async fn temporary_copy(&self) -> Result<Self> {
        let name = format!("check_{}", random_token());
        self.copy_to(&name).await?;
        Ok(Self::new(self.0.cluster.clone(), name, self.0.owner.clone(), true))
    }

    /// Postgres copies only a database that nobody is connected to.
    async fn copy_to(&self, copy: &str) -> Result<()> {
        let Shared { cluster, name, owner, .. } = &*self.0;
        let disconnect = async {
            loop {
                cluster.terminate(name, None).await?;
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::select! {
            copied = cluster.create_database(copy, name, &owner.role) => copied,
            failed = disconnect => failed,
        }
    }

    /// Removes a durable database for good.
    pub async fn delete(&self) -> Result<()> {
        let Shared { cluster, name, owner, .. } = &*self.0;
        cluster.drop_database(name).await?;
        sqlx::query("delete from vibeproof_backend.databases where name = $1")
            .bind(name)
            .execute(cluster.admin())
            .await?;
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
