//! The tools `build`, `probe`, `hunt` and `check`, each of which runs the command of that name, and `spec_guide`.

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use vibeproof_evaluate::{EvaluationEvent, Report, RequirementStatus, Untried};

use super::Server;
use super::jobs::Job;
use super::tool_result::ToolResult;
use super::waiting::Call;
use crate::app_flags::AppFlags;
use crate::commands::{build, check, hunt, probe};
use crate::outcome::Failure;

const ONE_SUBJECT: &str = "give either `url` or `project`";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Build {
    /// A project folder, a source file, or a Markdown file of fenced blocks that name their files.
    path: String,
    /// A folder to write the static site to.
    out: Option<PathBuf>,
    /// Also fail on type errors.
    #[serde(default)]
    types: bool,
    /// How long to wait before answering `running`. Default 45.
    wait_seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Probe {
    /// The running app. Give this or `project`.
    url: Option<String>,
    /// A project folder to build and run, with its back end if it has supabase/migrations.
    project: Option<String>,
    /// A spec file whose Setup steps log in first.
    spec: Option<PathBuf>,
    /// Treat everyday defects, such as lost data or clipped text, as errors.
    #[serde(default)]
    strict: bool,
    #[serde(flatten)]
    access: Access,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Hunt {
    /// The running app. Give this or `project`.
    url: Option<String>,
    /// A project folder to build and run, with its back end if it has supabase/migrations.
    project: Option<String>,
    /// The model that hunts: `relay` (your own agent), `auto`, or a REF.
    model: String,
    /// What the user asked the app to be, in their own words.
    request: Option<String>,
    /// A spec file whose Setup steps log in first.
    spec: Option<PathBuf>,
    /// The most calls to the model. Default 6.
    calls: Option<u32>,
    #[serde(flatten)]
    access: Access,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    /// The spec's file. `spec_guide` shows the form.
    spec: PathBuf,
    /// The running app. Give this or `project`.
    url: Option<String>,
    /// A project folder to build and run. With supabase/migrations, each scenario gets a new database, and access is proved.
    project: Option<PathBuf>,
    /// The score that a pass takes. Default 70, or 60 where a model grades the design.
    threshold: Option<u32>,
    /// Writes the checks that the spec lacks, and judges the design: `relay` (your own agent), `auto`, or a REF. Default: none.
    model: Option<String>,
    /// The URL is an HTTP API, not a page.
    #[serde(default)]
    api: bool,
    /// Leave the probe out.
    #[serde(default)]
    no_probe: bool,
    /// Treat everyday defects, such as lost data or clipped text, as errors.
    #[serde(default)]
    strict: bool,
    /// A file to write the full report to, with every screenshot.
    html: Option<PathBuf>,
    #[serde(flatten)]
    access: Access,
}

#[derive(Deserialize, JsonSchema)]
struct Access {
    /// Let steps that are not in the spec send writes to the app. Only if the user says that its data is disposable.
    #[serde(default)]
    allow_writes: bool,
    /// The app is on another machine. Only if the user says that it is theirs to test.
    #[serde(default)]
    allow_remote: bool,
    /// How long to wait before answering `running`. Default 45.
    wait_seconds: Option<u32>,
}

#[tool_router(router = inspecting, vis = "pub(super)")]
impl Server {
    /// Compile React and Tailwind source with no Node.js, repairing mechanical faults. Gives diagnostics, or a URL to probe or check. The source is not changed.
    #[tool(annotations(destructive_hint = false))]
    async fn build(&self, Parameters(tool): Parameters<Build>, call: Call) -> Result<ToolResult, Failure> {
        let args = build::Args {
            path: tool.path.into(),
            out: tool.out,
            types: tool.types,
            packages: Vec::new(),
            source_out: None,
        };
        let context = self.context.clone();
        let job = self.jobs.start_droppable("build", |job| async move {
            job.say("Building");
            let report = build::build(&args, &context).await?;
            let facts =
                json!({ "ok": report.ok, "repairs": report.repairs.len(), "diagnostics": report.diagnostics.len() });
            let answer = ToolResult::new(facts).with_summary(&build::outcome(&report)?.text);
            match report.built {
                Some(site) => Ok(answer.with_fact("url", job.serve(site).await?)),
                None => Ok(answer),
            }
        })?;
        self.wait_for_new(job, tool.wait_seconds, &call).await
    }

    /// Click through a running web app, or a project, with no spec and no model. Finds crashes, blank pages, hangs and dead controls, each with the steps that show it.
    #[tool(annotations(destructive_hint = false))]
    async fn probe(&self, Parameters(tool): Parameters<Probe>, call: Call) -> Result<ToolResult, Failure> {
        let Access { allow_writes, allow_remote, .. } = tool.access;
        let url = url_or_project(tool.url, tool.project)?;
        let args = probe::Args {
            url,
            spec: tool.spec,
            strict: tool.strict,
            allow_writes,
            allow_remote,
            ..probe::Args::default()
        };
        let context = self.context.clone();
        let job = self.jobs.start_droppable("probe", |job| async move {
            job.say("Probing");
            let report = probe::probe(&args, &context).await?;
            let outcome = probe::outcome(&report)?;
            let errors = report.errors().count();
            let facts = json!({ "ok": outcome.fine, "errors": errors, "warnings": report.findings.len() - errors });
            let screenshot = report.screenshot.iter().map(|picture| ("The app:".to_owned(), picture));
            Ok(ToolResult::new(facts).with_summary(&outcome.text).with_screenshots(screenshot))
        })?;
        self.wait_for_new(job, tool.access.wait_seconds, &call).await
    }

    /// Have a model try to break a running web app, or a project, as its users would, with no spec. Gives each defect with the steps that show it.
    #[tool(annotations(destructive_hint = false))]
    async fn hunt(&self, Parameters(tool): Parameters<Hunt>, call: Call) -> Result<ToolResult, Failure> {
        let Hunt { url, project, model, request, spec, calls, access } = tool;
        let app =
            AppFlags { allow_writes: access.allow_writes, allow_remote: access.allow_remote, ..AppFlags::default() };
        let url = url_or_project(url, project)?;
        let args = hunt::Args { url, model, request, spec, calls, app, ..hunt::Args::default() };
        let job = self.jobs.start_droppable("hunt", |job| {
            let observed = job.clone();
            let context = self.context.observed_by(Arc::new(move |event| observed.observe(event)));
            async move {
                let report = hunt::hunt(&args, &context, &|event| tell(&job, event)).await?;
                let facts =
                    json!({ "ok": report.passed(), "defects": report.findings.len(), "tries": report.tally.tries });
                let pages = report.findings.iter().zip(&report.screenshots);
                let pages = pages.filter_map(|(finding, page)| Some((finding.message.clone(), &page.as_ref()?.0)));
                Ok(ToolResult::new(facts).with_summary(&hunt::outcome(&report)?.text).with_screenshots(pages))
            }
        })?;
        self.wait_for_new(job, access.wait_seconds, &call).await
    }

    /// Test a running web app, an API or a project against a spec in a real browser, blind to its code. Gives a verdict on each requirement, with the steps and a screenshot of each failure.
    #[tool(annotations(destructive_hint = false))]
    async fn check(&self, Parameters(tool): Parameters<Check>, call: Call) -> Result<ToolResult, Failure> {
        let Check { spec, url, project, threshold, model, api, no_probe, strict, html, .. } = tool;
        if url.is_some() == project.is_some() {
            return Err(Failure::usage(ONE_SUBJECT));
        }
        if api && project.is_some() {
            return Err(Failure::usage("`api` takes a `url`, and not a `project`"));
        }
        if strict && (api || no_probe) {
            return Err(Failure::usage("`strict` needs the probe, which `api` and `no_probe` leave out"));
        }
        if let Some(threshold @ 101..) = threshold {
            return Err(Failure::usage(format!("the threshold is {threshold}, and a score is at most 100")));
        }
        let Access { allow_writes, allow_remote, .. } = tool.access;
        let app = AppFlags { allow_writes, allow_remote, ..AppFlags::default() };
        let args = check::Args {
            spec,
            url,
            project,
            threshold,
            model,
            api,
            no_probe,
            strict,
            html,
            app,
            ..check::Args::default()
        };
        let job = self.jobs.start_droppable("check", |job| {
            let observed = job.clone();
            let context = self.context.observed_by(Arc::new(move |event| observed.observe(event)));
            async move { Ok(verdict(&check::check(&args, &context, &|event| tell(&job, event)).await?)) }
        })?;
        self.wait_for_new(job, tool.access.wait_seconds, &call).await
    }

    /// A spec to start from, and the steps that its scenarios can use.
    #[tool(annotations(read_only_hint = true))]
    async fn spec_guide(&self) -> String {
        use vibeproof_spec::{BACKEND_STEP_GUIDE, STEP_GUIDE, TEMPLATE};
        format!("<spec>\n{TEMPLATE}</spec>\n\n{STEP_GUIDE}\n{BACKEND_STEP_GUIDE}")
    }
}

fn url_or_project(url: Option<String>, project: Option<String>) -> Result<String, Failure> {
    match (url, project) {
        (None, Some(path)) if !std::path::Path::new(&path).exists() => {
            Err(Failure::usage(format!("{path}: there is no such file or folder")))
        }
        (Some(subject), None) | (None, Some(subject)) => Ok(subject),
        _ => Err(Failure::usage(ONE_SUBJECT)),
    }
}

fn tell(job: &Job, event: EvaluationEvent) {
    match event {
        EvaluationEvent::Stage { text } => job.say(&text),
        EvaluationEvent::Checked { title, .. } => job.say(&format!("Checked: {title}")),
        EvaluationEvent::Step { .. } => {}
    }
}

fn verdict(report: &Report) -> ToolResult {
    let statuses = report.requirement_results.iter().map(|result| (result.id.clone(), json!(result.status)));
    let facts = json!({
        "passed": report.passed, "total_score": report.total_score, "threshold": report.threshold,
        "requirements": statuses.collect::<serde_json::Map<_, _>>(), "probe_errors": report.probe_errors(),
    });
    // The evidence covers what failed. These say why a requirement was not proved either way.
    let unproved = report.requirement_results.iter().filter(|result| result.status == RequirementStatus::Untested);
    let unproved = unproved.map(|result| format!("{} is untested: {}", result.id, result.observation));
    let untried = Untried::briefly(&report.untried).into_iter().map(|line| format!("Not tried: {line}"));
    let lines = [report.recommendation.clone()].into_iter().chain(unproved).chain(untried).chain(report.notes.clone());
    let text = format!("{}\n\n{}", lines.collect::<Vec<_>>().join("\n"), report.evidence());

    let failures = report.failed_checks().filter_map(|check| {
        Some((format!("When “{}” failed:", check.title), &check.failure.as_ref()?.screenshot.as_ref()?.0))
    });
    let first_load = report.screenshot.iter().map(|screenshot| ("The app:".to_owned(), &screenshot.0));
    ToolResult::new(facts).with_summary(&text).with_screenshots(failures.chain(first_load))
}
