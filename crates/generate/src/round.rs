//! The evaluator's evidence, and the prompt that asks for a better version.

use serde::{Deserialize, Serialize};
use vibeproof_model::{Part, Prompt};
use vibeproof_source::Files;
use vibeproof_spec::Step;

use crate::fault::{diagnosis, files_of, reproduction};
use crate::markup::{clipped, list, paragraphs, section, tagged};
use crate::{Brief, Fault, FeatureFiles};

const ROUNDS: &str = include_str!("../prompts/rounds.md");
const APPROACHES: [&str; 3] = ["first switch", "second switch", "third switch"];
/// Each costs as much as a hundred lines of code.
const MAX_SCREENSHOTS: usize = 3;
const OBSERVATION_BYTES: usize = 1_500;

/// A requirement or scenario that did not hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedCheck {
    /// Such as `FR-002`.
    pub id: String,
    pub requirement: String,
    /// The slug of its feature.
    #[serde(default)]
    pub feature: Option<String>,
    /// What the page did instead.
    pub observation: String,
    /// Up to and including the one that failed.
    pub steps: Vec<Step>,
    /// The page at that moment.
    pub screenshot: Option<Part>,
}

/// A design fault, and the view that shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SeenFault {
    pub description: String,
    pub steps: Vec<Step>,
    pub screenshot: Option<Part>,
}

impl SeenFault {
    fn render(&self) -> String {
        [self.description.clone()].into_iter().chain(reproduction(&self.steps)).collect::<Vec<_>>().join("\n")
    }
}

/// What a staged run works on, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    Function,
    Interaction,
    Design,
}

/// What the next round has to go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub failures: Vec<FailedCheck>,
    /// The probe's findings, warnings included.
    pub faults: Vec<Fault>,
    /// What the evaluator saw to be covered, cramped or otherwise broken, each with the steps to its view.
    #[serde(default)]
    pub design_faults: Vec<SeenFault>,
    /// Where points were lost on design and craft.
    pub remarks: Vec<String>,
    /// The app as it looks, for the remarks. Sent only if there are remarks, or the stage is design.
    pub screenshots: Vec<Part>,
    /// A line for each earlier round, oldest first, such as "Round 2: 64, FR-003 still fails; broke UI-001, so it was dropped".
    pub history: Vec<String>,
    /// Which change of approach this round makes, from 1. Zero for none.
    pub switch: usize,
    pub stage: Option<Focus>,
    /// The feature that this is about, while other calls mend the others.
    #[serde(skip)]
    pub feature: Option<FeatureFiles>,
}

impl FailedCheck {
    /// The failure in full.
    pub fn render(&self) -> String {
        let head =
            format!("{}: {}\nobserved: {}", self.id, self.requirement, clipped(&self.observation, OBSERVATION_BYTES));
        [head].into_iter().chain(reproduction(&self.steps)).collect::<Vec<_>>().join("\n")
    }
}

impl Round {
    pub fn add_design_fault(&mut self, description: String, steps: Vec<Step>, screenshot: Option<Part>) {
        self.design_faults.push(SeenFault { description, steps, screenshot });
    }

    fn pictures(&self) -> Vec<Part> {
        let about_looks = !self.remarks.is_empty() || self.stage == Some(Focus::Design);
        let looks = self
            .screenshots
            .iter()
            .filter(|_| about_looks)
            .take(2)
            .map(|image| ("The app as it looks now:".into(), image));
        let failing = self.failures.iter().filter_map(|failure| {
            Some((format!("The page when {} failed:", failure.id), failure.screenshot.as_ref()?))
        });
        let mut faulty: Vec<_> = self.design_faults.iter().filter_map(|fault| fault.screenshot.as_ref()).collect();
        faulty.dedup();
        faulty
            .into_iter()
            .map(|image| ("A view with a design fault:".into(), image))
            .chain(looks)
            .chain(failing)
            .take(MAX_SCREENSHOTS)
            .flat_map(|(caption, image): (String, _)| [Part::text(caption), image.clone()])
            .collect()
    }

    /// The sections of the rounds' prompt file that apply.
    fn instructions(&self) -> impl Iterator<Item = &'static str> {
        let stage = self.stage.map(|stage| match stage {
            Focus::Function => "function",
            Focus::Interaction => "interaction",
            Focus::Design => "design",
        });
        let names = [
            Some("always"),
            (!self.failures.is_empty()).then_some("failures"),
            (!self.design_faults.is_empty()).then_some("design faults"),
            (!self.remarks.is_empty()).then_some("remarks"),
            stage,
            self.switch.checked_sub(1).map(|index| APPROACHES[index % APPROACHES.len()]),
        ];
        names.into_iter().flatten().filter_map(|name| section(ROUNDS, name))
    }
}

impl Brief {
    /// Asks for the changes that make the failing checks hold.
    pub fn improve(&self, files: &Files, round: &Round) -> Prompt {
        let words = paragraphs(
            round.failures.iter().map(FailedCheck::render).chain(round.design_faults.iter().map(SeenFault::render)),
        );
        // A round that is dropped leaves the source as it was, so the next one reads it from the cache.
        let items = round.failures.len() + round.design_faults.len() + round.remarks.len() + round.faults.len();
        let mut material = vec![Part::cached(self.listing(files, &files_of(&round.faults), &words, items))];
        material.extend(list("history", &round.history).map(Part::text));
        material.extend(round.pictures());

        let mut task: Vec<_> = round.failures.iter().map(|failure| tagged("failure", &failure.render())).collect();
        task.extend(diagnosis(&round.faults, self.small));
        task.extend(round.design_faults.iter().map(|fault| tagged("design_fault", &fault.render())));
        task.extend(list("remarks", &round.remarks));
        task.extend(round.instructions().map(String::from));
        task.extend(round.feature.as_ref().map(|it| it.fill(section(ROUNDS, "one feature").unwrap_or_default())));
        task.push(self.answer_form());
        Prompt { topic: round.feature.as_ref().map(|it| it.feature.slug.clone()), ..self.prompt(material, task) }
    }
}
