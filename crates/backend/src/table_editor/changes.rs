//! Corrects a cell, adds a row or deletes one. The app's constraints and triggers apply, and Realtime tells open pages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, Postgres, Transaction};
use utoipa::{IntoParams, ToSchema};

use super::error::Values;
use super::tables::{self, DataKind};
use super::{DataRow, Result, TableEditor, TableError};
use crate::backend::{FULL, Mode};
use crate::sql::{execute, fetch_json, identifier, identifiers, literal};

const GONE: &str = "somebody else has changed or deleted this row meanwhile";
const IGNORED: &str = "one of the app's triggers dropped the change";

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CellChange {
    pub key: String,
    pub column: String,
    /// The value that is being replaced. If the cell holds another by now, nothing changes.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    pub was: Option<String>,
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    pub value: Option<String>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRow {
    /// By column. One that is left out gets its default.
    pub values: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct RowDeletion {
    pub key: String,
    /// If the row has another by now, it stays.
    pub revision: String,
    /// Only says what else would be deleted or changed.
    #[serde(default)]
    pub dry_run: bool,
    /// How many other rows may be deleted with it. None by default.
    #[serde(default)]
    pub others: u32,
}

/// What deleting a row does to other rows of one table, through keys and triggers.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct SideEffect {
    pub table: String,
    pub deleted: i64,
    pub changed: i64,
}

fn sql_value(value: Option<&str>) -> String {
    value.map_or("null".into(), literal)
}

/// By table, how many rows this connection has deleted and updated. The counts do not start at 0 in a transaction.
async fn write_counts(connection: &mut PgConnection) -> sqlx::Result<BTreeMap<String, (i64, i64)>> {
    let sql = "select json_object_agg(name, counts) from (
        select nspname || '.' || pg_class.relname as name, array[sum(n_tup_del), sum(n_tup_upd)] as counts
        from pg_stat_xact_user_tables join pg_class on pg_class.oid = coalesce(pg_partition_root(relid), relid)
        join pg_namespace on pg_namespace.oid = relnamespace group by 1) tables";
    Ok(fetch_json(connection, sql).await?.unwrap_or_default())
}

impl TableEditor {
    /// Returns the row as it is stored, which a trigger or the column's type may have made different.
    pub async fn correct(&self, CellChange { key, column, was, value }: &CellChange) -> Result<DataRow> {
        let (table, values) = (&self.table, [(column, value)]);
        let change = async {
            let mut transaction = self.begin_storing(&values).await?;
            let row = table.row(&mut *transaction, key, "for no key update of t").await?;
            let row = row.ok_or_else(|| TableError::Stale(GONE.into()))?;
            if !table.columns.iter().zip(&row.cells).any(|(it, cell)| it.name == *column && cell == was) {
                return Err(TableError::Stale(format!("somebody else has changed “{column}” meanwhile")));
            }
            let (name, value) = (identifier(column), sql_value(value.as_deref()));
            let update = format!("update {} t set {name} = {value} where {}", table.sql, table.has_key(key)?);
            self.store(transaction, &update).await
        };
        self.explained(self.in_time(change).await, &values).await
    }

    pub async fn add(&self, NewRow { values }: &NewRow) -> Result<DataRow> {
        let literals: Vec<_> = values.values().map(|value| sql_value(value.as_deref())).collect();
        let content = match values.is_empty() {
            true => "default values".into(),
            false => format!("({}) values ({})", identifiers(values.keys()), literals.join(", ")),
        };
        let (insert, values) = (format!("insert into {} as t {content}", self.table.sql), Vec::from_iter(values));
        let change = async { self.store(self.begin_storing(&values).await?, &insert).await };
        self.explained(self.in_time(change).await, &values).await
    }

    /// The deletion is made and measured, so cascades of any depth and the work of triggers are counted.
    pub async fn delete(&self, deletion: &RowDeletion) -> Result<Vec<SideEffect>> {
        let (table, key) = (&self.table, &deletion.key);
        let change = async {
            let mut transaction = self.backend.begin(None, Mode::Write).await?;
            let row = table.row(&mut *transaction, key, "for update of t").await?;
            if row.is_none_or(|row| row.revision != deletion.revision) {
                return Err(TableError::Stale(GONE.into()));
            }
            let before = write_counts(&mut transaction).await?;
            let delete = format!("delete from {} t where {}", table.sql, table.has_key(key)?);
            if execute(&mut *transaction, delete).await? == 0 {
                return Err(TableError::Refused(IGNORED.into()));
            }
            execute(&mut *transaction, "set constraints all immediate").await?;
            let effects = self.side_effects(&before, write_counts(&mut transaction).await?);
            let others: i64 = effects.iter().map(|effect| effect.deleted).sum();
            if deletion.dry_run {
                transaction.rollback().await?;
            } else if others > deletion.others.into() {
                let cause = format!("more rows would be deleted with this one than were agreed to: {others}");
                return Err(TableError::Stale(cause));
            } else {
                transaction.commit().await?;
            }
            Ok(effects)
        };
        self.explained(self.in_time(change).await, &[]).await
    }

    /// Sessions and the bytes of files are left out, as parts of an account or a file.
    fn side_effects(
        &self,
        before: &BTreeMap<String, (i64, i64)>,
        after: BTreeMap<String, (i64, i64)>,
    ) -> Vec<SideEffect> {
        let shown = tables::all(self.backend.schema());
        let effect = |(id, (deleted, changed)): (String, (i64, i64))| {
            let before = before.get(&id).copied().unwrap_or_default();
            let (deleted, changed) = (deleted - before.0 - i64::from(id == self.table.id), changed - before.1);
            let table = match shown.iter().find(|table| table.id == id) {
                Some(table) => table.name.clone(),
                None if id.starts_with("auth.") || id.starts_with("vibeproof.") => return None,
                None => id,
            };
            (deleted > 0 || changed > 0).then_some(SideEffect { table, deleted, changed })
        };
        after.into_iter().filter_map(effect).collect()
    }

    async fn begin_storing(&self, values: &Values<'_>) -> Result<Transaction<'static, Postgres>> {
        let refuse = |cause: String| Err(TableError::Refused(cause));
        if self.table.kind != DataKind::Table {
            return refuse(format!("rows of “{}” are made and changed only through the app", self.table.name));
        }
        for (name, value) in values {
            if !self.table.column(name)?.is_editable {
                return refuse(format!("“{name}” is filled in by the database"));
            }
            if value.as_ref().is_some_and(|value| value.contains('\0')) {
                return refuse(format!("“{name}” cannot hold the character NUL"));
            }
        }
        if !self.backend.has_room().await? {
            return refuse(FULL.into());
        }
        Ok(self.backend.begin(None, Mode::Write).await?)
    }

    /// Runs an insert or an update of the row `t`, and commits it.
    async fn store(&self, mut transaction: Transaction<'static, Postgres>, statement: &str) -> Result<DataRow> {
        let ignored = || TableError::Refused(IGNORED.into());
        let sql = format!("{statement} returning to_json({})", self.table.key_sql());
        let key: String = fetch_json(&mut *transaction, sql).await?.ok_or_else(ignored)?;
        let row = self.table.row(&mut *transaction, &key, "").await?.ok_or_else(ignored)?;
        transaction.commit().await?;
        Ok(row)
    }
}
