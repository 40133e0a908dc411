//! Publishing: one version of an app, pinned at an address, with data of its own.

mod backups;
mod grants;
mod hosted;
mod live_apps;
mod mailer;
mod order;
mod own_server;
mod remote;
mod status;
mod visitor_errors;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_spec::FindingKind;
use vibeproof_store::{App, Status};

pub use self::backups::BackupFile;
pub use self::live_apps::LiveApp;
pub(crate) use self::live_apps::LiveApps;
pub use self::mailer::Mailer;
pub use self::order::{OwnerAccount, PublishOrder, Published, Target};
pub use self::remote::Upload;
pub use self::status::PublicationStatus;
use crate::{Engine, EngineError, Result, Version};

const PUBLICATION: &str = "publication";

/// An app on this server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Publication {
    /// Counts its changes.
    pub revision: u64,
    /// An unpublished app keeps all else.
    pub is_open: bool,
    /// The last is the live one.
    pub releases: Vec<Release>,
    pub domain: Option<String>,
    pub owner_email: Option<String>,
    pub database: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Release {
    pub version: i64,
    pub status: Status,
    pub at: i64,
}

#[derive(Clone, Copy)]
pub struct Publisher<'a> {
    pub(crate) engine: &'a Engine,
}

impl Publisher<'_> {
    pub async fn publish(self, app: &str, order: PublishOrder) -> Result<Published> {
        let app = self.engine.apps().get(app).await?;
        let number = order
            .version
            .or(app.version)
            .ok_or_else(|| EngineError::input("this app has no version to publish yet"))?;
        let version = self.engine.apps().version(&app.id, number).await?;
        refuse_unfit(&version, order.insist)?;
        let mut published = match order.to {
            Target::Server => {
                self.in_own_task(|it| Box::pin(async move { it.publisher().publish_here(&app, &version, order).await }))
                    .await?
            }
            Target::Remote => Box::pin(self.publish_remotely(&app, &version, order)).await?,
            Target::Netlify => {
                self.in_own_task(|it| {
                    Box::pin(async move { it.publisher().publish_hosted(&app, &version, order).await })
                })
                .await?
            }
        };
        published.notices.dedup();
        Ok(published)
    }

    /// Makes the release before the live one live again. The data stays as it is.
    pub async fn roll_back(self, app: &str, target: Target) -> Result<Published> {
        let app = self.engine.apps().get(app).await?;
        match target {
            Target::Server => Box::pin(self.roll_back_here(&app)).await,
            Target::Remote => self.ask_remote(&app, "publication/rollback").await,
            Target::Netlify => Box::pin(self.roll_back_hosted(&app)).await,
        }
    }

    /// Closes the address. The data is kept for the next publish.
    pub async fn unpublish(self, app: &str, target: Target) -> Result<Published> {
        let app = self.engine.apps().get(app).await?;
        match target {
            Target::Server => self.unpublish_here(&app).await,
            Target::Remote => self.ask_remote(&app, "publication/unpublish").await,
            Target::Netlify => Box::pin(self.unpublish_hosted(&app)).await,
        }
    }

    pub async fn publication(self, app: &str) -> Result<Publication> {
        Ok(self.engine.store().document(PUBLICATION, app).await?.unwrap_or_default())
    }

    /// Stores a changed publication, and returns once every server follows it.
    async fn save(self, app: &App, publication: &mut Publication) -> Result<()> {
        let replace = |stored: &mut Option<Publication>| {
            let is_current = stored.as_ref().map_or(0, |it| it.revision) == publication.revision;
            if is_current {
                publication.revision += 1;
                *stored = Some(publication.clone());
            }
            is_current
        };
        if !self.engine.store().change_document(PUBLICATION, &app.id, replace).await? {
            return Err(EngineError::input("the app was published elsewhere at the same moment; try again"));
        }
        tokio::time::sleep(live_apps::REFRESH).await;
        Ok(())
    }

    /// So that a page that is closed does not interrupt the work.
    async fn in_own_task<T: Send + 'static>(
        self,
        work: impl FnOnce(Engine) -> futures::future::BoxFuture<'static, Result<T>>,
    ) -> Result<T> {
        tokio::spawn(work(self.engine.clone())).await.map_err(|error| EngineError::Unavailable(error.to_string()))?
    }
}

fn refuse_unfit(version: &Version, insist: bool) -> Result<()> {
    let (number, body) = (version.head.number, &version.body);
    let findings = body.findings.iter().chain(body.report.iter().flat_map(|report| &report.findings));
    let hole = findings
        .filter(|finding| finding.kind == FindingKind::Access && finding.is_error())
        .map(|it| &it.message)
        .next();
    match (hole, version.head.status) {
        _ if body.site.is_none() => Err(EngineError::input(format!("version {number} does not build"))),
        (Some(hole), _) => Err(EngineError::input(format!(
            "version {number} has a hole in its access rules, so it cannot be published. Ask for an edit that closes it: {hole}"
        ))),
        (_, Status::Unchecked) if body.has_backend => Err(EngineError::input(format!(
            "the access rules of version {number} have not been tried, so it cannot be published"
        ))),
        (_, status) if status != Status::Verified && !insist => {
            let reason = format!("version {number} is not verified, so nothing shows that it does what was asked");
            Err(EngineError::NeedsConsent { reason, flag: "insist" })
        }
        _ => Ok(()),
    }
}
