//! Shorter walks, each after one kind of fault that the main walk would miss.

use std::collections::BTreeSet;
use std::time::Duration;

use vibeproof_browser::Viewport;
use vibeproof_spec::Step;

use crate::dead_controls::needs_pressing;
use crate::explorer::{Explorer, StepResult, ignore_restart};
use crate::main_pass::destroys;
use crate::operate::Act;
use crate::values::Oddity;
use crate::wording::Meaning;
use crate::{Control, ControlKind};

const MAX_VIEWS: usize = 8;
const MAX_ROWS_DELETED: usize = 6;
const MAX_NEIGHBOURS: usize = 8;
const MAX_PRESSED: usize = 4;
/// Moves in a row with no Next and no board in sight, after which there is nothing left to play.
const MAX_DETOURS: usize = 6;

/// Opens each view in turn, to see it with the data that there is now.
pub async fn open_views(explorer: &mut Explorer<'_>, most: usize) -> StepResult {
    for key in view_keys(explorer, most) {
        let reached = ignore_restart(explorer.reach_nearby(&key).await)?;
        if let Some(stop) = reached.filter(|stop| !stop.current && stop.href.as_ref() != Some(&explorer.now.url)) {
            ignore_restart(explorer.use_control(&stop).await)?;
        }
    }
    Ok(())
}

/// The keys of the controls that each lead to a view.
pub fn view_keys(explorer: &Explorer<'_>, most: usize) -> Vec<String> {
    let is_stop =
        |control: &Control| control.navigates && !control.in_row && control.field.is_none() && !destroys(control);
    let stops = explorer.map.in_order(|known| {
        let leads_somewhere =
            known.uses == 0 || known.changes_view || !known.reveals.is_empty() || known.control.href.is_none();
        let is_view_button = known.changes_view
            && known.seen_at == 0
            && known.control.form.is_none()
            && !known.control.in_row
            && !destroys(&known.control);
        ((is_stop(&known.control) && leads_somewhere) || is_view_button)
            && explorer.may_use(&known.control)
            && !known.control.href.as_ref().is_some_and(|href| href.ends_with('#'))
    });
    let mut addresses = BTreeSet::new();
    let stops = stops.into_iter().filter(|known| known.control.href.clone().is_none_or(|href| addresses.insert(href)));
    stops.take(most.min(MAX_VIEWS)).map(|known| known.control.key.clone()).collect()
}

/// Stored data comes back as plain JSON, which is where dates and classes get lost.
pub async fn reload(explorer: &mut Explorer<'_>) -> StepResult {
    if explorer.history.storing_routes.is_empty() {
        return Ok(());
    }
    explorer.history.route.clear();
    ignore_restart(explorer.run_plain(Step::Reload).await)
}

/// Lets a running timer run, since many faults come when it ends.
pub async fn let_time_pass(explorer: &mut Explorer<'_>) -> StepResult {
    let activity = &explorer.now.activity;
    let Some(interval) = activity.interval_ms.filter(|_| !activity.draws_frames) else { return Ok(()) };
    ignore_restart(explorer.run_plain(Step::Wait(Duration::from_millis((interval * 65).min(120_000)))).await)
}

/// Tries each control that has a handler and has done nothing yet, after each of its neighbours in turn.
pub async fn press_suspects(explorer: &mut Explorer<'_>) -> StepResult {
    let suspects = explorer.map.in_order(|known| {
        explorer.evidence.trials.get(&known.control.key).is_some_and(|trial| needs_pressing(trial, &explorer.evidence))
    });
    let mut families = BTreeSet::new();
    let suspects = suspects.into_iter().filter(|known| families.insert(known.control.family)).take(MAX_PRESSED);
    for key in suspects.map(|known| known.control.key.clone()).collect::<Vec<_>>() {
        ignore_restart(press(explorer, &key).await)?;
    }
    Ok(())
}

async fn press(explorer: &mut Explorer<'_>, key: &str) -> StepResult {
    let Some(suspect) = explorer.reach(key).await? else { return Ok(()) };
    let mut families = BTreeSet::new();
    let neighbours = explorer
        .now
        .usable()
        .filter(|other| other.key != key && !other.current && !destroys(other) && explorer.may_use(other));
    let neighbours = neighbours
        .filter(|other| (other.family == suspect.family || !other.navigates) && !other.means(Meaning::Dismisses));
    let mut neighbours: Vec<Control> = neighbours.cloned().collect();
    if suspect.action_icon {
        // What gives a bare icon something to do stands next to it, as the plus does to a minus.
        let place = |key: &str| explorer.now.controls.iter().position(|it| it.key == key).unwrap_or_default();
        neighbours.sort_by_key(|other| place(&other.key).abs_diff(place(key)));
    }
    neighbours.retain(|other| families.insert(other.family));
    // A tab shows that it works once another one has been chosen, and that one may be in a navigation bar.
    neighbours.extend(
        explorer
            .now
            .usable()
            .find(|other| {
                other.navigates && other.key != key && !other.current && explorer.may_use(other) && !destroys(other)
            })
            .cloned(),
    );
    fill_around(explorer, &suspect).await?;
    explorer.use_control(&suspect).await?;
    for neighbour in neighbours.iter().take(MAX_NEIGHBOURS) {
        if explorer.evidence.trials[key].alive {
            break;
        }
        explorer.use_control(neighbour).await?;
        if let Some(suspect) = explorer.reach(key).await? {
            explorer.use_control(&suspect).await?;
        }
    }
    explorer.evidence.trials.entry(key.to_owned()).and_modify(|trial| trial.pressed = true);
    Ok(())
}

/// A button beside a field, such as the "+" of a list of tags, does nothing while that field is empty.
async fn fill_around(explorer: &mut Explorer<'_>, button: &Control) -> StepResult {
    let place = explorer.now.controls.iter().position(|control| control.key == button.key).unwrap_or_default();
    let near = explorer.now.controls.iter().enumerate().filter(|(at, _)| at.abs_diff(place) <= MAX_NEIGHBOURS);
    let empty = near
        .map(|(_, control)| control)
        .filter(|control| control.kind == ControlKind::Field && control.value().is_empty());
    // A search would hide the very thing that the button acts on.
    for field in empty.filter(|field| !field.searches()).cloned().collect::<Vec<_>>() {
        explorer.type_into(&field, 1).await?;
    }
    Ok(())
}

/// Deletes, clears and resets, until lists are empty.
pub async fn destroy(explorer: &mut Explorer<'_>, until: usize) -> StepResult {
    let mut families = BTreeSet::new();
    while explorer.evidence.actions < until {
        let mut left = explorer.map.in_order(|known| {
            destroys(&known.control)
                && known.uses == 0
                && !known.given_up
                && !families.contains(&known.control.family)
                && explorer.may_use(&known.control)
        });
        left.sort_by_key(|known| {
            (
                known.control.means(Meaning::LogsOut),
                explorer.now.offers(&known.control.key).is_none(),
                !known.control.in_row,
            )
        });
        let Some(first) = left.first().map(|known| known.control.clone()) else { break };
        explorer.map.known.entry(first.key.clone()).and_modify(|known| known.given_up = true);
        if first.in_row {
            families.insert(first.family);
        }
        ignore_restart(destroy_with(explorer, &first).await)?;
    }
    Ok(())
}

async fn destroy_with(explorer: &mut Explorer<'_>, first: &Control) -> StepResult {
    let sibling = |explorer: &Explorer| {
        explorer.now.usable().find(|other| other.family == first.family && destroys(other)).cloned()
    };
    let mut next = match explorer.now.offers(&first.key).cloned().or_else(|| sibling(explorer).filter(|_| first.in_row))
    {
        Some(control) => Some(control),
        None => explorer.reach(&first.key).await?,
    };
    for round in 0..MAX_ROWS_DELETED {
        let Some(control) = next else { break };
        let went = explorer.use_and_confirm(&control, round == 0).await?;
        next = sibling(explorer).filter(|_| control.in_row && went);
    }
    Ok(())
}

/// Sends each form empty, blank and full of strange values.
pub async fn submit_odd_input(explorer: &mut Explorer<'_>, until: usize) -> StepResult {
    let mut forms = BTreeSet::new();
    let fields = explorer
        .map
        .in_order(|known| known.control.kind == ControlKind::Field && !known.control.in_row && !known.given_up);
    let firsts =
        fields.into_iter().filter(|known| known.control.form.is_none_or(|form| forms.insert((known.seen_at, form))));
    for key in firsts.map(|known| known.control.key.clone()).collect::<Vec<_>>() {
        for oddity in [Oddity::Nothing, Oddity::Blank, Oddity::Strange] {
            if explorer.evidence.actions >= until {
                return Ok(());
            }
            let Some(field) = ignore_restart(explorer.reach(&key).await)? else { break };
            ignore_restart(explorer.send_odd_form(&field, oddity).await)?;
        }
        if let Some(search) = explorer.now.offers(&key).filter(|field| field.form.is_none()).cloned() {
            ignore_restart(explorer.act(&search, Act::Fill(String::new())).await)?;
        }
    }
    Ok(())
}

/// Keeps going forward, to the end of a quiz, a wizard or a game.
pub async fn play_through(explorer: &mut Explorer<'_>, until: usize) -> StepResult {
    let goes_on =
        |control: &Control| control.kind == ControlKind::Button && control.means(Meaning::GoesOn) && !destroys(control);
    let board = explorer
        .map
        .used_by_family()
        .into_iter()
        .filter(|(family, used)| *used >= 4 && explorer.map.in_order(|known| known.control.family == *family).len() > 4)
        .map(|(family, _)| family)
        .collect::<Vec<_>>();
    let is_piece = |control: &Control| board.contains(&control.family) && !control.navigates && control.field.is_none();
    let start = explorer.map.in_order(|known| {
        !known.given_up && ((goes_on(&known.control) && !known.control.submits) || is_piece(&known.control))
    });
    let Some(start) = start.first().map(|known| known.control.key.clone()) else { return Ok(()) };
    if ignore_restart(explorer.reach(&start).await)?.is_none() {
        return Ok(());
    }
    let mut tried = BTreeSet::new();
    let mut last: Option<Control> = None;
    let mut detours = 0;
    while explorer.evidence.actions < until {
        let has_way_on = explorer.now.usable().any(|control| goes_on(control) || is_piece(control));
        detours = if has_way_on { 0 } else { detours + 1 };
        if detours > MAX_DETOURS {
            break;
        }
        let answered = last.as_ref().is_none_or(|last| !goes_on(last));
        let options = explorer.now.usable().filter(|control| {
            !control.navigates && !control.current && !destroys(control) && !control.means(Meaning::Dismisses)
        });
        let options =
            options.filter(|control| control.wired && !tried.contains(&(control.key.clone(), explorer.now.print)));
        let uses = |control: &Control| explorer.map.known.get(&control.key).map_or(0, |known| known.uses);
        let Some(next) =
            options.min_by_key(|control| (goes_on(control) != answered, !is_piece(control), uses(control))).cloned()
        else {
            break;
        };
        tried.insert((next.key.clone(), explorer.now.print));
        ignore_restart(explorer.use_control(&next).await)?;
        last = Some(next);
    }
    Ok(())
}

/// Narrows the window, and tries what only shows there.
pub async fn try_phone_width(explorer: &mut Explorer<'_>) -> StepResult {
    let wide = explorer.now.clone();
    explorer.map.moves += 1;
    explorer.history.route.clear();
    ignore_restart(
        explorer.run_plain(Step::Viewport { width: Viewport::PHONE.width, height: Viewport::PHONE.height }).await,
    )?;
    let only_here = explorer
        .now
        .usable()
        .filter(|control| wide.control(&control.key).is_none() && !destroys(control) && explorer.may_use(control));
    for control in only_here.take(2).cloned().collect::<Vec<_>>() {
        ignore_restart(explorer.use_control(&control).await)?;
    }
    Ok(())
}
