//! An error that a person reported counts as fixed only when steps that caused it no longer do.

use vibeproof_browser::{AppUnderTest, Author, Crash, StepError, StorageState};
use vibeproof_runner::{Environment, Launcher};
use vibeproof_spec::{Finding, FindingKind, Severity, Step};

use crate::builder::preview_error::contains_masked;
use crate::builder::serving::serve_version;
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::{Result, Task};

fn reported_error(ctx: &RunContext) -> Option<&str> {
    match &ctx.job.task {
        Task::Edit { error, .. } => error.as_deref(),
        _ => None,
    }
}

/// Whether the run was sent an error that no steps have caused.
pub async fn is_missing(ctx: &RunContext) -> Result<bool> {
    Ok(reported_error(ctx).is_some() && ctx.journal_entry::<Vec<Step>>(JournalKey::Reproduction).await?.is_none())
}

/// Keeps the first steps that cause the reported error: none at all, those of a finding, or the fixer's.
pub async fn confirm(ctx: &RunContext, proposed: Option<Vec<Step>>) -> Result<()> {
    let Some(error) = reported_error(ctx) else { return Ok(()) };
    let Some(base) = ctx.base().await?.filter(|base| base.body.site.is_some()) else { return Ok(()) };
    let Ok(environment) = serve_version(ctx, &base, &base.body.checks).await? else { return Ok(()) };
    let found = base.body.findings.into_iter().filter(|finding| finding.kind == FindingKind::Crash);
    for steps in [Vec::new()].into_iter().chain(found.map(|finding| finding.steps)).chain(proposed) {
        if crashes(ctx, &*environment, &steps).await?.iter().any(|(crash, _)| is_reported(crash, error)) {
            return ctx.put_journal_entry(JournalKey::Reproduction, &steps).await;
        }
    }
    Ok(())
}

/// The crash that the confirmed steps still cause in the app, if they do.
pub async fn remaining_crash(ctx: &RunContext, app: &dyn Environment) -> Result<Option<Finding>> {
    let Some(steps) = ctx.journal_entry::<Vec<Step>>(JournalKey::Reproduction).await? else { return Ok(None) };
    Ok(crashes(ctx, app, &steps).await?.into_iter().next().map(|(crash, on_saved_data)| {
        // A message can quote the person's data, and the finding goes to a model.
        let message = if on_saved_data { "the reported error still happens on the saved data" } else { &crash.message };
        Finding { stack: crash.stack.clone(), ..Finding::new(FindingKind::Crash, Severity::Error, message, steps) }
    }))
}

/// Runs the steps on empty storage and on the person's. Each crash comes with whether it was on theirs.
async fn crashes(ctx: &RunContext, app: &dyn Environment, steps: &[Step]) -> Result<Vec<(Crash, bool)>> {
    let saved = ctx.store().current_storage(&ctx.app.id).await?;
    let saved = saved.map(|saved| StorageState { local: saved.entries, ..StorageState::default() });
    let actions: Vec<Step> = steps.iter().filter(|step| !step.is_expectation()).cloned().collect();
    let mut crashes = Vec::new();
    for (storage, is_saved) in [(StorageState::default(), false)].into_iter().chain(saved.map(|it| (it, true))) {
        let mut page = Launcher::new(ctx.engine.browser(), app)
            .with(AppUnderTest { storage, ..app.app().by(Author::Tool) })
            .open()
            .await?;
        let outcome = async {
            page.settle().await?;
            page.run_all(&actions).await?;
            page.settle().await?;
            page.health().await
        };
        match outcome.await {
            Err(StepError::Crash(crash)) => crashes.push((crash, is_saved)),
            Err(StepError::Browser(error)) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(crashes)
}

/// Browsers word one error differently, so the line that threw it counts too.
fn is_reported(crash: &Crash, reported: &str) -> bool {
    let place = crash.stack.first().and_then(|frame| {
        let path = frame.url.parse::<url::Url>().ok()?.path().to_owned();
        Some(format!("{path}:{}:", frame.line))
    });
    let message = reported.lines().next().unwrap_or_default().trim().trim_start_matches("Uncaught ");
    !message.is_empty() && contains_masked(&crash.message, message)
        || place.is_some_and(|place| reported.contains(&place))
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::Frame;

    use super::*;

    #[test]
    fn another_crash_is_not_the_reported_one() {
        let stack = vec![Frame { url: "http://localhost:1/App.js".into(), line: 7, column: 2 }];
        let crash = Crash { message: "TypeError: Cannot read properties of undefined".into(), stack };
        assert!(is_reported(&crash, "Uncaught TypeError: Cannot read properties of undefined"));
        assert!(is_reported(&crash, "TypeError: row is undefined\nadd@http://app.localhost:2/App.js:7:9"));
        assert!(!is_reported(&crash, "RangeError: Invalid time value\n    at http://app.localhost:2/App.js:70:9"));
    }
}
