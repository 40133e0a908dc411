//! The comments `# cause` and `# effect`, with which a check says that some steps bring about what others expect.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use vibeproof_spec::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Cause,
    Effect,
}

/// By the index of the step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Marks(Vec<(usize, Mark)>);

impl Marks {
    /// Reads them from the YAML that `steps` were parsed from.
    pub(crate) fn parse(written: &str, steps: &[Step]) -> Self {
        static COMMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?i)\s#\s*(cause|effect)\b[^"'}\]]*$"#).expect("a valid pattern"));
        let (mut marks, mut items) = (BTreeMap::new(), 0_usize);
        for line in written.lines() {
            items += usize::from(line.starts_with("- "));
            if let (Some(found), Some(index)) = (COMMENT.captures(line), items.checked_sub(1)) {
                marks.insert(index, if found[1].eq_ignore_ascii_case("cause") { Mark::Cause } else { Mark::Effect });
            }
        }
        if items == steps.len() { Self(marks.into_iter().collect()) } else { Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of(&self, index: usize) -> Option<Mark> {
        self.0.iter().find(|(marked, _)| *marked == index).map(|(_, mark)| *mark)
    }

    /// The step at that index as a line of YAML, with its comment.
    pub(crate) fn line(&self, index: usize, step: &Step) -> String {
        match self.of(index) {
            Some(Mark::Cause) => format!("- {step}  # cause"),
            Some(Mark::Effect) => format!("- {step}  # effect"),
            None => format!("- {step}"),
        }
    }
}
