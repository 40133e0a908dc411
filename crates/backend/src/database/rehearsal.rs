//! Runs new migrations on a copy of a database, and says what they lose there.

use sqlx::Connection;

use super::contents::{Table, tables};
use super::losses::{self, Loss, NewSql};
use super::{Database, Migrations, Template};
use crate::Result;

impl Template {
    /// What `migrations` lose of this template's samples.
    pub async fn rehearse(&self, migrations: &Migrations) -> Result<Vec<Loss>> {
        self.database.rehearse(&migrations.with_now_for_keywords()).await
    }
}

impl Database {
    /// This database must be one that nobody writes to. It stays as it is.
    pub(super) async fn rehearse(&self, migrations: &Migrations) -> Result<Vec<Loss>> {
        let history = self.history().await?;
        let sql = NewSql::of(migrations.not_in(&history));
        let copy = self.temporary_copy().await?;
        copy.migrate(migrations, false).await?;

        let (mut old, mut new) = (self.connect_for_migration().await?, copy.connect_for_migration().await?);
        let (mut before, mut after) = (tables(&mut old).await?, tables(&mut new).await?);
        // Most migrations only add, and then no row has to be read.
        let (mut intact, mut unchanged) = (0, Vec::new());
        for table in &before {
            let Some(later) = after.iter().find(|later| later.id == table.id) else { continue };
            if table.columns.iter().all(|column| later.position(column).is_some())
                && table.fingerprint(&mut old, table).await? == later.fingerprint(&mut new, table).await?
            {
                intact += 1;
                unchanged.extend((later.columns.len() == table.columns.len()).then_some(table.id));
            }
        }
        if intact == before.len() {
            before.clear();
            after.clear();
        }
        let mut read: [Vec<Table>; 2] = Default::default();
        for ((tables, connection), read) in [(before, &mut old), (after, &mut new)].into_iter().zip(&mut read) {
            for table in tables.into_iter().filter(|table| !unchanged.contains(&table.id)) {
                read.push(table.with_rows(connection).await?);
            }
        }
        tokio::try_join!(old.close(), new.close())?;
        let found = tokio::task::spawn_blocking(move || losses::find(&read[0], &read[1], &sql)).await;
        Ok(found.map_err(std::io::Error::other)?)
    }
}
