//! What selection needs to know of each note, worked out ahead so that it only has to compare numbers.

use std::collections::HashMap;

use crate::{Evidence, Note, Status};

/// How many runs of its own a note needs before they outweigh its fault's share of all faults.
const PRIOR_RUNS: f64 = 150.0;
/// Faults to a run, roughly. It turns a share of all faults into a rate.
const FAULTS_PER_RUN: f64 = 0.5;
/// A fault is commoner among the requests of its own topic than among all.
const TOPIC_BOOST: f64 = 3.0;

/// A rank for each note, in the memory's order: one list for each model with evidence, and one for any other.
#[derive(Clone, Debug, Default)]
pub(crate) struct NoteRanks {
    by_model: HashMap<String, Vec<NoteRank>>,
    untried: Vec<NoteRank>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NoteRank {
    pub status: Status,
    pub withheld_percent: u8,
    /// How often its fault was seen, scaled up if it applies to few requests.
    prevalence: f64,
    /// The share of its fault that it is expected to prevent.
    promise: f64,
    faults: f64,
    /// Its runs, with those that had the note discounted by the note's effect.
    exposure: f64,
}

impl NoteRanks {
    pub fn with(&self, model: &str) -> &[NoteRank] {
        self.by_model.get(model).unwrap_or(&self.untried)
    }

    /// Sets the ranks of the note at this index, which is at most one past the last.
    pub fn set(&mut self, at: usize, note: &Note) {
        for model in note.evidence.keys() {
            self.by_model.entry(model.clone()).or_insert_with(|| self.untried.clone());
        }
        let untried = NoteRank::of(note, &Evidence::default());
        let tried = self.by_model.iter_mut().map(|(model, list)| (list, note.evidence.get(model)));
        for (list, evidence) in tried.chain([(&mut self.untried, None)]) {
            let rank = evidence.map_or(untried, |evidence| NoteRank::of(note, evidence));
            if at == list.len() { list.push(rank) } else { list[at] = rank }
        }
    }
}

impl NoteRank {
    fn of(note: &Note, evidence: &Evidence) -> Self {
        let (effect, applied, withheld) = (evidence.effect(), evidence.applied(), evidence.withheld());
        let status = note.held().unwrap_or_else(|| evidence.status_given(&effect));
        let withheld_percent = match status {
            Status::Pinned => 0,
            // What was just learnt is in the very next prompt. Its trial starts after that.
            _ if applied.runs == 0 => 0,
            Status::Active if effect.useful > 0.96 => 3,
            Status::Active => 10,
            _ if effect.useful > 0.75 => 30,
            _ => 50,
        };
        let boost = if note.scope.is_everywhere() { 1.0 } else { TOPIC_BOOST };
        Self {
            status,
            prevalence: f64::from(note.seen.max(1)) * boost,
            withheld_percent,
            promise: (1.0 - effect.ratio).max(0.0) * if note.fixed { 1.0 } else { 0.5 },
            faults: f64::from(applied.faults + withheld.faults),
            exposure: f64::from(applied.runs) * effect.ratio + f64::from(withheld.runs),
        }
    }

    /// The faults it is expected to prevent in a run, given how many faults have been seen in all.
    pub fn worth(&self, all_faults: f64) -> f64 {
        let share = self.prevalence / all_faults;
        self.promise * (self.faults + PRIOR_RUNS * FAULTS_PER_RUN * share) / (self.exposure + PRIOR_RUNS)
    }
}
