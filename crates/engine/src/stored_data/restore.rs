//! What becomes of people's data when another version is shown again.
//!
//! If that version cannot take over the data, the person is warned and the data is set aside. It comes back, with
//! the rows added meanwhile, when a version that can read it is restored.

use vibeproof_browser::{AppUnderTest, StorageState};
use vibeproof_store::{App, SavedStorage, StorageKind, StorageQuery, Store};

use super::crawl::Crawl;
use super::losses::Data;
use super::merge::{added_since, merge, texts};
use super::values::{Entries, parse};
use super::{VersionChange, Vocabulary, serve};
use crate::{Engine, EngineError, Result, Version};

#[derive(Default)]
pub struct RestorePlan {
    pub warning: Option<String>,
    /// The data as it is now.
    current: Option<SavedStorage>,
    /// A copy that was set aside, and the entries that the app is to have now that it comes back.
    returning: Option<(SavedStorage, Entries)>,
}

impl RestorePlan {
    pub async fn new(engine: &Engine, app: &App, target: &Version) -> Result<Self> {
        let current = engine.store().current_storage(&app.id).await?;
        let mut plan = Self { current, ..Self::default() };
        let Some(shown) = engine.apps().shown(app).await?.filter(|shown| shown.body.files != target.body.files) else {
            return Ok(plan);
        };
        // A version with a back end leaves this data alone, so it is as the last one without left it.
        let mut writer = Some(shown).filter(|_| !target.body.has_backend);
        while let Some(later) = writer.take_if(|version| version.body.has_backend) {
            writer = engine.apps().version_if(&app.id, later.body.parent).await?;
        }
        let Some(writer) = writer else { return Ok(plan) };
        match plan.check(engine, &writer, target).await {
            Err(EngineError::Browser(error)) => {
                let number = target.head.number;
                plan.warning =
                    Some(format!("Version {number} could not be tried on your data: {error}. A copy is kept."));
            }
            checked => checked?,
        }
        Ok(plan)
    }

    async fn check(&mut self, engine: &Engine, shown: &Version, target: &Version) -> Result<()> {
        let Some(current) = &self.current else { return Ok(()) };
        let Some(served) = serve(engine, target).await? else { return Ok(()) };
        let (trial, number) = (Trial { engine, target, subject: &served.subject }, target.head.number);
        for copy in engine.store().saved_storage(&target.head.app, StorageQuery::all(StorageKind::SetAside)).await? {
            if copy.version != number && !trial.can_read(&copy).await? {
                continue;
            }
            let merged = trial.merged(&copy.entries, &current.entries).await?;
            self.warning = merged.is_none().then(|| {
                format!(
                    "Version {number} brings back your earlier data, but cannot read what you have added since. That \
                     is kept, and comes back with version {}.",
                    shown.head.number
                )
            });
            let entries = merged.unwrap_or_else(|| copy.entries.clone());
            self.returning = Some((copy, entries));
            return Ok(());
        }
        if shown.body.files == target.body.files {
            return Ok(());
        }
        self.warning = trial.problem(shown, &current.entries).await?.map(|problem| {
            format!(
                "Version {number} cannot take over all of your data: {problem}. A copy is kept, and comes back when \
                 you restore version {}.",
                shown.head.number
            )
        });
        Ok(())
    }

    pub async fn apply(self, store: &Store, target: &Version) -> Result<()> {
        let Some(current) = self.current else { return Ok(()) };
        match self.warning {
            Some(_) => store.set_storage_kind(&current.id, StorageKind::SetAside).await?,
            None if self.returning.is_some() => store.set_storage_kind(&current.id, StorageKind::Pinned).await?,
            None => store.pin_storage(&current).await?,
        }
        if let Some((copy, entries)) = self.returning {
            let pending = store.save_storage(&target.head.app, target.head.number, entries).await?;
            store.set_storage_kind(&pending.id, StorageKind::Pending).await?;
            if copy.id != pending.id {
                store.set_storage_kind(&copy.id, StorageKind::Pinned).await?;
            }
        }
        Ok(())
    }
}

/// Tries the version that is to be restored on some data.
struct Trial<'a> {
    engine: &'a Engine,
    target: &'a Version,
    subject: &'a AppUnderTest,
}

impl Trial<'_> {
    async fn can_read(&self, copy: &SavedStorage) -> Result<bool> {
        match self.engine.apps().version(&self.target.head.app, copy.version).await {
            Err(EngineError::NotFound(_)) => Ok(false),
            writer => Ok(self.problem(&writer?, &copy.entries).await?.is_none()),
        }
    }

    /// The first thing that goes wrong on data that `reader` can read.
    async fn problem(&self, reader: &Version, entries: &Entries) -> Result<Option<String>> {
        let files = self.engine.apps().files(&self.target.body.files).await?;
        let Some(change) = VersionChange::new(self.engine, reader, self.subject, &files).await? else {
            return Ok(None);
        };
        let findings = Box::pin(change.findings(&change.stand_ins_for(entries))).await?;
        Ok(findings.first().map(|finding| match finding.kind {
            vibeproof_spec::FindingKind::LostData => finding.message.clone(),
            // Its message would quote stand-ins, which mean nothing to the person.
            _ => "it breaks on data that was saved in another shape".into(),
        }))
    }

    /// `earlier` with the rows added since, as the version converts them. None if it cannot show the two together.
    ///
    /// This runs on the real data. Nothing but the merged storage leaves it.
    async fn merged(&self, earlier: &Entries, current: &Entries) -> Result<Option<Entries>> {
        let added = added_since(earlier, current);
        if added.is_empty() {
            return Ok(Some(earlier.clone()));
        }
        let Some(converting) = self.crawl(&added).await? else { return Ok(None) };
        let merged = merge(earlier, &converting.first_view().readable());
        let Some(crawl) = self.crawl(&merged).await? else { return Ok(None) };

        let files = self.engine.apps().files(&self.target.body.files).await?;
        let vocabulary = Vocabulary::of(&[&files], &self.target.body.storage.local);
        let data = Data::new(earlier, &vocabulary);
        let save = data.after(crawl.first_view());
        let keeps_earlier = data.fields.iter().all(|field| data.missing(field, &save).is_empty());
        let has_words = |text: &String| text.contains(char::is_alphabetic) && !vocabulary.has(text);
        let words: Vec<String> = added.values().flat_map(|stored| texts(&parse(stored))).filter(has_words).collect();
        let shows_added = words.iter().any(|text| crawl.shows_text(text))
            || (words.is_empty() && crawl.looks_different_on(earlier).await?);
        Ok((keeps_earlier && shows_added).then_some(merged))
    }

    async fn crawl(&self, entries: &Entries) -> Result<Option<Crawl<'_>>> {
        let storage = StorageState { local: entries.clone(), ..StorageState::default() };
        Crawl::of(self.engine.browser(), &AppUnderTest { storage, ..self.subject.clone() }).await
    }
}
