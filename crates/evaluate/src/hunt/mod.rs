//! The hunt: a model tries to break the app as its users would, whatever the spec says.
//!
//! A defect is a try that failed twice at one step, and that the model, in a later and fresh turn, called wrong.

mod after_checks;
mod alone;
mod attempt;
mod fullest;
mod prompt;
mod report;

use vibeproof_model::ModelError;
use vibeproof_runner::Runner;
use vibeproof_runner::text::counted;
use vibeproof_spec::Spec;

use self::attempt::{Attempt, Preparations, State};
use self::fullest::FullestState;
use self::report::Defect;
pub use self::report::{HuntReport, HuntTally};
use crate::budgeted_model::BudgetedModel;
use crate::model_checks::{AppDescription, read_steps};
use crate::reply::Block;
use crate::{CheckResult, EvaluateError, Untried};

const MAX_TRIES_PER_CALL: usize = 30;
/// The name of the preparation that leads to the fullest state.
const FULLEST: &str = "full";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HuntOptions {
    request: String,
    max_calls: u32,
}

impl HuntOptions {
    pub const DEFAULT_CALLS: u32 = 6;

    /// `request` is what the app was asked to be, and may be empty.
    pub fn new(request: String, max_calls: u32) -> Result<Self, &'static str> {
        // The last call only takes second looks.
        (2..=20).contains(&max_calls).then_some(Self { request, max_calls }).ok_or("a hunt takes from 2 to 20 calls")
    }
}

/// All that the hunt's model is told before it starts.
pub(crate) struct Brief<'a> {
    pub request: &'a str,
    pub spec: &'a Spec,
    pub description: &'a AppDescription,
    pub held: Vec<CheckResult>,
    pub untried: &'a [Untried],
}

pub(crate) struct Hunt<'a> {
    brief: Brief<'a>,
    runner: &'a Runner<'a>,
    fullest: Option<FullestState>,
    preparations: Preparations,
    attempts: Vec<Attempt>,
    /// What the model is told about the blocks of its last reply that were not taken.
    remarks: Vec<String>,
}

/// What a hunt leaves.
pub(crate) struct Hunted {
    pub defects: Vec<Defect>,
    /// With no findings and no model use yet.
    pub report: HuntReport,
}

impl<'a> Hunt<'a> {
    pub async fn start(brief: Brief<'a>, runner: &'a Runner<'a>) -> Result<Self, EvaluateError> {
        let crawled = brief.description.crawl.iter().map(|crawl| &crawl.fullest[..]);
        let routes: Vec<_> = brief.held.iter().map(|check| &check.steps[..]).chain(crawled).collect();
        let fullest = fullest::find(runner, &routes).await?;
        let preparations = Preparations(fullest.iter().map(|it| (FULLEST.into(), it.steps.clone())).collect());
        Ok(Self { brief, runner, fullest, preparations, attempts: Vec::new(), remarks: Vec::new() })
    }

    pub async fn run(
        mut self,
        model: &mut BudgetedModel<'_>,
        on_model_error: impl FnOnce(ModelError) -> EvaluateError,
    ) -> Result<Hunted, EvaluateError> {
        let mut idle_replies = 0;
        while model.calls_left() > 0 && idle_replies < 2 {
            let (is_last, has_failures) =
                (model.calls_left() == 1, self.attempts.iter().any(Attempt::awaits_second_look));
            let has_news = self.attempts.is_empty() || self.attempts.iter().any(|attempt| attempt.is_news);
            if !has_failures && (is_last || !has_news) {
                break;
            }
            self.runner.announce(if has_failures {
                "Taking a second look at what failed"
            } else {
                "Hunting for defects"
            });
            let blocks = match model.ask(self.prompt(is_last)).await {
                Ok(blocks) => blocks,
                Err(error) => return Err(on_model_error(error)),
            };
            idle_replies = if self.take(&blocks, is_last) { 0 } else { idle_replies + 1 };
            let unrun = self.attempts.iter().filter(|attempt| matches!(attempt.state, State::Unrun)).count();
            if unrun > 0 {
                self.runner.announce(format!("Trying {} to break the app", counted(unrun, "way")));
                attempt::run_pending(&mut self.attempts, &self.preparations, self.runner).await?;
            }
        }
        Ok(self.end())
    }

    /// Whether any block was of use. After the last call, nothing new could get its second look.
    fn take(&mut self, blocks: &[Block], is_last: bool) -> bool {
        self.remarks.clear();
        self.attempts.iter_mut().for_each(|attempt| attempt.is_news = false);
        let (known, mut used) = (self.attempts.len(), false);
        for block in blocks {
            let about = self.attempts[..known].iter().position(|it| block.names(&it.id()));
            let failed = about.filter(|&index| self.attempts[index].awaits_second_look());
            match (block.keyword.as_str(), about, failed) {
                ("DEFECT" | "FAULT", _, Some(index)) => self.confirm(index, block),
                ("DROP", _, Some(index)) => self.attempts[index].state = State::Dropped(block.text.clone()),
                ("FIX", _, Some(index)) if is_last => self.attempts[index].state = State::Dropped(block.text.clone()),
                ("DEFECT", ..) => {
                    self.remarks
                        .push(format!("Only a try that failed can be a defect, so write one for: {}", block.text));
                    continue;
                }
                _ if is_last => continue,
                ("PREPARE", ..) => self.prepare(block),
                ("FIX", Some(index), _) if !matches!(self.attempts[index].state, State::Defect { .. }) => {
                    let old = &mut self.attempts[index];
                    let new = Attempt::new(old.number, block, &self.preparations);
                    let preparation = new.preparation.or(old.preparation.take());
                    *old = Attempt { title: std::mem::take(&mut old.title), preparation, ..new };
                }
                ("TRY" | "CHECK" | "LOOK", ..) if self.attempts.len() - known == 2 * MAX_TRIES_PER_CALL => {
                    self.remarks.push(format!("There was no room to run: {}", block.text));
                }
                ("TRY" | "CHECK" | "LOOK", ..) => {
                    self.attempts.push(Attempt::new(self.attempts.len() + 1, block, &self.preparations));
                }
                _ => continue,
            }
            used = true;
        }
        used
    }

    fn confirm(&mut self, index: usize, block: &Block) {
        let attempt = &mut self.attempts[index];
        let State::Failed(stops) = &attempt.state else { return };
        let message =
            if block.text.is_empty() { format!("This is not so: {}", attempt.title) } else { block.text.clone() };
        attempt.state = State::Defect { stop: stops[0].clone(), message, names: block.names.clone() };
    }

    /// `PREPARE name`, or `PREPARE name (other)` to go on from another.
    fn prepare(&mut self, block: &Block) {
        let Some((name, rest)) = block.names.split_first() else {
            return self.remarks.push(format!("This preparation has no name: {}", block.text));
        };
        let name = name.to_lowercase();
        let own = match read_steps(&block.steps) {
            Ok(steps) => steps,
            Err(why) => return self.remarks.push(format!("The preparation `{name}` could not be read: {why}")),
        };
        let steps = [self.preparations.steps(self.preparations.find(rest).as_ref()), &own].concat();
        let stopped = |it: &&mut Attempt| it.preparation.as_ref() == Some(&name) && it.failed_in_preparation();
        self.attempts.iter_mut().filter(stopped).for_each(|attempt| attempt.state = State::Unrun);
        self.preparations.0.insert(name, steps);
    }

    fn end(self) -> Hunted {
        let mut report = HuntReport::default();
        let mut unsent = 0;
        for attempt in &self.attempts {
            match &attempt.state {
                State::Held(_) => report.held.push(attempt.title.clone()),
                State::Failed(_) => {
                    report.doubts.push(format!("A try of the hunt failed, and got no second look: {}", attempt.title));
                }
                State::NeedsWrites => unsent += 1,
                _ => {}
            }
            report.tally.tries += usize::from(matches!(
                attempt.state,
                State::Held(_) | State::Failed(_) | State::Defect { .. } | State::Dropped(_)
            ));
        }
        if unsent > 0 {
            report.notes.push(format!("{unsent} of the hunt's tries would change data. --allow-writes lets them run."));
        }
        if report.tally.tries == 0 {
            report.doubts.push("The hunt's model wrote no try that could be run.".into());
        }
        let defects: Vec<_> = self.attempts.into_iter().filter_map(Defect::of).collect();
        report.tally.defects = defects.len();
        Hunted { defects, report }
    }
}
