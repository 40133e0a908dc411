//! Turns a candidate into a finding, if it happens again on a fresh page.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use vibeproof_browser::{BrowserError, PageTarget, StepError, TargetProblem};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Finding, Frame, Point, Severity, Step, Target};

use crate::deletion::deletes_nothing;
use crate::evidence::{Candidate, Symptom};
use crate::explorer::LOADING_LIMIT;
use crate::replay::{Replay, Shrinker, unless_app_failed};
use crate::survey;
use crate::survey::{Cover, Leak, Trouble, call};
use crate::symptoms::{logged_exception, signature};

/// Page time for which a stray value must stay, and after which a passing overlay must have gone.
const LEAK_STAYS: Duration = Duration::from_millis(700);
pub const OVERLAY_GOES: Duration = Duration::from_secs(6);

#[derive(Deserialize)]
struct CoverOver {
    kind: Cover,
    target: Option<PageTarget>,
}

/// A replay showed the symptom.
#[derive(Clone, Default)]
struct Shown {
    steps: Vec<Step>,
    /// A description of the covering element, with whether it is certainly a fault.
    cover: Option<(String, bool)>,
    /// Where a hung page was stuck.
    stack: Vec<Frame>,
    /// The steps that show it, after `steps`.
    ending: Vec<Step>,
}

/// `shorten` spends replays on finding fewer steps.
pub async fn confirm(
    launcher: &Launcher<'_>,
    candidate: Candidate,
    shorten: bool,
) -> Result<Option<Finding>, BrowserError> {
    let Candidate { symptom, mut finding, paths } = candidate;
    let mut shown = None;
    for path in &paths {
        shown = shows(launcher, &symptom, path).await?;
        if shown.is_some() {
            break;
        }
    }
    let Some(Shown { steps, cover, stack, mut ending }) = shown else {
        // A thrown error did happen. The others may have been a passing state.
        let is_worth_telling = matches!(symptom, Symptom::Crash(_) | Symptom::Hang);
        finding.message.push_str(" (it did not happen again on a fresh page)");
        return Ok(is_worth_telling.then(|| Finding {
            severity: Severity::Warning,
            steps: paths.last().cloned().unwrap_or_default(),
            ..finding
        }));
    };
    if let Some((said, is_sure)) = cover {
        finding.message.push_str(&said);
        finding.severity = if is_sure { Severity::Error } else { Severity::Warning };
    }
    finding.stack.extend(stack);
    let mut shrinker = Shrinker::new(steps);
    // Each replay of a hang takes seconds.
    if shorten && finding.is_error() && !matches!(symptom, Symptom::Hang) {
        while let Some(candidate) = shrinker.candidate() {
            shrinker.answer(shows(launcher, &symptom, &candidate).await?.map(|shown| {
                ending = shown.ending;
                shown.steps
            }));
        }
    }
    finding.steps = [shrinker.best, ending].concat();
    Ok(Some(finding))
}

async fn shows(launcher: &Launcher<'_>, symptom: &Symptom, steps: &[Step]) -> Result<Option<Shown>, BrowserError> {
    let is_it = |fault: &StepError| match (symptom, fault) {
        (Symptom::Crash(wanted), StepError::Crash(crash)) => signature(&crash.message) == *wanted,
        (Symptom::Hang, StepError::Hang) => true,
        _ => false,
    };
    let Replay { mut page, ran, fault } = Replay::of(launcher, steps, &is_it).await?;
    let bare = Shown { steps: ran, ..Shown::default() };
    let plain = |holds: bool| holds.then(|| bare.clone());
    if let Some(fault) = fault {
        return Ok(plain(is_it(&fault)).map(|shown| Shown { stack: page.hang_stack(), ..shown }));
    }
    let checked = match symptom {
        Symptom::Crash(_) | Symptom::Hang => Ok(None),
        Symptom::Covered(target) => stays_covered(&mut page, target).await.map(|cover| {
            cover.map(|cover| Shown { cover: Some(cover), ending: vec![Step::Click(target.clone())], ..bare })
        }),
        Symptom::Undeleted(control) => deletes_nothing(&mut page, &launcher.app, control)
            .await
            .map(|ending| ending.map(|ending| Shown { ending, ..bare })),
        Symptom::Leak(leak) => stays_leaked(&mut page, leak).await.map(plain),
        other => view_shows(&mut page, other).await.map(plain),
    };
    Ok(unless_app_failed(checked)?.flatten())
}

async fn view_shows(page: &mut AppPage, symptom: &Symptom) -> Result<bool, StepError> {
    let pause = if matches!(symptom, Symptom::Unfilled(_)) { LOADING_LIMIT } else { LEAK_STAYS };
    page.run(&Step::Wait(pause)).await?;
    let now = survey(page).await?;
    Ok(match symptom {
        Symptom::Unfilled(fill) => now.fill == *fill,
        Symptom::NotFound => {
            now.trouble == Some(Trouble::NotFound) || page.status().is_some_and(|status| status >= 400)
        }
        _ => now.trouble == Some(Trouble::Apology) && logged_exception(&page.take_effects()).is_some(),
    })
}

async fn stays_leaked(page: &mut AppPage, leak: &Leak) -> Result<bool, StepError> {
    page.run(&Step::Wait(LEAK_STAYS)).await?;
    if !survey(page).await?.leaks.iter().any(|now| (&now.token, &now.place) == (&leak.token, &leak.place)) {
        return Ok(false);
    }
    let has_context = leak.own.len() >= leak.token.len() + 4;
    Ok(!(has_context && call(page, "isAuthored", json!([leak.own])).await?))
}

/// Does what a person would to get rid of the cover: waits, presses Escape, and clicks on it.
async fn stays_covered(page: &mut AppPage, target: &Target) -> Result<Option<(String, bool)>, StepError> {
    let mut found = None;
    page.run(&Step::Wait(OVERLAY_GOES)).await?;
    for round in 0..2 {
        match page.run(&Step::Hover(target.clone())).await {
            Err(StepError::Target { problem: TargetProblem::Covered, .. }) => {}
            other => return other.map(|()| None),
        }
        let Some(cover) = call::<Option<CoverOver>>(page, "describeCover", json!([PageTarget::from(target)])).await?
        else {
            return Ok(None);
        };
        let layer = cover.target.map(Target::from);
        if round == 0 {
            page.run(&Step::Press("Escape".into())).await?;
            if let Some(on) = layer.clone().filter(|_| matches!(cover.kind, Cover::Unseen | Cover::Veil)) {
                page.run(&Step::ClickAt { on, point: Point::percent(1.0, 60.0) }).await.or_else(
                    |error| match error {
                        StepError::Target { .. } => Ok(()),
                        other => Err(other),
                    },
                )?;
            }
            page.run(&Step::Wait(Duration::from_secs(1))).await?;
        }
        let what = match (cover.kind, &layer) {
            (Cover::Content, _) => return Ok(None),
            (_, None) => return Ok(Some((": the page's body is left with `pointer-events: none`".to_owned(), true))),
            (Cover::Unseen, _) => "an invisible layer",
            (Cover::Bar, _) => "a fixed bar",
            _ => "an empty layer",
        };
        let layer = layer.map(|layer| layer.to_string()).unwrap_or_default();
        found = Some((format!(": {what} lies over it and takes the click, {layer}"), cover.kind != Cover::Bar));
    }
    Ok(found)
}
