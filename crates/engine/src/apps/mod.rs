//! The apps that exist: reading, comparing, restoring, forking and deleting.

pub mod shown_version;
pub mod stats;
pub mod version;

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use similar::TextDiff;
use utoipa::ToSchema;
use vibeproof_compile::{Build, BuildOptions};
use vibeproof_host::Site;
use vibeproof_source::{Draft, Files};
use vibeproof_store::{App, Manifest};

use crate::stored_data::RestorePlan;
use crate::{AppRequest, Engine, EngineError, Event, Result, Version, VersionBody};

pub(crate) const PACKAGE_FILES: [&str; 2] = ["package.json", "package-lock.json"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    pub path: String,
    /// Unified, without the two header lines. Empty for a file that is not text.
    pub diff: String,
}

/// What came of asking to restore a version.
pub enum Restore {
    Done(Box<App>),
    /// Nothing was changed, since the version would lose some of the person's data.
    Warning(String),
}

impl Engine {
    /// By its id, its path, or the request that made it.
    pub async fn app(&self, name: &str) -> Result<App> {
        let by_request = async || Ok::<_, EngineError>(self.store().app(&AppRequest::parse(name)?.path).await?);
        let found = match self.store().app(name).await? {
            None => by_request().await?,
            found => found,
        };
        found.ok_or_else(|| EngineError::NotFound(format!("app \"{}\"", name.replace(char::is_control, " "))))
    }

    pub async fn version(&self, app: &str, number: i64) -> Result<Version> {
        let found = self.store().version(app, number).await?;
        let (head, body) = found.ok_or_else(|| EngineError::NotFound(format!("version {number} of this app")))?;
        Ok(Version { head, body })
    }

    /// The version that the app shows.
    pub async fn shown(&self, app: &App) -> Result<Option<Version>> {
        self.version_if(&app.id, app.version).await
    }

    pub(crate) async fn version_if(&self, app: &str, number: Option<i64>) -> Result<Option<Version>> {
        let Some(number) = number else { return Ok(None) };
        self.version(app, number).await.map(Some)
    }

    pub async fn files(&self, manifest: &Manifest) -> Result<Files> {
        let mut files = Files::new();
        for (path, bytes) in self.store().files(manifest).await? {
            files.insert(&path, bytes).map_err(EngineError::input)?;
        }
        Ok(files)
    }

    pub(crate) async fn store_files<'a>(
        &self,
        app: &str,
        files: impl Iterator<Item = (&'a str, &'a Bytes)>,
    ) -> Result<Manifest> {
        let files: Vec<_> = files.map(borrowed).collect();
        Ok(self.store().put_files(app, files).await?)
    }

    /// The site as it was probed, each element tagged with its source line. None if the version does not build.
    pub async fn site(&self, version: &Version) -> Result<Option<Site>> {
        let Some(manifest) = &version.body.site else { return Ok(None) };
        Ok(Some(self.store().files(manifest).await?.into_iter().collect()))
    }

    /// The version built again without the tags, to be taken away.
    pub async fn build(&self, version: &Version) -> Result<Build> {
        self.build_with(version, BuildOptions::default()).await
    }

    pub(crate) async fn build_with(&self, version: &Version, options: BuildOptions) -> Result<Build> {
        let draft = self.files(&version.body.files).await?.into();
        self.build_draft(&version.head.app, draft, &version.body, options).await
    }

    pub(crate) async fn build_draft(
        &self,
        app: &str,
        mut draft: Draft,
        body: &VersionBody,
        options: BuildOptions,
    ) -> Result<Build> {
        let trust_package_json = !body.own_package_files.is_empty();
        if trust_package_json {
            // Whatever a model made of them, the user's own stand.
            PACKAGE_FILES.iter().for_each(|path| drop(draft.files.remove(path)));
            for (path, bytes) in self.store().files(&body.own_package_files).await? {
                draft.files.insert(&path, bytes).map_err(EngineError::input)?;
            }
        }
        let options = BuildOptions { title: Some(self.app(app).await?.title), trust_package_json, ..options };
        Ok(self.compiler().build(draft, &options).await?)
    }

    pub async fn diff(&self, from: &Version, to: &Version) -> Result<Vec<FileDiff>> {
        let (old, new) = (self.files(&from.body.files).await?, self.files(&to.body.files).await?);
        let paths: BTreeSet<&str> = old.paths().chain(new.paths()).collect();
        let changed = paths.into_iter().filter(|path| old.get(path) != new.get(path)).map(|path| {
            let diff = TextDiff::from_lines(old.text(path).unwrap_or_default(), new.text(path).unwrap_or_default());
            FileDiff { path: path.into(), diff: diff.unified_diff().to_string() }
        });
        Ok(changed.collect())
    }

    /// Shows an earlier version again. The later ones are kept. With `force`, a warning about data does not stop it.
    pub async fn restore(&self, app: &str, number: i64, force: bool) -> Result<Restore> {
        let app = self.idle_app(app).await?;
        let version = self.version(&app.id, number).await?;
        if version.body.site.is_none() {
            return Err(EngineError::input(format!("version {number} does not build, so it cannot be shown")));
        }
        let plan = Box::pin(RestorePlan::new(self, &app, &version)).await?;
        if let Some(warning) = plan.warning.clone().filter(|_| !force) {
            return Ok(Restore::Warning(warning));
        }
        // A run may have begun while the data was checked.
        self.idle_app(&app.id).await?;
        plan.apply(self.store(), &version).await?;
        self.store().show_version(&app.id, number).await?;
        Ok(Restore::Done(Box::new(self.app(&app.id).await?)))
    }

    /// A new app that starts from this version, with its spec and checks. With no `name`, one is made up.
    pub async fn fork(&self, app: &str, number: i64, name: Option<&str>) -> Result<App> {
        let original = self.app(app).await?;
        let mut version = self.version(&original.id, number).await?;
        let made_up = format!("{}-{:04x}", original.path, fastrand::u16(..));
        let request = AppRequest::parse(name.unwrap_or(&made_up))?;
        if self.store().app(&request.path).await?.is_some() {
            return Err(EngineError::input(format!("there is an app at {} already", request.path)));
        }
        let title = if name.is_some() { request.title } else { format!("{} (fork)", original.title) };
        let fork = self.add_app(&AppRequest { text: original.request, path: request.path, title }).await?;
        let hashes = version.blobs().map(|hash| (hash.clone(), hash.clone())).collect::<Manifest>();
        self.store_files(&fork.id, self.store().files(&hashes).await?.iter().map(named)).await?;
        version.head.label = format!("Forked from version {number} of {}", original.path);
        (version.head.app, version.head.run) = (fork.id.clone(), format!("fork-{}", fork.id));
        version.body.parent = None;
        version.save(self.store()).await?;
        self.store().show_version(&fork.id, version.head.number).await?;
        self.app(&fork.id).await
    }

    /// Deletes the app and everything that quotes it. The cost of its calls stays.
    pub async fn delete(&self, app: &str) -> Result<()> {
        let app = self.idle_app(app).await?;
        self.remove_relay_files(&app).await?;
        self.store().delete_app(&app.id).await?;
        self.forget_deleted_runs().await?;
        Ok(self.store().truncate_log().await?)
    }

    async fn remove_relay_files(&self, app: &App) -> Result<()> {
        let relay = self.0.models.relay();
        let waiting = relay.pending()?;
        for run in self.runs(&app.id, i64::MAX).await?.iter().filter(|run| !run.state.is_active()) {
            // The prompt for a lesson is sent after its run has ended, so no event names it.
            let lessons = waiting.iter().filter(|prompt| prompt.label == run.id);
            lessons.for_each(|prompt| relay.remove(&prompt.id, prompt.role));
            let mut events = std::pin::pin!(self.events(&run.id, 0));
            while let Some(stamped) = events.try_next().await? {
                if let Event::Relayed { id, role, .. } = stamped.event {
                    relay.remove(&id, role);
                }
            }
        }
        Ok(())
    }

    async fn idle_app(&self, name: &str) -> Result<App> {
        let app = self.app(name).await?;
        app.active_run.clone().map_or(Ok(app), |run| Err(EngineError::Busy { run }))
    }
}

fn borrowed<'a>((path, bytes): (&'a str, &'a Bytes)) -> (&'a str, &'a [u8]) {
    (path, bytes)
}

fn named<'a>((path, bytes): (&'a String, &'a Bytes)) -> (&'a str, &'a Bytes) {
    (path, bytes)
}
