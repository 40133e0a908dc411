//! Measures the app's layout with data in it, on a desktop and on a touch phone.
//!
//! One walk serves both. It runs on a touch device in a wide window, where the main walk's routes hold, and narrows
//! the window for each measurement. What it finds is then shown again on a real desktop or phone.

mod clipped_text;
mod confirm;
mod long_text;
mod unreachable;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use vibeproof_browser::{AppUnderTest, BrowserError, StepError, Viewport};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Device, Finding, Step};

use self::clipped_text::ClippedText;
use self::long_text::long_text;
use self::unreachable::Unreachable;
use crate::evidence::{Evidence, Paths};
use crate::explorer::{Explorer, FRAMES_FOR, Interrupt, StepResult, ignore_restart};
use crate::main_pass::destroys;
use crate::map::{ControlMap, KnownControl};
use crate::wording::Meaning;
use crate::{Control, ControlKind, passes};

/// With a smaller budget of actions, nothing is measured.
const FEWEST_ACTIONS: usize = 6;
const MAX_FORMS: usize = 3;
const MAX_VIEWS: usize = 6;
/// Details, dialogs and panels: this many from a list's rows, and as many from elsewhere.
const MAX_OPENED: usize = 2;
/// Of each kind.
const MAX_DEFECTS: usize = 6;

#[derive(Clone, Debug)]
enum Defect {
    Text(ClippedText),
    Control(Unreachable),
}

impl Defect {
    fn family(&self) -> &str {
        match self {
            Self::Text(text) => &text.family,
            Self::Control(control) => &control.family,
        }
    }

    /// One cause can show in other boxes at another width, or in another view.
    fn repeats(&self, earlier: &Self) -> bool {
        self.family() == earlier.family()
            || matches!((self, earlier), (Self::Text(text), Self::Text(earlier))
                if text.elements.iter().all(|element| earlier.elements.contains(element)))
    }
}

/// The defects that one state of the app was the first to show.
struct Sighting {
    device: Device,
    paths: Paths,
    defects: Vec<Defect>,
}

struct Walk<'a> {
    explorer: Explorer<'a>,
    sightings: Vec<Sighting>,
    /// Each measured view: its headings, its families of controls, and how many entries had been made.
    measured: BTreeSet<(Vec<String>, BTreeSet<u32>, usize)>,
}

/// The app's `clipped_text` and `unreachable` findings, from a walk of about `actions` actions.
pub async fn find_defects(
    launcher: &Launcher<'_>,
    map: ControlMap,
    actions: usize,
    evidence: &mut Evidence,
) -> Result<Vec<Finding>, BrowserError> {
    if actions < FEWEST_ACTIONS || evidence.has_hung() {
        return Ok(Vec::new());
    }
    let touch = launcher.with(AppUnderTest { device: Device::Phone, ..launcher.app.clone() });
    let explorer = Explorer::open(&touch, map).await?;
    let mut walk = Walk { explorer, sightings: Vec::new(), measured: BTreeSet::new() };
    if let Err(Interrupt::Browser(ours)) = walk.run(actions).await {
        return Err(ours);
    }
    evidence.actions += walk.explorer.evidence.actions;
    walk.explorer.page.finish().await?;
    let mut findings = Vec::new();
    for sighting in walk.sightings {
        findings.extend(confirm::confirm(launcher, sighting).await?);
    }
    Ok(findings)
}

fn resize(Viewport { width, height }: Viewport) -> Step {
    Step::Viewport { width, height }
}

async fn measure_page(page: &mut AppPage, device: Device) -> Result<Vec<Defect>, StepError> {
    let mut defects: Vec<Defect> = clipped_text::find(page).await?.into_iter().map(Defect::Text).collect();
    if device == Device::Phone {
        defects.extend(unreachable::find(page).await?.into_iter().map(Defect::Control));
    }
    Ok(defects)
}

impl Walk<'_> {
    async fn run(&mut self, actions: usize) -> StepResult {
        self.explorer.inspect_start().await?;
        ignore_restart(self.measure().await)?;
        for key in self.forms() {
            if self.explorer.evidence.actions < actions / 2 {
                ignore_restart(self.make_entry(&key).await)?;
            }
        }
        let adds_a_row = |known: &KnownControl| known.control.in_row && known.control.means(Meaning::Sends);
        let opens =
            |known: &KnownControl| (known.changes_view || !known.reveals.is_empty()) && known.control.form.is_none();
        let keys = [
            self.most_revealing(adds_a_row, 1),
            passes::view_keys(&self.explorer, MAX_VIEWS),
            self.most_revealing(|known| opens(known) && known.control.in_row, MAX_OPENED),
            self.most_revealing(|known| opens(known) && !known.control.in_row && !known.control.navigates, MAX_OPENED),
        ];
        for key in keys.concat() {
            if self.explorer.evidence.actions < actions {
                ignore_restart(self.open(&key).await)?;
            }
        }
        ignore_restart(self.open_phone_menu().await)
    }

    /// A field of each form, those that take free text first.
    fn forms(&self) -> Vec<String> {
        let mut fields =
            self.explorer.map.in_order(|known| known.control.kind == ControlKind::Field && !known.given_up);
        let form_of = |known: &KnownControl| known.control.form.map(|form| (known.seen_at, form));
        let is_secret = |known: &&&KnownControl| known.control.field.as_ref().is_some_and(|it| it.r#type == "password");
        let mut passed: BTreeSet<_> = fields.iter().filter(is_secret).map(|known| form_of(known)).collect();
        passed.insert(None);
        fields.sort_by_key(|known| long_text(&known.control, usize::MAX).is_none());
        let firsts = fields.into_iter().filter(|known| passed.insert(form_of(known)));
        firsts.take(MAX_FORMS).map(|known| known.control.key.clone()).collect()
    }

    /// One control of each family, those that bring up the most others first.
    fn most_revealing(&self, is_wanted: impl Fn(&KnownControl) -> bool, most: usize) -> Vec<String> {
        let explorer = &self.explorer;
        let is_usable =
            |known: &KnownControl| !known.given_up && !destroys(&known.control) && explorer.may_use(&known.control);
        let mut families = BTreeSet::new();
        let mut known = explorer.map.in_order(|known| is_wanted(known) && is_usable(known));
        known.sort_by_key(|known| Reverse(known.reveals.len()));
        known.retain(|known| families.insert(known.control.family));
        known.iter().take(most).map(|known| known.control.key.clone()).collect()
    }

    async fn make_entry(&mut self, key: &str) -> StepResult {
        let Some(field) = self.explorer.reach(key).await? else { return Ok(()) };
        self.measure().await?;
        self.explorer.send_long_entry(&field).await?;
        self.measure().await
    }

    async fn open(&mut self, key: &str) -> StepResult {
        // The rows are not those that the main walk saw, so any of the family will do.
        let known = &self.explorer.map.known[key].control;
        let twin = self.explorer.now.usable().find(|it| known.in_row && it.family == known.family && !destroys(it));
        let control = match twin.filter(|twin| self.explorer.may_use(twin)).cloned() {
            Some(twin) => Some(twin),
            None => self.explorer.reach_nearby(key).await?,
        };
        if let Some(control) = control.filter(|it| !it.current && it.href.as_ref() != Some(&self.explorer.now.url)) {
            self.explorer.use_control(&control).await?;
        }
        self.measure().await
    }

    /// Opens what only a phone shows, which is mostly the menu.
    async fn open_phone_menu(&mut self) -> StepResult {
        let explorer = &mut self.explorer;
        if explorer.now.controls.iter().any(|control| control.cover.is_some()) {
            explorer.run_plain(Step::Press("Escape".into())).await?;
        }
        let wide = explorer.now.clone();
        explorer.run_plain(resize(Viewport::PHONE)).await?;
        let is_opener =
            |it: &&Control| it.kind == ControlKind::Button && wide.control(&it.key).is_none() && !destroys(it);
        let Some(opener) = explorer.now.usable().filter(|it| explorer.may_use(it)).find(is_opener).cloned() else {
            return Ok(());
        };
        explorer.use_control(&opener).await?;
        self.measure_as(Device::Phone, &[]).await
    }

    /// Measures the present state in both widths, unless that has been done.
    async fn measure(&mut self) -> StepResult {
        let Explorer { now, history, .. } = &self.explorer;
        let families = now.controls.iter().map(|control| control.family).collect();
        if !self.measured.insert((now.headings.clone(), families, history.storing_routes.len())) {
            return Ok(());
        }
        self.measure_as(Device::Desktop, &[]).await?;
        self.measure_as(Device::Phone, &[resize(Viewport::PHONE), Step::Wait(FRAMES_FOR)]).await?;
        let explorer = &mut self.explorer;
        let widened = explorer.page.run(&resize(explorer.subject.viewport)).await;
        explorer.recover(widened).await?;
        // A script may have drawn other elements for the narrow window.
        let surveyed = crate::survey::survey_app(&mut explorer.page).await;
        explorer.now = explorer.recover(surveyed).await?.unwrap_or_default();
        Ok(())
    }

    async fn measure_as(&mut self, device: Device, preparation: &[Step]) -> StepResult {
        let page = &mut self.explorer.page;
        let found = async {
            page.run_all(preparation).await?;
            measure_page(page, device).await
        };
        let found = found.await;
        let mut defects: Vec<Defect> = Vec::new();
        for defect in self.explorer.recover(found).await?.unwrap_or_default() {
            let earlier = || self.sightings.iter().flat_map(|sighting| &sighting.defects).chain(&defects);
            let of_its_kind = earlier().filter(|it| std::mem::discriminant(*it) == std::mem::discriminant(&defect));
            if of_its_kind.count() < MAX_DEFECTS && !earlier().any(|earlier| defect.repeats(earlier)) {
                defects.push(defect);
            }
        }
        if !defects.is_empty() {
            self.sightings.push(Sighting { device, paths: self.explorer.history.paths(), defects });
        }
        Ok(())
    }
}
