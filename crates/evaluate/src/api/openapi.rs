//! An OpenAPI file: which operation a request belongs to, and what that operation promises.

use serde_json::Value;

use super::schema::{resolve, violation};
use crate::EvaluateError;
use crate::run::Exchange;

#[derive(Clone, Debug, PartialEq)]
pub struct OpenApi {
    document: Value,
}

impl OpenApi {
    /// Reads OpenAPI 3 as JSON or YAML.
    pub fn parse(text: &str) -> Result<Self, EvaluateError> {
        let text = text.trim_start_matches('\u{feff}');
        let document = match text.trim_start().starts_with('{') {
            true => serde_json::from_str(text).map_err(|error| error.to_string()),
            false => vibeproof_spec::yaml_to_json(text).map_err(|error| error.to_string()),
        };
        let document: Value = document.map_err(EvaluateError::Input)?;
        let problem = if !document["swagger"].is_null() {
            "this is Swagger 2; convert it to OpenAPI 3"
        } else if document["openapi"].is_null() {
            "this is not OpenAPI 3: it has no `openapi` at its top level"
        } else if !document["paths"].is_object() {
            "this OpenAPI file has no `paths` at its top level"
        } else {
            return Ok(Self { document });
        };
        Err(EvaluateError::Input(problem.into()))
    }

    /// The path that the first server puts before every operation. Its host is never used.
    fn base(&self) -> &str {
        let server = self.document["servers"][0]["url"].as_str().unwrap_or_default();
        let path =
            server.split_once("://").map_or(server, |(_, rest)| rest.find('/').map_or("", |start| &rest[start..]));
        if path.starts_with('/') { path.trim_end_matches('/') } else { "" }
    }

    fn paths(&self) -> impl Iterator<Item = (String, &Value)> {
        let paths = self.document["paths"].as_object().into_iter().flatten();
        paths.map(|(path, item)| (format!("{}{path}", self.base()), resolve(&self.document, item)))
    }

    /// The paths that can be read with no parameter.
    pub(super) fn plain_reads(&self) -> impl Iterator<Item = String> {
        let needs_parameter = |owner: &Value| {
            let mut parameters = owner["parameters"].as_array().into_iter().flatten();
            parameters.any(|parameter| resolve(&self.document, parameter)["required"] == true)
        };
        let is_plain =
            move |item: &Value| item["get"].is_object() && !needs_parameter(item) && !needs_parameter(&item["get"]);
        self.paths().filter(move |(path, item)| !path.contains('{') && is_plain(item)).map(|(path, _)| path)
    }

    /// `None` if the file says nothing of this request. The error says how the response departs from the file.
    pub(super) fn judge(&self, exchange: &Exchange) -> Option<Result<(), String>> {
        let sent: Vec<&str> = exchange.url.path().trim_end_matches('/').split('/').collect();
        let fits = |template: &str| {
            let parts: Vec<&str> = template.trim_end_matches('/').split('/').collect();
            parts.len() == sent.len() && parts.iter().zip(&sent).all(|(part, sent)| part == sent || part.contains('{'))
        };
        let (path, item) =
            self.paths().filter(|(path, _)| fits(path)).min_by_key(|(path, _)| path.matches('{').count())?;
        let responses = item.get(exchange.method.to_lowercase())?.get("responses")?;
        let status = exchange.status?;
        let keys = [status.to_string(), format!("{}XX", status / 100), "default".into()];
        let problem = match keys.iter().find_map(|key| responses.get(key)) {
            None => Some("the file does not list that status".into()),
            Some(response) => {
                let mut content = resolve(&self.document, response)["content"].as_object().into_iter().flatten();
                content.find(|(media_type, _)| media_type.contains("json")).and_then(|(_, media)| {
                    match exchange.json() {
                        Some(body) => violation(&self.document, &media["schema"], &body),
                        None => Some("the body is not JSON".into()),
                    }
                })
            }
        };
        Some(problem.map_or(Ok(()), |problem| Err(format!("{} {path} gave {status}, and {problem}", exchange.method))))
    }

    /// The file, in as few bytes as hold its meaning.
    pub(super) fn compact(&self) -> String {
        let (base, document) = (self.base(), &self.document);
        format!("OpenAPI paths, under {base}/: {}\ncomponents: {}", document["paths"], document["components"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_indented_file_is_read_and_a_mistake_keeps_its_line() {
        assert!(OpenApi::parse("\u{feff}\r\n  openapi: 3.1.0\r\n  paths: {}\r\n").is_ok());
        for (text, cause) in
            [("\n\nopenapi: 3\n`", "line 4"), ("swagger: '2.0'", "Swagger 2"), ("openapi: 3", "`paths`")]
        {
            let error = OpenApi::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn fuzz_openapi() {
        let aliased = "openapi: 3\nservers: [{url: 'http://a/é/'}]\nA: &a {oneOf: [{$ref: '#/B'}, {type: string}]}\n\
            B: {allOf: [{$ref: '#/A'}, *a], <<: *a, items: *a}\npaths: {/a: {get: {parameters: [*a]}}}";
        vibeproof_fuzz::fuzz("openapi", &[include_str!("../../calibration/api/openapi.yaml"), aliased], |text| {
            let Ok(api) = OpenApi::parse(text) else { return false };
            assert!(api.plain_reads().all(|path| !path.contains('{')));
            let schemas = api.document["components"]["schemas"].as_object().into_iter().flatten();
            for schema in schemas.map(|(_, schema)| schema).chain([&api.document["A"]]) {
                violation(&api.document, schema, &serde_json::json!([{ "id": 1 }]));
            }
            true
        });
    }
}
