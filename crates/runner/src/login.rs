//! What Setup leaves, and every later session starts from.

use std::sync::Arc;

use async_trait::async_trait;
use vibeproof_browser::{AppUnderTest, Author, BrowserError};

use crate::request::RequestState;
use crate::{AccessResult, Environment, Instance};

#[derive(Clone)]
pub(crate) struct Login<'a> {
    /// With the browser's storage and the saved values.
    pub app: AppUnderTest,
    pub requests: RequestState,
    base: &'a dyn Environment,
    /// Replaces `base` if Setup left data in its instance.
    pub fork: Option<Arc<dyn Environment>>,
}

impl<'a> Login<'a> {
    /// Before Setup.
    pub fn anonymous(base: &'a dyn Environment) -> Self {
        Self { app: base.app().by(Author::Tool), requests: RequestState::default(), base, fork: None }
    }

    fn current(&self) -> &dyn Environment {
        self.fork.as_deref().unwrap_or(self.base)
    }
}

#[async_trait]
impl Environment for Login<'_> {
    fn app(&self) -> &AppUnderTest {
        &self.app
    }

    async fn fresh(&self) -> Result<Box<dyn Instance>, BrowserError> {
        self.current().fresh().await
    }

    async fn signed_in(&self) -> Result<Vec<Arc<dyn Environment>>, BrowserError> {
        self.current().signed_in().await
    }

    fn access(&self) -> Option<AccessResult> {
        self.current().access()
    }
}
