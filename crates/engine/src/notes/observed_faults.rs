//! Finds, in a run's versions, the faults that cost a model call and the changes that fixed them.

use vibeproof_evaluate::CheckStatus;
use vibeproof_generate::{Fault, FaultKind};
use vibeproof_memory::Signature;

use crate::Version;

pub fn signature(fault: &Fault) -> Signature {
    Signature::new(&fault.kind.to_string(), fault.library.as_deref(), &fault.message)
}

/// One fault of one version.
pub struct ObservedFault<'a> {
    pub version: &'a Version,
    pub signature: Signature,
    pub text: String,
    pub library: Option<&'a str>,
    source: Source<'a>,
}

enum Source<'a> {
    Build,
    Probe,
    Check(&'a str),
}

pub fn observed_faults(version: &Version) -> Vec<ObservedFault<'_>> {
    let faults = version.body.faults.iter().map(|fault| ObservedFault {
        version,
        signature: signature(fault),
        text: fault.render(),
        library: fault.library.as_deref(),
        source: if matches!(fault.kind, FaultKind::Build(_)) { Source::Build } else { Source::Probe },
    });
    let failed = version.body.report.iter().flat_map(|report| report.failed_checks());
    let checks = failed.filter_map(|check| {
        let failure = check.failure.as_ref()?;
        let steps: Vec<String> = check.steps.iter().take(failure.step).map(ToString::to_string).collect();
        let text = format!("a check failed: {}\n{}\n{}", check.title, steps.join("\n"), failure.message);
        Some(ObservedFault {
            version,
            signature: Signature::of_check(&steps),
            text,
            library: None,
            source: Source::Check(&check.id),
        })
    });
    faults.chain(checks).collect()
}

impl ObservedFault<'_> {
    /// The versions made from this one, directly or not, oldest first.
    pub fn descendants<'v>(&self, versions: &'v [Version]) -> Vec<&'v Version> {
        let mut line = vec![self.version.head.number];
        let descends = |version: &&Version| {
            let descends = version.body.parent.is_some_and(|parent| line.contains(&parent));
            line.extend(descends.then_some(version.head.number));
            descends
        };
        versions.iter().filter(descends).collect()
    }

    /// A later version shows the fault gone only if it got as far as the stage that found it.
    pub fn is_fixed_in(&self, later: &Version) -> bool {
        match self.source {
            Source::Build => later.progress().built,
            Source::Probe => later.progress().ran,
            Source::Check(id) => {
                let check = later.body.report.as_ref().and_then(|report| report.check(id));
                check.is_some_and(|check| check.verdict == CheckStatus::Held)
            }
        }
    }
}
