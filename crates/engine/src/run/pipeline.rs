//! One job from its start to its ending, in this process.

use vibeproof_evaluate::{Checks, EvaluationOptions, UserSpec};
use vibeproof_generate::{Brief, Change, ask_for_reproduction, read_answer};
use vibeproof_memory::{Context, Selection};
use vibeproof_model::{Models, Role};
use vibeproof_source::Files;
use vibeproof_spec::Spec;
use vibeproof_store::Status;

use crate::apps::PACKAGE_FILES;
use crate::apps::shown_version::Offer;
use crate::backend::migrations_of;
use crate::builder::features::is_built_by_feature;
use crate::builder::inspection::Inspector;
use crate::builder::regressions::checks_before_edit;
use crate::builder::replies::ask_about_files;
use crate::builder::reproduction;
use crate::builder::{DraftSource, Start, VersionBuilder};
use crate::image::app_files::{AppPictures, add_pictures};
use crate::plan::edit_context::{describe_changes, edit_context};
use crate::plan::estimate::within_cap;
use crate::plan::request_map::question_about;
use crate::plan::retyping::follow_retyped_text;
use crate::plan::{Planned, plan, user_spec};
use crate::preview_data::with_applied_migrations;
use crate::rounds::app_generator::AppGenerator;
use crate::rounds::{CandidateId, RoundRules, Rounds};
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::run::question::require_confirmation;
use crate::settings::MAX_CANDIDATES;
use crate::{Ending, EngineError, Event, Level, Phase, Result, Task, Version, VersionBody};

const LABEL_CHARACTERS: usize = 60;

pub async fn perform(ctx: &RunContext) -> Result<Ending> {
    let (engine, job, models) = (&ctx.engine, &ctx.job, ctx.models()?);
    let mut base = ctx.base().await?;
    let overruled = engine.apps().version_if(&ctx.app.id, job.overrule.as_ref().map(|it| it.version)).await?;
    let mut user_spec = user_spec(ctx).await?;
    if let (Some(base), Some(retyped)) = (&mut base, job.written().and_then(|written| written.retyped.as_ref())) {
        base.body.user_spec = user_spec;
        follow_retyped_text(&mut base.body, retyped);
        user_spec = base.body.user_spec.clone();
    }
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
    if planned.is_question {
        brief.spec = base.and_then(|base| base.body.spec);
        return Err(EngineError::Answered(answer(ctx, &models, brief, &files).await?));
    }
    let planned = agreed_plan(ctx, &models, planned).await?;
    (brief.spec, brief.request_map) = (planned.spec.clone(), planned.request_map.clone());
    let spec = brief.spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
    if let Some(names) = &planned.skills {
        engine.skills().choose(&mut brief.skills, names);
    }
    let needs_backend = spec.as_ref().is_some_and(|spec| spec.access.is_some()) || migrations_of(&files).is_some();
    // The planner writes an Access table wherever one is needed, and an imported project has its migrations already.
    let is_known_to_need_none = spec.is_some() && job.spec.is_none() || files.contains("package.json");
    if needs_backend {
        // Before any code is paid for, since Postgres may be missing.
        ctx.check_cluster().await?;
        engine.skills().set_backend(&mut brief.skills, true);
    } else if is_known_to_need_none {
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
    if let Some(spec) = spec.as_ref().filter(|_| matches!(job.task, Task::Edit { .. })) {
        describe_changes(&mut brief, edit.as_ref().map(|edit| &edit.previous_spec), spec);
    }
    let regression_checks = match &inherited {
        Some(base) => Box::pin(checks_before_edit(ctx, &models, base)).await?,
        None => Vec::new(),
    };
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
        regression_checks,
        ..Default::default()
    };
    let (label, start) = match (from_remote(ctx).await?, &spec) {
        (Some(files), _) => ("Taken over from the remote".into(), Start::Draft(DraftSource::Files(files))),
        _ if overruled.is_some() => ("Checked again, as you ruled".into(), Start::Draft(DraftSource::Files(files))),
        (_, Some(spec)) if job.task == Task::Generate && is_built_by_feature(spec) && !brief.small => {
            ("All features".into(), Start::Features(Box::new(spec.clone())))
        }
        _ => first_source(ctx, &brief, inherited.as_ref(), files).await.map(|(label, it)| (label, Start::Draft(it)))?,
    };
    let builder = VersionBuilder {
        ctx,
        models: &models,
        brief,
        pictures: pictures.files,
        inspector: Inspector { ctx, models: &models, template },
    };

    // Level `quick` has no goal and no spec, so it makes one version that runs, with no rounds.
    let (Some(goal), Some(spec)) = (level.goal(), spec) else {
        let made = builder.make(CandidateId::FIRST, &label, inherited.map(|base| base.head.number), start).await?;
        if made.head.status < Status::Runs {
            return Ok(Ending::Exhausted);
        }
        ctx.offer(&made, Offer::Succeeded).await?;
        return unless_fix_is_unconfirmed(ctx, Ending::Reached).await;
    };
    let (variant, candidates, approval) = (job.variant, job.limits.candidates, level == Level::Production);
    let rounds = if job.written().is_some() { 1 } else { goal.rounds };
    let rules = RoundRules { rounds, variant, candidates, approval, stops_on_repeat: edit.is_some() };
    let options = EvaluationOptions {
        threshold: goal.threshold,
        edit,
        user_spec: UserSpec::Part(parsed_user_spec),
        ..EvaluationOptions::default()
    };
    let generator = AppGenerator { builder, spec, options, label, start, inherited };
    let mut rounds = Rounds::new(&generator, rules, checks);
    let ending = rounds.run().await?;
    unless_fix_is_unconfirmed(ctx, generator.close(ending, rounds.best.as_ref()).await?).await
}

/// Asks the user first where the plan gives less than they asked for.
async fn agreed_plan(ctx: &RunContext, models: &Models, planned: Planned) -> Result<Planned> {
    let spec = planned.spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
    if let Some(question) = spec.and_then(|spec| question_about(&planned.request_map, &spec)) {
        require_confirmation(ctx, question).await?;
    }
    if ctx.job.task == Task::Generate { within_cap(ctx, models, planned).await } else { Ok(planned) }
}

async fn answer(ctx: &RunContext, models: &Models, brief: Brief, files: &Files) -> Result<String> {
    let element = match &ctx.job.task {
        Task::Edit { element, .. } => element.clone(),
        _ => None,
    };
    ctx.emit(Event::phase(Phase::Planning, "Answering your question"));
    let question = Change { instruction: brief.instruction.clone(), element };
    let prompt = Brief { skills: Vec::new(), ..brief }.question(files, &question);
    let reply = ask_about_files((ctx, models), JournalKey::AnswerReply, (Role::Fix, prompt), files, &|_| {}).await?;
    Ok(read_answer(&reply.text).unwrap_or(reply.text.trim()).into())
}

async fn unless_fix_is_unconfirmed(ctx: &RunContext, ending: Ending) -> Result<Ending> {
    Ok(if ending == Ending::Reached && reproduction::is_missing(ctx).await? { Ending::Unproven } else { ending })
}

fn brief(ctx: &RunContext, models: &Models, files: &Files) -> Brief {
    let (engine, job, request) = (&ctx.engine, &ctx.job, &ctx.app.request);
    // Of a spec, only the requirements say what the app does. Its steps and exclusions name other things.
    let spec = job.spec.as_deref().and_then(|text| Spec::parse(text).ok()).unwrap_or_default();
    let required =
        spec.requirements.iter().map(|it| it.text.as_str()).chain([&*spec.goal]).collect::<Vec<_>>().join("\n");
    let skills = match &job.task {
        // A project has its own ways with the packages that it uses.
        Task::Edit { instruction, .. } if files.contains("package.json") => engine.skills().matching(instruction),
        Task::Edit { instruction, .. } => engine.skills().for_app(&format!("{request}\n{instruction}"), files),
        _ => engine.skills().for_app(&format!("{request}\n{required}"), files),
    };
    let mut brief = Brief::new(request, skills);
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
    for note in &selection.pinned_left_out {
        ctx.emit(Event::notice(format!("A pinned note does not fit in the prompt, so unpin another: {note}")));
    }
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
        Task::Edit { instruction, written: Some(written), .. } => {
            let mut files = files.clone();
            written.removed.iter().for_each(|path| drop(files.remove(path)));
            for (path, content) in ctx.engine.apps().files(&written.files).await?.iter() {
                files.insert(path, content.clone()).map_err(EngineError::input)?;
            }
            (instruction.chars().take(LABEL_CHARACTERS).collect(), DraftSource::Files(files))
        }
        Task::Edit { error: Some(error), instruction, .. } if instruction.trim().is_empty() => {
            let fault = crate::builder::preview_error::fault(ctx.engine.apps(), base, error).await?;
            ("Fix of an error in the preview".into(), edit(brief.fix(&files, &[fault], Default::default())))
        }
        Task::Edit { instruction, element, error, .. } => {
            let instruction = match instruction.trim() {
                "" => "Make the app do what its spec now says\nIf it does that already, say so and send no code.",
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
    let built = versions
        .iter()
        .take_while(|it| !local.contains(&it.body.slot))
        .filter(|it| it.body.site.is_some() && it.body.unwritten_features.is_empty());
    match built.max_by_key(|it| (it.head.status, it.body.report.as_ref().map(|report| report.rank()))) {
        Some(best) => ctx.engine.apps().files(&best.body.files).await.map(Some),
        None => Ok(None),
    }
}
