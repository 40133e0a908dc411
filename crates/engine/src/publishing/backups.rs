//! Backups of a published app's data, as files in the data folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;
use vibeproof_backend::{Database, Fit, Migrations};
use vibeproof_store::{App, now};

use super::{Publication, Publisher};
use crate::{EngineError, Result};

const TIME_FORMAT: &str = "%Y%m%d-%H%M%S%.3f";
const UNTESTED: &str = "_untested";
const KEPT_OF_AN_OCCASION: usize = 14;
const DAY_MS: i64 = 24 * 3600 * 1000;

#[derive(Clone, Copy)]
pub(super) enum Occasion {
    Daily,
    Publish,
    Restore,
    Manual,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct BackupFile {
    pub name: String,
    pub at: i64,
    /// `daily`, `manual`, or `publish` or `restore` for one from just before that.
    pub occasion: String,
    pub bytes: u64,
    /// It was restored into a spare database, and every row arrived.
    pub is_tested: bool,
}

/// Its name says that it is untested, until it is known not to be.
pub(super) struct NewBackup(PathBuf);

impl NewBackup {
    pub fn open(&self) -> Result<File> {
        Ok(File::open(&self.0)?)
    }

    /// Returns its name. Only now do the oldest of its occasion go.
    pub fn keep_as_tested(self) -> Result<String> {
        let name = self.0.file_name().unwrap_or_default().to_string_lossy().replace(UNTESTED, "");
        fs_err::rename(&self.0, self.0.with_file_name(&name))?;
        let all = list(self.0.parent().unwrap_or(&self.0));
        for old in
            all.iter().filter(|other| name.ends_with(&format!("_{}.zip", other.occasion))).skip(KEPT_OF_AN_OCCASION)
        {
            fs_err::remove_file(self.0.with_file_name(&old.name))?;
        }
        Ok(name)
    }
}

/// Newest first.
fn list(folder: &Path) -> Vec<BackupFile> {
    let read = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (time, occasion) = name.strip_suffix(".zip")?.split_once('_')?;
        let at = Timestamp::strptime(format!("{TIME_FORMAT}%z"), format!("{time}+0000")).ok()?.as_millisecond();
        let (is_tested, occasion) = (!occasion.ends_with(UNTESTED), occasion.replace(UNTESTED, ""));
        Some(BackupFile { at, occasion, bytes: entry.metadata().ok()?.len(), is_tested, name })
    };
    let mut all: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(read).collect();
    all.sort_by_key(|backup| -backup.at);
    all
}

impl Publisher<'_> {
    fn folder(self, app: &str) -> PathBuf {
        self.engine.settings().home.join("backups").join(app)
    }

    /// Newest first.
    pub fn backups(self, app: &App) -> Vec<BackupFile> {
        list(&self.folder(&app.id))
    }

    pub fn backup_path(self, app: &App, name: &str) -> Result<PathBuf> {
        let known = self.backups(app).into_iter().find(|backup| backup.name == name);
        Ok(self.folder(&app.id).join(known.ok_or_else(|| EngineError::NotFound("such backup".into()))?.name))
    }

    /// Takes a backup now, tests it, and returns its name.
    pub async fn back_up(self, app: &App) -> Result<String> {
        self.database_of(&self.publication(&app.id).await?).await?;
        let app = app.id.clone();
        self.in_own_task(|it| {
            Box::pin(async move {
                Ok(it.publisher().back_up_if(&app, Occasion::Manual, || true).await?.unwrap_or_default())
            })
        })
        .await
    }

    pub(super) async fn back_up_daily(self, app: &str) -> Result<()> {
        let is_due = || list(&self.folder(app)).iter().all(|it| it.occasion != "daily" || it.at < now() - DAY_MS);
        if is_due() {
            self.back_up_if(app, Occasion::Daily, is_due).await?;
        }
        Ok(())
    }

    /// `is_due` is asked under the lock, since another server may have been first.
    async fn back_up_if(self, app: &str, occasion: Occasion, is_due: impl Fn() -> bool) -> Result<Option<String>> {
        let live = self.lock(app).await?;
        if !is_due() {
            return Ok(None);
        }
        let backup = self.write_backup(app, &self.database_of(&self.publication(app).await?).await?, occasion).await?;
        live.rehearse(backup.open()?, &Migrations::default()).await?;
        backup.keep_as_tested().map(Some)
    }

    pub(super) async fn write_backup(self, app: &str, database: &Database, occasion: Occasion) -> Result<NewBackup> {
        let occasion = match occasion {
            Occasion::Daily => "daily",
            Occasion::Publish => "publish",
            Occasion::Restore => "restore",
            Occasion::Manual => "manual",
        };
        let (folder, time) = (self.folder(app), Timestamp::now().strftime(TIME_FORMAT));
        fs_err::create_dir_all(&folder)?;
        let (unfinished, path) =
            (tempfile::NamedTempFile::new_in(&folder)?, folder.join(format!("{time}_{occasion}{UNTESTED}.zip")));
        database.write_backup(unfinished.reopen()?).await?;
        unfinished.persist(&path).map_err(|failed| failed.error)?;
        Ok(NewBackup(path))
    }

    /// Puts the backup's rows in place of the live ones, and returns the name of the backup that has those.
    pub async fn restore(self, app: &App, backup: &Path) -> Result<String> {
        let (app, file) = (app.clone(), fs_err::File::open(backup).map_err(EngineError::input)?.into());
        self.in_own_task(|it| Box::pin(async move { it.publisher().replace_data(&app, file).await })).await
    }

    async fn replace_data(self, app: &App, backup: File) -> Result<String> {
        let live = self.lock(&app.id).await?;
        let mut publication = self.publication(&app.id).await?;
        let old = self.database_of(&publication).await?;
        let number = publication.releases.last().map_or(0, |release| release.version);
        let migrations = self
            .engine
            .preview_data()
            .migrations(&self.engine.apps().version(&app.id, number).await?)
            .await?
            .unwrap_or_default();
        let new = live.create(Some(backup), &migrations, Some(&old)).await?;
        if migrations.fit(&new.history().await?) == Fit::Diverged {
            live.delete(&new).await?;
            return Err(EngineError::input("that backup is of an app with other migrations"));
        }
        // From here a write waits, and fails when the database goes, so nobody is told "saved" in vain.
        let held = live.hold_writes(&old).await?;
        let replaced = self.write_backup(&app.id, &old, Occasion::Restore).await?;
        live.rehearse(replaced.open()?, &Migrations::default()).await?;
        let name = replaced.keep_as_tested()?;
        live.keep(&new).await?;
        publication.database = Some(new.name().into());
        self.save(app, &mut publication).await?;
        live.delete(&old).await?;
        drop(held);
        Ok(name)
    }

    async fn database_of(self, publication: &Publication) -> Result<Database> {
        self.database(publication).await?.ok_or_else(|| EngineError::input("this app has no published database here"))
    }

    pub(super) fn delete_backups(self, app: &str) -> Result<()> {
        Ok(if self.folder(app).exists() { fs_err::remove_dir_all(self.folder(app)) } else { Ok(()) }?)
    }
}
