//! Turns create, edit and import orders into queued runs, unless the app already satisfies them.

mod confirm;
pub mod hosted_project;
pub mod level;
pub mod order;
pub mod overrule;
pub mod request;
pub mod review;
mod written;

use vibeproof_evaluate::Mode;
use vibeproof_model::{Models, Role};
use vibeproof_source::Files;
use vibeproof_spec::Spec;
use vibeproof_store::{Admission, App, RunState, Status, Store, hash};

use crate::builder::preview_error::mask_typed_text;
use crate::engine::calibrations;
use crate::image::Attachment;
use crate::submit::confirm::open_question;
use crate::submit::request::MAX_REQUEST_BYTES;
use crate::{
    AppLibrary, AppRequest, CreateOrder, EditOrder, EngineError, Job, Level, Result, Run, RunHistory, RunLimits,
    Settings, Submitted, Task, Version,
};

/// Validates orders and queues them as runs.
#[derive(Clone, Copy)]
pub struct Submitter<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) models: &'a Models,
    pub(crate) apps: AppLibrary<'a>,
    pub(crate) runs: RunHistory<'a>,
}

impl Submitter<'_> {
    /// Starts a run, joins the one under way, or finds that the app has reached the level already.
    pub async fn create(self, order: CreateOrder) -> Result<Submitted> {
        let (spec, images) = (read_spec(order.spec.as_deref())?, Attachment::decode_all(&order.images)?);
        let request = match &spec {
            Some(spec) if order.request.trim().is_empty() => AppRequest::from_spec(spec)?,
            _ => AppRequest::parse(&order.request)?,
        };
        let level = self.level_for(order.level.unwrap_or(self.settings.config.level), order.level.is_some()).await?;
        let (app, spec) = (self.apps.add_app(&request).await?, spec.map(|spec| spec.text));
        if app.status >= Status::Runs && !order.again {
            self.refuse_new_images(&app, &images).await?;
        }
        let (images, image_names) = self.store_images(&app, &images).await?;
        loop {
            // Read the last run before the app: if `admit` finds no newer run, the app that was read is current.
            let last = self.runs.of_app(&app.id, 1).await?.pop();
            let app = self.apps.get(&app.id).await?;
            let shown = self.apps.shown(&app).await?;
            let fresh = order.again || app.status == Status::Empty || app.status < Status::Runs && !images.is_empty();
            let task = if fresh { Task::Generate } else { Task::Continue };
            let (spec, images, image_names) = (spec.clone(), images.clone(), image_names.clone());
            let (variant, yes) = (order.variant, order.yes);
            let mut job =
                Job { spec, images, image_names, variant, yes, ..Job::new(task, app.version, level, self.limits()) };
            // Repeating `--again` with `--yes` answers the question, and does not pay for another plan.
            let answers = |run: &Run| order.yes && run.job.task == Task::Generate && open_question(run).is_some();
            let unfinished = last.as_ref().filter(|run| (!order.again || answers(run)) && is_same_request(run, &job));
            let resumes = unfinished.is_some_and(|run| can_resume(run, &job));
            if let Some(run) = unfinished.filter(|_| resumes) {
                job = Job { limits: job.limits, yes: job.yes, ..run.job.clone() };
            } else if let Some(run) = unfinished.filter(|run| run.state == RunState::AwaitingReview) {
                return Ok(Submitted { app, run: Some(run.id.clone()) });
            } else if app.active_run.is_none() && !fresh && shown.is_some_and(|shown| satisfies(&shown, &job)) {
                return Ok(Submitted { app, run: None });
            }
            match self.queue(&app, &job, last.as_ref(), resumes).await {
                Ok(None) => {}
                Ok(Some(submitted)) => return Ok(submitted),
                Err(EngineError::Busy { run }) if can_join(&self.runs.get(&run).await?.job, &job, &order) => {
                    return Ok(Submitted { app, run: Some(run) });
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// New images would mean generating anew, and a working app is replaced only when the user says so.
    async fn refuse_new_images(self, app: &App, images: &[Attachment]) -> Result<()> {
        let is_same =
            |(known, image): (&String, &Attachment)| *known == image.sent_hash || *known == hash(&image.bytes);
        let had_them =
            |run: &Run| run.job.images.len() == images.len() && run.job.images.iter().zip(images).all(is_same);
        if images.is_empty() || self.runs.of_app(&app.id, i64::MAX).await?.iter().any(had_them) {
            return Ok(());
        }
        let advice = "send the images with an edit of it, or generate it anew with --again";
        Err(EngineError::input(format!("there is an app at {} already; {advice}", app.path)))
    }

    /// What a visit to `/create/<path>` does. Only the first visit spends, so that a reload never costs anything.
    pub async fn visit(self, path: &str) -> Result<Submitted> {
        match self.store.app(&AppRequest::parse(path)?.path).await? {
            Some(app) if app.version.is_some() || !self.runs.of_app(&app.id, 1).await?.is_empty() => {
                let app = self.apps.get(&app.id).await?;
                Ok(Submitted { run: app.active_run.clone(), app })
            }
            _ => self.create(CreateOrder { request: path.into(), ..CreateOrder::default() }).await,
        }
    }

    pub async fn edit(self, app: &str, order: EditOrder) -> Result<Submitted> {
        let EditOrder { instruction, element, spec, error, images, files, retype, version, level, variant, yes } =
            order;
        let (spec, images) = (read_spec(spec.as_deref())?.map(|spec| spec.text), Attachment::decode_all(&images)?);
        let needs_model = !instruction.trim().is_empty() || spec.is_some() || error.is_some();
        match (needs_model, !files.is_empty() || retype.is_some()) {
            (false, false) => return Err(EngineError::input("say what to change")),
            (true, true) => return Err(EngineError::input("send your own change apart from one that a model makes")),
            _ => {}
        }
        if instruction.len() + error.as_ref().map_or(0, String::len) > MAX_REQUEST_BYTES {
            return Err(EngineError::input(format!("the instruction is over {MAX_REQUEST_BYTES} bytes")));
        }
        let app = self.apps.get(app).await?;
        let shown =
            self.apps.shown(&app).await?.ok_or_else(|| EngineError::input("this app has no version to edit yet"))?;
        if version.is_some_and(|seen| seen != shown.head.number) {
            let number = shown.head.number;
            return Err(EngineError::input(format!("the app has moved on to version {number}; look at it first")));
        }
        let mut level = self.level_for(level.unwrap_or(shown.body.level), level.is_some()).await?;
        if !shown.body.checks.is_empty() || spec.is_some() {
            // Saved checks are what keeps an edit from breaking the app, and `quick` would not run them.
            level = level.max(Level::Prototype);
        }
        let (element, error) = mask_typed_text(self.apps, &shown, element, error).await?;
        let (images, image_names) = self.store_images(&app, &images).await?;
        let (task, limits) = match needs_model {
            true => (Task::Edit { instruction, element, error, written: None }, self.limits()),
            false => {
                (self.written(&shown, files, retype).await?, RunLimits { fixes: 0, candidates: 1, ..self.limits() })
            }
        };
        self.start(&app, &Job { spec, images, image_names, variant, yes, ..Job::new(task, app.version, level, limits) })
            .await
    }

    /// Builds and probes a project as a new app, or as a new version of the app at that path. No model is called.
    pub async fn import(self, name: &str, files: &Files) -> Result<Submitted> {
        let app = self.apps.add_app(&AppRequest::parse(name)?).await?;
        let files = hosted_project::without_live_backend(files);
        let task = Task::Import { files: self.apps.store_files(&app.id, files.iter()).await? };
        self.start(&app, &Job::new(task, app.version, Level::Quick, RunLimits { fixes: 0, ..self.limits() })).await
    }

    /// Resumes a run that was stopped, capped or failed, where it left off.
    pub async fn resume(self, run: &str) -> Result<Submitted> {
        let run = self.runs.get(run).await?;
        if !matches!(run.state, RunState::Stopped | RunState::Failed) {
            return Err(EngineError::input("only a run that was stopped or failed can go on"));
        }
        let mut limits = self.limits_to_resume(&run);
        if run.state == RunState::Failed && !run.job.limits.replays() {
            // The run's own model may be why it failed, so the one that is set now is used, even if that is the default.
            limits.model.clone_from(&self.settings.model);
        }
        self.follow_up(&run, &Job { limits, ..run.job.clone() }, true).await
    }

    pub(crate) fn limits_to_resume(self, run: &Run) -> RunLimits {
        let model = self.settings.model.clone().or(run.job.limits.model.clone());
        RunLimits { model, caps: self.settings.config.caps, ..run.job.limits.clone() }
    }

    /// Queues `job` after `run`, which must be the app's latest. With `resumes`, it is that same run.
    pub(crate) async fn follow_up(self, run: &Run, job: &Job, resumes: bool) -> Result<Submitted> {
        let queued = self.queue(&self.apps.get(&run.app).await?, job, Some(run), resumes).await?;
        queued.ok_or_else(|| EngineError::input("the app has had a later run, so this one cannot go on"))
    }

    async fn start(self, app: &App, job: &Job) -> Result<Submitted> {
        let last = self.runs.of_app(&app.id, 1).await?.pop();
        let resumes = last.as_ref().is_some_and(|run| run.job.task == job.task && run.job.base == job.base)
            && last.as_ref().is_some_and(|run| is_same_request(run, job) && can_resume(run, job));
        let queued = self.queue(app, job, last.as_ref(), resumes).await?;
        queued.ok_or_else(|| EngineError::input("the app has just changed; look at it and try again"))
    }

    /// None if another run was queued since `last` was read.
    async fn queue(self, app: &App, job: &Job, last: Option<&Run>, resumes: bool) -> Result<Option<Submitted>> {
        let (limit, last) = (self.settings.config.queue_limit, last.map(|run| run.id.as_str()));
        match self.store.queue_run(&app.id, job, last, resumes, limit.into()).await? {
            Admission::Admitted(run) => {
                self.store.enqueue(&run).await?;
                Ok(Some(Submitted { app: self.apps.get(&app.id).await?, run: Some(run) }))
            }
            Admission::Busy(run) => Err(EngineError::Busy { run }),
            Admission::Overtaken => Ok(None),
            Admission::QueueFull => Err(EngineError::QueueFull(limit)),
        }
    }

    /// Gives their hashes and their names.
    async fn store_images(self, app: &App, images: &[Attachment]) -> Result<(Vec<String>, Vec<String>)> {
        let (contents, names): (Vec<_>, Vec<_>) =
            images.iter().map(|it| (it.bytes.as_slice(), it.name.clone())).unzip();
        Ok((self.store.put_blobs(&app.id, &contents).await?, names))
    }

    fn limits(self) -> RunLimits {
        let (model, config) = (self.settings.model.clone(), &self.settings.config);
        RunLimits { model, caps: config.caps, fixes: config.fixes, candidates: config.candidates }
    }

    /// Lowers a default level for a small model, and refuses `production` without a calibration.
    async fn level_for(self, level: Level, chosen: bool) -> Result<Level> {
        let models = self.models.with_model(self.settings.model_or(None))?;
        if !chosen && models.profile(Role::Generate).small {
            return Ok(Level::Quick);
        }
        let evaluator = models.profile(Role::Evaluate).model;
        if level == Level::Production
            && !calibrations(self.store).await?.iter().any(|calibration| calibration.allows(Mode::Web, &evaluator))
        {
            let advice = format!("run `vibeproof calibrate --model {evaluator}` first");
            return Err(EngineError::input(format!("the production level needs a calibrated evaluator; {advice}")));
        }
        Ok(level)
    }
}

/// Whether the run under way gives all that the order asks for, so that the order can join it.
fn can_join(active: &Job, asked: &Job, order: &CreateOrder) -> bool {
    (asked.spec.is_none() || asked.spec == active.spec)
        && (asked.images.is_empty() || asked.images == active.images)
        && (order.level.is_none() || asked.level <= active.level)
        && (!order.again || active.task == Task::Generate)
}

fn is_same_request(run: &Run, job: &Job) -> bool {
    let (old, is_edit) = (&run.job, |job: &Job| matches!(job.task, Task::Edit { .. } | Task::Import { .. }));
    old.overrule.is_none()
        && (is_edit(old), &old.spec, &old.images, old.level, old.variant)
            == (is_edit(job), &job.spec, &job.images, job.level, job.variant)
}

/// A recording is replayed from its start, so a run cannot pick one up halfway.
fn can_resume(run: &Run, job: &Job) -> bool {
    matches!(run.state, RunState::Stopped | RunState::Failed) && !job.limits.replays()
}

fn satisfies(shown: &Version, job: &Job) -> bool {
    let same_spec = job.spec.is_none() || job.spec == shown.body.spec;
    match job.level {
        Level::Quick => same_spec && shown.head.status >= Status::Runs,
        level => same_spec && shown.head.status == Status::Verified && shown.body.level >= level,
    }
}

fn read_spec(text: Option<&str>) -> Result<Option<Spec>> {
    text.map(Spec::parse).transpose().map_err(|error| EngineError::input(format!("the spec cannot be read: {error}")))
}
