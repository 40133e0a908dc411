//! Publishing on another Vibeproof: sending it a version, and receiving one.

use std::io::{Read, Seek};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use vibeproof_store::{App, hash};

use super::{PublishOrder, Published, Publisher, Target, refuse_unfit};
use crate::run::remote::Remote;
use crate::{ApiVersion, AppRequest, EngineError, Result, Version};

/// A version with all that it refers to.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    title: String,
    request: String,
    /// Its `app` is the sender's id of the app.
    #[schema(value_type = ApiVersion)]
    version: Version,
    /// In base64.
    blobs: Vec<String>,
    /// A backup to start from, in base64.
    data: Option<String>,
    order: PublishOrder,
}

/// It cannot be the path of an app that was made there.
fn path_there(id: &str) -> String {
    format!("published/{id}")
}

impl<'a> Publisher<'a> {
    fn remote(self) -> Result<&'a Remote> {
        self.engine
            .0
            .remote
            .as_ref()
            .ok_or_else(|| EngineError::input("set VIBEPROOF_REMOTE_URL and VIBEPROOF_REMOTE_SECRET"))
    }

    pub(super) async fn publish_remotely(self, app: &App, version: &Version, order: PublishOrder) -> Result<Published> {
        let remote = self.remote()?;
        let hashes = version
            .blobs()
            .chain(version.body.own_package_files.values())
            .map(|hash| (hash.clone(), hash.clone()))
            .collect();
        let blobs =
            self.engine.store().files(&hashes).await?.values().map(|bytes| BASE64_STANDARD.encode(bytes)).collect();
        let mut data = None;
        if let Some(mut file) = self.data_to_take(version, &order).await? {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
            data = Some(BASE64_STANDARD.encode(bytes));
        }
        let mut version = version.clone();
        version.body.storage = Default::default();
        let upload = Upload { title: app.title.clone(), request: app.request.clone(), version, blobs, data, order };
        answer(remote, remote.request(Method::POST, "api/publications").json(&upload)).await
    }

    pub(super) async fn ask_remote(self, app: &App, action: &str) -> Result<Published> {
        let (remote, path) = (self.remote()?, AppRequest::parse(&path_there(&app.id))?.path.replace('/', "%2F"));
        answer(remote, remote.request(Method::POST, &format!("api/apps/{path}/{action}"))).await
    }

    /// Stores the version as one of an app of this server, and publishes it here.
    pub async fn receive(self, upload: Upload) -> Result<Published> {
        let Upload { title, request, mut version, blobs, data, order } = upload;
        refuse_unfit(&version, order.insist)?;
        let decode = |text: &String| BASE64_STANDARD.decode(text).map_err(EngineError::input);
        let blobs = blobs.iter().map(decode).collect::<Result<Vec<_>>>()?;
        let sent: std::collections::HashSet<_> = blobs.iter().map(|bytes| hash(bytes)).collect();
        if !version.blobs().all(|hash| sent.contains(hash)) {
            return Err(EngineError::input("a file of the version is missing or damaged"));
        }
        let (store, apps, path) =
            (self.engine.store(), self.engine.apps(), AppRequest::parse(&path_there(&version.head.app))?.path);
        let app = apps.idle_app(&apps.add_app(&AppRequest { text: request, path, title }).await?.id).await?;
        store.put_blobs(&app.id, &blobs.iter().map(Vec::as_slice).collect::<Vec<_>>()).await?;
        (version.head.run, version.body.slot) = (format!("received-{}", app.id), version.head.number.to_string());
        // Only this machine's user can give steps the right to read this machine's files.
        (version.head.app, version.body.parent, version.body.user_spec) = (app.id.clone(), None, None);
        version.save(store).await?;
        let file = tempfile::NamedTempFile::new_in(&self.engine.settings().home)?;
        let backup = data
            .as_ref()
            .map(|data| Result::Ok(fs_err::write(file.path(), decode(data)?)?))
            .transpose()?
            .map(|()| file.path().into());
        let order = PublishOrder {
            to: Target::Server,
            version: Some(version.head.number),
            with_preview_data: false,
            backup,
            ..order
        };
        let published = self.publish(&app.id, order).await?;
        store.show_version(&app.id, version.head.number).await?;
        Ok(published)
    }
}

async fn answer(remote: &Remote, request: RequestBuilder) -> Result<Published> {
    let failed =
        |error: reqwest::Error| EngineError::Unavailable(format!("the remote failed: {}", error.without_url()));
    let response = request.send().await.map_err(failed)?;
    let status = response.status();
    if status.is_success() {
        return response.json().await.map_err(failed);
    }
    let problem: Value = response.json().await.unwrap_or_default();
    let reason =
        format!("the remote refuses: {}", remote.without_secret(problem["error"].as_str().unwrap_or(status.as_str())));
    Err(match status {
        StatusCode::PRECONDITION_REQUIRED => EngineError::NeedsConsent { reason, flag: "allow_loss" },
        _ if status.is_client_error() => EngineError::Input(reason),
        _ => EngineError::Unavailable(reason),
    })
}
