//! A project on disk, built and ready to run, with its back end if it has one.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use vibeproof_backend::{BackendError, Cluster, Migrations};
use vibeproof_browser::AppUnderTest;
use vibeproof_engine::BuiltApp;
use vibeproof_engine::backend::{locate_sql_fault, migrations_of, unreadable_sql};
use vibeproof_evaluate::Checks;
use vibeproof_host::Site;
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
    pub files: Files,
}

/// An app that checks can run on. A project is served until this is dropped.
pub struct RunningApp {
    pub environment: Box<dyn Environment>,
}

impl From<AppUnderTest> for RunningApp {
    fn from(app: AppUnderTest) -> Self {
        Self { environment: Box::new(app) }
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
        let (site, migrations, access) = (self.site.clone(), self.migrations.as_ref(), spec.access.as_deref());
        let cluster = async { Ok(Cluster::temporary().await?) };
        let (templates, now) = (&Default::default(), std::time::SystemTime::now());
        let built =
            BuiltApp { compiler: context.compiler()?, site, files: &self.files, migrations, access, templates, now };
        let served = built.serve(checks, cluster, |app| with_spec(app, spec, spec_path, settings)).await?;
        Ok(RunningApp { environment: served.map_err(|faults| faulty(&faults))? })
    }
}
