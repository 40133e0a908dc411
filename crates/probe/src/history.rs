//! What has been done to a page since it was opened.

use vibeproof_spec::Step;

use crate::evidence::Paths;

#[derive(Default)]
pub struct History {
    /// Every step, in order.
    pub trace: Vec<Step>,
    /// The known route to the control in use, then the steps of this move.
    pub route: Vec<Step>,
    /// The routes of the moves that stored something.
    pub storing_routes: Vec<Vec<Step>>,
    /// Odd input has been given.
    pub odd: bool,
    /// A request has failed or was blocked.
    pub lacks_network: bool,
    pub narrow: bool,
}

impl History {
    /// The likely paths to the present state, and then the certain one.
    pub fn paths(&self) -> Paths {
        let is_pause = |step: &&Step| !matches!(step, Step::Wait(_));
        let mut paths = Vec::new();
        let resize: Vec<Step> =
            self.trace.iter().filter(|step| matches!(step, Step::Viewport { .. })).cloned().collect();
        let route: Vec<Step> = self.route.iter().filter(|step| !resize.contains(step)).cloned().collect();
        let route = [resize, route].concat();
        if route.len() < self.trace.len() {
            let stored_first =
                self.storing_routes.iter().take(3).map(|storing_route| [storing_route.as_slice(), &route].concat());
            paths.extend(std::iter::once(route.clone()).chain(stored_first));
            paths.retain(|path| path.iter().filter(is_pause).count() < self.trace.len());
        }
        paths.push(self.trace.clone());
        paths
    }
}
