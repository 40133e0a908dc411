//! An OpenAPI file: which operation a request belongs to, and what that operation promises.

use std::path::Path;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use super::files::{Files, Node, ReadFile};
use super::schema::{SchemaId, SchemaSet, SchemaSetBuilder};
use crate::EvaluateError;
use vibeproof_runner::Exchange;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

#[derive(Clone, Debug)]
pub struct OpenApi {
    operations: Vec<Operation>,
    schemas: SchemaSet,
    compact: String,
}

#[derive(Clone, Debug)]
struct Operation {
    method: &'static str,
    path: String,
    /// The path that each server puts before it. A server's host is never used.
    bases: Vec<String>,
    needs_parameter: bool,
    /// By status, such as `200`, `4XX` or `default`.
    responses: Vec<(String, Content)>,
}

/// Each media type, with its schema if it has one.
type Content = Vec<(String, Option<SchemaId>)>;

/// How a response departs from the file.
#[derive(Debug, PartialEq)]
pub(super) enum Departure {
    Breaks(String),
    /// Files often leave out refusals, redirects and the exact type of a text.
    Unlisted(String),
}

impl OpenApi {
    /// Reads OpenAPI 3 as JSON or YAML, and each local file that it refers to.
    pub fn read(path: &Path, read: ReadFile) -> Result<Self, EvaluateError> {
        Self::from_files(path, &mut Files::new(read)).map_err(EvaluateError::Input)
    }

    fn from_files(path: &Path, files: &mut Files) -> Result<Self, String> {
        let root = files.open(path)?;
        let document = root.value();
        if !document["swagger"].is_null() {
            return Err("this is Swagger 2; convert it to OpenAPI 3".into());
        } else if document["openapi"].is_null() {
            return Err("this is not OpenAPI 3: it has no `openapi` at its top level".into());
        } else if !document["paths"].is_object() {
            return Err("this OpenAPI file has no `paths` at its top level".into());
        }
        let version = plain_text(&document["openapi"]);
        let mut schemas = SchemaSetBuilder::for_version(&version);
        // Requests are not validated. Their schemas are followed so that the model is shown every file.
        let mut requests = SchemaSetBuilder::for_version(&version);
        let mut operations = Vec::new();
        for (path, item) in files.resolve(&root.get("paths"))?.children() {
            if path.starts_with("x-") {
                continue;
            }
            let item = files.resolve(&item)?;
            for method in METHODS.into_iter().filter(|method| item.value()[method].is_object()) {
                let operation = files.resolve(&item.get(method))?;
                let mut needs_parameter = path.contains('{');
                for (_, parameter) in [&item, &operation].iter().flat_map(|owner| owner.get("parameters").children()) {
                    needs_parameter |= files.resolve(&parameter)?.value()["required"] == true;
                }
                read_content(files, &mut requests, &operation.get("requestBody"))?;
                let mut responses = Vec::new();
                for (status, response) in files.resolve(&operation.get("responses"))?.children() {
                    if !status.starts_with("x-") {
                        responses.push((status, read_content(files, &mut schemas, &response)?));
                    }
                }
                let bases = bases([&operation, &item, &root])?;
                operations.push(Operation { method, path: path.clone(), bases, needs_parameter, responses });
            }
        }
        let base = bases([&root])?.remove(0);
        let mut compact =
            format!("OpenAPI paths, under {base}/: {}\ncomponents: {}", document["paths"], document["components"]);
        for (file, other) in files.documents.iter().filter(|(_, other)| !std::ptr::eq(other.as_ref(), document)) {
            compact += &format!("\n{}: {other}", file.file_name().unwrap_or_default().display());
        }
        Ok(Self { operations, schemas: schemas.build()?, compact })
    }

    /// The paths that can be read with no parameter.
    pub(super) fn plain_reads(&self) -> impl Iterator<Item = String> {
        let plain = self.operations.iter().filter(|operation| operation.method == "get" && !operation.needs_parameter);
        plain.map(|operation| format!("{}{}", operation.bases[0], operation.path))
    }

    /// `None` if the file says nothing of this request.
    pub(super) fn judge(&self, exchange: &Exchange) -> Option<Result<(), Departure>> {
        let (status, sent) = (exchange.status?, exchange.url.path());
        let of_method = self.operations.iter().filter(|it| it.method.eq_ignore_ascii_case(&exchange.method));
        let paths = of_method.flat_map(|it| it.bases.iter().map(move |base| (format!("{base}{}", it.path), it)));
        let (path, operation) =
            paths.filter(|(path, _)| fits(path, sent)).min_by_key(|(path, _)| path.matches('{').count())?;
        if operation.responses.is_empty() {
            return None;
        }
        let keys = [status.to_string(), format!("{}XX", status / 100), "default".into()];
        let listed = keys.iter().find_map(|key| operation.responses.iter().find(|it| it.0.eq_ignore_ascii_case(key)));
        let said = |problem: &str| format!("{} {path} gave {status}, and {problem}", exchange.method);
        let Some((_, content)) = listed else {
            // A success with another status would escape its schema.
            let departure = if status / 100 == 2 { Departure::Breaks } else { Departure::Unlisted };
            return Some(Err(departure(said("the file does not list that status"))));
        };
        if content.is_empty() || operation.method == "head" || matches!(status, 204 | 304) {
            return Some(Ok(()));
        }
        let sent_type = essence(exchange.header("content-type"));
        let Some((listed_type, schema)) = media_for(content, &sent_type) else {
            return Some(Err(Departure::Unlisted(said(&format!("the file does not list the type {sent_type:?}")))));
        };
        let violation = |body| self.schemas.violation((*schema)?, body);
        let problem = match exchange.json() {
            None if is_json(listed_type) || is_json(&sent_type) => Some("the body is not JSON".into()),
            Some(body) if is_json(listed_type) || is_json(&sent_type) => violation(body),
            // The schema of XML, CSV or a picture describes something that is not read here.
            _ if !listed_type.ends_with('*') || sent_type.ends_with("xml") => None,
            // Under `*/*`, a text such as `42` may be meant as a string or as a number.
            Some(body) => violation(exchange.body.as_str().into()).and(violation(body)),
            None => violation(exchange.body.as_str().into()),
        };
        Some(problem.map_or(Ok(()), |problem| Err(Departure::Breaks(said(&problem)))))
    }

    /// The files, in as few bytes as hold their meaning.
    pub(super) fn compact(&self) -> &str {
        &self.compact
    }
}

/// YAML reads `3.0` and `8080` as numbers.
fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn read_content(files: &mut Files, schemas: &mut SchemaSetBuilder, owner: &Node) -> Result<Content, String> {
    let mut content = Content::new();
    for (media_type, media) in files.resolve(owner)?.get("content").children() {
        let schema = Some(files.resolve(&media)?.get("schema")).filter(|schema| !schema.value().is_null());
        content.push((essence(&media_type), schema.map(|schema| schemas.add(files, schema)).transpose()?));
    }
    Ok(content)
}

/// The paths of the servers of the first owner that names any. There is at least one.
fn bases<const N: usize>(owners: [&Node; N]) -> Result<Vec<String>, String> {
    let base = |server: &Value| {
        let mut url = server["url"].as_str().unwrap_or_default().to_owned();
        for (name, variable) in server["variables"].as_object().into_iter().flatten() {
            if !variable["default"].is_null() {
                url = url.replace(&format!("{{{name}}}"), &plain_text(&variable["default"]));
            }
        }
        let path = url.split_once("//").map_or(&*url, |(_, rest)| rest.find('/').map_or("", |start| &rest[start..]));
        match path.starts_with('/') {
            true if path.contains('{') => Err(format!("the server {url:?} has a variable with no `default`")),
            true => Ok(path.trim_end_matches('/').to_owned()),
            false => Ok(String::new()),
        }
    };
    let servers = owners.iter().filter_map(|owner| owner.value()["servers"].as_array()).find(|list| !list.is_empty());
    servers.map_or_else(|| Ok(vec![String::new()]), |servers| servers.iter().map(base).collect())
}

/// Whether a path is the template, such as `/files/{name}.json`.
fn fits(template: &str, path: &str) -> bool {
    let [parts, sent] = [template, path].map(|path| path.trim_end_matches('/').split('/').collect::<Vec<_>>());
    let part_fits = |(part, sent): (&&str, &&str)| {
        let sent = percent_decode_str(sent).decode_utf8_lossy();
        if !part.contains('{') {
            return percent_decode_str(part).decode_utf8_lossy() == sent;
        }
        let literals: Vec<String> = part.split(['{', '}']).step_by(2).map(regex::escape).collect();
        Regex::new(&format!("(?s)^{}$", literals.join(".+"))).is_ok_and(|pattern| pattern.is_match(&sent))
    };
    parts.len() == sent.len() && parts.iter().zip(&sent).all(part_fits)
}

/// A media type without its parameters.
fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_lowercase()
}

fn is_json(media_type: &str) -> bool {
    media_type.ends_with("/json") || media_type.ends_with("+json")
}

/// The most specific entry for a type. A wrong `Content-Type` does not excuse a body from a schema for JSON.
fn media_for<'a>(content: &'a Content, sent: &str) -> Option<&'a (String, Option<SchemaId>)> {
    let range = format!("{}/*", sent.split('/').next().unwrap_or_default());
    let matching = [sent, &range, "*/*"].into_iter().find_map(|wanted| content.iter().find(|it| it.0 == wanted));
    matching.or_else(|| content.iter().find(|(listed, _)| is_json(listed) || listed == "application/*"))
}

#[cfg(test)]
mod tests;
