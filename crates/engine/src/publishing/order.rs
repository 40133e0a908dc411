//! What an owner asks of publishing, and what they are told.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{EngineError, Result};

const SHORTEST_PASSWORD: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The servers of this data folder or database.
    #[default]
    Server,
    /// The Vibeproof that the settings name as the remote.
    Remote,
    /// Netlify, with hosted Supabase for a back end.
    Netlify,
}

impl std::str::FromStr for Target {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> std::result::Result<Self, Self::Err> {
        Self::deserialize(serde::de::IntoDeserializer::into_deserializer(word))
    }
}

/// It has no `Debug`, since it holds a password.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PublishOrder {
    pub to: Target,
    /// By default, the one that the app shows.
    pub version: Option<i64>,
    /// A host name of the owner's own. It stays until another is given, or empty text.
    pub domain: Option<String>,
    /// Needed the first time that an app with a back end is published.
    pub owner: Option<OwnerAccount>,
    /// The first time, takes along what people entered in the preview.
    pub with_preview_data: bool,
    /// The first time, starts from this backup.
    #[serde(skip)]
    pub backup: Option<PathBuf>,
    /// Publishes a version that is not verified.
    pub insist: bool,
    /// Runs migrations that lose live data and do not say so.
    pub allow_loss: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnerAccount {
    pub email: String,
    pub password: String,
    #[serde(default)]
    pub name: String,
}

impl PublishOrder {
    /// With a clean address, and a name.
    pub(super) fn required_owner(&self) -> Result<OwnerAccount> {
        let needed =
            "give the owner's email and password: that account is made first, so that no stranger becomes the admin";
        let OwnerAccount { email, password, name } = self.owner.clone().ok_or_else(|| EngineError::input(needed))?;
        let email = email.trim().to_lowercase();
        let address: lettre::Address =
            email.parse().map_err(|_| EngineError::input("the owner's email is not an address"))?;
        if password.chars().count() < SHORTEST_PASSWORD {
            return Err(EngineError::input(format!(
                "the owner's password needs {SHORTEST_PASSWORD} characters or more"
            )));
        }
        let name = if name.trim().is_empty() { address.user() } else { name.trim() }.to_owned();
        Ok(OwnerAccount { email, password, name })
    }

    pub(super) fn brings_data(&self) -> bool {
        self.with_preview_data || self.backup.is_some()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Published {
    pub app: String,
    /// The live version. None once it is unpublished.
    pub version: Option<i64>,
    /// Empty until the server that knows its own names has filled it in.
    pub url: String,
    pub domain: Option<String>,
    pub notices: Vec<String>,
    /// What the read-only checks of a hosted address found.
    pub failures: Vec<String>,
}
