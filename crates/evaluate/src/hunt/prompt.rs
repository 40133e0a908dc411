//! The hunt's prompts. Each is a fresh turn, so it holds all that the hunt has tried so far.

use vibeproof_model::{Part, Prompt};
use vibeproof_probe::SeenLines;
use vibeproof_runner::Stop;
use vibeproof_runner::text::excerpt;
use vibeproof_spec::{STEP_GUIDE, Step};

use super::attempt::{Attempt, State};
use super::{FULLEST, Hunt, MAX_TRIES_PER_CALL};
use crate::budgeted_model::{as_data, spec_section};
use crate::pages::Pages;

const RULES: &str = include_str!("../../prompts/hunt.md");
const REVIEW: &str = include_str!("../../prompts/hunt-review.md");
const FIX: &str = "FIX T3: what was wrong with the try, if the suspicion still stands\n- all of its own steps, corrected\n\n\
    If a preparation is at fault, write it anew under its name, and the tries that it stopped run again.";

/// The pages of one prompt's failures and looks share this many bytes.
const EVIDENCE_BYTES: usize = 36_000;
/// Of the page at the end of a try that held. It may show a defect that the try did not expect.
const HELD_BYTES: usize = 600;
const FULLEST_BYTES: usize = 5_000;
const MAX_PICTURES: usize = 3;

fn lines(steps: &[Step]) -> String {
    steps.iter().map(|step| format!("- {step}\n")).collect()
}

impl Hunt<'_> {
    pub(super) fn prompt(&self, is_last: bool) -> Prompt {
        let mut user = vec![Part::cached(self.subject())];
        if self.attempts.is_empty() {
            let first =
                self.brief.description.screenshots.iter().take(1).map(|it| (it.caption.as_str(), &it.screenshot));
            let fullest =
                self.fullest.iter().filter_map(|it| Some(("after that preparation", it.screenshot.as_ref()?)));
            for (caption, screenshot) in first.chain(fullest) {
                user.extend([Part::text(format!("Screenshot: {caption}")), Part::png(screenshot.0.clone())]);
            }
        } else {
            user.extend(self.history(is_last));
        }
        user.push(Part::text(self.task(is_last)));
        Prompt::of(vec![Part::cached(RULES.replace("{steps}", STEP_GUIDE.trim_end()))], user)
    }

    /// What is the same in every call.
    fn subject(&self) -> String {
        let brief = &self.brief;
        let mut sections = vec![match brief.request.trim() {
            "" => "Nobody has said what the app is for. Judge it by what its own pages promise.".into(),
            request => format!("<request>\n{request}\n</request>"),
        }];
        if !brief.spec.requirements.is_empty() {
            sections.push(spec_section(brief.spec));
        }
        sections.push(brief.description.shown(brief.spec, self.runner.app(), true));
        if let Some(fullest) = &self.fullest {
            let (steps, page) = (lines(&fullest.steps), as_data(&excerpt(&fullest.page, FULLEST_BYTES)));
            sections.push(format!("# The app in use\nThe preparation `{FULLEST}` is ready:\n{steps}{page}"));
        }
        if !brief.held.is_empty() {
            let titles: Vec<_> = brief.held.iter().map(|check| format!("- {}", check.title)).collect();
            sections.push(format!("# What checks have shown already\nTry none of it again.\n{}", titles.join("\n")));
        }
        if !brief.untried.is_empty() {
            let untried: Vec<_> = brief.untried.iter().map(|untried| format!("- {untried}")).collect();
            sections.push(format!("# What no check has used\n{}", as_data(&untried.join("\n"))));
        }
        sections.join("\n\n")
    }

    fn history(&self, is_last: bool) -> Vec<Part> {
        let is_evidence =
            |it: &&Attempt| it.awaits_second_look() || it.is_news && matches!(it.state, State::Looked(..));
        let evidence = || self.attempts.iter().filter(is_evidence).filter(|it| !is_last || it.awaits_second_look());
        let known = format!("{}\n{}", self.brief.description.home, self.brief.description.views.join("\n"));
        let mut seen = SeenLines::default();
        seen.learn(&known);

        let own = self.preparations.0.iter().filter(|(name, _)| *name != FULLEST);
        let mut text: String = own.map(|(name, steps)| format!("PREPARE {name}:\n{}\n", lines(steps))).collect();
        for attempt in self.attempts.iter().filter(|it| !is_evidence(it)) {
            let outcome = match &attempt.state {
                State::Held(page) if attempt.is_news && !is_last => {
                    let new = excerpt(&seen.abridge(page), HELD_BYTES);
                    seen.learn(&new);
                    format!("held, and ended on:\n{}", as_data(&new))
                }
                State::Held(_) => "held".into(),
                State::Defect { message, .. } => format!("a defect: {message}"),
                State::Dropped(why) => format!("dropped: {why}"),
                State::Unusable(why) => format!("not run to its end: {}", excerpt(why, 400)),
                State::NeedsWrites => "not run, as it would change data on the app's server".into(),
                State::Looked(..) | State::Unrun | State::Failed(_) => continue,
            };
            text += &format!("{} \"{}\": {outcome}\n", attempt.id(), attempt.title);
        }
        let mut parts = vec![Part::text(format!("# The hunt so far\n{text}{}", self.remarks.join("\n")))];

        let mut pages = Pages::new(EVIDENCE_BYTES, evidence().count(), &known);
        let mut pictures = 0..MAX_PICTURES;
        for attempt in evidence() {
            let (text, picture) = match &attempt.state {
                State::Failed(stops) => {
                    let first = &stops[0].failure;
                    // Text cannot tell what a canvas shows.
                    let picture = first.screenshot.as_ref().filter(|_| first.snapshot.contains("canvas"));
                    (attempt.failure(stops, &mut pages), picture)
                }
                State::Looked(page, picture) => {
                    let (steps, page) = (lines(&attempt.own_steps), pages.show(&attempt.id(), page));
                    (format!("{}{steps}It led to: {page}", attempt.heading()), picture.as_ref())
                }
                _ => continue,
            };
            parts.push(Part::text(text));
            parts.extend(picture.map(|picture| match pictures.next() {
                Some(_) => Part::png(picture.0.clone()),
                None => Part::text("There is no room for its picture."),
            }));
        }
        parts
    }

    fn task(&self, is_last: bool) -> String {
        let mut tasks = vec!["# Your task".to_owned()];
        let failed: Vec<_> = self.attempts.iter().filter(|it| it.awaits_second_look()).map(Attempt::id).collect();
        if !failed.is_empty() {
            let fix = if is_last { "" } else { FIX };
            tasks.push(format!("{} failed twice. {REVIEW}{fix}", failed.join(", ")).trim_end().into());
            if !self.brief.spec.requirements.is_empty() {
                tasks.push("Give a defect the id of the requirement nearest to it: `DEFECT T1 (FR-002): …`.".into());
            }
        }
        let most = if self.brief.held.is_empty() { MAX_TRIES_PER_CALL } else { MAX_TRIES_PER_CALL / 2 };
        tasks.push(match (is_last, self.attempts.is_empty()) {
            (true, _) => "This is the last turn. Answer every one of them, and write no new try.".into(),
            (false, true) => format!("Write up to {most} tries, the likeliest and gravest first."),
            (false, false) => format!(
                "Then write up to {} new tries, for what these pages make you suspect, for the like of each defect \
                 elsewhere, and for what is still untried. If nothing is left that is worth one, write none.",
                most * 2 / 3
            ),
        });
        tasks.join("\n\n")
    }
}

impl Attempt {
    fn heading(&self) -> String {
        let preparation = self.preparation.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        format!("## {}{preparation}: {}\n", self.id(), self.title)
    }

    fn failure(&self, stops: &[Stop], pages: &mut Pages) -> String {
        let first = &stops[0].failure;
        let mut text = self.heading();
        if self.failed_in_preparation() {
            text += "It failed in its preparation:\n";
        }
        let shown = if self.failed_in_preparation() { 0..first.step } else { self.prepared()..self.steps.len() };
        for (step, number) in self.steps[shown.clone()].iter().zip(shown.start + 1..) {
            let mark = if stops.iter().any(|stop| stop.failure.step == number) { "  # FAILED" } else { "" };
            text += &format!("- {step}{mark}\n");
        }
        let messages: Vec<_> = stops.iter().map(|stop| excerpt(&stop.failure.message, 400)).collect();
        let page = pages.show(&self.id(), &first.snapshot);
        format!(
            "{text}{}\nThe page at the first failure, which is the one to judge: {page}",
            as_data(&messages.join("\n"))
        )
    }
}
