//! Publishing on Netlify, with hosted Supabase for a back end. Every step can be run again after a break.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vibeproof_backend::{DEFAULT_GRANTS, Fit, Migrations, SqlFile};
use vibeproof_browser::AppUnderTest;
use vibeproof_compile::BuildOptions;
use vibeproof_evaluate::{CheckStatus, Design, EvaluationOptions, Evaluator, UserSpec};
use vibeproof_host::Site;
use vibeproof_hosted::{Netlify, Project, Smtp, Supabase};
use vibeproof_probe::{ProbeOptions, probe};
use vibeproof_spec::Spec;
use vibeproof_store::App;

use super::{PublishOrder, Published, Publisher};
use crate::{EngineError, Result, Version};

const HOSTED: &str = "hosted_publication";
const LONGEST_NAME: usize = 30;

/// What Vibeproof has made there. It touches nothing else.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Hosted {
    /// Of the site and the project. It is random, and stored before either is made, so only ours can have it.
    name: String,
    site: Option<String>,
    pub url: Option<String>,
    project: Option<String>,
    has_owner: bool,
    /// Each version with its deploy. The last is the live one.
    deploys: Vec<(i64, String)>,
    pub is_open: bool,
}

impl Hosted {
    fn outcome(&self, app: &App) -> Published {
        let version = self.deploys.last().filter(|_| self.is_open).map(|(version, _)| *version);
        Published { app: app.id.clone(), version, url: self.url.clone().unwrap_or_default(), ..Published::default() }
    }

    fn open_site(&self) -> Result<&str> {
        self.site
            .as_deref()
            .filter(|_| self.is_open)
            .ok_or_else(|| EngineError::input("this app is not published on Netlify"))
    }
}

impl Publisher<'_> {
    pub(super) async fn hosted(self, app: &str) -> Result<Hosted> {
        Ok(self.engine.store().document(HOSTED, app).await?.unwrap_or_default())
    }

    async fn note(self, app: &App, change: impl FnOnce(&mut Hosted)) -> Result<Hosted> {
        let apply = |stored: &mut Option<Hosted>| {
            change(stored.get_or_insert_default());
            stored.clone().unwrap_or_default()
        };
        Ok(self.engine.store().change_document(HOSTED, &app.id, apply).await?)
    }

    pub(super) fn netlify(self) -> Result<Netlify> {
        let variable = |name| self.engine.settings().variable(name);
        let token = variable("NETLIFY_AUTH_TOKEN")
            .ok_or_else(|| EngineError::input("set NETLIFY_AUTH_TOKEN to a personal access token"))?;
        Ok(Netlify::new(token, variable("VIBEPROOF_NETLIFY_API"))?)
    }

    fn supabase(self) -> Result<Supabase> {
        let variable = |name| self.engine.settings().variable(name);
        let needed = "this app has a back end, so set SUPABASE_ACCESS_TOKEN to a personal access token";
        let token = variable("SUPABASE_ACCESS_TOKEN").ok_or_else(|| EngineError::input(needed))?;
        Ok(Supabase::new(token, variable("VIBEPROOF_SUPABASE_API"), variable("VIBEPROOF_SUPABASE_PROJECT_URL"))?)
    }

    pub(super) async fn publish_hosted(self, app: &App, version: &Version, order: PublishOrder) -> Result<Published> {
        let (netlify, migrations) = (self.netlify()?, self.engine.preview_data().migrations(version).await?);
        let backend =
            migrations.map(|migrations| self.supabase().map(|supabase| (supabase, migrations))).transpose()?;
        refuse_unsupported(&order, backend.as_ref().map(|(_, migrations)| migrations))?;
        if backend.is_some() && !self.hosted(&app.id).await?.has_owner {
            order.required_owner()?;
        }
        let words = app.id.rsplit_once('-').map_or(&*app.id, |(words, _)| words);
        let name = format!(
            "{}-{:012x}",
            words[..words.len().min(LONGEST_NAME)].trim_end_matches('-'),
            fastrand::u64(..1 << 48)
        );
        let hosted = self.note(app, |it| it.name = if it.name.is_empty() { name } else { it.name.clone() }).await?;
        let site = netlify.site(hosted.site.as_deref(), &hosted.name).await?;
        let hosted = self.note(app, |it| (it.site, it.url) = (Some(site.id.clone()), Some(site.url.clone()))).await?;

        let (mut files, mut notices) = (self.engine.apps().files(&version.body.files).await?, Vec::new());
        if let Some((supabase, migrations)) = &backend {
            let organization = self.engine.settings().variable("SUPABASE_ORGANIZATION");
            let region = self.engine.settings().variable("SUPABASE_REGION");
            let reference = match hosted.project {
                Some(reference) => reference,
                None => supabase.find_or_create(&hosted.name, organization, region).await?,
            };
            self.note(app, |it| it.project = Some(reference.clone())).await?;
            let project = supabase.project(&reference).await?;
            notices = self.prepare_project((app, version, &order), &project, migrations, &site.url).await?;
            let key = project.public_key().await?;
            let variables = format!(
                "VITE_SUPABASE_URL={}\nVITE_SUPABASE_PUBLISHABLE_KEY={key}\nVITE_SUPABASE_ANON_KEY={key}\n",
                project.url()
            );
            files.insert(".env.production.local", variables).map_err(EngineError::input)?;
        }
        let build =
            self.engine.apps().build_draft(&app.id, files.into(), &version.body, BuildOptions::default()).await?;
        let mut built = Site::clone(&*build.site.ok_or_else(|| EngineError::input("this version no longer builds"))?);
        let cached = format!(
            "/{}*\n  Cache-Control: public, max-age=31536000, immutable\n",
            vibeproof_compile::Build::CODE_FOLDER_PREFIX
        );
        let rules = [("_redirects", "/* /index.html 200\n".to_owned()), ("_headers", cached)];
        let missing: Vec<_> = rules.into_iter().filter(|(name, _)| built.get(name).is_none()).collect();
        built.extend(missing);
        if !hosted.is_open && !hosted.deploys.is_empty() {
            netlify.enable(&site.id).await?;
        }
        let files = built.iter().map(|(path, content)| (path.to_owned(), content.clone())).collect();
        let deploy = (version.head.number, netlify.deploy(&site.id, files).await?);
        let record = |it: &mut Hosted| {
            it.deploys.pop_if(|last| last.0 == deploy.0);
            it.deploys.push(deploy);
            it.is_open = true;
        };
        let published = self.note(app, record).await?.outcome(app);
        Ok(Published { notices, failures: Box::pin(self.check_address(version, &site.url)).await?, ..published })
    }

    /// No page knows the project's key before it has its owner.
    async fn prepare_project(
        self,
        (app, version, order): (&App, &Version, &PublishOrder),
        project: &Project<'_>,
        migrations: &Migrations,
        site_url: &str,
    ) -> Result<Vec<String>> {
        let history: Vec<_> =
            project.migrations().await?.into_iter().map(|(path, text)| SqlFile { path, text }).collect();
        if migrations.fit(&history) == Fit::Diverged {
            return Err(EngineError::input("this version has other migrations than the hosted project has had"));
        }
        let added: Vec<_> = migrations.not_in(&history).collect();
        if !history.is_empty()
            && !order.allow_loss
            && added.iter().any(|file| file.text.to_lowercase().contains("removes:"))
        {
            let reason = "a migration removes data, and Vibeproof takes no backup of a hosted project".into();
            return Err(EngineError::NeedsConsent { reason, flag: "allow_loss" });
        }
        let grants = Some(DEFAULT_GRANTS).filter(|_| migrations.default_grants && history.is_empty());
        for (index, file) in added.into_iter().enumerate() {
            let statements: Vec<_> = grants.filter(|_| index == 0).into_iter().chain(file.statements()).collect();
            project.migrate(&file.path, &file.text, &statements).await?;
        }
        if !self.hosted(&app.id).await?.has_owner {
            let owner = order.required_owner()?;
            project.add_user(&owner.email, &owner.name, &owner.password).await?;
            self.note(app, |it| it.has_owner = true).await?;
        }
        let smtp =
            self.engine.0.mailer.as_ref().map(|it| Smtp { server: &it.server, sender: it.sender.email.as_ref() });
        let mut notices =
            Vec::from_iter(smtp.is_none().then(|| "No SMTP server is set, so addresses are not confirmed".to_owned()));
        project.configure_auth(site_url, smtp).await?;
        let functions = self.function_files(version).await?;
        let names: BTreeSet<_> =
            functions.paths().filter_map(|path| path.strip_suffix("/index.ts")?.rsplit('/').next()).collect();
        project.set_secrets(&self.secrets(&app.id).await?).await?;
        for name in names.into_iter().filter(|name| !name.starts_with('_')) {
            project.deploy_function(name, &functions.texts().collect::<Vec<_>>()).await?;
        }
        notices.extend(
            self.unmet_needs(version).await?.secrets.iter().map(|name| format!("The secret {name} is not set")),
        );
        Ok(notices)
    }

    /// Sends no write. The checks of an app with a back end need its samples and test accounts, so it is only probed.
    async fn check_address(self, version: &Version, url: &str) -> Result<Vec<String>> {
        let app = AppUnderTest::foreign(url.parse().map_err(EngineError::input)?, false);
        let Some(spec) = version.body.spec.as_deref().filter(|_| !version.body.has_backend) else {
            let report = probe(self.engine.browser(), &app, &ProbeOptions::default())
                .await
                .map_err(vibeproof_evaluate::EvaluateError::from)?;
            return Ok(report.errors().map(|finding| finding.message.clone()).collect());
        };
        let options = EvaluationOptions {
            design: Design::Given(Vec::new(), Vec::new()),
            user_spec: UserSpec::Part(None),
            ..Default::default()
        };
        let (spec, checks) = (Spec::parse(spec).map_err(EngineError::input)?, &version.body.checks);
        let report = Evaluator::new(self.engine.browser().clone())
            .evaluate(&spec, &app, checks, None, &options, &|_| {})
            .await?
            .report;
        let failed = report
            .checks
            .iter()
            .filter(|check| check.verdict == CheckStatus::Failed)
            .map(|check| format!("Failed: {}", check.title));
        Ok(failed.chain(report.findings.iter().filter(|it| it.is_error()).map(|it| it.message.clone())).collect())
    }

    pub(super) async fn roll_back_hosted(self, app: &App) -> Result<Published> {
        let hosted = self.hosted(&app.id).await?;
        let [.., (_, earlier), _] = &hosted.deploys[..] else {
            return Err(EngineError::input("no version was published before this one"));
        };
        self.netlify()?.restore(hosted.open_site()?, earlier).await?;
        let notices = Vec::from_iter(
            hosted.project.is_some().then(|| "The database and the functions stay as they are".to_owned()),
        );
        Ok(Published { notices, ..self.note(app, |it| drop(it.deploys.pop())).await?.outcome(app) })
    }

    pub(super) async fn unpublish_hosted(self, app: &App) -> Result<Published> {
        let hosted = self.hosted(&app.id).await?;
        self.netlify()?.disable(hosted.open_site()?).await?;
        let notices = Vec::from_iter(
            hosted.project.map(|_| format!("The Supabase project {} keeps its data, and still answers", hosted.name)),
        );
        Ok(Published { notices, ..self.note(app, |it| it.is_open = false).await?.outcome(app) })
    }
}

fn refuse_unsupported(order: &PublishOrder, migrations: Option<&Migrations>) -> Result<()> {
    let sends_mail = |file: &SqlFile| ["mail.send_to_", "mail.invite"].iter().any(|call| file.text.contains(call));
    Err(EngineError::input(match () {
        () if order.brings_data() => "data can be taken along only to a Vibeproof server",
        () if order.domain.as_ref().is_some_and(|it| !it.is_empty()) => {
            "give the site its domain in Netlify's own settings"
        }
        () if migrations.is_some_and(|it| it.files.iter().any(sends_mail)) => {
            "this app sends mail from its SQL, which only a Vibeproof server can do"
        }
        () => return Ok(()),
    }))
}
