//! Turns a query into a `select`, with a subquery for each embed.

use super::RestError;
use super::relationship::Relationship;
use super::syntax::{Condition, Embed, Field, Query, Selected, split, unquoted};
use crate::Schema;
use crate::sql::{identifier, literal};

type Sql = Result<String, RestError>;

const OPERATORS: [(&str, &str); 19] = [
    ("eq", "="),
    ("neq", "<>"),
    ("gt", ">"),
    ("gte", ">="),
    ("lt", "<"),
    ("lte", "<="),
    ("like", "like"),
    ("ilike", "ilike"),
    ("match", "~"),
    ("imatch", "~*"),
    ("isdistinct", "is distinct from"),
    ("cs", "@>"),
    ("cd", "<@"),
    ("ov", "&&"),
    ("sl", "<<"),
    ("sr", ">>"),
    ("nxr", "&<"),
    ("nxl", "&>"),
    ("adj", "-|-"),
];
const TEXT_SEARCHES: [(&str, &str); 4] = [
    ("fts", "to_tsquery"),
    ("plfts", "plainto_tsquery"),
    ("phfts", "phraseto_tsquery"),
    ("wfts", "websearch_to_tsquery"),
];

/// Rows that a query reads.
pub struct Scope<'a> {
    pub schema: &'a Schema,
    /// The table or view whose columns the rows have. A function's rows may have none.
    pub relation: &'a str,
    /// How many embeds lie above.
    pub depth: usize,
}

impl Scope<'_> {
    pub fn alias(&self) -> String {
        format!("row{}", self.depth)
    }

    /// `joined` is one more condition.
    pub fn select(&self, from: &str, query: &Query, joined: Option<String>) -> Sql {
        let (alias, mut columns, mut spreads) = (self.alias(), Vec::new(), String::new());
        for (index, selected) in query.select.iter().enumerate() {
            match selected {
                Selected::All => columns.push(format!("{alias}.*")),
                Selected::Field { alias: name, field, cast } => {
                    let last_key = field.path.iter().rev().map(|(key, _)| key).find(|key| key.parse::<i64>().is_err());
                    let name = identifier(name.as_ref().or(last_key).unwrap_or(&field.column));
                    let value = if self.is_count(field) { "count(*)".into() } else { self.field(field)? };
                    columns.push(format!(
                        "({value}){} as {name}",
                        cast.as_ref().map(|it| format!("::{it}")).unwrap_or_default()
                    ));
                }
                // It is there only to be filtered on.
                Selected::Embed(embed) if embed.query.select.is_empty() => {}
                Selected::Embed(embed) => {
                    let (rows, is_to_one) = self.embedded(embed, &embed.query)?;
                    let value = if is_to_one { "row_to_json(embedded)" } else { "coalesce(json_agg(embedded), '[]')" };
                    if !embed.is_spread {
                        columns
                            .push(format!("(select {value} from ({rows}) embedded) as {}", identifier(embed.name())));
                    } else if is_to_one {
                        columns.push(format!("spread{index}.*"));
                        spreads += &format!(" left join lateral ({rows}) spread{index} on true");
                    } else {
                        return Err(RestError::new(
                            400,
                            "PGRST119",
                            "Vibeproof's back end spreads only a to-one embed",
                        ));
                    }
                }
            }
        }
        let mut sql =
            format!("select {} from {from} {alias}{spreads} where {}", columns.join(", "), self.filter(query, joined)?);
        for (index, order) in query.order.iter().enumerate() {
            let value = match &order.within {
                None => self.field(&order.field)?,
                Some(name) => self.embedded_value(query, name, &order.field)?,
            };
            sql += &format!("{} {value} {}", if index == 0 { " order by" } else { "," }, order.direction);
        }
        let limit = query.limit.map_or("all".into(), |limit| limit.min(i64::MAX as u64).to_string());
        Ok(format!("{sql} limit {limit} offset {}", query.offset))
    }

    pub fn filter(&self, query: &Query, joined: Option<String>) -> Sql {
        let mut conditions = vec![joined.unwrap_or_else(|| "true".into())];
        for condition in &query.conditions {
            conditions.push(self.condition(query, condition)?);
        }
        for embed in query.embeds().filter(|embed| embed.is_inner) {
            conditions.push(self.has_rows(embed)?);
        }
        Ok(conditions.join(" and "))
    }

    /// The columns that `select` reads. None for all of them.
    pub fn columns_read(&self, query: &Query) -> Result<Option<Vec<String>>, RestError> {
        let mut columns: Vec<_> =
            query.order.iter().filter(|it| it.within.is_none()).map(|it| it.field.column.clone()).collect();
        for selected in &query.select {
            match selected {
                Selected::All => return Ok(None),
                Selected::Field { field, .. } => columns.extend((!self.is_count(field)).then(|| field.column.clone())),
                Selected::Embed(embed) => {
                    columns.extend(Relationship::find(self.schema, self.relation, embed)?.parent_columns)
                }
            }
        }
        columns.sort();
        columns.dedup();
        Ok(Some(columns))
    }

    fn is_count(&self, field: &Field) -> bool {
        field.column == "count"
            && self.schema.relations.get(self.relation).is_some_and(|it| it.column("count").is_none())
    }

    fn embedded(&self, embed: &Embed, query: &Query) -> Result<(String, bool), RestError> {
        let relationship = Relationship::find(self.schema, self.relation, embed)?;
        let inner = Scope { schema: self.schema, relation: &relationship.target, depth: self.depth + 1 };
        let joined = relationship.join(&self.alias(), &inner.alias());
        let from = format!("public.{}", identifier(&relationship.target));
        Ok((inner.select(&from, query, Some(joined))?, relationship.is_to_one))
    }

    fn has_rows(&self, embed: &Embed) -> Sql {
        let mut query = embed.query.clone();
        query.select.retain(|selected| matches!(selected, Selected::Embed(_)));
        Ok(format!("exists ({})", self.embedded(embed, &query)?.0))
    }

    fn embedded_value(&self, query: &Query, name: &str, field: &Field) -> Sql {
        let unknown =
            || RestError::new(400, "PGRST108", format!("'{name}' is not an embedded resource in this request"));
        let embed = query.embeds().find(|embed| embed.name() == name).ok_or_else(unknown)?;
        let select = vec![Selected::Field { alias: None, field: field.clone(), cast: None }];
        match self.embedded(embed, &Query { select, ..Query::default() })? {
            (rows, true) => Ok(format!("({rows})")),
            _ => Err(RestError::new(400, "PGRST118", format!("A related order on '{name}' is not possible"))),
        }
    }

    fn field(&self, Field { column, path }: &Field) -> Sql {
        let (relation, name) = (self.schema.relations.get(self.relation), self.relation);
        let is_computed = || self.schema.functions.iter().any(|function| function.name == *column);
        if let Some(relation) = relation.filter(|relation| relation.column(column).is_none() && !is_computed()) {
            let error = RestError::new(400, "42703", format!("column {name}.{column} does not exist"));
            return Err(error.with_missing(column, relation.columns.iter().map(|it| it.name.clone())));
        }
        let value = format!("{}.{}", self.alias(), identifier(column));
        let start = if path.is_empty() { value } else { format!("to_jsonb({value})") };
        Ok(path.iter().fold(start, |value, (key, as_text)| {
            let key = key.parse::<i32>().map_or_else(|_| literal(key), |index| format!("({index})"));
            format!("{value} {} {key}", if *as_text { "->>" } else { "->" })
        }))
    }

    pub fn condition(&self, query: &Query, condition: &Condition) -> Sql {
        let (field, operator, argument, value) = match condition {
            Condition::Not(inner) => return Ok(format!("not {}", self.condition(query, inner)?)),
            Condition::Group { word, conditions } => {
                let parts = conditions.iter().map(|it| self.condition(query, it)).collect::<Result<Vec<_>, _>>()?;
                return Ok(format!("({})", parts.join(&format!(" {word} "))));
            }
            Condition::Compare { field, operator, argument, value } => {
                (field, operator.as_str(), argument.as_deref(), value)
            }
        };
        let embed = query.embeds().find(|embed| embed.name() == field.column);
        if let Some(embed) = embed.filter(|_| operator == "is" && value == "null") {
            return Ok(format!("(not {})", self.has_rows(embed)?));
        }
        let find =
            |table: &[(&str, &'static str)]| table.iter().find(|(name, _)| *name == operator).map(|(_, sql)| *sql);
        let list = value.strip_prefix('(').and_then(|value| value.strip_suffix(')')).filter(|_| operator == "in");
        let test = match (find(&OPERATORS), find(&TEXT_SEARCHES), list, argument) {
            (Some(sql), _, _, None | Some("any" | "all")) => {
                let value = if operator.ends_with("like") { value.replace('*', "%") } else { value.clone() };
                format!("{sql} {}({})", argument.unwrap_or_default(), literal(&value))
            }
            (_, Some(function), _, language) => {
                let arguments: Vec<_> = language.into_iter().chain([value.as_str()]).map(literal).collect();
                format!("@@ {function}({})", arguments.join(", "))
            }
            (_, _, Some(""), _) => "= any ('{}')".into(),
            (_, _, Some(list), _) => {
                let values: Vec<_> = split(list, ',').into_iter().map(|value| literal(&unquoted(value))).collect();
                format!("in ({})", values.join(", "))
            }
            _ if operator == "is"
                && ["null", "not_null", "true", "false", "unknown"].contains(&&*value.to_lowercase()) =>
            {
                format!("is {}", value.replace('_', " "))
            }
            _ => return Err(RestError::syntax("filter", &format!("{operator}.{value}"))),
        };
        Ok(format!("(({}) {test})", self.field(field)?))
    }
}
