//! A double click adds twice, or deletes two rows. Counters, where two clicks mean two, are never double-clicked.

use vibeproof_spec::FindingKind;

use super::Suspicion;
use super::entry::Filled;
use super::row_controls::Question;
use super::session::{Attempt, Halt, Session};
use super::view::View;
use crate::operate::Act;

pub async fn add(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    session.names_of_rows(1).await?;
    let before = session.view().await?;
    let record = session.new_record().await?;
    let Filled { record, members, .. } = session.fill_form(record).await?;
    let button = members.iter().find(|control| control.submits).ok_or(Halt::Stuck)?.describe();
    session.submit(&members, Act::DoubleClick).await?;
    session.past.records.push(record.clone());
    added(session, &before, 1, &record.name, &button).await
}

pub async fn save(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    if session.list.controls.last_editor.as_ref().is_some_and(|editor| editor.save.is_none()) {
        return Ok(None);
    }
    let (name, row) = session.any_row().await?;
    let before = session.view().await?;
    let editor = session.open_editor(row, &name).await?;
    let renamed = session.type_new_name(&editor).await?;
    let button = editor.save.as_ref().ok_or(Halt::Stuck)?;
    session.act(button, Act::DoubleClick).await?;
    session.past.records.push(renamed.clone());
    added(session, &before, 0, &renamed.name, &button.describe()).await
}

/// `wanted` is how many rows one click adds.
async fn added(
    session: &mut Session<'_>,
    before: &View,
    wanted: usize,
    name: &str,
    button: &str,
) -> Attempt<Option<Suspicion>> {
    session.settle().await?;
    let after = session.go_to_list(|view| view.count(name) > 0).await?;
    let expectation = after.row(name).map(|row| row.expect_count(name, 1));
    let (result, expectation) = match after.count(name) {
        2 => (format!("saves \"{name}\" twice"), expectation),
        _ if after.rows.len() == before.rows.len() + wanted + 1 && before.count(name) == 0 && wanted == 1 => (
            format!("adds \"{name}\" and then a second row from the emptied form"),
            after.rows.first().map(|row| row.expect_total(before.rows.len() + 1)),
        ),
        _ => return Ok(None),
    };
    Ok(Some(session.suspect(FindingKind::RepeatedAction, format!("A double click on {button} {result}"), expectation)))
}

/// The next row moves under the pointer, and takes the second click.
pub async fn delete(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let question = session.question_before_deleting().await?;
    // The browser's own question is answered for us, where a person would stop at the second one.
    if question == Question::Native {
        return Ok(None);
    }
    let names = session.names_of_rows(2).await?;
    let before = session.view().await?;
    let (row, name) = names.iter().filter_map(|name| Some((before.position(name)?, name))).min().ok_or(Halt::Stuck)?;
    let is_direct = question == Question::None;
    if let (_, Some(confirm)) =
        session.start_deleting(row, if is_direct { Act::DoubleClick } else { Act::Click }).await?
    {
        session.act(&confirm, Act::DoubleClick).await?;
    }
    session.settle().await?;
    let after = session.view().await?;
    if after.count(name) > 0 || after.rows.len() + 2 != before.rows.len() {
        return Ok(None);
    }
    let mut others =
        (0..before.rows.len()).filter(|other| *other != row).filter_map(|other| session.name_of(&before, other));
    let Some(victim) = others.find(|other| after.count(other) < before.count(other)) else { return Ok(None) };
    let expectation = before.rows[row].expect_count(&victim, before.count(&victim));
    let message =
        format!("A double click to delete \"{name}\" also deletes \"{victim}\", whose row moves under the pointer");
    Ok(Some(session.suspect(FindingKind::RepeatedAction, message, Some(expectation))))
}
