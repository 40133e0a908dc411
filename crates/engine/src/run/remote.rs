//! Delegates a run to a remote Vibeproof and mirrors its results, so that this process can take over if it fails.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::TryStreamExt;
use reqwest::{Method, RequestBuilder, Response};
use serde::{Deserialize, Serialize};
use url::Url;
use vibeproof_store::App;

use crate::apps::shown_version::Offer;
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::run::question::require_confirmation;
use crate::{
    CreateOrder, EditOrder, Ending, EngineError, Event, Level, Result, RunOutcome, Settings, Submitted, Task, Variant,
    Version,
};

const HEALTH_TIMEOUT: Duration = Duration::from_secs(3);
/// The event stream sends keep-alives, so a longer silence means that the remote is gone.
const READ_TIMEOUT: Duration = Duration::from_secs(45);

pub struct Remote {
    url: Url,
    secret: Option<String>,
    client: reqwest::Client,
}

/// What the remote did of a run.
#[derive(Default, Serialize, Deserialize)]
pub struct RemoteResult {
    pub cost_usd: f64,
    pub estimated: bool,
    /// None if the remote did not finish the run.
    pub finished: Option<RunOutcome>,
}

/// The part of the API's answer that is needed here.
#[derive(Deserialize)]
struct AppPage {
    app: App,
}

fn unavailable(error: impl ToString) -> EngineError {
    EngineError::Unavailable(error.to_string())
}

impl Remote {
    pub fn from_settings(settings: &Settings) -> Result<Option<Self>> {
        let Some(url) = settings.config.remote.clone() else { return Ok(None) };
        if url.password().is_some() {
            return Err(EngineError::input("put the remote's secret in VIBEPROOF_REMOTE_SECRET, and not in its URL"));
        }
        let client = vibeproof_http::client().read_timeout(READ_TIMEOUT).redirect(reqwest::redirect::Policy::none());
        let secret = settings.variable("VIBEPROOF_REMOTE_SECRET").map(str::to_owned);
        Ok(Some(Self { url, secret, client: client.build().map_err(unavailable)? }))
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/{path}", self.url.as_str().trim_end_matches('/')));
        self.secret.iter().fold(request, |request, secret| request.bearer_auth(secret))
    }

    pub(crate) fn without_secret(&self, text: &str) -> String {
        self.secret.as_ref().map_or(text.into(), |secret| text.replace(secret, "[secret]"))
    }

    pub async fn check_access(&self) -> Result<()> {
        self.check_health().await?;
        self.get("api/apps").await.map(drop)
    }

    async fn check_health(&self) -> Result<()> {
        send(self.request(Method::GET, "health").timeout(HEALTH_TIMEOUT)).await.map(drop)
    }

    async fn get(&self, path: &str) -> Result<Response> {
        send(self.request(Method::GET, path)).await
    }

    async fn post(&self, path: &str, body: &impl Serialize) -> Result<Submitted> {
        send(self.request(Method::POST, path).json(body)).await?.json().await.map_err(unavailable)
    }

    async fn version(&self, app: &str, number: i64) -> Result<Version> {
        self.get(&format!("api/apps/{app}/versions/{number}")).await?.json().await.map_err(unavailable)
    }
}

/// Errors give the status alone: a body could repeat the secret.
async fn send(request: RequestBuilder) -> Result<Response> {
    request.send().await.and_then(Response::error_for_status).map_err(|error| unavailable(error.without_url()))
}

/// None if this process has to do the run, or the rest of it.
pub async fn delegate(ctx: &RunContext) -> Result<Option<Ending>> {
    let job = &ctx.job;
    // Runs with a named model or a review stay local.
    let has_person = job.variant == Variant::Person || job.level == Level::Production || job.overrule.is_some();
    let ours = job.limits.model.is_some() || has_person || job.written().is_some();
    let Some(remote) = ctx.engine.0.remote.as_ref().filter(|_| !ours) else { return Ok(None) };
    let result = match ctx.journal_entry::<RemoteResult>(JournalKey::RemoteOutcome).await? {
        Some(result) => result,
        None => {
            let mut mirror = Mirror { ctx, remote, numbers: BTreeMap::new(), result: RemoteResult::default() };
            match mirror.follow().await {
                Ok(()) => {}
                Err(EngineError::Unavailable(why)) => {
                    ctx.emit(Event::notice(format!("Going on without the remote: {why}")))
                }
                Err(error) => return Err(error),
            }
            if ctx.journal_entry::<Submitted>(JournalKey::RemoteRun).await?.is_some() {
                ctx.put_journal_entry(JournalKey::RemoteOutcome, &mirror.result).await?;
            }
            mirror.result
        }
    };
    Ok(result.finished.map(|outcome| outcome.ending))
}

/// Tells the remote to stop spending on a run that a person has stopped here.
pub async fn stop(ctx: &RunContext) {
    if let Some(remote) = &ctx.engine.0.remote
        && let Ok(Some(Submitted { run: Some(run), .. })) = ctx.journal_entry(JournalKey::RemoteRun).await
    {
        let _ = send(remote.request(Method::POST, &format!("api/runs/{run}/stop")).timeout(HEALTH_TIMEOUT)).await;
    }
}

struct Mirror<'a> {
    ctx: &'a RunContext,
    remote: &'a Remote,
    /// Our number for each of the remote's versions.
    numbers: BTreeMap<i64, i64>,
    result: RemoteResult,
}

impl Mirror<'_> {
    async fn follow(&mut self) -> Result<()> {
        self.remote.check_health().await?;
        let Submitted { app, run } = self.ctx.once(JournalKey::RemoteRun, self.submit()).await?;
        let Some(run) = run else {
            self.show(&app, app.version).await?;
            self.result.finished = Some(self.ctx.engine.apps().cached_outcome(&self.ctx.app).await?);
            return Ok(());
        };
        let mut seen = "0".to_owned();
        loop {
            let outcome = self.relay_events(&app, &run, &mut seen).await?;
            self.record_cost(outcome.cost_usd, outcome.cost_estimated).await?;
            if matches!(outcome.ending, Ending::Failed | Ending::Capped | Ending::Stopped) {
                return Err(unavailable(outcome.message));
            }
            let Some(question) = outcome.question.clone() else {
                self.result.finished = Some(outcome);
                return Ok(());
            };
            require_confirmation(self.ctx, question).await?;
            self.remote.post(&format!("api/runs/{run}/confirm"), &()).await?;
        }
    }

    /// Passes on the events after the id `seen`, until the remote's run ends.
    async fn relay_events(&mut self, app: &App, run: &str, seen: &mut String) -> Result<RunOutcome> {
        let response = self.remote.get(&format!("api/runs/{run}/events?after={seen}")).await?;
        let mut events = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(response.bytes_stream()));
        let mut last = None;
        while let Some(message) = events.try_next().await.map_err(unavailable)? {
            if let Some(id) = message.id {
                *seen = id;
            }
            // A newer remote may send kinds of event that this one does not know.
            match message.data.and_then(|data| serde_json::from_str(&data).ok()) {
                Some(Event::Finished { outcome }) => last = Some(*outcome),
                Some(event) => {
                    last = None;
                    self.relay(app, event).await?;
                }
                None => {}
            }
        }
        last.ok_or_else(|| unavailable("it broke off"))
    }

    async fn record_cost(&mut self, usd: f64, estimated: bool) -> Result<()> {
        (self.result.cost_usd, self.result.estimated) = (usd, estimated);
        Ok(crate::run::ledger::set_remote_cost(self.ctx.store(), &self.ctx.lease.run, usd, estimated).await?)
    }

    async fn submit(&self) -> Result<Submitted> {
        let RunContext { job, app, engine, .. } = self.ctx;
        let (spec, level, variant) = (job.spec.clone(), Some(job.level), job.variant);
        // Its questions are answered as they come, since an older remote would refuse the field.
        let yes = false;
        // The remote has its own id for the app.
        let their_app = format!("api/apps/{}", app.path.replace('/', "%2F"));
        let mut images = Vec::new();
        for (index, hash) in job.images.iter().enumerate() {
            let name = job.image_names.get(index).map_or("", String::as_str);
            let bytes = engine.store().blob(hash).await?;
            images.extend(bytes.map(|bytes| crate::image::Attachment::encode(name, &bytes)));
        }
        if let Some(base) = self.ctx.base().await?.filter(|_| job.task != Task::Generate) {
            let AppPage { app: theirs } = self.remote.get(&their_app).await?.json().await.map_err(unavailable)?;
            let shown = self.remote.version(&theirs.id, theirs.version.unwrap_or_default()).await?;
            if shown.body.files != base.body.files {
                return Err(unavailable("it shows another version of this app"));
            }
        }
        match job.task.clone() {
            Task::Generate | Task::Continue => {
                let (request, again) = (app.request.clone(), job.task == Task::Generate && job.base.is_some());
                let order = CreateOrder { request, spec, images, level, variant, again, yes };
                self.remote.post("api/apps", &order).await
            }
            Task::Edit { instruction, element, error, .. } => {
                let order =
                    EditOrder { instruction, element, spec, error, images, level, variant, ..EditOrder::default() };
                self.remote.post(&format!("{their_app}/edits"), &order).await
            }
            Task::Import { .. } => Err(unavailable("imports are built here")),
        }
    }

    async fn relay(&mut self, app: &App, event: Event) -> Result<()> {
        match &event {
            Event::Version { version } => return self.copy(app, version.number).await.map(drop),
            Event::Shown { version } => return self.show(app, Some(*version)).await,
            Event::Step { screenshot, .. } => self.fetch(screenshot).await?,
            Event::Spent { total_usd, estimated, .. } => self.record_cost(*total_usd, *estimated).await?,
            Event::Planned { spec, request_map, .. } => {
                let (spec, request_map) = (Some(spec.clone()), request_map.clone());
                let planned = crate::plan::Planned { spec, request_map, ..Default::default() };
                self.ctx.put_journal_entry(JournalKey::Plan, &planned).await?;
            }
            // Only the remote's owner can answer its relay.
            Event::Relayed { .. } => return Ok(()),
            _ => {}
        }
        self.ctx.emit(event);
        Ok(())
    }

    async fn show(&mut self, app: &App, theirs: Option<i64>) -> Result<()> {
        let theirs = theirs.ok_or_else(|| unavailable("it has no version to show"))?;
        let ours = match self.numbers.get(&theirs) {
            Some(ours) => *ours,
            None => self.copy(app, theirs).await?,
        };
        let version = self.ctx.version(ours).await?;
        let offer = match &version.body.report {
            Some(report) if report.passed => Offer::Succeeded,
            Some(_) => Offer::BestSoFar,
            None if self.ctx.job.level == Level::Quick && version.progress().ran => Offer::Succeeded,
            None => Offer::Draft,
        };
        self.ctx.offer(&version, offer).await.map(drop)
    }

    async fn copy(&mut self, app: &App, theirs: i64) -> Result<i64> {
        let (ctx, mut version) = (self.ctx, self.remote.version(&app.id, theirs).await?);
        for hash in version.blobs() {
            self.fetch(hash).await?;
        }
        (version.head.app, version.head.run) = (ctx.app.id.clone(), ctx.lease.run.clone());
        version.body.slot = format!("remote/{}", version.body.slot);
        version.body.parent =
            version.body.parent.and_then(|parent| self.numbers.get(&parent).copied().or(ctx.job.base));
        // Only this machine's user can give steps the right to read this machine's files.
        version.body.user_spec = crate::plan::user_spec(ctx).await?;
        ctx.save(&mut version).await?;
        self.numbers.insert(theirs, version.head.number);
        Ok(version.head.number)
    }

    async fn fetch(&self, hash: &str) -> Result<()> {
        let store = self.ctx.store();
        let bytes = match store.blob(hash).await? {
            Some(bytes) => bytes,
            None => self.remote.get(&format!("api/blobs/{hash}")).await?.bytes().await.map_err(unavailable)?,
        };
        match store.put_blob(&self.ctx.app.id, &bytes).await? == hash {
            true => Ok(()),
            false => Err(unavailable("it sent a damaged file")),
        }
    }
}
