//! Deletes something, confirms that, and sees whether it went.

use serde::Deserialize;
use serde_json::json;
use vibeproof_browser::{AppUnderTest, Effect, StepError};
use vibeproof_runner::AppPage;
use vibeproof_spec::{Finding, FindingKind, Severity, Step};

use crate::confirm::OVERLAY_GOES;
use crate::evidence::{Candidate, Symptom};
use crate::explorer::{Explorer, FRAMES_FOR, StepResult};
use crate::main_pass::destroys;
use crate::survey::call;
use crate::wording::Meaning;
use crate::{Control, Survey, survey, target_of};

/// `page/deletion.js` explains each.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Gone,
    Explained,
    Claimed,
    Silent,
}

/// The button that has come up to ask whether the user means it.
pub fn confirmation<'a>(before: &Survey, now: &'a Survey, asker: &Control) -> Option<&'a Control> {
    let new = now.usable().filter(|other| before.control(&other.key).is_none() && other.family != asker.family);
    let agreeing = new.filter(|other| {
        other.field.is_none()
            && [Meaning::Confirms, Meaning::Deletes, Meaning::Clears].into_iter().any(|meaning| other.means(meaning))
            && !other.means(Meaning::Dismisses)
            && !other.means(Meaning::Denies)
    });
    agreeing.last()
}

/// A row's Delete always has something to delete. Any other may have been given an empty list.
fn acts_on_a_row(control: &Control) -> bool {
    control.in_row || control.in_row_menu
}

/// Deleting a thing on its own page leads to a list. This is the entry there that should have gone.
fn way_back<'a>(before: &Survey, now: &'a Survey) -> Option<&'a Control> {
    let is_named = |control: &&Control| {
        control.in_row
            && control.href.is_none()
            && before.headings.iter().any(|name| name.len() > 3 && control.label.contains(name))
    };
    let link = now.usable().find(|control| control.in_row && control.href.as_ref() == Some(&before.url));
    link.or_else(|| now.usable().filter(|control| !destroys(control)).find(is_named)).filter(|_| before.url != now.url)
}

impl Explorer<'_> {
    /// Uses a destructive control, and its confirmation. Says whether anything went.
    ///
    /// Only the first of a list is judged: a later one may be a row that is already struck out.
    pub async fn use_and_confirm(&mut self, control: &Control, is_first: bool) -> StepResult<bool> {
        let (before, paths) = (self.now.clone(), self.history.paths());
        let marked = call::<()>(&mut self.page, "markBeforeDeletion", json!([])).await;
        self.recover(marked).await?;
        self.use_control(control).await?;
        if let Some(confirmation) = confirmation(&before, &self.now, control).cloned() {
            self.use_control(&confirmation).await?;
        }
        let entry = way_back(&before, &self.now).filter(|entry| self.may_use(entry)).cloned();
        if let Some(entry) = &entry {
            self.use_control(entry).await?;
        }
        let outcome = call(&mut self.page, "deletionOutcome", json!([])).await;
        let outcome = self.recover(outcome).await?;
        // One that does not even answer is a dead control like any other.
        let answered = self.evidence.trials.get(&control.key).is_some_and(|trial| trial.alive);
        if is_first
            && answered
            && control.means(Meaning::Deletes)
            && matches!(outcome, Some(Outcome::Claimed | Outcome::Silent))
        {
            let severity = if acts_on_a_row(control) || entry.is_some() { Severity::Error } else { Severity::Warning };
            let message = format!("Clicking {} deletes nothing: everything is still there", control.describe());
            let finding = Finding::new(FindingKind::DeadControl, severity, message, Vec::new());
            let symptom = Symptom::Undeleted(Box::new(control.clone()));
            self.evidence.add_candidate(format!("undeleted {}", control.family), Candidate { symptom, finding, paths });
        }
        Ok(outcome == Some(Outcome::Gone))
    }
}

/// The steps of a deletion that was confirmed or reported as done, if they leave everything as it was.
pub async fn deletes_nothing(
    page: &mut AppPage,
    subject: &AppUnderTest,
    wanted: &Control,
) -> Result<Option<Vec<Step>>, StepError> {
    page.run(&Step::Wait(FRAMES_FOR)).await?;
    let before = survey(page).await?;
    let alike = |control: &&Control| acts_on_a_row(control) == acts_on_a_row(wanted);
    let Some(control) = before.offers(&wanted.key).filter(alike) else { return Ok(None) };
    let mut steps = Vec::new();
    page.take_effects();
    call::<()>(page, "markBeforeDeletion", json!([])).await?;
    steps.extend(click(page, control).await?);
    if let Some(confirmation) = confirmation(&before, &survey(page).await?, control) {
        steps.extend(click(page, confirmation).await?);
    }
    let was_confirmed = steps.len() == 2;
    if let Some(entry) =
        way_back(&before, &crate::survey::survey_app(page).await?).filter(|entry| entry.is_harmless(subject))
    {
        steps.extend(click(page, entry).await?);
    }
    let soon: Outcome = call(page, "deletionOutcome", json!([])).await?;
    // Some apps leave time for an Undo.
    page.run(&Step::Wait(OVERLAY_GOES)).await?;
    let later: Outcome = call(page, "deletionOutcome", json!([])).await?;
    let mut effects = page.take_effects();
    effects.retain(|effect| !matches!(effect, Effect::ConsoleError { .. }));
    // A question is the browser's own confirmation. Any other dialog may be a refusal.
    let was_asked = matches!(&effects[..], [Effect::Dialog { message }] if message.contains(['?', '？', '؟']));
    let is_promised = was_confirmed || was_asked || soon == Outcome::Claimed;
    let stays = [soon, later].iter().all(|outcome| matches!(outcome, Outcome::Claimed | Outcome::Silent));
    Ok((is_promised && stays && (effects.is_empty() || was_asked)).then_some(steps))
}

async fn click(page: &mut AppPage, control: &Control) -> Result<Option<Step>, StepError> {
    let Some(step) = target_of(page, control).await?.map(Step::Click) else { return Ok(None) };
    page.run(&step).await?;
    page.run(&Step::Wait(FRAMES_FOR * 2)).await?;
    Ok(Some(step))
}
