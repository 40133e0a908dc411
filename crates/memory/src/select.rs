//! Chooses the notes for one prompt, and those to withhold from it.

use serde::{Deserialize, Serialize};

use crate::{Context, Memory};

/// The most that notes add to a prompt, counting three bytes as a token.
pub const TOKEN_BUDGET: usize = 800;
/// What is left after the heading that the prompt puts above the notes.
pub(crate) const LINES_BUDGET: usize = TOKEN_BUDGET - 35;
/// Kept for candidates however many notes are active. They also get what active notes leave over.
const CANDIDATES_SHARE: usize = LINES_BUDGET / 5;
/// More notes than this of one status can never fit, so the rest need no sorting.
const SHORTLIST: usize = 96;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// In the prompt, most useful first.
    pub applied: Vec<Pick>,
    /// Withheld at random, as the control group.
    pub withheld: Vec<Pick>,
    /// The words of the pinned notes that apply and do not fit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pinned_left_out: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub id: String,
    pub text: String,
    /// The probability of being withheld, which the statistics need.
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

impl Memory {
    /// The notes for a generator's prompt. The same notes, context and seed give the same selection.
    pub fn select(&self, context: &Context, seed: u64) -> Selection {
        let [pinned, active, candidates] = self.shortlists(context);
        let ranks = self.ranks.with(&context.model);
        let mut coin = fastrand::Rng::with_seed(seed);
        let (mut selection, mut spent) = (Selection::default(), 0);
        // Takes the notes that fit under `limit`, and returns the others. The random draw happens only once a note is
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
                let withheld_percent = ranks[at].withheld_percent;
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
        let pinned_left_out = fill(pinned, LINES_BUDGET).into_iter().map(|at| self.notes[at].text()).collect();
        let more_active = fill(active, LINES_BUDGET - CANDIDATES_SHARE);
        fill(candidates, LINES_BUDGET);
        fill(more_active, LINES_BUDGET);
        Selection { pinned_left_out, ..selection }
    }

    /// The pinned, active and candidate notes that apply, each with the most useful first.
    fn shortlists(&self, context: &Context) -> [Vec<usize>; 3] {
        let mut matches = vec![0_u8; self.notes.len()];
        for &at in context.topics().iter().filter_map(|topic| self.by_topic.get(topic)).flatten() {
            matches[at] = matches[at].saturating_add(1);
        }
        // In the order of `Status`, whose later values are not selected.
        let mut lists: [Vec<(f64, usize)>; 3] = Default::default();
        let all_faults = self.faults_seen.max(1) as f64;
        for (at, (&count, rank)) in matches.iter().zip(self.ranks.with(&context.model)).enumerate() {
            if count > 0
                && !(context.small && self.notes[at].starter)
                && let Some(list) = lists.get_mut(rank.status as usize)
            {
                list.push((rank.worth(all_faults) * f64::from(count).sqrt(), at));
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
