//! After a change, a view differs from what a reload then shows.

use std::time::Duration;

use serde_json::json;
use vibeproof_browser::PageTarget;
use vibeproof_spec::{FindingKind, Property, Step};

use super::Suspicion;
use super::reloading::Comparison;
use super::row_controls::Change;
use super::session::{Attempt, Session};
use super::view::{Line, expect, not_see, see};

/// Long enough for a text that follows the clock, such as "2 minutes ago", to change.
const CLOCK_MOVES: Duration = Duration::from_secs(61);

pub async fn before_reload(session: &mut Session<'_>, comparison: &Comparison) -> Attempt<Option<Suspicion>> {
    if let Some((difference, expectation)) = stale_row(comparison) {
        return Ok(Some(suspect(comparison, &difference, expectation)));
    }
    let Comparison { before, after, reloaded, .. } = comparison;
    // What a reload sets back to its first value, such as a count for this visit, was not stale.
    let count = |lines: &[Line], line: &Line| lines.iter().filter(|other| *other == line).count();
    let is_new = |line: &Line| count(&reloaded.lines, line) > count(&before.lines, line);
    let mut differences = after.renumbered_in(reloaded);
    differences.retain(|(_, right)| is_new(right) && after.rows.len() == reloaded.rows.len());
    if differences.is_empty() {
        return Ok(None);
    }
    // The same steps without the change must not lead to the same text.
    let unchanged =
        [&comparison.steps_before[..], &waits_of(comparison), &session.past.steps[comparison.steps_after.len()..]];
    let unchanged = unchanged.concat();
    // Chance, a count of visits and the clock give yet another text the next time.
    session.run(Step::Wait(CLOCK_MOVES)).await?;
    session.reload().await?;
    let again = session.view_after(&comparison.to_view).await?;
    let Some((stale, right)) = differences.into_iter().find(|(_, right)| again.lines.contains(right)) else {
        return Ok(None);
    };
    let place: Option<PageTarget> = session.call("targetOfLine", json!([right.text, right.place])).await?;
    let (expectation, control) = match place.filter(|_| after.shows(&right.text)) {
        Some(place) => {
            let text = |line: &Line| expect(place.clone().into(), Property::Text(line.text.clone()));
            (text(right), before.lines.contains(stale).then(|| text(stale)))
        }
        None => (see(&right.text), Some(not_see(&right.text))),
    };
    let difference = format!("the page shows \"{}\" where a reload then shows \"{}\"", stale.text, right.text);
    let control = control.map(|last| [unchanged, vec![last]].concat());
    Ok(Some(Suspicion { control, ..suspect(comparison, &difference, expectation) }))
}

fn waits_of(comparison: &Comparison) -> Vec<Step> {
    let change = &comparison.steps_after[comparison.steps_before.len()..];
    change.iter().filter(|step| matches!(step, Step::Wait(_))).cloned().collect()
}

/// The change was saved, and its own row does not show it.
fn stale_row(comparison: &Comparison) -> Option<(String, Step)> {
    let Comparison { change, name, changed, before, after, reloaded, .. } = comparison;
    let new = &changed.name;
    let is_unchanged = before.row(name).zip(after.row(name)).is_some_and(|(old, now)| old.is_like(now));
    match change {
        Change::Add | Change::Rename if after.count(new) == 0 && after.rows.len() == before.rows.len() => {
            let expectation = reloaded.row(new).filter(|_| is_unchanged)?.expect_count(new, 1);
            Some((format!("the list does not show \"{new}\" until the page is reloaded"), expectation))
        }
        Change::Delete if is_unchanged && !reloaded.shows(name) && reloaded.rows.len() + 1 == before.rows.len() => {
            Some(("its row stays until the page is reloaded".to_owned(), after.row(name)?.expect_count(name, 0)))
        }
        Change::Quick(_) if is_unchanged => {
            let (stale, right) = (after.row(name)?, reloaded.row(name)?);
            let expectation = right.expect_instead_of(stale, name).filter(|_| right.checked != stale.checked)?;
            Some(("the row does not show it until the page is reloaded".to_owned(), expectation))
        }
        _ => None,
    }
}

fn suspect(comparison: &Comparison, difference: &str, expectation: Step) -> Suspicion {
    Suspicion {
        kind: FindingKind::StaleView,
        message: format!("The view is not updated: after {}, {difference}", comparison.changed.description),
        steps: comparison.steps_after.clone(),
        expectation: Some(expectation),
        control: None,
    }
}
