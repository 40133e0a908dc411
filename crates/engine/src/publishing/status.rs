//! All that an owner is shown of an app's publication.

use serde::Serialize;
use utoipa::ToSchema;

use super::visitor_errors::VisitorError;
use super::{BackupFile, Publisher, Release, Target};
use crate::Result;

#[derive(Serialize, ToSchema)]
pub struct PublicationStatus {
    pub is_open: bool,
    /// Where it is, or would be, on this server.
    pub url: String,
    pub domain: Option<String>,
    /// Oldest first. The last is the live one.
    pub releases: Vec<Release>,
    /// Until it has, publishing an app with a back end needs its owner's account.
    pub has_data: bool,
    pub backups: Vec<BackupFile>,
    pub errors: Vec<VisitorError>,
    pub sends_mail: bool,
    pub waiting_mail: i64,
    pub mail_failure: Option<String>,
    /// Those that the settings allow.
    pub targets: Vec<Target>,
    /// Its address on Netlify, while it is published there.
    pub netlify_url: Option<String>,
    /// Names only.
    pub secrets: Vec<String>,
    /// What the functions of the version shown name, and have not been given.
    pub missing_secrets: Vec<String>,
    pub missing_origins: Vec<String>,
}

impl Publisher<'_> {
    pub async fn status(self, app: &str) -> Result<PublicationStatus> {
        let app = self.engine.apps().get(app).await?;
        let (publication, hosted) = (self.publication(&app.id).await?, self.hosted(&app.id).await?);
        let needs = match self.engine.apps().shown(&app).await? {
            Some(version) => self.unmet_needs(&version).await?,
            None => Default::default(),
        };
        let (mut waiting_mail, mut mail_failure) = (0, None);
        if let Some(live) = self.live_app(&app.id).await?
            && let Some(backend) = self.live_backend(&live).await?
        {
            (waiting_mail, mail_failure) = backend.waiting_mail().await?;
        }
        let possible = [
            (Target::Server, true),
            (Target::Remote, self.engine.0.remote.is_some()),
            (Target::Netlify, self.netlify().is_ok()),
        ];
        Ok(PublicationStatus {
            is_open: publication.is_open,
            url: String::new(),
            domain: publication.domain,
            releases: publication.releases,
            has_data: publication.database.is_some(),
            backups: self.backups(&app),
            errors: self.visitor_errors(&app.id).await?,
            sends_mail: self.engine.0.mailer.is_some(),
            waiting_mail,
            mail_failure,
            targets: possible.into_iter().filter_map(|(target, is_set)| is_set.then_some(target)).collect(),
            netlify_url: hosted.url.filter(|_| hosted.is_open),
            secrets: self.secrets(&app.id).await?.into_keys().collect(),
            missing_secrets: Vec::from_iter(needs.secrets),
            missing_origins: Vec::from_iter(needs.origins),
        })
    }
}
