//! The tables and columns that an owner sees, and the SQL that reads each.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, TableError};
use crate::access::names_a_user;
use crate::sql::identifier;
use crate::{Column, Schema};

/// The columns that say best which row is meant, the best first.
const LABEL_NAMES: [&str; 8] = ["name", "title", "full_name", "display_name", "label", "subject", "username", "email"];
const TEXT_TYPES: [&str; 4] = ["text", "varchar", "citext", "bpchar"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DataKind {
    /// One of the app's own. Rows of the other kinds can only be read and deleted.
    Table,
    Accounts,
    Files,
    Outbox,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct DataTable {
    /// With its schema, as in `public.bookings`.
    pub id: String,
    pub name: String,
    pub kind: DataKind,
    pub columns: Vec<DataColumn>,
    #[serde(skip)]
    pub(super) sql: String,
    #[serde(skip)]
    pub(super) primary_key: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct DataColumn {
    pub name: String,
    /// As in `pg_type`, such as `int8` or `_text`.
    pub type_name: String,
    pub is_nullable: bool,
    /// A new row may leave it out.
    pub has_default: bool,
    pub is_editable: bool,
    /// The values of an enum.
    pub options: Vec<String>,
    /// The name of the table whose rows it points to.
    pub refers_to: Option<String>,
    /// Its value in the row `t`.
    #[serde(skip)]
    pub(super) sql: String,
    #[serde(skip)]
    pub(super) target: Option<Target>,
}

/// The rows that a column points to. `key` and `label` are SQL about the row `r` of `table`.
#[derive(Clone, Debug)]
pub(super) struct Target {
    pub table: String,
    pub key: String,
    pub label: String,
    pub label_name: String,
}

impl DataTable {
    pub(super) fn column(&self, name: &str) -> Result<&DataColumn> {
        let column = self.columns.iter().find(|column| column.name == name);
        column.ok_or_else(|| TableError::Refused(format!("“{}” has no column “{name}”", self.name)))
    }
}

impl DataColumn {
    pub(super) fn text_sql(&self) -> String {
        format!("({})::text", self.sql)
    }

    /// What the row that it points to is called.
    pub(super) fn label_sql(&self) -> Option<String> {
        let Target { table, key, label, .. } = self.target.as_ref()?;
        Some(format!("(select {label} from {table} r where {key} = {})", self.sql))
    }
}

pub fn all(schema: &Schema) -> Vec<DataTable> {
    schema.tables().map(|name| app_table(schema, name)).chain(built_in_tables()).collect()
}

fn app_table(schema: &Schema, name: &str) -> DataTable {
    let relation = &schema.relations[name];
    let column = |column: &Column| {
        let (refers_to, target) = target(schema, name, column).unzip();
        DataColumn {
            name: column.name.clone(),
            type_name: column.type_name.clone(),
            is_nullable: column.is_nullable,
            // The owner is not signed in to the app, so such a default gives nothing.
            has_default: column.default.as_ref().is_some_and(|default| !default.contains("auth.")),
            is_editable: !column.is_generated,
            options: column.enum_labels.clone(),
            refers_to,
            sql: format!("t.{}", identifier(&column.name)),
            target,
        }
    };
    DataTable {
        id: format!("public.{name}"),
        name: name.into(),
        kind: DataKind::Table,
        columns: relation.columns.iter().map(column).collect(),
        sql: format!("public.{}", identifier(name)),
        primary_key: relation.primary_key.clone(),
    }
}

fn accounts() -> (String, Target) {
    let label = "coalesce(r.email::text, r.raw_user_meta_data ->> 'name', 'Guest ' || left(r.id::text, 8))".into();
    ("Accounts".into(), Target { table: "auth.users".into(), key: "r.id".into(), label, label_name: "email".into() })
}

fn target(schema: &Schema, table: &str, column: &Column) -> Option<(String, Target)> {
    if column.type_name == "uuid" && names_a_user(schema, table, column) {
        return Some(accounts());
    }
    let key = schema.foreign_keys.iter().find(|key| key.table == table && key.columns == [column.name.as_str()])?;
    let (relation, key_column) = (schema.relations.get(&key.target)?, &key.target_columns[0]);
    let first_text = || relation.columns.iter().find(|column| TEXT_TYPES.contains(&column.type_name.as_str()));
    let label = LABEL_NAMES.iter().find_map(|name| relation.column(name)).or_else(first_text);
    let label_name = label.map_or(key_column, |column| &column.name).clone();
    let target = Target {
        table: format!("public.{}", identifier(&key.target)),
        key: format!("r.{}", identifier(key_column)),
        label: format!("r.{}::text", identifier(&label_name)),
        label_name,
    };
    Some((key.target.clone(), target))
}

/// Only the columns named here are ever read, so no hash or token can be shown, searched or sorted by.
fn built_in_tables() -> [DataTable; 3] {
    let computed = |name: &str, type_name: &str, sql: &str| DataColumn {
        name: name.into(),
        type_name: type_name.into(),
        sql: sql.into(),
        ..DataColumn::default()
    };
    let stored = |name: &str, type_name: &str| computed(name, type_name, &format!("t.{name}"));
    let table = |id: &str, name: &str, kind, columns| DataTable {
        id: id.into(),
        name: name.into(),
        kind,
        columns,
        sql: id.into(),
        primary_key: vec!["id".into()],
    };
    let (refers_to, target) = Some(accounts()).unzip();
    let account_columns = vec![
        stored("email", "text"),
        stored("created_at", "timestamptz"),
        stored("last_sign_in_at", "timestamptz"),
        computed("can_sign_in", "bool", "coalesce(t.encrypted_password <> '', false)"),
        stored("id", "uuid"),
    ];
    let file_columns = vec![
        stored("name", "text"),
        computed("bucket", "text", "t.bucket_id"),
        computed("bytes", "int4", "(select octet_length(bytes) from vibeproof.file_contents where id = t.id)"),
        DataColumn { refers_to, target, ..stored("owner", "uuid") },
        stored("created_at", "timestamptz"),
        stored("id", "uuid"),
    ];
    let mail_columns = vec![
        stored("recipient", "text"),
        stored("subject", "text"),
        stored("body", "text"),
        stored("created_at", "timestamptz"),
    ];
    [
        table("auth.users", "Accounts", DataKind::Accounts, account_columns),
        table("storage.objects", "Files", DataKind::Files, file_columns),
        table("vibeproof.outbox", "Outbox", DataKind::Outbox, mail_columns),
    ]
}
