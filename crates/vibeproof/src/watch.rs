//! A run's events as live progress on stderr.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use vibeproof_engine::{Event, RoundResult};
use vibeproof_model::RELAY;

use crate::outcome::{BAD, CAUTION, FAINT, GOOD};

pub struct ProgressPrinter {
    /// The line that says what is going on. It is hidden where stderr is no terminal.
    spinner: ProgressBar,
    lines_written: AtomicUsize,
}

impl ProgressPrinter {
    pub fn live() -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix} {wide_msg:.dim}").expect("valid");
        let spinner = ProgressBar::new_spinner().with_style(style);
        spinner.enable_steady_tick(Duration::from_millis(120));
        Self { spinner, lines_written: AtomicUsize::new(0) }
    }

    pub fn plain() -> Self {
        Self { spinner: ProgressBar::hidden(), lines_written: AtomicUsize::new(0) }
    }

    pub fn show(&self, event: &Event) {
        match event {
            Event::Phase { text, .. } => {
                self.spinner.set_prefix(text.clone());
                self.spinner.set_message("");
            }
            Event::Calling { model, .. } => {
                self.lines_written.store(0, Ordering::Relaxed);
                self.spinner.set_message(model.clone());
            }
            Event::Text { text, .. } => {
                let new = text.matches('\n').count();
                let lines = self.lines_written.fetch_add(new, Ordering::Relaxed) + new;
                self.spinner.set_message(format!("{lines} lines"));
            }
            Event::Checked { title, .. } => self.spinner.set_message(printable(title)),
            _ => {}
        }
        if let Some(line) = self.line(event) {
            self.spinner.suspend(|| anstream::eprintln!("{line}"));
        }
    }

    pub fn line(&self, event: &Event) -> Option<String> {
        Some(match event {
            Event::Phase { text, .. } if self.spinner.is_hidden() => printable(text),
            Event::Planned { spec, .. } => format!("{FAINT}{}{FAINT:#}", printable(spec.trim_end())),
            Event::Estimated { estimate } => format!("{FAINT}This will take {estimate}{FAINT:#}"),
            Event::Relayed { role, prompt_path, reply_path, .. } => format!(
                "{CAUTION}relay{CAUTION:#} give the {role} prompt to a model: {prompt_path}\n      and save its reply as {reply_path}"
            ),
            Event::Spent { role, model, usd, estimated, .. } => {
                format!(
                    "{FAINT}{role}: {model}, {}{FAINT:#}",
                    cost_in_words(*usd, *estimated, if model == RELAY { *usd } else { 0.0 })
                )
            }
            Event::Repaired { repair } => format!("{CAUTION}repaired{CAUTION:#} {}", printable(&repair.to_string())),
            Event::Fault { fault } => format!("{BAD}fault{BAD:#} {}", printable(&fault.to_string())),
            Event::Round { round } => round_line(round),
            Event::Notice { text } => format!("{CAUTION}note{CAUTION:#} {}", printable(text)),
            _ => return None,
        })
    }
}

impl Drop for ProgressPrinter {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

pub fn round_line(round: &RoundResult) -> String {
    let style = if round.passed { GOOD } else { CAUTION };
    format!("{style}{}{style:#}", round.summary)
}

pub fn dollars(usd: f64, estimated: bool) -> String {
    let digits = if usd > 0.0 && usd < 0.1 { 3 } else { 2 };
    format!("{}${usd:.digits$}", if estimated { "about " } else { "" })
}

/// `relayed` is the part of `usd` that nobody is charged.
pub fn cost_in_words(usd: f64, estimated: bool, relayed: f64) -> String {
    if relayed == 0.0 {
        return dollars(usd, estimated);
    }
    format!("{} ({} at API prices)", dollars((usd - relayed).max(0.0), false), dollars(usd, true))
}

/// Text from a model or a page must not send commands to the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "")
}
