//! A site on Netlify, and its deploys.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use crate::Result;
use crate::api::{Api, again_if_transient};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'/');
const UPLOADS_AT_ONCE: usize = 8;

pub struct Netlify(Api);

pub struct Site {
    pub id: String,
    pub url: String,
}

impl Netlify {
    pub fn new(token: &str, base: Option<&str>) -> Result<Self> {
        Api::new("Netlify", base.unwrap_or("https://api.netlify.com/api/v1"), token).map(Self)
    }

    /// The site with that `id`. With none, the one of just that `name`, which is made if there is none.
    pub async fn site(&self, id: Option<&str>, name: &str) -> Result<Site> {
        let site = match id {
            Some(id) => self.0.get(&format!("sites/{id}")).await?,
            None => again_if_transient(|| self.find_or_create(name)).await?,
        };
        Ok(Site { id: self.0.text(&site, "id")?, url: self.0.text(&site, "ssl_url")? })
    }

    /// An earlier try may have made it, though its answer was lost.
    async fn find_or_create(&self, name: &str) -> Result<Value> {
        for page in 1.. {
            let sites = self
                .0
                .once(Method::GET, &format!("sites?filter=all&name={name}&per_page=100&page={page}"), |it| it)
                .await?;
            let Some(sites) = sites.as_array().filter(|sites| !sites.is_empty()) else { break };
            if let Some(site) = sites.iter().find(|site| site["name"] == name) {
                return Ok(site.clone());
            }
        }
        self.0.once(Method::POST, "sites", |request| request.json(&json!({ "name": name }))).await
    }

    /// Sends only the files that Netlify lacks. Returns the deploy's id once it is live.
    pub async fn deploy(&self, site: &str, files: BTreeMap<String, Bytes>) -> Result<String> {
        let digest = |content: &Bytes| hex::encode(Sha1::digest(content));
        let digests: BTreeMap<_, _> =
            files.iter().map(|(path, content)| (format!("/{path}"), digest(content))).collect();
        let deploy = self
            .0
            .repeatable(Method::POST, &format!("sites/{site}/deploys"), |it| it.json(&json!({ "files": digests })))
            .await?;
        let (id, required) = (self.0.text(&deploy, "id")?, deploy["required"].as_array().cloned().unwrap_or_default());
        let mut by_digest: BTreeMap<_, _> =
            files.into_iter().map(|(path, content)| (digest(&content), (path, content))).collect();
        by_digest.retain(|digest, _| required.iter().any(|it| it == digest));
        let upload = |(path, content): (String, Bytes)| {
            let (api, path) = (self.0.clone(), format!("deploys/{id}/files/{}", utf8_percent_encode(&path, IN_PATH)));
            async move {
                api.repeatable(Method::PUT, &path, |it| {
                    it.header("content-type", "application/octet-stream").body(content.clone())
                })
                .await
                .map(drop)
            }
        };
        let uploads: Vec<_> = by_digest.into_values().map(upload).collect();
        stream::iter(uploads).buffer_unordered(UPLOADS_AT_ONCE).try_collect::<()>().await?;
        let is_ready = |deploy: &Value| match deploy["state"].as_str() {
            Some("error" | "rejected") => Err(self.0.error(format!("refused the deploy: {}", deploy["error_message"]))),
            state => Ok(state == Some("ready")),
        };
        self.0.wait_for(&format!("deploys/{id}"), is_ready).await.map(|_| id)
    }

    pub async fn restore(&self, site: &str, deploy: &str) -> Result<()> {
        self.0.repeatable(Method::POST, &format!("sites/{site}/deploys/{deploy}/restore"), |it| it).await.map(drop)
    }

    pub async fn disable(&self, site: &str) -> Result<()> {
        self.0.repeatable(Method::PUT, &format!("sites/{site}/disable?reason=unpublished"), |it| it).await.map(drop)
    }

    pub async fn enable(&self, site: &str) -> Result<()> {
        self.0.repeatable(Method::PUT, &format!("sites/{site}/enable"), |it| it).await.map(drop)
    }
}
