//! Which experiments a list gets, and which of them share a session.

use futures::FutureExt;
use futures::future::BoxFuture;
use vibeproof_browser::Author;
use vibeproof_spec::FindingKind;

use super::cancel_saves::{self, Exit, Invalid};
use super::row_controls::Change;
use super::session::{Attempt, Session};
use super::{EAST, Suspicion, altered_input, lost_data, reloading, repeated_action, wrong_row};

/// How many of a list's sorts and filters are tried.
const MAX_ARRANGEMENTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Experiment {
    TypedValues,
    Markup,
    UntouchedEditor,
    Reload(Change),
    /// That one of the app's main views.
    ReloadView(usize),
    ReloadNewRecord,
    ReloadEmptied,
    SecondTab,
    EditorInSecondTab,
    Twins(Change),
    /// By that one of the page's sorts and filters.
    Rearranged(usize, Change),
    DoubleClickAdd,
    DoubleClickSave,
    DoubleClickDelete,
    LeaveNewRecord(Exit),
    LeaveEditor(Exit),
    DeclineDeletion,
    RefusedEntry(Invalid),
}

/// Experiments that run one after another, in one session for as long as that lasts.
pub struct Batch {
    pub zone: Option<&'static str>,
    pub experiments: Vec<Experiment>,
}

impl Experiment {
    pub fn run<'a>(self, session: &'a mut Session<'_>) -> BoxFuture<'a, Attempt<Option<Suspicion>>> {
        match self {
            Self::TypedValues => altered_input::typed_values(session).boxed(),
            Self::Markup => altered_input::markup(session).boxed(),
            Self::UntouchedEditor => altered_input::untouched_editor(session).boxed(),
            Self::Reload(change) => reloading::change_and_reload(session, change).boxed(),
            Self::ReloadView(which) => reloading::add_and_reload_view(session, which).boxed(),
            Self::ReloadNewRecord => lost_data::new_record(session).boxed(),
            Self::ReloadEmptied => lost_data::last_row(session).boxed(),
            Self::SecondTab => lost_data::second_tab(session).boxed(),
            Self::EditorInSecondTab => lost_data::open_editor(session).boxed(),
            Self::Twins(change) => wrong_row::among_twins(session, change).boxed(),
            Self::Rearranged(which, change) => wrong_row::rearranged(session, which, change).boxed(),
            Self::DoubleClickAdd => repeated_action::add(session).boxed(),
            Self::DoubleClickSave => repeated_action::save(session).boxed(),
            Self::DoubleClickDelete => repeated_action::delete(session).boxed(),
            Self::LeaveNewRecord(exit) => cancel_saves::leave_new_record(session, exit).boxed(),
            Self::LeaveEditor(exit) => cancel_saves::leave_editor(session, exit).boxed(),
            Self::DeclineDeletion => cancel_saves::decline_deletion(session).boxed(),
            Self::RefusedEntry(invalid) => cancel_saves::refuse_entry(session, invalid).boxed(),
        }
    }

    /// For those of which several variants may find one cause.
    pub fn kind(self) -> Option<FindingKind> {
        match self {
            Self::Reload(_) | Self::ReloadView(_) => Some(FindingKind::StaleView),
            Self::Twins(_) | Self::Rearranged(..) => Some(FindingKind::WrongRow),
            _ => None,
        }
    }

    /// Its share of the actions.
    pub fn weight(self) -> usize {
        match self {
            Self::SecondTab | Self::EditorInSecondTab => 3,
            Self::Twins(_) | Self::Rearranged(..) | Self::ReloadView(_) | Self::TypedValues => 2,
            _ => 1,
        }
    }
}

/// The batch that goes on in the session that learnt the list, and those that get sessions of their own.
pub fn plan(session: &Session) -> (Batch, Vec<Batch>) {
    use Experiment::*;
    let list = &session.list;
    let controls = &list.controls;
    let batch = |zone, wanted: Vec<(bool, Experiment)>| Batch {
        zone,
        experiments: wanted.into_iter().filter(|(applies, _)| *applies).map(|(_, experiment)| experiment).collect(),
    };
    let has_number = list.form.as_ref().is_some_and(|form| form.has_number);
    if list.shape.is_none() {
        return (batch(None, vec![(has_number, RefusedEntry(Invalid::NegativeNumber))]), Vec::new());
    }
    let adds = list.form.is_some();
    let has_date = list.form.as_ref().is_some_and(|form| form.has_date);
    let takes_markup = list.form.as_ref().is_some_and(|form| {
        form.field.input_type() == "text"
            && form.field.field.as_ref().is_some_and(|it| it.max_length.is_none_or(|most| most >= 20))
    });
    let (keeps, edits, deletes) = (list.keeps_records, controls.edit.is_some(), controls.delete.is_some());
    let changes = [Change::Quick(0), Change::Rename, Change::Delete].into_iter().filter(|it| controls.offer(*it));
    let changes: Vec<Change> = changes.collect();

    let mut first = Vec::new();
    let reloaded = [Change::Quick(0), Change::Quick(1), Change::Quick(2), Change::Add, Change::Rename, Change::Delete];
    first.extend(reloaded.map(|it| (keeps && controls.offer(it) && (adds || it != Change::Add), Reload(it))));
    first.extend([
        (adds && list.is_stored && !keeps, ReloadNewRecord),
        (adds, TypedValues),
        (adds && edits, UntouchedEditor),
        (edits, LeaveEditor(Exit::Escape)),
        (edits, LeaveEditor(Exit::Cancel)),
        (deletes, DeclineDeletion),
        (edits, DoubleClickSave),
        (adds && list.form_has_button, DoubleClickAdd),
        (deletes, DoubleClickDelete),
        (adds && list.form_has_cancel, LeaveNewRecord(Exit::Cancel)),
        (adds && !list.is_beside_form, LeaveNewRecord(Exit::Escape)),
        (has_number, RefusedEntry(Invalid::NegativeNumber)),
        (adds, RefusedEntry(Invalid::BlankName)),
    ]);
    first.extend((0..list.views.len()).map(|which| (keeps, ReloadView(which))));

    // Rows that were there before are deleted only where they are a copy.
    let may_empty = list.first_rows == 0 || !session.app().policy.changes_shared_data(Author::Tool);
    let mut second = vec![(has_date, TypedValues), (has_date && edits, UntouchedEditor)];
    second
        .push((adds && keeps && deletes && may_empty && list.first_rows < lost_data::MAX_ROWS_EMPTIED, ReloadEmptied));
    second.push((takes_markup, Markup));
    second.extend(changes.iter().map(|change| (true, Twins(*change))));
    for which in 0..list.arrangements.min(MAX_ARRANGEMENTS) {
        // Deleting is the likeliest to go by a row's place, so it is tried under each.
        let tried = if which == 0 { &changes[..] } else { &changes[changes.len().saturating_sub(1)..] };
        second.extend(tried.iter().map(|change| (true, Rearranged(which, *change))));
    }
    let tabs = vec![(adds && keeps, SecondTab), (adds && keeps && edits, EditorInSecondTab)];
    (batch(session.zone, first), vec![batch(has_date.then_some(EAST), second), batch(None, tabs)])
}
