//! Lets the user reverse the evaluator's decisions on an edit, and accept the planner's proposals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_evaluate::Ruling;
use vibeproof_spec::Spec;
use vibeproof_store::{RunState, Status};

use crate::plan::spec_revision::{Revision, accept};
use crate::{EngineError, Job, Proposal, Result, Submitted, Submitter};

/// Makes an edit go on from a version that it has made, under the user's rulings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overrule {
    pub version: i64,
    /// That version's spec, with the proposals that the user accepted.
    pub spec: String,
    /// Those that are still open.
    pub proposals: Vec<Proposal>,
    /// By check id.
    #[schema(value_type = HashMap<String, String>)]
    pub rulings: BTreeMap<String, Ruling>,
}

impl Submitter<'_> {
    /// Reverses each decision and accepts each proposal that `ids` names, and checks the edit again.
    pub async fn overrule(self, run: &str, ids: &[String]) -> Result<Submitted> {
        let run = self.runs.get(run).await?;
        let ended = run.outcome.as_ref().filter(|_| matches!(run.state, RunState::Done | RunState::AwaitingReview));
        let Some((outcome, number)) = ended.and_then(|outcome| Some((outcome, outcome.best_version?))) else {
            return Err(EngineError::input("this run has made no decision that could be overruled"));
        };
        if ids.is_empty() {
            return Err(EngineError::input("name the decisions to overrule"));
        }
        let mut version = self.apps.version(&run.app, number).await?;
        let spec = Spec::parse(version.body.spec.as_deref().unwrap_or_default()).map_err(EngineError::input)?;
        let mut rulings = run.job.overrule.clone().map(|earlier| earlier.rulings).unwrap_or_default();
        let (mut parts, mut is_withdrawn) = (Vec::new(), false);
        for id in ids {
            let decision = outcome.decisions.iter().find(|it| it.check.eq_ignore_ascii_case(id));
            let proposal = outcome.proposals.iter().find(|it| it.part.eq_ignore_ascii_case(id));
            match (decision, proposal) {
                (_, Some(proposal)) => parts.push(proposal.part.as_str()),
                (Some(decision), _) if decision.ruling == Ruling::Outdated => {
                    rulings.insert(decision.check.clone(), Ruling::Regression);
                    is_withdrawn = true;
                }
                (Some(decision), _) if version.is_scenario(&decision.check) => parts.push(&decision.check),
                (Some(decision), _) => drop(rulings.insert(decision.check.clone(), Ruling::Outdated)),
                (None, None) => {
                    let decided = outcome.decisions.iter().map(|decision| decision.check.as_str());
                    let known: Vec<_> = decided.chain(outcome.proposals.iter().map(|it| it.part.as_str())).collect();
                    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                    return Err(EngineError::input(format!("{id:?} is no decision of this run, which has: {known}")));
                }
            }
        }
        let Revision { spec, proposals } = accept(&spec, &outcome.proposals, &parts).map_err(EngineError::input)?;
        let overrule = Some(Overrule { version: number, spec: spec.text, proposals, rulings });
        let job = Job { overrule, limits: self.limits_to_resume(&run), ..run.job.clone() };
        let submitted = self.follow_up(&run, &job, false).await?;
        if is_withdrawn && version.head.status == Status::Verified {
            // It was verified only by the decision that the user has just rejected.
            version.head.status = Status::Runs;
            version.save(self.store).await?;
            if let Some(base) = run.job.base.filter(|_| submitted.app.version == Some(number)) {
                self.store.show_version(&run.app, base).await?;
            }
        }
        Ok(Submitted { app: self.apps.get(&run.app).await?, ..submitted })
    }
}
