//! The flags of the commands that judge an app at an address.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use url::Url;
use vibeproof_browser::AppUnderTest;
use vibeproof_engine::Settings;
use vibeproof_evaluate::{Checks, EvaluationOptions, Reset};
use vibeproof_spec::{Spec, Step};

use crate::context::Context;
use crate::outcome::Failure;
use crate::project::{Project, RunningApp};

const RESET_TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(clap::Args, Default)]
#[command(next_help_heading = "The app's data")]
pub struct AppFlags {
    /// Let the probe and a model's checks send writes to the app's servers
    #[arg(long)]
    pub allow_writes: bool,
    /// Allow a host other than this machine
    #[arg(long)]
    pub allow_remote: bool,
    /// A shell command that puts the data back, run before each scenario and check
    #[arg(long, value_name = "COMMAND")]
    pub reset: Option<String>,
    /// What `query` steps read: a SQLite file or a postgres:// URL
    #[arg(long, value_name = "PATH|URL")]
    pub database: Option<String>,
}

impl AppFlags {
    pub fn subject(
        &self,
        address: &str,
        spec: &Spec,
        spec_path: &Path,
        settings: &Settings,
    ) -> Result<AppUnderTest, Failure> {
        let address = address.trim();
        let url = Url::parse(&if address.contains("://") { address.into() } else { format!("http://{address}") });
        let url = url.map_err(|why| Failure::usage(format!("`{address}` is not an address: {why}")))?;
        let subject = AppUnderTest { allow_remote: self.allow_remote, ..AppUnderTest::foreign(url, self.allow_writes) };
        subject.check_address(&subject.url).map_err(Failure::usage)?;
        Ok(with_spec(subject, spec, spec_path, settings))
    }

    /// The app at an address, or the project at a path, built and running.
    pub async fn open(
        &self,
        target: &str,
        spec: &Spec,
        spec_path: &Path,
        context: &Context,
    ) -> Result<RunningApp, Failure> {
        match Path::new(target) {
            path if path.exists() => {
                Project::build(path, context).await?.start(spec, spec_path, &Checks::default(), context).await
            }
            _ => Ok(self.subject(target, spec, spec_path, context.settings()?)?.into()),
        }
    }

    pub fn options(&self, threshold: Option<u32>, grades_design: bool) -> EvaluationOptions {
        let threshold = threshold.unwrap_or(EvaluationOptions::default_threshold(grades_design));
        let reset = self.reset.clone().map(|command| Arc::new(ShellReset(command)) as Arc<dyn Reset>);
        EvaluationOptions { threshold, reset, database: self.database.clone(), ..EvaluationOptions::default() }
    }
}

/// Gives the app the spec's folder, and only those environment variables that the spec's steps name.
pub fn with_spec(mut app: AppUnderTest, spec: &Spec, spec_path: &Path, settings: &Settings) -> AppUnderTest {
    app.folder = spec_path.parent().unwrap_or(Path::new("")).to_owned();
    let steps = spec.setup.iter().chain(spec.scenarios.iter().flat_map(|scenario| &scenario.steps));
    let value = |name: String| settings.variable(&name).map(|value| (name, value.to_owned()));
    app.variables.env = steps.flat_map(Step::env_names).filter_map(value).collect();
    app
}

/// The user's own command, run as their shell would run it.
pub fn shell(command: &str) -> tokio::process::Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut shell = tokio::process::Command::new(program);
    shell.args([flag, command]).kill_on_drop(true);
    shell
}

struct ShellReset(String);

#[async_trait]
impl Reset for ShellReset {
    async fn reset(&self) -> Result<(), String> {
        // Its output goes to stderr, since stdout is the report's.
        let ended = shell(&self.0).stdin(Stdio::null()).stdout(std::io::stderr()).status();
        match tokio::time::timeout(RESET_TIME_LIMIT, ended).await {
            Ok(Ok(status)) if status.success() => Ok(()),
            Ok(Ok(status)) => Err(format!("the --reset command failed ({status})")),
            Ok(Err(error)) => Err(format!("the --reset command did not start: {error}")),
            Err(_) => Err(format!("the --reset command did not end within {} s", RESET_TIME_LIMIT.as_secs())),
        }
    }
}
