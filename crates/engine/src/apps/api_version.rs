//! A version as the HTTP API sends it, which is also how it is read from a remote. The stored form can change apart.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_browser::StorageState;
use vibeproof_evaluate::{Checks, RecordsAccess, RegressionCheck, Report};
use vibeproof_generate::{Fault, RequestItem};
use vibeproof_source::Repair;
use vibeproof_spec::Finding;
use vibeproof_store::VersionHead;

use crate::{Level, Proposal, Version, VersionBody};

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Version)]
pub struct ApiVersion {
    #[serde(flatten)]
    head: VersionHead,
    #[serde(flatten)]
    body: ApiVersionBody,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = VersionBody)]
struct ApiVersionBody {
    slot: String,
    /// The version that this one was made from.
    parent: Option<i64>,
    level: Level,
    spec: Option<String>,
    /// The spec as the user last gave it. What `spec` still has of it is theirs alone to change.
    user_spec: Option<String>,
    proposals: Vec<Proposal>,
    /// Each thing that was asked for, and what `spec` does about it. Empty if no planner has mapped the request.
    #[schema(value_type = Vec<Object>)]
    request_map: Vec<RequestItem>,
    /// The names of the spec's features that it has only a placeholder for.
    unwritten_features: Vec<String>,
    /// Paths of apps that the same person may want.
    related: Vec<String>,
    files: BTreeMap<String, String>,
    /// None if it does not build.
    site: Option<BTreeMap<String, String>>,
    /// Whether it was built with a back end, which its site then expects on its own origin.
    has_backend: bool,
    packages: BTreeMap<String, String>,
    /// The package.json and lock file that the user imported. Only these may choose packages.
    own_package_files: BTreeMap<String, String>,
    #[schema(value_type = Vec<Object>)]
    repairs: Vec<Repair>,
    /// What keeps it from building or running.
    #[schema(value_type = Vec<Object>)]
    faults: Vec<Fault>,
    /// What the type checker says, which may explain the faults.
    #[schema(value_type = Vec<Object>)]
    hints: Vec<Fault>,
    #[schema(value_type = Vec<Object>)]
    findings: Vec<Finding>,
    /// Who could do what with the rows that the probe left. A report has the fuller table.
    #[schema(value_type = Vec<Object>)]
    access: Vec<RecordsAccess>,
    /// What it lacks here of its hosted back end.
    remarks: Vec<String>,
    /// What it stored while the probe used it. Later versions must load on this.
    #[schema(value_type = Object)]
    storage: StorageState,
    /// Its screenshots are in `screenshots`.
    #[schema(value_type = Option<Object>)]
    report: Option<Report>,
    /// For each failed check's id, the blob of the page at that moment.
    screenshots: BTreeMap<String, String>,
    #[schema(value_type = Object)]
    checks: Checks,
    /// What an imported project did before its edits, and must go on doing.
    #[schema(value_type = Vec<Object>)]
    regression_checks: Vec<RegressionCheck>,
}

/// Converts both ways. A field that is added to either type and not here does not compile.
macro_rules! convert {
    ($($field:ident),*) => {
        impl From<Version> for ApiVersion {
            fn from(Version { head, body }: Version) -> Self {
                Self { head, body: ApiVersionBody { $($field: body.$field),* } }
            }
        }

        impl From<ApiVersion> for Version {
            fn from(ApiVersion { head, body }: ApiVersion) -> Self {
                Self { head, body: VersionBody { $($field: body.$field),* } }
            }
        }
    };
}

convert! {
    slot, parent, level, spec, user_spec, proposals, request_map, related, files, site, has_backend, packages,
    own_package_files, repairs, faults, hints, findings, access, remarks, storage, report, screenshots, checks,
    unwritten_features, regression_checks
}
