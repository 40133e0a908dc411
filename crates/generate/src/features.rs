//! The prompts of a large app: a foundation first, and then each feature in files of its own.

use vibeproof_model::{Part, Prompt};
use vibeproof_source::{Draft, Files, Repair};
use vibeproof_spec::{Feature, Spec};

use crate::fault::diagnosis;
use crate::listing::{SOURCE, block};
use crate::markup::{list, paragraphs, section, tagged};
use crate::{Brief, Fault};

const TASKS: &str = include_str!("../prompts/features.md");
const MIGRATIONS: &str = "supabase/migrations/";
const SEED: &str = "supabase/seed.sql";

/// The files that only one feature's calls may write.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureFiles {
    pub feature: Feature,
    /// The start of its migration's path, up to the end of the number. None in an app with no back end.
    migration: Option<String>,
}

impl FeatureFiles {
    /// For each feature of the spec. Their migrations sort after those in `files`, in the order of the features.
    pub fn of(spec: &Spec, files: &Files) -> Vec<Self> {
        let last = files.paths().filter_map(|path| path.strip_prefix(MIGRATIONS)).max();
        let digits = last.map(|name| name.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default());
        let of = |(feature, place): (&Feature, u64)| {
            let numbered = |digits: &str| {
                let number = digits.parse().unwrap_or(0_u64).saturating_add(place);
                format!("{MIGRATIONS}{number:0width$}_", width = digits.len())
            };
            Self { feature: feature.clone(), migration: digits.map(numbered) }
        };
        spec.features.iter().zip(1..).map(of).collect()
    }

    pub fn folder(&self) -> String {
        Self::folder_of(&self.feature)
    }

    pub fn folder_of(feature: &Feature) -> String {
        format!("features/{}/", feature.slug)
    }

    pub fn owns(&self, path: &str) -> bool {
        path.starts_with(&self.folder()) || self.migration.as_ref().is_some_and(|start| path.starts_with(start))
    }

    /// Gives `files` this feature as `from` has it.
    pub fn copy(&self, from: &Files, files: &mut Files) {
        let own: Vec<String> = files.paths().filter(|path| self.owns(path)).map(Into::into).collect();
        own.iter().for_each(|path| drop(files.remove(path)));
        for (path, content) in from.iter().filter(|(path, _)| self.owns(path)) {
            files.insert(path, content.clone()).expect("the path was accepted before");
        }
    }

    /// The draft's own files over `others`. What it did to any other file of `base` is undone.
    pub fn lay_over(&self, mut draft: Draft, base: &Files, others: &Files) -> Draft {
        for (path, _) in draft.files.iter().filter(|(path, now)| !self.owns(path) && base.get(path) != Some(now)) {
            let message = format!("left alone, since it is not a file of the feature {}", self.feature.name);
            draft.repairs.push(Repair::new("other-feature", path, 1, message));
        }
        draft.diagnostics.retain(|fault| fault.file.as_deref().is_none_or(|path| self.owns(path)));
        let mut files = others.clone();
        self.copy(&draft.files, &mut files);
        Draft { files, ..draft }
    }

    pub(crate) fn fill(&self, template: &str) -> String {
        let start = self.migration.clone().unwrap_or_else(|| format!("{MIGRATIONS}0001_"));
        let text = template.replace("{migration}", &format!("{start}{}.sql", self.feature.slug.replace('-', "_")));
        let text = text.replace("{folder}", &self.folder()).replace("{ids}", &self.feature.requirements.join(", "));
        text.replace("{name}", &self.feature.name)
    }
}

fn task(name: &str) -> &'static str {
    section(TASKS, name).expect("the sections are tested")
}

fn source(files: &Files, is_shown: impl Fn(&str) -> bool) -> String {
    let shown = files.texts().filter(|(path, _)| is_shown(path) && !path.ends_with(".svg"));
    tagged(SOURCE, &paragraphs(shown.map(|(path, text)| block(path, text))))
}

impl Brief {
    /// Asks for what all of the features share, and a placeholder for each.
    pub fn foundation(&self, spec: &Spec) -> Prompt {
        let line = |files: &FeatureFiles| files.fill("{name} ({ids}): {folder}index.tsx");
        let features = list("features", &FeatureFiles::of(spec, &Files::new()).iter().map(line).collect::<Vec<_>>());
        let data = task(if spec.access.is_some() { "foundation with a back end" } else { "foundation in a browser" });
        let tasks = features.into_iter().chain([task("foundation").replace("{data}", data)]);
        self.prompt(self.pictures(), tasks).about("foundation")
    }

    /// Asks for one feature. Up to its task, the prompt is the same for all.
    pub fn feature(&self, foundation: &Files, feature: &FeatureFiles) -> Prompt {
        self.on_foundation(foundation, feature, Vec::new())
    }

    /// Asks for the faults in the feature's own files of `written` to be fixed.
    pub fn fix_feature(&self, foundation: &Files, feature: &FeatureFiles, written: &Files, faults: &[Fault]) -> Prompt {
        let mut tasks = vec![task("written").into(), source(written, |path| feature.owns(path))];
        tasks.extend(diagnosis(faults, false));
        tasks.extend([include_str!("../prompts/tasks/fix.md").into(), self.answer_form()]);
        self.on_foundation(foundation, feature, tasks)
    }

    fn on_foundation(&self, foundation: &Files, feature: &FeatureFiles, more: Vec<String>) -> Prompt {
        let mut material = self.pictures();
        material.push(Part::cached(source(foundation, |path| path != SEED)));
        let tasks = [Some("feature"), feature.migration.as_ref().map(|_| "feature with a back end")];
        let tasks = tasks.into_iter().flatten().map(|name| feature.fill(task(name)));
        self.prompt(material, tasks.chain(more)).about(&feature.feature.slug)
    }
}
