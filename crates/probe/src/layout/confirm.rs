//! Shows a layout defect again on a fresh desktop or phone, once toasts and animations are over.

use vibeproof_browser::{AppUnderTest, BrowserError, StepError, Viewport};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Device, Finding, FindingKind, Severity, Step};

use super::long_text::is_long_text;
use super::{Defect, Sighting, measure_page, resize};
use crate::confirm::OVERLAY_GOES;
use crate::explorer::FRAMES_FOR;
use crate::replay::unless_app_failed;

/// Each missing target costs real time, and a path with more of them is a wrong guess.
const MAX_STEPS_PASSED_OVER: usize = 2;

/// A fresh page in the state of a sighting.
struct Shown {
    page: AppPage,
    /// From a fresh page on the default device.
    steps: Vec<Step>,
    defects: Vec<Defect>,
}

pub async fn confirm(launcher: &Launcher<'_>, sighting: Sighting) -> Result<Vec<Finding>, BrowserError> {
    let Sighting { device, paths, defects: mut pending } = sighting;
    let mut findings = Vec::new();
    let needs_entry = pending.iter().any(|defect| matches!(defect, Defect::Text(text) if text.was_typed()));
    let is_entry = |step: &Step| matches!(step, Step::Fill { text, .. } if is_long_text(text));
    // The shortest likely path, and then the certain one.
    let mut tried = Vec::from_iter(
        paths.iter().find(|path| !needs_entry || path.iter().any(is_entry)).into_iter().chain(paths.last()),
    );
    tried.dedup();
    for path in tried {
        let (mut shown, mut is_blocked) = (None, false);
        for defect in std::mem::take(&mut pending) {
            if shown.is_none() && !is_blocked {
                shown = show(launcher, device, path).await?;
                is_blocked = shown.is_none();
            }
            let again = shown.as_ref().and_then(|it| it.defects.iter().find(|it| it.family() == defect.family()));
            let (Some(again), Some(Shown { page, steps, .. })) = (again.cloned(), &mut shown) else {
                pending.push(defect);
                continue;
            };
            let mut steps = steps.clone();
            let (kind, message) = match again {
                Defect::Text(text) => {
                    let place = if device == Device::Phone { "On a phone" } else { "On a desktop" };
                    (FindingKind::ClippedText, text.message(place))
                }
                Defect::Control(control) => {
                    let last_steps = unless_app_failed(control.last_steps(page).await)?.flatten();
                    shown.take_if(|_| control.needs_a_tap());
                    let Some(last_steps) = last_steps else { continue };
                    steps.extend(last_steps);
                    (FindingKind::Unreachable, control.message())
                }
            };
            findings.push(Finding::new(kind, Severity::Warning, message, steps));
        }
    }
    Ok(findings)
}

/// None if the app fails on the way.
async fn show(launcher: &Launcher<'_>, device: Device, path: &[Step]) -> Result<Option<Shown>, BrowserError> {
    let viewport = if device == Device::Phone { Viewport::PHONE } else { launcher.app.viewport };
    let on_device = launcher.with(AppUnderTest { device, viewport, ..launcher.app.clone() });
    let mut page = on_device.open().await?;
    let measured = async {
        // What the app throws as it loads is the main walk's to report.
        unless_app_failed(page.health().await)?;
        let steps = follow(&mut page, path, viewport, launcher.app.viewport).await?;
        page.run(&Step::Wait(OVERLAY_GOES)).await?;
        Ok((steps, measure_page(&mut page, device).await?))
    };
    let Some((mut steps, defects)) = unless_app_failed(measured.await)? else { return Ok(None) };
    // A step waits for its target by itself.
    let last_action = steps.iter().rposition(|step| !matches!(step, Step::Wait(_))).unwrap_or_default();
    let ending = steps.split_off(last_action);
    steps.retain(|step| !matches!(step, Step::Wait(pause) if *pause < FRAMES_FOR * 2));
    steps.extend(ending);
    steps.splice(..0, (device == Device::Phone).then_some(Step::Device(device)));
    Ok(Some(Shown { page, steps, defects }))
}

/// Returns the steps that ran. A phone may keep a control of the path in a menu, so the window is widened to go on.
async fn follow(page: &mut AppPage, path: &[Step], own: Viewport, wide: Viewport) -> Result<Vec<Step>, StepError> {
    let (mut ran, mut viewport, mut passed_over) = (Vec::new(), own, 0);
    for step in path {
        if *step == resize(own) && std::mem::replace(&mut viewport, own) == own {
            continue;
        }
        let mut outcome = page.run(step).await;
        if matches!(outcome, Err(StepError::Target { .. })) && std::mem::replace(&mut viewport, wide) != wide {
            ran.push(resize(wide));
            outcome = page.run_all(&[resize(wide), step.clone()]).await;
        }
        match outcome {
            Ok(()) => ran.push(step.clone()),
            Err(StepError::Target { .. }) if passed_over < MAX_STEPS_PASSED_OVER => passed_over += 1,
            Err(error) => return Err(error),
        }
    }
    if viewport != own {
        page.run(&resize(own)).await?;
        ran.push(resize(own));
    }
    Ok(ran)
}
