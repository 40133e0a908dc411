//! The tables, views and functions that an app's API has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::PgExecutor;

use crate::sql::fetch_json;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub relations: BTreeMap<String, Relation>,
    pub foreign_keys: Vec<ForeignKey>,
    pub functions: Vec<Function>,
    #[serde(default)]
    pub buckets: Vec<String>,
}

/// A table or a view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    pub is_view: bool,
    /// A view that reads as its owner, whom row-level security does not bind.
    pub skips_policies: bool,
    /// Realtime sends its changes.
    pub is_published: bool,
    pub columns: Vec<Column>,
    pub primary_key: Vec<String>,
    /// What a view selects from, with its schema if that is not `public`.
    pub sources: Vec<String>,
    /// Which of `select`, `insert`, `update` and `delete` a visitor or an account has, on any column.
    #[serde(default)]
    pub granted: Vec<String>,
    /// The sets of columns that `on conflict` can name, each sorted.
    #[serde(default)]
    pub unique_keys: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// As in `pg_type`, such as `int8` or `_text`.
    pub type_name: String,
    pub is_nullable: bool,
    /// An SQL expression.
    pub default: Option<String>,
    pub is_generated: bool,
    pub enum_labels: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub name: String,
    pub table: String,
    pub columns: Vec<String>,
    /// With its schema if that is not `public`, as in `auth.users`.
    pub target: String,
    pub target_columns: Vec<String>,
    /// At most one row refers to each target.
    pub is_unique: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub returns_set: bool,
    pub returns_void: bool,
    /// Its results have columns, and are not single values.
    pub returns_rows: bool,
    pub returns_relation: Option<String>,
    pub is_volatile: bool,
    pub is_security_definer: bool,
    /// A visitor or an account may call it.
    pub is_granted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// As SQL writes it.
    pub type_name: String,
    pub is_variadic: bool,
    pub has_default: bool,
    pub enum_labels: Vec<String>,
}

impl Schema {
    pub fn tables(&self) -> impl Iterator<Item = &String> {
        self.relations.iter().filter(|(_, relation)| !relation.is_view).map(|(name, _)| name)
    }

    pub async fn load(executor: impl PgExecutor<'_>) -> sqlx::Result<Self> {
        Ok(fetch_json(executor, include_str!("../sql/schema.sql")).await?.unwrap_or_default())
    }
}

impl Relation {
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }
}
