//! The evaluator's prompts: rules, the spec, what the app shows and what is asked. Nothing else ever goes in.

use vibeproof_model::{Part, Prompt};
use vibeproof_spec::{BACKEND_STEP_GUIDE, STEP_GUIDE, steps_to_yaml};

use super::{AppDescription, Entry, ModelChecks, Pending, State};
use crate::budgeted_model::{as_data, spec_section};
use crate::pages::Pages;
use crate::{Edit, Mode, design};
use vibeproof_runner::Stop;
use vibeproof_runner::text::excerpt;

const WEB: &str = include_str!("../../prompts/web.md");
const API: &str = include_str!("../../prompts/api.md");
const REPLY: &str = include_str!("../../prompts/reply.md");
const REVIEW: &str = include_str!("../../prompts/review.md");
const EDIT: &str = include_str!("../../prompts/edit.md");

pub(crate) const RULES: [&str; 5] = [WEB, API, REPLY, REVIEW, design::RULES];

/// The pages at all the failures of one prompt share this many bytes.
const EVIDENCE_BYTES: usize = 22_000;
const FAILURE_SCREENSHOTS: usize = 2;

impl ModelChecks<'_> {
    pub(super) fn prompt(
        &self,
        description: &AppDescription,
        pending: &Pending,
        is_last: bool,
        was_unread: bool,
    ) -> Prompt {
        let doubted: Vec<&Entry> = self.entries.iter().filter(|entry| entry.needs_model()).collect();
        let writes = !pending.unchecked.is_empty();
        let mut user = vec![Part::cached(spec_section(self.spec))];
        let mut system = design::RULES.to_owned();
        if writes || !doubted.is_empty() {
            system = rules(description.mode);
            user.push(Part::text(description.shown(self.spec, self.runner.app(), writes)));
        }
        if pending.look.is_some() {
            user.extend(design::screenshot_parts(&description.screenshots));
        }

        let failures = doubted.iter().filter(|entry| matches!(entry.state, State::NeedsReview(_))).count();
        let mut pages = Pages::new(EVIDENCE_BYTES, failures + pending.requested_views.len(), &description.home);
        for (steps, view) in &pending.requested_views {
            user.push(Part::text(format!(
                "You asked what these steps lead to:\n{steps}{}",
                pages.show("that look", view)
            )));
        }
        let edit = self.edit.filter(|_| doubted.iter().any(|entry| entry.held_before_edit));
        user.extend(edit.map(|edit| Part::text(self.edit_section(edit))));
        if !doubted.is_empty() {
            user.push(Part::text("# Checks that came back"));
            let mut screenshots = 0..FAILURE_SCREENSHOTS;
            for entry in &doubted {
                user.push(Part::text(entry.came_back(&mut pages)));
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
        if writes {
            tasks.push(self.writing_task(pending));
        }
        if pending.look.is_some() {
            tasks.push(design::task(self.design.as_ref()));
        }
        if was_unread {
            tasks.push("Your last reply could not be used. Keep to the forms above, with the ids as given.".into());
        }
        if is_last && (writes || !doubted.is_empty()) {
            tasks.push("This is the last turn: a failure that you leave unsettled keeps the app from passing.".into());
        }
        user.push(Part::text(tasks.join("\n\n")));
        Prompt { system: vec![Part::cached(system)], user }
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
        let ids = pending.batch().join(", ");
        if !pending.fresh {
            return format!("Write the checks for {ids}. Work the spec's scenarios into them, where it has any.");
        }
        let of_model =
            self.entries.iter().map(|entry| (std::slice::from_ref(&entry.check.requirement), &entry.check.steps));
        let of_spec = self.spec.scenarios.iter().map(|scenario| (&scenario.covers[..], &scenario.steps));
        let known = of_model.chain(of_spec).filter(|(covers, _)| covers.iter().any(|id| pending.batch().contains(id)));
        let known: Vec<String> =
            known.map(|(covers, steps)| format!("{}:\n{}", covers.join(", "), steps_to_yaml(steps))).collect();
        format!(
            "These checks hold, but the app may have been fitted to them:\n{}\n\nWrite one new check for each of {ids}, \
             with other data and another order of actions.",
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

    fn came_back(&self, pages: &mut Pages) -> String {
        let (id, check) = (self.check.id(), &self.check);
        let mut text = format!("## {id}, for {}: {}\n", check.requirement, check.title);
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
                    text += &format!("- {step}{mark}\n");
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
