//! Which subscriptions a changed row goes to. It is read again as the subscriber, so row-level security decides.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::hub::Change;
use crate::auth::Caller;
use crate::backend::Mode;
use crate::sql::{fetch_json, identifier, literal};
use crate::{Backend, Schema, rest};

/// One `.on("postgres_changes", …)`. The client expects it back unchanged, with an id.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Subscription {
    #[serde(default)]
    pub id: usize,
    event: String,
    schema: Option<String>,
    table: Option<String>,
    filter: Option<String>,
}

impl Subscription {
    fn table(&self) -> Option<&str> {
        self.table.as_deref().filter(|table| !["", "*"].contains(table))
    }

    fn filter(&self) -> Option<&str> {
        self.filter.as_deref().filter(|filter| !filter.is_empty())
    }

    /// Why nothing could ever be sent for it.
    pub fn problem(&self, schema: &Schema) -> Option<String> {
        let table = self.table()?;
        if !schema.relations.get(table).is_some_and(|relation| relation.is_published) {
            return Some(format!(
                "{table} is not in the publication: `alter publication supabase_realtime add table {table}`"
            ));
        }
        rest::filter(schema, table, self.filter()?).err().map(|error| error.message)
    }

    fn wants(&self, change: &Change) -> bool {
        (self.event == "*" || self.event.eq_ignore_ascii_case(&change.event))
            && self.schema.as_deref().is_none_or(|schema| ["public", "*"].contains(&schema))
            && self.table().is_none_or(|table| table == change.table)
    }
}

/// The message for one channel, if any of its subscriptions gets the change.
pub async fn message(
    backend: &Backend,
    caller: &Caller,
    subscriptions: &[Subscription],
    change: &Change,
) -> Option<Value> {
    let (schema, is_deletion) = (backend.schema(), change.event == "DELETE");
    let relation = schema.relations.get(&change.table).filter(|relation| !relation.primary_key.is_empty())?;
    let test = |subscription: &Subscription| {
        let filter =
            subscription.filter().map_or(Ok("true".into()), |it| rest::filter(schema, &change.table, it)).ok()?;
        Some(format!("case when {filter} then {} end", subscription.id))
    };
    let tests: Vec<_> = subscriptions.iter().filter(|it| it.wants(change)).filter_map(test).collect();
    if tests.is_empty() {
        return None;
    }
    let table = format!("public.{}", identifier(&change.table));
    let key = format!("json_populate_record(null::{table}, {})", literal(&change.key.to_string()));
    let ids = format!("array_remove(array[{}], null)", tests.join(", "));
    let sql = if is_deletion {
        // No policy can judge a row that is gone. As on hosted Supabase, only its key is sent, and only that is filtered.
        format!(
            "select json_build_array({ids}, '{{}}'::json) from {key} row0 where has_any_column_privilege({}, 'select')",
            literal(&table)
        )
    } else {
        let columns = |alias: &str| {
            relation.primary_key.iter().map(|it| format!("{alias}.{}", identifier(it))).collect::<Vec<_>>().join(", ")
        };
        format!(
            "select json_build_array({ids}, row0) from {table} row0, {key} key where ({}) = ({})",
            columns("row0"),
            columns("key")
        )
    };
    let mut transaction = backend.begin(Some(caller), Mode::Read).await.ok()?;
    let (ids, record): (Vec<usize>, Value) = fetch_json(&mut *transaction, sql).await.ok()??;
    let columns: Vec<_> =
        relation.columns.iter().map(|column| json!({ "name": column.name, "type": column.type_name })).collect();
    let data = json!({
        "schema": "public", "table": change.table, "type": change.event, "commit_timestamp": backend.clock().now(), "errors": null,
        "columns": columns, "record": record, "old_record": if change.event == "INSERT" { json!({}) } else { change.key.clone() },
    });
    (!ids.is_empty()).then(|| json!({ "ids": ids, "data": data }))
}
