//! Steps that reach the back end: an HTTP request and a database query.

use std::time::Duration;

use serde_json::Value;

/// `request: { method: POST, url: /api/tasks, json: { title: A }, expect: { status: 201 }, save: { id: /id } }`
#[derive(Clone, Debug, PartialEq)]
pub struct RequestStep {
    /// In capitals. `GET` unless written.
    pub method: String,
    /// A path from the app's origin, or a whole URL.
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Body>,
    pub expect: ExpectedResponse,
    /// Names and JSON pointers into the response. Later steps read each as `${saved.NAME}`.
    pub save: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// Written `json`.
    Json(Value),
    /// Written `body`.
    Text(String),
}

/// What a response must be like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExpectedResponse {
    pub status: Option<ExpectedStatus>,
    /// The body holds at least this: objects may have more keys.
    pub json: Option<Value>,
    /// Each header's value holds that text.
    pub headers: Vec<(String, String)>,
    /// The body holds this phrase.
    pub text: Option<String>,
    /// It arrives within this time.
    pub within: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedStatus {
    Exactly(u16),
    /// `4xx` is `Class(4)`.
    Class(u16),
}

impl ExpectedStatus {
    pub fn matches(self, code: u16) -> bool {
        match self {
            Self::Exactly(wanted) => code == wanted,
            Self::Class(class) => code / 100 == class,
        }
    }
}

/// `query: { sql: select title from tasks where id = $1, params: [7], rows: 1, row: { title: A } }`
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// Never holds a variable: those go in `params`, so that they stay values.
    pub sql: String,
    pub params: Vec<String>,
    /// That many rows come back.
    pub rows: Option<u32>,
    /// The first column of the first row is exactly this, as text.
    pub value: Option<String>,
    /// Some row has these columns with exactly these values, as text.
    pub row: Vec<(String, String)>,
}
