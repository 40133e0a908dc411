//! The available skills, and which of them match a request.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use rust_embed::Embed;
use vibeproof_source::Files;

use crate::skill::{MAX_BYTES, terms};
use crate::{Skill, SkillError};

/// The most skills that one prompt carries.
const MAX_MATCHES: usize = 4;
const BACKEND: &str = "backend";

#[derive(Embed)]
#[folder = "skills"]
struct Builtin;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skills(BTreeMap<String, Skill>);

impl Skills {
    pub fn builtin() -> Self {
        let parse = |file: &str| {
            let text = Builtin::get(file).expect("a listed file is embedded").data;
            Skill::parse(file.trim_end_matches(".md"), file, &String::from_utf8_lossy(&text))
                .expect("built-in skills are tested")
        };
        Self(Builtin::iter().map(|file| parse(&file)).map(|skill| (skill.name.clone(), skill)).collect())
    }

    /// Adds each `NAME.md` and `NAME/SKILL.md` of a folder, if it exists. One with a built-in skill's name replaces it.
    pub fn with_folder(mut self, folder: &Path) -> Result<Self, SkillError> {
        if !folder.exists() {
            return Ok(self);
        }
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            let file = if path.is_dir() { path.join("SKILL.md") } else { path };
            let is_markdown = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
            if is_markdown && file.is_file() && !name.starts_with('.') && name != "readme" {
                let text = vibeproof_disk::read_text(&file, MAX_BYTES)?;
                let skill = Skill::parse(&name, &file.display().to_string(), &text)?;
                self.0.insert(name, skill);
            }
        }
        Ok(self)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Skill> {
        self.0.values()
    }

    /// The skills whose keywords the request has, by name, so that requests on one topic share a cached prefix.
    pub fn matching(&self, request: &str) -> Vec<Skill> {
        self.for_app(request, &Files::new())
    }

    /// Like [`Skills::matching`], with the skills for the packages that an existing app imports.
    pub fn for_app(&self, request: &str, files: &Files) -> Vec<Skill> {
        let request = terms(request);
        let imported = |package: &&String| {
            let mentions = [format!("from \"{package}\""), format!("from '{package}'")];
            crate::listing::own_scripts(files).any(|text| mentions.iter().any(|mention| text.contains(mention)))
        };
        let scored =
            self.iter().map(|skill| (skill.hits(&request) + skill.packages.iter().filter(imported).count(), skill));
        let mut found: Vec<_> = scored.filter(|(hits, _)| *hits > 0).collect();
        found.sort_by_key(|(hits, _)| Reverse(*hits));
        found.truncate(MAX_MATCHES);
        found.sort_by_key(|(_, skill)| &skill.name);
        found.into_iter().map(|(_, skill)| skill.clone()).collect()
    }

    /// Replaces the built-in skills that keywords matched by those that the planner named. It knows no others.
    pub fn choose(&self, skills: &mut Vec<Skill>, names: &[String]) {
        let is_offered = |skill: &Skill| skill.name != BACKEND && Builtin::get(&format!("{}.md", skill.name)).is_some();
        skills.retain(|skill| !is_offered(skill));
        let named = self.iter().filter(|skill| is_offered(skill) && names.contains(&skill.name));
        skills.extend(named.take(MAX_MATCHES).cloned());
        skills.sort_by(|one, other| one.name.cmp(&other.name));
    }

    /// Adds or removes the skill for a back end, where it is known whether the app has one and keywords need not guess.
    pub fn set_backend(&self, skills: &mut Vec<Skill>, has_backend: bool) {
        skills.retain(|skill| skill.name != BACKEND);
        skills.extend(self.0.get(BACKEND).filter(|_| has_backend).cloned());
        skills.sort_by(|one, other| one.name.cmp(&other.name));
    }
}
