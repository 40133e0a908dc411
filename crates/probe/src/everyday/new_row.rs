//! Uses the controls of a row that has just been added. The main walk uses only a list's first rows, which are
//! mostly samples, and a new record often lacks something that they have.

use serde_json::json;
use vibeproof_browser::BrowserError;
use vibeproof_runner::Launcher;
use vibeproof_spec::Step;

use super::entry::revealed;
use super::row_controls::slots;
use super::view::{RowShape, View};
use crate::evidence::Evidence;
use crate::explorer::{Explorer, Interrupt, StepResult, ignore_restart};
use crate::main_pass::destroys;
use crate::map::ControlMap;
use crate::survey::call;
use crate::wording::Meaning;
use crate::{Control, Survey};

const MAX_CONTROLS: usize = 6;
/// Of those that one of the row's controls brings up, such as the entries of its menu or the tabs of its page.
const MAX_OPENED: usize = 3;

/// How to get a new row from a fresh page.
pub struct NewRow {
    pub steps: Vec<Step>,
    pub name: String,
    pub shape: RowShape,
}

/// Gives the faults that showed. They have yet to be replayed.
pub async fn explore(launcher: &Launcher<'_>, row: &NewRow) -> Result<Evidence, BrowserError> {
    let mut explorer = Explorer::open(launcher, ControlMap::default()).await?;
    let walk = async {
        explorer.inspect_start().await?;
        for which in 0..MAX_CONTROLS {
            if ignore_restart(use_control(&mut explorer, row, which).await)? {
                break;
            }
        }
        Ok(())
    };
    if let Err(Interrupt::Browser(ours)) = walk.await {
        return Err(ours);
    }
    let Evidence { candidates, actions, .. } = explorer.evidence;
    Ok(Evidence { candidates, actions, ..Evidence::default() })
}

/// Says whether the row has no more controls.
async fn use_control(explorer: &mut Explorer<'_>, row: &NewRow, which: usize) -> StepResult<bool> {
    let mut controls = controls_of(explorer, row).await?;
    if controls.is_empty() {
        if explorer.evidence.actions > 0 {
            explorer.restart().await?;
        }
        for step in &row.steps {
            explorer.run_plain(step.clone()).await?;
        }
        controls = controls_of(explorer, row).await?;
    }
    let Some(control) = controls.get(which).filter(|control| explorer.may_use(control)) else {
        return Ok(which >= controls.len());
    };
    let before = explorer.now.clone();
    explorer.use_control(control).await?;
    let mut opened = revealed(&before, &explorer.now);
    opened.retain(|it| it.field.is_none() && !destroys(it) && !it.means(Meaning::Dismisses) && explorer.may_use(it));
    for control in opened.iter().take(MAX_OPENED) {
        explorer.use_control(control).await?;
    }
    if !opened.is_empty() || before.url != explorer.now.url {
        let leave = if before.url == explorer.now.url { Step::Press("Escape".into()) } else { Step::Back };
        explorer.run_plain(leave).await?;
    }
    Ok(which + 1 >= controls.len())
}

/// The row's usable controls, with those that would remove it last.
async fn controls_of(explorer: &mut Explorer<'_>, row: &NewRow) -> StepResult<Vec<Control>> {
    let arguments = json!([row.shape, [row.name]]);
    let view = call::<View>(&mut explorer.page, "readView", arguments.clone()).await;
    let Some(at) = explorer.recover(view).await?.and_then(|view| view.position(&row.name)) else {
        return Ok(Vec::new());
    };
    let survey = call::<Survey>(&mut explorer.page, "surveyControls", arguments).await;
    let survey = explorer.recover(survey).await?.unwrap_or_default().normalized(&explorer.page);
    let mut controls: Vec<Control> = slots(&survey, at).into_iter().map(|(_, control)| control.clone()).collect();
    controls.sort_by_key(destroys);
    Ok(if controls.iter().any(Control::is_usable) { controls } else { Vec::new() })
}
