//! Fills a form, plausibly or oddly, and sends it.

use vibeproof_browser::{Page, StepError};
use vibeproof_spec::Step;

use crate::explorer::{Explorer, StepResult};
use crate::map::KnownControl;
use crate::operate::Act;
use crate::values::{self, Oddity};
use crate::wording::Meaning;
use crate::{Control, ControlKind, Survey, target_of};

pub const MAX_FIELDS: usize = 24;
/// Only a form with this few controls is worth sending twice.
const SMALL_FORM: usize = 8;

/// The steps that fill the empty fields of the surveyed page as a person would. They send nothing.
pub async fn fill_steps(page: &mut Page, survey: &Survey) -> Result<Vec<Step>, StepError> {
    let mut steps = Vec::new();
    for control in survey.usable().filter(|control| control.form.is_some()).take(MAX_FIELDS) {
        let act = match control.kind {
            ControlKind::Field if control.value().is_empty() => {
                Some(Act::Fill(values::plausible(control, survey.today, 0)))
            }
            _ => needed_choice(control, survey),
        };
        if let Some(act) = act {
            steps.extend(target_of(page, control).await?.map(|target| act.on(target)));
        }
    }
    Ok(steps)
}

/// The choice without which the form would probably be refused.
pub fn needed_choice(control: &Control, survey: &Survey) -> Option<Act> {
    let first_of_group = || {
        survey
            .controls
            .iter()
            .find(|other| other.family == control.family)
            .is_some_and(|first| first.key == control.key)
    };
    let group_is_unset = || !survey.controls.iter().any(|other| other.family == control.family && other.checked);
    match control.kind {
        ControlKind::Select if control.value().is_empty() => {
            control.field.as_ref()?.options.first().cloned().map(Act::Choose)
        }
        ControlKind::Checkbox if !control.checked && control.means(Meaning::Agrees) => Some(Act::Click),
        ControlKind::Radio if first_of_group() && group_is_unset() => Some(Act::Click),
        _ => None,
    }
}

impl Explorer<'_> {
    fn members(&self, of: &Control) -> Vec<Control> {
        let form = self.now.control(&of.key).and_then(|control| control.form);
        let same = self
            .now
            .controls
            .iter()
            .filter(|control| (form.is_some() && control.form == form) || control.key == of.key);
        same.cloned().collect()
    }

    /// Fills the form that `member` belongs to, and sends it.
    pub async fn send_form(&mut self, member: &Control) -> StepResult {
        let sender = self.members(member).into_iter().find(|control| control.submits);
        let round = self.map.known.get(&member.key).map_or(0, |known| known.uses.saturating_sub(1));
        let mut done: Vec<String> = Vec::new();
        // Each entry may bring up or unlock another field, so the form is read again every time.
        while done.len() < MAX_FIELDS {
            let mut members = self.members(member).into_iter();
            let Some(next) =
                members.find(|control| control.is_usable() && !control.submits && !done.contains(&control.key))
            else {
                break;
            };
            done.push(next.key.clone());
            let is_twin =
                |known: &KnownControl| (known.control.family, &known.control.label) == (next.family, &next.label);
            let is_new = (next.key == member.key && round == 0)
                || match next.kind {
                    ControlKind::Field => !self.map.known.values().any(|known| known.uses > 0 && is_twin(known)),
                    _ => self.map.known.get(&next.key).is_none_or(|known| known.uses == 0),
                };
            if !is_new && next.kind == ControlKind::Field {
                self.count_use(&next);
            }
            match (next.kind, needed_choice(&next, &self.now)) {
                (ControlKind::Field, _) if next.value().is_empty() || is_new || self.history.odd => {
                    self.type_into(&next, round).await?
                }
                (ControlKind::Dropdown, _)
                    if is_new
                        || self.map.known.get(&next.key).is_some_and(|known| known.control.label == next.label) =>
                {
                    self.use_dropdown(&next).await?
                }
                (_, Some(act)) => _ = self.attempt(&next, act).await?,
                _ => {}
            }
        }
        let filled = self.members(member);
        let Some(sender) = filled.iter().find(|control| control.submits).or(sender.as_ref()) else {
            let is_one_line = filled.len() == 1 && member.field.as_ref().is_some_and(|field| field.r#type == "text");
            if is_one_line {
                let before = self.now.clone();
                self.run_plain(Step::Press("Enter".into())).await?;
                self.note_if_accepted(&filled, &before);
            }
            return Ok(());
        };
        let before = self.now.clone();
        if self.attempt(sender, Act::Click).await?.is_none() {
            return Ok(());
        }
        self.note_if_accepted(&filled, &before);
        if !self.history.storing_routes.contains(&self.history.route) {
            self.history.storing_routes.push(self.history.route.clone());
        }
        // A form that kept its text may have been refused for want of a choice. One that emptied can take a second entry.
        let revealed: Vec<String> =
            self.now.usable().map(|shown| shown.key.clone()).filter(|key| before.offers(key).is_none()).collect();
        let is_still_there = filled.iter().all(|control| self.now.control(&control.key).is_some());
        if let Some(known) = self.map.known.get_mut(&sender.key) {
            known.worth_retry = is_still_there && known.uses < 2 && filled.len() <= SMALL_FORM;
            known.reveals.extend(revealed);
        }
        Ok(())
    }

    /// A form that has taken an entry empties or closes, or else the entry is stored or brings up a row.
    fn note_if_accepted(&mut self, filled: &[Control], before: &Survey) {
        let is_emptied = |field: &Control| self.now.control(&field.key).is_none_or(|now| now.value() != field.value());
        let rows = |survey: &Survey| survey.controls.iter().filter(|control| control.in_row).count();
        let keys: Vec<String> = filled.iter().map(|control| control.key.clone()).collect();
        let is_accepted =
            filled.iter().any(is_emptied) || before.stored != self.now.stored || rows(&self.now) > rows(before);
        if is_accepted && !self.map.accepted_forms.contains(&keys) {
            self.map.accepted_forms.push(keys);
        }
    }

    /// Gives odd values to the form that `member` belongs to, and sends it.
    pub async fn send_odd_form(&mut self, member: &Control, oddity: Oddity) -> StepResult {
        self.begin_move(member);
        self.history.odd = true;
        let members = self.members(member);
        let has_numbers = members.iter().any(|control| values::odd(control, Oddity::Blank).as_deref() == Some("0"));
        for control in members.iter().take(MAX_FIELDS) {
            let odd = values::odd(control, oddity).filter(|_| control.kind == ControlKind::Field);
            // A blank name or a malformed address would get the form refused before its other values are looked at.
            let is_gate = match oddity {
                Oddity::Nothing => false,
                Oddity::Blank => has_numbers && odd.as_deref() != Some("0"),
                Oddity::Strange => {
                    members.len() > 2
                        && control.field.as_ref().is_some_and(|field| matches!(field.r#type.as_str(), "email" | "url"))
                }
            };
            let act = match odd.filter(|_| !is_gate) {
                Some(text) => (text != control.value()).then_some(Act::Fill(text)),
                None if oddity == Oddity::Nothing => None,
                None if control.kind == ControlKind::Field && control.value().is_empty() => {
                    Some(Act::Fill(values::plausible(control, self.now.today, 0)))
                }
                None => needed_choice(control, &self.now),
            };
            if let Some(act) = act {
                self.act(control, act).await?;
            }
        }
        match members.iter().find(|control| control.submits) {
            Some(sender) => self.act(sender, Act::Click).await.map(drop),
            None => Ok(()),
        }
    }
}
