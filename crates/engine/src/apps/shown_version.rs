//! Decides which version an app shows. A run changes it only through [`replaces`].

use std::cmp::Reverse;

use vibeproof_evaluate::RequirementStatus;
use vibeproof_store::Status;

use crate::Version;

/// How far a run has got with a version that it offers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    /// It was built, and perhaps probed.
    Draft,
    /// It builds, with the features that are finished so far.
    FeaturesSoFar,
    /// It is the run's best, and it has reached the run's level.
    Succeeded,
    /// It is the run's best, and it falls short.
    BestSoFar,
    /// It is the best of an edit, and fails a check that the version before the edit passed.
    Regression,
    /// A person took it as it is.
    Approved,
}

/// What the decision needs to know of a version.
#[derive(Clone, Copy, Debug)]
pub struct Quality {
    pub status: Status,
    pub builds: bool,
    pub faults: usize,
    /// The share of its requirements that hold, once it has been evaluated.
    pub passing: Option<f64>,
}

/// How the offered version relates to the shown one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lineage {
    /// Both are of this run, whose rounds have ranked them.
    SameRun,
    /// It was made from the shown one, and ran its checks.
    Derived,
    /// It was generated anew.
    Unrelated,
}

impl From<&Version> for Quality {
    fn from(Version { head, body }: &Version) -> Self {
        let passing = body
            .report
            .as_ref()
            .map(|report| report.count(RequirementStatus::Pass) as f64 / report.requirement_results.len() as f64);
        Self { status: head.status, builds: body.site.is_some(), faults: body.faults.len(), passing }
    }
}

impl Quality {
    /// Greater is better, among versions that have not been evaluated.
    pub fn build_rank(self) -> (bool, bool, Reverse<usize>) {
        (self.builds, self.status >= Status::Runs, Reverse(self.faults))
    }
}

pub fn replaces(offer: Offer, offered: Quality, shown: Option<Quality>, lineage: Lineage) -> bool {
    let Some(shown) = shown else { return true };
    match offer {
        Offer::Succeeded | Offer::Approved => true,
        Offer::Regression => false,
        Offer::FeaturesSoFar => shown.status < Status::Runs || lineage == Lineage::SameRun,
        // Its faults are not known yet, so it only fills an empty preview.
        Offer::Draft if offered.status == Status::Unchecked => !shown.builds,
        _ if shown.status < Status::Runs => offered.build_rank() >= shown.build_rank(),
        Offer::Draft => false,
        Offer::BestSoFar => match lineage {
            Lineage::SameRun => true,
            _ if shown.status == Status::Verified => false,
            Lineage::Derived => true,
            Lineage::Unrelated => shown.passing.is_some() && offered.passing >= shown.passing,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::Lineage::*;
    use super::Offer::*;
    use super::*;

    const UNBUILT: Quality = Quality { status: Status::Broken, builds: false, faults: 1, passing: None };
    const CRASHES: Quality = Quality { builds: true, ..UNBUILT };
    const CRASHES_TWICE: Quality = Quality { faults: 2, ..CRASHES };
    const UNCHECKED: Quality = Quality { status: Status::Unchecked, faults: 0, ..CRASHES };
    const RUNS: Quality = Quality { status: Status::Runs, ..UNCHECKED };
    const HALF: Quality = Quality { passing: Some(0.5), ..RUNS };
    const MOST: Quality = Quality { passing: Some(0.9), ..RUNS };
    const VERIFIED: Quality = Quality { status: Status::Verified, passing: Some(1.0), ..RUNS };

    #[test]
    fn a_failing_run_never_replaces_a_better_app() {
        for (offer, offered, shown, lineage, expected) in [
            (Draft, UNBUILT, None, Unrelated, true),
            (Draft, UNCHECKED, Some(UNBUILT), SameRun, true),
            (Draft, UNCHECKED, Some(CRASHES), SameRun, false),
            (Draft, UNBUILT, Some(CRASHES), SameRun, false),
            (Draft, CRASHES_TWICE, Some(CRASHES), SameRun, false),
            (Draft, RUNS, Some(CRASHES), Unrelated, true),
            (Draft, RUNS, Some(RUNS), Derived, false),
            (FeaturesSoFar, UNCHECKED, Some(UNCHECKED), SameRun, true),
            (FeaturesSoFar, UNCHECKED, Some(RUNS), Unrelated, false),
            (BestSoFar, HALF, Some(CRASHES), Unrelated, true),
            (BestSoFar, MOST, Some(HALF), SameRun, true),
            (BestSoFar, HALF, Some(RUNS), Derived, true),
            (BestSoFar, HALF, Some(RUNS), Unrelated, false),
            (BestSoFar, HALF, Some(MOST), Unrelated, false),
            (BestSoFar, MOST, Some(HALF), Unrelated, true),
            (BestSoFar, MOST, Some(VERIFIED), Derived, false),
            (BestSoFar, MOST, Some(VERIFIED), Unrelated, false),
            (Regression, MOST, Some(HALF), Derived, false),
            (Succeeded, VERIFIED, Some(VERIFIED), Unrelated, true),
            (Succeeded, RUNS, Some(RUNS), Derived, true),
            (Approved, HALF, Some(VERIFIED), Derived, true),
        ] {
            assert_eq!(replaces(offer, offered, shown, lineage), expected, "{offer:?} {offered:?} over {shown:?}");
        }
    }
}
