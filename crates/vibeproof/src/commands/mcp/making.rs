//! The tools `create` and `edit`. A run's id is its job's id.

use std::path::PathBuf;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use vibeproof_engine::{CreateOrder, EditOrder, Engine, Level, RunOutcome, Submitted};

use super::Server;
use super::jobs::Job;
use super::tool_result::ToolResult;
use super::waiting::Call;
use crate::commands::build::check_out;
use crate::foreground::{conclude, run_to_end};
use crate::outcome::Failure;
use crate::run_flags::RunFlags;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    /// A sentence, or a path such as games/tetris.
    request: String,
    /// Generate anew although the app exists.
    #[serde(default)]
    again: bool,
    #[serde(flatten)]
    options: RunOptions,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// The `app` of an earlier result.
    app: String,
    /// What to change. It may be left out when `spec` is the changed spec.
    #[serde(default)]
    instruction: String,
    #[serde(flatten)]
    options: RunOptions,
}

#[derive(Deserialize, JsonSchema)]
struct RunOptions {
    /// A spec file, used as it is. Without one, a model writes the spec.
    spec: Option<PathBuf>,
    /// Image files: a sketch to follow, or a logo or photos for the app to show.
    #[serde(default)]
    images: Vec<PathBuf>,
    /// quick (it only has to run), prototype (the default: verified against a spec), feature or production.
    #[schemars(with = "Option<String>")]
    level: Option<Level>,
    /// `relay` makes your own agents the model, as does having no key. Or a REF such as anthropic:ID.
    model: Option<String>,
    /// Set it only once the user has agreed to the `question` of an earlier result. The same call then goes on.
    #[serde(default)]
    yes: bool,
    /// A folder to write the app to, as a static site.
    out: Option<PathBuf>,
    /// How long to wait before answering `running`. Default 45.
    wait_seconds: Option<u32>,
}

#[tool_router(router = making, vis = "pub(super)")]
impl Server {
    /// Generate a React app, and build, probe, test and fix it in a real browser. Gives its status, a URL and a screenshot. It spends money if an API key is set.
    #[tool(annotations(destructive_hint = false))]
    async fn create(&self, Parameters(create): Parameters<Create>, call: Call) -> Result<ToolResult, Failure> {
        let Create { request, again, options } = create;
        let (engine, spec, images) = self.prepare(&options).await?;
        let RunOptions { level, yes, .. } = options;
        let order = CreateOrder { request, spec, images, level, again, yes, ..CreateOrder::default() };
        let submitted = engine.submitter().create(order).await?;
        self.take_up(engine, submitted, options, &call).await
    }

    /// Change an app that `create` made. Its saved checks run again, and a change that breaks one is not kept.
    #[tool(annotations(destructive_hint = false))]
    async fn edit(&self, Parameters(edit): Parameters<Edit>, call: Call) -> Result<ToolResult, Failure> {
        let Edit { app, instruction, options } = edit;
        let (engine, spec, images) = self.prepare(&options).await?;
        let RunOptions { level, yes, .. } = options;
        let order = EditOrder { instruction, spec, images, level, yes, ..EditOrder::default() };
        engine.worker().stop_if_abandoned(&app).await?;
        let submitted = engine.submitter().edit(&app, order).await?;
        self.take_up(engine, submitted, options, &call).await
    }
}

impl Server {
    /// The engine, the spec's text and the images, with all that can be refused before anything is paid for.
    async fn prepare(&self, options: &RunOptions) -> Result<(Engine, Option<String>, Vec<String>), Failure> {
        self.jobs.refuse_if_full()?;
        options.out.as_deref().map(|out| check_out(None, out)).transpose()?;
        let flags = RunFlags { spec: options.spec.clone(), images: options.images.clone(), ..RunFlags::default() };
        let engine = match options.model.as_ref().or(self.model.as_ref()) {
            Some(model) => self.context.engine_with(|settings| settings.model = Some(model.clone())).await?,
            None => self.context.engine().await?.clone(),
        };
        Ok((engine, flags.spec_text()?, flags.encoded_images()?))
    }

    async fn take_up(
        &self,
        engine: Engine,
        submitted: Submitted,
        options: RunOptions,
        call: &Call,
    ) -> Result<ToolResult, Failure> {
        let job = match submitted.run {
            Some(run) => self.follow(engine, run, options.out),
            None => self.jobs.start_droppable("create", |job| async move {
                report(&engine, &engine.apps().cached_outcome(&submitted.app).await?, options.out, &job).await
            })?,
        };
        self.wait_for_new(job, options.wait_seconds, call).await
    }

    pub(super) fn follow(&self, engine: Engine, run: String, out: Option<PathBuf>) -> Job {
        self.jobs.start(run, |job| async move {
            let outcome = run_to_end(&engine, &job.id, 0, |event| job.observe(event), job.stop.cancelled()).await?;
            report(&engine, &outcome, out, &job).await
        })
    }
}

async fn report(engine: &Engine, outcome: &RunOutcome, out: Option<PathBuf>, job: &Job) -> Result<ToolResult, Failure> {
    let concluded = conclude(engine, outcome, out.as_deref()).await?;
    let RunOutcome { path, status, ending, score, not_built, cost_usd, cost_estimated, relayed_usd, .. } = outcome;
    let facts = json!({
        "ok": concluded.fine, "app": path, "status": status, "ending": ending, "score": score, "not_built": not_built,
        "cost_usd": (cost_usd * 1e4).round() / 1e4, "cost_estimated": cost_estimated,
        "relayed_usd": (relayed_usd * 1e4).round() / 1e4,
    });
    let mut answer = ToolResult::new(facts).with_summary(&concluded.text);
    if let Some(question) = &outcome.question {
        let next = "Put the question to the user. If they agree, repeat this call with `yes: true`.";
        return Ok(answer.with_fact("question", json!(question)).with_fact("next", next));
    }
    let Some(version) = engine.apps().shown(&engine.apps().get(&outcome.app).await?).await? else { return Ok(answer) };
    if let Some(site) = engine.apps().site(&version).await? {
        answer = answer.with_fact("url", job.serve(site.into()).await?);
    }
    let screenshot = match &version.head.thumbnail {
        Some(hash) => engine.store().blob(hash).await.map_err(Failure::ours)?,
        None => None,
    };
    Ok(answer.with_screenshots(screenshot.map(|bytes| ("The app:".to_owned(), bytes))))
}
