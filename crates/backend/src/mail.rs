//! The mail that an app's back end has written, such as a link to reset a password.

use crate::{Backend, Result};

#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Mail {
    pub recipient: String,
    pub subject: String,
    pub body: String,
}

impl Backend {
    /// Empties the outbox.
    pub async fn take_mail(&self) -> Result<Vec<Mail>> {
        Ok(sqlx::query_as("delete from vibeproof.outbox returning *").fetch_all(self.database().pool()).await?)
    }
}
