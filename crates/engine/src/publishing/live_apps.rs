//! The published apps as this process serves them, and the work that they need in the background.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OnceCell};
use vibeproof_backend::Backend;

use super::{PUBLICATION, Publication, Publisher};
use crate::Result;

/// No server goes by what it read longer ago than this.
pub(super) const REFRESH: Duration = Duration::from_millis(200);
const MAIL_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(crate) struct LiveApps(Mutex<Known>);

#[derive(Default)]
struct Known {
    read_at: Option<Instant>,
    revision: i64,
    /// By the app's id. Only open ones.
    apps: HashMap<String, Arc<LiveApp>>,
}

/// One revision of an open publication.
pub struct LiveApp {
    pub id: String,
    pub version: i64,
    pub publication: Publication,
    backend: OnceCell<Option<Backend>>,
    may_have_mail: AtomicBool,
}

impl LiveApp {
    /// Call it after a request that may have written.
    pub fn look_for_mail(&self) {
        self.may_have_mail.store(true, Ordering::Relaxed);
    }
}

impl<'a> Publisher<'a> {
    pub async fn live_app(self, id: &str) -> Result<Option<Arc<LiveApp>>> {
        Ok(self.known().await?.apps.get(id).cloned())
    }

    pub async fn live_app_at(self, domain: &str) -> Result<Option<Arc<LiveApp>>> {
        Ok(self.known().await?.apps.values().find(|app| app.publication.domain.as_deref() == Some(domain)).cloned())
    }

    async fn known(self) -> Result<tokio::sync::MutexGuard<'a, Known>> {
        let mut known = self.engine.0.live_apps.0.lock().await;
        if known.read_at.is_none_or(|at| at.elapsed() >= REFRESH) {
            let start = Instant::now();
            let changes = self.engine.store().changes::<Publication>(PUBLICATION, known.revision).await?;
            for (id, publication) in changes.documents {
                let publication = publication.unwrap_or_default();
                known.apps.remove(&id);
                if let Some(version) = publication.live().map(|release| release.version) {
                    let app = LiveApp {
                        id: id.clone(),
                        version,
                        publication,
                        backend: OnceCell::new(),
                        may_have_mail: true.into(),
                    };
                    known.apps.insert(id, app.into());
                }
            }
            (known.read_at, known.revision) = (Some(start), changes.revision);
        }
        Ok(known)
    }

    /// None if the live version has no back end.
    pub async fn live_backend(self, app: &LiveApp) -> Result<Option<Backend>> {
        let open = async || -> Result<_> {
            let version = self.engine.apps().version(&app.id, app.version).await?;
            let Some(database) = self.database(&app.publication).await?.filter(|_| version.body.has_backend) else {
                return Ok(None);
            };
            let backend = Backend::load(database).await?.confirming_addresses(self.engine.0.mailer.is_some());
            Ok(Some(backend.with_functions(self.functions(&version, true).await?)))
        };
        app.backend.get_or_try_init(|| Box::pin(open())).await.cloned()
    }

    /// Delivers mail and takes the daily backups, until it is dropped. Any number of servers may do so at once.
    pub async fn maintain(self) {
        let with_data = async || {
            let all = self.known().await.map(|known| known.apps.values().cloned().collect::<Vec<_>>());
            all.unwrap_or_default().into_iter().filter(|app| app.publication.database.is_some())
        };
        let delivering = async {
            while let Some(mailer) = &self.engine.0.mailer {
                for app in with_data().await.filter(|app| app.may_have_mail.swap(false, Ordering::Relaxed)) {
                    if let Err(error) = mailer.deliver(self, &app).await {
                        tracing::warn!("the mail of {} was not delivered: {error}", app.id);
                    }
                }
                tokio::time::sleep(MAIL_INTERVAL).await;
            }
        };
        let backing_up = async {
            loop {
                for app in with_data().await {
                    app.look_for_mail();
                    if let Err(error) = Box::pin(self.back_up_daily(&app.id)).await {
                        tracing::warn!("the daily backup of {} failed: {error}", app.id);
                    }
                }
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
        };
        tokio::join!(delivering, backing_up);
    }
}
