//! The database of a published app. It has no samples, and is changed only while people can go on using it.

use std::fs::File;

use sqlx::PgConnection;

use super::backup::Backup;
use super::contents::tables;
use super::{AppDatabases, Database, Loss, Migrations, Owner};
use crate::sql::execute;
use crate::{Cluster, Result};

/// While this lives, no other process changes which database the app has, or its schema.
pub struct LiveDatabase {
    databases: AppDatabases,
    _lock: PgConnection,
}

impl LiveDatabase {
    /// `name` is as for [`AppDatabases::new`].
    pub async fn lock(cluster: Cluster, name: &str) -> Result<Self> {
        let databases = AppDatabases::new(cluster, name);
        Ok(Self { _lock: databases.lock().await?, databases })
    }

    /// A new database with the rows of `backup`, if there is one, and then the `migrations` that it lacks.
    /// It takes the tokens of `signed_in_at`. Until it is kept, the next lock drops it.
    pub async fn create(
        &self,
        backup: Option<File>,
        migrations: &Migrations,
        signed_in_at: Option<&Database>,
    ) -> Result<Database> {
        let database = self.empty(signed_in_at, false).await?;
        let filling = async {
            if let Some(file) = backup {
                Backup::open(file)?.load_into(&database).await?;
            }
            database.migrate(migrations, false).await
        };
        match filling.await {
            Ok(_) => Ok(database),
            Err(error) => database.delete().await.and(Err(error)),
        }
    }

    pub async fn keep(&self, database: &Database) -> Result<()> {
        self.databases.cluster.register(database.name(), database.0.owner.clone(), None).await.map(drop)
    }

    /// Restores the backup into a database that is thrown away, and says what `migrations` would lose of it.
    pub async fn rehearse(&self, backup: File, migrations: &Migrations) -> Result<Vec<Loss>> {
        let copy = self.empty(None, true).await?;
        Backup::open(backup)?.load_into(&copy).await?;
        if migrations.not_in(&copy.history().await?).next().is_none() {
            return Ok(Vec::new());
        }
        copy.rehearse(migrations).await
    }

    /// Until the connection is dropped, writes to `database` wait. They fail if it is deleted meanwhile.
    pub async fn hold_writes(&self, database: &Database) -> Result<PgConnection> {
        let mut connection = database.connect_for_migration().await?;
        let names: Vec<_> = tables(&mut connection).await?.into_iter().map(|table| table.sql_name).collect();
        execute(&mut connection, format!("begin; lock {} in exclusive mode", names.join(", "))).await?;
        Ok(connection)
    }

    pub async fn delete(&self, database: &Database) -> Result<()> {
        database.delete().await
    }

    async fn empty(&self, signed_in_at: Option<&Database>, is_temporary: bool) -> Result<Database> {
        let (cluster, name) = (&self.databases.cluster, self.databases.new_name("data"));
        let owner = cluster.create_app_database(&name, false).await?;
        let jwt_secret = signed_in_at.map_or(&owner, |database| &database.0.owner).jwt_secret.clone();
        Ok(Database::new(cluster.clone(), name, Owner { jwt_secret, ..owner }, is_temporary))
    }
}
