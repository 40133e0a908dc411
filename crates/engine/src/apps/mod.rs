//! Stored apps and their versions.

pub mod api_version;
mod origins;
pub mod shown_version;
pub mod version;

use std::collections::BTreeSet;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use similar::TextDiff;
use utoipa::ToSchema;
use vibeproof_compile::{Build, BuildOptions, Compiler};
use vibeproof_host::Site;
use vibeproof_source::{Draft, Files};
use vibeproof_store::{App, Manifest, NewApp, Store};

use crate::{AppRequest, Ending, EngineError, Result, RunOutcome, Version, VersionBody};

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

/// Reads, builds, compares and forks stored apps and their versions.
#[derive(Clone, Copy)]
pub struct AppLibrary<'a> {
    pub(crate) store: &'a Store,
    pub(crate) compiler: &'a Compiler,
}

impl AppLibrary<'_> {
    /// By its id, its path, or the request that made it.
    pub async fn get(self, name: &str) -> Result<App> {
        let by_request = async || Ok::<_, EngineError>(self.store.app(&AppRequest::parse(name)?.path).await?);
        let found = match self.store.app(name).await? {
            None => by_request().await?,
            found => found,
        };
        found.ok_or_else(|| EngineError::NotFound(format!("app \"{}\"", name.replace(char::is_control, " "))))
    }

    pub async fn version(self, app: &str, number: i64) -> Result<Version> {
        let found = self.store.version(app, number).await?;
        let (head, body) = found.ok_or_else(|| EngineError::NotFound(format!("version {number} of this app")))?;
        Ok(Version { head, body })
    }

    /// The version that the app shows.
    pub async fn shown(self, app: &App) -> Result<Option<Version>> {
        self.version_if(&app.id, app.version).await
    }

    pub(crate) async fn version_if(self, app: &str, number: Option<i64>) -> Result<Option<Version>> {
        let Some(number) = number else { return Ok(None) };
        self.version(app, number).await.map(Some)
    }

    pub async fn files(self, manifest: &Manifest) -> Result<Files> {
        let mut files = Files::new();
        for (path, bytes) in self.store.files(manifest).await? {
            files.insert(&path, bytes).map_err(EngineError::input)?;
        }
        Ok(files)
    }

    pub(crate) async fn store_files<'a>(
        self,
        app: &str,
        files: impl Iterator<Item = (&'a str, &'a Bytes)>,
    ) -> Result<Manifest> {
        let files: Vec<_> = files.map(borrowed).collect();
        Ok(self.store.put_files(app, files).await?)
    }

    /// The site as it was probed, each element tagged with its source line. None if the version does not build.
    pub async fn site(self, version: &Version) -> Result<Option<Site>> {
        let Some(manifest) = &version.body.site else { return Ok(None) };
        Ok(Some(self.store.files(manifest).await?.into_iter().collect()))
    }

    /// The version rebuilt without source tags, for export.
    pub async fn build(self, version: &Version) -> Result<Build> {
        self.build_with(version, BuildOptions::default()).await
    }

    pub(crate) async fn build_with(self, version: &Version, options: BuildOptions) -> Result<Build> {
        let draft = self.files(&version.body.files).await?.into();
        self.build_draft(&version.head.app, draft, &version.body, options).await
    }

    pub(crate) async fn build_draft(
        self,
        app: &str,
        mut draft: Draft,
        body: &VersionBody,
        options: BuildOptions,
    ) -> Result<Build> {
        let trust_package_json = !body.own_package_files.is_empty();
        if trust_package_json {
            // The user's own package files override a model's changes to them.
            PACKAGE_FILES.iter().for_each(|path| drop(draft.files.remove(path)));
            for (path, bytes) in self.store.files(&body.own_package_files).await? {
                draft.files.insert(&path, bytes).map_err(EngineError::input)?;
            }
        }
        let options = BuildOptions { title: Some(self.get(app).await?.title), trust_package_json, ..options };
        Ok(self.compiler.build(draft, &options).await?)
    }

    pub async fn diff(self, from: &Version, to: &Version) -> Result<Vec<FileDiff>> {
        let (old, new) = (self.files(&from.body.files).await?, self.files(&to.body.files).await?);
        let paths: BTreeSet<&str> = old.paths().chain(new.paths()).collect();
        let changed = paths.into_iter().filter(|path| old.get(path) != new.get(path)).map(|path| {
            let diff = TextDiff::from_lines(old.text(path).unwrap_or_default(), new.text(path).unwrap_or_default());
            FileDiff { path: path.into(), diff: diff.unified_diff().to_string() }
        });
        Ok(changed.collect())
    }

    /// A new app that starts from this version, with its spec and checks. With no `name`, one is made up.
    pub async fn fork(self, app: &str, number: i64, name: Option<&str>) -> Result<App> {
        let original = self.get(app).await?;
        let mut version = self.version(&original.id, number).await?;
        let made_up = format!("{}-{:04x}", original.path, fastrand::u16(..));
        let request = AppRequest::parse(name.unwrap_or(&made_up))?;
        if self.store.app(&request.path).await?.is_some() {
            return Err(EngineError::input(format!("there is an app at {} already", request.path)));
        }
        let title = if name.is_some() { request.title } else { format!("{} (fork)", original.title) };
        let fork = self.add_app(&AppRequest { text: original.request, path: request.path, title }).await?;
        let hashes = version.blobs().map(|hash| (hash.clone(), hash.clone())).collect::<Manifest>();
        self.store_files(&fork.id, self.store.files(&hashes).await?.iter().map(named)).await?;
        version.head.label = format!("Forked from version {number} of {}", original.path);
        (version.head.app, version.head.run) = (fork.id.clone(), format!("fork-{}", fork.id));
        version.body.parent = None;
        version.save(self.store).await?;
        self.store.show_version(&fork.id, version.head.number).await?;
        self.get(&fork.id).await
    }

    pub(crate) async fn idle_app(self, name: &str) -> Result<App> {
        let app = self.get(name).await?;
        app.active_run.clone().map_or(Ok(app), |run| Err(EngineError::Busy { run }))
    }

    pub(crate) async fn add_app(self, request: &AppRequest) -> Result<App> {
        let new = NewApp { id: &request.id(), path: &request.path, title: &request.title, request: &request.text };
        Ok(self.store.ensure_app(new).await?)
    }

    /// The outcome of asking for an app that needs no run.
    pub async fn cached_outcome(self, app: &App) -> Result<RunOutcome> {
        let level = self.shown(app).await?.map(|shown| shown.body.level).unwrap_or_default();
        let message = "This app exists already, so nothing was generated".into();
        Ok(RunOutcome { message, ..crate::run::summary::blank(app, level, Ending::Reached) })
    }
}

fn borrowed<'a>((path, bytes): (&'a str, &'a Bytes)) -> (&'a str, &'a [u8]) {
    (path, bytes)
}

fn named<'a>((path, bytes): (&'a String, &'a Bytes)) -> (&'a str, &'a Bytes) {
    (path, bytes)
}
