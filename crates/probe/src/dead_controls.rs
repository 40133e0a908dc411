//! Decides which silent controls are dead, by comparing a run that uses one with a run that only hovers over it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use vibeproof_browser::{BrowserError, Effect, StepError};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Finding, FindingKind, Severity, Step, Target};

use crate::evidence::{Evidence, NoEffect, Trial};
use crate::replay::{Replay, Shrinker, unless_app_failed};
use crate::survey::call;
use crate::wording::Meaning;
use crate::{Control, ControlKind, survey, target_of};

/// Page time in which a slow answer must come.
const LATE_ANSWERS: [Duration; 2] = [Duration::from_millis(600), Duration::from_millis(3000)];
/// As many alike as this make a board or a keypad, where most presses rightly do nothing.
const BOARD: usize = 6;

pub struct Suspect {
    pub trial: Trial,
    severity: Severity,
    /// The labels of others of its family that are just as silent.
    others: Vec<String>,
}

fn holds_a_value(control: &Control) -> bool {
    matches!(control.kind, ControlKind::Field | ControlKind::Select | ControlKind::Checkbox | ControlKind::Radio)
}

/// Whether silence says anything about this control.
fn is_suspect(trial: &Trial, evidence: &Evidence) -> bool {
    let control = &trial.control;
    let promises_nothing = match control.kind {
        ControlKind::Surface | ControlKind::Slider | ControlKind::File => true,
        ControlKind::Clickable => control.holds_controls || control.hint || control.is_logo,
        ControlKind::Button | ControlKind::Link => {
            control.hint || (control.is_logo && (control.wired || control.href.is_some())) || !control.click_wired
        }
        _ => false,
    };
    let is_chosen_tab = (control.navigates || control.href.is_some())
        && trial.no_effects.iter().all(|no_effect| no_effect.names_the_view);
    // The same code works for another, so this one had nothing to do.
    let has_working_kin = control.wired && control.field.is_none() && evidence.family_is_alive(control.family);
    !(trial.alive
        || trial.no_effects.is_empty()
        || promises_nothing
        || control.dimmed
        || is_chosen_tab
        || has_working_kin)
}

fn may_idle(control: &Control) -> bool {
    control.wired && !holds_a_value(control) && control.means(Meaning::MayIdle)
}

/// A control with a handler is called dead only after it has been given every chance.
pub fn needs_pressing(trial: &Trial, evidence: &Evidence) -> bool {
    is_suspect(trial, evidence)
        && trial.control.wired
        && !trial.pressed
        && !may_idle(&trial.control)
        && trial.control.field.is_none()
}

/// One for each family, in the order first used.
pub fn suspects(evidence: &Evidence) -> Vec<Suspect> {
    let mut families: BTreeMap<(u32, bool), Vec<&Trial>> = BTreeMap::new();
    for trial in evidence.trials.values().filter(|trial| is_suspect(trial, evidence) && !may_idle(&trial.control)) {
        families.entry((trial.control.family, trial.control.missing_anchor)).or_default().push(trial);
    }
    let depth = |trial: &Trial| trial.no_effects.first().and_then(|no_effect| no_effect.paths.last()).map(Vec::len);
    let mut suspects: Vec<Suspect> = Vec::new();
    for mut members in families.into_values() {
        members.sort_by_key(|trial| (!trial.pressed, depth(trial)));
        let trial = members[0];
        let control = &trial.control;
        let is_worded = control.label.chars().filter(|c| c.is_alphabetic()).count() > 1 && control.understood;
        let is_sure = match () {
            () if trial.unheard => !control.named,
            () if control.field.is_some() => true,
            // The number of the page that is showing is often a button with no handler.
            () if !control.wired => {
                members.len() > 1 || !control.label.chars().all(|c| c.is_ascii_digit()) || control.label.is_empty()
            }
            () => {
                trial.pressed
                    && (is_worded || control.action_icon)
                    && members.len() < BOARD
                    && evidence.held_at_load.is_empty()
            }
        };
        let mut others: Vec<String> = members[1..].iter().map(|other| other.control.label.clone()).collect();
        others.retain(|label| !label.is_empty() && *label != control.label);
        others.dedup();
        suspects.push(Suspect {
            trial: trial.clone(),
            severity: if is_sure { Severity::Error } else { Severity::Warning },
            others,
        });
    }
    suspects.sort_by_key(|suspect| (suspect.severity, suspect.trial.control.href.is_some(), depth(&suspect.trial)));
    suspects
}

/// The controls that never did anything, and may simply have had nothing to do.
pub fn idle(evidence: &Evidence) -> Vec<String> {
    let idle = evidence.trials.values().filter(|trial| is_suspect(trial, evidence) && may_idle(&trial.control));
    idle.map(|trial| format!("\"{}\"", trial.control.label))
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// `shorten` spends replays on finding fewer steps.
pub async fn confirm(
    launcher: &Launcher<'_>,
    suspect: Suspect,
    shorten: bool,
) -> Result<Option<Finding>, BrowserError> {
    let Suspect { trial, severity, others } = suspect;
    // Where the page was changing anyway, only the comparison can tell whether the control had a part in it.
    for no_effect in
        trial.no_effects.iter().skip(1).filter(|no_effect| no_effect.unclear && trial.control.wired).rev().take(2)
    {
        if let Some(whole) = no_effect.paths.last()
            && compare(launcher, whole, &trial, no_effect).await? == Compared::Differs
        {
            return Ok(None);
        }
    }
    let no_effect = &trial.no_effects[0];
    let mut compared = Compared::NotReached;
    for path in &no_effect.paths {
        compared = compare(launcher, path, &trial, no_effect).await?;
        if compared != Compared::NotReached {
            break;
        }
    }
    let Compared::Same { path, mut step } = compared else { return Ok(None) };
    let mut shrinker = Shrinker::new(path);
    // With a handler, the state is part of the evidence: Pause is rightly silent before Start.
    if shorten && !trial.control.wired && shrinker.best.iter().filter(|step| !matches!(step, Step::Wait(_))).count() > 2
    {
        while let Some(candidate) = shrinker.candidate() {
            shrinker.answer(match compare(launcher, &candidate, &trial, no_effect).await? {
                Compared::Same { path, step: found } => {
                    step = found;
                    Some(path)
                }
                _ => None,
            });
        }
    }
    let mut steps = shrinker.best;
    // A step waits for its target by itself.
    steps.retain(|step| !matches!(step, Step::Wait(pause) if *pause < LATE_ANSWERS[1]));
    steps.push(*step);
    let kind = if trial.control.missing_anchor { FindingKind::BrokenLink } else { FindingKind::DeadControl };
    Ok(Some(Finding::new(kind, severity, explain(&trial, &others), steps)))
}

fn explain(trial: &Trial, others: &[String]) -> String {
    let control = &trial.control;
    let what = control.describe();
    let mut message = match control.kind {
        _ if trial.unheard => format!("Nothing reads {what}: it has no handler, ref or form"),
        ControlKind::Field => format!("Typing into {what} does not change its value"),
        ControlKind::Select => format!("Choosing from {what} does not change its value"),
        _ if control.missing_anchor => format!("Nothing on the page has the id that {what} points to"),
        ControlKind::Link if !control.wired => format!("Clicking {what} leads nowhere: its address is a placeholder"),
        _ if !control.wired => format!("Clicking {what} does nothing: it has no handler that does anything"),
        _ => format!("Clicking {what} runs its handler, but changes nothing in any state that was tried"),
    };
    if !others.is_empty() {
        let named: Vec<String> = others.iter().take(6).map(|label| format!("\"{label}\"")).collect();
        message.push_str(&format!(". The same goes for {}", named.join(", ")));
    }
    message
}

#[derive(PartialEq)]
enum Compared {
    NotReached,
    Differs,
    /// The steps that led to the control, and the one that made no difference.
    Same {
        path: Vec<Step>,
        step: Box<Step>,
    },
}

async fn compare(
    launcher: &Launcher<'_>,
    path: &[Step],
    trial: &Trial,
    no_effect: &NoEffect,
) -> Result<Compared, BrowserError> {
    let Replay { mut page, ran, fault: None } = Replay::of(launcher, path, &|_| false).await? else {
        return Ok(Compared::NotReached);
    };
    let Some((before, target)) = unless_app_failed(locate(&mut page, &trial.control).await)?.flatten() else {
        return Ok(Compared::NotReached);
    };
    let mut step = no_effect.step.clone();
    step.targets_mut().into_iter().for_each(|old| old.clone_from(&target));
    let (at_press, with) = match watch(&mut page, &step).await {
        Ok(watched) => watched,
        Err(StepError::Browser(ours)) => return Err(ours),
        Err(StepError::Crash(_) | StepError::Hang) => return Ok(Compared::Differs),
        Err(_) => return Ok(Compared::NotReached),
    };
    // Typing moves the focus and not the mouse, and either may have effects of its own.
    let approach = match step {
        Step::Fill { .. } => Step::Fill { into: target, text: trial.control.value().to_owned() },
        _ => Step::Hover(target),
    };
    let same = Compared::Same { path: ran, step: Box::new(step) };
    let is_still =
        with.prints.iter().all(|print| *print == at_press.unwrap_or(before)) && with.effects.is_empty() && !with.acted;
    if trial.unheard || is_still {
        return Ok(same);
    }
    drop(page);
    let mut page = Replay::of(launcher, path, &|_| false).await?.page;
    let without = unless_app_failed(watch(&mut page, &approach).await)?;
    tracing::debug!(with = ?with.prints, without = ?without.as_ref().map(|(_, it)| &it.prints), "compared");
    Ok(match without {
        Some((_, without)) if without == with => same,
        _ => Compared::Differs,
    })
}

/// The page's print, and the control's target, which may differ from that in the state where it was first tried.
async fn locate(page: &mut AppPage, control: &Control) -> Result<Option<(u32, Target)>, StepError> {
    let now = survey(page).await?;
    // With no handler, the same control in any other row shows the fault as well.
    let twin = || {
        now.usable().find(|other| !control.wired && (other.family, &other.label) == (control.family, &control.label))
    };
    let Some(control) = now.offers(&control.key).or_else(twin) else { return Ok(None) };
    Ok(target_of(page, control).await?.map(|target| (now.print, target)))
}

#[derive(PartialEq)]
struct Observed {
    prints: Vec<u32>,
    effects: Vec<Effect>,
    acted: bool,
}

/// The page's print at the press, if there was one, and what follows the step.
async fn watch(page: &mut AppPage, step: &Step) -> Result<(Option<u32>, Observed), StepError> {
    page.take_effects();
    page.run(step).await?;
    let first = survey(page).await?;
    let mut prints = vec![first.print];
    // A page that draws every frame is slow to wait on.
    for pause in LATE_ANSWERS.iter().take(if first.activity.draws_frames { 1 } else { 2 }) {
        page.run(&Step::Wait(*pause)).await?;
        prints.push(call(page, "fingerprint", json!([])).await?);
    }
    let mut effects = page.take_effects();
    effects.retain(|effect| !matches!(effect, Effect::ConsoleError { .. }));
    Ok((first.activity.print_at_press, Observed { prints, effects, acted: first.activity.acted }))
}
