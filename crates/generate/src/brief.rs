//! What a model is told of an app, in the order that lets the most of it be cached.

use serde::{Deserialize, Serialize};
use vibeproof_model::{Part, Prompt};

use crate::markup::{list, paragraphs, tagged};
use crate::{Coverage, Fault, PictureFile, RequestItem, Skill};

/// The five layers. They are the same bytes in every prompt that asks for code.
const LAYERS: [&str; 5] = [
    include_str!("../prompts/system/identity.md"),
    include_str!("../prompts/system/knowledge.md"),
    include_str!("../prompts/system/examples.md"),
    include_str!("../prompts/system/constraints.md"),
    include_str!("../prompts/system/tools.md"),
];

/// The app that is wanted. Each method gives the prompt for one job on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    /// A path such as `games/tetris`, or the user's own words.
    pub request: String,
    /// The change that the run was started for. The files that it names are in each of the run's prompts.
    #[serde(default)]
    pub instruction: String,
    /// The requirements that the task adds, rewords or removes. They choose the files that a large app shows.
    #[serde(default)]
    pub changed: Vec<String>,
    /// Those of the features that the task is about.
    #[serde(default)]
    pub folders: Vec<String>,
    /// Markdown.
    pub spec: Option<String>,
    /// What `spec` does about each thing that was asked for.
    #[serde(default)]
    pub request_map: Vec<RequestItem>,
    pub skills: Vec<Skill>,
    /// Lines from the memory: for the request when generating, and for the faults when fixing.
    pub notes: Vec<String>,
    /// Pictures that the user gave with the request.
    pub images: Vec<Part>,
    /// The user's pictures that the app can import.
    #[serde(default)]
    pub picture_files: Vec<PictureFile>,
    /// Packages outside the catalogue that the user has allowed.
    pub packages: Vec<String>,
    /// A small model gets short instructions and answers with whole files.
    pub small: bool,
}

impl Brief {
    pub fn new(request: impl Into<String>, skills: Vec<Skill>) -> Self {
        Self { request: request.into(), skills, ..Self::default() }
    }

    /// Asks for the whole app.
    pub fn generate(&self) -> Prompt {
        self.regenerate(&[])
    }

    /// Asks for the whole app afresh, after a version whose `faults` could not be fixed.
    pub fn regenerate(&self, faults: &[Fault]) -> Prompt {
        let warnings: Vec<_> = faults.iter().take(Fault::MAX_SHOWN).map(Fault::to_string).collect();
        let warning =
            list("faults", &warnings).map(|list| paragraphs([include_str!("../prompts/tasks/regenerate.md"), &list]));
        let task = if self.small {
            include_str!("../prompts/small/generate.md")
        } else {
            include_str!("../prompts/tasks/generate.md")
        };
        self.prompt(self.pictures(), warning.into_iter().chain([task.into()]))
    }

    /// The request and the spec.
    pub(crate) fn goal(&self) -> String {
        let spec = self.spec.iter().map(|spec| tagged("spec", spec));
        paragraphs([tagged("request", &self.request)].into_iter().chain(spec))
    }

    /// What the app must not pretend to do.
    fn not_built(&self) -> Option<String> {
        let items = self.request_map.iter().filter(|item| matches!(item.coverage, Coverage::NotBuilt { .. }));
        let listed = list("not_built", &items.map(ToString::to_string).collect::<Vec<_>>())?;
        Some(paragraphs([include_str!("../prompts/tasks/not-built.md"), &listed]))
    }

    /// From stable to changing: the rules, the skills, the goal, `material`, the notes, and the `task`.
    pub(crate) fn prompt(&self, material: Vec<Part>, task: impl IntoIterator<Item = String>) -> Prompt {
        let rules =
            if self.small { include_str!("../prompts/small/system.md").trim().into() } else { paragraphs(LAYERS) };
        let mut system = vec![Part::cached(rules)];
        // A small model does better with plain React than with a library that it has only just been told of.
        let skills: Vec<_> =
            self.skills.iter().filter(|_| !self.small).map(|skill| tagged("skill", &skill.text)).collect();
        if !skills.is_empty() {
            system.push(Part::cached(paragraphs(skills)));
        }

        let goal = paragraphs([self.goal()].into_iter().chain(self.not_built()));
        let mut user = vec![Part::Text { text: goal, cache_mark: self.spec.is_some() }];
        user.extend(material);
        let packages = (!self.packages.is_empty())
            .then(|| format!("These packages are installed too: {}.", self.packages.join(", ")));
        let notes =
            list("notes", &self.notes).map(|notes| format!("{}{notes}", include_str!("../prompts/tasks/notes.md")));
        user.push(Part::text(paragraphs(packages.into_iter().chain(notes).chain(task))));
        Prompt::of(system, user)
    }

    /// How a change is to be written down.
    pub(crate) fn answer_form(&self) -> String {
        if self.small { include_str!("../prompts/small/answer.md") } else { include_str!("../prompts/tasks/answer.md") }
            .into()
    }
}
