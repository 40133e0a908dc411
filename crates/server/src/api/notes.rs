//! The notes that earlier faults taught, and the statistics.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vibeproof_engine::Stats;
use vibeproof_memory::{Arm, Lesson, ManualStatus, Note, Scope, Status};

use super::ApiResult;
use super::extract::{Body, Path, Query};
use crate::problem::Problem;
use crate::studio::Studio;

#[derive(Serialize, ToSchema)]
pub struct NoteSummary {
    id: String,
    /// As a prompt shows it.
    text: String,
    /// `PINNED`, `ACTIVE`, `CANDIDATE`, `DEPRECATED` or `RETIRED`.
    #[schema(value_type = String)]
    status: Status,
    /// The fault that taught it. A note that a person wrote has none.
    fault: Option<String>,
    /// How many runs have had that fault.
    seen: u32,
    /// It came with Vibeproof.
    starter: bool,
    trials: Vec<NoteTrial>,
}

/// The runs of one generating model in which a note applied.
#[derive(Serialize, ToSchema)]
pub struct NoteTrial {
    model: String,
    confidence: f64,
    helps: u32,
    fails: u32,
    /// `runs`, and how many of them had the note's own fault (`faults`) or any (`failures`).
    #[schema(value_type = HashMap<String, u32>)]
    applied: Arm,
    #[schema(value_type = HashMap<String, u32>)]
    withheld: Arm,
    /// Why the note is deprecated, if it is.
    objection: Option<&'static str>,
}

impl From<Note> for NoteSummary {
    fn from(note: Note) -> Self {
        let trials = note.evidence.iter().map(|(model, evidence)| NoteTrial {
            model: model.clone(),
            confidence: evidence.confidence(),
            helps: evidence.helps,
            fails: evidence.fails,
            applied: evidence.applied(),
            withheld: evidence.withheld(),
            objection: evidence.objection(),
        });
        let (trials, fault) = (trials.collect(), note.signature.as_ref().map(ToString::to_string));
        let (text, status) = (note.text(), note.status());
        Self { text, status, fault, seen: note.seen, starter: note.starter, trials, id: note.id }
    }
}

/// Every note, the most trusted first.
#[utoipa::path(get, path = "/api/notes", responses((status = OK, body = Vec<NoteSummary>)))]
pub async fn list_notes(State(studio): State<Studio>) -> ApiResult<Vec<NoteSummary>> {
    let mut notes: Vec<_> = studio.engine.notes().all().await?.into_iter().map(NoteSummary::from).collect();
    notes.sort_by_key(|note| (note.status, std::cmp::Reverse(note.seen)));
    Ok(Json(notes))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    /// The situation, which reads on from "When".
    trigger: String,
    lesson: String,
}

/// Adds a note that applies to every request. It goes on trial like any other.
#[utoipa::path(post, path = "/api/notes", request_body = NewNote, responses((status = OK, body = NoteSummary)))]
pub async fn write_note(State(studio): State<Studio>, Body(new): Body<NewNote>) -> ApiResult<NoteSummary> {
    let note = Note::written(Lesson::new(&new.trigger, &new.lesson).map_err(Problem::input)?, Scope::default());
    if !studio.engine.notes().add(&note).await? {
        return Err(Problem::new(StatusCode::CONFLICT, "there is a note with these words already"));
    }
    Ok(Json(note.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "hold", rename_all = "snake_case")]
pub enum Ruling {
    Pinned,
    Retired,
    /// The evidence decides.
    None,
}

/// Overrules the evidence for a note, or stops doing so.
#[utoipa::path(patch, path = "/api/notes/{id}", request_body = Ruling, responses((status = OK, body = NoteSummary)))]
pub async fn hold_note(
    State(studio): State<Studio>,
    Path(id): Path<String>,
    Body(ruling): Body<Ruling>,
) -> ApiResult<NoteSummary> {
    let hold = match ruling {
        Ruling::Pinned => Some(ManualStatus::Pinned),
        Ruling::Retired => Some(ManualStatus::Retired { reason: "retired in the studio".into() }),
        Ruling::None => None,
    };
    Ok(Json(studio.engine.notes().change(&id, |note| note.hold = hold).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// By default, all time.
    days: Option<u32>,
}

/// Success, cost and time over many runs.
#[utoipa::path(get, path = "/api/stats", params(Period), responses((status = OK, body = Stats)))]
pub async fn read_stats(State(studio): State<Studio>, Query(period): Query<Period>) -> ApiResult<Stats> {
    Ok(Json(studio.engine.runs().stats(period.days).await?))
}
