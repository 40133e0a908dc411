//! A project on disk, built and ready to run, with its back end if it has one.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::json;
use vibeproof_backend::{BackendError, Cluster, Migrations};
use vibeproof_browser::AppUnderTest;
use vibeproof_engine::backend::{
    BackendEnvironment, locate_sql_fault, migrations_of, prepare_template, unreadable_sql,
};
use vibeproof_evaluate::Checks;
use vibeproof_host::{Preview, Site};
use vibeproof_runner::Environment;
use vibeproof_source::{Diagnostic, Files};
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
        if let Some(unreadable) = unreadable_sql(&files).pop() {
            return Err(Failure::usage(unreadable.message));
        }
        Ok(Self { site, migrations: migrations_of(&files), files })
    }

    pub fn failure(&self, error: BackendError) -> Failure {
        match error {
            BackendError::Sql(fault) => faulty(&[locate_sql_fault(fault, &self.files)]),
            ours => Failure::ours(ours),
        }
    }

    /// `checks` are those that will be replayed on it.
    pub async fn start(
        &self,
        spec: &Spec,
        spec_path: &Path,
        checks: &Checks,
        context: &Context,
    ) -> Result<RunningApp, Failure> {
        let settings = context.settings()?;
        let Some(migrations) = &self.migrations else {
            let preview = Preview::start(self.site.clone()).await.map_err(Failure::ours)?;
            let app = AppUnderTest::generated(preview.url.parse().map_err(Failure::ours)?);
            return Ok(RunningApp {
                environment: Box::new(with_spec(app, spec, spec_path, settings)),
                _preview: Some(preview),
            });
        };
        let app = with_spec(BackendEnvironment::app_for(checks), spec, spec_path, settings);
        let (cluster, date) =
            (Cluster::temporary().await.map_err(Failure::ours)?, app.date.unwrap_or_else(SystemTime::now));
        let template = prepare_template(&cluster, &self.files, migrations, date).await.map_err(Failure::ours)?;
        let template = template.map_err(|faults| faulty(&faults))?;
        let environment =
            Box::new(BackendEnvironment::new(app, self.site.clone(), &self.files, template, spec.access.as_deref()));
        Ok(RunningApp { environment, _preview: None })
    }
}
