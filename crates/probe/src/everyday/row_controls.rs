//! Learns which of a row's controls edit it, delete it or change it at once, and uses them.

use serde_json::json;
use vibeproof_browser::PageTarget;
use vibeproof_spec::Step;

use super::entry::{Record, revealed};
use super::session::{Attempt, Halt, Session, unless_stuck};
use super::view::{View, mentions};
use crate::deletion::confirmation;
use crate::main_pass::destroys;
use crate::operate::Act;
use crate::wording::Meaning;
use crate::{Control, ControlKind, Survey, values};

/// How many of a row's other controls are tried in search of an Edit or a Delete.
const MAX_OPENERS: usize = 3;
const MAX_QUICK: usize = 3;

/// The same control in any row: its family, and its place among the row's controls of that family.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot(u32, usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowAction {
    Click(Slot),
    DoubleClick(Slot),
    /// The control opens a menu or a detail view, which has the one that is wanted.
    Through(Slot),
}

#[derive(Clone, Debug, Default)]
pub struct RowControls {
    /// Some show only under the mouse.
    need_hover: bool,
    pub edit: Option<RowAction>,
    pub delete: Option<RowAction>,
    /// Checkboxes, dropdowns and buttons that may change the row at once.
    pub quick: Vec<Slot>,
    /// The editor that was last opened.
    pub last_editor: Option<Editor>,
    /// Known once a row has been deleted.
    question: Option<Question>,
}

/// How the app asks whether a row is to be deleted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    None,
    InPage,
    /// With `confirm()`.
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Add,
    /// By that one of [`RowControls::quick`].
    Quick(usize),
    Rename,
    Delete,
}

/// A change that has been made to a row.
pub struct Changed {
    /// As in `deleting "Walnut"`.
    pub description: String,
    /// What the row is called now.
    pub name: String,
}

/// An open form with a row's name in it.
#[derive(Clone, Debug)]
pub struct Editor {
    pub field: Control,
    /// The controls that came up with it.
    pub opened: Vec<Control>,
    pub save: Option<Control>,
}

/// The controls of that row, each with its slot.
pub fn slots(survey: &Survey, row: usize) -> Vec<(Slot, &Control)> {
    let own: Vec<&Control> = survey.controls.iter().filter(|control| control.row == Some(row)).collect();
    let place = |at: usize| own[..at].iter().filter(|earlier| earlier.family == own[at].family).count();
    own.iter().enumerate().map(|(at, control)| (Slot(control.family, place(at)), *control)).collect()
}

/// A bare ×.
pub fn is_cross(control: &Control) -> bool {
    control.means(Meaning::Dismisses) && (control.label.chars().count() == 1 || control.label.ends_with(" icon"))
}

/// A control that holds a row's whole text is not named by a word in it.
fn is_button_for(control: &Control, meaning: Meaning) -> bool {
    control.field.is_none() && !control.holds_controls && control.means(meaning)
}

fn editor_field<'a>(survey: &'a Survey, name: &str) -> Option<&'a Control> {
    survey.usable().find(|it| it.kind == ControlKind::Field && !it.searches() && mentions(it.value(), name))
}

impl RowControls {
    pub fn offer(&self, change: Change) -> bool {
        match change {
            Change::Add => true,
            Change::Quick(which) => which < self.quick.len(),
            Change::Rename => self.edit.is_some(),
            Change::Delete => self.delete.is_some(),
        }
    }
}

impl Session<'_> {
    pub async fn learn_row_controls(&mut self) -> Attempt {
        let (name, row) = self.any_row().await?;
        let at_rest = self.controls().await?;
        let has = |meaning| slots(&at_rest, row).iter().any(|(_, it)| is_button_for(it, meaning));
        self.list.controls.need_hover = !has(Meaning::Deletes);
        let survey = self.controls_over(row).await?;
        let mut own = slots(&survey, row);
        let need_hover = own.len() > slots(&at_rest, row).len();
        own.retain(|(_, control)| control.is_harmless(self.app()));
        let find = |test: &dyn Fn(&Control) -> bool| own.iter().find(|(_, it)| test(it)).map(|(slot, _)| *slot);
        let edit = find(&|it| is_button_for(it, Meaning::Edits)).map(RowAction::Click);
        let edit = edit.or(find(&|it| it.double_click).map(RowAction::DoubleClick));
        let delete = find(&|it| is_button_for(it, Meaning::Deletes)).or(find(&is_cross)).map(RowAction::Click);
        self.list.controls = RowControls { need_hover, edit, delete, ..RowControls::default() };

        own.retain(|(slot, it)| !destroys(it) && ![edit, delete].contains(&Some(RowAction::Click(*slot))));
        let may_open =
            |it: &Control| it.field.is_none() && !matches!(it.kind, ControlKind::Checkbox | ControlKind::Dropdown);
        let mut openers: Vec<_> = own.iter().filter(|(_, it)| may_open(it)).collect();
        openers.sort_by_key(|(_, it)| (!it.opens_menu, !it.label.is_empty(), !mentions(&it.label, &name)));
        let mut leads_away = Vec::new();
        for (slot, _) in openers.into_iter().take(MAX_OPENERS) {
            let is_missing = self.list.controls.edit.is_none() || self.list.controls.delete.is_none();
            if is_missing && unless_stuck(self.try_opener(*slot).await)? != Some(false) {
                leads_away.push(*slot);
            }
        }
        let is_quick = |it: &Control| match it.kind {
            ControlKind::Checkbox | ControlKind::Select | ControlKind::Dropdown => true,
            ControlKind::Button | ControlKind::Clickable => !it.opens_menu && !it.holds_controls,
            _ => false,
        };
        own.retain(|(slot, it)| is_quick(it) && !leads_away.contains(slot));
        own.sort_by_key(|(_, it)| (it.kind != ControlKind::Checkbox, it.kind == ControlKind::Clickable, it.disabled));
        self.list.controls.quick = own.iter().take(MAX_QUICK).map(|(slot, _)| *slot).collect();
        Ok(())
    }

    /// The name and place of a row to act on. Another row is on show too.
    pub async fn any_row(&mut self) -> Attempt<(String, usize)> {
        let name = self.names_of_rows(2).await?.swap_remove(1);
        let row = self.view().await?.position(&name).ok_or(Halt::Stuck)?;
        Ok((name, row))
    }

    /// Clicks a control to see whether it edits or deletes, or offers to. Says whether it did more than change the row.
    async fn try_opener(&mut self, slot: Slot) -> Attempt<bool> {
        let (name, row) = self.any_row().await?;
        let rows_before = self.view().await?.rows.len();
        let (control, before) = self.control_of(row, slot).await?;
        self.act(&control, Act::Click).await?;
        self.settle_briefly().await?;
        let (now, view) = (self.controls().await?, self.view().await?);
        let opened = revealed(&before, &now);
        let offers = |meaning| opened.iter().any(|it| is_button_for(it, meaning)).then_some(RowAction::Through(slot));
        let edits = editor_field(&now, &name).is_some() && editor_field(&before, &name).is_none();
        let is_gone = !view.shows(&name) && view.rows.len() + 1 == rows_before;
        let known = &mut self.list.controls;
        known.edit = known.edit.or(edits.then_some(RowAction::Click(slot))).or(offers(Meaning::Edits));
        let deletes = (is_gone && control.label.is_empty()).then_some(RowAction::Click(slot));
        known.delete = known.delete.or(deletes).or(offers(Meaning::Deletes));
        let is_covered = now.usable().all(|it| it.row.is_none());
        if edits || is_covered || control.opens_menu {
            self.close_popup().await?;
        }
        Ok(edits || is_covered || is_gone || control.opens_menu)
    }

    /// Closes a menu, a dialog or an editor, by Escape or else by its own button.
    pub async fn close_popup(&mut self) -> Attempt {
        self.press("Escape").await?;
        self.settle_briefly().await?;
        let now = self.controls().await?;
        let is_covered = now.usable().all(|it| it.row.is_none());
        let closes = |it: &&Control| {
            is_button_for(it, Meaning::Cancels) || (is_covered && is_button_for(it, Meaning::Dismisses))
        };
        if let Some(button) = now.usable().find(closes) {
            self.act(button, Act::Click).await?;
        }
        self.settle().await
    }

    async fn controls_over(&mut self, row: usize) -> Attempt<Survey> {
        if self.list.controls.need_hover {
            let view = self.view().await?;
            let target = json!([self.list.shape, self.past.names, row, self.name_of(&view, row)]);
            let target = self.call::<Option<PageTarget>>("targetOfRow", target);
            let hover = Step::Hover(target.await?.ok_or(Halt::Stuck)?.into());
            if unless_stuck(self.run(hover.clone()).await)?.is_none() {
                self.close_popup().await?;
                self.run(hover).await?;
            }
            self.settle_briefly().await?;
        }
        self.controls().await
    }

    /// The name of the session's record in that row, or else the row's title.
    pub fn name_of(&self, view: &View, row: usize) -> Option<String> {
        let own = self.past.names.iter().find(|name| view.rows.get(row).is_some_and(|row| row.has(name)));
        own.map(String::as_str).or_else(|| view.title_of(row)).map(str::to_owned)
    }

    async fn control_of(&mut self, row: usize, slot: Slot) -> Attempt<(Control, Survey)> {
        let mut survey = self.controls_over(row).await?;
        if survey.usable().all(|it| it.row != Some(row)) {
            self.close_popup().await?;
            survey = self.controls_over(row).await?;
        }
        let (_, control) = slots(&survey, row).into_iter().find(|(other, _)| *other == slot).ok_or(Halt::Stuck)?;
        Ok((control.clone(), survey))
    }

    /// The control that does the action, and the page that it is on.
    async fn reach_control(&mut self, row: usize, action: RowAction, meaning: Meaning) -> Attempt<(Control, Survey)> {
        let (RowAction::Click(slot) | RowAction::DoubleClick(slot) | RowAction::Through(slot)) = action;
        let (control, before) = self.control_of(row, slot).await?;
        if action != RowAction::Through(slot) {
            return Ok((control, before));
        }
        self.act(&control, Act::Click).await?;
        self.settle_briefly().await?;
        let now = self.controls().await?;
        let wanted = revealed(&before, &now).into_iter().find(|it| is_button_for(it, meaning));
        Ok((wanted.ok_or(Halt::Stuck)?, now))
    }

    pub async fn open_editor(&mut self, row: usize, name: &str) -> Attempt<Editor> {
        let action = self.list.controls.edit.ok_or(Halt::Stuck)?;
        let (control, before) = self.reach_control(row, action, Meaning::Edits).await?;
        self.act(&control, if matches!(action, RowAction::DoubleClick(_)) { Act::DoubleClick } else { Act::Click })
            .await?;
        self.settle_briefly().await?;
        let now = self.controls().await?;
        let field = editor_field(&now, name).ok_or(Halt::Stuck)?.clone();
        let opened = revealed(&before, &now);
        let saves = |it: &&Control| it.kind == ControlKind::Button && !it.means(Meaning::Dismisses) && !destroys(it);
        let is_own = |it: &&Control| it.submits && it.form == field.form;
        let new_buttons = opened.iter().filter(saves);
        // One form may serve for both adding and editing.
        let shared = now.usable().find(is_own).filter(|_| before.offers(&field.key).is_some());
        let save = new_buttons.clone().find(is_own).or(new_buttons.clone().rfind(|it| it.means(Meaning::Sends)));
        let editor = Editor { save: save.or(shared).cloned(), field, opened };
        self.list.controls.last_editor = Some(editor.clone());
        Ok(editor)
    }

    /// Types a new name into the editor.
    pub async fn type_new_name(&mut self, editor: &Editor) -> Attempt<Record> {
        let record = self.new_record().await?;
        self.act(&editor.field, Act::Fill(values::fitted(&editor.field, &record.title))).await?;
        Ok(record)
    }

    pub async fn save(&mut self, editor: &Editor, act: Act) -> Attempt {
        match &editor.save {
            Some(button) => self.act(button, act).await,
            None => self.submit(&[], act).await,
        }
    }

    /// Uses a row's Delete. Gives the page before, and the button that asks to confirm if one has come up.
    pub async fn start_deleting(&mut self, row: usize, act: Act) -> Attempt<(Survey, Option<Control>)> {
        let action = self.list.controls.delete.ok_or(Halt::Stuck)?;
        let (control, before) = self.reach_control(row, action, Meaning::Deletes).await?;
        self.act(&control, act).await?;
        self.settle_briefly().await?;
        let asked = confirmation(&before, &self.controls().await?, &control).cloned();
        Ok((before, asked.filter(|it| it.row.is_none_or(|other| other == row))))
    }

    /// Deletes a row to find out, unless one has been deleted before.
    pub async fn question_before_deleting(&mut self) -> Attempt<Question> {
        if self.list.controls.question.is_none() {
            let (name, row) = self.any_row().await?;
            self.change(Change::Delete, row, &name).await?;
        }
        self.list.controls.question.ok_or(Halt::Stuck)
    }

    /// Makes a change to the row at that place, whose name is `name`, and goes back to the list.
    pub async fn change(&mut self, change: Change, row: usize, name: &str) -> Attempt<Changed> {
        let mut changed = Changed { description: String::new(), name: name.to_owned() };
        changed.description = match change {
            Change::Add => {
                let record = self.new_record().await?;
                changed.name = self.enter_record(record).await?.name;
                format!("adding \"{}\"", changed.name)
            }
            Change::Quick(which) => format!("using {} of \"{name}\"", self.use_quick(row, which).await?.describe()),
            Change::Rename => {
                let editor = self.open_editor(row, name).await?;
                let renamed = self.type_new_name(&editor).await?;
                self.save(&editor, Act::Click).await?;
                changed.name.clone_from(&renamed.name);
                self.past.records.push(renamed);
                format!("renaming \"{name}\" to \"{}\"", changed.name)
            }
            Change::Delete => {
                let dialogs = self.past.native_dialogs;
                self.list.controls.question = Some(match self.start_deleting(row, Act::Click).await? {
                    (_, Some(confirm)) => self.act(&confirm, Act::Click).await.map(|()| Question::InPage)?,
                    _ if self.past.native_dialogs > dialogs => Question::Native,
                    _ => Question::None,
                });
                format!("deleting \"{name}\"")
            }
        };
        self.settle().await?;
        Ok(changed)
    }

    async fn use_quick(&mut self, row: usize, which: usize) -> Attempt<Control> {
        let slot = *self.list.controls.quick.get(which).ok_or(Halt::Stuck)?;
        let (control, survey) = self.control_of(row, slot).await?;
        let other_option = control.field.iter().flat_map(|field| &field.options).find(|it| *it != control.value());
        match (control.kind, other_option) {
            (ControlKind::Dropdown, _) => _ = self.pick_entry(&control, &survey, usize::MAX).await?,
            (_, Some(option)) => self.act(&control, Act::Choose(option.clone())).await?,
            _ => self.act(&control, Act::Click).await?,
        }
        Ok(control)
    }
}
