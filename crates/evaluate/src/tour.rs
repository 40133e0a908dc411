//! A look round the app, so that the model can write checks for views that it would otherwise have to ask for.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use crate::pending::Lead;
use vibeproof_browser::{Browser, BrowserError, Page, Patience, Snapshot, StepError, Subject, Viewport};
use vibeproof_spec::Step;

use crate::exam::{Scene, digest};
use crate::excerpt::excerpt;
use crate::run::{noteworthy, with_groups};
use crate::{Mode, Screenshot};

const MAX_VISITS: usize = 60;
const MAX_DEPTH: usize = 5;
/// Of controls that repeat from row to row, only the first is tried. Of others that look alike, this many.
const MAX_ALIKE: usize = 8;
const TOUR_BYTES: usize = 27_000;
const VIEW_BYTES: usize = 4_000;
/// Long enough for a game that is left alone to end.
const IDLE: Duration = Duration::from_secs(30);

pub(crate) struct FirstSight {
    pub scene: Scene,
    /// A digest of the first screenshot.
    pub look: String,
}

/// The inner error says why the app shows nothing.
pub(crate) async fn first_sight(
    browser: &Browser,
    subject: &Subject,
) -> Result<Result<FirstSight, String>, BrowserError> {
    let sight = async {
        let mut page = browser.page(subject).await?;
        page.settle().await?;
        page.health().await?;
        let (snapshot, desktop) = (page.snapshot().await?.to_string(), page.screenshot().await?);
        if snapshot.lines().count() < 2 {
            return Err(StepError::Unmet("the page is blank".into()));
        }
        let home = with_groups(&mut page, snapshot).await;
        let today = page.evaluate::<String>("new Date().toDateString()").await.ok().map(|date| excerpt(&date, 15));
        drop(page);
        let mut page = browser.page(&Subject { viewport: Viewport::PHONE, ..subject.clone() }).await?;
        page.settle().await?;
        let look = digest(&desktop);
        let screenshots = [("the app as it loads", desktop), ("the same on a phone", page.screenshot().await?)];
        let screenshots = screenshots.map(|(caption, png)| (caption.to_owned(), Screenshot(png.into()))).into();
        Ok(FirstSight { scene: Scene { mode: Mode::Web, home, views: Vec::new(), today, screenshots }, look })
    };
    apart(sight.await)
}

/// Keeps our own fault apart from what went wrong in the page.
fn apart<T>(outcome: Result<T, StepError>) -> Result<Result<T, String>, BrowserError> {
    match outcome {
        Err(StepError::Browser(error)) => Err(error),
        outcome => Ok(outcome.map_err(|error| error.to_string())),
    }
}

/// A place to go, from one that has been seen.
struct Trip {
    /// The steps to the place that has been seen, and its number if it is shown.
    from: (Vec<Step>, Option<usize>),
    steps: Vec<Step>,
    before: Snapshot,
    depth: usize,
}

struct Arrival {
    snapshot: Snapshot,
    /// What changed, as it is shown.
    news: String,
    leads: Vec<Lead>,
    /// The page goes on by itself.
    is_running: bool,
}

#[derive(Default)]
struct Tour {
    /// Links and forms lead to whole views, so they go before the rest.
    queues: [VecDeque<Trip>; 2],
    known_lines: HashSet<String>,
    tried: HashSet<String>,
    families: Vec<String>,
    views: Vec<String>,
}

/// Tries each kind of control once, breadth first, and tells of each try that showed something new.
pub(crate) async fn tour(browser: &Browser, subject: &Subject) -> Result<Vec<String>, BrowserError> {
    let subject = Subject {
        patience: Patience { action: Duration::from_secs(1), ..subject.patience },
        ..crate::pending::watched(subject)
    };
    let mut tour = Tour::default();
    let mut trips = vec![Trip { from: (Vec::new(), None), steps: Vec::new(), before: Snapshot::default(), depth: 0 }];
    let mut visits = 0;
    while !trips.is_empty() && visits < MAX_VISITS && tour.room() > 300 {
        visits += trips.len();
        let arrivals = futures::future::join_all(trips.iter().map(|trip| travel(browser, &subject, trip))).await;
        for (trip, arrival) in trips.into_iter().zip(arrivals) {
            match apart(arrival) {
                Ok(Ok(arrival)) => tour.arrive(trip, arrival),
                // A dead end is the probe's business, and a new browser serves the next trip.
                Ok(Err(_)) | Err(BrowserError::Gone) => {}
                Err(error) => return Err(error),
            }
        }
        // A fixed number at a time, so that every machine takes the same tour.
        trips = std::iter::from_fn(|| tour.queues.iter_mut().find_map(VecDeque::pop_front)).take(2).collect();
    }
    Ok(tour.views)
}

async fn travel(browser: &Browser, subject: &Subject, trip: &Trip) -> Result<Arrival, StepError> {
    let mut page = browser.page(subject).await?;
    page.settle().await?;
    for step in &trip.from.0 {
        page.run(step).await?;
    }
    page.take_effects();
    for step in &trip.steps {
        page.run(step).await?;
    }
    // Long enough for a view to slide in, and too short for a message to fade.
    page.run(&Step::Wait(Duration::from_millis(400))).await?;
    let snapshot = page.snapshot().await?;
    let lines: Vec<String> = noteworthy(&page.take_effects()).chain([snapshot.diff(&trip.before)]).collect();
    let news = with_groups(&mut page, lines.join("\n")).await;
    let leads = crate::pending::leads(&mut page).await?;
    let is_running = is_running(&mut page, &snapshot).await.unwrap_or(false);
    Ok(Arrival { snapshot, news, leads, is_running })
}

async fn is_running(page: &mut Page, snapshot: &Snapshot) -> Result<bool, StepError> {
    if snapshot.to_string().lines().any(|line| line.trim_start().starts_with("canvas")) {
        return Ok(true);
    }
    page.run(&Step::Wait(Duration::from_millis(1_100))).await?;
    Ok(page.snapshot().await? != *snapshot)
}

/// A line without its sign, its numbers and the focus, which change without making a view new.
fn gist(line: &str) -> String {
    line.replace("focused", "").replace(|c: char| !c.is_alphabetic(), "")
}

impl Tour {
    fn room(&self) -> usize {
        TOUR_BYTES.saturating_sub(self.views.iter().map(String::len).sum())
    }

    fn arrive(&mut self, trip: Trip, arrival: Arrival) {
        let is_new: Vec<bool> = arrival
            .news
            .lines()
            .map(|line| !line.starts_with("- ") && !self.known_lines.contains(&gist(line)))
            .collect();
        let mut number = None;
        if trip.depth > 0 && is_new.contains(&true) {
            number = Some(self.views.len() + 1);
            let (way, start) = match &trip.from {
                (_, Some(view)) => (&[][..], format!("from view {view}")),
                (way, None) => (&way[..], "from the start".into()),
            };
            let steps: Vec<String> = way.iter().chain(&trip.steps).map(Step::to_string).collect();
            let news = excerpt(&brief(&arrival.news, &is_new), VIEW_BYTES.min(self.room()));
            self.views.push(format!("View {}, {start}: {}\n{news}", self.views.len() + 1, steps.join("; ")));
        }
        self.known_lines.extend(arrival.news.lines().map(gist));
        if trip.depth >= MAX_DEPTH {
            return;
        }

        let has_waited = matches!(trip.steps[..], [Step::Wait(_)]);
        let way = [trip.from.0, trip.steps].concat();
        let onward = |steps| Trip {
            from: (way.clone(), number),
            steps,
            before: arrival.snapshot.clone(),
            depth: trip.depth + 1,
        };
        if arrival.is_running && !has_waited && trip.depth <= 1 {
            self.queues[0].push_back(onward(vec![Step::Wait(IDLE)]));
        }
        for lead in &arrival.leads {
            // A wizard's one button sends another form at each step.
            let fields: Vec<String> = lead
                .fills
                .iter()
                .map(|fill| {
                    gist(&fill.clone().targets_mut().iter().map(|target| target.to_string()).collect::<String>())
                })
                .collect();
            let alike = self.families.iter().filter(|family| **family == lead.family).count();
            let is_repeat = lead.fills.is_empty() && alike >= if lead.in_row { 1 } else { MAX_ALIKE };
            if is_repeat || !self.tried.insert(format!("{} {fields:?}", lead.key)) {
                continue;
            }
            self.families.push(lead.family.clone());
            if !lead.fills.is_empty() {
                self.queues[0].push_back(onward([&lead.fills[..], std::slice::from_ref(&lead.step)].concat()));
            }
            self.queues[usize::from(!lead.leads_far)].push_back(onward(vec![lead.step.clone()]));
        }
    }
}

/// A long change keeps what is new, and says where it left lines out.
fn brief(news: &str, is_new: &[bool]) -> String {
    if news.len() < 600 {
        return news.to_owned();
    }
    let mut lines: Vec<&str> =
        news.lines().zip(is_new).map(|(line, &is_new)| if is_new { line } else { "…" }).collect();
    lines.dedup_by(|line, before| *line == "…" && *before == "…");
    lines.join("\n")
}
