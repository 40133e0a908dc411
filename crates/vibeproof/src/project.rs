//! A project on disk, built and ready to run, with its back end if it has one.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use vibeproof_backend::{BackendError, Cluster, Migrations, PUBLISHABLE_KEY, SqlFault};
use vibeproof_browser::AppUnderTest;
use vibeproof_engine::BackendEnvironment;
use vibeproof_host::{Preview, Site};
use vibeproof_runner::Environment;
use vibeproof_source::{Diagnostic, DiagnosticKind, Files};
use vibeproof_spec::Spec;

use crate::app_flags::with_spec;
use crate::commands::build;
use crate::context::Context;
use crate::outcome::Failure;

pub struct Project {
    /// No hosted Supabase address or key is left in it.
    pub site: Arc<Site>,
    pub migrations: Option<Migrations>,
    files: Files,
}

/// An app that checks can run on. A project is served until this is dropped.
pub struct RunningApp {
    pub environment: Box<dyn Environment>,
    _preview: Option<Preview>,
}

impl From<AppUnderTest> for RunningApp {
    fn from(app: AppUnderTest) -> Self {
        Self { environment: Box::new(app), _preview: None }
    }
}

/// The app is at fault, so the exit code is 1.
fn faulty(diagnostics: &[Diagnostic]) -> Failure {
    let rendered: Vec<_> = diagnostics.iter().map(Diagnostic::render).collect();
    let message = format!("the project does not build\n{}", rendered.join("\n\n"));
    Failure { code: 1, ..Failure::usage(message) }.with_fields(json!({ "diagnostics": diagnostics }))
}

impl Project {
    pub async fn build(path: &Path, context: &Context) -> Result<Self, Failure> {
        let args = build::Args { path: path.into(), out: None, types: false, packages: Vec::new(), source_out: None };
        let build::Report { built, diagnostics, files, .. } = build::build(&args, context).await?;
        let site = Arc::new(built.ok_or_else(|| faulty(&diagnostics))?.with_local_backend());
        let is_unreadable_sql =
            |path: &&str| path.starts_with("supabase/") && path.ends_with(".sql") && files.text(path).is_none();
        if let Some(path) = files.iter().map(|(path, _)| path).find(is_unreadable_sql) {
            return Err(Failure::usage(format!("{path} is not UTF-8 text; save it as UTF-8")));
        }
        // Vibeproof's own apps, exported or not, grant explicitly. Others may date from when Supabase did it for them.
        let default_grants =
            files.contains("package.json") && !files.texts().any(|(_, text)| text.contains(PUBLISHABLE_KEY));
        let migrations = Migrations::from_files(files.texts()).map(|it| Migrations { default_grants, ..it });
        Ok(Self { site, migrations, files })
    }

    pub fn failure(&self, error: BackendError) -> Failure {
        let BackendError::Sql(SqlFault { path, line, column, message, hint, .. }) = error else {
            return Failure::ours(error);
        };
        let text = self.files.text(&path).unwrap_or_default();
        let diagnostic = Diagnostic::new(DiagnosticKind::Runtime, "sql", message).at(&path, text, line, column);
        faulty(&[hint.into_iter().fold(diagnostic, Diagnostic::with_suggestion)])
    }

    pub async fn start(&self, spec: &Spec, spec_path: &Path, context: &Context) -> Result<RunningApp, Failure> {
        let preview = Preview::start(self.site.clone()).await.map_err(Failure::ours)?;
        let app = AppUnderTest::generated(preview.url.parse().map_err(Failure::ours)?);
        let app = with_spec(app, spec, spec_path, context.settings()?);
        let Some(migrations) = &self.migrations else {
            return Ok(RunningApp { environment: Box::new(app), _preview: Some(preview) });
        };
        let template = async { Cluster::temporary().await?.template(migrations).await };
        let template = template.await.map_err(|error| self.failure(error))?;
        let environment = Box::new(BackendEnvironment::new(app, self.site.clone(), template, spec.access.as_deref()));
        Ok(RunningApp { environment, _preview: Some(preview) })
    }
}
