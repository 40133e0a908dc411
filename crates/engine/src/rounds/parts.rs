//! Divides a round's fixes among a large app's features.

use vibeproof_generate::{Brief, FeatureFiles, Round};
use vibeproof_model::Role;
use vibeproof_source::Files;
use vibeproof_spec::Spec;

use crate::builder::DraftSource;

/// Each further call pays for the spec and the shared files again.
const MOST_FAILURES_IN_ONE_CALL: usize = 6;

pub fn draft_source(brief: &Brief, spec: &Spec, mut round: Round, base: Files) -> DraftSource {
    let has_failure =
        |it: &FeatureFiles| round.failures.iter().any(|failed| failed.feature.as_ref() == Some(&it.feature.slug));
    let failing: Vec<_> = FeatureFiles::of(spec, &base).into_iter().filter(has_failure).collect();
    if failing.len() < 2 || round.failures.len() <= MOST_FAILURES_IN_ONE_CALL {
        let folders = failing.iter().map(FeatureFiles::folder).chain(brief.folders.clone()).collect();
        let prompt = Brief { folders, ..brief.clone() }.improve(&base, &round);
        return DraftSource::Ask { role: Role::Fix, prompt, base };
    }
    let mut parts = Vec::new();
    for feature in failing {
        let failures = round.failures.extract_if(.., |it| it.feature.as_ref() == Some(&feature.feature.slug)).collect();
        let brief = Brief { folders: vec![feature.folder()], ..brief.clone() };
        let Round { history, switch, stage, .. } = round.clone();
        parts.push((brief, Round { failures, history, switch, stage, feature: Some(feature), ..Round::default() }));
    }
    if !(round.failures.is_empty()
        && round.faults.is_empty()
        && round.design_faults.is_empty()
        && round.remarks.is_empty())
    {
        parts.push((brief.clone(), round));
    }
    DraftSource::AskInParts { parts, base }
}
