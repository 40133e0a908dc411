//! Acting on one row changes another: because two rows look alike, or because a sort or a filter has moved them.

use std::collections::BTreeSet;

use vibeproof_spec::{FindingKind, Step};

use super::Suspicion;
use super::altered_input::shown_as;
use super::entry::{Detail, Record};
use super::row_controls::Change;
use super::session::{Attempt, Halt, Session};
use super::view::{Row, View, unmatched};
use crate::operate::Act;
use crate::wording::Meaning;
use crate::{Control, ControlKind, Survey};

/// How many settings of one sort or filter are tried, in search of one that moves a row.
const MAX_SETTINGS: usize = 3;

/// Acts on the lower of two rows with the same name. If the app allows no such two, any row will do.
pub async fn among_twins(session: &mut Session<'_>, change: Change) -> Attempt<Option<Suspicion>> {
    // A third row shows whether all rows change, and keeps the list from becoming empty.
    session.names_of_rows(1).await?;
    let view = session.view().await?;
    let mut twin = session.past.records.iter().map(|record| record.name.clone()).find(|name| view.count(name) == 2);
    if twin.is_none() && session.list.form.is_some() {
        let name = session.any_row().await?.0;
        let first = session.past.records.iter().find(|record| record.name == name).ok_or(Halt::Stuck)?;
        let record = Record { detail: Detail::Numbers, values: Vec::new(), ..first.clone() };
        session.enter_record(record).await?;
        twin = (session.show_list().await?.count(&name) == 2).then_some(name);
    }
    let name = match twin {
        Some(name) => name,
        None => session.any_row().await?.0,
    };
    let before = session.show_list().await?;
    let row = before.rows.iter().rposition(|row| row.has(&name)).ok_or(Halt::Stuck)?;
    let description = session.change(change, row, &name).await?.description;
    let after = session.show_list().await?;
    Ok(judge(session, change, &description, &before, row, &after))
}

/// Acts on a row that one of the page's sorts and filters has moved.
pub async fn rearranged(session: &mut Session<'_>, which: usize, change: Change) -> Attempt<Option<Suspicion>> {
    let first_setting = session.list.moving_settings.get(&which).copied().unwrap_or_default();
    if first_setting == MAX_SETTINGS {
        return Ok(None);
    }
    let mut names = session.names_of_rows(3).await?;
    let view = session.view().await?;
    names.sort_by_key(|name| view.position(name));
    // A sort by name moves none of them if they happen to stand in that order.
    if session.list.form.is_some() && (names.is_sorted() || names.iter().rev().is_sorted()) {
        session.add_record().await?;
        names = session.names_of_rows(3).await?;
        let view = session.view().await?;
        names.sort_by_key(|name| view.position(name));
    }
    let survey = session.controls().await?;
    let Some(control) = arranging_controls(&survey).into_iter().nth(which) else { return Ok(None) };
    let tabs: Vec<&Control> = survey.usable().filter(|other| other.family == control.family).collect();
    let mut before = session.view().await?;
    let is_tab = control.kind == ControlKind::Button && !control.means(Meaning::Sorts) && !control.in_heading;
    // Tabs such as Active and Done move nothing until a row is ticked.
    if is_tab && before.rows.iter().all(|row| row.checked == [false]) {
        let row = before.position(&names[1]).ok_or(Halt::Stuck)?;
        session.change(Change::Quick(0), row, &names[1]).await?;
        before = session.view().await?;
        session.controls().await?;
    }
    let options = control.field.iter().flat_map(|field| &field.options).filter(|option| *option != control.value());
    let options: Vec<String> = options.cloned().collect();
    let mut found = None;
    session.list.moving_settings.insert(which, MAX_SETTINGS);
    for setting in first_setting..MAX_SETTINGS {
        match control.kind {
            ControlKind::Field if setting == 0 => session.act(control, Act::Fill(names[1].clone())).await?,
            ControlKind::Select if setting < options.len() => {
                session.act(control, Act::Choose(options[setting].clone())).await?
            }
            ControlKind::Dropdown => _ = session.pick_entry(control, &survey, setting + 1).await?,
            ControlKind::Button if !is_tab => session.act(control, Act::Click).await?,
            ControlKind::Button if setting + 1 < tabs.len() => session.act(tabs[setting + 1], Act::Click).await?,
            _ => break,
        }
        session.settle().await?;
        let now = session.view().await?;
        let places = |name: &String| Some((name.clone(), before.position(name)?, now.position(name)?));
        found = names.iter().filter_map(places).find(|(_, was, is)| was != is);
        if found.is_some() {
            session.list.moving_settings.insert(which, setting);
            break;
        }
    }
    let mut description = None;
    if let Some((name, _, row)) = &found {
        description = Some(session.change(change, *row, name).await?.description);
    }
    // The rows that it hides must show again, and later experiments need the list as it was.
    let now = session.controls().await?;
    let restored = match control.kind {
        ControlKind::Field => session.act(control, Act::Fill(String::new())).await,
        ControlKind::Select => session.act(control, Act::Choose(control.value().to_owned())).await,
        ControlKind::Dropdown => session.pick_entry(control, &now, 0).await.map(drop),
        _ if is_tab => session.act(control, Act::Click).await,
        _ => Ok(()),
    };
    restored?;
    session.settle().await?;
    let after = session.show_list().await?;
    let (Some((_, row, _)), Some(description)) = (found, description) else { return Ok(None) };
    // If more rows are missing, then a filter or another page of the list has them.
    let is_same_list = after.rows.len() + usize::from(change == Change::Delete) == before.rows.len()
        && unmatched(&before.rows, &after.rows, |a, b| a.lines.first() == b.lines.first()).len() <= 1;
    let description = format!("{description}, after {} has moved its row,", control.describe());
    let suspicion = judge(session, change, &description, &before, row, &after);
    let is_untouched = after.rows.iter().any(|other| other.is_like(&before.rows[row]));
    Ok(suspicion.filter(|_| is_same_list && is_untouched))
}

/// The page's sorts, searches and filters, one of each family. Of a row of tabs it is the first.
pub fn arranging_controls(survey: &Survey) -> Vec<&Control> {
    let family_size = |control: &Control| survey.usable().filter(|other| other.family == control.family).count();
    let rank = |control: &Control| match control.kind {
        _ if control.row.is_some() || (control.form.is_some() && !control.searches()) => None,
        ControlKind::Button if control.means(Meaning::Sorts) || control.in_heading => Some(0),
        ControlKind::Select | ControlKind::Dropdown if control.label_or_field_means(Meaning::Sorts) => Some(0),
        ControlKind::Field if control.searches() && control.value().is_empty() => Some(1),
        ControlKind::Select | ControlKind::Dropdown => Some(2),
        // "All" is one of the labels that may do nothing.
        ControlKind::Button if family_size(control) >= 3 && control.means(Meaning::MayIdle) => Some(2),
        _ => None,
    };
    let mut families = BTreeSet::new();
    let mut found: Vec<&Control> =
        survey.usable().filter(|it| families.insert((it.family, it.searches())) && rank(it).is_some()).collect();
    found.sort_by_key(|control| rank(control));
    found
}

fn judge(
    session: &Session,
    change: Change,
    description: &str,
    before: &View,
    row: usize,
    after: &View,
) -> Option<Suspicion> {
    let (victim, result, expectation) = match change {
        Change::Quick(_) => changed_row(session, before, row, after)?,
        _ => {
            let (victim, expectation) = missing_row(session, before, row, after)?;
            (victim, if change == Change::Delete { "removes" } else { "overwrites" }, Some(expectation))
        }
    };
    let victim = match before.rows[row].has(&victim) {
        true => "the other row of that name".to_owned(),
        false => format!("the row \"{victim}\""),
    };
    let message = format!("The wrong row changes: {description} {result} {victim}");
    Some(session.suspect(FindingKind::WrongRow, message, expectation))
}

/// Another row is told by its name, and by not showing what was typed for the chosen one alone. Its rank or balance may
/// rightly change.
fn missing_row(session: &Session, before: &View, row: usize, after: &View) -> Option<(String, Step)> {
    let chosen = &before.rows[row];
    let others = || before.rows.iter().enumerate().filter(|(at, _)| *at != row);
    others().find_map(|(at, other)| {
        let name = session.name_of(before, at)?;
        let twins = session.past.records.iter().filter(|record| record.name == name && chosen.has(&name));
        let values: Vec<_> = twins.flat_map(|record| &record.values).map(|(_, value)| value).collect();
        let shows = |row: &Row, value| shown_as(value, row).is_some();
        let is_it = |it: &Row| it.has(&name) && values.iter().all(|value| shows(it, value) == shows(other, value));
        let wanted = others().filter(|(_, it)| is_it(it)).count();
        if after.rows.iter().filter(|it| is_it(it)).count() >= wanted {
            return None;
        }
        // With one name twice, its count is right even if the wrong row has gone.
        let expectation = match after.row(&name).filter(|_| after.count(&name) >= wanted) {
            Some(left) => other.expect_instead_of(left, &name)?,
            None => other.expect_count(&name, wanted),
        };
        Some((name, expectation))
    })
}

/// Another row changes and the chosen one does not, or its twin is ticked along with it.
fn changed_row(
    session: &Session,
    before: &View,
    row: usize,
    after: &View,
) -> Option<(String, &'static str, Option<Step>)> {
    let chosen = &before.rows[row];
    let (old, new) =
        (unmatched(&before.rows, &after.rows, Row::is_like), unmatched(&after.rows, &before.rows, Row::is_like));
    let name_of = |other: &Row| session.name_of(before, before.rows.iter().position(|it| std::ptr::eq(it, other))?);
    match (&old[..], &new[..]) {
        ([other], [now]) if !other.is_like(chosen) => {
            let name = name_of(other).filter(|name| now.has(name))?;
            let is_data =
                (&other.checked, other.struck) != (&now.checked, now.struck) || now.renumbered_since(other).is_some();
            let expectation = other.expect_instead_of(now, &name).filter(|_| !chosen.has(&name));
            is_data.then_some((name, "changes", expectation))
        }
        ([one, other], [first, second]) => {
            let name = name_of(chosen).filter(|name| [one, other, first, second].iter().all(|it| it.has(name)))?;
            let marks = |row: &Row| (row.checked.clone(), row.struck);
            (marks(first) == marks(second) && marks(first) != marks(chosen)).then_some((name, "also ticks", None))
        }
        _ => None,
    }
}
