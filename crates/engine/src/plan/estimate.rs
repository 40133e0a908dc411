//! What a new app will probably cost and take, and what is built when that is over the cap.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_generate::Coverage;
use vibeproof_model::{Models, Role, Usage};
use vibeproof_spec::{ParseError, Spec};

use super::Planned;
use crate::builder::features::is_built_by_feature;
use crate::run::context::{RunContext, cost};
use crate::run::journal::JournalKey;
use crate::run::question::require_confirmation;
use crate::{EngineError, Event, Question, QuestionKind, Result, StoredCall};

const TOKENS_PER_SECOND: u64 = 80;
/// For building, probing and running the checks, on two cores.
const SECONDS_PER_REQUIREMENT: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    pub usd: f64,
    pub minutes: u64,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "about ${:.2} and {} minutes", self.usd, self.minutes)
    }
}

impl Estimate {
    /// For one round, a hunt and one round of fixes, with nothing cached.
    fn of(spec: &Spec, models: &Models) -> Self {
        let requirements = spec.requirements.len() as u64;
        let parts = if is_built_by_feature(spec) { spec.features.len() as u64 } else { 1 };
        let is_large = u64::from(parts > 1);
        let code = 4_000 + requirements * if spec.access.is_some() { 1_400 } else { 1_100 };
        let (checks, hunt, fixes) = (requirements * 500, 8_000, 2_000 * parts.div_ceil(2));
        let price = |role, input, output| models.cost(role, Usage { input, output, ..Usage::default() });
        let usd = price(Role::Generate, 11_000 + is_large * parts * 27_000, code)
            + price(Role::Evaluate, parts * 40_000 + 70_000, checks + hunt)
            + price(Role::Fix, parts.div_ceil(2) * 28_000, fixes);
        let in_a_row = is_large * code / 4 + (code + checks + fixes) / parts + hunt;
        Self { usd, minutes: (in_a_row / TOKENS_PER_SECOND + requirements * SECONDS_PER_REQUIREMENT).div_ceil(60) }
    }
}

/// The plan, or with the user's agreement as many of its features as the cap allows. A higher cap also settles it.
pub async fn within_cap(ctx: &RunContext, models: &Models, planned: Planned) -> Result<Planned> {
    let Some(text) = &planned.spec else { return Ok(planned) };
    let spec = Spec::parse(text).map_err(EngineError::input)?;
    let choosing = async {
        let calls: Vec<StoredCall> = ctx.store().calls_of(&ctx.lease.run).await?;
        let (estimate, cap) = (Estimate::of(&spec, models), ctx.job.limits.caps.run_usd);
        ctx.emit(Event::Estimated { estimate });
        let (all, room) = (spec.features.len(), cap - cost(&calls));
        if estimate.usd <= room || estimate.usd == 0.0 || !is_built_by_feature(&spec) {
            return Ok(all);
        }
        let of_first = |count| first_features(&spec, count).map(|spec| Estimate::of(&spec, models));
        let count = (1..all).rfind(|&count| of_first(count).is_ok_and(|it| it.usd <= room)).unwrap_or(1);
        let names = spec.features.iter().map(|feature| feature.name.as_str()).collect::<Vec<_>>();
        let enough = (estimate.usd + cost(&calls)).ceil();
        let question = Question {
            kind: QuestionKind::OverCap,
            title: format!("The whole app would take {estimate}, and the cap is ${cap:.2}"),
            details: vec![
                format!("Left for later edits: {}", names[count..].join(", ")),
                format!("To build it all now, ask again with --run-cap {enough}, or raise caps.run_usd"),
            ],
            offer: format!(
                "What would be built, in {}: {}",
                of_first(count).map_err(EngineError::input)?,
                names[..count].join(", ")
            ),
        };
        require_confirmation(ctx, question).await.map(|()| count)
    };
    let count = ctx.once(JournalKey::Scope, choosing).await?;
    if count == spec.features.len() {
        return Ok(planned);
    }
    let mut kept = first_features(&spec, count).map_err(EngineError::input)?;
    if ctx.job.spec.is_none() {
        kept = kept.rewritten().unwrap_or(kept);
    }
    let mut planned = Planned { spec: Some(kept.text.clone()), ..planned };
    let left_for_later = || Coverage::NotBuilt {
        reason: "It was left for later, to stay within the cap.".into(),
        instead: String::new(),
        essential: false,
    };
    if planned.request_map.is_empty() {
        let item = |name: &String| vibeproof_generate::RequestItem { asked: name.clone(), coverage: left_for_later() };
        planned.request_map = spec.features[count..].iter().map(|feature| item(&feature.name)).collect();
    }
    for item in &mut planned.request_map {
        if matches!(&item.coverage, Coverage::Required { requirements } if requirements.iter().any(|id| kept.requirement(id).is_none()))
        {
            item.coverage = left_for_later();
        }
    }
    Ok(planned)
}

/// The spec without the later features' requirements, and the scenarios that need them.
fn first_features(spec: &Spec, count: usize) -> std::result::Result<Spec, ParseError> {
    let later: Vec<_> = spec.features[count..].iter().flat_map(|feature| &feature.requirements).collect();
    let mut kept = spec.clone();
    for (index, scenario) in spec.scenarios.iter().enumerate().rev() {
        if scenario.covers.iter().any(|id| later.contains(&id)) {
            kept = kept.without_scenario(index)?;
        }
    }
    later.into_iter().try_fold(kept, |kept, id| kept.without_requirement(id))
}
