//! Turns a person's own change to the source into a task.

use std::collections::BTreeMap;

use vibeproof_source::{Files, Retype};

use crate::apps::PACKAGE_FILES;
use crate::{EngineError, Result, Submitter, Task, Version, Written};

impl Submitter<'_> {
    pub(super) async fn written(
        self,
        shown: &Version,
        texts: BTreeMap<String, Option<String>>,
        retype: Option<Retype>,
    ) -> Result<Task> {
        let before = self.apps.files(&shown.body.files).await?;
        let mut after = before.clone();
        for (path, text) in texts {
            let path = Files::safe_path(&path).map_err(EngineError::input)?;
            if PACKAGE_FILES.contains(&path.as_str()) {
                return Err(EngineError::input(format!("{path} chooses packages, so it changes only by an import")));
            }
            match text {
                Some(text) => after.insert(&path, text).map_err(EngineError::input)?,
                None => drop(after.remove(&path)),
            }
        }
        if let Some(retype) = &retype {
            after = retype.apply(&after).map_err(EngineError::input)?;
        }
        let changed = after.iter().filter(|(path, content)| before.get(path) != Some(content));
        let files = self.apps.store_files(&shown.head.app, changed).await?;
        let removed: Vec<String> = before.paths().filter(|path| !after.contains(path)).map(Into::into).collect();
        let paths: Vec<&str> = files.keys().chain(&removed).map(String::as_str).collect();
        let instruction = match &retype {
            _ if paths.is_empty() => return Err(EngineError::input("the files are as they were")),
            Some(Retype { old, new, .. }) => format!("Retyped \"{old}\" as \"{new}\""),
            None => format!("Edited {}", paths.join(", ")),
        };
        let written = Written { files, removed, retyped: retype.filter(|retype| !retype.is_left_in(&after)) };
        Ok(Task::Edit { instruction, element: None, error: None, written: Some(Box::new(written)) })
    }
}
