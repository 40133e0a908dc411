//! What no scenario or check has used so far, and when the model is told of it.

use vibeproof_probe::{FoundControl, Usage};

use super::rewrite::targets;
use super::strength::mentions;
use super::{ModelChecks, State};
use crate::Untried;
use crate::untried::untried;

impl ModelChecks<'_> {
    async fn usage(&self) -> Usage {
        let scenarios = (1..=self.spec.scenarios.len()).map(|number| format!("S{number}"));
        let standing = self.entries.iter().filter(|entry| !matches!(entry.state, State::Rejected { .. }));
        let ids: Vec<String> =
            ["Setup".into()].into_iter().chain(scenarios).chain(standing.map(|it| it.check.id())).collect();
        Usage::read(&self.runner.coverage(&ids).await)
    }

    /// Of [`Self::found_controls`], so it is empty until they are known.
    pub async fn untried(&self) -> Vec<Untried> {
        untried(self.found_controls.as_deref().unwrap_or_default(), &self.usage().await)
    }

    /// Whether the untried controls deserve a call of their own: a requirement that was just checked may name one.
    pub(super) async fn misses_a_named_control(&self) -> bool {
        let used = self.usage().await;
        let is_named = |control: &&FoundControl| {
            let names = |text: &str| control.label.chars().count() > 2 && mentions(text, &control.label);
            self.spec.requirements.iter().any(|it| self.cases.contains_key(&it.id) && names(&it.text))
        };
        self.has_listed_cases && self.found_controls.iter().flatten().filter(is_named).any(|it| !used.includes(it))
    }

    /// What the model is shown. A check that came back stopped early, so the controls that it names are left out.
    pub(super) async fn untried_for_model(&self) -> Vec<Untried> {
        let steps = self.entries.iter().filter(|entry| entry.needs_model()).flat_map(|entry| &entry.check.steps);
        let names: Vec<String> = steps.flat_map(targets).filter_map(|target| target.name).collect();
        let is_named = |it: &Untried| {
            !it.name.contains(", ") && names.iter().any(|name| it.name.ends_with(&format!("\"{name}\"")))
        };
        self.untried().await.into_iter().filter(|it| !is_named(it)).collect()
    }
}
