//! `/realtime/v1`: changes of rows, broadcast and presence, over a WebSocket.

mod changes;
mod frame;
mod hub;
mod socket;

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures::future::BoxFuture;
use serde_json::{Value, json};

use self::hub::Event;
pub use self::hub::Hub;
use crate::{Backend, limits};

/// Put in a request's extensions, it is asked now and then whether that request's socket may stay open.
#[derive(Clone)]
pub struct Admission(pub Arc<dyn Fn() -> BoxFuture<'static, bool> + Send + Sync>);

pub fn router() -> Router {
    Router::new().route("/websocket", get(connect)).route("/api/broadcast", post(broadcast))
}

async fn connect(
    Extension(backend): Extension<Backend>,
    admission: Option<Extension<Admission>>,
    Query(query): Query<HashMap<String, String>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let as_lists = query.get("vsn").is_some_and(|version| version.starts_with('2'));
    let upgrade = upgrade.max_message_size(limits::REALTIME_MESSAGE_BYTES).read_buffer_size(8 << 10);
    upgrade.on_upgrade(move |socket| socket::serve(backend, socket, as_lists, admission.map(|Extension(it)| it)))
}

/// What `send` does on a channel that has not been joined.
async fn broadcast(Extension(backend): Extension<Backend>, Json(body): Json<Value>) -> StatusCode {
    for message in body["messages"].as_array().into_iter().flatten() {
        if message["private"] == true || message.to_string().len() > limits::REALTIME_MESSAGE_BYTES {
            return StatusCode::BAD_REQUEST;
        }
        let topic = format!("realtime:{}", message["topic"].as_str().unwrap_or_default());
        let payload = json!({ "type": "broadcast", "event": message["event"], "payload": message["payload"] });
        if hub::publish(backend.database().pool(), &Event::Broadcast { topic, sender: String::new(), payload })
            .await
            .is_err()
        {
            return StatusCode::SERVICE_UNAVAILABLE;
        }
    }
    StatusCode::ACCEPTED
}
