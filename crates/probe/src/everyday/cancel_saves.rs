//! Cancel or Escape keeps the change, or an entry that the app refuses changes something.

use vibeproof_spec::{DialogAnswer, FindingKind, Step};

use super::Suspicion;
use super::entry::{Filled, revealed, takes_name};
use super::row_controls::{Editor, Question, is_cross};
use super::session::{Attempt, Halt, Session};
use super::view::{View, mentions, not_see, see};
use crate::operate::Act;
use crate::wording::Meaning;
use crate::{Control, ControlKind};

const NEGATIVE: &str = "-20";
const BLANK: &str = "   ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Cancel,
    Escape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Invalid {
    NegativeNumber,
    BlankName,
}

fn suspect(session: &Session, message: String, expectation: Option<Step>) -> Option<Suspicion> {
    Some(session.suspect(FindingKind::CancelSaves, message, expectation))
}

fn cancel_button(opened: &[Control]) -> Option<&Control> {
    let cancels = |it: &&Control| it.means(Meaning::Cancels) && it.field.is_none() && !it.holds_controls;
    opened.iter().rfind(cancels).or_else(|| opened.iter().find(|it| it.row.is_some() && is_cross(it)))
}

pub async fn leave_new_record(session: &mut Session<'_>, exit: Exit) -> Attempt<Option<Suspicion>> {
    let record = session.new_record().await?;
    let Filled { record, members, opened } = session.fill_form(record).await?;
    let has_save = members.iter().any(|control| control.submits);
    leave(session, exit, &opened, has_save, &record.name, "adds the record").await
}

pub async fn leave_editor(session: &mut Session<'_>, exit: Exit) -> Attempt<Option<Suspicion>> {
    let has_no_cancel = |editor: &Editor| cancel_button(&editor.opened).is_none();
    if exit == Exit::Cancel && session.list.controls.last_editor.as_ref().is_some_and(has_no_cancel) {
        return Ok(None);
    }
    let (name, row) = session.any_row().await?;
    let editor = session.open_editor(row, &name).await?;
    let renamed = session.type_new_name(&editor).await?.name;
    // A dialog or a page with no Save button saves when it closes. A single line in a row does not.
    let is_one_line = editor.field.row.is_some() && editor.field.input_type() == "text";
    leave(session, exit, &editor.opened, editor.save.is_some() || is_one_line, &renamed, "keeps the new name").await
}

/// `must_discard`: the form has its own way to save, so leaving it is not that.
async fn leave(
    session: &mut Session<'_>,
    exit: Exit,
    opened: &[Control],
    must_discard: bool,
    name: &str,
    result: &str,
) -> Attempt<Option<Suspicion>> {
    session.settle().await?;
    let typed = session.view().await?;
    let saves_as_typed = typed.count(name) > 0 || typed.stores(name);
    let button = cancel_button(opened).filter(|_| exit == Exit::Cancel);
    match button {
        Some(button) => session.act(button, Act::Click).await?,
        None => session.press("Escape").await?,
    }
    session.settle().await?;
    if session.controls().await?.usable().any(|control| mentions(control.value(), name)) {
        return session.close_popup().await.map(|()| None);
    }
    let mut view = session.view().await?;
    if view.rows.is_empty() && !session.past.records.is_empty() {
        view = session.show_list().await?;
    }
    let how = match button {
        Some(button) => format!("Clicking {}", button.describe()),
        None if must_discard && !saves_as_typed => "Pressing Escape".to_owned(),
        None => return Ok(None),
    };
    let message = format!("{how} closes the form, but {result} \"{name}\"");
    Ok(suspect(session, message, Some(not_see(name))).filter(|_| view.count(name) > 0))
}

/// Answers no when the app asks whether to delete.
pub async fn decline_deletion(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let question = session.question_before_deleting().await?;
    if question == Question::None {
        return Ok(None);
    }
    let (name, row) = session.any_row().await?;
    let (before, dialogs) = (session.view().await?, session.past.native_dialogs);
    if question == Question::Native {
        session.run(Step::Dialog(DialogAnswer::Dismiss)).await?;
    }
    let (closed, asked) = session.start_deleting(row, Act::Click).await?;
    if asked.is_some() {
        let opened = revealed(&closed, &session.controls().await?);
        let declines = |it: &&Control| it.means(Meaning::Denies) && it.kind == ControlKind::Button;
        let button = cancel_button(&opened).or_else(|| opened.iter().find(declines)).ok_or(Halt::Stuck)?;
        session.act(button, Act::Click).await?;
    } else if session.past.native_dialogs == dialogs {
        return Err(Halt::Stuck);
    }
    session.settle().await?;
    let after = session.show_list().await?;
    let message = format!("The app asks whether to delete \"{name}\", and deletes it though the answer is no");
    Ok(suspect(session, message, Some(before.rows[row].expect_count(&name, 1))).filter(|_| after.count(&name) == 0))
}

/// Sends the form with one value that cannot be right.
pub async fn refuse_entry(session: &mut Session<'_>, invalid: Invalid) -> Attempt<Option<Suspicion>> {
    let has_rows = session.list.shape.is_some();
    let before =
        if has_rows { session.names_of_rows(1).await.map(|_| ()) } else { session.open_form().await.map(drop) };
    let before = before.and(session.view().await)?;
    let mut record = session.new_record().await?;
    if invalid == Invalid::BlankName {
        BLANK.clone_into(&mut record.title);
    }
    let Filled { members, .. } = session.fill_form(record).await?;
    let (field, text) = match invalid {
        Invalid::NegativeNumber => (members.iter().find(|it| cannot_be_negative(it)), NEGATIVE),
        Invalid::BlankName => (
            members
                .iter()
                .find(|it| session.list.form.as_ref().is_some_and(|form| form.field.key == it.key) && takes_name(it)),
            BLANK,
        ),
    };
    // A wrong answer or guess rightly costs a point.
    let is_answer = !has_rows && members.iter().any(|it| it.submits && it.means(Meaning::GoesOn));
    let field = field.filter(|_| !is_answer).ok_or(Halt::Stuck)?;
    if invalid == Invalid::NegativeNumber {
        session.act(field, Act::Fill(text.to_owned())).await?;
    }
    session.settle_briefly().await?;
    let typed = session.view().await?;
    if session.controls().await?.controls.iter().any(|it| it.submits && it.disabled && it.form == field.form) {
        return session.close_popup().await.map(|()| None);
    }
    session.submit(&members, Act::Click).await?;
    session.settle_briefly().await?;
    let refused = session.view().await?;
    let error = refused.errors.iter().find(|error| !before.errors.contains(error));
    session.settle().await?;
    let (after, now) = (session.view().await?, session.controls().await?);
    let is_held = now.control(&field.key).is_some_and(|it| it.value() == text);
    let shown = if text == BLANK { "a blank" } else { text };
    let refusal = error.map(|error| format!("The form refuses {shown} in {} with \"{error}\"", field.describe()));
    let suspicion = match refusal {
        Some(refusal) if has_rows => {
            let is_added = !typed.rows.is_empty() && after.rows.len() > typed.rows.len();
            // A negative amount may be accepted with a warning, and then the form is emptied.
            let expectation = after.rows.first().map(|row| row.expect_total(typed.rows.len()));
            suspect(session, format!("{refusal}, but adds a row all the same"), expectation)
                .filter(|_| is_added && (is_held || invalid == Invalid::BlankName))
        }
        Some(refusal) => changed_setting(session, &refusal, &typed, &after, is_held).await?,
        None => None,
    };
    if suspicion.is_none() && is_held && !session.list.is_beside_form {
        session.close_popup().await?;
    }
    Ok(suspicion)
}

fn cannot_be_negative(control: &Control) -> bool {
    let is_counted = [Meaning::Amount, Meaning::Quantity].into_iter().any(|it| control.label_or_field_means(it));
    let has_floor = control.field.as_ref().is_some_and(|field| field.min.parse::<f64>().is_ok_and(|min| min >= 0.0));
    control.input_type() == "number" && (is_counted || has_floor)
}

/// A number on the page changes, and is saved. A calculator that only blanks its result saves nothing.
async fn changed_setting(
    session: &mut Session<'_>,
    refusal: &str,
    before: &View,
    after: &View,
    is_held: bool,
) -> Attempt<Option<Suspicion>> {
    let changes = before.renumbered_in(after);
    // An accepted entry that only draws a warning empties the form, and shows what was typed.
    let is_accepted = !is_held && changes.iter().any(|(_, new)| new.text.contains(&NEGATIVE[1..]));
    let is_saved = before.stored != after.stored || session.past.requests > 0;
    if changes.is_empty() || is_accepted || !is_saved {
        return Ok(None);
    }
    let reloaded = session.reload().await?;
    let Some((old, new)) =
        changes.into_iter().find(|(old, new)| reloaded.lines.contains(new) && !reloaded.shows(&old.text))
    else {
        return Ok(None);
    };
    let message = format!("{refusal}, but saves it: \"{}\" becomes \"{}\"", old.text, new.text);
    Ok(suspect(session, message, Some(see(&old.text))))
}
