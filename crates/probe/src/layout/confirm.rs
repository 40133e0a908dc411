//! Shows a layout defect again on a fresh desktop or phone, once toasts and animations are over.

use vibeproof_browser::{AppUnderTest, BrowserError, Viewport};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Device, Finding, FindingKind, Severity, Step};

use super::long_text::is_long_text;
use super::{Defect, Sighting, measure_page, resize};
use crate::confirm::OVERLAY_GOES;
use crate::replay::{Replay, unless_app_failed};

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
    for path in paths {
        let has_entry = path.iter().any(|step| matches!(step, Step::Fill { text, .. } if is_long_text(text)));
        let may_show = |defect: &Defect| has_entry || !matches!(defect, Defect::Text(text) if text.was_typed());
        let mut shown = None;
        for defect in std::mem::take(&mut pending) {
            if shown.is_none() && may_show(&defect) {
                shown = show(launcher, device, &path).await?;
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
    let is_resize = |step: &Step| matches!(step, Step::Viewport { .. });
    let direct: Vec<Step> = path.iter().filter(|step| !is_resize(step)).cloned().collect();
    let mut replay = Replay::of(&on_device, &direct, &|_| false).await?;
    // A phone may keep the way there in a menu, which the path does not open.
    if device == Device::Phone && replay.ran.len() < direct.len() {
        drop(replay);
        let narrow = (!path.iter().any(is_resize)).then(|| resize(Viewport::PHONE));
        let steps: Vec<Step> = [resize(launcher.app.viewport)].into_iter().chain(path.to_vec()).chain(narrow).collect();
        replay = Replay::of(&on_device, &steps, &|_| false).await?;
    }
    let Replay { mut page, ran: mut steps, fault: None } = replay else { return Ok(None) };
    let measured = async {
        page.run(&Step::Wait(OVERLAY_GOES)).await?;
        measure_page(&mut page, device).await
    };
    let Some(defects) = unless_app_failed(measured.await)? else { return Ok(None) };
    steps.splice(..0, (device == Device::Phone).then_some(Step::Device(device)));
    Ok(Some(Shown { page, steps, defects }))
}
