//! Reads rows: a page of them, one in full, or those that a column may point to.

use serde::{Deserialize, Serialize};
use sqlx::PgExecutor;
use utoipa::{IntoParams, ToSchema};

use super::tables::{DataColumn, DataTable, Target};
use super::{Result, TableEditor, TableError};
use crate::sql::{fetch_json, identifier, literal};

const ROWS_ON_A_PAGE: u32 = 50;
const MOST_ROWS_ON_A_PAGE: u32 = 200;
const LONGEST_CELL_ON_A_PAGE: usize = 1000;
const LONGEST_LABEL: usize = 200;
/// Postgres cannot order these, so their text is ordered.
const UNORDERED_TYPES: [&str; 9] = ["json", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle"];

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RowQuery {
    /// Text to find in any cell or label, in any case.
    pub search: Option<String>,
    /// A column's name. By default the newest rows come first, if the table has `created_at`.
    pub sort: Option<String>,
    #[serde(default)]
    pub descending: bool,
    pub offset: Option<u32>,
    /// 50 by default, 200 at most.
    pub limit: Option<u32>,
    /// Only the row with this `key`, with no cell cut.
    pub key: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RowPage {
    /// How many rows match, on all pages.
    pub total: i64,
    pub rows: Vec<DataRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DataRow {
    /// Names the row in other calls.
    pub key: String,
    /// Differs after any change to the row.
    pub revision: String,
    /// In the order of the columns, as Postgres writes them.
    pub cells: Vec<Option<String>>,
    /// For each cell that points to a row, what that row is called. For a person, it is their address.
    pub labels: Vec<Option<String>>,
    /// The indexes of the cells of which only the first 1,000 characters are here.
    #[serde(default)]
    pub cut: Vec<usize>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DataChoice {
    pub value: String,
    pub label: Option<String>,
}

pub async fn count(executor: impl PgExecutor<'_>, table: &DataTable, filter: &str) -> sqlx::Result<i64> {
    let sql = format!("select count(*) from {} t where {filter}", table.sql);
    Ok(fetch_json(executor, sql).await?.unwrap_or_default())
}

fn contains(text_sql: &str, search: &str) -> String {
    format!("strpos(lower({text_sql} collate \"default\"), lower({})) > 0", literal(search))
}

pub fn json_texts(items: impl Iterator<Item = String>) -> String {
    format!("to_json(array[{}]::text[])", items.collect::<Vec<_>>().join(", "))
}

impl DataTable {
    /// With no primary key, a row is known by where it is stored and by the transaction that stored it.
    fn key_parts(&self) -> Vec<String> {
        match &self.primary_key[..] {
            [] => ["t.tableoid", "t.ctid", "t.xmin"].map(Into::into).into(),
            names => names.iter().map(|name| format!("t.{}", identifier(name))).collect(),
        }
    }

    pub(super) fn key_sql(&self) -> String {
        json_texts(self.key_parts().iter().map(|part| format!("{part}::text"))) + "::text"
    }

    /// The condition that picks the row with that [`DataRow::key`].
    pub(super) fn has_key(&self, key: &str) -> Result<String> {
        let parts = self.key_parts();
        let values = serde_json::from_str::<Vec<String>>(key).ok().filter(|values| values.len() == parts.len());
        let values = values.ok_or_else(|| TableError::Refused("that is not the key of a row of this table".into()))?;
        let equalities = parts.iter().zip(&values).map(|(part, value)| format!("{part} = {}", literal(value)));
        Ok(equalities.collect::<Vec<_>>().join(" and "))
    }

    fn matches(&self, search: &str) -> String {
        let cells = self.columns.iter().map(|column| contains(&column.text_sql(), search));
        let labels = self.columns.iter().filter_map(|column| {
            let Target { table, key, label, .. } = column.target.as_ref()?;
            Some(format!("{} in (select {key} from {table} r where {})", column.sql, contains(label, search)))
        });
        labels.chain(cells).chain(["false".into()]).collect::<Vec<_>>().join(" or ")
    }

    /// The key breaks ties, so that no row is on two pages.
    pub(super) fn order(&self, sort: Option<&str>, descending: bool) -> Result<String> {
        let (column, descending) = match sort {
            Some(name) => (Some(self.column(name)?), descending),
            None => (self.column("created_at").ok(), true),
        };
        let direction = if descending && column.is_some() { "desc" } else { "asc" };
        let first = column.map(|column| match column.label_sql() {
            Some(label) => label,
            None if UNORDERED_TYPES.contains(&column.type_name.trim_start_matches('_')) => column.text_sql(),
            None => column.sql.clone(),
        });
        let terms = first.into_iter().chain(self.key_parts().into_iter().filter(|part| part != "t.xmin"));
        Ok(terms.map(|term| format!("{term} {direction} nulls last")).collect::<Vec<_>>().join(", "))
    }

    /// The row `t` in the shape of a [`DataRow`].
    fn row_sql(&self, cell: impl Fn(&DataColumn) -> String) -> String {
        let label = |column: &DataColumn| {
            column.label_sql().map_or("null".into(), |label| format!("left({label}, {LONGEST_LABEL})"))
        };
        format!(
            "json_build_object('key', {}, 'revision', t.xmin::text, 'cells', {}, 'labels', {})",
            self.key_sql(),
            json_texts(self.columns.iter().map(cell)),
            json_texts(self.columns.iter().map(label))
        )
    }

    /// The whole row. `locking` is empty, or a clause such as `for update`.
    pub(super) async fn row(&self, executor: impl PgExecutor<'_>, key: &str, locking: &str) -> Result<Option<DataRow>> {
        let row = self.row_sql(DataColumn::text_sql);
        Ok(fetch_json(executor, format!("select {row} from {} t where {} {locking}", self.sql, self.has_key(key)?))
            .await?)
    }
}

impl TableEditor {
    pub async fn rows(&self, query: &RowQuery) -> Result<RowPage> {
        let (table, pool) = (&self.table, self.backend.database().pool());
        if let Some(key) = &query.key {
            let rows = Vec::from_iter(self.explained(table.row(pool, key, "").await, &[]).await?);
            return Ok(RowPage { total: rows.len() as i64, rows });
        }
        let search = query.search.as_deref().map(str::trim).filter(|search| !search.is_empty());
        let filter = search.map_or("true".into(), |search| table.matches(search));
        let (from, order) = (&table.sql, table.order(query.sort.as_deref(), query.descending)?);
        let (limit, offset) =
            (query.limit.unwrap_or(ROWS_ON_A_PAGE).min(MOST_ROWS_ON_A_PAGE), query.offset.unwrap_or(0));
        let row = table.row_sql(|column| format!("left({}, {})", column.text_sql(), LONGEST_CELL_ON_A_PAGE + 1));
        // The page is picked first, so that the rows before it are not turned into text.
        let sql = format!(
            "select json_agg({row} order by {order}) from {from} t where (t.tableoid, t.ctid) in
               (select t.tableoid, t.ctid from {from} t where {filter} order by {order} limit {limit} offset {offset})"
        );
        let read = tokio::try_join!(fetch_json::<Vec<DataRow>>(pool, sql), count(pool, table, &filter));
        let (rows, total) = self.explained(read.map_err(Into::into), &[]).await?;
        Ok(RowPage { total, rows: rows.into_iter().flatten().map(cut_long_cells).collect() })
    }

    /// The first 50 rows that `column` may point to and that match `search`.
    pub async fn choices(&self, column: &str, search: &str) -> Result<Vec<DataChoice>> {
        let Some(Target { table, key, label, .. }) = &self.table.column(column)?.target else { return Ok(Vec::new()) };
        let filter = contains(&format!("concat({label}, ' ', {key})"), search.trim());
        let sql = format!(
            "select json_agg(choice) from (select {key}::text as value, left({label}, {LONGEST_LABEL}) as label from {table} r
               where {key} is not null and {filter} order by 2, {key} limit {ROWS_ON_A_PAGE}) choice"
        );
        Ok(fetch_json(self.backend.database().pool(), sql).await?.unwrap_or_default())
    }
}

fn cut_long_cells(mut row: DataRow) -> DataRow {
    for (index, text) in row.cells.iter_mut().enumerate().filter_map(|(index, cell)| Some((index, cell.as_mut()?))) {
        if let Some((end, _)) = text.char_indices().nth(LONGEST_CELL_ON_A_PAGE) {
            text.truncate(end);
            row.cut.push(index);
        }
    }
    row
}
