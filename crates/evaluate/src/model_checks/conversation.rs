//! Asking the model until each requirement has a check and each failure is attributed to the app or to the check.

use vibeproof_probe::Crawl;
use vibeproof_spec::{Requirement, ScenarioKind, Step};

use super::batches::{Batch, REQUIREMENTS_PER_CALL, batches};
use super::looks::Look;
use super::{Entry, ModelChecks, State, proves};
use crate::budgeted_model::BudgetedModel;
use crate::reply::Block;
use crate::{Cases, Check, EvaluateError, Marks, Mode, Untried, access, design};
use vibeproof_runner::SavedClock;

/// A new check may need this many calls: one to write it, and two to settle its failure.
const CALLS_FOR_A_CHECK: u32 = 3;
const MOST_IDLE_REPLIES: u32 = 2;

/// All that the model is shown of the app.
#[derive(Default)]
pub(crate) struct AppDescription {
    pub mode: Mode,
    /// What is there at first.
    pub home: String,
    /// What else there is, with the steps that lead to it.
    pub views: Vec<String>,
    /// Where the views are from, in a web app that has been crawled.
    pub crawl: Option<Crawl>,
    /// The date on the page's clock.
    pub today: Option<String>,
    /// What new checks are saved with.
    pub clock: Option<SavedClock>,
    pub screenshots: Vec<design::View>,
}

/// What is asked of the model, besides looking into failures.
#[derive(Default)]
pub(crate) struct Pending {
    /// Ids of requirements that need a check.
    pub unchecked: Vec<String>,
    /// The checks are to differ from those that the app's author has seen.
    pub fresh: bool,
    /// The digest of the app's appearance, if the design questions are unanswered for it.
    pub look: Option<String>,
    /// What the model asked to see, and what was there.
    pub(super) requested_views: Vec<Look>,
    /// What no check has used, for the model to check if a requirement covers it.
    pub(super) untried: Vec<Untried>,
    /// None if it is about the whole spec.
    pub(super) batch: Option<Batch>,
    /// Replies in a row that were of no use.
    pub(super) idle_replies: u32,
}

impl Pending {
    pub fn new(unchecked: Vec<String>, look: Option<String>) -> Self {
        Self { unchecked, look, ..Self::default() }
    }

    pub(super) fn is_about(&self, requirement: &String) -> bool {
        self.batch.as_ref().is_none_or(|batch| batch.requirements.contains(requirement))
    }
}

impl ModelChecks<'_> {
    /// Requirements that have no saved check, and no scenario or one that does not prove them, or that have a
    /// case with no check.
    pub fn unchecked(&self) -> Vec<String> {
        let scenarios_steps = |requirement: &Requirement| {
            let covering = self.spec.scenarios.iter().filter(|scenario| scenario.covers.contains(&requirement.id));
            covering.map(|scenario| &scenario.steps).collect::<Vec<_>>()
        };
        let needs_check = |requirement: &&Requirement| {
            let mut scenarios = self.spec.scenarios.iter().filter(|scenario| scenario.covers.contains(&requirement.id));
            let lacks_proof = scenarios.clone().next().is_none() || scenarios.any(|it| !proves(it, requirement));
            let lacks_proof = lacks_proof || self.lacks_two_accounts(requirement, scenarios_steps(requirement));
            (lacks_proof && !self.has_check(&requirement.id))
                || self.needs_replacement(&requirement.id)
                || self.lacks_cases(&requirement.id)
        };
        self.spec.requirements.iter().filter(needs_check).map(|requirement| requirement.id.clone()).collect()
    }

    /// Whether the requirement is about access, and none of these lists of steps uses two accounts.
    pub fn lacks_two_accounts(&self, requirement: &Requirement, tried: Vec<&Vec<Step>>) -> bool {
        let is_marked = |entry: &Entry| entry.check.about_access && entry.check.requirement == requirement.id;
        let has_logins = tried.iter().any(|steps| access::types_login(&self.spec.setup, steps));
        // Without a server, a role is a switch in one browser. Accounts that own records can still leak there.
        (self.runner.uses_server() || (has_logins && !access::names_admin_role(&requirement.text)))
            && (self.entries.iter().any(is_marked) || access::restricts_access(&requirement.text))
            && tried.iter().all(|steps| access::accounts_used(&self.spec.setup, steps) < 2)
    }

    pub(super) fn has_check(&self, requirement: &str) -> bool {
        self.entries.iter().any(|entry| entry.check.requirement == requirement && !entry.check.from_hunt)
    }

    /// A few requirements to check afresh: first those whose failures the app's author has been shown.
    pub fn request_fresh_checks(&mut self, look: Option<String>) -> Pending {
        self.is_refreshed = true;
        let mut ids: Vec<String> = self.spec.requirements.iter().map(|requirement| requirement.id.clone()).collect();
        ids.sort_by_key(|id| {
            !self.entries.iter().any(|entry| entry.check.requirement == *id && entry.check.fault.is_some())
        });
        ids.truncate(6);
        Pending { fresh: true, ..Pending::new(ids, look) }
    }

    pub fn needs_review(&self) -> bool {
        self.entries.iter().any(Entry::needs_model)
    }

    /// The checks that wait for the model in the calls about `pending`.
    pub(super) fn doubted<'a>(&'a self, pending: &'a Pending) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| entry.needs_model() && pending.is_about(&entry.check.requirement))
    }

    /// What one call can take stays together. More is divided by feature, with the design in a call of its own.
    fn divide(&self, pending: Pending) -> Vec<Pending> {
        if pending.unchecked.len() + self.doubted(&pending).count() <= REQUIREMENTS_PER_CALL {
            return vec![pending];
        }
        let part = |batch: Batch, look| {
            let unchecked = pending.unchecked.iter().filter(|id| batch.requirements.contains(id)).cloned().collect();
            Pending { batch: Some(batch), ..Pending::new(unchecked, look) }
        };
        let design = part(Batch { topic: "design.review".into(), requirements: Vec::new() }, pending.look.clone());
        batches(self.spec).into_iter().map(|batch| part(batch, None)).chain([design]).collect()
    }

    /// What the next call about `pending` is for. None if it needs none.
    fn purpose(&self, pending: &Pending) -> Option<&'static str> {
        Some(match (pending.unchecked.len(), self.doubted(pending).next(), &pending.look) {
            _ if pending.idle_replies >= MOST_IDLE_REPLIES => return None,
            (1.., ..) if pending.fresh => "Asking the model for checks that the app has not met",
            (1.., ..) => "Asking the model for checks",
            (0, Some(_), _) => "Asking the model whether the app or the check is wrong",
            (0, None, _) if !pending.untried.is_empty() => "Asking the model about what no check has used",
            (0, None, Some(_)) => "Asking the model about the design",
            (0, None, None) => return None,
        })
    }

    pub async fn ask_until_done(
        &mut self,
        model: &mut BudgetedModel<'_>,
        description: &AppDescription,
        pending: Pending,
    ) -> Result<(), EvaluateError> {
        let mut parts = self.divide(pending);
        while model.calls_left() > 0 {
            self.offer_untried(&mut parts, model.calls_left()).await;
            let mut open: Vec<_> = parts.iter_mut().filter(|pending| self.purpose(pending).is_some()).collect();
            let Some(purpose) = open.first().and_then(|pending| self.purpose(pending)) else { break };
            self.runner.announce(purpose);
            let prompts = open.iter().map(|pending| self.prompt(description, pending, model.calls_left())).collect();
            let replies = model
                .ask_all(prompts)
                .await
                .map_err(|source| EvaluateError::Model { source, checks: Box::new(self.checks()) })?;
            for (pending, blocks) in open.iter_mut().zip(&replies) {
                let mut used = self.take_answers(blocks, description, pending);
                let (lists, others): (Vec<_>, Vec<_>) = blocks.iter().partition(|block| block.keyword == "CASES");
                for block in lists.into_iter().chain(others) {
                    used |= self.take(block, description, pending);
                }
                pending.idle_replies = if used { 0 } else { pending.idle_replies + 1 };
                self.had_unreadable_replies |= blocks.is_empty() && pending.idle_replies >= MOST_IDLE_REPLIES;
            }
            if self.entries.iter().any(|entry| matches!(entry.state, State::Unrun)) {
                self.runner.announce("Running the model's checks");
                self.run_pending().await?;
            }
            for (pending, blocks) in open.into_iter().zip(&replies) {
                self.update_missing_cases(pending);
                pending.requested_views = if model.calls_left() > 0 { self.look(blocks).await? } else { Vec::new() };
                match pending.requested_views.is_empty() {
                    true => pending.untried.clear(),
                    false => pending.idle_replies = 0,
                }
            }
        }
        self.settle(true);
        Ok(())
    }

    /// Shows the untried controls once, when every requirement has had its turn. They go with a call that is made
    /// anyway, unless a requirement names one of them.
    async fn offer_untried(&mut self, parts: &mut [Pending], calls_left: u32) {
        let awaits_first_check = |it: &Pending| it.fresh || it.unchecked.iter().any(|id| !self.has_check(id));
        if self.has_shown_untried || parts.iter().any(awaits_first_check) || calls_left < CALLS_FOR_A_CHECK {
            return;
        }
        let made_anyway = parts.iter().position(|it| !it.unchecked.is_empty() || self.doubted(it).next().is_some());
        if made_anyway.is_some() || self.misses_a_named_control().await {
            (parts[made_anyway.unwrap_or(0)].untried, self.has_shown_untried) = (self.untried_for_model().await, true);
        }
    }

    /// Asks for the cases that have no check yet, after the requirements that have none at all.
    fn update_missing_cases(&self, pending: &mut Pending) {
        pending.fresh &= !pending.unchecked.is_empty();
        if pending.fresh {
            return;
        }
        let is_under_way =
            |id: &String| self.cases.contains_key(id) && self.has_check(id) && !self.needs_replacement(id);
        pending.unchecked.retain(|id| !is_under_way(id));
        let ids = self.spec.requirements.iter().map(|requirement| &requirement.id);
        let lacking = ids.filter(|id| pending.is_about(id) && is_under_way(id) && self.lacks_cases(id));
        pending.unchecked.extend(lacking.cloned().collect::<Vec<_>>());
    }

    fn take_answers(&mut self, blocks: &[Block], description: &AppDescription, pending: &mut Pending) -> bool {
        let review = pending.look.as_ref().and_then(|look| design::read(blocks, look, &description.screenshots));
        let Some(review) = review else { return false };
        (self.design, pending.look) = (Some(review), None);
        true
    }

    /// Whether the block was of any use.
    fn take(&mut self, block: &Block, description: &AppDescription, pending: &mut Pending) -> bool {
        let spec = self.spec;
        let requirements: Vec<_> =
            spec.requirements.iter().filter(|requirement| block.names(&requirement.id)).collect();
        let about = self.entries.iter().position(|entry| entry.needs_model() && block.names(&entry.check.id()));
        let is_ordered = |index: usize| self.entries[index].awaits_ordered_rewrite();
        match (block.keyword.as_str(), about) {
            ("OUTDATED", Some(index)) => self.outdate(index, block),
            ("FIX" | "CHECK", Some(index)) if is_ordered(index) => self.outdate(index, block),
            ("FIX" | "CHECK", Some(index)) => self.entries[index].rewrite(block, &spec.text),
            ("FAULT" | "DROP", Some(index)) if is_ordered(index) => self.withdraw(index, pending),
            ("FAULT", Some(index)) => return self.entries[index].blame_the_app(&block.text),
            ("DROP", Some(index)) if self.entries[index].can_be_dropped() => {
                let Check { requirement, title, .. } = &self.entries[index].check;
                self.notes.push(format!("The model withdrew its check of {requirement}, \"{title}\": {}", block.text));
                self.withdraw(index, pending);
            }
            ("CASES", _) if requirements.len() == 1 => return self.list_cases(requirements[0], block, pending),
            ("CHECK", None) if !requirements.is_empty() => {
                for requirement in requirements {
                    pending.unchecked.retain(|id| *id != requirement.id);
                    self.add(requirement, block, description);
                }
            }
            ("SKIP", _) if !requirements.is_empty() => {
                pending.unchecked.retain(|id| !block.names(id));
                self.skipped
                    .extend(requirements.iter().map(|requirement| (requirement.id.clone(), block.text.clone())));
            }
            _ => return false,
        }
        true
    }

    fn withdraw(&mut self, index: usize, pending: &mut Pending) {
        let requirement = self.entries.remove(index).check.requirement;
        if self.unchecked().contains(&requirement) && !pending.unchecked.contains(&requirement) {
            pending.unchecked.push(requirement);
        }
    }

    fn add(&mut self, requirement: &Requirement, block: &Block, description: &AppDescription) {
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
            decision: None,
            clock: description.clock.clone(),
            about_access: block.names("access"),
            from_hunt: false,
            cases: Cases { tried: block.case_letters(), ..Cases::default() },
            marks: Marks::default(),
        };
        let mut entry = Entry::new(check);
        entry.rewrite(block, "");
        let is_same =
            |other: &Entry| other.check.requirement == requirement.id && other.check.steps == entry.check.steps;
        match self.entries.iter().position(is_same).filter(|_| !entry.needs_model()) {
            Some(index) => self.entries[index].check.cases.tried.extend(block.case_letters()),
            None => {
                self.last_number += 1;
                self.entries.push(entry);
            }
        }
    }
}
