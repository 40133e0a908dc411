//! The app with most on its page, where a hunt starts.

use vibeproof_runner::{Purpose, Runner, StepList};
use vibeproof_spec::Step;

use crate::{EvaluateError, Screenshot};

/// Only the longest few routes are run.
const MAX_ROUTES: usize = 5;

pub(super) struct FullestState {
    pub steps: Vec<Step>,
    pub page: String,
    pub screenshot: Option<Screenshot>,
}

/// Of these routes through the app, the one that ends on the largest page. `None` if none can be followed.
pub(super) async fn find(runner: &Runner<'_>, routes: &[&[Step]]) -> Result<Option<FullestState>, EvaluateError> {
    // A route that changes the browser or the person would bind every try that starts from it.
    let is_plain = |step: &Step| {
        !matches!(step, Step::Viewport { .. } | Step::Device(_) | Step::Offline(_) | Step::Tab(_) | Step::Timezone(_))
    };
    let actions = |route: &&[Step]| route.iter().filter(|step| !step.is_expectation()).cloned().collect::<Vec<_>>();
    let mut routes: Vec<_> =
        routes.iter().map(actions).filter(|it| !it.is_empty() && it.iter().all(is_plain)).collect();
    routes.sort_by_key(|route| std::cmp::Reverse(route.len()));
    routes.truncate(MAX_ROUTES);

    let list = |steps: &Vec<Step>, purpose| StepList {
        id: String::new(),
        title: "The app in use".into(),
        steps: steps.clone(),
        purpose,
        clock: None,
    };
    let lists: Vec<_> = routes.iter().map(|route| list(route, Purpose::Snapshot)).collect();
    let ends = routes.into_iter().zip(runner.run_all(&lists).await?).filter(|(_, trace)| trace.stops.is_empty());
    let Some((steps, trace)) = ends.max_by_key(|(_, trace)| trace.final_snapshot.len()) else { return Ok(None) };
    let screenshot = runner.run_all(&[list(&steps, Purpose::Screenshot)]).await?.remove(0).screenshot;
    Ok(Some(FullestState { steps, page: trace.final_snapshot, screenshot }))
}
