//! Sends two people's writes at the same moment, where the second one's result depends on the first.

use std::collections::BTreeSet;

use axum::http::Method;
use serde_json::Value;
use sqlx::PgConnection;

use super::attempt::{Outcome, refusal};
use crate::auth::Caller;
use crate::backend::Mode;
use crate::sql::{execute, fetch_json, identifier, literal};
use crate::{Backend, RestRequest, Schema};

const LOCK_NOT_AVAILABLE: &str = "55P03";

/// A write that a page sent during a check.
#[derive(Clone)]
pub struct Write {
    pub caller: Caller,
    pub request: RestRequest,
    /// The SQL that takes its new rows out again. None if it was refused.
    pub undo: Option<String>,
}

/// How many rows each table has, which shows where a write adds any.
pub async fn count_rows(connection: &mut PgConnection, schema: &Schema) -> sqlx::Result<Vec<i64>> {
    let counts: Vec<_> =
        schema.tables().map(|table| format!("(select count(*) from public.{})", identifier(table))).collect();
    Ok(fetch_json(connection, format!("select to_json(array[{}]::bigint[])", counts.join(", ")))
        .await?
        .unwrap_or_default())
}

/// For the write that this transaction has just made.
pub async fn undo_sql(connection: &mut PgConnection, schema: &Schema, before: &[i64]) -> sqlx::Result<String> {
    execute(&mut *connection, "set constraints all immediate; reset role").await?;
    let after = count_rows(connection, schema).await?;
    let id: String =
        fetch_json(connection, "select to_json(pg_current_xact_id()::xid::text)").await?.unwrap_or_default();
    let grown = schema.tables().zip(before.iter().zip(after)).filter(|(_, (before, after))| after > *before);
    Ok(grown
        .map(|(table, _)| format!("delete from public.{} where xmin = {};", identifier(table), literal(&id)))
        .collect())
}

/// The second request of each pair that gets through at the same moment as the first, and not after it. This changes the database.
pub async fn races(backend: &Backend) -> sqlx::Result<Vec<RestRequest>> {
    let writes: Vec<Write> =
        backend.writes().into_iter().filter(|write| write.request.method == Method::POST).collect();
    let (mut found, mut tried) = (Vec::new(), BTreeSet::new());
    for (index, second) in writes.iter().enumerate().rev() {
        let is_rival = |first: &&Write| {
            first.request.path == second.request.path
                && first.undo.is_some()
                && first.caller.user_id() != second.caller.user_id()
        };
        let Some(first) = writes[..index].iter().rev().find(is_rival) else { continue };
        if !tried.insert((&second.request.path, second.undo.is_some())) {
            continue;
        }
        let undo: String = [&second.undo, &first.undo].into_iter().flatten().cloned().collect();
        if let Err(error) = execute(backend.database().pool(), undo).await {
            refusal(&error).ok_or(error)?;
            continue;
        }
        let mut one = backend.begin(None, Mode::Write).await?;
        if let Outcome::Refused { .. } = backend.attempt_in(&mut one, &first.caller, &first.request).await? {
            continue;
        }
        let at_once = {
            let mut other = backend.begin(None, Mode::Write).await?;
            execute(&mut *other, "set local lock_timeout = '50ms'").await?;
            let outcome = backend.attempt_in(&mut other, &second.caller, &second.request).await?;
            other.rollback().await?;
            outcome
        };
        // One that waits for the first is safe.
        if matches!(&at_once, Outcome::Refused { code } if code == LOCK_NOT_AVAILABLE) {
            continue;
        }
        let after_it = backend.attempt_in(&mut one, &second.caller, &second.request).await?;
        let [at_once, after_it] = [at_once, after_it].map(|outcome| states_made(backend.schema(), &outcome));
        if at_once.is_some() && at_once != after_it {
            found.push(second.request.clone());
        }
    }
    Ok(found)
}

/// The table and the flags and states of each row that a write made or changed. None if it was refused.
fn states_made(schema: &Schema, outcome: &Outcome) -> Option<BTreeSet<String>> {
    let Outcome::Done { before, after, .. } = outcome else { return None };
    let states = schema.tables().flat_map(|table| {
        let columns = schema.relations[table].columns.iter().filter(|column| super::columns::is_state(column));
        after
            .not_in(before, table)
            .map(move |row| format!("{table} {}", Value::from_iter(columns.clone().map(|it| row[&it.name].clone()))))
    });
    Some(states.collect())
}
