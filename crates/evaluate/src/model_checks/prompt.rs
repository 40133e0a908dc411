//! The evaluator's prompts: rules, the spec, what the app shows and what is asked. Nothing else ever goes in.

use vibeproof_model::{Part, Prompt};
use vibeproof_spec::{BACKEND_STEP_GUIDE, STEP_GUIDE, steps_to_yaml};

use super::{AppDescription, Entry, ModelChecks, Pending, State};
use crate::budgeted_model::{as_data, spec_section};
use crate::checks::CaseList;
use crate::pages::Pages;
use crate::{Edit, Mode, design};
use vibeproof_runner::text::{counted, excerpt};
use vibeproof_runner::{Cause, Stop};

const WEB: &str = include_str!("../../prompts/web.md");
const API: &str = include_str!("../../prompts/api.md");
const REPLY: &str = include_str!("../../prompts/reply.md");
const REVIEW: &str = include_str!("../../prompts/review.md");
const EDIT: &str = include_str!("../../prompts/edit.md");

pub(crate) const RULES: [&str; 5] = [WEB, API, REPLY, REVIEW, design::RULES];

/// The pages at all the failures of one prompt share this many bytes.
const EVIDENCE_BYTES: usize = 22_000;
/// And the answers to its LOOKs this many.
const LOOK_BYTES: usize = 24_000;
const UNTRIED_BYTES: usize = 6_000;
const FAILURE_SCREENSHOTS: usize = 2;

impl ModelChecks<'_> {
    pub(super) fn prompt(&self, description: &AppDescription, pending: &Pending, calls_left: u32) -> Prompt {
        let doubted: Vec<&Entry> = self.doubted(pending).collect();
        let writes = !pending.unchecked.is_empty() || !pending.untried.is_empty();
        // Whether a feature is missing, or only elsewhere, cannot be told from one page.
        let misses_a_target = |entry: &&Entry| matches!(&entry.state, State::NeedsReview(stops) if stops[0].cause == Cause::Target && !entry.check.proven);
        let mut user = vec![Part::cached(spec_section(self.spec))];
        let mut system = design::RULES.to_owned();
        if writes || !doubted.is_empty() {
            system = rules(description.mode);
            user.push(Part::text(description.shown(
                self.spec,
                self.runner.app(),
                writes || doubted.iter().any(misses_a_target),
            )));
        }
        if pending.look.is_some() {
            user.extend(design::screenshot_parts(&description.screenshots));
        }

        let failures = doubted.iter().filter(|entry| matches!(entry.state, State::NeedsReview(_))).count();
        let mut pages = Pages::new(LOOK_BYTES, pending.requested_views.len(), &description.home);
        for (look, number) in pending.requested_views.iter().zip(1..) {
            let page =
                if look.page.is_empty() { String::new() } else { pages.show(&format!("look {number}"), &look.page) };
            let (asked, shortfall) = (excerpt(&look.asked, 2_000), look.shortfall.as_deref().unwrap_or("It led to:"));
            user.push(Part::text(format!("# Look {number}, which you asked for\n{asked}\n{shortfall} {page}")));
        }
        let mut pages = Pages::new(EVIDENCE_BYTES, failures, &description.home);
        let edit = self.edit.filter(|_| doubted.iter().any(|entry| entry.held_before_edit));
        user.extend(edit.map(|edit| Part::text(self.edit_section(edit))));
        if !doubted.is_empty() {
            user.push(Part::text("# Checks that came back"));
            let mut screenshots = 0..FAILURE_SCREENSHOTS;
            for entry in &doubted {
                user.push(Part::text(entry.came_back(self.cases.get(&entry.check.requirement), &mut pages)));
                // Text cannot tell what a canvas shows.
                if let State::NeedsReview(stops) = &entry.state
                    && let Some(screenshot) = &stops[0].failure.screenshot
                    && stops[0].failure.snapshot.contains("canvas")
                    && screenshots.next().is_some()
                {
                    user.push(Part::png(screenshot.0.clone()));
                }
            }
        }

        let mut tasks = vec!["# Your task".to_owned()];
        if !doubted.is_empty() {
            let ids: Vec<String> = doubted.iter().map(|entry| entry.check.id()).collect();
            tasks.push(format!("{} came back. {}", ids.join(", "), REVIEW.trim_end()));
        }
        tasks.extend(edit.map(|_| EDIT.trim_end().to_owned()));
        if !pending.unchecked.is_empty() {
            tasks.push(self.writing_task(pending));
        }
        if !pending.untried.is_empty() {
            let lines: Vec<String> = pending.untried.iter().map(|untried| format!("- {untried}")).collect();
            tasks.push(format!(
                "No check has used these so far:\n{}\nFor each that a requirement covers, such as a second way to do \
                 what it says, write a CHECK of that requirement, with no letters. Pass over the rest. If that leaves \
                 nothing to write, answer NONE.",
                as_data(&excerpt(&lines.join("\n"), UNTRIED_BYTES))
            ));
        }
        if pending.look.is_some() {
            tasks.push(design::task(self.design.as_ref()));
        }
        if pending.idle_replies > 0 {
            tasks.push("Your last reply could not be used. Keep to the forms above, with the ids as given.".into());
        }
        if writes || !doubted.is_empty() {
            tasks.push(match calls_left - 1 {
                0 => {
                    "This is the last turn. A LOOK will not be answered, and a failure that you leave unsettled, or a \
                      new check that fails, leaves its requirement unproven."
                        .into()
                }
                left => format!("At most {} can follow this one.", counted(left as usize, "turn")),
            });
        }
        user.push(Part::text(tasks.join("\n\n")));
        Prompt { system: vec![Part::cached(system)], user, topic: pending.batch.as_ref().map(|it| it.topic.clone()) }
    }

    fn edit_section(&self, edit: &Edit) -> String {
        let changed: Vec<String> =
            self.changed_requirements().iter().map(|it| format!("{}: {}", it.id, it.text)).collect();
        format!(
            "# The app has just been edited\nThe user asked for this:\n{}\n\nBefore the edit, the spec was:\n{}\n\n\
             The requirements that are new or changed:\n{}",
            edit.request.trim(),
            spec_section(&edit.previous_spec),
            if changed.is_empty() { "None, so no check can be outdated.".into() } else { changed.join("\n") },
        )
    }

    fn writing_task(&self, pending: &Pending) -> String {
        let ids = pending.unchecked.join(", ");
        if !pending.fresh {
            let (listed, new): (Vec<_>, Vec<_>) =
                pending.unchecked.iter().partition(|id| !self.unwritten_cases(id).0.is_empty());
            let new: Vec<&str> = new.into_iter().map(String::as_str).collect();
            let listed: Vec<String> = listed.iter().map(|id| format!("{id}: {}", self.unwritten_cases(id))).collect();
            let tasks = [
                (!new.is_empty()).then(|| format!("Write the checks for {}, each after its CASES line. Work the spec's scenarios into them, where it has any.", new.join(", "))),
                (!listed.is_empty()).then(|| format!("You have listed these cases, and no check tries them yet. Write checks that do, under the same letters and with no new CASES line:\n{}", listed.join("\n"))),
            ];
            return tasks.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        }
        let of_model =
            self.entries.iter().map(|entry| (std::slice::from_ref(&entry.check.requirement), &entry.check.steps));
        let of_spec = self.spec.scenarios.iter().map(|scenario| (&scenario.covers[..], &scenario.steps));
        let known =
            of_model.chain(of_spec).filter(|(covers, _)| covers.iter().any(|id| pending.unchecked.contains(id)));
        let known: Vec<String> =
            known.map(|(covers, steps)| format!("{}:\n{}", covers.join(", "), steps_to_yaml(steps))).collect();
        format!(
            "These checks hold, but the app may have been fitted to them:\n{}\n\nWrite one new check for each of {ids}, \
             with other data and another order of actions, and with no CASES line or letters.",
            excerpt(&known.join("\n"), 9_000)
        )
    }
}

fn rules(mode: Mode) -> String {
    let rules = match mode {
        Mode::Api => API.replace("{steps}", BACKEND_STEP_GUIDE.lines().next().unwrap_or_default()),
        _ => WEB.replace("{steps}", STEP_GUIDE.trim_end()),
    };
    format!("{rules}\n{}", REPLY.trim_end())
}

impl Entry {
    /// What the model may do with the check.
    fn limits(&self) -> &'static str {
        match self.saved() {
            _ if self.awaits_ordered_rewrite() => {
                "The user has ruled that the edit outdates it. Answer OUTDATED, with no need to cite a requirement. If \
                 its expectations cannot be kept, DROP it and write a new CHECK of its requirement.\n"
            }
            Some(_) if self.held_before_edit => "It held before the edit, and cannot be dropped.\n",
            Some((saved, _)) if saved.proven => "It held on an earlier version, and cannot be dropped.\n",
            Some(_) => {
                "It found a fault in an earlier version, and cannot be dropped. Up to that failure, a FIX keeps its \
                 kinds of action, data and expectations, but for wording that was a guess.\n"
            }
            None if self.can_be_dropped() => "",
            None => "It has failed, so it cannot be dropped.\n",
        }
    }

    fn came_back(&self, cases: Option<&CaseList>, pages: &mut Pages) -> String {
        let (id, check) = (self.check.id(), &self.check);
        let mut text = format!("## {id}, for {}: {}\n", check.requirement, check.title);
        let tried = cases.iter().flat_map(|cases| &cases.0).filter(|case| check.cases.tried.contains(&case.letter));
        let tried = CaseList(tried.cloned().collect());
        if !tried.0.is_empty() {
            text += &format!("It tries {tried}\n");
        }
        text += self.limits();
        if check.from_hunt {
            text +=
                "It is about a defect that the spec does not name. Judge it by its title, as if the spec said so.\n";
        }
        if let Some(clock) = check.clock.as_ref().filter(|_| self.saved().is_some()) {
            text += &format!("It was written at {clock}.\n");
        }
        match &self.state {
            State::Rejected { written, why } => {
                text += &format!("{}\nSent back: {why}", excerpt(written, 4_000));
                if let Some((failed, stop)) = &self.failed {
                    let (steps, at) = (steps_to_yaml(&failed.steps), &stop.failure);
                    text += &format!(
                        "\nBefore that, it failed at step {}:\n{steps}{}",
                        at.step,
                        pages.show(&id, &at.snapshot)
                    );
                }
            }
            State::NeedsReview(stops) => {
                for (step, number) in check.steps.iter().zip(1..) {
                    let mark = if stops.iter().any(|stop| stop.failure.step == number) { "  # FAILED" } else { "" };
                    text += &format!("{}{mark}\n", check.marks.line(number - 1, step));
                }
                let message =
                    |Stop { failure, .. }: &Stop| format!("Step {}: {}", failure.step, excerpt(&failure.message, 500));
                text += &as_data(&stops.iter().map(message).collect::<Vec<_>>().join("\n"));
                let first = &stops[0].failure;
                text += &format!("\nAt step {}: {}", first.step, pages.show(&id, &first.snapshot));
            }
            _ => {}
        }
        text
    }
}
