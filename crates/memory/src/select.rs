//! Chooses the notes for one prompt, and those to withhold from it.

use serde::{Deserialize, Serialize};

use crate::{Context, Evidence, Memory, Note, Status};

/// The most that notes add to a prompt, counting three bytes as a token.
pub const TOKEN_BUDGET: usize = 800;
/// What is left after the heading that the prompt puts above the notes.
pub(crate) const LINES_BUDGET: usize = TOKEN_BUDGET - 35;
/// Kept for candidates however many notes are active. They also get what active notes leave over.
const CANDIDATES_SHARE: usize = LINES_BUDGET / 5;
/// More notes than this of one status can never fit, so the rest need no sorting.
const SHORTLIST: usize = 96;
/// How many runs of its own a note needs before they outweigh its fault's share of all faults.
const PRIOR_RUNS: f64 = 100.0;
/// Faults to a run, roughly. It turns a share of all faults into a rate.
const FAULTS_PER_RUN: f64 = 0.5;
/// A fault is commoner among the requests of its own topic than among all.
const TOPIC_BOOST: f64 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// In the prompt, most useful first.
    pub applied: Vec<Pick>,
    /// Would have been in it, but for the toss of a coin.
    pub withheld: Vec<Pick>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub id: String,
    pub text: String,
    /// The odds with which it was withheld, which judging has to know.
    pub withheld_percent: u8,
}

impl Selection {
    /// The lines for the prompt.
    pub fn lines(&self) -> Vec<String> {
        self.applied.iter().map(|pick| pick.text.clone()).collect()
    }
}

/// The cost of a line, with its bullet and line break.
pub(crate) fn tokens(text: &str) -> usize {
    (text.len() + 3).div_ceil(3)
}

/// What selection needs to know of a note, for each model that has tried it and for any other.
#[derive(Clone, Debug)]
pub(crate) struct Standings {
    tried: Vec<(String, Standing)>,
    untried: Standing,
    /// How often its fault was seen, scaled up if it applies to few requests.
    prevalence: f64,
}

#[derive(Clone, Copy, Debug)]
struct Standing {
    status: Status,
    withheld_percent: u8,
    /// The share of its fault that it may be hoped to prevent.
    promise: f64,
    faults: f64,
    /// Its runs, with those that had the note discounted by the note's effect.
    exposure: f64,
}

impl Standings {
    pub(crate) fn of(note: &Note) -> Self {
        let boost = if note.scope.is_everywhere() { 1.0 } else { TOPIC_BOOST };
        Self {
            tried: note
                .evidence
                .iter()
                .map(|(model, evidence)| (model.clone(), Standing::of(note, evidence)))
                .collect(),
            untried: Standing::of(note, &Evidence::default()),
            prevalence: f64::from(note.seen.max(1)) * boost,
        }
    }

    fn with(&self, model: &str) -> &Standing {
        self.tried.iter().find(|(name, _)| name == model).map_or(&self.untried, |(_, standing)| standing)
    }
}

impl Standing {
    fn of(note: &Note, evidence: &Evidence) -> Self {
        let (effect, applied, withheld) = (evidence.effect(), evidence.applied(), evidence.withheld());
        let status = note.held().unwrap_or_else(|| evidence.status_given(&effect));
        let withheld_percent = match status {
            Status::Pinned => 0,
            // What was just learnt is in the very next prompt. Its trial starts after that.
            _ if applied.runs == 0 => 0,
            Status::Active if effect.useful > 0.98 => 5,
            Status::Active => 15,
            _ if effect.useful > 0.75 => 30,
            _ => 50,
        };
        Self {
            status,
            withheld_percent,
            promise: effect.useful * (1.0 - effect.low) * if note.fixed { 1.0 } else { 0.5 },
            faults: f64::from(applied.faults + withheld.faults),
            exposure: f64::from(applied.runs) * effect.ratio + f64::from(withheld.runs),
        }
    }

    /// The faults it is hoped to prevent in a run, given its fault's share of all faults.
    fn worth(&self, share: f64) -> f64 {
        self.promise * (self.faults + PRIOR_RUNS * FAULTS_PER_RUN * share) / (self.exposure + PRIOR_RUNS)
    }
}

impl Memory {
    /// The notes for a generator's prompt. The same notes, context and seed give the same selection.
    pub fn select(&self, context: &Context, seed: u64) -> Selection {
        let [pinned, active, candidates] = self.shortlists(context);
        let mut coin = fastrand::Rng::with_seed(seed);
        let (mut selection, mut spent) = (Selection::default(), 0);
        // Takes the notes that fit under `limit`, and returns the others. The coin is tossed only once a note is
        // known to fit, so that the runs with it and without it differ in nothing else.
        let mut fill = |notes: Vec<usize>, limit: usize| -> Vec<usize> {
            let mut left_out = Vec::new();
            for at in notes {
                let text = self.notes[at].text();
                let cost = tokens(&text);
                if spent + cost > limit {
                    left_out.push(at);
                    continue;
                }
                let withheld_percent = self.standings[at].with(&context.model).withheld_percent;
                let pick = Pick { id: self.notes[at].id.clone(), text, withheld_percent };
                if coin.u8(0..100) < withheld_percent {
                    selection.withheld.push(pick);
                } else {
                    spent += cost;
                    selection.applied.push(pick);
                }
            }
            left_out
        };
        fill(pinned, LINES_BUDGET);
        let more_active = fill(active, LINES_BUDGET - CANDIDATES_SHARE);
        fill(candidates, LINES_BUDGET);
        fill(more_active, LINES_BUDGET);
        selection
    }

    /// The pinned, active and candidate notes that apply, each with the most useful first.
    fn shortlists(&self, context: &Context) -> [Vec<usize>; 3] {
        let mut matches = vec![0_u8; self.notes.len()];
        for &at in context.topics().iter().filter_map(|topic| self.by_topic.get(topic)).flatten() {
            matches[at] = matches[at].saturating_add(1);
        }
        let mut lists: [Vec<(f64, usize)>; 3] = Default::default();
        let all_faults = self.faults_seen.max(1) as f64;
        for (at, (&count, standings)) in
            matches.iter().zip(&self.standings).enumerate().filter(|(_, (count, _))| **count > 0)
        {
            let standing = standings.with(&context.model);
            if let Some(list) = lists.get_mut(standing.status as usize) {
                list.push((standing.worth(standings.prevalence / all_faults) * f64::from(count).sqrt(), at));
            }
        }
        lists.map(|mut list| {
            // Among equals the newer note goes first.
            let order = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1));
            if list.len() > SHORTLIST {
                list.select_nth_unstable_by(SHORTLIST, order);
                list.truncate(SHORTLIST);
            }
            list.sort_unstable_by(order);
            list.into_iter().map(|(_, at)| at).collect()
        })
    }
}
