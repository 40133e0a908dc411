//! A project on hosted Supabase: its database, accounts, secrets and functions.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use url::Url;

use crate::Result;
use crate::api::{Api, again_if_transient};

const HISTORY: &str = "create schema if not exists vibeproof;
    create table if not exists vibeproof.migrations (name text primary key, text text not null)";

pub struct Supabase {
    api: Api,
    /// With `{ref}` for the project's reference.
    project_url: String,
}

/// A project that is up.
pub struct Project<'a> {
    api: &'a Api,
    path: String,
    url: String,
}

pub struct Smtp<'a> {
    pub server: &'a Url,
    pub sender: &'a str,
}

fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

impl Supabase {
    pub fn new(token: &str, base: Option<&str>, project_url: Option<&str>) -> Result<Self> {
        let api = Api::new("Supabase", base.unwrap_or("https://api.supabase.com"), token)?;
        Ok(Self { api, project_url: project_url.unwrap_or("https://{ref}.supabase.co").into() })
    }

    /// The reference of the project of just that name, which is made if there is none.
    pub async fn find_or_create(&self, name: &str, organization: Option<&str>, region: Option<&str>) -> Result<String> {
        let all = self.api.get("v1/organizations").await?;
        let slugs: Vec<_> = all.as_array().into_iter().flatten().filter_map(|it| it["slug"].as_str()).collect();
        let slug = match (organization, &slugs[..]) {
            (Some(slug), _) if slugs.contains(&slug) => slug,
            (None, [only]) => only,
            _ => return Err(self.api.error(format!("needs SUPABASE_ORGANIZATION, as one of: {}", slugs.join(", ")))),
        };
        let region = region.map_or(
            json!({ "type": "smartGroup", "code": "americas" }),
            |code| json!({ "type": "specific", "code": code }),
        );
        // Nothing here needs the password, and the owner can set another in the dashboard.
        let password = uuid::Uuid::new_v4().simple().to_string();
        let project =
            json!({ "name": name, "organization_slug": slug, "db_pass": password, "region_selection": region });
        let attempt = || async {
            // An earlier try may have made it, though its answer was lost.
            let mut offset = 0;
            loop {
                let page = self
                    .api
                    .once(Method::GET, &format!("v1/organizations/{slug}/projects?limit=100&offset={offset}"), |it| it)
                    .await?;
                let Some(projects) = page["projects"].as_array().filter(|projects| !projects.is_empty()) else { break };
                if let Some(found) = projects.iter().find(|project| project["name"] == name) {
                    return Ok(found.clone());
                }
                offset += projects.len();
            }
            self.api.once(Method::POST, "v1/projects", |request| request.json(&project)).await
        };
        self.api.text(&again_if_transient(attempt).await?, "ref")
    }

    /// Waits until it is up.
    pub async fn project(&self, reference: &str) -> Result<Project<'_>> {
        let is_up = |project: &Value| match project["status"].as_str().unwrap_or_default() {
            status @ ("INACTIVE" | "INIT_FAILED" | "REMOVED" | "RESTORE_FAILED") => Err(self
                .api
                .error(format!("says that the project {reference} is {status}; restore it in the dashboard"))),
            status => Ok(status == "ACTIVE_HEALTHY"),
        };
        let path = format!("v1/projects/{reference}");
        self.api.wait_for(&path, is_up).await?;
        Ok(Project { api: &self.api, path, url: self.project_url.replace("{ref}", reference) })
    }
}

impl Project<'_> {
    pub fn url(&self) -> &str {
        &self.url
    }

    async fn query(&self, sql: String) -> Result<Value> {
        self.api
            .repeatable(Method::POST, &format!("{}/database/query", self.path), |it| it.json(&json!({ "query": sql })))
            .await
    }

    /// The name and the text of each that has run, in order.
    pub async fn migrations(&self) -> Result<Vec<(String, String)>> {
        let rows = self
            .query(format!("{HISTORY}; select name, text from vibeproof.migrations order by name collate \"C\""))
            .await?;
        rows.as_array()
            .into_iter()
            .flatten()
            .map(|row| Ok((self.api.text(row, "name")?, self.api.text(row, "text")?)))
            .collect()
    }

    /// It is noted in the transaction that runs it, so it runs once or not at all.
    pub async fn migrate(&self, name: &str, text: &str, statements: &[&str]) -> Result<()> {
        let note = format!("insert into vibeproof.migrations values ({}, {})", literal(name), literal(text));
        let ran = self.query(format!("begin;\n{note};\n{}\n;\ncommit", statements.join("\n;\n"))).await;
        match ran {
            Err(error) if self.migrations().await?.iter().all(|(run, _)| run != name) => Err(error),
            _ => Ok(()),
        }
    }

    async fn key(&self, kind: &str, legacy_name: &str) -> Result<String> {
        let keys = self.api.get(&format!("{}/api-keys?reveal=true", self.path)).await?;
        let find = |field, value: &str| keys.as_array().into_iter().flatten().find(|key| key[field] == value);
        self.api.text(find("type", kind).or(find("name", legacy_name)).unwrap_or(&Value::Null), "api_key")
    }

    pub async fn public_key(&self) -> Result<String> {
        self.key("publishable", "anon").await
    }

    /// Makes a confirmed account, unless that address has one.
    pub async fn add_user(&self, email: &str, name: &str, password: &str) -> Result<()> {
        let key = self.key("secret", "service_role").await?;
        let metadata = json!({ "name": name, "full_name": name, "display_name": name });
        let user = json!({ "email": email, "password": password, "email_confirm": true, "user_metadata": metadata });
        let auth = Api::new("Supabase", &self.url, &key)?;
        let added =
            auth.repeatable(Method::POST, "auth/v1/admin/users", |it| it.header("apikey", &key).json(&user)).await;
        match added {
            Err(error)
                if self.query(format!("select 1 from auth.users where email = {}", literal(email))).await?[0]
                    .is_null() =>
            {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    /// Without `smtp`, addresses count as confirmed, since Supabase's own sender reaches only the organization's members.
    pub async fn configure_auth(&self, site_url: &str, smtp: Option<Smtp<'_>>) -> Result<()> {
        let path = format!("{}/config/auth", self.path);
        // After the first time, the owner may have given the site a domain or a sender of their own.
        let (present, mut config) = (self.api.get(&path).await?, json!({}));
        if present["site_url"].as_str().is_none_or(|url| url.contains("localhost")) {
            config = json!({
                "site_url": site_url, "uri_allow_list": format!("{site_url}/**"),
                "external_anonymous_users_enabled": true, "mailer_autoconfirm": true,
            });
        }
        if let Some(Smtp { server, sender }) = smtp {
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let port = server.port().unwrap_or(if server.scheme() == "smtps" { 465 } else { 587 });
            (config["smtp_host"], config["smtp_port"]) = (server.host_str().into(), port.to_string().into());
            (config["smtp_user"], config["smtp_pass"]) =
                (decoded(server.username()).into(), server.password().map(decoded).into());
            (config["smtp_admin_email"], config["mailer_autoconfirm"]) = (sender.into(), false.into());
        }
        self.api.repeatable(Method::PATCH, &path, |request| request.json(&config)).await.map(drop)
    }

    pub async fn set_secrets(&self, secrets: &BTreeMap<String, String>) -> Result<()> {
        let list: Vec<_> = secrets.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
        if list.is_empty() {
            return Ok(());
        }
        let set =
            self.api.repeatable(Method::POST, &format!("{}/secrets", self.path), |request| request.json(&list)).await;
        // The cause could quote a value.
        set.map(drop).map_err(|error| {
            self.api.error(format!("did not take the secrets (status {})", error.status.unwrap_or_default()))
        })
    }

    /// `files` has each path under `supabase/functions`, with its text.
    pub async fn deploy_function(&self, name: &str, files: &[(&str, &str)]) -> Result<()> {
        // As on a Vibeproof server, a function itself checks who calls it.
        let metadata = json!({ "name": name, "entrypoint_path": format!("supabase/functions/{name}/index.ts"), "verify_jwt": false });
        let add = |form: Form, (path, text): &(&str, &str)| {
            form.part("file", Part::text(text.to_string()).file_name(path.to_string()))
        };
        let form = || files.iter().fold(Form::new().text("metadata", metadata.to_string()), add);
        let path = format!("{}/functions/deploy", self.path);
        self.api
            .repeatable(Method::POST, &path, |request| request.query(&[("slug", name)]).multipart(form()))
            .await
            .map(drop)
    }
}
