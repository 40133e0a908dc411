//! Following, stopping, resuming and reviewing runs.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{BoxError, Json};
use futures::future::ready;
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use vibeproof_engine::{Event, Job, Review, ReviewAnswer, RunOutcome, Submitted};
use vibeproof_store::{Run, Stamped};

use super::ApiResult;
use super::extract::{Body, Path, Query};
use crate::problem::Problem;
use crate::provenance::header;
use crate::studio::Studio;

/// A run, with its outcome once it has one.
#[utoipa::path(get, path = "/api/runs/{run}", responses((status = OK, body = Run<Job, RunOutcome>)))]
pub async fn read_run(State(studio): State<Studio>, Path(run): Path<String>) -> ApiResult<Run<Job, RunOutcome>> {
    Ok(Json(studio.engine.runs().get(&run).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventsQuery {
    /// The last `seq` seen. A `Last-Event-ID` header overrules it.
    after: Option<i64>,
    /// `false` leaves out the text of replies.
    text: Option<bool>,
}

/// The run's events, past and then live, as server-sent events. The stream closes when the run ends.
#[utoipa::path(
    get,
    path = "/api/runs/{run}/events",
    params(EventsQuery),
    responses(
        (status = OK, content_type = "text/event-stream", body = Stamped<Event>, description = "The `data` of each event"),
        (status = NO_CONTENT, description = "The run has ended, and there are no later events"),
    ),
)]
pub async fn follow_run(
    State(studio): State<Studio>,
    Path(run): Path<String>,
    Query(following): Query<EventsQuery>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let reconnected_at = header(&headers, "last-event-id").and_then(|seq| seq.parse().ok());
    let (after, with_text) = (reconnected_at.or(following.after).unwrap_or(0), following.text.unwrap_or(true));
    if !studio.engine.runs().get(&run).await?.state.is_active() && studio.engine.store().last_seq(&run).await? <= after
    {
        // This is what tells an EventSource not to connect again.
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let events = (studio.engine.runs().events(&run, after))
        .try_filter(move |stamped| ready(with_text || !matches!(stamped.event, Event::Text { .. })))
        .map(|stamped| -> Result<_, BoxError> {
            let stamped = stamped?;
            Ok(sse::Event::default().id(stamped.seq.to_string()).json_data(&stamped)?)
        });
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

/// Asks a run to stop. The best version so far is kept.
#[utoipa::path(post, path = "/api/runs/{run}/stop", responses((status = ACCEPTED)))]
pub async fn stop_run(State(studio): State<Studio>, Path(run): Path<String>) -> Result<StatusCode, Problem> {
    studio.engine.worker().stop(&run).await?;
    Ok(StatusCode::ACCEPTED)
}

/// Resumes a run that was stopped, capped or failed, without paying again for what it has.
#[utoipa::path(post, path = "/api/runs/{run}/resume", responses((status = OK, body = Submitted)))]
pub async fn resume_run(State(studio): State<Studio>, Path(run): Path<String>) -> ApiResult<Submitted> {
    studio.submit(studio.engine.submitter().resume(&run)).await.map(Json)
}

/// Agrees to the `question` of a run that awaits confirmation. The run goes on with the plan that it has.
#[utoipa::path(post, path = "/api/runs/{run}/confirm", responses((status = OK, body = Submitted)))]
pub async fn confirm_run(State(studio): State<Studio>, Path(run): Path<String>) -> ApiResult<Submitted> {
    studio.submit(studio.engine.submitter().confirm(&run)).await.map(Json)
}

/// Approves a run that awaits review, or comments on it, which starts an edit.
#[utoipa::path(post, path = "/api/runs/{run}/review", request_body = Review, responses((status = OK, body = Submitted)))]
pub async fn review_run(
    State(studio): State<Studio>,
    Path(run): Path<String>,
    Body(review): Body<Review>,
) -> ApiResult<Submitted> {
    let answer = studio.engine.submitter().review(&run, &review);
    // An approval starts no new work, so the hourly limit does not count it.
    Ok(Json(if review.answer == ReviewAnswer::Approve { answer.await? } else { studio.submit(answer).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OverruleOrder {
    /// Of the outcome's `decisions` and `proposals`, such as `C3` or `FR-002`.
    ids: Vec<String>,
}

/// Reverses an edit's decisions on old checks, or accepts its proposals, and checks the edit again.
#[utoipa::path(post, path = "/api/runs/{run}/overrule", request_body = OverruleOrder, responses((status = OK, body = Submitted)))]
pub async fn overrule_run(
    State(studio): State<Studio>,
    Path(run): Path<String>,
    Body(order): Body<OverruleOrder>,
) -> ApiResult<Submitted> {
    studio.submit(studio.engine.submitter().overrule(&run, &order.ids)).await.map(Json)
}
