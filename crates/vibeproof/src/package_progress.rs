//! Shows the first-use work on packages as a bar on stderr, where that is a terminal.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use vibeproof_packages::Progress;

/// A callback for `Packages::with_progress`. The bar stays until every piece of work has ended.
pub fn bar() -> impl Fn(Progress) + Send + Sync + 'static {
    let state = Mutex::new((0_usize, None::<ProgressBar>));
    move |progress| {
        let (running, bar) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        let (message, counts) = match progress {
            Progress::Idle => {
                *running = running.saturating_sub(1);
                bar.take_if(|_| *running == 0).inspect(ProgressBar::finish_and_clear);
                return;
            }
            Progress::Resolving { package } => (format!("Choosing a version of {package}"), None),
            Progress::Bundling { .. } => ("Bundling packages".into(), None),
            Progress::Fetching { package, done, total } => (format!("Fetching {package}"), Some((done, total))),
        };
        *running += usize::from(counts.is_none_or(|(done, _)| done == 0));
        let bar = bar.get_or_insert_with(|| {
            let bar = ProgressBar::new_spinner();
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        let template = if counts.is_some() { "{bar:24} {pos}/{len} {wide_msg}" } else { "{spinner} {wide_msg}" };
        bar.set_style(ProgressStyle::with_template(template).expect("valid"));
        if let Some((done, total)) = counts {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
        bar.set_message(message);
    }
}
