//! One job from its start to its ending, in this process.

use vibeproof_evaluate::Checks;
use vibeproof_generate::{Brief, Change};
use vibeproof_memory::{Context, Selection};
use vibeproof_model::{Models, Role};
use vibeproof_source::Files;
use vibeproof_spec::Spec;
use vibeproof_store::Status;

use crate::app_rounds::AppGenerator;
use crate::inspection::Inspector;
use crate::library::PACKAGE_FILES;
use crate::planning::plan;
use crate::rounds::{Place, Rounds, Rules};
use crate::running::Running;
use crate::workshop::{Opening, Workshop};
use crate::{Ending, EngineError, Level, Result, Task, Version, VersionBody, image};

/// The slot of the notes that the first prompt had, and of what they were chosen for.
pub const NOTES: &str = "notes";
const LABEL_CHARACTERS: usize = 60;

pub async fn perform(running: &Running) -> Result<Ending> {
    let (engine, job, models) = (&running.engine, &running.job, running.models()?);
    let base = engine.version_if(&running.app.id, job.base).await?;
    let files = match (&job.task, &base) {
        (Task::Import { files }, _) => engine.files(files).await?,
        (Task::Generate, _) | (_, None) => Files::new(),
        (_, Some(base)) => engine.files(&base.body.files).await?,
    };
    let mut brief = brief(running, &models, &files).await?;
    let planned = running.once("plan", plan(running, &models, &brief, base.as_ref())).await?;
    brief.spec = planned.spec.clone();
    brief.notes = running.once(NOTES, select_notes(running, &models, &brief)).await?.1.lines();

    let own_package_files = match &job.task {
        Task::Import { files } => {
            files.clone().into_iter().filter(|(path, _)| PACKAGE_FILES.contains(&&**path)).collect()
        }
        Task::Generate => Default::default(),
        _ => base.as_ref().map(|base| base.body.own_package_files.clone()).unwrap_or_default(),
    };
    // The checks go with the app, whatever becomes of this run. Those of changed requirements retire when next run.
    let inherited = base.filter(|_| job.task != Task::Generate);
    let checks: Checks = inherited.as_ref().map(|base| base.body.checks.clone()).unwrap_or_default();
    let (level, spec, related) = (job.level, planned.spec, planned.related);
    let template =
        VersionBody { level, spec, related, own_package_files, checks: checks.clone(), ..Default::default() };
    let (label, opening) = match from_remote(running).await? {
        Some(files) => ("Taken over from the remote".into(), Opening::Files(files)),
        None => opening(running, &brief, inherited.as_ref(), files).await?,
    };
    let spec = brief.spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
    let workshop = Workshop { running, models: &models, brief, inspector: Inspector { running, template } };

    let (Some(bar), Some(spec)) = (level.bar(), spec) else {
        let made = workshop.make(Place::FIRST, &label, inherited.map(|base| base.head.number), opening).await?;
        if made.head.status < Status::Runs {
            return Ok(Ending::Exhausted);
        }
        running.show(made.head.number).await?;
        return Ok(Ending::Reached);
    };
    let generator = AppGenerator { workshop, spec, threshold: bar.threshold, label, opening, inherited };
    let (variant, candidates, approval) = (job.variant, job.allowance.candidates, level == Level::Production);
    let mut rounds = Rounds::new(&generator, Rules { rounds: bar.rounds, variant, candidates, approval }, checks);
    let ending = rounds.run().await?;
    generator.close(ending, rounds.best.as_ref()).await
}

async fn brief(running: &Running, models: &Models, files: &Files) -> Result<Brief> {
    let (engine, job, request) = (&running.engine, &running.job, &running.app.request);
    let more = match &job.task {
        Task::Edit { instruction, .. } => instruction,
        _ => job.spec.as_deref().unwrap_or_default(),
    };
    let mut brief = Brief::new(request, engine.0.skills.for_app(&format!("{request}\n{more}"), files));
    if let Task::Edit { instruction, .. } = &job.task {
        brief.instruction = instruction.clone();
    }
    for hash in &job.images {
        brief.images.extend(running.store().blob(hash).await?.and_then(image::part));
    }
    brief.packages = engine.settings().config.packages.clone();
    brief.small = models.profile(Role::Generate).small;
    Ok(brief)
}

async fn select_notes(running: &Running, models: &Models, brief: &Brief) -> Result<(Context, Selection)> {
    let context = Context {
        model: models.profile(Role::Generate).model,
        request: brief.request.clone(),
        skills: brief.skills.iter().map(|skill| skill.name.clone()).collect(),
        libraries: brief.skills.iter().flat_map(|skill| skill.packages.clone()).collect(),
        small: brief.small,
    };
    let selection = running.engine.memory().await?.select(&context, fastrand::u64(..));
    Ok((context, selection))
}

async fn opening(running: &Running, brief: &Brief, base: Option<&Version>, files: Files) -> Result<(String, Opening)> {
    let edit = |prompt| Opening::Ask { role: Role::Fix, prompt, base: files.clone() };
    Ok(match &running.job.task {
        Task::Import { .. } => ("Imported".into(), Opening::Files(files)),
        Task::Continue if !files.is_empty() => ("Checked again".into(), Opening::Files(files)),
        Task::Generate | Task::Continue => {
            ("First version".into(), Opening::Ask { role: Role::Generate, prompt: brief.generate(), base: files })
        }
        Task::Edit { error: Some(error), instruction, .. } if instruction.trim().is_empty() => {
            let fault = crate::preview_error::fault(&running.engine, base, error).await?;
            ("Fix of an error in the preview".into(), edit(brief.fix(&files, &[fault], Default::default())))
        }
        Task::Edit { instruction, element, error } => {
            let instruction = match instruction.trim() {
                "" => "Make the app do what its spec now says",
                words => words,
            };
            let label = instruction.lines().next().unwrap_or_default().chars().take(LABEL_CHARACTERS).collect();
            let instruction =
                [Some(instruction), error.as_deref()].into_iter().flatten().collect::<Vec<_>>().join("\n\n");
            (label, edit(brief.edit(&files, &Change { instruction, element: element.clone() })))
        }
    })
}

/// The last files that a remote built before it was lost, which need not be paid for again.
async fn from_remote(running: &Running) -> Result<Option<Files>> {
    let versions = running.versions().await?;
    let built = versions.iter().filter(|it| it.body.slot.starts_with("remote/") && it.body.site.is_some());
    match built.max_by_key(|it| (it.head.status, it.body.report.as_ref().map(|report| report.rank()))) {
        Some(best) => running.engine.files(&best.body.files).await.map(Some),
        None => Ok(None),
    }
}
