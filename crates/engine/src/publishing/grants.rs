//! What an owner gives an app's server functions: secrets, and hosts that they may reach.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use vibeproof_functions::{FunctionOwner, Grants, Outside, Secrets};
use vibeproof_store::Store;

use super::Publisher;
use super::visitor_errors::record;
use crate::backend::functions::{FunctionNeeds, Runner, function_runner};
use crate::{AppLibrary, EngineError, Result, Version};

const SECRETS: &str = "secrets";
const MOST_SECRETS: usize = 50;
const LONGEST_NAME: usize = 100;
const LONGEST_SECRET: usize = 16 << 10;

struct AppOwner {
    store: Store,
    compiler: vibeproof_compile::Compiler,
    app: String,
    /// Those that every app may reach.
    configured_origins: Vec<String>,
    /// Errors are kept only of a published version.
    live_version: Option<i64>,
}

impl AppOwner {
    fn apps(&self) -> AppLibrary<'_> {
        AppLibrary { store: &self.store, compiler: &self.compiler }
    }
}

#[async_trait]
impl FunctionOwner for AppOwner {
    async fn grants(&self) -> std::result::Result<Grants, String> {
        let secrets = async { Ok(self.store.document(SECRETS, &self.app).await?) };
        let origins = self.apps().reachable_origins(&self.app, &self.configured_origins);
        let (secrets, origins) = tokio::try_join!(secrets, origins).map_err(|_| "the app's settings cannot be read")?;
        Ok(Grants { secrets: Secrets(secrets.unwrap_or_default()), outside: Outside::Allowed(origins) })
    }

    async fn report(&self, function: &str, error: &str) {
        if let Some(version) = self.live_version {
            record(self.apps(), &self.app, version, &format!("supabase/functions/{function}: {error}")).await;
        }
    }
}

impl Publisher<'_> {
    pub(crate) async fn functions(self, version: &Version, is_live: bool) -> Result<Runner> {
        let files = self.function_files(version).await?;
        let owner = self.owner(version, is_live);
        Ok(function_runner(self.engine.compiler(), &files, Arc::new(owner)).await?.0)
    }

    fn owner(self, version: &Version, is_live: bool) -> AppOwner {
        let (store, configured_origins) =
            (self.engine.store().clone(), self.engine.settings().config.allowed_origins.clone());
        AppOwner {
            store,
            compiler: self.engine.compiler().clone(),
            app: version.head.app.clone(),
            configured_origins,
            live_version: is_live.then_some(version.head.number),
        }
    }

    pub(super) async fn function_files(self, version: &Version) -> Result<vibeproof_source::Files> {
        let mut manifest = version.body.files.clone();
        manifest.retain(|path, _| path.starts_with(vibeproof_compile::FUNCTIONS_FOLDER));
        self.engine.apps().files(&manifest).await
    }

    pub(super) async fn secrets(self, app: &str) -> Result<BTreeMap<String, String>> {
        Ok(self.engine.store().document(SECRETS, app).await?.unwrap_or_default())
    }

    /// A value of `None` removes the secret. If one is refused, none changes.
    pub async fn change_secrets(self, app: &str, changes: BTreeMap<String, Option<String>>) -> Result<()> {
        let change = |stored: &mut Option<BTreeMap<String, String>>| {
            let mut secrets = stored.clone().unwrap_or_default();
            for (name, value) in changes {
                let is_plain =
                    name.len() <= LONGEST_NAME && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                if name.is_empty() || !is_plain || name.starts_with("SUPABASE_") {
                    return Err(EngineError::input(
                        "a secret's name has letters, digits and _, and does not start with SUPABASE_",
                    ));
                }
                // A pasted key often comes with a line end.
                match value.as_deref().map(str::trim) {
                    Some(value) if (1..=LONGEST_SECRET).contains(&value.len()) => secrets.insert(name, value.into()),
                    Some(_) => return Err(EngineError::input("a secret needs a value, of 16 kB at most")),
                    None => secrets.remove(&name),
                };
            }
            if secrets.len() > MOST_SECRETS {
                return Err(EngineError::input(format!("an app has {MOST_SECRETS} secrets at most")));
            }
            *stored = Some(secrets);
            Ok(())
        };
        self.engine.store().change_document(SECRETS, &self.engine.apps().get(app).await?.id, change).await?
    }

    /// What the version's functions name and have not been given.
    pub(super) async fn unmet_needs(self, version: &Version) -> Result<FunctionNeeds> {
        let mut needs = FunctionNeeds::of(&self.function_files(version).await?);
        let Grants { secrets, outside } =
            self.owner(version, false).grants().await.map_err(EngineError::Unavailable)?;
        needs.secrets.retain(|name| !secrets.0.contains_key(name));
        needs.origins.retain(|origin| !matches!(&outside, Outside::Allowed(allowed) if allowed.contains(origin)));
        Ok(needs)
    }

    /// Notices of what will not work in the published app.
    pub(super) async fn missing_settings(self, version: &Version) -> Result<Vec<String>> {
        let FunctionNeeds { secrets, origins } = self.unmet_needs(version).await?;
        let secrets = secrets
            .into_iter()
            .map(|name| format!("The secret {name} is not set: do that under Settings in the studio"));
        let origins = origins
            .into_iter()
            .map(|origin| format!("Its functions cannot reach {origin} until you allow it under Settings"));
        let no_mail = "No SMTP server is set, so no mail is sent: addresses are not confirmed, and reset links wait in the live outbox";
        Ok(secrets
            .chain(origins)
            .chain((version.body.has_backend && self.engine.0.mailer.is_none()).then(|| no_mail.into()))
            .collect())
    }
}
