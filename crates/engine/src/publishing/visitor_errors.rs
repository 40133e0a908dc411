//! Errors that visitors of a published app have hit. Only the words of the app's own code are ever stored.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_store::now;

use super::{LiveApp, Publisher};
use crate::builder::preview_error::mask_error;
use crate::{AppLibrary, Result};

const VISITOR_ERRORS: &str = "visitor_errors";
const KEPT: usize = 30;
const LONGEST_ERROR: usize = 2_000;
const REPORTS_A_MINUTE: u32 = 30;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VisitorError {
    /// With its stack. It can be sent as an edit's `error`.
    pub error: String,
    pub version: i64,
    pub count: u32,
    pub last_at: i64,
}

/// Anybody can send a report, and each costs a write.
fn is_within_limit(app: &str) -> bool {
    static COUNTS: LazyLock<Mutex<HashMap<String, (i64, u32)>>> = LazyLock::new(Mutex::default);
    let (minute, mut counts) = (now() / 60_000, COUNTS.lock().unwrap_or_else(std::sync::PoisonError::into_inner));
    counts.retain(|_, (counted, _)| *counted == minute);
    let (_, count) = counts.entry(app.into()).or_insert((minute, 0));
    *count = count.saturating_add(1);
    *count <= REPORTS_A_MINUTE
}

pub(super) async fn record(apps: AppLibrary<'_>, app: &str, version: i64, error: &str) {
    let recording = async {
        let error = mask_error(apps, app, version, &error[..error.floor_char_boundary(LONGEST_ERROR)]).await?;
        let add = |stored: &mut Option<Vec<VisitorError>>| {
            let all = stored.get_or_insert_default();
            let earlier: u32 =
                all.extract_if(.., |it| it.version == version && it.error == error).map(|it| it.count).sum();
            all.insert(0, VisitorError { error, version, count: earlier.saturating_add(1), last_at: now() });
            all.truncate(KEPT);
        };
        Result::Ok(apps.store.change_document(VISITOR_ERRORS, app, add).await?)
    };
    if !error.trim().is_empty()
        && is_within_limit(app)
        && let Err(cause) = recording.await
    {
        tracing::warn!("an error of {app} was not kept: {cause}");
    }
}

impl Publisher<'_> {
    /// `version` is the one that the visitor's page has loaded.
    pub async fn report_error(self, app: &LiveApp, version: i64, error: &str) {
        if app.publication.releases.iter().any(|release| release.version == version) {
            record(self.engine.apps(), &app.id, version, error).await;
        }
    }

    /// Newest first.
    pub(super) async fn visitor_errors(self, app: &str) -> Result<Vec<VisitorError>> {
        Ok(self.engine.store().document(VISITOR_ERRORS, app).await?.unwrap_or_default())
    }

    pub async fn clear_errors(self, app: &str) -> Result<()> {
        Ok(self.engine.store().delete_document(VISITOR_ERRORS, &self.engine.apps().get(app).await?.id).await?)
    }
}
