//! The prompts that write and revise a spec, and the reading of their replies.

use vibeproof_model::{Part, Prompt};
use vibeproof_source::Files;
use vibeproof_spec::{ParseError, Spec};

use crate::markup::{list, paragraphs};
use crate::request_map::take_request_map;
use crate::{Brief, Change, RequestItem};

const PLANNER: &str = include_str!("../prompts/planner.md");
const SKILLS_TASK: &str = include_str!("../prompts/tasks/skills.md");
const RELATED: &str = "Related:";
const REMOVED: &str = "Removed:";
const SKILLS: &str = "Skills:";
const MAX_RELATED: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Its `text` is the Markdown, without what the model wrote around it.
    pub spec: Spec,
    /// Paths of other apps that the same person may want, such as `games/snake`.
    pub related: Vec<String>,
    /// The ids of the requirements that a revision takes out.
    pub removed: Vec<String>,
    /// As the planner wrote it, unchecked. Empty if the reply has none.
    pub request_map: Vec<RequestItem>,
    /// The names of the skills that the planner chose. None if it has no such line.
    pub skills: Option<Vec<String>>,
    /// It is a revision that left requirements out, which `spec` has as they were.
    pub is_partial: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("the planner's reply has no spec with requirements such as `- FR-001: …`")]
    NoSpec,
    #[error("the planner's spec cannot be read: {0}")]
    Malformed(#[from] ParseError),
}

impl Brief {
    /// A small model is not taught to write a back end, so its apps are planned without one.
    fn planner_rules(&self) -> String {
        let people = match self.small {
            true => include_str!("../prompts/small/planner-people.md"),
            false => include_str!("../prompts/planner-people.md"),
        };
        let size = match self.small {
            true => include_str!("../prompts/small/planner-size.md"),
            false => include_str!("../prompts/planner-size.md"),
        };
        PLANNER.trim().replace("{people}", people.trim()).replace("{size}", size.trim())
    }

    /// Asks for a spec for the request. Read the reply with [`read_plan`].
    pub fn plan(&self) -> Prompt {
        let mut user = self.pictures();
        user.push(Part::text(paragraphs([&self.goal(), include_str!("../prompts/tasks/plan.md"), SKILLS_TASK])));
        Prompt::of(vec![Part::cached(self.planner_rules())], user)
    }

    /// Asks for what a change does to the brief's spec. Read the reply with [`read_revision`].
    pub fn revise_spec(&self, change: &Change) -> Prompt {
        // No source: the evaluator reads the spec, and must learn nothing of the code from it.
        let map: Vec<_> = self.request_map.iter().map(ToString::to_string).collect();
        let task = [self.goal()]
            .into_iter()
            .chain(list("request_map", &map))
            .chain(change.render(&Files::new()))
            .chain([include_str!("../prompts/tasks/revise.md").into(), SKILLS_TASK.into()]);
        let mut user = self.pictures();
        user.push(Part::text(paragraphs(task)));
        Prompt::of(vec![Part::cached(self.planner_rules())], user)
    }
}

/// Takes the spec, the request map and the related paths out of a planner's reply.
pub fn read_plan(reply: &str) -> Result<Plan, PlanError> {
    read(reply, None)
}

/// Like [`read_plan`], for a reply that may give only what changes of `old`. None if it says that the user only asked a
/// question.
pub fn read_revision(reply: &str, old: &Spec) -> Result<Option<Plan>, PlanError> {
    let word = without_thinking(reply).trim_matches(|letter: char| !letter.is_alphanumeric());
    (!word.eq_ignore_ascii_case("question")).then(|| read(reply, Some(old))).transpose()
}

fn without_thinking(reply: &str) -> &str {
    reply.rsplit("</think>").next().unwrap_or(reply).trim_start_matches('\u{feff}')
}

fn read(reply: &str, old: Option<&Spec>) -> Result<Plan, PlanError> {
    let mut lines: Vec<_> = without_thinking(reply).lines().collect();
    let has_label = |line: &str, label: &str| line.trim_start_matches(['*', '#', '`', ' ']).starts_with(label);
    let is_footer = |line: &str| [RELATED, REMOVED, SKILLS].iter().any(|label| has_label(line, label));
    let request_map = take_request_map(&mut lines, is_footer);
    let start =
        lines.iter().position(|line| line.starts_with("# ") || line.starts_with("## ")).ok_or(PlanError::NoSpec)?;
    let is_fence = |line: &&str| line.starts_with("```");
    let wrapped = lines[..start].iter().filter(|line| is_fence(line)).count() % 2 == 1;
    let closing = lines.iter().rposition(is_fence).filter(|&at| wrapped && at > start);
    let line_with = |label| lines.iter().rposition(|line| has_label(line, label)).filter(|&at| at > start);
    let (related_at, removed_at, skills_at) = (line_with(RELATED), line_with(REMOVED), line_with(SKILLS));
    let end = [closing, related_at, removed_at, skills_at].into_iter().flatten().min().unwrap_or(lines.len());
    let words = |at: usize| lines[at].split([',', ' ', ';', ':']).map(|word| word.trim_matches(['`', '*', '.']));
    let ids = removed_at.into_iter().flat_map(words).filter(|word| word.contains(char::is_numeric));
    let removed: Vec<_> = ids.map(str::to_uppercase).collect();
    let skills = skills_at.map(|at| words(at).filter(|word| !word.is_empty()).skip(1).map(str::to_lowercase).collect());

    let body: Vec<_> = lines[start..end].iter().copied().filter(|line| line.trim() != "</spec>").collect();
    let text = body.join("\n").trim_end().to_owned() + "\n";
    let (spec, is_partial) = match old {
        Some(old) => old.parse_revision(&text, &removed)?,
        None => (Spec::parse(&text)?, false),
    };
    if spec.requirements.is_empty() {
        return Err(PlanError::NoSpec);
    }
    let related = related_at.map(|at| paths_in(&lines[at..].join(" "))).unwrap_or_default();
    Ok(Plan { spec, related, removed, request_map, skills, is_partial })
}

/// Only plain `category/name` paths, since each becomes a link.
fn paths_in(text: &str) -> Vec<String> {
    let is_slug = |part: &str| {
        (1..=40).contains(&part.len()) && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    let mut paths: Vec<String> = Vec::new();
    for word in text.split([',', ' ']).map(|word| word.trim_matches(['`', '*', '.'])) {
        if word.split_once('/').is_some_and(|(category, name)| is_slug(category) && is_slug(name))
            && paths.iter().all(|path| path != word)
        {
            paths.push(word.into());
        }
    }
    paths.truncate(MAX_RELATED);
    paths
}
