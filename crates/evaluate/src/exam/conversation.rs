//! Asking the model until each requirement has a check and each failure an owner.

use vibeproof_spec::{Requirement, ScenarioKind, Step, parse_steps};

use super::{Entry, Exam, State, page_digest, strength};
use crate::consult::Consultant;
use crate::reply::Block;
use crate::run::{Job, Purpose};
use crate::{Check, EvaluateError, Failure, Fault, Mode, SavedDesign, Screenshot, rubric};

const MAX_STEPS: usize = 80;
const MAX_LOOKS: usize = 6;
/// More than this in one reply, and the checks get thin.
const REQUIREMENTS_PER_CALL: usize = 25;

/// All that the model is shown of the app.
#[derive(Default)]
pub(crate) struct Scene {
    pub mode: Mode,
    /// What is there at first.
    pub home: String,
    /// What else there is, with the steps that lead to it.
    pub views: Vec<String>,
    /// The date on the page's clock.
    pub today: Option<String>,
    /// With their captions.
    pub screenshots: Vec<(String, Screenshot)>,
}

/// What is asked of the model, besides looking into failures.
#[derive(Default)]
pub(crate) struct Agenda {
    /// Ids of requirements that need a check.
    pub unchecked: Vec<String>,
    /// The checks are to differ from those that the app's author has seen.
    pub fresh: bool,
    /// The digest of a look for which the design questions are open.
    pub look: Option<String>,
    /// What the model asked to see, and what was there.
    pub(super) sights: Vec<(String, String)>,
}

impl Agenda {
    pub fn new(unchecked: Vec<String>, look: Option<String>) -> Self {
        Self { unchecked, look, ..Self::default() }
    }

    pub(super) fn batch(&self) -> &[String] {
        &self.unchecked[..self.unchecked.len().min(REQUIREMENTS_PER_CALL)]
    }
}

impl Exam<'_> {
    /// Requirements that have no saved check, and no scenario or one that is only prose.
    pub fn unchecked(&self) -> Vec<String> {
        let lacks_steps = |requirement: &&Requirement| {
            let mut scenarios = self.spec.scenarios.iter().filter(|scenario| scenario.covers.contains(&requirement.id));
            scenarios.clone().next().is_none() || scenarios.any(|scenario| scenario.steps.is_empty())
        };
        let lacking = self.spec.requirements.iter().filter(lacks_steps);
        lacking
            .filter(|requirement| !self.has_check(&requirement.id))
            .map(|requirement| requirement.id.clone())
            .collect()
    }

    fn has_check(&self, requirement: &str) -> bool {
        self.entries.iter().any(|entry| entry.check.requirement == requirement)
    }

    /// A few requirements to check afresh: first those whose failures the app's author has been shown.
    pub fn fresh_agenda(&mut self, look: Option<String>) -> Agenda {
        self.is_refreshed = true;
        let mut ids: Vec<String> = self.spec.requirements.iter().map(|requirement| requirement.id.clone()).collect();
        ids.sort_by_key(|id| {
            !self.entries.iter().any(|entry| entry.check.requirement == *id && entry.check.fault.is_some())
        });
        ids.truncate(6);
        Agenda { fresh: true, ..Agenda::new(ids, look) }
    }

    pub fn has_doubts(&self) -> bool {
        self.entries.iter().any(Entry::needs_model)
    }

    pub async fn converse(
        &mut self,
        model: &mut Consultant<'_>,
        scene: &Scene,
        mut agenda: Agenda,
    ) -> Result<(), EvaluateError> {
        let mut idle_replies = 0;
        while model.calls_left() > 0 && idle_replies < 2 {
            self.runner.announce(match (agenda.batch().len(), self.has_doubts(), &agenda.look) {
                (1.., ..) if agenda.fresh => "Asking the model for checks that the app has not met",
                (1.., ..) => "Asking the model for checks",
                (0, true, _) => "Asking the model whether the app or the check is wrong",
                (0, false, Some(_)) => "Asking the model about the design",
                (0, false, None) => break,
            });
            let prompt = self.prompt(scene, &agenda, model.calls_left() == 1, idle_replies > 0);
            let blocks = model
                .ask(prompt)
                .await
                .map_err(|source| EvaluateError::Model { source, checks: Box::new(self.checks()) })?;
            let mut used = self.take_answers(&blocks, &mut agenda);
            for block in &blocks {
                used |= self.take(block, &mut agenda);
            }
            if self.entries.iter().any(|entry| matches!(entry.state, State::Unrun)) {
                self.runner.announce("Running the model's checks");
                self.run_unrun().await?;
            }
            agenda.sights = self.look(&blocks).await?;
            idle_replies = if used || !agenda.sights.is_empty() { 0 } else { idle_replies + 1 };
        }
        self.settle(true);
        Ok(())
    }

    fn take_answers(&mut self, blocks: &[Block], agenda: &mut Agenda) -> bool {
        let answer = |question: &rubric::Question| {
            let mut about_it = blocks.iter().filter(|block| block.keyword == "ANSWER" && block.names(question.id));
            about_it.find_map(Block::yes_or_no).map(|(yes, reason)| question.answered(yes, reason))
        };
        let answers: Option<Vec<_>> = rubric::questions(Mode::Web).iter().map(answer).collect();
        let Some((answers, look)) = answers.and_then(|answers| Some((answers, agenda.look.take()?))) else {
            return false;
        };
        self.design = Some(SavedDesign { look, answers });
        true
    }

    /// Whether the block was of any use.
    fn take(&mut self, block: &Block, agenda: &mut Agenda) -> bool {
        let spec = self.spec;
        let requirements: Vec<_> =
            spec.requirements.iter().filter(|requirement| block.names(&requirement.id)).collect();
        let about = self.entries.iter().position(|entry| entry.needs_model() && block.names(&entry.check.id()));
        match (block.keyword.as_str(), about) {
            ("FIX" | "CHECK", Some(index)) => self.entries[index].rewrite(block, &spec.text),
            ("FAULT", Some(index)) => return self.entries[index].blame_the_app(&block.text),
            ("DROP", Some(index)) if self.entries[index].saved.is_none() => {
                let Check { requirement, title, .. } = self.entries.remove(index).check;
                self.notes.push(format!("The model withdrew its check of {requirement}, \"{title}\": {}", block.text));
                if self.unchecked().contains(&requirement) && !agenda.unchecked.contains(&requirement) {
                    agenda.unchecked.push(requirement);
                }
            }
            ("CHECK", None) if !requirements.is_empty() => {
                for requirement in requirements {
                    agenda.unchecked.retain(|id| *id != requirement.id);
                    self.add(requirement, block);
                }
            }
            ("SKIP", _) if !requirements.is_empty() => {
                agenda.unchecked.retain(|id| !block.names(id));
                self.skipped
                    .extend(requirements.iter().map(|requirement| (requirement.id.clone(), block.text.clone())));
            }
            _ => return false,
        }
        true
    }

    fn add(&mut self, requirement: &Requirement, block: &Block) {
        let kind = match (block.names("boundary"), block.names("edge")) {
            (true, _) => ScenarioKind::Boundary,
            (_, true) => ScenarioKind::EdgeCase,
            _ => ScenarioKind::HappyPath,
        };
        let check = Check {
            number: self.last_number + 1,
            requirement: requirement.id.clone(),
            requirement_text: requirement.text.clone(),
            title: if block.text.is_empty() { requirement.text.clone() } else { block.text.clone() },
            kind,
            steps: Vec::new(),
            proven: false,
            fault: None,
        };
        let mut entry = Entry { check, state: State::Unrun, saved: None, exchanges: Vec::new() };
        entry.rewrite(block, "");
        let is_same =
            |other: &Entry| other.check.requirement == requirement.id && other.check.steps == entry.check.steps;
        if entry.needs_model() || !self.entries.iter().any(is_same) {
            self.last_number += 1;
            self.entries.push(entry);
        }
    }

    async fn look(&self, blocks: &[Block]) -> Result<Vec<(String, String)>, EvaluateError> {
        let mut sights = Vec::new();
        for block in blocks.iter().filter(|block| block.keyword == "LOOK").take(MAX_LOOKS) {
            let sight = match read_steps(&block.steps) {
                Ok(steps) => {
                    let job = Job { id: String::new(), title: block.text.clone(), steps, purpose: Purpose::Look };
                    let run = self.runner.run_all(&[job]).await?.remove(0);
                    let stop = run.stops.first().map(|stop| &stop.failure);
                    stop.map(|at| format!("(step {} failed: {})\n", at.step, at.message)).unwrap_or_default()
                        + &run.sight
                }
                Err(why) => format!("(not run: {why})"),
            };
            sights.push((block.steps.clone(), sight));
        }
        Ok(sights)
    }
}

impl Entry {
    fn rewrite(&mut self, block: &Block, spec_text: &str) {
        let checked = read_steps(&block.steps).and_then(|steps| {
            if !steps.iter().any(Step::is_expectation) {
                return Err("it expects nothing".into());
            }
            match self.saved.as_ref().and_then(|(saved, _)| strength::weakening(saved, &steps, spec_text)) {
                Some(loss) => Err(format!("a saved check may not be weakened, and {loss}")),
                None => Ok(steps),
            }
        });
        match checked {
            Ok(steps) => {
                (self.check.steps, self.check.proven, self.check.fault) = (steps, false, None);
                self.state = State::Unrun;
            }
            Err(why) => self.state = State::SentBack { written: block.steps.clone(), why },
        }
    }

    /// `false` if the check never failed, so that there is nothing to blame the app for.
    fn blame_the_app(&mut self, diagnosis: &str) -> bool {
        let failure = match (&self.state, self.saved.take()) {
            (State::Doubted(stops), saved) => {
                // A rewrite that was allowed has the expectations that the saved check had, which stay binding.
                self.check.proven |= saved.is_some_and(|(check, _)| check.proven);
                stops[0].failure.clone()
            }
            (_, Some((check, stop))) => {
                self.check = check;
                stop.failure
            }
            _ => return false,
        };
        self.check.fault =
            Some(Fault { step: failure.step, page: page_digest(&failure.snapshot), diagnosis: diagnosis.into() });
        self.state =
            State::Failed(Failure { diagnosis: Some(diagnosis.into()).filter(|_| !diagnosis.is_empty()), ..failure });
        true
    }
}

fn read_steps(written: &str) -> Result<Vec<Step>, String> {
    match parse_steps(written).map_err(|error| error.to_string())? {
        steps if steps.len() > MAX_STEPS => Err(format!("it has more than {MAX_STEPS} steps")),
        steps => Ok(steps),
    }
}
