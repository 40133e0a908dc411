//! The durable databases of one app: the one in use, those of unrelated versions, and copies.
//!
//! No database is ever renamed or rewritten. The migrations of the version to be served choose among them.

use sqlx::PgConnection;

use super::contents::{fingerprint, tables};
use super::migrations::{Fit, SqlFile};
use super::{Database, Loss, Migrations};
use crate::sql::execute;
use crate::{Cluster, Result, Schema, random_token};

const KEPT_COPIES: usize = 10;

#[derive(Clone)]
pub struct AppDatabases {
    pub(super) cluster: Cluster,
    name: String,
}

/// What may happen to a database that holds something a person entered. One that does not is simply made again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OpenMode {
    /// It gets the new migrations. A changed one is an error.
    Strict,
    /// It gets the new migrations. If it has run others, it is set aside.
    Migrate,
    /// Like `Migrate`, but it gets no migration.
    KeepSchema,
}

pub struct Opened {
    pub database: Database,
    pub schema: Schema,
    /// [`AppDatabases::revision`] as this left it.
    pub revision: Option<String>,
    /// What became of people's data, in sentences for its owner.
    pub notices: Vec<String>,
}

/// The database with people's data that some migrations would be served on.
pub struct EnteredData {
    pub database: Database,
    /// The migrations that it has run.
    pub history: Vec<SqlFile>,
    pub fit: Fit,
}

impl AppDatabases {
    /// `name` starts the name of each, and has at most 24 bytes.
    pub fn new(cluster: Cluster, name: &str) -> Self {
        Self { cluster, name: name.into() }
    }

    /// It changes when any process migrates or replaces the database in use.
    pub async fn revision(&self) -> Result<Option<String>> {
        let sql =
            "select name || used_at from vibeproof_backend.databases where starts_with(name, $1) order by used_at desc";
        Ok(sqlx::query_scalar(sql).bind(self.prefix("data")).fetch_optional(self.cluster.admin()).await?)
    }

    pub async fn open(&self, migrations: &Migrations, mode: OpenMode) -> Result<Opened> {
        let (_lock, mut notices) = (self.lock().await?, Vec::new());
        let all = self.cluster.databases(&self.prefix("data")).await?;
        let database = match all.first() {
            Some(current) if current.has_run_just(migrations).await? => current.clone(),
            _ => self.choose(all, migrations, mode, &mut notices).await?,
        };
        let schema = Schema::load(database.pool()).await?;
        Ok(Opened { database, schema, revision: self.revision().await?, notices })
    }

    async fn choose(
        &self,
        all: Vec<Database>,
        migrations: &Migrations,
        mode: OpenMode,
        notices: &mut Vec<String>,
    ) -> Result<Database> {
        let (previous, mut kept) = (all.first().map(|it| it.name().to_owned()), Vec::new());
        for database in all {
            if !database.delete_if_only_samples().await? {
                kept.push(database);
            }
        }
        let found = match kept.first().filter(|_| mode == OpenMode::Strict) {
            Some(database) => Some(EnteredData::of(database, migrations).await?),
            None => fitting(&kept, migrations).await?,
        };
        let database = match found {
            Some(EnteredData { database, fit: Fit::Behind | Fit::Diverged, history })
                if mode != OpenMode::KeepSchema =>
            {
                notices.extend(self.migrate(&database, &history, migrations).await?);
                database
            }
            Some(data) => data.database,
            None => self.create(migrations).await?,
        };
        let is_kept = |name: &str| kept.iter().any(|kept| kept.name() == name);
        if previous.as_deref() != Some(database.name()) {
            database.mark_used().await?;
            notices.extend(previous.filter(|name| is_kept(name)).map(|name| {
                format!(
                    "This version has other migrations, so it cannot use the data so far. That is kept in the database \
                     {name}, and comes back when you restore the version that had it"
                )
            }));
            notices.extend(is_kept(database.name()).then(|| "The data that this version had before is back".into()));
        }
        Ok(database)
    }

    /// It is registered only when it is complete.
    async fn create(&self, migrations: &Migrations) -> Result<Database> {
        let name = self.new_name("data");
        let owner = self.cluster.create_app_database(&name, false).await?;
        let database = Database::new(self.cluster.clone(), name.clone(), owner.clone(), false);
        if let Err(error) = database.migrate(migrations, true).await {
            database.delete().await?;
            return Err(error);
        }
        let samples = fingerprint(&mut *database.pool().acquire().await?).await?;
        self.cluster.register(&name, owner, Some(samples)).await
    }

    async fn migrate(
        &self,
        database: &Database,
        history: &[SqlFile],
        migrations: &Migrations,
    ) -> Result<Option<String>> {
        if migrations.not_in(history).next().is_none() {
            // Nothing would run, but a changed file is still refused.
            return database.migrate(migrations, false).await.map(|_| None);
        }
        let copy = database.copy_as(&self.new_name("copy")).await?;
        let migrating = async {
            if migrations.not_in(history).any(SqlFile::must_be_committed) {
                // They take more than one transaction, so they start only if they are known to end.
                copy.temporary_copy().await?.migrate(migrations, false).await?;
            }
            database.migrate(migrations, false).await
        };
        if let Err(error) = migrating.await {
            if database.history().await? == history {
                copy.delete().await?;
            }
            return Err(error);
        }
        database.mark_used().await?;
        database.disconnect_listeners().await?;
        self.after_copy(&copy).await.map(Some)
    }

    /// Deletes the oldest copies, and returns the notice for the new one.
    async fn after_copy(&self, copy: &Database) -> Result<String> {
        for old in self.cluster.databases(&self.prefix("copy")).await?.iter().skip(KEPT_COPIES) {
            old.delete().await?;
        }
        Ok(format!("The data so far is kept in the database {}", copy.name()))
    }

    /// The next [`Self::open`] makes a new database. Returns the notices.
    pub async fn reset(&self) -> Result<Vec<String>> {
        let (_lock, mut notices) = (self.lock().await?, Vec::new());
        for database in self.cluster.databases(&self.prefix("data")).await? {
            let copy = database.copy_as(&self.new_name("copy")).await?;
            database.delete().await?;
            notices.push(self.after_copy(&copy).await?);
        }
        Ok(notices)
    }

    pub async fn has_entered_data(&self) -> Result<bool> {
        let _lock = self.lock().await?;
        Ok(!self.with_entered_data().await?.is_empty())
    }

    /// None if these migrations would be served on samples alone.
    pub async fn entered_data(&self, migrations: &Migrations) -> Result<Option<EnteredData>> {
        let _lock = self.lock().await?;
        fitting(&self.with_entered_data().await?, migrations).await
    }

    /// What these migrations would lose of people's data, which stays as it is. None if they would meet no such data.
    pub async fn rehearse(&self, migrations: &Migrations) -> Result<Option<Vec<Loss>>> {
        let _lock = self.lock().await?;
        Ok(match fitting(&self.with_entered_data().await?, migrations).await? {
            Some(EnteredData { database, fit: Fit::Behind, .. }) => {
                let rehearsed = database.temporary_copy().await?.rehearse(migrations).await;
                self.drop_unregistered().await?;
                Some(rehearsed?)
            }
            other => other.map(|_| Vec::new()),
        })
    }

    /// Removes them all for good, the copies too.
    pub async fn delete(&self) -> Result<()> {
        let _lock = self.lock().await?;
        for database in self.cluster.databases(&format!("{}_", self.name)).await? {
            database.delete().await?;
        }
        Ok(())
    }

    async fn with_entered_data(&self) -> Result<Vec<Database>> {
        let mut found = Vec::new();
        for database in self.cluster.databases(&self.prefix("data")).await? {
            if !database.has_only_samples(&mut *database.pool().acquire().await?).await? {
                found.push(database);
            }
        }
        Ok(found)
    }

    /// While it is held, no other process chooses, copies or migrates any of them.
    pub(super) async fn lock(&self) -> Result<PgConnection> {
        let lock = self.cluster.lock(&self.name).await?;
        self.drop_unregistered().await?;
        Ok(lock)
    }

    /// Temporary copies, and whatever a process left half made when it died.
    async fn drop_unregistered(&self) -> Result<()> {
        let sql = "select datname::text from pg_database
                   where starts_with(datname, $1) and datname not in (select name from vibeproof_backend.databases)";
        let select = sqlx::query_scalar::<_, String>(sql).bind(format!("{}_", self.name));
        for name in select.fetch_all(self.cluster.admin()).await? {
            self.cluster.drop_database(&name).await?;
        }
        Ok(())
    }

    fn prefix(&self, kind: &str) -> String {
        format!("{}_{kind}_", self.name)
    }

    pub(super) fn new_name(&self, kind: &str) -> String {
        format!("{}{}_{}", self.prefix(kind), jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S"), &random_token()[..4])
    }
}

/// The first whose history these migrations go on from, or are the start of.
async fn fitting(databases: &[Database], migrations: &Migrations) -> Result<Option<EnteredData>> {
    for database in databases {
        let data = EnteredData::of(database, migrations).await?;
        if data.fit != Fit::Diverged {
            return Ok(Some(data));
        }
    }
    Ok(None)
}

impl EnteredData {
    async fn of(database: &Database, migrations: &Migrations) -> Result<Self> {
        let history = database.history().await?;
        Ok(Self { database: database.clone(), fit: migrations.fit(&history), history })
    }

    /// Writes what people entered as a backup: with no sessions, no mail, and only the samples that it refers to.
    pub async fn write_without_samples(&self, file: std::fs::File) -> Result<()> {
        let copy = self.database.temporary_copy().await?;
        let clean = "truncate auth.sessions, auth.refresh_tokens, vibeproof.outbox; call vibeproof.delete_samples()";
        execute(&mut copy.connect_without_triggers().await?, clean).await?;
        copy.write_backup(file).await
    }

    pub async fn schema(&self) -> Result<Schema> {
        Ok(Schema::load(self.database.pool()).await?)
    }
}

impl Database {
    /// The seed counts too, so that a database of samples alone follows a change of them.
    async fn has_run_just(&self, migrations: &Migrations) -> Result<bool> {
        let applied = self.applied().await?;
        Ok(applied.seed == migrations.seed && migrations.fit(&applied.files) == Fit::Same)
    }

    async fn mark_used(&self) -> Result<()> {
        let update = sqlx::query("update vibeproof_backend.databases set used_at = clock_timestamp() where name = $1");
        Ok(update.bind(self.name()).execute(self.0.cluster.admin()).await.map(drop)?)
    }

    /// Whether every row is as its migrations and its seed left it. Once that is false, it stays so.
    async fn has_only_samples(&self, connection: &mut PgConnection) -> Result<bool> {
        let (admin, name) = (self.0.cluster.admin(), self.name());
        let select = sqlx::query_scalar("select samples from vibeproof_backend.databases where name = $1").bind(name);
        let Some::<String>(samples) = select.fetch_one(admin).await? else { return Ok(false) };
        if samples == fingerprint(connection).await? {
            return Ok(true);
        }
        sqlx::query("update vibeproof_backend.databases set samples = null where name = $1")
            .bind(name)
            .execute(admin)
            .await?;
        Ok(false)
    }

    async fn delete_if_only_samples(&self) -> Result<bool> {
        let mut connection = self.connect_for_migration().await?;
        if !self.has_only_samples(&mut connection).await? {
            return Ok(false);
        }
        // From here a write waits, and fails when the database goes, so nobody is told "saved" in vain.
        let names: Vec<_> = tables(&mut connection).await?.into_iter().map(|table| table.sql_name).collect();
        execute(&mut connection, format!("begin; lock {} in exclusive mode", names.join(", "))).await?;
        let has_only_samples = self.has_only_samples(&mut connection).await?;
        if has_only_samples {
            self.delete().await?;
        }
        Ok(has_only_samples)
    }
}
