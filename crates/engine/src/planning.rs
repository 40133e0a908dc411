//! Finds the spec that a run is judged by.

use serde::{Deserialize, Serialize};
use vibeproof_generate::{Brief, Change, Fault, ask_again, read_plan};
use vibeproof_model::{Models, Prompt, Role};
use vibeproof_source::{Diagnostic, DiagnosticKind};
use vibeproof_spec::Spec;

use crate::running::Running;
use crate::{EngineError, Event, Level, Phase, Result, Task, Version};

#[derive(Default, Serialize, Deserialize)]
pub struct Planned {
    pub spec: Option<String>,
    pub related: Vec<String>,
}

pub async fn plan(running: &Running, models: &Models, brief: &Brief, base: Option<&Version>) -> Result<Planned> {
    let job = &running.job;
    let kept = base.filter(|_| job.task != Task::Generate).map(|base| &base.body);
    let (old_spec, related) = kept.map(|body| (body.spec.clone(), body.related.clone())).unwrap_or_default();
    let brief = Brief { spec: old_spec.clone(), ..brief.clone() };
    let planned = match &job.task {
        _ if job.spec.is_some() => Planned { spec: job.spec.clone(), related },
        _ if job.level == Level::Quick => Planned { spec: old_spec, related },
        Task::Edit { instruction, element, .. } if !instruction.trim().is_empty() => {
            let change = Change { instruction: instruction.clone(), element: element.clone() };
            let prompt = match old_spec {
                Some(_) => brief.revise_spec(&change),
                None => Brief { request: format!("{}\n\n{instruction}", brief.request), ..brief }.plan(),
            };
            let revised = ask_planner(running, models, prompt).await?;
            Planned { related: if revised.related.is_empty() { related } else { revised.related }, ..revised }
        }
        _ if old_spec.is_some() => Planned { spec: old_spec, related },
        _ => ask_planner(running, models, brief.plan()).await?,
    };
    if let Some(text) = &planned.spec {
        let spec = Spec::parse(text).map_err(EngineError::input)?;
        if job.task == Task::Generate && !spec.title.is_empty() {
            running.store().set_title(&running.app.id, without_version(&spec.title)).await?;
        }
        running.emit(Event::Planned { spec: spec.text, out_of_scope: spec.out_of_scope });
    }
    Ok(planned)
}

async fn ask_planner(running: &Running, models: &Models, prompt: Prompt) -> Result<Planned> {
    running.emit(Event::phase(Phase::Planning, "Writing the spec"));
    let first = running.ask(models, "plan/reply", Role::Plan, &prompt).await?;
    let plan = match read_plan(&first.text) {
        Ok(plan) => plan,
        Err(error) => {
            let fault = Fault::from(&Diagnostic::new(DiagnosticKind::Format, "plan", error.to_string()));
            let second = running.ask(models, "plan/reply-2", Role::Plan, &ask_again(prompt, &[fault])).await?;
            let advice = "give a spec with --spec, or use --level quick";
            read_plan(&second.text).map_err(|error| EngineError::Unavailable(format!("{error}; {advice}")))?
        }
    };
    Ok(Planned { spec: Some(plan.spec.text), related: plan.related })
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
