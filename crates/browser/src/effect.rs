//! What a page does besides changing its own content.

use serde::{Deserialize, Serialize};

/// Something that a page did, or tried to do, that does not show in its content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "effect", rename_all = "snake_case")]
pub enum Effect {
    /// `alert`, `confirm` or `prompt`.
    Dialog {
        message: String,
    },
    Download {
        name: String,
    },
    Sound,
    Clipboard {
        text: String,
    },
    /// It asked for a file to be chosen.
    FileChooser,
    /// It opened another window. That becomes a tab in a session, and is otherwise left empty.
    Popup {
        url: String,
    },
    /// It called on the browser: `print`, `share`, `requestFullscreen`, geolocation and the like.
    Platform {
        name: String,
    },
    /// It called an API, or posted a form.
    Request {
        method: String,
        url: String,
    },
    /// A write was kept from the server. The page is left waiting for the answer.
    HeldWrite {
        method: String,
        url: String,
    },
    /// It was kept from navigating off its origin, or it opened a `mailto:` or similar link.
    Departure {
        url: String,
    },
    /// A generated app was denied another address. That is our doing, and not a fault of the app.
    Blocked {
        url: String,
    },
    /// A request got a status of 400 or more, or no answer at all (`status` is then `None`).
    FailedRequest {
        url: String,
        status: Option<u16>,
    },
    ConsoleError {
        message: String,
    },
}

impl Effect {
    /// The part that the page chose.
    pub(crate) fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Dialog { message } | Self::ConsoleError { message } => Some(message),
            Self::Download { name: text } | Self::Clipboard { text } => Some(text),
            Self::Popup { url } | Self::Departure { url } | Self::Blocked { url } => Some(url),
            Self::Request { url, .. } | Self::HeldWrite { url, .. } | Self::FailedRequest { url, .. } => Some(url),
            Self::Sound | Self::FileChooser | Self::Platform { .. } => None,
        }
    }
}

impl std::fmt::Display for Effect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Dialog { message } => write!(f, "a dialog said {message:?}"),
            Self::Download { name } => write!(f, "the file {name:?} was downloaded"),
            Self::Sound => write!(f, "a sound was played"),
            Self::Clipboard { text } => write!(f, "{text:?} was copied to the clipboard"),
            Self::FileChooser => write!(f, "a file chooser was opened"),
            Self::Popup { url } => write!(f, "a new window was opened for {url}"),
            Self::Platform { name } => write!(f, "the page called {name}"),
            Self::Request { method, url } => write!(f, "the page sent {method} {url}"),
            Self::HeldWrite { method, url } => write!(f, "the write {method} {url} was held back"),
            Self::Departure { url } => write!(f, "the page tried to leave for {url}"),
            Self::Blocked { url } => write!(f, "the sandbox blocked {url}"),
            Self::FailedRequest { url, status: Some(status) } => write!(f, "{url} answered {status}"),
            Self::FailedRequest { url, status: None } => write!(f, "{url} did not answer"),
            Self::ConsoleError { message } => write!(f, "the console logged the error {message:?}"),
        }
    }
}
