//! Figures over many runs. Every cost is a sum of stored calls.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_memory::{Effect, Status as NoteStatus};
use vibeproof_model::Usage;
use vibeproof_store::now;

use crate::{Milestones, Result, RunHistory, RunOutcome, StoredCall};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
const MAX_LISTED_FAULTS: usize = 15;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    /// Its calls, usage and cost are all that was spent: on deleted apps, unfinished runs and `check` too.
    pub total: Figures,
    /// `total` by UTC date.
    pub by_day: BTreeMap<String, Figures>,
    /// The runs that are still stored, by the model that generated the app.
    pub by_model: BTreeMap<String, Figures>,
    pub by_skill: BTreeMap<String, Figures>,
    /// The calls of `total`, by the model that was called.
    pub spending: BTreeMap<String, Spending>,
    pub commonest_faults: Vec<FaultCount>,
    pub notes: Vec<NoteEffect>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Figures {
    pub runs: u32,
    /// The runs that generated a new app. `first_try` and `in_the_end` count among these.
    pub apps: u32,
    pub first_try: Counts,
    pub in_the_end: Counts,
    pub fixes: u32,
    pub rounds: u32,
    pub calls: u32,
    #[schema(value_type = HashMap<String, u64>)]
    pub usage: Usage,
    pub cost_usd: f64,
    /// Part of the cost is our estimate.
    pub cost_estimated: bool,
    /// The part of the cost that is the relay's estimate, which nobody is charged.
    pub relayed_usd: f64,
    /// The part of the cost that belongs to the `runs`.
    pub runs_cost_usd: f64,
    pub duration_ms: u64,
    pub model_ms: u64,
    pub saved_by_rules: u32,
    pub saved_by_replay: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub built: u32,
    pub ran: u32,
    pub verified: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Spending {
    pub calls: u32,
    pub failed: u32,
    #[schema(value_type = HashMap<String, u64>)]
    pub usage: Usage,
    pub cost_usd: f64,
    pub cost_estimated: bool,
    pub relayed_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FaultCount {
    pub signature: String,
    pub runs: u32,
}

/// What one note does for one generating model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NoteEffect {
    pub id: String,
    pub text: String,
    pub model: String,
    #[schema(value_type = String)]
    pub status: NoteStatus,
    pub applied: u32,
    pub withheld: u32,
    pub confidence: f64,
    #[schema(value_type = HashMap<String, f64>)]
    pub effect: Effect,
}

impl Counts {
    fn add(&mut self, progress: Milestones) {
        self.built += u32::from(progress.built);
        self.ran += u32::from(progress.ran);
        self.verified += u32::from(progress.verified);
    }
}

impl Figures {
    fn add_run(&mut self, RunOutcome { metrics, .. }: &RunOutcome, calls: &[&StoredCall]) {
        self.runs += 1;
        if metrics.generated {
            self.apps += 1;
            self.first_try.add(metrics.first_try);
            self.in_the_end.add(metrics.in_the_end);
        }
        self.fixes += metrics.fixes;
        self.rounds += metrics.rounds;
        self.runs_cost_usd += calls.iter().map(|call| call.cost_usd).sum::<f64>();
        self.duration_ms += metrics.duration_ms;
        self.model_ms += metrics.model_ms;
        self.saved_by_rules += metrics.saved_by_rules;
        self.saved_by_replay += metrics.saved_by_replay;
    }

    fn add_call(&mut self, call: &StoredCall) {
        self.calls += 1;
        self.usage += call.usage;
        self.cost_usd += call.cost_usd;
        self.relayed_usd += call.relayed_usd();
        self.cost_estimated |= call.estimated && call.cost_usd > 0.0;
    }
}

impl Spending {
    fn add(&mut self, call: &StoredCall) {
        self.calls += 1;
        self.failed += u32::from(call.failure.is_some());
        self.usage += call.usage;
        self.cost_usd += call.cost_usd;
        self.relayed_usd += call.relayed_usd();
        self.cost_estimated |= call.estimated && call.cost_usd > 0.0;
    }
}

fn utc_date(at: i64) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%F").to_string()
}

impl RunHistory<'_> {
    /// Over the last `days`, or over all time.
    pub async fn stats(self, days: Option<u32>) -> Result<Stats> {
        let since = days.map_or(0, |days| now() - i64::from(days) * DAY_MS);
        let mut stats = Stats::default();
        let calls = self.store.calls_since::<StoredCall>(since).await?;
        let mut calls_by_run = HashMap::<&str, Vec<&StoredCall>>::new();
        for (run, at, call) in &calls {
            stats.total.add_call(call);
            stats.by_day.entry(utc_date(*at)).or_default().add_call(call);
            stats.spending.entry(call.model.clone()).or_default().add(call);
            calls_by_run.entry(run).or_default().push(call);
        }

        let mut faults = BTreeMap::<String, u32>::new();
        for (at, outcome) in self.store.outcomes_since::<RunOutcome>(since).await? {
            let calls = outcome.run.as_deref().and_then(|run| calls_by_run.remove(run)).unwrap_or_default();
            stats.total.add_run(&outcome, &calls);
            stats.by_day.entry(utc_date(at)).or_default().add_run(&outcome, &calls);
            let add_to = |groups: &mut BTreeMap<String, Figures>, name: &String| {
                let figures = groups.entry(name.clone()).or_default();
                figures.add_run(&outcome, &calls);
                calls.iter().for_each(|call| figures.add_call(call));
            };
            outcome.metrics.model.iter().for_each(|model| add_to(&mut stats.by_model, model));
            outcome.metrics.skills.iter().for_each(|skill| add_to(&mut stats.by_skill, skill));
            for signature in outcome.metrics.faults {
                *faults.entry(signature).or_default() += 1;
            }
        }
        stats.commonest_faults = faults.into_iter().map(|(signature, runs)| FaultCount { signature, runs }).collect();
        stats.commonest_faults.sort_by_key(|fault| std::cmp::Reverse(fault.runs));
        stats.commonest_faults.truncate(MAX_LISTED_FAULTS);

        for note in self.notes.all().await? {
            stats.notes.extend(note.evidence.iter().map(|(model, evidence)| NoteEffect {
                id: note.id.clone(),
                text: note.text(),
                model: model.clone(),
                status: note.status_with(model),
                applied: evidence.applied().runs,
                withheld: evidence.withheld().runs,
                confidence: evidence.confidence(),
                effect: evidence.effect(),
            }));
        }
        Ok(stats)
    }
}
