//! One version of an app, with its files, faults and report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vibeproof_browser::StorageState;
use vibeproof_evaluate::{CheckOrigin, Checks, RecordsAccess, RegressionCheck, Report};
use vibeproof_generate::{Fault, RequestItem};
use vibeproof_source::Repair;
use vibeproof_spec::Finding;
use vibeproof_store::{Manifest, NewVersion, NotBuilt, Status, Store, VersionHead};

use crate::plan::request_map::not_built;
use crate::{ApiVersion, Level, Milestones, Proposal, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "ApiVersion", into = "ApiVersion")]
pub struct Version {
    pub head: VersionHead,
    pub body: VersionBody,
}

/// The stored form: the `body` column of a version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VersionBody {
    /// The journal key of the step that made it.
    pub slot: String,
    /// The version that this one was made from.
    pub parent: Option<i64>,
    pub level: Level,
    pub spec: Option<String>,
    /// The spec as the user last gave it. What `spec` still has of it is theirs alone to change.
    pub user_spec: Option<String>,
    pub proposals: Vec<Proposal>,
    /// Each thing that was asked for, and what `spec` does about it. Empty if no planner has mapped the request.
    pub request_map: Vec<RequestItem>,
    /// The names of the spec's features that it has only a placeholder for.
    pub unwritten_features: Vec<String>,
    /// Paths of apps that the same person may want.
    pub related: Vec<String>,
    pub files: Manifest,
    /// None if it does not build.
    pub site: Option<Manifest>,
    /// Whether it was built with a back end, which its site then expects on its own origin.
    pub has_backend: bool,
    pub packages: BTreeMap<String, String>,
    /// The package.json and lock file that the user imported. Only these may choose packages.
    pub own_package_files: Manifest,
    pub repairs: Vec<Repair>,
    /// What keeps it from building or running.
    pub faults: Vec<Fault>,
    /// What the type checker says, which may explain the faults.
    pub hints: Vec<Fault>,
    pub findings: Vec<Finding>,
    /// Who could do what with the rows that the probe left. A report has the fuller table.
    pub access: Vec<RecordsAccess>,
    /// What it lacks here of its hosted back end.
    pub remarks: Vec<String>,
    /// What it stored while the probe used it. Later versions must load on this.
    pub storage: StorageState,
    /// Its screenshots are in `screenshots`.
    pub report: Option<Report>,
    /// For each failed check's id, the blob of the page at that moment.
    pub screenshots: BTreeMap<String, String>,
    pub checks: Checks,
    /// What an imported project did before its edits, and must go on doing.
    pub regression_checks: Vec<RegressionCheck>,
}

impl VersionBody {
    /// It is somebody else's project, or an edit of one.
    pub fn is_imported(&self) -> bool {
        !self.own_package_files.is_empty()
    }
}

impl Version {
    pub fn progress(&self) -> Milestones {
        let status = self.head.status;
        Milestones {
            built: self.body.site.is_some(),
            ran: status >= Status::Runs,
            verified: status == Status::Verified,
        }
    }

    /// Whether that entry of its report is a scenario of the spec, and not a saved check.
    pub(crate) fn is_scenario(&self, id: &str) -> bool {
        self.body
            .report
            .as_ref()
            .and_then(|report| report.check(id))
            .is_some_and(|check| check.origin == CheckOrigin::Spec)
    }

    /// Each thing that is wrong with it, in a line.
    pub fn failures(&self) -> Vec<String> {
        match &self.body.report {
            Some(report) => [&report.critical_failures[..], &report.doubts].concat(),
            None => self.body.faults.iter().map(ToString::to_string).collect(),
        }
    }

    /// Stores it, and gives a new one its number.
    pub(crate) async fn save(&mut self, store: &Store) -> Result<()> {
        let Self { head, body } = self;
        head.not_built = not_built(&body.request_map);
        head.not_built.extend(body.unwritten_features.iter().map(|name| NotBuilt {
            asked: name.clone(),
            reason: "It is not written yet.".into(),
            instead: String::new(),
        }));
        let new = NewVersion {
            app: &head.app,
            run: &head.run,
            slot: &body.slot,
            label: &head.label,
            status: head.status,
            score: head.score,
            not_built: &head.not_built,
            thumbnail: head.thumbnail.as_deref(),
            body,
        };
        head.number = store.save_version(&new).await?;
        Ok(())
    }

    /// The hashes of every blob that it refers to.
    pub(crate) fn blobs(&self) -> impl Iterator<Item = &String> {
        let body = &self.body;
        let maps = [&body.files, &body.screenshots].into_iter().chain(&body.site);
        maps.flat_map(BTreeMap::values).chain(&self.head.thumbnail)
    }
}
