//! `vibeproof preview`: builds a project and serves it, with its back end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use vibeproof_backend::{AppDatabases, Backend, BackendError, Migrations, OpenMode};
use vibeproof_engine::Settings;
use vibeproof_engine::backend::functions::{FunctionNeeds, function_runner};
use vibeproof_engine::preview_data::durable_cluster;
use vibeproof_functions::{FunctionOwner, Grants, Outside, Secrets};
use vibeproof_host::Preview;

use crate::context::Context;
use crate::outcome::{Failure, GOOD, Outcome};
use crate::project::Project;
use crate::shutdown;

#[derive(clap::Args)]
pub struct Args {
    /// A model's reply (.md or .txt), a source file, or a project folder
    path: PathBuf,
    #[arg(long, value_name = "N", default_value_t = 4748)]
    port: u16,
    /// Start on a new database, and keep the present one as a copy
    #[arg(long)]
    reset: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let (project, stopped) = (Project::build(&args.path, context).await?, shutdown::asked()?);
    let backend = match &project.migrations {
        Some(migrations) => {
            let settings = context.settings()?;
            let owner = FromEnvironment::new(settings, &project.files);
            let (functions, faults) = function_runner(context.compiler()?, &project.files, Arc::new(owner)).await?;
            faults.iter().for_each(|fault| anstream::eprintln!("{}", fault.render()));
            Some(
                open(&args, migrations, settings)
                    .await
                    .map_err(|error| project.failure(error))?
                    .with_functions(functions),
            )
        }
        None => None,
    };
    let preview = Preview::with_backend(project.site.clone(), backend.clone(), args.port).await;
    let preview =
        preview.map_err(|error| Failure::ours(format!("port {} cannot be opened: {error}; give --port", args.port)))?;
    let url = preview.url.replace("127.0.0.1", "localhost");
    anstream::eprintln!("{GOOD}serving{GOOD:#} {url}");
    tokio::select! {
        () = stopped => Outcome::new(true, &json!({ "url": url }), ""),
        () = print_mail(backend) => unreachable!("it never ends"),
    }
}

/// A project on disk has no studio, so the secret NAME is the variable `VIBEPROOF_SECRET_NAME`.
struct FromEnvironment(Secrets, Vec<String>);

impl FromEnvironment {
    fn new(settings: &Settings, files: &vibeproof_source::Files) -> Self {
        let read =
            |name: String| settings.variable(&format!("VIBEPROOF_SECRET_{name}")).map(|value| (name, value.into()));
        let secrets = FunctionNeeds::of(files).secrets.into_iter().filter_map(read).collect();
        Self(Secrets(secrets), settings.config.allowed_origins.clone())
    }
}

#[async_trait::async_trait]
impl FunctionOwner for FromEnvironment {
    async fn grants(&self) -> Result<Grants, String> {
        Ok(Grants { secrets: self.0.clone(), outside: Outside::Allowed(self.1.clone()) })
    }

    async fn report(&self, function: &str, error: &str) {
        anstream::eprintln!("{}", crate::watch::printable(&format!("The function {function} failed: {error}")));
    }
}

/// Each project has one database, which is found again by the project's path.
async fn open(args: &Args, migrations: &Migrations, settings: &Settings) -> Result<Backend, BackendError> {
    let databases = AppDatabases::new(durable_cluster(settings).await?, &database_name(&args.path)?);
    let print = |notices: &[String]| notices.iter().for_each(|notice| anstream::eprintln!("{notice}"));
    if args.reset {
        print(&databases.reset().await?);
    }
    let opened = databases.open(migrations, OpenMode::Strict).await?;
    print(&opened.notices);
    Ok(Backend::new(opened.database, opened.schema.into()))
}

fn database_name(project: &Path) -> std::io::Result<String> {
    Ok(format!("preview_{}", &vibeproof_store::hash(project.canonicalize()?.as_os_str().as_encoded_bytes())[..16]))
}

/// No mail is sent, so a reset link is read here.
async fn print_mail(backend: Option<Backend>) {
    let Some(backend) = backend else { return std::future::pending().await };
    loop {
        for mail in backend.take_mail().await.unwrap_or_default() {
            anstream::eprintln!(
                "{}",
                crate::watch::printable(&format!("Mail to {}: {}\n{}", mail.recipient, mail.subject, mail.body))
            );
        }
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
}
