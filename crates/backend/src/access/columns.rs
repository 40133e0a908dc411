//! What the columns of a table mean for access: whose a row is, and which values are rights.

use serde_json::Value;

use crate::{Column, Schema};

const OWNER_NAMES: [&str; 12] = [
    "user_id",
    "owner_id",
    "owner",
    "author_id",
    "author",
    "created_by",
    "creator_id",
    "sender_id",
    "member_id",
    "profile_id",
    "customer_id",
    "uploaded_by",
];
/// Words in a column's name that make it a right in a row about a person.
const RIGHTS: [&str; 17] = [
    "role",
    "roles",
    "admin",
    "staff",
    "superuser",
    "moderator",
    "permission",
    "permissions",
    "balance",
    "credit",
    "credits",
    "tier",
    "premium",
    "approved",
    "verified",
    "banned",
    "suspended",
];

/// Whether the column holds a user's id.
pub fn names_a_user(schema: &Schema, table: &str, column: &Column) -> bool {
    // Through `profiles`, and through a table that extends it.
    let (mut table, mut name) = (table, &column.name);
    for _ in 0..4 {
        let key = schema.foreign_keys.iter().find(|key| key.table == table && key.columns == [name.as_str()]);
        let Some(key) = key else { break };
        if key.target == "auth.users" {
            return true;
        }
        (table, name) = (&key.target, &key.target_columns[0]);
    }
    defaults_to_caller(column) || column.type_name == "uuid" && *name == "user_id"
}

fn defaults_to_caller(column: &Column) -> bool {
    column.default.as_ref().is_some_and(|default| default.contains("auth.uid()"))
}

/// The column that says whose a row is. Other users, such as a recipient, are the owner's to choose.
pub fn owner<'a>(schema: &'a Schema, table: &str) -> Option<&'a Column> {
    let relation = schema.relations.get(table)?;
    let users = || relation.columns.iter().filter(|column| names_a_user(schema, table, column));
    let by_name = || OWNER_NAMES.iter().find_map(|name| users().find(|column| column.name == *name));
    let is_key = |column: &&Column| relation.primary_key == [column.name.as_str()];
    users().find(is_key).or_else(|| users().find(|column| defaults_to_caller(column))).or_else(by_name)
}

/// Whether each row describes one person, as a profile or a wallet does, and is not a record that they keep.
pub fn describes_a_person(schema: &Schema, table: &str) -> bool {
    let Some(owner) = owner(schema, table) else { return false };
    let is_unique = schema
        .foreign_keys
        .iter()
        .any(|key| key.table == table && key.is_unique && key.columns == [owner.name.as_str()]);
    is_unique || is_right(table) || schema.relations[table].primary_key == [owner.name.as_str()]
}

/// Whether a policy or a rule is likely to turn on the column's value.
pub fn is_state(column: &Column) -> bool {
    let is_named_so = ["status", "state", "visibility", "role"].contains(&column.name.as_str());
    is_named_so || column.type_name == "bool" || !column.enum_labels.is_empty()
}

pub fn is_right(name: &str) -> bool {
    name.to_lowercase().split('_').any(|word| RIGHTS.contains(&word))
}

/// Values that the column could take in place of `value`, the likeliest first. `others` are those of other rows.
pub fn other_values<'a>(column: &'a Column, value: &Value, others: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let mut values: Vec<Value> = match (value, column.type_name.as_str()) {
        (_, "bool") => vec![(value != true).into()],
        (Value::Number(number), _) => vec![number.as_i64().map_or(1, |number| number.saturating_add(1)).into()],
        (_, "int2" | "int4" | "int8" | "numeric" | "float4" | "float8") => vec![1.into()],
        (_, "date" | "timestamp" | "timestamptz") => vec!["2099-01-01".into()],
        (_, "json" | "jsonb") => vec![serde_json::json!({ "changed": true })],
        (_, "text" | "varchar" | "citext") if is_right(&column.name) => {
            ["admin", "owner", "staff"].map(Into::into).into()
        }
        (_, "text" | "varchar" | "citext") => vec![format!("x{}", value.as_str().unwrap_or_default()).into()],
        _ => column.enum_labels.iter().map(|label| label.as_str().into()).collect(),
    };
    for other in others.filter(|other| !other.is_null()) {
        if !values.contains(other) {
            values.push(other.clone());
        }
    }
    values.retain(|other| other != value);
    values.truncate(4);
    values
}
