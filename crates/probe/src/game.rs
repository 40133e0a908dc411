//! Plays a canvas game, and compares that with leaving it alone for just as long.

use std::time::Duration;

use serde_json::json;
use vibeproof_browser::{BrowserError, PageTarget, StepError};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Finding, FindingKind, Point, Severity, Step, Target};

use crate::evidence::{Evidence, GameSite};
use crate::replay::{Replay, unless_app_failed};
use crate::survey::call;
use crate::wording::{Meaning, NETWORK};
use crate::{ControlKind, survey, target_of};

const HOLD: Duration = Duration::from_millis(150);
/// Long enough for a slow game to make a move.
const AFTER_INPUT: Duration = Duration::from_millis(350);
const COUNTDOWN: Duration = Duration::from_secs(4);

/// Notes a crash in play as a candidate, and a game that no input steers as a finding.
pub async fn play(
    launcher: &Launcher<'_>,
    site: &GameSite,
    evidence: &mut Evidence,
) -> Result<Option<Finding>, BrowserError> {
    let Replay { mut page, ran, fault: None } = Replay::of(launcher, &site.route, &|_| false).await? else {
        return Ok(None);
    };
    let Some((start, Some(canvas))) = unless_app_failed(start_and_canvas(&mut page).await)? else { return Ok(None) };
    drop(page);
    let opening = [ran.clone(), start.clone()].concat();
    let inputs = inputs(&canvas, &site.game.keys);
    let mut openings = vec![opening.clone(), [opening.clone(), vec![Step::Wait(COUNTDOWN)]].concat()];
    openings.extend((!start.is_empty()).then_some(ran));
    for opening in &openings {
        let mut page = Replay::of(launcher, opening, &|_| false).await?.page;
        let (mut steps, mut played) = (opening.clone(), Vec::new());
        for step in &inputs {
            steps.push(step.clone());
            evidence.actions += 1;
            match print_after(&mut page, step).await {
                Ok(print) => played.push((page.elapsed(), print)),
                Err(StepError::Browser(ours)) => return Err(ours),
                Err(StepError::Hang) => {
                    evidence.add_hang(vec![steps], false);
                    return Ok(None);
                }
                Err(StepError::Crash(crash)) => {
                    evidence.add_crash(&crash, vec![steps], false, NETWORK.match_in(&crash.message));
                    return Ok(None);
                }
                Err(_) => _ = steps.pop(),
            }
        }
        drop(page);
        let mut page = Replay::of(launcher, opening, &|_| false).await?.page;
        for (elapsed, print) in played {
            let pause = Step::Wait(elapsed.saturating_sub(page.elapsed()));
            if unless_app_failed(print_after(&mut page, &pause).await)? != Some(print) {
                return Ok(None);
            }
        }
    }
    let severity = if site.game.promised { Severity::Error } else { Severity::Warning };
    let message =
        "The canvas ignores input: with keys pressed and clicks on it, the page goes just as it does when left alone";
    let steps = [opening, inputs.into_iter().take(2).collect()].concat();
    Ok((site.game.promised || site.game.likely)
        .then(|| Finding::new(FindingKind::IgnoresInput, severity, message, steps)))
}

async fn start_and_canvas(page: &mut AppPage) -> Result<(Vec<Step>, Option<Target>), StepError> {
    let now = survey(page).await?;
    let buttons =
        || now.usable().filter(|control| matches!(control.kind, ControlKind::Button | ControlKind::Clickable));
    let only = buttons()
        .next()
        .filter(|_| buttons().count() == 1 && !now.activity.draws_frames && now.activity.interval_ms.is_none());
    let start = match buttons().find(|control| control.means(Meaning::Starts)).or(only) {
        Some(button) => target_of(page, button).await?,
        None => None,
    };
    let canvas = call::<Option<PageTarget>>(page, "targetOfCanvas", json!([])).await?;
    Ok((start.map(Step::Click).into_iter().collect(), canvas.map(Into::into)))
}

/// Space and Enter come after a click on the canvas, or they would press the button that still has the focus.
fn inputs(canvas: &Target, named_keys: &[String]) -> Vec<Step> {
    let hold = |key: &str| Step::Hold { key: key.to_owned(), duration: HOLD };
    let click = |x, y| Step::ClickAt { on: canvas.clone(), point: Point::percent(x, y) };
    let mut steps = vec![hold("ArrowUp"), Step::Wait(AFTER_INPUT), hold("ArrowLeft"), click(50.0, 50.0)];
    let keys = ["Space", "ArrowDown", "ArrowRight", "ArrowUp", "Enter", "w", "a", "d"].into_iter();
    steps.extend(keys.chain(named_keys.iter().map(String::as_str)).map(hold));
    let stroke =
        Step::Draw { on: canvas.clone(), through: vec![Point::percent(25.0, 70.0), Point::percent(70.0, 30.0)] };
    steps.extend([click(20.0, 20.0), stroke, Step::Wait(AFTER_INPUT)]);
    steps
}

async fn print_after(page: &mut AppPage, step: &Step) -> Result<u32, StepError> {
    page.run(step).await?;
    call(page, "playPrint", json!([])).await
}
