//! Where sessions get their instances of the app.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use url::Url;
use vibeproof_browser::{AppUnderTest, BrowserError};

use crate::AccessResult;

/// The app under test, as a source of instances. Two instances need not share an origin.
#[async_trait]
pub trait Environment: Send + Sync {
    /// The settings of every page. Its URL stands for the app in reports, whichever instance a page ran on.
    fn app(&self) -> &AppUnderTest;

    /// An instance for one session. It lives until it is dropped.
    async fn fresh(&self) -> Result<Box<dyn Instance>, BrowserError>;

    /// The same app with a new account signed in, for each that it can make. There are none after Setup.
    async fn signed_in(&self) -> Result<Vec<Arc<dyn Environment>>, BrowserError> {
        Ok(Vec::new())
    }

    /// What strangers could do to the data of the instances that have finished. `None` if there is no back end to try.
    fn access(&self) -> Option<AccessResult> {
        None
    }
}

/// A request by which a page changed an instance's data.
#[derive(Clone, Debug)]
pub struct SavedWrite {
    /// The method and what it wrote to, as in `POST /rest/v1/notes`.
    pub name: String,
    pub body: String,
}

/// A mail in an instance's outbox.
#[derive(Clone, Debug)]
pub struct SentMail {
    pub to: String,
    /// Its subject and its body.
    pub text: String,
}

/// One running copy of the app.
#[async_trait]
pub trait Instance: Send + Sync {
    fn url(&self) -> &Url;

    /// Called with the time on the page's clock, before the page loads and before each step.
    async fn set_time(&self, _now: SystemTime) -> Result<(), BrowserError> {
        Ok(())
    }

    /// The writes since the last call. Only an instance that can refuse them tells of any.
    fn take_writes(&self) -> Vec<SavedWrite> {
        Vec::new()
    }

    /// From now on, just the writes of these names are refused.
    fn refuse_writes(&self, _names: Vec<String>) {}

    /// Oldest first. `None` if its mail cannot be read.
    async fn mail(&self) -> Result<Option<Vec<SentMail>>, BrowserError> {
        Ok(None)
    }

    /// Called after the last step. An instance whose session is abandoned or only replays steps is just dropped.
    async fn finish(&self) -> Result<(), BrowserError> {
        Ok(())
    }

    /// An environment whose instances start with the data that this one has now. `None` if it has no data of its own.
    async fn fork(&self) -> Result<Option<Arc<dyn Environment>>, BrowserError> {
        Ok(None)
    }
}

/// An app at one address: a static site, whose data is all in the browser, or somebody's server.
#[async_trait]
impl Environment for AppUnderTest {
    fn app(&self) -> &AppUnderTest {
        self
    }

    async fn fresh(&self) -> Result<Box<dyn Instance>, BrowserError> {
        Ok(Box::new(self.url.clone()))
    }
}

impl Instance for Url {
    fn url(&self) -> &Url {
        self
    }
}

/// Restores the data of a server that all sessions share.
#[async_trait]
pub trait Reset: Send + Sync {
    /// The error is a message for the user.
    async fn reset(&self) -> Result<(), String>;
}
