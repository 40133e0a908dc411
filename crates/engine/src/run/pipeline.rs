//! One job from its start to its ending, in this process.

use vibeproof_evaluate::{Checks, EvaluationOptions, UserSpec};
use vibeproof_generate::{Brief, Change, ask_for_reproduction};
use vibeproof_memory::{Context, Selection};
use vibeproof_model::{Models, Role};
use vibeproof_source::Files;
use vibeproof_spec::Spec;
use vibeproof_store::Status;

use crate::apps::PACKAGE_FILES;
use crate::apps::shown_version::Offer;
use crate::backend::migrations_of;
use crate::builder::inspection::Inspector;
use crate::builder::reproduction;
use crate::builder::{DraftSource, VersionBuilder};
use crate::image::app_files::{AppPictures, add_pictures};
use crate::plan::edit_context::edit_context;
use crate::plan::request_map::question_about;
use crate::plan::{Planned, plan, user_spec};
use crate::preview_data::with_applied_migrations;
use crate::rounds::app_generator::AppGenerator;
use crate::rounds::{CandidateId, RoundRules, Rounds};
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::run::question::require_confirmation;
use crate::settings::MAX_CANDIDATES;
use crate::{Ending, EngineError, Level, Result, Task, Version, VersionBody};

const LABEL_CHARACTERS: usize = 60;

pub async fn perform(ctx: &RunContext) -> Result<Ending> {
    let (engine, job, models) = (&ctx.engine, &ctx.job, ctx.models()?);
    let base = ctx.base().await?;
    let overruled = engine.apps().version_if(&ctx.app.id, job.overrule.as_ref().map(|it| it.version)).await?;
    let user_spec = user_spec(ctx).await?;
    let parsed_user_spec = user_spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
    let mut files = match (&job.task, overruled.as_ref().or(base.as_ref())) {
        (Task::Import { files }, _) => engine.apps().files(files).await?,
        (Task::Generate, _) | (_, None) => Files::new(),
        (_, Some(base)) => Box::pin(with_applied_migrations(ctx, engine.apps().files(&base.body.files).await?)).await?,
    };
    let mut brief = brief(ctx, &models, &files);
    let pictures = match base.as_ref().filter(|_| job.task == Task::Generate) {
        Some(base) => AppPictures::gather(ctx, &engine.apps().files(&base.body.files).await?, &files).await?,
        None => AppPictures::gather(ctx, &files, &files).await?,
    };
    pictures.describe_in(&mut brief);
    add_pictures(&mut files, &pictures.files);
    let planned =
        ctx.once(JournalKey::Plan, plan(ctx, &models, &brief, base.as_ref(), parsed_user_spec.as_ref())).await?;
    (brief.spec, brief.request_map) = (planned.spec.clone(), planned.request_map.clone());
    let spec = brief.spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
    if let Some(question) = spec.as_ref().and_then(|spec| question_about(&planned.request_map, spec)) {
        require_confirmation(ctx, question).await?;
    }
    if spec.as_ref().is_some_and(|spec| spec.access.is_some()) || migrations_of(&files).is_some() {
        // Before any code is paid for, since Postgres may be missing.
        ctx.check_cluster().await?;
        engine.skills().set_backend(&mut brief.skills, true);
    } else if spec.is_some() && job.spec.is_none() || files.contains("package.json") {
        engine.skills().set_backend(&mut brief.skills, false);
    }
    brief.notes = ctx.once(JournalKey::Notes, select_notes(ctx, &models, &brief)).await?.1.lines();

    let own_package_files = match &job.task {
        Task::Import { files } => {
            files.clone().into_iter().filter(|(path, _)| PACKAGE_FILES.contains(&&**path)).collect()
        }
        Task::Generate => Default::default(),
        _ => base.as_ref().map(|base| base.body.own_package_files.clone()).unwrap_or_default(),
    };
    // Saved checks are inherited however this run ends. Those of changed requirements are retired on evaluation.
    let mut inherited = base.filter(|_| job.task != Task::Generate);
    inherited.iter_mut().for_each(|base| base.body.user_spec.clone_from(&user_spec));
    let edit = inherited.as_ref().zip(spec.as_ref()).and_then(|(before, spec)| edit_context(job, before, spec));
    let checks: Checks = match (&overruled, &edit) {
        (Some(overruled), _) => overruled.body.checks.clone(),
        (None, Some(edit)) => edit.previous_checks.clone(),
        (None, None) => inherited.as_ref().map(|base| base.body.checks.clone()).unwrap_or_default(),
    };
    let (level, Planned { related, proposals, request_map, .. }) = (job.level, planned);
    let template = VersionBody {
        level,
        spec: brief.spec.clone(),
        user_spec,
        proposals,
        request_map,
        related,
        own_package_files,
        checks: checks.clone(),
        ..Default::default()
    };
    let (label, source) = match from_remote(ctx).await? {
        Some(files) => ("Taken over from the remote".into(), DraftSource::Files(files)),
        None if overruled.is_some() => ("Checked again, as you ruled".into(), DraftSource::Files(files)),
        None => first_source(ctx, &brief, inherited.as_ref(), files).await?,
    };
    let builder = VersionBuilder {
        ctx,
        models: &models,
        brief,
        pictures: pictures.files,
        inspector: Inspector { ctx, template },
    };

    // Level `quick` has no goal and no spec, so it makes one version that runs, with no rounds.
    let (Some(goal), Some(spec)) = (level.goal(), spec) else {
        let made = builder.make(CandidateId::FIRST, &label, inherited.map(|base| base.head.number), source).await?;
        if made.head.status < Status::Runs {
            return Ok(Ending::Exhausted);
        }
        ctx.offer(&made, Offer::Succeeded).await?;
        return unless_fix_is_unconfirmed(ctx, Ending::Reached).await;
    };
    let (variant, candidates, approval) = (job.variant, job.limits.candidates, level == Level::Production);
    let rules = RoundRules { rounds: goal.rounds, variant, candidates, approval, stops_on_repeat: edit.is_some() };
    let options = EvaluationOptions {
        threshold: goal.threshold,
        edit,
        user_spec: UserSpec::Part(parsed_user_spec),
        ..EvaluationOptions::default()
    };
    let generator = AppGenerator { builder, spec, options, label, source, inherited };
    let mut rounds = Rounds::new(&generator, rules, checks);
    let ending = rounds.run().await?;
    unless_fix_is_unconfirmed(ctx, generator.close(ending, rounds.best.as_ref()).await?).await
}

async fn unless_fix_is_unconfirmed(ctx: &RunContext, ending: Ending) -> Result<Ending> {
    Ok(if ending == Ending::Reached && reproduction::is_missing(ctx).await? { Ending::Unproven } else { ending })
}

fn brief(ctx: &RunContext, models: &Models, files: &Files) -> Brief {
    let (engine, job, request) = (&ctx.engine, &ctx.job, &ctx.app.request);
    let more = match &job.task {
        Task::Edit { instruction, .. } => instruction,
        _ => job.spec.as_deref().unwrap_or_default(),
    };
    let mut brief = Brief::new(request, engine.0.skills.for_app(&format!("{request}\n{more}"), files));
    if let Task::Edit { instruction, .. } = &job.task {
        brief.instruction = instruction.clone();
    }
    brief.packages = engine.settings().config.packages.clone();
    brief.small = models.profile(Role::Generate).small;
    brief
}

async fn select_notes(ctx: &RunContext, models: &Models, brief: &Brief) -> Result<(Context, Selection)> {
    let context = Context {
        model: models.profile(Role::Generate).model,
        request: brief.request.clone(),
        skills: brief.skills.iter().map(|skill| skill.name.clone()).collect(),
        libraries: brief.skills.iter().flat_map(|skill| skill.packages.clone()).collect(),
        small: brief.small,
    };
    let selection = ctx.engine.notes().memory().await?.select(&context, fastrand::u64(..));
    Ok((context, selection))
}

async fn first_source(
    ctx: &RunContext,
    brief: &Brief,
    base: Option<&Version>,
    files: Files,
) -> Result<(String, DraftSource)> {
    let has_error = reproduction::is_missing(ctx).await? && !brief.small;
    let edit = |prompt| {
        let prompt = if has_error { ask_for_reproduction(prompt) } else { prompt };
        DraftSource::Ask { role: Role::Fix, prompt, base: files.clone() }
    };
    Ok(match &ctx.job.task {
        Task::Import { .. } => ("Imported".into(), DraftSource::Files(files)),
        Task::Continue if !files.is_empty() => ("Checked again".into(), DraftSource::Files(files)),
        Task::Generate | Task::Continue => {
            ("First version".into(), DraftSource::Ask { role: Role::Generate, prompt: brief.generate(), base: files })
        }
        Task::Edit { error: Some(error), instruction, .. } if instruction.trim().is_empty() => {
            let fault = crate::builder::preview_error::fault(ctx.engine.apps(), base, error).await?;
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
async fn from_remote(ctx: &RunContext) -> Result<Option<Files>> {
    if ctx.journal_entry::<serde::de::IgnoredAny>(JournalKey::RemoteRun).await?.is_none() {
        return Ok(None);
    }
    // The remote's versions are those before the first that was made here.
    let first_key = |candidate| JournalKey::Draft(CandidateId { round: 1, candidate }, 0).to_string();
    let local: Vec<_> = (1..=MAX_CANDIDATES).map(first_key).collect();
    let versions = ctx.versions().await?;
    let built = versions.iter().take_while(|it| !local.contains(&it.body.slot)).filter(|it| it.body.site.is_some());
    match built.max_by_key(|it| (it.head.status, it.body.report.as_ref().map(|report| report.rank()))) {
        Some(best) => ctx.engine.apps().files(&best.body.files).await.map(Some),
        None => Ok(None),
    }
}
