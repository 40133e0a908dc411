//! Uses one control as a person would, and notes whether anything came of it.

use url::Url;
use vibeproof_browser::{
    AppUnderTest, Author, Effect, Requested, TargetProblem, Trigger, TriggerKind, get_changes_data,
};
use vibeproof_spec::{FindingKind, Step, Target};

use crate::confirm::OVERLAY_GOES;
use crate::evidence::{NoEffect, Trial};
use crate::explorer::{Explorer, Reaction, StepResult};
use crate::survey::Cover;
use crate::wording::Meaning;
use crate::{Control, ControlKind, target_of, values};

/// A `select` outside a form is put through this many of its options.
const MAX_OPTIONS: usize = 6;
/// Each entry of a custom dropdown costs two actions.
const MAX_ENTRIES: usize = 4;

/// All of a short list, whose entries tend to be different views. A long one is mostly values of one filter.
fn spread(entries: &[usize]) -> Vec<usize> {
    match entries {
        [first, .., last] if entries.len() > MAX_ENTRIES => vec![*first, *last],
        _ => entries.to_vec(),
    }
}

/// What to do to a control, once its target is known.
#[derive(Clone)]
pub enum Act {
    Click,
    DoubleClick,
    Fill(String),
    Choose(String),
    Upload(vibeproof_spec::UploadFile),
}

impl Act {
    pub fn on(self, target: Target) -> Step {
        match self {
            Self::Click => Step::Click(target),
            Self::DoubleClick => Step::DoubleClick(target),
            Self::Fill(text) => Step::Fill { into: target, text },
            Self::Choose(option) => Step::Select { from: target, option },
            Self::Upload(file) => Step::Upload { into: target, file },
        }
    }
}

impl Control {
    /// Whether using it stays in the app, keeps the user's login, and opens no address that may change their data.
    pub fn is_harmless(&self, subject: &AppUnderTest) -> bool {
        !self.leaves(subject) && !self.ends_login(subject) && !self.may_change_data(subject)
    }

    fn leaves(&self, subject: &AppUnderTest) -> bool {
        let address = self.href.as_deref().and_then(|href| Url::parse(href).ok());
        address
            .is_some_and(|url| !matches!(url.scheme(), "javascript" | "data") && url.origin() != subject.url.origin())
    }

    /// All pages share the user's one login, and a server would end it for all of them.
    fn ends_login(&self, subject: &AppUnderTest) -> bool {
        let logs_out = self.means(Meaning::LogsOut) || self.address_meanings.contains(&Meaning::LogsOut);
        logs_out && !subject.storage.is_empty() && !subject.policy.fresh_data
    }

    /// The browser would hold such a link back, so it is not worth an action.
    fn may_change_data(&self, subject: &AppUnderTest) -> bool {
        let address = self.href.as_deref().filter(|href| href.starts_with("http") && !href.contains('#'));
        let is_bin_icon = self.label.ends_with(" icon") && self.means(Meaning::Deletes);
        let trigger =
            Trigger { kind: TriggerKind::Link, label: if is_bin_icon { "delete" } else { &self.label }.into() };
        let changes_data = |url| get_changes_data(&url, Requested::Page, &trigger);
        subject.policy.blocks_writes_of(Author::Tool)
            && address.and_then(|address| Url::parse(address).ok()).is_some_and(changes_data)
    }

    fn path(&self, subject: &AppUnderTest) -> &str {
        let href = self.href.as_deref().unwrap_or_default();
        href.strip_prefix(&subject.url.origin().ascii_serialization()).unwrap_or(href)
    }
}

impl Explorer<'_> {
    pub fn may_use(&self, control: &Control) -> bool {
        control.is_harmless(self.subject)
    }

    /// Keeps a list of what is left alone for the sake of the user's data.
    pub fn note_skipped(&mut self) {
        for control in self.now.usable().filter(|control| !control.leaves(self.subject)) {
            if control.ends_login(self.subject) {
                self.evidence.not_probed.insert(control.describe(), "it would end the login".to_owned());
            } else if control.may_change_data(self.subject) {
                self.evidence.not_probed.insert(control.describe(), "its address may change data".to_owned());
            }
        }
    }

    /// One move: the control, or the whole form that it belongs to.
    pub async fn use_control(&mut self, control: &Control) -> StepResult {
        let before = self.now.clone();
        self.begin_move(control);
        let outcome = match control.kind {
            _ if control.submits || (control.kind == ControlKind::Field && control.form.is_some()) => {
                self.send_form(control).await
            }
            ControlKind::Field => self.use_field(control).await,
            ControlKind::Select => self.use_select(control).await,
            ControlKind::Dropdown => self.use_dropdown(control).await,
            ControlKind::Link => self.use_link(control).await,
            ControlKind::Slider => self.use_slider(control).await,
            ControlKind::File => match control.field.as_ref().and_then(values::file) {
                Some(file) => self.attempt(control, Act::Upload(file)).await.map(drop),
                None => Ok(()),
            },
            _ => self.use_button(control).await,
        };
        let revealed: Vec<String> =
            self.now.usable().map(|shown| shown.key.clone()).filter(|key| before.offers(key).is_none()).collect();
        if let Some(known) = self.map.known.get_mut(&control.key) {
            known.last_use.1 = self.now.print;
            known.given_up |= outcome.is_err();
            known.worth_retry &= outcome.is_ok();
            if outcome.is_ok() {
                known.reveals.extend(revealed);
                known.changes_view |= before.url != self.now.url || before.headings != self.now.headings;
            }
        }
        outcome
    }

    pub fn begin_move(&mut self, control: &Control) {
        self.map.moves += 1;
        self.history.route = self.map.known.get(&control.key).map(|known| known.route.clone()).unwrap_or_default();
        self.count_use(control);
    }

    pub fn count_use(&mut self, control: &Control) {
        if let Some(known) = self.map.known.get_mut(&control.key)
            && (known.uses == 0 || known.last_use.0 != self.map.moves)
        {
            known.uses += 1;
            known.last_use.0 = self.map.moves;
        }
    }

    async fn use_button(&mut self, control: &Control) -> StepResult {
        self.attempt(control, Act::Click).await?;
        if control.double_click {
            self.attempt(control, Act::DoubleClick).await?;
        }
        Ok(())
    }

    async fn use_link(&mut self, control: &Control) -> StepResult {
        let path = control.path(self.subject);
        if control.opens_tab && path.starts_with('/') && !path.ends_with('#') {
            return self.run_plain(Step::Open(path.to_owned())).await;
        }
        self.attempt(control, Act::Click).await.map(drop)
    }

    async fn use_field(&mut self, control: &Control) -> StepResult {
        let Some(field) = &control.field else { return Ok(()) };
        if !control.searches() {
            self.type_into(control, 0).await?;
            return if field.r#type == "text" { self.run_plain(Step::Press("Enter".into())).await } else { Ok(()) };
        }
        // One search that finds something, one that finds nothing, and then the whole list again.
        for text in ["e", "zq", ""] {
            self.attempt(control, Act::Fill(text.into())).await?;
        }
        Ok(())
    }

    /// Types a plausible value, and others if that one does not stay.
    pub async fn type_into(&mut self, control: &Control, round: usize) -> StepResult {
        let fallbacks = control.field.as_ref().map(values::fallbacks).unwrap_or_default();
        let texts = std::iter::once(values::plausible(control, self.now.today, round))
            .chain(fallbacks.iter().map(|text| (*text).to_owned()));
        for text in texts.filter(|text| text != control.value()).collect::<Vec<_>>() {
            if self.attempt(control, Act::Fill(text)).await? != Some(false) {
                break;
            }
        }
        Ok(())
    }

    async fn use_select(&mut self, control: &Control) -> StepResult {
        let options = control.field.iter().flat_map(|field| &field.options);
        let others = options.clone().filter(|option| *option != control.value());
        let is_again = self.map.known.get(&control.key).is_some_and(|known| known.uses > 1);
        let wanted = if control.form.is_some() || control.in_row || is_again { 1 } else { MAX_OPTIONS };
        // It goes back to where it was, or a filter would hide what is left to try.
        let restore = options.filter(|option| wanted > 1 && *option == control.value());
        for option in others.take(wanted).chain(restore).cloned().collect::<Vec<_>>() {
            if self.now.control(&control.key).is_some_and(|now| now.value() != option) {
                self.attempt(control, Act::Choose(option)).await?;
            }
        }
        Ok(())
    }

    /// Opens a custom dropdown and picks from it. Outside a form, it goes through the entries and back to the first choice.
    pub async fn use_dropdown(&mut self, control: &Control) -> StepResult {
        let mut entries = self.open_dropdown(control).await?;
        // With none chosen, the first is mostly "All".
        let chosen = entries.iter().position(|entry| entry.current || entry.label == control.label).unwrap_or_default();
        let picks = if control.form.is_some() || control.in_row {
            vec![1]
        } else {
            let others: Vec<usize> = (0..entries.len()).filter(|at| *at != chosen).collect();
            [spread(&others), vec![chosen]].concat()
        };
        for (round, pick) in picks.into_iter().enumerate() {
            if round > 0 {
                entries = self.open_dropdown(control).await?;
            }
            let Some(entry) = entries.get(pick).or(entries.last()) else { break };
            self.act(entry, Act::Click).await?;
            if self.now.offers(&entry.key).is_some() {
                self.run_plain(Step::Press("Escape".into())).await?;
            }
        }
        Ok(())
    }

    async fn open_dropdown(&mut self, control: &Control) -> StepResult<Vec<Control>> {
        let closed = self.now.clone();
        self.attempt(control, Act::Click).await?;
        let is_entry = |entry: &&Control| closed.control(&entry.key).is_none() && entry.field.is_none();
        let entries: Vec<Control> = self.now.usable().filter(is_entry).cloned().collect();
        entries.iter().for_each(|entry| self.count_use(entry));
        Ok(entries)
    }

    async fn use_slider(&mut self, control: &Control) -> StepResult {
        self.act(control, Act::Click).await?;
        self.run_plain(Step::Press("ArrowRight".into())).await
    }

    /// Does something to a control without judging the control by it.
    pub async fn act(&mut self, control: &Control, act: Act) -> StepResult<Option<(Step, Reaction)>> {
        if self.now.offers(&control.key).is_none() {
            return Ok(None);
        }
        let found = target_of(&mut self.page, control).await;
        let Some(target) = self.recover(found).await?.flatten() else { return Ok(None) };
        let step = act.on(target.clone());
        let mut outcome = self.perform(step.clone()).await?;
        let is_under_bar = self.now.control(&control.key).is_some_and(|now| now.cover == Some(Cover::Bar));
        if matches!(outcome, Err(Some(TargetProblem::Covered))) && is_under_bar {
            // It is mostly a toast, which goes by itself.
            self.run_plain(Step::Wait(OVERLAY_GOES)).await?;
            outcome = self.perform(step.clone()).await?;
        }
        match outcome {
            Ok(reaction) => match self.held_write(&reaction.effects) {
                Some(write) => {
                    self.evidence.not_probed.insert(control.describe(), format!("it sends {write}"));
                    self.trial(control).alive = true;
                    self.start_over().await
                }
                None => Ok(Some((step, reaction))),
            },
            Err(Some(TargetProblem::Covered))
                if !control.hint
                    && control.kind != ControlKind::Surface
                    && !self.evidence.trials.contains_key(&control.key) =>
            {
                self.evidence.free.remove(&control.key);
                let candidate = self.cover_candidate(control, target, false);
                self.evidence.covered.entry(control.key.clone()).or_insert((control.family, candidate));
                Ok(None)
            }
            Err(_) => Ok(None),
        }
    }

    /// Does something to a control, and says whether that changed anything. `None` if it did not land.
    pub async fn attempt(&mut self, control: &Control, act: Act) -> StepResult<Option<bool>> {
        let Some(was) = self.now.offers(&control.key).cloned() else { return Ok(None) };
        let paths = self.history.paths();
        self.count_use(control);
        let Some((step, reaction)) = self.act(control, act).await? else { return Ok(None) };
        let took_value =
            self.now.control(&control.key).is_none_or(|now| (now.value(), now.checked) != (was.value(), was.checked));
        let took_value = took_value && (was.field.is_some() || self.now.control(&control.key).is_some());
        let Reaction { before, activity, first_print, effects } = &reaction;
        let start_print = activity.print_at_press.unwrap_or(before.print);
        let changed = *first_print != start_print || self.now.print != start_print;
        let goes_nowhere = control.missing_anchor
            || control.href.as_ref().is_some_and(|href| href.ends_with('#') || href.ends_with("#!"));
        let has_effect = effects.iter().any(|effect| !matches!(effect, Effect::ConsoleError { .. }));
        // A framework touches the document after any typing, even when it throws the text away.
        let is_cause = activity.instant && !matches!(step, Step::Fill { .. });
        let alive = took_value
            || has_effect
            || activity.acted
            || !activity.heard
            || (before.url != self.now.url && !goes_nowhere)
            || (changed && (is_cause || !activity.restless))
            // A link to a place on this page has done its job even if the place was in view.
            || (control.href.is_some() && !goes_nowhere && !control.href.as_ref().is_some_and(|href| href.starts_with("javascript:")));
        if let Some(known) = self.map.known.get_mut(&control.key) {
            known.worth_retry = !alive && (was.wired || activity.refused);
        }
        tracing::trace!(
            alive,
            took_value,
            changed,
            ?activity,
            "tried {}",
            self.subject.variables.redact(&was.describe())
        );
        let unheard = took_value && !was.wired && was.kind != ControlKind::Button;
        if !alive && activity.refused {
            return Ok(None);
        }
        if alive && was.kind == ControlKind::Clickable && !was.focusable && !was.holds_controls && !was.hint {
            let message = format!("The keyboard cannot reach {}", was.describe());
            self.warn(FindingKind::Keyboard, String::new(), message);
        }
        let names_the_view = before
            .headings
            .iter()
            .any(|heading| !was.label.is_empty() && heading.to_lowercase().contains(&was.label.to_lowercase()));
        let trial = self.trial(&was);
        trial.alive |= alive && !unheard;
        trial.unheard |= unheard;
        if (!alive || unheard) && !was.current {
            trial.no_effects.push(NoEffect { paths, step, unclear: changed && !unheard, names_the_view });
        }
        Ok(Some(alive))
    }

    fn trial(&mut self, control: &Control) -> &mut Trial {
        let fresh =
            || Trial { control: control.clone(), alive: false, unheard: false, pressed: false, no_effects: Vec::new() };
        self.evidence.trials.entry(control.key.clone()).or_insert_with(fresh)
    }
}
