//! Makes a change and reloads, which is the comparison for both `lost_data` and `stale_view`.

use vibeproof_spec::Step;

use super::row_controls::{Change, Changed};
use super::session::{Attempt, Session};
use super::view::View;
use super::{Suspicion, lost_data, stale_view};

/// The list's view at three moments.
pub struct Comparison {
    pub change: Change,
    /// Of the row before the change.
    pub name: String,
    pub changed: Changed,
    pub before: View,
    pub after: View,
    pub reloaded: View,
    /// The steps from the list to the view that is compared, if that is another one.
    pub to_view: Vec<Step>,
    pub steps_before: Vec<Step>,
    pub steps_after: Vec<Step>,
}

pub async fn change_and_reload(session: &mut Session<'_>, change: Change) -> Attempt<Option<Suspicion>> {
    let (name, _) = session.any_row().await?;
    // Whatever is stale already must not be put down to this change.
    let is_current = session.past.is_just_loaded;
    let before = if is_current { session.view().await? } else { session.reload().await? };
    let Some(row) = before.position(&name) else { return Ok(None) };
    let steps_before = session.past.steps.clone();
    let changed = session.change(change, row, &name).await?;
    let after = session.show_list().await?;
    let steps_after = session.past.steps.clone();
    let reloaded = session.reload().await?;
    let comparison =
        Comparison { change, name, changed, before, after, reloaded, to_view: Vec::new(), steps_before, steps_after };
    match lost_data::after_reload(session, &comparison) {
        None => stale_view::before_reload(session, &comparison).await,
        lost => Ok(lost),
    }
}

/// Compares another of the app's views, such as a dashboard, that was seen before a record is added.
pub async fn add_and_reload_view(session: &mut Session<'_>, which: usize) -> Attempt<Option<Suspicion>> {
    let to_view = session.list.views[which].clone();
    session.names_of_rows(2).await?;
    if !session.past.is_just_loaded {
        session.reload().await?;
    }
    let before = session.view_after(&to_view).await?;
    if !before.rows.is_empty() {
        return Ok(None);
    }
    let steps_before = session.past.steps.clone();
    let changed = session.change(Change::Add, 0, "").await?;
    let after = session.view_after(&to_view).await?;
    let steps_after = session.past.steps.clone();
    session.reload().await?;
    let reloaded = session.view_after(&to_view).await?;
    let (change, name) = (Change::Add, String::new());
    let comparison = Comparison { change, name, changed, before, after, reloaded, to_view, steps_before, steps_after };
    stale_view::before_reload(session, &comparison).await
}
