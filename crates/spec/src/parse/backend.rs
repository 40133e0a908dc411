//! Reads `request`, `query` and `mail` steps.

use super::yaml::{Node, Value};
use crate::{Body, ExpectedResponse, ExpectedStatus, ParseError, Query, RequestStep, Step};

const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub fn request(node: &Node) -> Result<RequestStep, ParseError> {
    let fields = node.fields(
        &["method", "url", "headers", "json", "body", "expect", "save"],
        "request: { method: POST, url: /api/tasks, json: { title: Milk }, expect: { status: 201 } }",
    )?;
    let body = match (fields.get("json"), fields.get("body")) {
        (Some(_), Some(_)) => return Err(fields.error("a request sends `json` or `body`, not both")),
        (Some(json), None) => Some(Body::Json(json.json()?)),
        (None, Some(text)) => Some(Body::Text(text.text()?)),
        (None, None) => None,
    };
    Ok(RequestStep {
        method: fields.optional("method", method)?.unwrap_or_else(|| "GET".to_owned()),
        url: fields.required("url")?.phrase()?,
        headers: fields.optional("headers", Node::pairs)?.unwrap_or_default(),
        body,
        expect: fields.optional("expect", response)?.unwrap_or_default(),
        save: fields.optional("save", saved)?.unwrap_or_default(),
    })
}

fn method(node: &Node) -> Result<String, ParseError> {
    let method = node.text()?.to_uppercase();
    if METHODS.contains(&method.as_str()) {
        return Ok(method);
    }
    Err(node.error(format!("`{method}` is not an HTTP method: {}", super::values::suggest(&method, METHODS))))
}

fn response(node: &Node) -> Result<ExpectedResponse, ParseError> {
    let fields = node.fields(&["status", "json", "headers", "text", "within"], "expect: { status: 200 }")?;
    Ok(ExpectedResponse {
        status: fields.optional("status", status)?,
        json: fields.optional("json", Node::json)?,
        headers: fields.optional("headers", Node::pairs)?.unwrap_or_default(),
        text: fields.optional("text", Node::phrase)?,
        within: fields.optional("within", Node::duration)?,
    })
}

fn status(node: &Node) -> Result<ExpectedStatus, ParseError> {
    match node.text()?.to_lowercase().strip_suffix("xx").map(str::parse) {
        Some(Ok(class @ 1..=5)) => Ok(ExpectedStatus::Class(class)),
        _ => node.integer(100..=599).map(ExpectedStatus::Exactly),
    }
}

fn saved(node: &Node) -> Result<Vec<(String, String)>, ParseError> {
    let pairs = node.pairs()?;
    let is_sound = |(name, pointer): &(String, String)| {
        name.chars().all(|c| c.is_alphanumeric() || c == '_') && (pointer.is_empty() || pointer.starts_with('/'))
    };
    if pairs.iter().all(is_sound) {
        return Ok(pairs);
    }
    Err(node.error("`save` takes one-word names and JSON pointers, as in `save: { id: /task/id }`"))
}

pub fn mail(node: &Node) -> Result<Step, ParseError> {
    let fields = node.fields(&["to", "text", "open"], "mail: { to: ada@example.com, text: Your order }")?;
    let (to, text) = (fields.required("to")?.phrase()?, fields.optional("text", Node::phrase)?);
    Ok(Step::Mail { to, text, open: fields.optional("open", Node::boolean)?.unwrap_or_default() })
}

pub fn query(node: &Node) -> Result<Query, ParseError> {
    let fields = node.fields(
        &["sql", "params", "rows", "value", "row"],
        "query: { sql: \"select id from tasks where title = $1\", params: [Milk], rows: 1 }",
    )?;
    let params = |node: &Node| match &node.value {
        Value::List(items) => items.iter().map(Node::text).collect(),
        _ => Ok(vec![node.text()?]),
    };
    let query = Query {
        sql: fields.required("sql")?.phrase()?,
        params: fields.optional("params", params)?.unwrap_or_default(),
        rows: fields.optional("rows", |rows| rows.integer(0..=1_000_000))?,
        value: fields.optional("value", Node::text)?,
        row: fields.optional("row", Node::pairs)?.unwrap_or_default(),
    };
    if query.sql.contains("${") {
        return Err(fields.error("a variable goes in `params`, not in the SQL"));
    }
    if query.rows.is_none() && query.value.is_none() && query.row.is_empty() {
        return Err(fields.error("a query needs `rows`, `value` or `row`, or it checks nothing"));
    }
    Ok(query)
}
