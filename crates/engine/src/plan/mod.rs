//! Finds the spec that a run is judged by.

pub mod edit_context;
mod people_revision;
pub mod spec_revision;

use serde::{Deserialize, Serialize};
use vibeproof_generate::{Brief, Change, Fault, PlanError, ask_again, read_plan};
use vibeproof_model::{Models, Prompt, Role};
use vibeproof_source::{Diagnostic, DiagnosticKind};
use vibeproof_spec::Spec;

use crate::plan::spec_revision::{Revision, revise, without_private_steps};
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::{EngineError, Event, Level, Overrule, Phase, Proposal, Result, Task, Version};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Planned {
    pub spec: Option<String>,
    pub related: Vec<String>,
    pub proposals: Vec<Proposal>,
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
    let brief = Brief { spec: old_spec.clone(), ..brief.clone() };
    let planned = match &job.task {
        _ if let Some(Overrule { spec, proposals, .. }) = job.overrule.clone() => {
            Planned { spec: Some(spec), related, proposals }
        }
        _ if job.spec.is_some() => Planned { spec: job.spec.clone(), related, ..Planned::default() },
        Task::Edit { instruction, element, .. } if job.level != Level::Quick && !instruction.trim().is_empty() => {
            let change = Change { instruction: instruction.clone(), element: element.clone() };
            let prompt = match old_spec {
                Some(_) => brief.revise_spec(&change),
                None => Brief { request: format!("{}\n\n{instruction}", brief.request), ..brief }.plan(),
            };
            let old = old_spec.as_deref().map(Spec::parse).transpose().map_err(EngineError::input)?;
            let revised = ask_planner(ctx, models, prompt, old.as_ref(), users).await?;
            Planned { related: if revised.related.is_empty() { related } else { revised.related }, ..revised }
        }
        _ if job.level == Level::Quick || old_spec.is_some() => {
            Planned { spec: old_spec, related, ..Planned::default() }
        }
        _ => ask_planner(ctx, models, brief.plan(), None, None).await?,
    };
    if let Some(text) = &planned.spec {
        let spec = Spec::parse(text).map_err(EngineError::input)?;
        if job.task == Task::Generate && !spec.title.is_empty() {
            ctx.store().set_title(&ctx.app.id, without_version(&spec.title)).await?;
        }
        ctx.emit(Event::Planned { spec: spec.text, out_of_scope: spec.out_of_scope });
        spec.unread.iter().for_each(|part| ctx.emit(Event::notice(part.to_string())));
    }
    Ok(planned)
}

/// `old` is the spec that the reply revises.
async fn ask_planner(
    ctx: &RunContext,
    models: &Models,
    prompt: Prompt,
    old: Option<&Spec>,
    users: Option<&Spec>,
) -> Result<Planned> {
    let read = |reply: &str| -> std::result::Result<Planned, PlanError> {
        let mut plan = read_plan(reply)?;
        let allowed = without_private_steps(plan.spec.clone(), users)?;
        if allowed != plan.spec {
            ctx.emit(Event::notice("The planner's steps were refused: only yours may read your files or variables"));
            plan.spec = allowed;
        }
        let Revision { spec, proposals } = match old {
            Some(old) => revise(old, users, &plan)?,
            None => Revision { spec: plan.spec, proposals: Vec::new() },
        };
        Ok(Planned { spec: Some(spec.text), related: plan.related, proposals })
    };
    ctx.emit(Event::phase(Phase::Planning, "Writing the spec"));
    let first = ctx.ask(models, JournalKey::PlanReply, Role::Plan, &prompt, &|_| {}).await?;
    let error = match read(&first.text) {
        Ok(planned) => return Ok(planned),
        Err(error) => error,
    };
    let fault = Fault::from(&Diagnostic::new(DiagnosticKind::Format, "plan", error.to_string()));
    let second = ctx.ask(models, JournalKey::PlanRetryReply, Role::Plan, &ask_again(prompt, &[fault]), &|_| {}).await?;
    let advice = "give a spec with --spec, or use --level quick";
    read(&second.text).map_err(|error| EngineError::Unavailable(format!("{error}; {advice}")))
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
