//! The examples for API mode: one small service, written with four degrees of care.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Care {
    Broken,
    Careless,
    Nearly,
    Sound,
}

struct Shelf {
    care: Care,
    last_id: u64,
    bookmarks: BTreeMap<u64, Value>,
}

type Shared = State<Arc<Mutex<Shelf>>>;

pub(super) fn router(care: Care) -> Router {
    let shelf = Arc::new(Mutex::new(Shelf { care, last_id: 0, bookmarks: BTreeMap::new() }));
    let routes = Router::new().route("/bookmarks", get(list).post(create));
    routes.route("/bookmarks/{id}", get(one).patch(one).delete(one)).with_state(shelf)
}

fn refuse(care: Care, status: StatusCode, why: &str) -> Response {
    match care {
        Care::Broken => (StatusCode::INTERNAL_SERVER_ERROR, "Internal Server Error").into_response(),
        _ => (status, Json(json!({ "error": why }))).into_response(),
    }
}

async fn list(State(shelf): Shared) -> Json<Value> {
    Json(shelf.lock().await.bookmarks.values().cloned().collect())
}

async fn create(State(shelf): Shared, body: String) -> Response {
    let mut shelf = shelf.lock().await;
    let (care, body) = (shelf.care, serde_json::from_str::<Value>(&body).unwrap_or_default());
    let (title, url) = (body["title"].as_str().unwrap_or_default(), body["url"].as_str().unwrap_or_default());
    if care != Care::Careless {
        let longest = if care == Care::Nearly { 41 } else { 40 };
        if !(1..=longest).contains(&title.chars().count()) {
            return refuse(care, StatusCode::BAD_REQUEST, "a title has 1 to 40 characters");
        }
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return refuse(care, StatusCode::BAD_REQUEST, "a url starts with http:// or https://");
        }
        if shelf.bookmarks.values().any(|bookmark| bookmark["url"] == url) {
            return refuse(care, StatusCode::CONFLICT, "that url is already saved");
        }
    }
    shelf.last_id += 1;
    let id = shelf.last_id;
    let mut bookmark = json!({ "id": id, "title": title, "url": url });
    if care != Care::Broken {
        bookmark["read"] = false.into();
    }
    shelf.bookmarks.insert(id, bookmark.clone());
    (StatusCode::CREATED, Json(bookmark)).into_response()
}

async fn one(State(shelf): Shared, method: Method, Path(id): Path<String>, body: String) -> Response {
    let mut shelf = shelf.lock().await;
    let (care, id) = (shelf.care, id.parse().unwrap_or(0));
    let Some(mut bookmark) = shelf.bookmarks.get(&id).cloned() else {
        return match (care, method) {
            (Care::Nearly, Method::DELETE) => StatusCode::NO_CONTENT.into_response(),
            _ => refuse(care, StatusCode::NOT_FOUND, "there is no such bookmark"),
        };
    };
    if method == Method::DELETE {
        if care != Care::Broken {
            shelf.bookmarks.remove(&id);
        }
        return StatusCode::NO_CONTENT.into_response();
    }
    if method == Method::PATCH {
        let Some(read) = serde_json::from_str::<Value>(&body).unwrap_or_default()["read"].as_bool() else {
            return refuse(care, StatusCode::BAD_REQUEST, "read is true or false");
        };
        bookmark["read"] = read.into();
        if care >= Care::Nearly {
            shelf.bookmarks.insert(id, bookmark.clone());
        }
    }
    Json(bookmark).into_response()
}
