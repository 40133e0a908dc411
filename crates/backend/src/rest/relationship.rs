//! Finds how an embed joins its parent, from the foreign keys.

use super::RestError;
use super::syntax::Embed;
use crate::sql::identifier;
use crate::{ForeignKey, Schema};

pub struct Relationship {
    pub target: String,
    pub is_to_one: bool,
    /// The parent's columns that the join reads.
    pub parent_columns: Vec<String>,
    child_columns: Vec<String>,
    /// For many-to-many: the table between, and its columns towards the parent and towards the child.
    junction: Option<(String, Vec<String>, Vec<String>)>,
    /// What a hint may call it.
    names: Vec<String>,
}

impl Relationship {
    pub fn find(schema: &Schema, parent: &str, embed: &Embed) -> Result<Self, RestError> {
        let Embed { target, hint, .. } = embed;
        let mut found = match schema.relations.contains_key(target) {
            true => between(schema, parent, target),
            false => Vec::new(),
        };
        if parent == target {
            // Both directions have the same names, and the table's own name means its children.
            found.retain(|it| !it.is_to_one || it.junction.is_some());
        }
        if found.is_empty() {
            let own = schema.foreign_keys.iter().filter(|key| has(schema, parent, &key.table, &key.columns));
            let named = own.filter(|key| schema.relations.contains_key(&key.target) && names_of(key).contains(target));
            found = named.map(|key| to_one(key, &key.target)).collect();
        }
        found.retain(|it| hint.as_ref().is_none_or(|hint| it.names.contains(hint)));
        if found.len() > 1 {
            let choices: Vec<_> = found.iter().map(|it| format!("'{target}!{}'", it.names[0])).collect();
            let message =
                format!("Could not embed because more than one relationship was found for '{parent}' and '{target}'");
            let hint = format!("Try changing '{target}' to one of the following: {}", choices.join(", "));
            return Err(RestError::new(300, "PGRST201", message).with_hint(hint));
        }
        let message = || format!("Could not find a relationship between '{parent}' and '{target}' in the schema cache");
        let related =
            schema.relations.keys().filter(|other| *other != target && !between(schema, parent, other).is_empty());
        found.pop().ok_or_else(|| RestError::new(400, "PGRST200", message()).with_missing(target, related.cloned()))
    }

    /// The condition that ties a row of `child` to one of `parent`. Both are aliases.
    pub fn join(&self, parent: &str, child: &str) -> String {
        let Some((table, to_parent, to_child)) = &self.junction else {
            return equal(parent, &self.parent_columns, child, &self.child_columns);
        };
        let sides = [
            equal(parent, &self.parent_columns, "link", to_parent),
            equal(child, &self.child_columns, "link", to_child),
        ];
        format!("exists (select from public.{} link where {})", identifier(table), sides.join(" and "))
    }
}

fn equal(one: &str, own: &[String], other: &str, others: &[String]) -> String {
    let pairs = own
        .iter()
        .zip(others)
        .map(|(own, others)| format!("{one}.{} = {other}.{}", identifier(own), identifier(others)));
    pairs.collect::<Vec<_>>().join(" and ")
}

/// Whether `relation` is that table, or a view that shows those of its columns under their names.
fn has(schema: &Schema, relation: &str, table: &String, columns: &[String]) -> bool {
    let shows =
        |view: &crate::Relation| view.sources.contains(table) && columns.iter().all(|it| view.column(it).is_some());
    relation == table || schema.relations.get(relation).is_some_and(shows)
}

fn names_of(key: &ForeignKey) -> Vec<String> {
    let column = key.columns.iter().filter(|_| key.columns.len() == 1);
    [&key.name].into_iter().chain(column).cloned().collect()
}

fn to_one(key: &ForeignKey, target: &str) -> Relationship {
    let (parent_columns, child_columns) = (key.columns.clone(), key.target_columns.clone());
    Relationship {
        target: target.into(),
        is_to_one: true,
        parent_columns,
        child_columns,
        junction: None,
        names: names_of(key),
    }
}

fn between(schema: &Schema, parent: &str, child: &str) -> Vec<Relationship> {
    let is_from = |key: &ForeignKey, relation| has(schema, relation, &key.table, &key.columns);
    let is_to = |key: &ForeignKey, relation| has(schema, relation, &key.target, &key.target_columns);
    let mut found = Vec::new();
    for key in &schema.foreign_keys {
        if is_from(key, parent) && is_to(key, child) {
            found.push(to_one(key, child));
        }
        if is_from(key, child) && is_to(key, parent) {
            let (parent_columns, child_columns) = (key.target_columns.clone(), key.columns.clone());
            found.push(Relationship { is_to_one: key.is_unique, parent_columns, child_columns, ..to_one(key, child) });
        }
        // A junction has both of its keys in its primary key.
        let is_in_primary_key = |key: &ForeignKey| {
            schema
                .relations
                .get(&key.table)
                .is_some_and(|table| key.columns.iter().all(|it| table.primary_key.contains(it)))
        };
        let onward = schema.foreign_keys.iter().filter(|other| other.table == key.table && other.name != key.name);
        for other in onward.filter(|other| is_to(key, parent) && is_to(other, child)) {
            found.extend((is_in_primary_key(key) && is_in_primary_key(other)).then(|| Relationship {
                target: child.into(),
                is_to_one: false,
                parent_columns: key.target_columns.clone(),
                child_columns: other.target_columns.clone(),
                junction: Some((key.table.clone(), key.columns.clone(), other.columns.clone())),
                names: vec![key.table.clone(), other.name.clone()],
            }));
        }
    }
    found
}
