//! The main walk: always the most promising control in sight, and back to those that were left behind.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use url::Position;
use vibeproof_spec::Step;

use crate::explorer::{Explorer, StepResult, ignore_restart};
use crate::map::KnownControl;
use crate::wording::Meaning;
use crate::{Control, ControlKind};

/// How many of one family are used: before moving on, at all, and if they repeat in rows.
const FAMILY_AT_FIRST: usize = 4;
const FAMILY_AT_MOST: usize = 14;
const FAMILY_IN_ROWS: usize = 2;
/// After this many actions in one view, the other views come first.
const ACTIONS_IN_A_VIEW: usize = 30;
const MAX_USES: usize = 3;
const MAX_HOPS: usize = 4;

/// Most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Form,
    InPlace,
    Retry,
    Navigation,
    MoreOfTheSame,
    Dismissal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Everything,
    /// What is left of a large app: only controls unlike any that was used.
    NewKinds,
}

pub fn destroys(control: &Control) -> bool {
    control.field.is_none()
        && [Meaning::Deletes, Meaning::Clears, Meaning::LogsOut].into_iter().any(|meaning| control.means(meaning))
}

/// Fields, tabs and links of one family each have data of their own behind them.
fn is_new_kind(control: &Control, used: &BTreeMap<u32, usize>) -> bool {
    let stands_alone = !control.in_row && (control.navigates || control.field.is_some() || !control.wired);
    (stands_alone || !used.contains_key(&control.family)) && !(control.wired && control.means(Meaning::Dismisses))
}

impl Explorer<'_> {
    /// Uses every control that it can find, destructive ones apart, until `until` actions have been made.
    pub async fn explore(&mut self, until: usize, coverage: Coverage) -> StepResult {
        let (mut view, mut entered_at) = (self.now.headings.clone(), self.evidence.actions);
        let mut pressed_keys = coverage == Coverage::NewKinds;
        while self.evidence.actions < until {
            if view != self.now.headings {
                (view, entered_at) = (self.now.headings.clone(), self.evidence.actions);
            }
            let wants_to_leave = self.evidence.actions - entered_at > ACTIONS_IN_A_VIEW;
            let left = self.left_behind();
            let has_unseen_view = left.iter().any(|known| known.control.navigates && !known.control.in_row);
            let used = self.map.used_by_family();
            let is_wanted = |control: &Control| coverage == Coverage::Everything || is_new_kind(control, &used);
            let pending = left.iter().find(|known| is_wanted(&known.control)).map(|known| known.control.key.clone());
            let next = self.most_promising(wants_to_leave, |control, priority| match priority {
                Priority::MoreOfTheSame => coverage == Coverage::Everything && !has_unseen_view,
                // It is the way out of a dialog, and cheaper than any other.
                Priority::Dismissal => is_wanted(control) || pending.is_some(),
                _ => is_wanted(control),
            });
            if let Some(control) = next {
                ignore_restart(self.use_control(&control).await)?;
            } else if !std::mem::replace(&mut pressed_keys, true) && self.now.hears_keys {
                ignore_restart(self.press_keys().await)?;
            } else if let Some(key) = pending {
                ignore_restart(self.return_to(&key).await)?;
            } else {
                break;
            }
        }
        self.evidence.left_over = self.left_behind().len();
        Ok(())
    }

    fn priority(&self, control: &Control, used: &BTreeMap<u32, usize>) -> Option<Priority> {
        let known = self.map.known.get(&control.key)?;
        let is_backdrop = control.kind == ControlKind::Surface && control.holds_controls;
        let is_explored =
            control.href.as_ref().is_some_and(|href| !href.ends_with('#') && self.map.visited.contains(href));
        if destroys(control) || is_backdrop || is_explored || !self.may_use(control) {
            return None;
        }
        if known.uses > 0 {
            let has_new_state = known.last_use.0 < self.map.moves && known.last_use.1 != self.now.print;
            let is_due = known.worth_retry && known.uses < MAX_USES && has_new_state;
            return (is_due && (control.submits || !control.in_row)).then_some(Priority::Retry);
        }
        let relatives = used.get(&control.family).copied().unwrap_or_default();
        Some(match control.kind {
            ControlKind::Field if !control.in_row => {
                if control.form.is_some() {
                    Priority::Form
                } else {
                    Priority::InPlace
                }
            }
            _ if relatives >= if control.in_row { FAMILY_IN_ROWS } else { FAMILY_AT_MOST } => return None,
            _ if control.means(Meaning::Dismisses) => Priority::Dismissal,
            _ if control.navigates => Priority::Navigation,
            _ if relatives >= FAMILY_AT_FIRST => Priority::MoreOfTheSame,
            _ => Priority::InPlace,
        })
    }

    fn most_promising(&self, wants_to_leave: bool, is_wanted: impl Fn(&Control, Priority) -> bool) -> Option<Control> {
        let used = self.map.used_by_family();
        let is_chosen = |control: &Control| control.current || control.href.as_ref() == Some(&self.now.url);
        let candidates = self.now.usable().filter(|control| !is_chosen(control)).filter_map(|control| {
            let priority = self.priority(control, &used).filter(|priority| is_wanted(control, *priority))?;
            let stays = wants_to_leave && priority != Priority::Navigation;
            Some(((stays, priority, Reverse(self.map.known[&control.key].seen_at)), control))
        });
        candidates.min_by_key(|(rank, _)| *rank).map(|(_, control)| control.clone())
    }

    /// Controls that were seen and never used, most promising first.
    fn left_behind(&self) -> Vec<&KnownControl> {
        let used = self.map.used_by_family();
        let mut left = self.map.in_order(|known| known.uses == 0 && !known.given_up && !known.control.current);
        // Go back for only one control of each family of rows.
        left.retain(|known| !used.contains_key(&known.control.family) || !known.control.in_row);
        left.retain(|known| {
            self.priority(&known.control, &used).is_some_and(|priority| priority != Priority::MoreOfTheSame)
        });
        left.sort_by_key(|known| {
            let control = &known.control;
            let is_more_of_the_same = used.contains_key(&control.family) && !control.navigates;
            (
                // One that no code listens to is most likely dead.
                control.wired || control.href.is_some() || is_more_of_the_same,
                control.means(Meaning::Dismisses),
                is_more_of_the_same,
                !control.navigates && known.url != self.now.url,
                control.form.is_some() && known.control.field.is_none(),
                known.route.len(),
            )
        });
        left
    }

    async fn return_to(&mut self, key: &str) -> StepResult {
        let seen_at = self.map.known[key].seen_at;
        self.map.known.entry(key.to_owned()).and_modify(|known| known.given_up = true);
        if self.reach(key).await?.is_none() && seen_at > 0 {
            // What appeared together with it is out of reach for the same reason.
            self.map
                .known
                .values_mut()
                .filter(|known| known.seen_at == seen_at)
                .for_each(|known| known.given_up = true);
        }
        Ok(())
    }

    /// Navigates back to a known control. It keeps the app's data if it can.
    pub async fn reach(&mut self, key: &str) -> StepResult<Option<Control>> {
        if let Some(control) = self.reach_nearby(key).await? {
            return Ok(Some(control));
        }
        self.history.route.clear();
        self.run_plain(Step::Open(
            self.subject.url[Position::BeforePath..].split('#').next().unwrap_or("/").to_owned(),
        ))
        .await?;
        if let Some(control) = self.hop_to(key).await? {
            return Ok(Some(control));
        }
        let route = self.map.known.get(key).map(|known| known.route.clone()).unwrap_or_default();
        self.restart().await?;
        for step in route.into_iter().filter(|step| !matches!(step, Step::Wait(_))) {
            self.run_plain(step).await?;
        }
        Ok(self.now.offers(key).cloned())
    }

    /// As [`Self::reach`], without loading the page again.
    pub async fn reach_nearby(&mut self, key: &str) -> StepResult<Option<Control>> {
        if let Some(control) = self.hop_to(key).await? {
            return Ok(Some(control));
        }
        let start: Vec<&KnownControl> = self.map.in_order(|known| known.seen_at == 0);
        if start.iter().any(|known| self.now.offers(&known.control.key).is_some())
            && self.now.controls.iter().all(|control| control.cover.is_none())
        {
            return Ok(None);
        }
        self.run_plain(Step::Press("Escape".into())).await?;
        self.hop_to(key).await
    }

    async fn hop_to(&mut self, key: &str) -> StepResult<Option<Control>> {
        let mut spent: Vec<String> = Vec::new();
        while self.now.offers(key).is_none() && spent.len() < MAX_HOPS {
            let Some(hop) = self.map.first_hop(&self.now, key, &spent).cloned() else { break };
            spent.push(hop.key.clone());
            self.use_control(&hop).await?;
        }
        Ok(self.now.offers(key).cloned())
    }

    pub async fn press_keys(&mut self) -> StepResult {
        self.map.moves += 1;
        self.history.route.clear();
        for key in ["ArrowLeft", "ArrowDown", "ArrowRight", "ArrowUp", "a", "Escape"] {
            self.run_plain(Step::Press(key.into())).await?;
        }
        Ok(())
    }
}
