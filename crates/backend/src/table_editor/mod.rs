//! Browses and corrects an app's rows as its owner, whom row-level security does not bind.
//!
//! Every value is in Postgres's own text form, so that none is rounded or reformatted on the way.

mod changes;
mod csv;
mod error;
mod rows;
mod tables;

use serde::Serialize;
use utoipa::ToSchema;

pub use self::changes::{CellChange, NewRow, RowDeletion, SideEffect};
pub use self::error::TableError;
pub use self::rows::{DataChoice, DataRow, RowPage, RowQuery};
pub use self::tables::DataTable;
use crate::{Backend, limits};

type Result<T> = std::result::Result<T, TableError>;

/// Looks for a trigger on sign-up that names an admin and asks whether anybody is there yet.
const FIRST_ACCOUNT_IS_ADMIN: &str = r"select
    not exists (select from auth.users where encrypted_password <> '')
    and exists (select from pg_trigger join pg_proc on pg_proc.oid = tgfoid
      where tgrelid = 'auth.users'::regclass and not tgisinternal and prosrc ~* 'admin' and prosrc ~* '\m(exists|count)\M')";

#[derive(Debug, Serialize, ToSchema)]
pub struct DataOverview {
    /// The app's tables, then its accounts, its files and its outbox.
    pub tables: Vec<CountedTable>,
    /// Nobody can sign in yet, and the app's SQL makes the first who signs up an admin.
    pub next_account_is_admin: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CountedTable {
    #[serde(flatten)]
    pub table: DataTable,
    pub rows: i64,
}

/// One table, open for its owner.
pub struct TableEditor {
    backend: Backend,
    table: DataTable,
}

impl Backend {
    pub async fn data_overview(&self) -> Result<DataOverview> {
        let (pool, mut tables) = (self.database().pool(), Vec::new());
        for table in tables::all(self.schema()) {
            tables.push(CountedTable { rows: rows::count(pool, &table, "true").await?, table });
        }
        let next_account_is_admin = sqlx::query_scalar(FIRST_ACCOUNT_IS_ADMIN).fetch_one(pool).await?;
        Ok(DataOverview { tables, next_account_is_admin })
    }

    /// `id` is a [`DataTable::id`].
    pub fn table_editor(&self, id: &str) -> Result<TableEditor> {
        let table = tables::all(self.schema()).into_iter().find(|table| table.id == id);
        let table = table.ok_or_else(|| TableError::NotFound(format!("there is no table {id}")))?;
        Ok(TableEditor { backend: self.clone(), table })
    }

    /// The name and the bytes of the uploaded file with that id.
    pub async fn uploaded_file(&self, id: &str) -> Result<(String, Vec<u8>)> {
        let select = sqlx::query_as(
            "select coalesce(storage.filename(name), ''), bytes
             from storage.objects join vibeproof.file_contents using (id) where id::text = $1",
        );
        let file = select.bind(id).fetch_optional(self.database().pool()).await?;
        file.ok_or_else(|| TableError::NotFound("there is no such file".into()))
    }
}

impl TableEditor {
    pub fn name(&self) -> &str {
        &self.table.name
    }

    /// The app's triggers can catch a statement's timeout, so the whole change has one too.
    async fn in_time<T>(&self, change: impl Future<Output = Result<T>>) -> Result<T> {
        let result = self.backend.database().within(limits::REQUEST_TIME, change).await;
        result.unwrap_or_else(|| Err(TableError::Refused(error::TOO_SLOW.into())))
    }
}
