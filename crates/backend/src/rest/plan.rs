//! Turns one request into one SQL statement. It needs the schema, and no database.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::Method;
use serde_json::value::RawValue;

use super::RestError;
use super::relationship::Relationship;
use super::select::Scope;
use super::syntax::{Query, split, unquoted};
use crate::backend::Mode;
use crate::sql::{identifier, identifiers, literal};
use crate::{Function, Relation, Schema, limits};

/// Values stay as they were written, so that no digit of a large number is lost.
type Object<'a> = BTreeMap<String, &'a RawValue>;

/// A request under `/rest/v1/`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestRequest {
    pub method: Method,
    /// A table's or view's name, or `rpc/` and a function's.
    pub path: String,
    pub parameters: Vec<(String, String)>,
    /// The `Prefer` header, such as `return=representation,count=exact`.
    pub prefer: String,
    pub body: String,
}

/// What the JSON of a result is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    List,
    /// The one value or row that a function returns.
    First,
    Nothing,
}

pub struct Plan {
    /// It gives one row: the result as a JSON list, its length, and the total if a count was asked for.
    pub sql: String,
    pub mode: Mode,
    pub shape: Shape,
    pub offset: u64,
}

impl std::fmt::Display for RestRequest {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let pairs: Vec<_> = self.parameters.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let query = if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) };
        formatter.write_str(format!("{} /rest/v1/{}{query} {}", self.method, self.path, self.body).trim_end())
    }
}

impl RestRequest {
    pub fn preference(&self, name: &str) -> Option<&str> {
        self.prefer.split(',').find_map(|part| part.trim().strip_prefix(name)?.strip_prefix('='))
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn is_read(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD)
    }

    /// Says why the API would refuse this, as far as the schema tells.
    pub fn validate(&self, schema: &Schema) -> Result<(), RestError> {
        self.plan(schema).map(drop)
    }

    /// The tables and views that its `select` embeds, at any depth.
    pub fn embedded_relations(&self, schema: &Schema) -> Vec<String> {
        let query = Query::parse(&self.parameters).unwrap_or_default();
        let (mut found, mut waiting) = (Vec::new(), vec![(self.path.clone(), &query)]);
        while let Some((parent, query)) = waiting.pop() {
            for embed in query.embeds() {
                let Ok(Relationship { target, .. }) = Relationship::find(schema, &parent, embed) else { continue };
                found.push(target.clone());
                waiting.push((target, &embed.query));
            }
        }
        found
    }

    pub(crate) fn plan(&self, schema: &Schema) -> Result<Plan, RestError> {
        if let Some(name) = self.path.strip_prefix("rpc/") {
            return self.call(schema, name);
        }
        let unknown = || format!("Could not find the table 'public.{}' in the schema cache", self.path);
        let relation = schema.relations.get(&self.path).ok_or_else(|| RestError::new(404, "PGRST205", unknown()))?;
        let (scope, table) =
            (Scope { schema, relation: &self.path, depth: 0 }, format!("public.{}", identifier(&self.path)));
        let query = Query::parse(&self.parameters)?;
        if self.is_read() {
            let (sql, offset) = (self.result(&scope, &table, &query, "result")?, query.offset);
            return Ok(Plan { sql, mode: Mode::Read, shape: Shape::List, offset });
        }
        let write = self.write(&scope, relation, &table, &query)?;
        let (sql, shape) = if self.preference("return") == Some("representation") {
            let columns = scope.columns_read(&query)?;
            let columns = columns.map_or("*".into(), |it| if it.is_empty() { "1".into() } else { identifiers(&it) });
            let result = self.result(&scope, "changed", &Query { conditions: Vec::new(), ..query }, "result")?;
            (format!("with changed as ({write} returning {columns}) {result}"), Shape::List)
        } else {
            // Returning a column would take the right to read the row.
            let total = self.preference("count").map_or("null::bigint", |_| "count(*)");
            (
                format!("with changed as ({write} returning 1) select '[]', count(*), {total} from changed"),
                Shape::Nothing,
            )
        };
        Ok(Plan { sql, mode: Mode::Write, shape, offset: 0 })
    }

    /// `item` is what each row of `result` gives the list.
    fn result(&self, scope: &Scope, from: &str, query: &Query, item: &str) -> Result<String, RestError> {
        let limit = Some(query.limit.unwrap_or(u64::MAX).min(limits::ROWS));
        let rows = scope.select(from, &Query { limit, ..query.clone() }, None)?;
        let total = match self.preference("count") {
            Some(_) => format!("(select count(*) from {from} {} where {})", scope.alias(), scope.filter(query, None)?),
            None => "null::bigint".into(),
        };
        Ok(format!("select coalesce(json_agg({item}), '[]')::text, count(*), {total} from ({rows}) result"))
    }

    fn write(&self, scope: &Scope, relation: &Relation, table: &str, query: &Query) -> Result<String, RestError> {
        let filter = |verb: &str| match query.conditions.is_empty() {
            true => Err(RestError::new(400, "21000", format!("{verb} requires a WHERE clause"))),
            false => scope.filter(query, None),
        };
        match self.method {
            Method::POST => self.insert(relation, table),
            Method::DELETE => Ok(format!("delete from {table} {} where {}", scope.alias(), filter("DELETE")?)),
            Method::PATCH => {
                let (rows, columns) = self.rows(relation)?;
                let ([row], [_, ..]) = (&rows[..], &columns[..]) else {
                    return Err(RestError::new(400, "PGRST102", "an update takes one object with at least one column"));
                };
                let (columns, row) = (identifiers(&columns), json(row));
                let values = format!("select {columns} from json_populate_record(null::{table}, {row})");
                Ok(format!("update {table} {} set ({columns}) = ({values}) where {}", scope.alias(), filter("UPDATE")?))
            }
            _ => Err(RestError::new(405, "PGRST117", format!("Unsupported HTTP method: {}", self.method))),
        }
    }

    /// The body's objects, and the columns that they set.
    fn rows(&self, relation: &Relation) -> Result<(Vec<Object<'_>>, Vec<String>), RestError> {
        let rows: Vec<Object> = match self.body.trim_start().starts_with('[') {
            true => serde_json::from_str(&self.body),
            false => serde_json::from_str(&self.body).map(|row| vec![row]),
        }
        .map_err(invalid_json)?;
        let columns: BTreeSet<String> = match self.parameter("columns") {
            Some(list) => split(list, ',').into_iter().filter(|it| !it.is_empty()).map(unquoted).collect(),
            None if rows.iter().any(|row| row.keys().ne(rows[0].keys())) => {
                return Err(RestError::new(400, "PGRST102", "All object keys must match"));
            }
            None => rows.iter().take(1).flat_map(|row| row.keys().cloned()).collect(),
        };
        if let Some(column) = columns.iter().find(|column| relation.column(column).is_none()) {
            let message = format!("Could not find the '{column}' column of '{}' in the schema cache", self.path);
            return Err(RestError::new(400, "PGRST204", message));
        }
        Ok((rows, columns.into_iter().collect()))
    }

    fn insert(&self, relation: &Relation, table: &str) -> Result<String, RestError> {
        let (rows, columns) = self.rows(relation)?;
        let names = identifiers(&columns);
        let value = |row: &Object, column: &String| match row.get(column) {
            Some(value) => {
                let alone = json(&BTreeMap::from([(column, value)]));
                format!("(json_populate_record(null::{table}, {alone})).{}", identifier(column))
            }
            None => "default".into(),
        };
        let values = if columns.is_empty() {
            format!("select from generate_series(1, {})", rows.len())
        } else if self.preference("missing") == Some("default") && !rows.is_empty() {
            let tuple =
                |row| format!("({})", columns.iter().map(|column| value(row, column)).collect::<Vec<_>>().join(", "));
            format!("({names}) values {}", rows.iter().map(tuple).collect::<Vec<_>>().join(", "))
        } else {
            format!("({names}) select {names} from json_populate_recordset(null::{table}, {})", json(&rows))
        };
        let key = match self.parameter("on_conflict") {
            Some(list) => split(list, ',').into_iter().map(|name| unquoted(name.trim())).collect(),
            None => relation.primary_key.clone(),
        };
        let updates: Vec<_> = columns.iter().map(|name| format!("{0} = excluded.{0}", identifier(name))).collect();
        let conflict = match self.preference("resolution").filter(|_| !key.is_empty()) {
            Some("merge-duplicates") if !updates.is_empty() => {
                format!(" on conflict ({}) do update set {}", identifiers(&key), updates.join(", "))
            }
            Some(_) => format!(" on conflict ({}) do nothing", identifiers(&key)),
            None => String::new(),
        };
        Ok(format!("insert into {table} {values}{conflict}"))
    }

    fn call(&self, schema: &Schema, name: &str) -> Result<Plan, RestError> {
        let candidates: Vec<&Function> = schema.functions.iter().filter(|function| function.name == name).collect();
        let is_argument =
            |key: &str| self.is_read() && candidates.iter().any(|it| it.parameters.iter().any(|it| it.name == key));
        let (in_address, filters): (Vec<_>, Vec<_>) =
            self.parameters.iter().cloned().partition(|(key, _)| is_argument(key));
        let in_body: Object = if self.body.is_empty() {
            Object::new()
        } else {
            serde_json::from_str(&self.body).map_err(invalid_json)?
        };
        let given: BTreeSet<&str> =
            in_body.keys().chain(in_address.iter().map(|(key, _)| key)).map(String::as_str).collect();
        let fits = |function: &&Function| {
            given.iter().all(|name| function.parameters.iter().any(|parameter| parameter.name == *name))
                && function.parameters.iter().all(|it| it.has_default || given.contains(it.name.as_str()))
        };
        let signature = format!("public.{name}({})", given.iter().copied().collect::<Vec<_>>().join(", "));
        let function = match candidates.iter().copied().filter(fits).collect::<Vec<_>>()[..] {
            [function] => function,
            [] => return Err(unknown_function(&signature, candidates.first().copied())),
            _ => {
                return Err(RestError::new(
                    300,
                    "PGRST203",
                    format!("Could not choose the best candidate function for {signature}"),
                ));
            }
        };
        let argument = |parameter: &crate::schema::Parameter| {
            let (name, kind) = (identifier(&parameter.name), &parameter.type_name);
            let value = match in_address.iter().find(|(key, _)| *key == parameter.name) {
                Some((_, text)) => format!("{}::{kind}", literal(text)),
                None => {
                    let alone = json(&BTreeMap::from([("value", in_body.get(&parameter.name)?)]));
                    format!("(select value from json_to_record({alone}) given (value {kind}))")
                }
            };
            Some(format!("{}{name} => {value}", if parameter.is_variadic { "variadic " } else { "" }))
        };
        let arguments: Vec<_> = function.parameters.iter().filter_map(argument).collect();
        let call = format!("public.{}({})", identifier(name), arguments.join(", "));
        let (rows, item) = match function {
            Function { returns_rows: true, .. } => (format!("select * from {call}"), "result"),
            Function { returns_void: true, .. } => (format!("select {call}::text as value"), "result.value"),
            _ => (format!("select {call} as value"), "result.value"),
        };
        let scope = Scope { schema, relation: function.returns_relation.as_deref().unwrap_or_default(), depth: 0 };
        let query = Query::parse(&filters)?;
        let sql = format!("with called as materialized ({rows}) {}", self.result(&scope, "called", &query, item)?);
        let shape = match function {
            Function { returns_void: true, .. } => Shape::Nothing,
            Function { returns_set: true, .. } => Shape::List,
            _ => Shape::First,
        };
        let mode = if function.is_volatile && !self.is_read() { Mode::Write } else { Mode::Read };
        Ok(Plan { sql, mode, shape, offset: query.offset })
    }
}

fn unknown_function(signature: &str, namesake: Option<&Function>) -> RestError {
    let error = RestError::new(404, "PGRST202", format!("Could not find the function {signature} in the schema cache"));
    let Some(Function { name, parameters, .. }) = namesake else { return error };
    let names: Vec<_> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    error.with_hint(format!("Perhaps you meant to call the function public.{name}({})", names.join(", ")))
}

fn invalid_json(error: serde_json::Error) -> RestError {
    RestError::new(400, "PGRST102", "Empty or invalid json").with_details(error.to_string())
}

fn json(value: &impl serde::Serialize) -> String {
    literal(&serde_json::to_string(value).expect("its keys are strings"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What is left of a statement without its literals and quoted names.
    fn skeleton(sql: &str) -> String {
        let (mut open, mut letters, mut rest) = (None, sql.chars(), String::new());
        while let Some(letter) = letters.next() {
            match (open, letter) {
                (Some('\''), '\\') => drop(letters.next()),
                (None, '\'' | '"') => open = Some(letter),
                (Some(quote), _) if quote == letter => open = None,
                (None, _) => rest.push(letter),
                _ => {}
            }
        }
        assert_eq!(open, None, "{sql}");
        rest
    }

    #[test]
    fn fuzz_a_query_string_never_becomes_sql_of_its_own() {
        let column = |name| json!({ "name": name, "type_name": "text", "is_nullable": true, "is_generated": false, "enum_labels": [] });
        let table = json!({ "is_view": false, "skips_policies": false, "is_published": false, "columns": [column("a"), column("b")], "primary_key": ["a"], "sources": [] });
        let key = json!({ "name": "k", "table": "t", "columns": ["b"], "target": "u", "target_columns": ["a"], "is_unique": false });
        let schema = json!({ "relations": { "t": table, "u": table }, "foreign_keys": [key], "functions": [] });
        let schema: Schema = serde_json::from_value(schema).unwrap();
        let samples = [
            "select=x:a::text,b->c->>0,y:u!k!inner(a,t(count))&y.a=in.(1,\"x,';--\")&order=y(a).desc.nullslast&limit=3",
            "or=(a.eq.\"x)';--\",not.and(b.like(any).{a*},a.is.null))&b=wfts(english).a\\'; drop",
        ];
        vibeproof_fuzz::fuzz("rest", &samples, |text| {
            let parameters =
                text.split('&').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.into(), value.into()));
            let request = RestRequest { path: "t".into(), parameters: parameters.collect(), ..RestRequest::default() };
            let Ok(plan) = request.plan(&schema) else { return false };
            let bare = skeleton(&plan.sql);
            assert!(!bare.contains(';') && !bare.contains("--") && !bare.contains("/*"), "{}", plan.sql);
            assert_eq!(bare.matches('(').count(), bare.matches(')').count(), "{}", plan.sql);
            true
        });
    }
}
