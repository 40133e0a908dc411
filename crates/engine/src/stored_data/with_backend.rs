//! What a version with a back end owes to data that an earlier one stored in the browser.
//!
//! It need not show that data, since it now reads the database. It must run on it, and leave it where it is.

use vibeproof_browser::{AppUnderTest, Browser, StorageState};
use vibeproof_evaluate::Checks;
use vibeproof_runner::Environment;
use vibeproof_spec::{Finding, FindingKind, Severity};

use super::crawl::first_load;
use super::losses::Data;
use super::values::Entries;
use super::{Vocabulary, errors, not_among};
use crate::builder::serving::serve_version;
use crate::run::context::RunContext;
use crate::{Engine, Result, Version};

pub const ADVICE: &str = "This happens only on data that the previous version stored in the browser. Leave its keys as \
    they are. Read them with `useStored`, and offer a signed-in person a button that copies them into their account. \
    Never remove or overwrite them unless that person asks.";

/// Whether supabase-js keeps a session under that key, which is not the app's data.
pub fn is_session(key: &str) -> bool {
    key.starts_with("sb-") && key.contains("-auth-token")
}

/// What `new` does wrong on these entries, and `old` did not.
pub async fn findings(
    ctx: &RunContext,
    (old, new): (&Version, &dyn Environment),
    entries: &Entries,
    vocabulary: &Vocabulary,
) -> Result<Vec<Finding>> {
    let (browser, data) = (ctx.engine.browser(), Data::new(entries, vocabulary));
    let found = on_entries(browser, new, entries, &data).await?;
    if found.is_empty() {
        return Ok(found);
    }
    let Ok(old) = serve_version(ctx, old, &Checks::default()).await? else { return Ok(Vec::new()) };
    Ok(not_among(found, &on_entries(browser, &*old, entries, &data).await?))
}

/// As a visitor, and signed in.
async fn on_entries(
    browser: &Browser,
    app: &dyn Environment,
    entries: &Entries,
    data: &Data<'_>,
) -> Result<Vec<Finding>> {
    let (accounts, mut findings) = (app.signed_in().await?, Vec::new());
    for environment in [app].into_iter().chain(accounts.first().map(|account| &**account)) {
        let (instance, settings) = (environment.fresh().await?, environment.app());
        let local = settings.storage.local.clone().into_iter().chain(entries.clone()).collect();
        let storage = StorageState { local, ..StorageState::default() };
        let subject = AppUnderTest { url: instance.url().clone(), storage, ..settings.clone() };
        let mut found = errors(browser, &subject).await?;
        if let Some(view) = first_load(browser, &subject).await? {
            let save = data.after(&view);
            let erased =
                data.fields.iter().filter(|field| data.missing(field, &save).iter().any(|it| data.is_distinctive(it)));
            found.extend(erased.map(|field| {
                let message = format!("loading the app erases {} from the browser's storage", field.path);
                Finding::new(FindingKind::LostData, Severity::Error, message, Vec::new())
            }));
        }
        findings.extend(not_among(found, &findings));
    }
    Ok(findings)
}

/// What the owner is told when `new` takes the place of `old`, if that gives a back end to an app that stored data.
pub async fn notice_of_first_backend(
    engine: &Engine,
    old: Option<&Version>,
    new: &Version,
) -> Result<Option<&'static str>> {
    let Some(old) = old.filter(|old| !old.body.has_backend && new.body.has_backend) else { return Ok(None) };
    let has_data = !old.body.storage.local.is_empty() || engine.store().current_storage(&old.head.app).await?.is_some();
    Ok(has_data.then_some(
        "The app now keeps its data in a database. What was saved in a browser before stays in that browser, and is not \
         moved unless the app offers to. Restoring the earlier version shows it again",
    ))
}
