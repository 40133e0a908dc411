//! `vibeproof check`: an app, an API or a document against its spec.

mod baseline_flags;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use vibeproof_browser::{Browser, BrowserOptions};
use vibeproof_disk::{check_output_file, check_output_folder, is_same_file};
use vibeproof_evaluate::{
    Checks, EvaluateError, Evaluation, EvaluationEvent, EvaluationOptions, Evaluator, OnEvent, OpenApi, Probe, Report,
    evaluate_api, evaluate_content, select,
};
use vibeproof_model::Ask;
use vibeproof_spec::{MAX_TEXT_BYTES, Spec};

pub use self::baseline_flags::BaselineFlags;
use crate::app_flags::AppFlags;
use crate::context::Context;
use crate::outcome::{FAINT, Failure, Outcome};
use crate::project::{Project, RunningApp};
use crate::report_summary::summary;
use crate::run_flags::Spending;

/// The head of every HTML report has had this, and a page that somebody wrote is most unlikely to.
const REPORT_POLICY: &str = "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\"";
const WATCH_DELAY: Duration = Duration::from_millis(500);
const LARGEST_FILE: usize = 16 << 20;

#[derive(clap::Args, Default)]
#[command(group = clap::ArgGroup::new("without_probe").args(["no_probe", "only", "api", "openapi", "document"]).multiple(true).conflicts_with("update_baseline"))]
pub struct Args {
    /// The spec, in Markdown
    #[arg(long, value_name = "FILE")]
    pub spec: PathBuf,
    /// The address of the app or the API
    #[arg(long, required_unless_present_any = ["document", "project"], conflicts_with = "document")]
    pub url: Option<String>,
    /// Build this project and judge it. With a back end, each scenario gets a new database, and access is proved
    #[arg(long, value_name = "PATH", conflicts_with_all = ["url", "document", "api", "openapi", "reset", "database"])]
    pub project: Option<PathBuf>,
    /// Judge this text in place of an app. It takes --model
    #[arg(long, value_name = "FILE", requires = "model")]
    pub document: Option<PathBuf>,
    /// Judge the address as an HTTP API, with no browser
    #[arg(long, conflicts_with = "document")]
    pub api: bool,
    /// An OpenAPI 3 file that responses must agree with. It implies --api
    #[arg(long, value_name = "FILE", conflicts_with = "document")]
    pub openapi: Option<PathBuf>,
    /// The score that a pass takes: 70, or 60 where a model grades the design
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=100))]
    pub threshold: Option<u32>,
    /// Have this model write the checks that are lacking and judge the design; `auto` is the role's chain
    #[arg(long, value_name = "REF")]
    pub model: Option<String>,
    /// Leave the probe out
    #[arg(long)]
    pub no_probe: bool,
    /// Treat everyday defects, such as lost data or clipped text, as errors
    #[arg(long, conflicts_with_all = ["no_probe", "api", "openapi", "document"])]
    pub strict: bool,
    /// Where the model's checks are kept [default: beside the spec, as NAME.checks.md]
    #[arg(long, value_name = "FILE")]
    pub checks: Option<PathBuf>,
    /// Run only this scenario or saved check: its id, a requirement's id, or words of its title; may be repeated
    #[arg(long, value_name = "ID|WORDS", conflicts_with_all = ["model", "document"])]
    pub only: Vec<String>,
    /// Show the browser, and pause after each step
    #[arg(long, conflicts_with_all = ["api", "openapi", "document"])]
    pub watch: bool,
    /// Write a report with each step's screenshot, requests and console errors, as one file
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub baseline: BaselineFlags,
    #[command(flatten)]
    pub app: AppFlags,
    #[command(flatten)]
    pub spending: Spending,
}

impl Args {
    fn checks_path(&self) -> PathBuf {
        self.checks.clone().unwrap_or_else(|| checks_beside(&self.spec))
    }

    /// A report replaces only an earlier one. The checks and the recording are looked at by their own readers.
    fn check_outputs(&self) -> Result<(), Failure> {
        let checks = Some(self.checks_path());
        let outputs: Vec<_> = [&self.html, &self.junit, &self.spending.record, &checks, &self.baseline.baseline]
            .into_iter()
            .flatten()
            .collect();
        let inputs = [&self.document, &self.openapi].into_iter().flatten().chain([&self.spec]);
        for (index, output) in outputs.iter().enumerate() {
            let mut others = inputs.clone().chain(outputs[..index].iter().copied());
            if others.any(|other| is_same_file(other, output)) && (output.is_file() || !output.exists()) {
                let output = output.display();
                return Err(Failure::usage(format!("{output} has another use here, and cannot be written over")));
            }
        }
        if let Some(path) = &self.html {
            check_output_file(path, "an earlier report", |text| text.contains(REPORT_POLICY))?;
        }
        if let Some(path) = &self.junit {
            check_output_file(path, "a JUnit report", |text| text.contains("<testsuite"))?;
        }
        Ok(self.checks_path().parent().map_or(Ok(()), check_output_folder)?)
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let report = check(&args, context, &show_progress).await;
    let fields = json!({ "passed": false, "requirement_results": [], "critical_failures": [] });
    outcome(&report.map_err(|failure| failure.with_fields(fields))?)
}

pub fn show_progress(event: EvaluationEvent) {
    if let EvaluationEvent::Stage { text } = event {
        anstream::eprintln!("{FAINT}{text}{FAINT:#}");
    }
}

pub async fn check(args: &Args, context: &Context, on_event: OnEvent<'_>) -> Result<Report, Failure> {
    let spec = read_spec(&args.spec)?;
    args.check_outputs()?;
    let model = match &args.model {
        Some(model) => {
            Some(context.asker(&context.engine_with(|settings| args.spending.apply(settings)).await?, model)?)
        }
        None => None,
    };
    let is_web = !args.api && args.openapi.is_none() && args.document.is_none();
    let options = EvaluationOptions {
        probe: if args.no_probe || !args.only.is_empty() { Probe::Skip } else { Probe::Run },
        photograph_findings: args.html.is_some(),
        log_steps: args.html.is_some(),
        step_delay: if args.watch { WATCH_DELAY } else { Duration::ZERO },
        baseline: args.baseline.read()?,
        strict: args.strict,
        ..args.app.options(args.threshold, is_web && model.is_some())
    };
    let app = match (&args.url, &args.project) {
        (Some(url), _) => Some(args.app.subject(url, &spec, &args.spec, context.settings()?)?.into()),
        (_, Some(path)) => {
            let checks = read_checks(&args.checks_path())?;
            Some(Project::build(path, context).await?.start(&spec, &args.spec, &checks, context).await?)
        }
        _ => None,
    };
    let report = match (&app, &args.document, model.as_ref().map(|model| model as &dyn Ask)) {
        (Some(app), None, model) => check_running(args, app, &spec, model, &options, context, on_event).await?,
        (None, Some(path), Some(model)) => {
            evaluate_content(&spec, &path.to_string_lossy(), &read_text(path)?, model, &options, on_event).await?
        }
        _ => return Err(Failure::usage("give --url, --project, or --document with --model")),
    };
    if let Some(accepted) = &report.accepted {
        args.baseline.update(accepted)?;
    }
    if let Some(path) = &args.html {
        write(path, &report.to_html())?;
    }
    if let Some(path) = &args.junit {
        write(path, &report.to_junit())?;
    }
    Ok(report)
}

async fn check_running(
    args: &Args,
    app: &RunningApp,
    spec: &Spec,
    model: Option<&dyn Ask>,
    options: &EvaluationOptions,
    context: &Context,
    on_event: OnEvent<'_>,
) -> Result<Report, Failure> {
    let path = args.checks_path();
    if args.checks.is_some() && model.is_none() && !path.exists() {
        return Err(in_file(&path, "there is no such file, and it takes --model to make one"));
    }
    let saved = read_checks(&path)?;
    let options = &EvaluationOptions { only: select(&args.only, spec, &saved)?, ..options.clone() };
    let read = |path: &Path| vibeproof_disk::read_text(path, LARGEST_FILE).map_err(|error| error.problem.to_string());
    let openapi = args.openapi.as_ref().map(|path| OpenApi::read(path, &read).map_err(|error| in_file(path, error)));
    let openapi = openapi.transpose()?;
    let evaluation = match args.api || openapi.is_some() {
        true => evaluate_api(spec, app.environment.app(), openapi.as_ref(), &saved, model, options, on_event).await,
        false => {
            Evaluator::new(browser(context, args.watch)?)
                .evaluate(spec, &*app.environment, &saved, model, options, on_event)
                .await
        }
    };
    let checks = match &evaluation {
        Ok(Evaluation { checks, .. }) => checks,
        Err(EvaluateError::Model { checks, .. }) => checks,
        Err(_) => &saved,
    };
    // A run with no model leaves the file alone, so that CI never changes the work tree.
    if model.is_some() && *checks != saved {
        write(&path, &checks.to_string())?;
        on_event(EvaluationEvent::Stage { text: format!("Saved the checks in {}", path.display()) });
    }
    Ok(evaluation?.report)
}

/// A visible browser shows one page at a time.
pub fn browser(context: &Context, watch: bool) -> Result<Browser, Failure> {
    if !watch {
        return context.browser().cloned();
    }
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err(Failure::usage("--watch needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set"));
    }
    Ok(Browser::new(
        BrowserOptions { headed: true, max_pages: 1, ..BrowserOptions::default() },
        context.packages()?.clone(),
    ))
}

pub fn read_spec(path: &Path) -> Result<Spec, Failure> {
    Spec::parse(&vibeproof_disk::read_text(path, MAX_TEXT_BYTES)?).map_err(|error| in_file(path, error))
}

pub fn checks_beside(spec: &Path) -> PathBuf {
    spec.with_extension("checks.md")
}

/// A file that is not there holds no checks.
pub fn read_checks(path: &Path) -> Result<Checks, Failure> {
    if !path.exists() {
        return Ok(Checks::default());
    }
    Checks::parse(&read_text(path)?).map_err(|error| in_file(path, error))
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    Ok(vibeproof_disk::read_text(path, LARGEST_FILE)?)
}

fn in_file(path: &Path, problem: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("{}: {problem}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all).and_then(|()| fs_err::write(path, text)).map_err(Failure::ours)
}

pub fn outcome(report: &Report) -> Result<Outcome, Failure> {
    Outcome::new(report.passed || report.selection_passed(), &report.clone().without_screenshots(), summary(report))
}

impl From<EvaluateError> for Failure {
    fn from(error: EvaluateError) -> Self {
        if error.is_usage() { Self::usage(error) } else { Self::ours(error) }
    }
}
