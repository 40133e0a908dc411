//! Reads each state of a explorer for signs of a fault.

use vibeproof_browser::{Crash, Effect, Viewport};
use vibeproof_spec::{Finding, FindingKind, Severity, Target};

use crate::evidence::{Candidate, GameSite, Symptom};
use crate::explorer::{Explorer, Interrupt, StepResult, without_query};
use crate::survey::{Cover, Fill, Trouble};
use crate::wording::NETWORK;
use crate::{Control, Survey, target_of};

/// A message without what differs from run to run.
pub fn signature(message: &str) -> String {
    message.lines().next().unwrap_or_default().chars().filter(|c| !c.is_ascii_digit()).take(200).collect()
}

/// The exception that a console message tells of, as React logs one that an error boundary caught.
pub fn logged_exception(effects: &[Effect]) -> Option<&str> {
    effects.iter().find_map(|effect| match effect {
        Effect::ConsoleError { message } => {
            let at = ["TypeError:", "ReferenceError:", "RangeError:", "SyntaxError:", "Minified React error"]
                .iter()
                .find_map(|name| message.find(name))?;
            message[at..].lines().next().filter(|line| !NETWORK.match_in(line))
        }
        _ => None,
    })
}

impl Explorer<'_> {
    fn candidate(&self, symptom: Symptom, kind: FindingKind, message: String, is_sure: bool) -> Candidate {
        let severity = if is_sure { Severity::Error } else { Severity::Warning };
        let finding = Finding { odd_input: self.history.odd, ..Finding::new(kind, severity, message, Vec::new()) };
        Candidate { symptom, finding, paths: self.history.paths() }
    }

    pub fn warn(&mut self, kind: FindingKind, signature: String, message: String) {
        if !self.evidence.warnings.contains_key(&(kind, signature.clone())) {
            let steps = self.history.paths().swap_remove(0);
            let finding =
                Finding { odd_input: self.history.odd, ..Finding::new(kind, Severity::Warning, message, steps) };
            self.evidence.warnings.insert((kind, signature), finding);
        }
    }

    /// Returns whether it is a new one.
    pub fn note_crash(&mut self, crash: &Crash) -> bool {
        let is_network_error = self.history.lacks_network && NETWORK.match_in(&crash.message);
        self.evidence.add_crash(crash, self.history.paths(), self.history.odd, is_network_error)
    }

    /// A hang costs seconds each time, so one ends the walk.
    pub fn note_hang(&mut self) -> Interrupt {
        self.evidence.add_hang(self.history.paths(), self.history.odd);
        Interrupt::Finished
    }

    pub fn note_effects(&mut self, effects: &[Effect]) {
        for effect in effects {
            match effect {
                Effect::Blocked { .. } | Effect::FailedRequest { status: None, .. } => {
                    self.history.lacks_network = true
                }
                Effect::ConsoleError { message } if !(self.history.lacks_network && NETWORK.match_in(message)) => {
                    let line: String = message.lines().next().unwrap_or_default().chars().take(300).collect();
                    self.warn(
                        FindingKind::ConsoleError,
                        signature(message),
                        format!("The console logs an error: {line}"),
                    );
                }
                Effect::FailedRequest { url, status: Some(status @ 500..) } => {
                    let url = without_query(url);
                    self.warn(FindingKind::ConsoleError, signature(url), format!("{url} answers with status {status}"));
                }
                _ => {}
            }
        }
    }

    /// Takes in the present state. `before` is absent on a fresh page.
    pub async fn inspect(&mut self, before: Option<&Survey>, effects: &[Effect]) -> StepResult {
        self.map.note(&self.now, &self.history.route);
        self.evidence.views.insert(self.now.headings.clone());
        self.evidence.saw_past_login |= !self.now.asks_to_log_in
            && self
                .now
                .controls
                .iter()
                .all(|c| c.field.as_ref().is_none_or(|f| f.r#type != "password" && f.r#type != "email"));
        self.inspect_view(before, effects);
        self.inspect_details();
        self.note_skipped();
        self.inspect_covers(before).await?;
        if let Some(game) = &self.now.game
            && self.evidence.game.as_ref().is_none_or(|site| game.promised && !site.game.promised)
            && !self.history.narrow
        {
            let route = self.evidence.game.take().map_or_else(|| self.history.route.clone(), |site| site.route);
            self.evidence.game = Some(GameSite { game: game.clone(), route });
        }
        if before.is_some_and(|before| before.stored != self.now.stored)
            && !self.history.storing_routes.contains(&self.history.route)
        {
            self.history.storing_routes.push(self.history.route.clone());
        }
        if !self.history.odd && self.now.stored_bytes > self.evidence.richest.0 {
            let storage = self.page.storage().await;
            self.evidence.richest = (self.now.stored_bytes, self.recover(storage).await?.unwrap_or_default());
        }
        Ok(())
    }

    fn inspect_view(&mut self, before: Option<&Survey>, effects: &[Effect]) {
        let now = &self.now;
        let moved = before.is_some_and(|before| before.url != now.url);
        let path = now.url.strip_prefix(&self.subject.url.origin().ascii_serialization()).unwrap_or(&now.url);
        // With no data from the network, or with its queries held back, a sound app may have nothing to show.
        let is_sure = !self.history.lacks_network && self.evidence.held_at_load.is_empty();
        let status = self.page.status().filter(|status| *status >= 400 && !matches!(status, 401 | 403));
        let is_missing = status.is_some() || now.trouble == Some(Trouble::NotFound);
        let (symptom, kind, message, is_sure) = if let Some(thrown) = logged_exception(effects)
            && now.trouble == Some(Trouble::Apology)
        {
            (
                Symptom::CaughtCrash,
                FindingKind::Crash,
                format!("The page shows its error screen after {thrown}"),
                is_sure,
            )
        } else if is_missing && (moved || before.is_none()) {
            let what =
                status.map_or("says that it is not found".to_owned(), |status| format!("answers with status {status}"));
            // A server with no fallback page answers 404 for a route that the app then draws.
            let is_drawn = now.trouble.is_none() && now.usable().count() > 2;
            let lead = if moved { "A link leads to" } else { "The app's address is" };
            (Symptom::NotFound, FindingKind::BrokenLink, format!("{lead} {path}, which {what}"), !is_drawn)
        } else if now.fill == Fill::Content || before.is_some_and(|before| before.fill == now.fill) {
            return;
        } else {
            let state = match now.fill {
                Fill::Loading => "never gets past loading",
                Fill::Shell => "has nothing between its header and footer",
                _ => "shows nothing",
            };
            let symptom = Symptom::Unfilled(now.fill);
            let by_tab = self.last_used_navigates();
            match (moved, before) {
                (true, _) => {
                    (symptom, FindingKind::BrokenLink, format!("A link leads to {path}, which {state}"), is_sure)
                }
                (false, Some(_)) if now.fill == Fill::Shell && !by_tab => return,
                (false, Some(_)) if by_tab => {
                    (symptom, FindingKind::BrokenLink, format!("A tab leads to a view that {state}"), is_sure)
                }
                (false, _) => {
                    (symptom, FindingKind::Blank, format!("The page {state}"), is_sure && now.fill != Fill::Shell)
                }
            }
        };
        // One missing page is one fault, whatever is asked of it.
        let query = path.split_once('?').map(|(_, query)| format!("?{query}")).unwrap_or_default();
        self.evidence
            .add_candidate(signature(&message.replace(&query, "")), self.candidate(symptom, kind, message, is_sure));
    }

    fn last_used_navigates(&self) -> bool {
        self.map
            .known
            .values()
            .any(|known| known.uses > 0 && known.last_use.0 == self.map.moves && known.control.navigates)
    }

    fn inspect_details(&mut self) {
        for leak in self.now.leaks.clone() {
            let message = format!("The page shows \"{}\"", leak.shown);
            let (signature, is_sure) = (format!("{} {}", leak.token, leak.place), !leak.doubtful);
            self.evidence.add_candidate(
                signature,
                self.candidate(Symptom::Leak(leak), FindingKind::GarbageText, message, is_sure),
            );
        }
        // A picture on another origin may be missing only because this machine cannot reach it.
        let origin = format!("{}/", self.subject.url.origin().ascii_serialization());
        let is_own = |address: &&String| {
            address.starts_with(&origin) || !self.history.lacks_network && !address.contains("//example.com/")
        };
        for address in
            self.now.broken_images.iter().filter(is_own).filter(|_| !self.history.odd).cloned().collect::<Vec<_>>()
        {
            self.warn(FindingKind::BrokenImage, signature(&address), format!("The picture {address} does not load"));
        }
        if let Some(overflow) = self.now.overflow.clone() {
            let width = if self.history.narrow { Viewport::PHONE.width } else { self.subject.viewport.width };
            let message = format!(
                "In a window {width} px wide the page scrolls sideways by {} px: {}",
                overflow.pixels, overflow.culprit
            );
            self.warn(FindingKind::Overflow, width.to_string(), message.trim_end_matches([':', ' ']).to_owned());
        }
    }

    async fn inspect_covers(&mut self, before: Option<&Survey>) -> StepResult {
        let free = self.now.controls.iter().filter(|control| {
            control.cover.is_none()
                && self.evidence.covered.get(&control.key).is_none_or(|(_, s)| s.finding.severity != Severity::Warning)
        });
        self.evidence.free.extend(free.map(|control| control.key.clone()).collect::<Vec<_>>());
        let nothing_usable = self.now.usable().next().is_none();
        // A clear layer under a menu that has just opened is there to catch the click that closes it.
        let opened_menu =
            before.is_some_and(|before| self.now.usable().any(|control| before.control(&control.key).is_none()));
        let mut enabled = self.now.controls.iter().filter(|control| !control.disabled);
        let blocked = enabled.clone().find(|control| match control.cover {
            Some(Cover::Unseen) => {
                !opened_menu
                    && before
                        .is_none_or(|before| before.control(&control.key).is_none_or(|was| was.cover != control.cover))
            }
            Some(Cover::Veil) => nothing_usable,
            _ => false,
        });
        let patched = enabled.find(|control| {
            control.cover == Some(Cover::Patch)
                && !self.evidence.free.contains(&control.key)
                && !self.evidence.covered.contains_key(&control.key)
        });
        let Some(control) = blocked.or(patched).cloned() else { return Ok(()) };
        let found = target_of(&mut self.page, &control).await;
        let Some(target) = self.recover(found).await?.flatten() else { return Ok(()) };
        let candidate = self.cover_candidate(&control, target, true);
        if control.cover == Some(Cover::Patch) {
            self.evidence.covered.insert(control.key, (control.family, candidate));
        } else {
            self.evidence.add_candidate("covered".into(), candidate);
        }
        Ok(())
    }

    pub fn cover_candidate(&self, control: &Control, target: Target, is_sure: bool) -> Candidate {
        let message = format!("A click cannot reach {}", control.describe());
        self.candidate(Symptom::Covered(target), FindingKind::Covered, message, is_sure)
    }
}
