//! The relay: prompts that wait for a person or an agent to be the model.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_model::{PendingPrompt, Relay, Role};

use super::ApiResult;
use super::extract::{Body, Path};
use super::versions::inert_type;
use crate::problem::Problem;
use crate::studio::Studio;

#[derive(Serialize, ToSchema)]
pub struct WaitingPrompt {
    id: String,
    run: String,
    #[schema(value_type = String)]
    role: Role,
    /// What it is about, where several wait at the same time.
    topic: Option<String>,
    /// How many pictures go with it.
    images: usize,
}

impl From<PendingPrompt> for WaitingPrompt {
    fn from(prompt: PendingPrompt) -> Self {
        Self { id: prompt.id, run: prompt.label, role: prompt.role, topic: prompt.topic, images: prompt.images.len() }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RelayText {
    text: String,
}

/// The relay is a folder, so its work is kept off the threads that answer requests.
async fn with_relay<T: Send + 'static>(
    studio: &Studio,
    work: impl FnOnce(&Relay) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let models = studio.engine.models()?;
    tokio::task::spawn_blocking(move || work(models.relay())).await.map_err(Problem::ours)?
}

/// The prompts that wait for a reply, oldest first.
#[utoipa::path(get, path = "/api/relay", responses((status = OK, body = Vec<WaitingPrompt>)))]
pub async fn list_prompts(State(studio): State<Studio>) -> ApiResult<Vec<WaitingPrompt>> {
    with_relay(&studio, |relay| Ok(Json(relay.pending()?.into_iter().map(WaitingPrompt::from).collect()))).await
}

/// A prompt, as self-contained Markdown.
#[utoipa::path(get, path = "/api/relay/{id}", responses((status = OK, body = RelayText)))]
pub async fn read_prompt(State(studio): State<Studio>, Path(id): Path<String>) -> ApiResult<RelayText> {
    with_relay(&studio, move |relay| Ok(Json(RelayText { text: relay.read(&id)? }))).await
}

/// One of a prompt's pictures, counted from 0.
#[utoipa::path(get, path = "/api/relay/{id}/images/{index}", responses((status = OK, content_type = "image/*")))]
pub async fn read_prompt_image(
    State(studio): State<Studio>,
    Path((id, index)): Path<(String, usize)>,
) -> Result<impl IntoResponse, Problem> {
    let prompt = with_relay(&studio, move |relay| Ok(relay.find(&id)?)).await?;
    let bytes = tokio::fs::read(prompt.images.get(index).ok_or_else(|| Problem::not_found("such picture"))?).await?;
    Ok(([(CONTENT_TYPE, inert_type(&bytes))], bytes))
}

/// Gives the model's whole reply to a prompt.
#[utoipa::path(post, path = "/api/relay/{id}", request_body = RelayText, responses((status = NO_CONTENT)))]
pub async fn answer_prompt(
    State(studio): State<Studio>,
    Path(id): Path<String>,
    Body(reply): Body<RelayText>,
) -> Result<StatusCode, Problem> {
    with_relay(&studio, move |relay| Ok(relay.answer(&id, &reply.text)?)).await?;
    Ok(StatusCode::NO_CONTENT)
}
