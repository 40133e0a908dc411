//! Figures over many runs, and one run whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_memory::{Effect, Status as NoteStatus};
use vibeproof_model::Usage;
use vibeproof_store::now;

use crate::{Call, Engine, Outcome, Progress, Result, Run, Version};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
const COMMONEST: usize = 15;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    pub total: Figures,
    /// By UTC date.
    pub by_day: BTreeMap<String, Figures>,
    /// By the model that generated the app.
    pub by_model: BTreeMap<String, Figures>,
    pub by_skill: BTreeMap<String, Figures>,
    /// By the model that was called. It has failed calls, learning and deleted apps too.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    #[serde(flatten)]
    pub run: Run,
    pub versions: Vec<Version>,
    pub calls: Vec<Call>,
}

impl Counts {
    fn add(&mut self, progress: Progress) {
        self.built += u32::from(progress.built);
        self.ran += u32::from(progress.ran);
        self.verified += u32::from(progress.verified);
    }
}

impl Figures {
    fn add(&mut self, Outcome { tally, cost_usd, .. }: &Outcome) {
        self.runs += 1;
        if tally.generated {
            self.apps += 1;
            self.first_try.add(tally.first_try);
            self.in_the_end.add(tally.in_the_end);
        }
        self.fixes += tally.fixes;
        self.rounds += tally.rounds;
        self.calls += tally.calls;
        self.usage += tally.usage;
        self.cost_usd += cost_usd;
        self.duration_ms += tally.duration_ms;
        self.model_ms += tally.model_ms;
        self.saved_by_rules += tally.saved_by_rules;
        self.saved_by_replay += tally.saved_by_replay;
    }
}

impl Engine {
    /// Over the last `days`, or over all time.
    pub async fn stats(&self, days: Option<u32>) -> Result<Stats> {
        let since = days.map_or(0, |days| now() - i64::from(days) * DAY_MS);
        let mut stats = Stats::default();
        let mut faults = BTreeMap::<String, u32>::new();
        for (at, outcome) in self.store().outcomes_since::<Outcome>(since).await? {
            let day = jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%F").to_string();
            stats.total.add(&outcome);
            stats.by_day.entry(day).or_default().add(&outcome);
            if let Some(model) = &outcome.tally.model {
                stats.by_model.entry(model.clone()).or_default().add(&outcome);
            }
            for skill in &outcome.tally.skills {
                stats.by_skill.entry(skill.clone()).or_default().add(&outcome);
            }
            for signature in outcome.tally.faults {
                *faults.entry(signature).or_default() += 1;
            }
        }
        stats.commonest_faults = faults.into_iter().map(|(signature, runs)| FaultCount { signature, runs }).collect();
        stats.commonest_faults.sort_by_key(|fault| std::cmp::Reverse(fault.runs));
        stats.commonest_faults.truncate(COMMONEST);

        for call in self.store().calls_since::<Call>(since).await? {
            let spending = stats.spending.entry(call.model).or_default();
            spending.calls += 1;
            spending.failed += u32::from(call.failure.is_some());
            spending.usage += call.usage;
            spending.cost_usd += call.cost_usd;
        }
        for note in self.notes().await? {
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

    pub async fn run_record(&self, id: &str) -> Result<RunRecord> {
        let (run, versions) = (self.run(id).await?, self.versions_of_run(id).await?);
        Ok(RunRecord { run, versions, calls: self.store().calls_of(id).await? })
    }

    pub(crate) async fn versions_of_run(&self, run: &str) -> Result<Vec<Version>> {
        let stored = self.store().versions_of_run(run).await?;
        Ok(stored.into_iter().map(|(head, body)| Version { head, body }).collect())
    }
}
