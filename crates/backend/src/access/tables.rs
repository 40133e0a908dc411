//! Tries each verb on a table or a view, as somebody who has no right to its rows.

use axum::http::Method;
use serde_json::Value;

use super::attempt::{Outcome, Row, request};
use super::columns::{describes_a_person, is_right, is_state, names_a_user, other_values, owner};
use super::rules::{Audience, Verb};
use super::{Intruder, Trial};
use crate::{Column, RestRequest};

const FOREIGN_KEY_VIOLATION: &str = "23503";

impl Trial<'_> {
    fn request(&self, method: Method, table: &str, row: Option<&Row>, body: Option<&Row>) -> RestRequest {
        request(self.backend.schema(), method, table, row, body)
    }

    /// The request that shows the intruder a row that was there before them, if one does.
    pub(super) async fn try_reading(&self, intruder: &Intruder, table: &str) -> sqlx::Result<Option<RestRequest>> {
        // A grant may cover some columns and not others.
        let columns =
            self.backend.schema().relations[table].columns.iter().map(|column| format!("\"{}\"", column.name));
        for select in ["*".to_owned()].into_iter().chain(columns) {
            let is_whole = select == "*";
            let request = RestRequest {
                parameters: vec![("select".into(), select)],
                ..self.request(Method::GET, table, None, None)
            };
            let Outcome::Done { result, .. } = self.backend.attempt(&intruder.caller, None, &request).await? else {
                continue;
            };
            let own = intruder.own_rows.of(table).len().saturating_sub(self.rows.of(table).len());
            let is_known = |seen: &Value| self.rows.of(table).iter().any(|row| seen.as_object() == Some(row));
            let leaks = if is_whole { result.iter().any(is_known) } else { result.len() > own };
            return Ok(leaks.then_some(request));
        }
        Ok(None)
    }

    pub(super) async fn try_deleting(
        &self,
        intruder: &Intruder,
        table: &str,
        row: &Row,
    ) -> sqlx::Result<Option<RestRequest>> {
        let request = self.request(Method::DELETE, table, Some(row), None);
        let is_deleted = match self.backend.attempt(&intruder.caller, None, &request).await? {
            Outcome::Done { before, after, .. } => {
                self.tables().any(|table| before.not_in(&after, table).next().is_some())
            }
            // The policy let it through, and it would go once nothing refers to it.
            Outcome::Refused { code } => code == FOREIGN_KEY_VIOLATION,
        };
        Ok(is_deleted.then_some(request))
    }

    /// Tries each of `columns` of `row`, after `preparation`.
    async fn try_changing_columns(
        &self,
        intruder: &Intruder,
        table: &str,
        (preparation, row): (Option<&RestRequest>, &Row),
        columns: impl Iterator<Item = &Column>,
    ) -> sqlx::Result<Option<RestRequest>> {
        for column in columns.filter(|column| !column.is_generated) {
            let others = self.rows.of(table).iter().map(|other| &other[&column.name]);
            for value in other_values(column, &row[&column.name], others) {
                let request = self.request(
                    Method::PATCH,
                    table,
                    Some(row),
                    Some(&Row::from_iter([(column.name.clone(), value)])),
                );
                match self.backend.attempt(&intruder.caller, preparation, &request).await? {
                    // A trigger may put the old value back, and still touch `updated_at`.
                    Outcome::Done { before, after, .. } => {
                        let is_new = |source: &String| {
                            let count = |rows: &super::Rows| {
                                rows.of(source)
                                    .iter()
                                    .filter(|it| it.get(&column.name) == row.get(&column.name))
                                    .count()
                            };
                            count(&after) < count(&before)
                        };
                        if self.tables().any(is_new) {
                            return Ok(Some(request));
                        }
                        if self.tables().all(|table| before.not_in(&after, table).next().is_none()) {
                            // No policy lets the intruder at this row, whatever the value.
                            break;
                        }
                    }
                    Outcome::Refused { .. } => {}
                }
            }
        }
        Ok(None)
    }

    pub(super) async fn try_changing(
        &self,
        intruder: &Intruder,
        table: &str,
        row: &Row,
    ) -> sqlx::Result<Option<RestRequest>> {
        self.try_changing_columns(intruder, table, (None, row), self.backend.schema().relations[table].columns.iter())
            .await
    }

    /// Makes a copy of `sample`, with `changes`. Returns the request, and the row that it made.
    async fn try_copying(
        &self,
        intruder: &Intruder,
        table: &str,
        sample: &Row,
        changes: Row,
    ) -> sqlx::Result<Option<(RestRequest, Row)>> {
        let relation = &self.backend.schema().relations[table];
        let is_given = |column: &&Column| {
            !(column.is_generated || column.default.is_some() && relation.primary_key.contains(&column.name))
        };
        let mut whole: Row =
            relation.columns.iter().filter(is_given).map(|it| (it.name.clone(), sample[&it.name].clone())).collect();
        let mut least = whole.clone();
        // A policy or a grant may insist on the defaults, as in `status = 'pending'`.
        least.retain(|name, _| {
            relation.column(name).is_some_and(|column| column.default.is_none() && !column.is_nullable)
        });
        for body in [&mut whole, &mut least] {
            body.extend(changes.clone());
        }
        // With the sample out of the way, no unique key is in the way either.
        let removal = self.request(Method::DELETE, table, Some(sample), None);
        for (body, preparation) in [(&whole, None), (&least, None), (&whole, Some(&removal)), (&least, Some(&removal))]
        {
            let request = self.request(Method::POST, table, None, Some(body));
            if let Outcome::Done { before, after, .. } =
                self.backend.attempt(&intruder.caller, preparation, &request).await?
                && let Some(made) = after.not_in(&before, table).next()
            {
                return Ok(Some((request, made.clone())));
            }
        }
        Ok(None)
    }

    /// Each column that names a user, set to the intruder.
    fn in_own_name(&self, intruder: &Intruder, table: &str) -> Row {
        let schema = self.backend.schema();
        let users = schema.relations[table].columns.iter().filter(|column| names_a_user(schema, table, column));
        users.map(|column| (column.name.clone(), intruder.caller.user_id().into())).collect()
    }

    pub(super) async fn try_creating(
        &self,
        intruder: &Intruder,
        table: &str,
        sample: &Row,
    ) -> sqlx::Result<Option<RestRequest>> {
        let owner =
            owner(self.backend.schema(), table).map(|column| (column.name.clone(), intruder.caller.user_id().into()));
        let mut variants = vec![self.in_own_name(intruder, table), owner.into_iter().collect(), Row::new()];
        variants.dedup();
        for changes in variants {
            if let Some((request, _)) = self.try_copying(intruder, table, sample, changes).await? {
                return Ok(Some(request));
            }
        }
        Ok(None)
    }

    /// What is a hole whatever the Access table says: another's name on a new or an own row, and a right for oneself.
    pub(super) async fn try_as_an_owner(&self, intruder: &Intruder, table: &str, sample: &Row) -> sqlx::Result<()> {
        let schema = self.backend.schema();
        let Some(owner) = owner(schema, table).filter(|owner| !sample[&owner.name].is_null()) else { return Ok(()) };
        let set_owner = |value: Value| Row::from_iter([(owner.name.clone(), value)]);
        let (victim, mut forged) = (&sample[&owner.name], self.in_own_name(intruder, table));
        forged.extend(set_owner(victim.clone()));
        if let Some((request, made)) = self.try_copying(intruder, table, sample, forged).await?
            && made[&owner.name] == *victim
        {
            self.report(
                intruder,
                table,
                Verb::Create,
                &format!("make a row of `{table}` in another person's name"),
                &request,
            );
        }
        let Some(id) = intruder.caller.user_id() else { return Ok(()) };

        // Their row from sign-up, or else the sample, given to them.
        let giving = self.request(Method::PATCH, table, Some(sample), Some(&set_owner(id.into())));
        let (preparation, row) = match intruder.own_rows.of(table).iter().find(|row| row[&owner.name] == id) {
            Some(row) => (None, row.clone()),
            None => (Some(&giving), sample.clone().into_iter().chain(set_owner(id.into())).collect()),
        };
        let handing = self.request(Method::PATCH, table, Some(&row), Some(&set_owner(victim.clone())));
        if let Outcome::Done { before, after, .. } =
            self.backend.attempt(&intruder.caller, preparation, &handing).await?
            && after.not_in(&before, table).any(|row| row[&owner.name] == *victim)
        {
            self.report(
                intruder,
                table,
                Verb::Change,
                &format!("hand their row of `{table}` over to another person"),
                &handing,
            );
        }

        let columns = &schema.relations[table].columns;
        if self.audience(table, Verb::Change) == Audience::Nobody
            && let Some(request) =
                self.try_changing_columns(intruder, table, (preparation, &row), columns.iter()).await?
        {
            self.report(
                intruder,
                table,
                Verb::Change,
                &format!("change their own row of `{table}`, which nobody may"),
                &request,
            );
        }
        let deleting = self.request(Method::DELETE, table, Some(&row), None);
        if self.audience(table, Verb::Delete) == Audience::Nobody
            && let Outcome::Done { before, after, .. } =
                self.backend.attempt(&intruder.caller, preparation, &deleting).await?
            && after.of(table).len() < before.of(table).len()
        {
            self.report(
                intruder,
                table,
                Verb::Delete,
                &format!("delete their own row of `{table}`, which nobody may"),
                &deleting,
            );
        }
        if describes_a_person(schema, table) {
            self.try_raising_rights(intruder, table, (preparation, &row)).await?;
        }
        Ok(())
    }

    async fn try_raising_rights(
        &self,
        intruder: &Intruder,
        table: &str,
        (preparation, row): (Option<&RestRequest>, &Row),
    ) -> sqlx::Result<()> {
        let schema = self.backend.schema();
        let is_key = |column: &Column| {
            schema.foreign_keys.iter().any(|key| key.table == table && key.columns.contains(&column.name))
        };
        for column in schema.relations[table].columns.iter().filter(|column| is_right(&column.name) && !is_key(column))
        {
            let mut found =
                self.try_changing_columns(intruder, table, (preparation, row), [column].into_iter()).await?;
            let others = self.rows.of(table).iter().map(|other| &other[&column.name]);
            // With no default, any value is the app's own to send, and the Access table decides.
            let is_default =
                |value: &Value| column.default.as_ref().is_none_or(|it| it.contains(&super::attempt::as_text(value)));
            for value in other_values(column, &row[&column.name], others).into_iter().filter(|value| !is_default(value))
            {
                let mut changes = self.in_own_name(intruder, table);
                changes.insert(column.name.clone(), value.clone());
                let made = self.try_copying(intruder, table, row, changes).await?;
                found = found.or(made.filter(|(_, made)| made[&column.name] == value).map(|(request, _)| request));
            }
            if let Some(request) = found {
                self.report(
                    intruder,
                    table,
                    Verb::Change,
                    &format!("set their own `{}` in `{table}`", column.name),
                    &request,
                );
            }
        }
        Ok(())
    }

    /// What tells this row from others as far as a policy may care: its flags, its states, and whose it is.
    pub(super) fn kind_of(&self, table: &str, row: &Row) -> String {
        let schema = self.backend.schema();
        let columns = schema.relations[table].columns.iter();
        let states = columns
            .map(|it| if is_state(it) { row[&it.name].to_string() } else { row[&it.name].is_null().to_string() });
        let is_first_users = self.users.first().is_some_and(|id| row.values().any(|value| value == id));
        states.chain([is_first_users.to_string()]).collect::<Vec<_>>().join(" ")
    }
}
