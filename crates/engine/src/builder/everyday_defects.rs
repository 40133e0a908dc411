//! Decides which everyday defects count against a version.

use vibeproof_probe::{ProbeOptions, probe};
use vibeproof_spec::{Finding, Severity};

use crate::builder::serving::serve_version;
use crate::run::context::RunContext;
use crate::{Level, Result, Task, Version, VersionBody};

/// Makes errors of the probe's everyday findings that Vibeproof answers for, and returns those.
pub async fn raise_to_errors(ctx: &RunContext, body: &VersionBody, findings: &mut [Finding]) -> Result<Vec<Finding>> {
    if body.level == Level::Quick || body.is_imported() {
        return Ok(Vec::new());
    }
    let mut counted: Vec<&mut Finding> = findings.iter_mut().filter(|it| it.kind.is_everyday()).collect();
    if matches!(ctx.job.task, Task::Edit { .. })
        && !counted.is_empty()
        && let Some(base) = ctx.base().await?
    {
        let mut tolerated = base.body.findings.clone();
        // The earlier version may be from a release whose probe did not look for these kinds.
        if !beyond(counted.iter().map(|it| &**it).collect(), &tolerated).is_empty() {
            tolerated = probe_again(ctx, &base).await?.unwrap_or(tolerated);
        }
        // What kept the earlier version from being verified does not become acceptable through an edit.
        tolerated.retain(|old| !base.body.findings.iter().any(|it| it.is_error() && it.kind == old.kind));
        counted = beyond(counted, &tolerated);
    }
    counted.iter_mut().for_each(|finding| finding.severity = Severity::Error);
    Ok(counted.into_iter().map(|finding| finding.clone()).collect())
}

/// None if the version does not run.
async fn probe_again(ctx: &RunContext, version: &Version) -> Result<Option<Vec<Finding>>> {
    if version.body.site.is_none() {
        return Ok(None);
    }
    let Ok(environment) = serve_version(ctx, version, &version.body.checks).await? else { return Ok(None) };
    let options = ProbeOptions { audit: false, ..ProbeOptions::default() };
    Ok(Some(probe(ctx.engine.browser(), &*environment, &options).await?.findings))
}

/// The findings that `old` does not account for. An edit can change the labels in a message, so an old finding that
/// has no exact match stands for any one of its kind.
fn beyond<F: std::ops::Deref<Target = Finding>>(mut findings: Vec<F>, old: &[Finding]) -> Vec<F> {
    let mut unmatched: Vec<&Finding> = old.iter().collect();
    for is_exact in [true, false] {
        findings.retain(|new| {
            let is_same = |old: &&Finding| old.kind == new.kind && (!is_exact || old.message == new.message);
            unmatched.iter().position(is_same).map(|index| unmatched.remove(index)).is_none()
        });
    }
    findings
}

#[test]
fn an_old_finding_accounts_for_one_new_finding_of_its_kind() {
    use vibeproof_spec::FindingKind::{ClippedText, Unreachable};
    let finding = |(kind, message): (_, &str)| Finding::new(kind, Severity::Warning, message, Vec::new());
    let old = [(Unreachable, "Delete")].map(finding);
    for (new, expected) in [
        (vec![(Unreachable, "Remove")], vec![]),
        (vec![(Unreachable, "Share"), (Unreachable, "Delete")], vec!["Share"]),
        (vec![(ClippedText, "Delete")], vec!["Delete"]),
    ] {
        let new: Vec<Finding> = new.into_iter().map(finding).collect();
        let left: Vec<&str> = beyond(new.iter().collect(), &old).iter().map(|it| it.message.as_str()).collect();
        assert_eq!(left, expected);
    }
}
