//! Controls that a finger cannot use. `page/unreachable.js` finds them.

use serde::Deserialize;
use serde_json::json;
use vibeproof_browser::{Page, PageTarget, StepError};
use vibeproof_runner::AppPage;
use vibeproof_spec::Step;

use crate::explorer::FRAMES_FOR;
use crate::survey::call;
use crate::{Control, ControlKind};

const NAMED_CONTROLS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Problem {
    NeedsHover,
    BeyondSide,
    BeyondEnd,
    Covered,
}

#[derive(Clone, Debug, Deserialize)]
struct NamedControl {
    kind: ControlKind,
    label: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Unreachable {
    /// The same for the controls of like rows.
    pub family: String,
    problem: Problem,
    /// The opening tag of what hides, clips or covers them.
    cause: String,
    controls: Vec<NamedControl>,
}

/// The page must be that of a phone.
pub async fn find(page: &mut Page) -> Result<Vec<Unreachable>, StepError> {
    call(page, "findUnreachable", json!([])).await
}

impl Unreachable {
    /// Whether [`Self::last_steps`] changes the page.
    pub fn needs_a_tap(&self) -> bool {
        self.problem == Problem::NeedsHover
    }

    /// The steps that show it on the page where it was just found. None if a tap on the row gives a way in.
    pub async fn last_steps(&self, page: &mut AppPage) -> Result<Option<Vec<Step>>, StepError> {
        let target: Option<PageTarget> = call(page, "prepareTap", json!([self.family])).await?;
        let Some(tap) = target.map(|target| Step::Click(target.into())) else { return Ok(Some(Vec::new())) };
        if !self.needs_a_tap() {
            return Ok(Some(vec![tap]));
        }
        match page.run_all(&[tap, Step::Wait(FRAMES_FOR * 2)]).await {
            Ok(()) | Err(StepError::Target { .. }) => {}
            Err(error) => return Err(error),
        }
        let has_access: bool = call(page, "tapGaveAccess", json!([self.family])).await?;
        Ok((!has_access).then(Vec::new))
    }

    pub fn message(&self) -> String {
        let mut names: Vec<String> = Vec::new();
        for NamedControl { kind, label } in self.controls.iter().cloned() {
            let name = Control { kind, label, ..Control::default() }.describe();
            if !names.contains(&name) && names.len() < NAMED_CONTROLS {
                names.push(name);
            }
        }
        let (names, cause) = (names.join(" or "), &self.cause);
        let why = match self.problem {
            Problem::NeedsHover => format!("{cause} shows only under a mouse, and a tap on its row does not show it"),
            Problem::BeyondSide => format!("it lies beyond the side of {cause}, where a finger cannot scroll"),
            Problem::BeyondEnd => format!("it lies above or below what shows of {cause}, where a finger cannot scroll"),
            Problem::Covered => format!("{cause} covers it at every scroll position"),
        };
        format!("On a touch phone nobody can use {names}: {why}")
    }
}
