//! The other hosts that an app's pages and server functions may reach.

use std::collections::BTreeSet;

use crate::{AppLibrary, Result};

const ALLOWED_ORIGINS: &str = "allowed_origins";

impl AppLibrary<'_> {
    /// Those that the owner lets this one app reach.
    pub async fn allowed_origins(self, app: &str) -> Result<Vec<String>> {
        Ok(self.store.document(ALLOWED_ORIGINS, app).await?.unwrap_or_default())
    }

    /// The app's own, and the `configured` ones that every app may reach.
    pub async fn reachable_origins(self, app: &str, configured: &[String]) -> Result<Vec<String>> {
        Ok([&self.allowed_origins(app).await?, configured].concat())
    }

    /// Applies `change` to the list as it is stored now, while no other process can. If it fails, nothing changes.
    pub async fn change_origins<E>(
        self,
        app: &str,
        change: impl FnOnce(BTreeSet<String>) -> std::result::Result<BTreeSet<String>, E>,
    ) -> Result<std::result::Result<(), E>> {
        let apply = |stored: &mut Option<BTreeSet<String>>| {
            *stored = Some(change(stored.clone().unwrap_or_default())?).filter(|origins| !origins.is_empty());
            Ok(())
        };
        Ok(self.store.change_document(ALLOWED_ORIGINS, app, apply).await?)
    }
}
