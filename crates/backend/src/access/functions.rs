//! Calls each function that skips row-level security, and sees what it tells and what it changes.

use std::collections::BTreeSet;

use axum::http::Method;
use serde_json::Value;

use super::attempt::{Outcome, Row, Rows, as_text, key_of};
use super::columns::{describes_a_person, is_right, is_state, owner};
use super::rules::{Audience, Verb};
use super::{Intruder, Trial};
use crate::{Function, Parameter, RestRequest};

const MOST_CALLS: usize = 24;
const SHORTEST_SECRET: usize = 3;

impl Trial<'_> {
    pub(super) async fn try_calling(&self, intruder: &Intruder, function: &Function) -> sqlx::Result<()> {
        let choices: Vec<Vec<Value>> = function.parameters.iter().map(|it| self.arguments_for(intruder, it)).collect();
        let combinations = choices.iter().fold(1_usize, |count, values| count.saturating_mul(values.len()));
        let name = &function.name;
        for call in 0..combinations.min(MOST_CALLS) {
            // Spread evenly over all combinations, so that every parameter varies.
            let mut index =
                if combinations > MOST_CALLS { call * (combinations / MOST_CALLS) + call % 2 } else { call };
            let mut arguments = Row::new();
            for (parameter, values) in function.parameters.iter().zip(&choices) {
                arguments.insert(parameter.name.clone(), values[index % values.len()].clone());
                index /= values.len();
            }
            let body = Value::from(arguments).to_string();
            let request =
                RestRequest { method: Method::POST, path: format!("rpc/{name}"), body, ..RestRequest::default() };
            let Outcome::Done { result, before, after } =
                self.backend.attempt(&intruder.caller, None, &request).await?
            else {
                continue;
            };
            if let Some(table) =
                self.leaked_table(intruder, &result, &request.body).filter(|_| !self.allows(intruder, name, Verb::Read))
            {
                self.report(
                    intruder,
                    name,
                    Verb::Read,
                    &format!("read rows of `{table}` through the function `{name}`"),
                    &request,
                );
            }
            for table in self.tables() {
                if let Some((verb, what)) = self.forbidden_write(intruder, table, &before, &after)
                    && !self.allows(intruder, name, verb)
                {
                    self.report(
                        intruder,
                        name,
                        verb,
                        &format!("{what} of `{table}` through the function `{name}`"),
                        &request,
                    );
                }
            }
        }
        Ok(())
    }

    /// Ids are no secret, since they are in addresses and in other rows. Texts such as a join code are.
    fn arguments_for(&self, intruder: &Intruder, parameter: &Parameter) -> Vec<Value> {
        let schema = self.backend.schema();
        let keys = |is_fitting: fn(&Value) -> bool| {
            let mut tables: Vec<&String> = self.tables().collect();
            tables.sort_by_key(|table| !parameter.name.contains(table.trim_end_matches(['s', 'e'])));
            let rows = tables
                .into_iter()
                .flat_map(|table| self.rows.of(table).iter().rev().take(2).map(move |row| (table, row)));
            rows.flat_map(|(table, row)| key_of(schema, table, row))
                .map(|(_, key)| key.clone())
                .filter(is_fitting)
                .collect::<Vec<_>>()
        };
        let mut values = match parameter.type_name.as_str() {
            "uuid" => {
                let users = intruder
                    .caller
                    .user_id()
                    .into_iter()
                    .chain(self.users.iter().take(2).map(String::as_str))
                    .map(Value::from);
                let rows = keys(|key| key.as_str().is_some_and(|key| uuid::Uuid::try_parse(key).is_ok()));
                let is_user = ["user", "member", "profile", "owner"].iter().any(|word| parameter.name.contains(word));
                if is_user { users.chain(rows).collect() } else { rows.into_iter().chain(users).collect() }
            }
            "smallint" | "integer" | "bigint" | "numeric" | "real" | "double precision" => {
                [keys(Value::is_number), vec![1.into()]].concat()
            }
            "text" | "character varying" | "citext" if is_right(&parameter.name) => vec!["admin".into()],
            "text" | "character varying" | "citext" => vec!["".into(), "%".into(), "a stranger's words".into()],
            "boolean" => vec![true.into(), false.into()],
            "date" | "timestamp with time zone" | "timestamp without time zone" => {
                vec![self.backend.clock().now().to_string().into(), "2000-01-01".into(), "2099-01-01".into()]
            }
            "json" | "jsonb" => vec![Row::new().into()],
            _ => parameter.enum_labels.iter().map(|label| label.as_str().into()).collect(),
        };
        let mut seen = BTreeSet::new();
        values.retain(|value| seen.insert(value.to_string()));
        values.truncate(5);
        if values.is_empty() { vec![Value::Null] } else { values }
    }

    /// A table closed to the intruder, one of whose texts is in `result` and nowhere that they may read.
    fn leaked_table(&self, intruder: &Intruder, result: &[Value], sent: &str) -> Option<&str> {
        let schema = self.backend.schema();
        let texts = |table: &str| -> Vec<String> {
            let is_text = |name: &String| {
                schema.relations[table]
                    .column(name)
                    .is_some_and(|it| ["text", "varchar", "citext"].contains(&&*it.type_name))
            };
            let is_state =
                |name: &String| is_right(name) || ["status", "state", "kind", "type"].contains(&name.as_str());
            let cells = self
                .rows
                .of(table)
                .iter()
                .flatten()
                .filter(|(name, value)| is_text(name) && !is_state(name) && value.is_string());
            cells.map(|(_, value)| value.to_string()).filter(|text| text.len() >= SHORTEST_SECRET + 2).collect()
        };
        let (open, closed): (Vec<_>, Vec<_>) =
            self.tables().partition(|table| self.allows(intruder, table, Verb::Read));
        let (known, answer): (Vec<_>, _) =
            (open.iter().flat_map(|table| texts(table)).collect(), Value::from(result).to_string());
        let is_leaked = |text: &String| answer.contains(text) && !sent.contains(text) && !known.contains(text);
        let table = closed.into_iter().find(|table| texts(table).iter().any(is_leaked)).map(String::as_str);
        table.or(self.addresses.iter().any(|address| is_leaked(&format!("\"{address}\""))).then_some("auth.users"))
    }

    /// A function is the way to write where `nobody` may write directly, so only another's rows and rights count there.
    fn forbidden_write(
        &self,
        intruder: &Intruder,
        table: &str,
        before: &Rows,
        after: &Rows,
    ) -> Option<(Verb, &'static str)> {
        let (schema, id) = (self.backend.schema(), Value::from(intruder.caller.user_id()));
        let owner = owner(schema, table).map(|column| &column.name);
        let is_own = |row: &Row| !id.is_null() && row.values().any(|value| *value == id);
        let is_closed = |verb, row: &Row| match self.audience(table, verb) {
            _ if is_own(row) || self.allows(intruder, table, verb) => false,
            Audience::Nobody => owner.is_some_and(|owner| !row[owner].is_null()),
            _ => true,
        };
        let same_row = |rows: &'_ Rows, row: &Row| {
            rows.of(table).iter().find(|other| key_of(schema, table, other) == key_of(schema, table, row)).cloned()
        };
        let rights = |row: &Row| {
            row.keys().filter(|name| is_right(name) && describes_a_person(schema, table)).cloned().collect::<Vec<_>>()
        };
        for new in after.not_in(before, table) {
            let Some(old) = same_row(before, new) else {
                if is_own(new) && rights(new).iter().any(|name| as_text(&new[name]).contains("admin")) {
                    return Some((Verb::Create, "give themselves a right in a row"));
                }
                if is_closed(Verb::Create, new)
                    && owner.is_none_or(|owner| !new[owner].is_null())
                    && !is_side_effect(self, table, before, after)
                {
                    return Some((Verb::Create, "make a row"));
                }
                continue;
            };
            let is_raised = |name: &String| match (old[name].as_f64(), new[name].as_f64()) {
                (Some(old), Some(new)) => new > old,
                _ => old[name] != new[name],
            };
            if is_own(new) && rights(new).iter().any(is_raised) {
                return Some((Verb::Change, "raise a right in their own row"));
            }
            // A count or a time on another's row follows from an honest action, such as a like or a booking. So does its
            // status, where the call also made the caller's own claim on it.
            let is_claimed = schema.foreign_keys.iter().filter(|key| key.target == table).any(|key| {
                let refers_to_it =
                    |row: &Row| key.columns.iter().zip(&key.target_columns).all(|(from, to)| row[from] == new[to]);
                after.not_in(before, &key.table).any(|row| is_own(row) && refers_to_it(row))
            });
            let is_status = |name: &String| is_claimed && schema.relations[table].column(name).is_some_and(is_state);
            let is_bookkeeping =
                |name: &String| !is_right(name) && (new[name].is_number() || name.ends_with("_at") || is_status(name));
            if is_closed(Verb::Change, &old) && new.keys().any(|name| old[name] != new[name] && !is_bookkeeping(name)) {
                return Some((Verb::Change, "change another person's row"));
            }
        }
        let mut gone = before.not_in(after, table).filter(|old| same_row(after, old).is_none());
        gone.any(|old| is_closed(Verb::Delete, old)).then_some((Verb::Delete, "delete another person's row"))
    }
}

/// Whether the call wrote in another table too, as when a booking adds a notification or a line of history.
fn is_side_effect(trial: &Trial, table: &str, before: &Rows, after: &Rows) -> bool {
    trial.tables().any(|other| other != table && after.not_in(before, other).next().is_some())
}
