//! Publishing on this server, going back, and unpublishing.

use std::fs::File;

use vibeproof_backend::{
    AppDatabases, Backend, BackendError, Cluster, Database, Fit, LiveDatabase, Migrations, Schema,
};
use vibeproof_host::Sandbox;
use vibeproof_store::{App, hash, now};

use super::backups::Occasion;
use super::{PUBLICATION, Publication, PublishOrder, Published, Publisher, Release};
use crate::preview_data::{is_declared, mismatches};
use crate::{EngineError, Result, Version};

const KEPT_RELEASES: usize = 20;
const LISTED_MISMATCHES: usize = 3;

fn databases_name(app: &str) -> String {
    format!("live_{}", &hash(app.as_bytes())[..16])
}

fn refuse_sql(error: BackendError) -> EngineError {
    match error {
        BackendError::Sql(fault) => {
            EngineError::input(format!("a migration fails on the data, so nothing was published: {fault}"))
        }
        other => other.into(),
    }
}

impl Publication {
    pub fn live(&self) -> Option<&Release> {
        self.releases.last().filter(|_| self.is_open)
    }

    fn outcome(&self, app: &App, notices: Vec<String>) -> Published {
        let (version, domain) = (self.live().map(|release| release.version), self.domain.clone());
        Published { app: app.id.clone(), version, domain, notices, ..Published::default() }
    }
}

impl Publisher<'_> {
    pub(super) async fn publish_here(self, app: &App, version: &Version, order: PublishOrder) -> Result<Published> {
        let migrations = self.engine.preview_data().migrations(version).await?;
        let live = match migrations {
            Some(_) => Some(self.lock(&app.id).await?),
            None if order.brings_data() => {
                return Err(EngineError::input(
                    "this app keeps its data in each visitor's browser, so it has none to take along",
                ));
            }
            None => None,
        };
        let (mut publication, mut notices) = (self.publication(&app.id).await?, self.missing_settings(version).await?);
        if let Some(domain) = &order.domain {
            publication.domain = self.free_domain(app, domain).await?;
        }
        let mut migrated = None;
        if let Some((live, migrations)) = live.as_ref().zip(migrations.as_ref()) {
            match self.database(&publication).await? {
                None => {
                    notices.extend(self.create_database(live, version, migrations, &order, &mut publication).await?)
                }
                Some(_) if order.brings_data() => {
                    return Err(EngineError::input(
                        "the app has live data already, which other data never replaces; restore a backup instead",
                    ));
                }
                Some(database) => {
                    let is_behind = migrations.fit(&database.history().await?) == Fit::Behind;
                    notices.extend(self.update_database((app, live, &database), migrations, order.allow_loss).await?);
                    migrated = is_behind.then_some(database);
                }
            }
        }
        let release = Release { version: version.head.number, status: version.head.status, at: now() };
        publication.releases.pop_if(|last| last.version == release.version);
        publication.releases.push(release);
        publication.releases.drain(..publication.releases.len().saturating_sub(KEPT_RELEASES));
        publication.is_open = true;
        self.save(app, &mut publication).await?;
        if let Some(database) = migrated {
            database.disconnect_listeners().await?;
        }
        Ok(publication.outcome(app, notices))
    }

    /// Nobody can reach it before it has its owner.
    async fn create_database(
        self,
        live: &LiveDatabase,
        version: &Version,
        migrations: &Migrations,
        order: &PublishOrder,
        publication: &mut Publication,
    ) -> Result<Option<String>> {
        let owner = order.required_owner()?;
        let data = self.data_to_take(version, order).await?;
        let has_data = data.is_some();
        let database = live.create(data, migrations, None).await.map_err(refuse_sql)?;
        let backend = Backend::load(database.clone()).await?;
        let refusal = match backend.add_owner(&owner.email, &owner.name, &owner.password).await {
            _ if migrations.fit(&database.history().await?) == Fit::Diverged => {
                Some("the backup is of an app with other migrations".into())
            }
            added => added.err().map(|cause| format!("the owner's account could not be made: {cause}")),
        };
        if let Some(refusal) = refusal {
            live.delete(&database).await?;
            return Err(EngineError::Input(refusal));
        }
        live.keep(&database).await?;
        (publication.database, publication.owner_email) = (Some(database.name().into()), Some(owner.email));
        Ok(has_data.then(|| {
            "Accounts came along with their passwords and roles. Delete any that you made only to try the app".into()
        }))
    }

    pub(super) async fn data_to_take(self, version: &Version, order: &PublishOrder) -> Result<Option<File>> {
        if let Some(path) = &order.backup {
            return Ok(Some(fs_err::File::open(path).map_err(EngineError::input)?.into()));
        }
        let preview = self.engine.preview_data();
        let Some(migrations) = preview.migrations(version).await?.filter(|_| order.with_preview_data) else {
            return Ok(None);
        };
        let Some(databases) = preview.databases(&version.head.app).await? else { return Ok(None) };
        let Some(entered) = databases.entered_data(&migrations).await? else { return Ok(None) };
        let file = tempfile::tempfile_in(&self.engine.settings().home)?;
        entered.write_without_samples(file.try_clone()?).await?;
        Ok(Some(file))
    }

    /// Takes a backup, rehearses new migrations on a copy that is restored from it, and then runs them.
    async fn update_database(
        self,
        (app, live, database): (&App, &LiveDatabase, &Database),
        migrations: &Migrations,
        allow_loss: bool,
    ) -> Result<Vec<String>> {
        let history = database.history().await?;
        if migrations.fit(&history) == Fit::Diverged {
            return Err(EngineError::input(
                "this version has other migrations than the live data has had. Edit the published version instead, or fork this one and publish the fork",
            ));
        }
        let backup = self.write_backup(&app.id, database, Occasion::Publish).await?;
        let losses = live.rehearse(backup.open()?, migrations).await.map_err(refuse_sql)?;
        let mut notices = vec![format!("The data so far is in the backup {}", backup.keep_as_tested()?)];
        let added: Vec<_> = migrations.not_in(&history).collect();
        let described = losses.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ");
        if !allow_loss && losses.iter().any(|loss| !is_declared(loss, &added)) {
            return Err(EngineError::NeedsConsent {
                reason: format!("on the live data, a migration {described}"),
                flag: "allow_loss",
            });
        }
        notices.extend((!losses.is_empty()).then(|| format!("A migration {described}")));
        match added.is_empty() {
            true => notices.extend(older_schema_notice(migrations, database).await?),
            false => drop(database.migrate(migrations, false).await.map_err(refuse_sql)?),
        }
        Ok(notices)
    }

    pub(super) async fn roll_back_here(self, app: &App) -> Result<Published> {
        let mut publication = self.open_publication(app).await?;
        publication.releases.pop();
        let earlier =
            publication.live().ok_or_else(|| EngineError::input("no version was published before this one"))?;
        let version = self.engine.apps().version(&app.id, earlier.version).await?;
        self.save(app, &mut publication).await?;
        let notice =
            match self.engine.preview_data().migrations(&version).await?.zip(self.database(&publication).await?) {
                Some((migrations, database)) => older_schema_notice(&migrations, &database).await?,
                None => None,
            };
        Ok(publication.outcome(app, Vec::from_iter(notice)))
    }

    pub(super) async fn unpublish_here(self, app: &App) -> Result<Published> {
        let mut publication = Publication { is_open: false, ..self.open_publication(app).await? };
        self.save(app, &mut publication).await?;
        if let Some(database) = self.database(&publication).await? {
            database.disconnect_listeners().await?;
        }
        Ok(publication.outcome(app, Vec::new()))
    }

    /// Deletes the data and the backups of an app that is not published.
    pub(crate) async fn delete(self, app: &str) -> Result<()> {
        let publication = self.publication(app).await?;
        if publication.is_open || self.hosted(app).await?.is_open {
            return Err(EngineError::input("this app is published; unpublish it first"));
        }
        if publication.database.is_some() {
            AppDatabases::new(self.engine.preview_data().cluster().await?.clone(), &databases_name(app))
                .delete()
                .await?;
        }
        self.delete_backups(app)
    }

    async fn open_publication(self, app: &App) -> Result<Publication> {
        Some(self.publication(&app.id).await?)
            .filter(|it| it.is_open)
            .ok_or_else(|| EngineError::input("this app is not published here"))
    }

    pub(super) async fn lock(self, app: &str) -> Result<LiveDatabase> {
        Ok(LiveDatabase::lock(self.engine.preview_data().cluster().await?.clone(), &databases_name(app)).await?)
    }

    pub(super) async fn database(self, publication: &Publication) -> Result<Option<Database>> {
        let Some(name) = &publication.database else { return Ok(None) };
        let elsewhere = "the published data is in another Postgres; give every server one VIBEPROOF_BACKEND_URL";
        let found = self.engine.preview_data().cluster().await?.database(name).await?;
        found.map(Some).ok_or_else(|| EngineError::Unavailable(elsewhere.into()))
    }

    /// In the form that a browser sends. None for empty text.
    async fn free_domain(self, app: &App, typed: &str) -> Result<Option<String>> {
        let typed =
            typed.trim().trim_start_matches("https://").trim_start_matches("http://").trim_end_matches(['/', '.']);
        let domain = match url::Host::parse(typed) {
            _ if typed.is_empty() => return Ok(None),
            Ok(url::Host::Domain(name)) if name.contains('.') && Sandbox::is_origin(&format!("http://{name}")) => name,
            _ => {
                return Err(EngineError::input(
                    "the domain must be a host name with no port or path, such as book.example.com",
                ));
            }
        };
        let others = self.engine.store().changes::<Publication>(PUBLICATION, 0).await?.documents;
        let is_claimed = others
            .iter()
            .any(|(id, it)| *id != app.id && it.as_ref().is_some_and(|it| it.domain.as_ref() == Some(&domain)));
        let studio =
            self.engine.settings().config.server.get("public_url").and_then(|url| url::Url::parse(url.as_str()?).ok());
        let is_studio = studio.as_ref().map_or(Some("vibeproof.localhost"), url::Url::host_str) == Some(&domain);
        let label = domain.split('.').next().unwrap_or_default().split("--").next().unwrap_or_default();
        let is_preview = self.engine.store().app(label).await?.is_some_and(|other| other.id == label);
        if is_claimed || is_studio || is_preview {
            return Err(EngineError::input(format!("{domain} is the address of the studio or of another app")));
        }
        Ok(Some(domain))
    }
}

/// No migration is ever taken back, so older code meets the newer database.
async fn older_schema_notice(migrations: &Migrations, database: &Database) -> Result<Option<String>> {
    if migrations.fit(&database.history().await?) != Fit::Ahead {
        return Ok(None);
    }
    let expected = Cluster::temporary().await?.template(&Migrations { seed: None, ..migrations.clone() }).await?;
    let mut found = mismatches(expected.schema(), &Schema::load(database.pool()).await.map_err(BackendError::from)?);
    found.truncate(LISTED_MISMATCHES);
    let advice = "Every row is kept, but those parts may fail until you publish a later version or restore a backup";
    Ok((!found.is_empty())
        .then(|| format!("This version was written for an older database: {}. {advice}", found.join(", "))))
}
