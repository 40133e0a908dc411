//! The app keeps data, yet a change is gone after a reload, or a second tab overwrites it.

use vibeproof_spec::{FindingKind, Step};

use super::Suspicion;
use super::entry::Filled;
use super::reloading::Comparison;
use super::row_controls::Change;
use super::session::{Attempt, Halt, Session};
use super::view::{not_see, see};
use crate::ControlKind;
use crate::operate::Act;

/// A list with more rows than this is not emptied.
pub const MAX_ROWS_EMPTIED: usize = 6;

fn lost(session: &Session, message: String, expectation: Option<Step>) -> Option<Suspicion> {
    Some(session.suspect(FindingKind::LostData, message, expectation))
}

/// The change showed, and the reload brings back what was there before it.
pub fn after_reload(session: &Session, comparison: &Comparison) -> Option<Suspicion> {
    let Comparison { change, name, changed, before, after, reloaded, .. } = comparison;
    let new = &changed.name;
    let (result, expectation) = match change {
        Change::Add if after.count(new) > 0 && reloaded.count(name) > 0 => {
            // A record that is still stored may have moved to another page of the list.
            (!reloaded.shows(new) && !reloaded.stores(new)).then(|| ("the new row is gone", Some(see(new))))?
        }
        Change::Rename if after.count(new) > 0 && after.count(name) == 0 => {
            (reloaded.count(name) > 0 && !reloaded.shows(new)).then(|| ("it has its old name again", Some(see(new))))?
        }
        Change::Delete if after.count(name) == 0 => {
            ("the row is back", Some(reloaded.row(name)?.expect_count(name, 0)))
        }
        Change::Quick(_) => {
            let (old, new, now) = (before.row(name)?, after.row(name)?, reloaded.row(name)?);
            // A row that is only selected, unfolded or given a quantity to order rightly starts afresh.
            let moves_total = before.renumbered_in(after).iter().any(|(line, _)| !line.in_row);
            let is_own_or_counted = session.list.form.is_some() || moves_total;
            let is_data = old.struck != new.struck || (new.renumbered_since(old).is_some() && is_own_or_counted);
            (is_data && now.is_like(old)).then(|| ("the row is as it was before", new.expect_instead_of(now, name)))?
        }
        _ => return None,
    };
    let message = format!("The app keeps this list, but {} is not saved: after a reload {result}", changed.description);
    lost(session, message, expectation)
}

/// For a list that is written to storage, and whose new records did not outlast a reload.
pub async fn new_record(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let name = session.add_record().await?.name;
    let (after, reloaded) = (session.view().await?, session.reload().await?);
    let is_on_first_view = session.list.form.as_ref().is_some_and(|form| form.route.is_empty());
    let has_list = !reloaded.rows.is_empty() || session.list.first_rows == 0;
    let cause = match (after.stores(&name), reloaded.stores(&name)) {
        _ if reloaded.shows(&name) => return Ok(None),
        (true, false) => "was stored, and loading the page wipes it from storage",
        (false, _) if !reloaded.rows.is_empty() => "is not stored, though the list's other rows are",
        (true, true) if is_on_first_view && has_list => "is stored, but never read back",
        _ => return Ok(None),
    };
    Ok(lost(session, format!("The new row \"{name}\" is gone after a reload: it {cause}"), Some(see(&name))))
}

/// Apps that save only a list with something in it cannot forget its last row.
pub async fn last_row(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let name = session.names_of_rows(1).await?.swap_remove(0);
    let mut view = session.view().await?;
    for left in (0..view.rows.len()).rev() {
        let row = view.rows.iter().position(|row| !row.has(&name)).unwrap_or_default();
        session.change(Change::Delete, row, &name).await?;
        view = if left > 0 { session.show_list().await? } else { session.view().await? };
        if view.rows.iter().filter(|row| left > 0 || row.has(&name)).count() != left {
            return Err(Halt::Stuck);
        }
    }
    session.past.records.clear();
    if view.shows(&name) || session.reload().await?.count(&name) == 0 {
        return Ok(None);
    }
    let message = format!("Deleting the list's last row, \"{name}\", is not saved: after a reload the row is back");
    Ok(lost(session, message, Some(not_see(&name))))
}

/// A second tab fills the form, the first adds a record, and then the second sends its own.
pub async fn second_tab(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    switch_tab(session, 2).await?;
    let record = session.new_record().await?;
    let Filled { record, members, .. } = session.fill_form(record).await?;
    switch_tab(session, 1).await?;
    let first = session.add_record().await?.name;
    switch_tab(session, 2).await?;
    session.submit(&members, Act::Click).await?;
    session.settle().await?;
    session.go_to_list(|view| view.count(&record.name) > 0).await?;
    overwritten(session, &first, &record.name, "adds").await
}

/// A second tab has a row's editor open while the first ticks that row and adds another.
pub async fn open_editor(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let name = session.names_of_rows(1).await?.swap_remove(0);
    switch_tab(session, 2).await?;
    let row = session.go_to_list(|view| view.count(&name) > 0).await?.position(&name).ok_or(Halt::Stuck)?;
    let editor = session.open_editor(row, &name).await?;
    let renamed = session.type_new_name(&editor).await?.name;
    switch_tab(session, 1).await?;
    let added = session.add_record().await?.name;
    let before = session.view().await?;
    let row = before.position(&name).ok_or(Halt::Stuck)?;
    // What the editor has a field for is rightly saved as it stands there.
    let has_own_box = editor.opened.iter().any(|control| control.kind == ControlKind::Checkbox);
    let ticks = !before.rows[row].checked.is_empty() && !has_own_box;
    let tick = if ticks { Some(session.change(Change::Quick(0), row, &name).await?) } else { None };
    let ticked = session.view().await?.row(&name).filter(|now| now.struck != before.rows[row].struck).cloned();
    switch_tab(session, 2).await?;
    session.save(&editor, Act::Click).await?;
    session.settle().await?;
    session.go_to_list(|view| view.count(&renamed) > 0).await?;
    if let Some(suspicion) = overwritten(session, &added, &renamed, "has an edit form open, and saves it as").await? {
        return Ok(Some(suspicion));
    }
    let view = session.view().await?;
    let (Some(tick), Some(ticked), Some(now)) = (tick, ticked, view.row(&renamed)) else { return Ok(None) };
    let message = format!(
        "An edit form left open in a second tab saves its old copy of the row, and undoes {}",
        tick.description
    );
    Ok(lost(session, message, ticked.expect_instead_of(now, &renamed)).filter(|_| now.checked != ticked.checked))
}

async fn switch_tab(session: &mut Session<'_>, tab: u32) -> Attempt {
    session.run(Step::Tab(tab)).await?;
    session.settle().await
}

/// Looks in the first tab, since with session storage each tab rightly has records of its own.
async fn overwritten(session: &mut Session<'_>, first: &str, second: &str, verb: &str) -> Attempt<Option<Suspicion>> {
    switch_tab(session, 1).await?;
    let view = session.reload().await?;
    let message = format!(
        "A second tab overwrites what the first has saved: tab 1 adds \"{first}\", then tab 2 {verb} \"{second}\", and \
         after a reload \"{first}\" is gone"
    );
    Ok(lost(session, message, Some(see(first)))
        .filter(|_| view.count(second) > 0 && !view.shows(first) && !view.stores(first)))
}
