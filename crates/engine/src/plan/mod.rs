//! Finds the spec that a run is judged by.

pub mod edit_context;
pub mod estimate;
mod people_revision;
pub mod request_map;
pub mod retyping;
pub mod spec_revision;

use serde::{Deserialize, Serialize};
use vibeproof_generate::{Brief, Change, Fault, PlanError, RequestItem, ask_again, read_plan, read_revision};
use vibeproof_model::{Models, Prompt, Role};
use vibeproof_source::{Diagnostic, DiagnosticKind};
use vibeproof_spec::Spec;

use crate::plan::request_map::{CheckedMap, MappedSpec, carry_map, revise_map};
use crate::plan::spec_revision::{Revision, revise, without_private_steps};
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::{EngineError, Event, Level, Overrule, Phase, Proposal, Result, Task, Version, VersionBody};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Planned {
    pub spec: Option<String>,
    pub related: Vec<String>,
    pub proposals: Vec<Proposal>,
    pub request_map: Vec<RequestItem>,
    /// The built-in skills that the planner chose, if it did.
    pub skills: Option<Vec<String>>,
    /// The edit is only a question.
    pub is_question: bool,
}

/// A reply of the planner that holds a spec.
struct PlannerReply {
    planned: Planned,
    has_map: bool,
    map_faults: Vec<String>,
}

/// The spec as the user last gave it, in this job or an earlier one.
pub async fn user_spec(ctx: &RunContext) -> Result<Option<String>> {
    let (engine, job) = (&ctx.engine, &ctx.job);
    if job.spec.is_some() || job.task == Task::Generate {
        return Ok(job.spec.clone());
    }
    let Some(base) = ctx.base().await? else { return Ok(None) };
    if base.body.user_spec.is_some() {
        return Ok(base.body.user_spec);
    }
    // Versions that an earlier release stored lack `user_spec`, so it is read from the run that supplied it.
    let runs = engine.runs().of_app(&ctx.app.id, i64::MAX).await?;
    let earlier = runs.into_iter().skip_while(|run| run.id != base.head.run);
    let giver = earlier.into_iter().find(|run| run.job.spec.is_some() || run.job.task == Task::Generate);
    Ok(giver.and_then(|run| run.job.spec))
}

pub async fn plan(
    ctx: &RunContext,
    models: &Models,
    brief: &Brief,
    base: Option<&Version>,
    users: Option<&Spec>,
) -> Result<Planned> {
    let job = &ctx.job;
    let kept = base.filter(|_| job.task != Task::Generate).map(|base| &base.body);
    let (old_spec, related) = kept.map(|body| (body.spec.clone(), body.related.clone())).unwrap_or_default();
    let request_map = kept.map(|body| body.request_map.clone()).unwrap_or_default();
    let brief = Brief { spec: old_spec.clone(), request_map, ..brief.clone() };
    let planned = match &job.task {
        _ if let Some(Overrule { version, spec, proposals, .. }) = job.overrule.clone() => {
            Planned { proposals, ..unplanned(Some(spec), Some(&ctx.version(version).await?.body))? }
        }
        _ if job.spec.is_some() => unplanned(job.spec.clone(), kept)?,
        Task::Edit { instruction, element, written: None, .. }
            if job.level != Level::Quick && !instruction.trim().is_empty() =>
        {
            let change = Change { instruction: instruction.clone(), element: element.clone() };
            let old_map = brief.request_map.clone();
            let prompt = match old_spec {
                Some(_) => brief.revise_spec(&change),
                None => Brief { request: format!("{}\n\n{instruction}", brief.request), ..brief }.plan(),
            };
            let old = old_spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
            let old = old.as_ref().map(|spec| MappedSpec { map: &old_map, spec });
            let revised = ask_planner(ctx, models, prompt, old, users).await?;
            Planned { related: if revised.related.is_empty() { related } else { revised.related }, ..revised }
        }
        _ if job.level == Level::Quick || old_spec.is_some() => unplanned(old_spec, kept)?,
        _ => ask_planner(ctx, models, brief.plan(), None, None).await?,
    };
    if let Some(text) = planned.spec.as_ref().filter(|_| job.written().is_none()) {
        let spec = Spec::parse(text).map_err(EngineError::input)?;
        if job.task == Task::Generate && !spec.title.is_empty() {
            ctx.store().set_title(&ctx.app.id, without_version(&spec.title)).await?;
        }
        let request_map = planned.request_map.clone();
        ctx.emit(Event::Planned { spec: spec.text, out_of_scope: spec.out_of_scope, request_map });
        spec.unread.iter().for_each(|part| ctx.emit(Event::notice(part.to_string())));
    }
    Ok(planned)
}

/// The plan for a spec that needs no planner. The rest of it is carried over from `earlier`.
fn unplanned(spec: Option<String>, earlier: Option<&VersionBody>) -> Result<Planned> {
    let Some(earlier) = earlier else { return Ok(Planned { spec, ..Planned::default() }) };
    let parse = |text: &Option<String>| text.as_deref().map(Spec::parse).transpose().map_err(EngineError::input);
    let request_map = match earlier.request_map.as_slice() {
        [] => Vec::new(),
        map => {
            let (old, new) = (parse(&earlier.spec)?.unwrap_or_default(), parse(&spec)?.unwrap_or_default());
            carry_map(MappedSpec { map, spec: &old }, &new)
        }
    };
    Ok(Planned { spec, related: earlier.related.clone(), request_map, ..Planned::default() })
}

/// `old` is the spec that the reply revises.
async fn ask_planner(
    ctx: &RunContext,
    models: &Models,
    prompt: Prompt,
    old: Option<MappedSpec<'_>>,
    users: Option<&Spec>,
) -> Result<Planned> {
    let read = |reply: &str| -> std::result::Result<PlannerReply, PlanError> {
        let Some(mut plan) = old.map_or_else(|| read_plan(reply).map(Some), |old| read_revision(reply, old.spec))?
        else {
            let planned = Planned { is_question: true, ..Planned::default() };
            return Ok(PlannerReply { planned, has_map: false, map_faults: Vec::new() });
        };
        let allowed = without_private_steps(plan.spec.clone(), users)?;
        if allowed != plan.spec {
            ctx.emit(Event::notice("The planner's steps were refused: only yours may read your files or variables"));
            plan.spec = allowed;
        }
        let Revision { spec, proposals } = match old {
            Some(old) => revise(old.spec, users, &plan)?,
            None => Revision { spec: plan.spec.clone(), proposals: Vec::new() },
        };
        let CheckedMap { map, faults } =
            revise_map(old, MappedSpec { map: &plan.request_map, spec: &plan.spec }, &spec);
        let (related, skills) = (plan.related, plan.skills);
        let planned =
            Planned { spec: Some(spec.text), related, proposals, request_map: map, skills, is_question: false };
        Ok(PlannerReply { planned, has_map: !plan.request_map.is_empty(), map_faults: faults })
    };
    ctx.emit(Event::phase(Phase::Planning, "Writing the spec"));
    let first = ctx.ask(models, JournalKey::PlanReply, Role::Plan, &prompt, &|_| {}).await?;
    let (first, errors) = match read(&first.text) {
        // A reply with no map claims nothing, so it has nothing to correct.
        Ok(reply) if reply.map_faults.is_empty() || !reply.has_map => return Ok(reply.planned),
        Ok(reply) => (Some(reply.planned), reply.map_faults),
        Err(error) => (None, vec![error.to_string()]),
    };
    if first.is_none() {
        ctx.emit(Event::notice(format!("That reply holds no spec, so it is asked for again: {}", errors.join("; "))));
    }
    let as_fault = |error| Fault::from(&Diagnostic::new(DiagnosticKind::Format, "plan", error));
    let prompt = ask_again(prompt, &errors.into_iter().map(as_fault).collect::<Vec<_>>());
    let second = ctx.ask(models, JournalKey::PlanRetryReply, Role::Plan, &prompt, &|_| {}).await?;
    match (read(&second.text), first) {
        // Leaving the map out must not hide what the first reply did not build.
        (Ok(PlannerReply { has_map: false, .. }) | Err(_), Some(first)) => Ok(first),
        (Ok(reply), _) => Ok(reply.planned),
        (Err(error), None) => {
            // A run that goes on would otherwise find the same replies, and fail again.
            for key in [JournalKey::PlanReply, JournalKey::PlanRetryReply] {
                ctx.store().remove_journal_entry(&ctx.lease.run, &key.to_string()).await?;
            }
            let ways_on = "go on to ask for it again, give a spec with --spec, or use --level quick";
            Err(EngineError::Unavailable(format!("{error}; {ways_on}")))
        }
    }
}

/// A spec's title may end in the version of the spec, which is not the app's.
fn without_version(title: &str) -> &str {
    let is_version =
        |text: &str| !text.is_empty() && text.chars().all(|letter| letter.is_ascii_digit() || letter == '.');
    title.rsplit_once(" v").filter(|(_, last)| is_version(last)).map_or(title, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_loses_only_a_version() {
        assert_eq!(["Task list v1.0", "Cats v dogs"].map(super::without_version), ["Task list", "Cats v dogs"]);
    }
}
