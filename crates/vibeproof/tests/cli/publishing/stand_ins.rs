//! Netlify and Supabase on loopback. They hold each request to the vendor's own description, and refuse, stall and page.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use sqlx::Row;
use vibeproof_backend::{Backend, Cluster, Migrations};
use vibeproof_host::{Sandbox, Site};

pub const VENDOR_TOKEN: &str = "a-vendors-token";
const PROJECT: &str = "abcdefghijklmnopqrst";

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Refuse(u16),
    /// The request takes effect, and its answer never comes.
    Stall,
    /// The request takes effect, and a gateway reports a failure.
    LoseAnswer,
}

#[derive(Default)]
pub struct State {
    /// Each happens once, to the next request whose line ends so.
    pub troubles: Vec<(&'static str, Trouble)>,
    /// Each request's method and path, with its JSON.
    pub log: Vec<(String, Value)>,
    pub invalid: Vec<String>,
    pub sites: Vec<Value>,
    pub projects: Vec<Value>,
    deploys: Vec<Value>,
    contents: BTreeMap<String, Bytes>,
    live: usize,
    pub is_disabled: bool,
}

#[derive(Clone)]
pub struct Vendors {
    pub url: String,
    pub state: Arc<Mutex<State>>,
    /// The hosted project.
    pub backend: Backend,
    descriptions: Arc<[Option<Value>; 2]>,
}

/// Supabase publishes its description in no package, so it is used only if the variable names a copy.
fn descriptions() -> [Option<Value>; 2] {
    let netlify =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/lint/node_modules/@netlify/open-api/dist/swagger.json");
    [Some(netlify.into()), std::env::var("VIBEPROOF_SUPABASE_OPENAPI").ok()]
        .map(|path| Some(serde_json::from_slice(&std::fs::read(path?).unwrap()).unwrap()))
}

fn validate(
    description: &Value,
    method: &Method,
    path: &str,
    query: &BTreeMap<String, String>,
    body: &Value,
) -> Result<(), String> {
    let fits = |template: &str| {
        let (wanted, given): (Vec<_>, Vec<_>) = (template.split('/').collect(), path.split('/').collect());
        (wanted.len() == given.len() || template.ends_with("{path}") && wanted.len() < given.len())
            && wanted.iter().zip(given).all(|(wanted, given)| wanted.starts_with('{') || *wanted == given)
    };
    let mut paths = description["paths"].as_object().unwrap().iter().filter(|(template, _)| fits(template));
    let operation = paths.find_map(|(_, item)| item.get(method.as_str().to_lowercase())).ok_or("no such operation")?;
    let resolve = |it: &Value| it["$ref"].as_str().and_then(|it| description.pointer(&it[1..])).unwrap_or(it).clone();
    let parameters: Vec<_> = operation["parameters"].as_array().into_iter().flatten().map(resolve).collect();
    let in_query = || parameters.iter().filter(|it| it["in"] == "query");
    if query.keys().any(|name| in_query().all(|it| it["name"] != **name))
        || in_query().any(|it| it["required"] == true && !query.contains_key(it["name"].as_str().unwrap()))
    {
        return Err("wrong parameters".into());
    }
    let of_request = operation["requestBody"]["content"].as_object().and_then(|kinds| kinds.values().next());
    let Some(schema) = parameters.iter().find(|it| it["in"] == "body").or(of_request).filter(|_| !body.is_null())
    else {
        return Ok(());
    };
    let schema = json!({ "allOf": [schema["schema"]], "definitions": description["definitions"], "components": description["components"] });
    let schema: serde_json::Map<_, _> =
        schema.as_object().unwrap().clone().into_iter().filter(|(_, value)| !value.is_null()).collect();
    jsonschema::draft202012::new(&schema.into())
        .map_err(|error| error.to_string())?
        .validate(body)
        .map_err(|error| error.to_string())
}

impl Vendors {
    pub async fn start() -> Self {
        let empty = Migrations::from_files([("supabase/migrations/0.sql", "select 1")]).unwrap();
        let backend = Cluster::temporary().await.unwrap().template(&empty).await.unwrap().fresh().await.unwrap();
        sqlx::query("truncate vibeproof.migrations").execute(backend.database().pool()).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let others = || {
            (0..150).map(|number| json!({ "id": format!("theirs{number}"), "ref": format!("theirs{number}"), "name": format!("club-{number}") })).collect()
        };
        let state = Arc::new(Mutex::new(State { sites: others(), projects: others(), ..State::default() }));
        let vendors = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state,
            backend,
            descriptions: descriptions().into(),
        };
        let handle = vendors.clone();
        let answer = async move |method, uri, Query(query), headers, body| {
            handle.respond((method, uri, query, headers), body).await
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        vendors
    }

    async fn respond(
        &self,
        (method, uri, query, headers): (Method, Uri, BTreeMap<String, String>, HeaderMap),
        bytes: Bytes,
    ) -> Response {
        let is_api = |(start, _): &(&str, usize)| uri.path().starts_with(start);
        let Some((start, vendor)) = [("/netlify/", 0), ("/supabase/", 1)].into_iter().find(is_api) else {
            return self.serve(&method, &uri, headers, bytes).await;
        };
        let path = &uri.path()[start.len() - 1..];
        if headers.get("authorization").is_none_or(|it| *it != format!("Bearer {VENDOR_TOKEN}")) {
            return (
                StatusCode::UNAUTHORIZED,
                json!({ "message": format!("{:?} is unknown", headers["authorization"]) }).to_string(),
            )
                .into_response();
        }
        let (line, text) = (format!("{method} {path}"), String::from_utf8_lossy(&bytes));
        let body = match headers.get("content-type").map(|kind| kind.to_str().unwrap()) {
            Some("application/json") => serde_json::from_str(&text).unwrap(),
            Some(kind) if kind.starts_with("multipart") => {
                let files: Vec<_> =
                    text.split("filename=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
                json!({ "file": files, "metadata": text.lines().find_map(|line| serde_json::from_str::<Value>(line).ok()) })
            }
            _ => Value::Null,
        };
        let trouble = {
            let mut state = self.state.lock().unwrap();
            let checked =
                self.descriptions[vendor].as_ref().map_or(Ok(()), |it| validate(it, &method, path, &query, &body));
            state.invalid.extend(checked.err().map(|cause| format!("{line}: {cause}")));
            state.log.push((line.clone(), body.clone()));
            state.troubles.iter().position(|(end, _)| line.ends_with(end)).map(|at| state.troubles.remove(at).1)
        };
        if let Some(Trouble::Refuse(status)) = trouble {
            return (StatusCode::from_u16(status).unwrap(), r#"{ "message": "Not now" }"#).into_response();
        }
        let answer = match body["query"].as_str() {
            Some(sql) => self.query(sql).await,
            None => Ok(self.perform(&line, &query, body, bytes)),
        };
        match (trouble, answer) {
            (Some(Trouble::Stall), _) => std::future::pending().await,
            (Some(_), _) => StatusCode::BAD_GATEWAY.into_response(),
            (None, Ok(answer)) => axum::Json(answer).into_response(),
            (None, Err(error)) => {
                (StatusCode::BAD_REQUEST, json!({ "message": error.to_string() }).to_string()).into_response()
            }
        }
    }

    async fn query(&self, sql: &str) -> sqlx::Result<Value> {
        let mut connection = self.backend.database().pool().acquire().await?.detach();
        let rows = sqlx::raw_sql(sqlx::AssertSqlSafe(sql.to_owned())).fetch_all(&mut connection).await?;
        Ok(rows.iter().map(|row| json!({ "name": row.try_get::<String, _>("name").ok(), "text": row.try_get::<String, _>("text").ok() })).collect())
    }

    fn perform(&self, line: &str, query: &BTreeMap<String, String>, body: Value, bytes: Bytes) -> Value {
        let state = &mut *self.state.lock().unwrap();
        let number = |name: &str| query[name].parse::<usize>().unwrap();
        let is_first_time = state.log.iter().filter(|(earlier, _)| earlier == line).count() == 1;
        match line.split([' ', '/']).filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
            ["GET", "sites"] => state.sites.iter().skip((number("page") - 1) * 100).take(100).cloned().collect(),
            ["POST", "sites"] => {
                state.sites.push_mut(json!({ "id": "ours", "name": body["name"], "ssl_url": self.url })).clone()
            }
            ["GET", "sites", "ours"] => state.sites[150].clone(),
            ["POST", "sites", "ours", "deploys"] => {
                let required: Vec<_> = body["files"]
                    .as_object()
                    .unwrap()
                    .values()
                    .filter(|it| !state.contents.contains_key(it.as_str().unwrap()))
                    .collect();
                state.deploys.push(body["files"].clone());
                json!({ "id": (state.deploys.len() - 1).to_string(), "required": required })
            }
            ["PUT", "deploys", id, "files", ref path @ ..] => {
                let digest =
                    state.deploys[id.parse::<usize>().unwrap()][format!("/{}", path.join("/"))].as_str().unwrap();
                state.contents.insert(digest.into(), bytes);
                json!({})
            }
            ["GET", "deploys", _] if is_first_time => json!({ "state": "processing" }),
            ["GET", "deploys", id] | ["POST", "sites", "ours", "deploys", id, "restore"] => {
                state.live = id.parse().unwrap();
                json!({ "state": "ready" })
            }
            ["PUT", "sites", "ours", action] => {
                state.is_disabled = action == "disable";
                Value::Null
            }
            ["GET", "v1", "organizations"] => json!([{ "slug": "studio" }]),
            ["GET", "v1", "organizations", "studio", "projects"] => {
                json!({ "projects": Value::from_iter(state.projects.iter().skip(number("offset")).take(100).cloned()) })
            }
            ["POST", "v1", "projects"] => {
                state.projects.push_mut(json!({ "ref": PROJECT, "name": body["name"] })).clone()
            }
            ["GET", "v1", "projects", PROJECT] => {
                json!({ "status": if is_first_time { "COMING_UP" } else { "ACTIVE_HEALTHY" } })
            }
            ["GET", "v1", "projects", PROJECT, "api-keys"] => {
                json!([{ "type": "secret", "api_key": "sb_secret_ours" }, { "type": "publishable", "api_key": "sb_publishable_ours" }])
            }
            [_, "v1", "projects", PROJECT, ..] => json!({}),
            _ => {
                state.invalid.push(format!("{line} is not of what Vibeproof made"));
                Value::Null
            }
        }
    }

    /// The site and the project, as visitors reach them.
    async fn serve(&self, method: &Method, uri: &Uri, headers: HeaderMap, bytes: Bytes) -> Response {
        if uri.path() == "/auth/v1/admin/users" && headers["apikey"] == "sb_secret_ours" {
            let user: Value = serde_json::from_slice(&bytes).unwrap();
            return self
                .backend
                .add_owner(user["email"].as_str().unwrap(), "", user["password"].as_str().unwrap())
                .await
                .into_response();
        } else if Backend::serves(uri.path()) {
            let schema = vibeproof_backend::Schema::load(self.backend.database().pool()).await.unwrap();
            let mut request = axum::http::Request::builder().method(method).uri(uri).body(bytes.into()).unwrap();
            *request.headers_mut() = headers;
            return Backend::new(self.backend.database().clone(), schema.into()).respond(request).await;
        }
        vibeproof_host::respond(&self.site(), uri.path(), &Sandbox::default())
    }

    pub fn site(&self) -> Site {
        let state = self.state.lock().unwrap();
        state.deploys[state.live]
            .as_object()
            .unwrap()
            .iter()
            .map(|(path, digest)| (path, state.contents[digest.as_str().unwrap()].clone()))
            .collect()
    }
}
