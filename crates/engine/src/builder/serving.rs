//! Serves a version or a project for the probe and for checks.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use vibeproof_backend::{Cluster, Migrations};
use vibeproof_browser::{AppUnderTest, BrowserError};
use vibeproof_compile::Compiler;
use vibeproof_evaluate::Checks;
use vibeproof_host::{Preview, Site};
use vibeproof_runner::{Environment, Instance};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files};
use vibeproof_spec::{AccessRow, Spec};

use crate::backend::functions::functions_for_checks;
use crate::backend::{BackendEnvironment, TemplateCache, checked_template, migrations_of};
use crate::run::context::RunContext;
use crate::{EngineError, Result, Version, VersionBody};

/// A site with no back end, which is served for as long as this lives.
pub struct ServedSite {
    pub subject: AppUnderTest,
    _preview: Preview,
}

impl ServedSite {
    pub async fn new(site: Arc<Site>) -> Result<Self> {
        let preview = Preview::start(site).await?;
        let url = preview.url.parse().map_err(|error: url::ParseError| EngineError::Unavailable(error.to_string()))?;
        Ok(Self { subject: AppUnderTest::generated(url), _preview: preview })
    }
}

#[async_trait]
impl Environment for ServedSite {
    fn app(&self) -> &AppUnderTest {
        &self.subject
    }

    async fn fresh(&self) -> std::result::Result<Box<dyn Instance>, BrowserError> {
        self.subject.fresh().await
    }
}

/// A built app, from the store or from disk.
pub struct BuiltApp<'a> {
    pub compiler: &'a Compiler,
    pub site: Arc<Site>,
    pub files: &'a Files,
    /// None if it has no back end.
    pub migrations: Option<&'a Migrations>,
    /// Its spec's Access table.
    pub access: Option<&'a [AccessRow]>,
    pub templates: &'a TemplateCache,
    /// The time at which a back end lives, unless its checks have their own.
    pub now: SystemTime,
}

impl BuiltApp<'_> {
    /// The inner error is what is wrong with its back end. `checks` are those that will be replayed on it, and
    /// `cluster` is awaited only if it has a back end.
    pub async fn serve(
        self,
        checks: &Checks,
        cluster: impl Future<Output = Result<Cluster>>,
        configure: impl FnOnce(AppUnderTest) -> AppUnderTest,
    ) -> Result<std::result::Result<Box<dyn Environment>, Vec<Diagnostic>>> {
        let Self { compiler, site, files, migrations, access, templates, now } = self;
        let Some(migrations) = migrations else {
            let served = ServedSite::new(site).await?;
            return Ok(Ok(Box::new(ServedSite { subject: configure(served.subject), ..served })));
        };
        let app = configure(BackendEnvironment::app_for(checks, now));
        let date = app.date.unwrap_or(now);
        let functions = match functions_for_checks(compiler, files).await? {
            Ok(functions) => functions,
            Err(faults) => return Ok(Err(faults)),
        };
        let template = checked_template(templates.get(&cluster.await?, migrations, date).await, files)?;
        Ok(template
            .map(|template| Box::new(BackendEnvironment::new(app, site, files, (template, functions), access)) as _))
    }
}

/// A version of this run. The inner error is as in [`BuiltApp::serve`].
pub async fn serve(
    ctx: &RunContext,
    site: Arc<Site>,
    files: &Files,
    body: &VersionBody,
    checks: &Checks,
) -> Result<std::result::Result<Box<dyn Environment>, Vec<Diagnostic>>> {
    let migrations = migrations_of(files).filter(|_| body.has_backend);
    let spec = match body.spec.as_deref().map(Spec::parse).transpose() {
        Err(error) if migrations.is_some() => return Err(EngineError::input(error)),
        // Pages alone are served without their spec, so a stored one that no longer parses is no obstacle.
        parsed => parsed.ok().flatten().unwrap_or_default(),
    };
    if migrations.is_none() && spec.access.is_some() {
        // Pages alone could pass the checks of one person, and keep none of the Access table's rules.
        let message =
            "the spec has an Access table, so the app needs a back end, and it has no supabase/migrations/*.sql";
        return Ok(Err(vec![Diagnostic::new(DiagnosticKind::Database, "no-backend", message)]));
    }
    let built = BuiltApp {
        compiler: ctx.engine.compiler(),
        site,
        files,
        migrations: migrations.as_ref(),
        access: spec.access.as_deref(),
        templates: &ctx.templates,
        now: ctx.started,
    };
    built.serve(checks, async { ctx.check_cluster().await.cloned() }, |app| app).await
}

/// A stored version. The inner error is as in [`serve`].
pub async fn serve_version(
    ctx: &RunContext,
    version: &Version,
    checks: &Checks,
) -> Result<std::result::Result<Box<dyn Environment>, Vec<Diagnostic>>> {
    let (apps, body) = (ctx.engine.apps(), &version.body);
    let files = if body.has_backend { apps.files(&body.files).await? } else { Files::new() };
    serve(ctx, Arc::new(apps.site(version).await?.unwrap_or_default()), &files, body, checks).await
}
