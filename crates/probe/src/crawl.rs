//! A crawl of the app, so that the model can write checks for views that it would otherwise have to ask for.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use vibeproof_browser::{AppUnderTest, BrowserError, Snapshot, StepError, StorageState, Timeouts};
use vibeproof_runner::text::excerpt;
use vibeproof_runner::{AppPage, Launcher, app_result, noteworthy, with_groups};
use vibeproof_spec::Step;

use crate::crawl_text::SeenLines;
use crate::survey::{SCRIPT, survey_app};
use crate::usage::FoundControls;
use crate::{Control, ControlKind, FoundControl, Survey, fill_steps, target_of};

const MAX_DEPTH: usize = 5;
/// The visits and the bytes of text for the person whom steps start as, for one other account, and for a visitor.
const BUDGETS: [(usize, usize); 3] = [(48, 27_000), (32, 14_000), (12, 6_000)];
const VIEW_BYTES: usize = 4_000;
/// With fewer new lines than this, a view looks much like the one before it.
const DISTINCT_VIEW_LINES: usize = 4;
const SENDING: Duration = Duration::from_millis(1_600);
/// Long enough for a game that is left alone to end.
const IDLE: Duration = Duration::from_secs(30);

/// Steps to try from a state that the crawl has reached.
#[derive(Default)]
struct Visit {
    /// The steps to that state.
    path: Vec<Step>,
    /// The last view on that path that is shown, and how many of the steps lead to it.
    shown: Option<(usize, usize)>,
    before: Snapshot,
    steps: Vec<Step>,
    /// It is [`MAX_DEPTH`] where nothing more is to be tried.
    depth: usize,
    /// The key of the last control that the steps use.
    opener: Option<String>,
    /// The key of the candidate that the steps are, unless it leads to another page.
    tried_in_place: Option<String>,
}

struct VisitResult {
    snapshot: Snapshot,
    /// What changed, as it is shown.
    change: String,
    /// Empty where nothing more is to be tried.
    survey: Survey,
    candidates: Vec<Candidate>,
    motion: Motion,
}

/// Whether a page changes without input.
#[derive(Clone, Copy, Default, PartialEq)]
enum Motion {
    #[default]
    Still,
    /// A canvas may hold a game whose text changes only when it ends.
    Possible,
    Seen,
}

/// Something to try next.
struct Candidate {
    /// It is tried once.
    key: String,
    control: Control,
    steps: Vec<Step>,
}

#[derive(Default)]
struct Crawler {
    /// Links and buttons lead to whole views, so they go before the rest.
    queues: [VecDeque<Visit>; 2],
    seen: SeenLines,
    tried: HashSet<String>,
    /// The keys of tries that stayed on their page and led to no further control. A later person skips them.
    exhausted: HashSet<String>,
    families: Vec<String>,
    views: Vec<String>,
    motion_at_start: Motion,
    /// The size of the largest page so far, and the path to it.
    fullest: (usize, Vec<Step>),
    /// For each view that is shown, how many new lines it has, and the path to it.
    novelties: Vec<(usize, Vec<Step>)>,
    /// Whose pages these are, unless steps start as them.
    person: Option<String>,
    max_bytes: usize,
    found: FoundControls,
}

pub struct Crawl {
    pub controls: Vec<FoundControl>,
    pub views: Vec<String>,
    /// The steps to the page with most on it. There are none if that is the first.
    pub fullest: Vec<Step>,
    /// The steps to the two other views with most that is new, such as a dialog or a tab.
    pub distinct: Vec<Vec<Step>>,
}

/// Tries each kind of control once, breadth first, and describes each try that showed something new.
///
/// Where Setup logged in several people, it goes on as the second and as a visitor, who may see other pages.
pub async fn crawl(launcher: &Launcher<'_>) -> Result<Crawl, BrowserError> {
    let timeouts = Timeouts { action: Duration::from_millis(500), ..launcher.app.timeouts };
    let subject = AppUnderTest { timeouts, init_script: Some(SCRIPT.clone()), ..launcher.app.clone() };
    let mut crawler = Crawler::default();
    crawler.run(&launcher.with(subject.clone()), BUDGETS[0]).await?;
    let fullest = std::mem::take(&mut crawler.fullest.1);
    crawler.novelties.sort_by_key(|(lines, _)| std::cmp::Reverse(*lines));
    let distinct =
        crawler.novelties.drain(..).filter(|(lines, path)| *lines >= DISTINCT_VIEW_LINES && *path != fullest);
    let distinct = distinct.map(|(_, path)| path).take(2).collect();
    let others =
        subject.other_people.first().map(|second| [second.clone(), ("Visitor".into(), StorageState::default())]);
    for ((person, storage), budget) in others.into_iter().flatten().zip(&BUDGETS[1..]) {
        crawler = Crawler {
            person: Some(person),
            views: crawler.views,
            seen: crawler.seen,
            found: crawler.found,
            tried: crawler.exhausted.clone(),
            exhausted: crawler.exhausted,
            ..Crawler::default()
        };
        crawler.run(&launcher.with(AppUnderTest { storage, ..subject.clone() }), *budget).await?;
    }
    let controls = crawler.found.redacted(&subject.variables).controls;
    Ok(Crawl {
        controls,
        views: crawler.views.iter().map(|view| subject.variables.redact(view)).collect(),
        fullest,
        distinct,
    })
}

impl Crawler {
    async fn run(&mut self, launcher: &Launcher<'_>, (max_visits, bytes): (usize, usize)) -> Result<(), BrowserError> {
        self.max_bytes = self.views.iter().map(String::len).sum::<usize>() + bytes;
        let mut batch = vec![Visit::default()];
        let mut visits = 0;
        while !batch.is_empty() && visits < max_visits && self.bytes_left() > 300 {
            visits += batch.len();
            let results = futures::future::join_all(batch.iter().map(|visit| self.run_visit(launcher, visit))).await;
            for (visit, result) in batch.into_iter().zip(results) {
                match app_result(result) {
                    Ok(Ok(result)) => self.record(visit, result),
                    // The probe reports the app's failures. A browser that died restarts for the next visit.
                    Ok(Err(_)) | Err(BrowserError::Gone) => {}
                    Err(error) if vibeproof_runner::is_confined_to_step(&error) => {}
                    Err(error) => return Err(error),
                }
            }
            // A fixed number at a time, so that every machine crawls in the same order.
            batch = std::iter::from_fn(|| self.queues.iter_mut().find_map(VecDeque::pop_front)).take(2).collect();
        }
        Ok(())
    }

    fn bytes_left(&self) -> usize {
        self.max_bytes.saturating_sub(self.views.iter().map(String::len).sum())
    }

    async fn run_visit(&self, launcher: &Launcher<'_>, visit: &Visit) -> Result<VisitResult, StepError> {
        // Long enough for a view to slide in, and too short for a message to fade.
        let pause = Step::Wait(Duration::from_millis(400));
        let mut page = launcher.open().await?;
        page.settle().await?;
        page.run_all(&visit.path).await?;
        page.run(&pause).await?;
        page.take_effects();
        page.run_all(&visit.steps).await?;
        page.run(&pause).await?;
        let snapshot = page.snapshot().await?;
        let change = if snapshot.address() == visit.before.address() {
            snapshot.diff(&visit.before)
        } else {
            snapshot.to_string()
        };
        let lines: Vec<String> = noteworthy(&page.take_effects()).chain([change]).collect();
        let change = with_groups(&mut page, lines.join("\n")).await;
        let survey = if visit.depth < MAX_DEPTH { survey_app(&mut page).await? } else { Survey::default() };
        let candidates = self.candidates(&mut page, &survey, &launcher.app).await?;
        // Waiting is slow, so wait only where a Start button may have started a timer: not if one ran from the start.
        let may_wait =
            visit.depth <= 1 && self.motion_at_start != Motion::Seen && !matches!(visit.steps[..], [Step::Wait(_)]);
        let motion = if may_wait { motion(&mut page, &snapshot).await.unwrap_or_default() } else { Motion::Still };
        page.finish().await?;
        Ok(VisitResult { snapshot, change, survey, candidates, motion })
    }

    async fn candidates(
        &self,
        page: &mut AppPage,
        survey: &Survey,
        subject: &AppUnderTest,
    ) -> Result<Vec<Candidate>, StepError> {
        let is_pressed = |control: &&Control| {
            use ControlKind::*;
            let is_choice = control.kind == Checkbox && control.form.is_none();
            (is_choice || matches!(control.kind, Button | Link | Dropdown | Clickable | Surface))
                && control.is_harmless(subject)
        };
        let mut candidates: Vec<Candidate> = Vec::new();
        for control in survey.usable().filter(is_pressed) {
            // A wizard's one button sends another form at each step.
            let fields = survey.controls.iter().filter(|field| control.submits && field.form == control.form);
            let address = control.href.clone().filter(|href| href.starts_with("http") && !href.ends_with('#'));
            let key = fields.fold(address.unwrap_or_else(|| control.key.clone()), |key, field| key + &field.key);
            let (family, most) = family_of(control);
            let families =
                self.families.iter().cloned().chain(candidates.iter().map(|candidate| family_of(&candidate.control).0));
            let is_enough = !control.submits && families.filter(|other| *other == family).count() >= most;
            let is_known_address = |candidate: &Candidate| candidate.key == key;
            if is_enough || self.tried.contains(&key) || candidates.iter().any(is_known_address) {
                continue;
            }
            let Some(click) = target_of(page, control).await?.map(Step::Click) else { continue };
            let mut form = survey.clone();
            form.controls.retain(|field| control.submits && field.form == control.form);
            let fills = fill_steps(page, &form).await?;
            if !fills.is_empty() {
                let steps = fills.into_iter().chain([click.clone()]).collect();
                candidates.push(Candidate { key: format!("{key} filled"), control: control.clone(), steps });
            }
            candidates.push(Candidate { key, control: control.clone(), steps: vec![click] });
        }
        Ok(candidates)
    }

    fn record(&mut self, visit: Visit, result: VisitResult) {
        // A form that has locked its button is still sending, and what it leads to is yet to come.
        let locked = |snapshot: &Snapshot| snapshot.texts().iter().filter(|text| text.is_disabled).count();
        let is_sending = visit.steps.len() > 1 && locked(&result.snapshot) > locked(&visit.before);
        if result.candidates.is_empty() && result.snapshot.address() == visit.before.address() {
            self.exhausted.extend(visit.tried_in_place);
        }
        let path = [visit.path, visit.steps].concat();
        let size = result.snapshot.lines().len();
        // An open list hides the page behind it.
        if size > self.fullest.0 && !(visit.depth == MAX_DEPTH && result.snapshot.has_role("listbox")) {
            self.fullest = (size, path.clone());
        }
        let route: Vec<Step> = self.person.clone().map(Step::As).into_iter().chain(path.clone()).collect();
        let usable: Vec<&Control> = result.survey.usable().collect();
        self.found.add(&usable, &result.survey.url, &route, visit.opener.as_deref());
        let mut shown = visit.shown;
        let change = self.seen.take(&result.change);
        if let Some(person) = self.person.as_ref().filter(|_| visit.depth == 0) {
            // In full, since what this person lacks matters as much as what is new.
            let page = excerpt(&result.change, VIEW_BYTES);
            self.views.push(format!("View {}, from the start: as: {person}\n{page}", self.views.len() + 1));
            shown = Some((self.views.len(), 0));
        } else if let Some(change) = change.filter(|_| visit.depth > 0) {
            self.novelties.push((change.lines().count(), path.clone()));
            let (start, known) = shown.map_or(("the start".into(), 0), |(view, known)| (format!("view {view}"), known));
            let steps: Vec<String> = path[known..].iter().map(Step::to_string).collect();
            let change = excerpt(&change, VIEW_BYTES.min(self.bytes_left()));
            self.views.push(format!("View {}, from {start}: {}\n{change}", self.views.len() + 1, steps.join("; ")));
            shown = Some((self.views.len(), path.len()));
        }

        let next_visit = |steps| Visit {
            path: path.clone(),
            shown,
            before: result.snapshot.clone(),
            steps,
            depth: visit.depth + 1,
            opener: visit.opener.clone(),
            tried_in_place: None,
        };
        if visit.depth == 0 {
            self.motion_at_start = result.motion;
        }
        if is_sending {
            self.queues[0].push_front(next_visit(vec![Step::Wait(SENDING)]));
        }
        if result.motion != Motion::Still {
            self.queues[0].push_back(next_visit(vec![Step::Wait(IDLE)]));
        }
        for Candidate { key, control, steps } in result.candidates {
            if self.tried.insert(key.clone()) {
                self.families.push(family_of(&control).0);
                let opens_view = control.navigates || control.kind == ControlKind::Button;
                let depth = if control.kind == ControlKind::Dropdown { MAX_DEPTH } else { visit.depth + 1 };
                self.queues[usize::from(!opens_view)].push_back(Visit {
                    depth,
                    tried_in_place: (!control.navigates).then_some(key),
                    opener: Some(control.key),
                    ..next_visit(steps)
                });
            }
        }
    }
}

/// What the control has in common with others that would show much the same, and how many of those are worth a try.
fn family_of(control: &Control) -> (String, usize) {
    let folder = control.href.as_ref().and_then(|href| href.rsplit_once('/')).map(|(folder, _)| folder);
    match (control.in_row, folder.filter(|folder| folder.matches('/').count() > 2 && !folder.ends_with('#'))) {
        (true, Some(folder)) => (folder.to_owned(), 2),
        (_, _) if control.navigates && !(control.in_row && control.href.is_none()) => (control.family.to_string(), 12),
        (true, None) => (control.family.to_string(), 1),
        (false, _) => (control.family.to_string(), if control.kind == ControlKind::Button { 6 } else { 2 }),
    }
}

async fn motion(page: &mut AppPage, snapshot: &Snapshot) -> Result<Motion, StepError> {
    page.run(&Step::Wait(Duration::from_millis(1_100))).await?;
    if page.snapshot().await?.lines() != snapshot.lines() {
        return Ok(Motion::Seen);
    }
    Ok(if snapshot.has_role("canvas") { Motion::Possible } else { Motion::Still })
}
