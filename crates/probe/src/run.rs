//! A whole probe: two walks side by side, and then the replays.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use tokio::sync::oneshot;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserError, StepError, Timeouts};
use vibeproof_runner::{Environment, Launcher};
use vibeproof_spec::Finding;

use crate::evidence::{Evidence, Sighting};
use crate::explore::Appetite;
use crate::map::Map;
use crate::survey::SCRIPT;
use crate::visit::{Halt, Visit, Walked, carry_on};
use crate::{ProbeReport, audit, confirm, dead_controls, game};

/// At most this many sightings, and as many silent controls, are replayed.
const MAX_REPLAYED: usize = 12;
/// Only the gravest few get their steps shortened.
const MAX_SHORTENED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProbeOptions {
    /// About how many actions the walks may make. Replays come on top.
    pub actions: usize,
    /// Whether to run axe-core on the first view.
    pub audit: bool,
}

impl Default for ProbeOptions {
    fn default() -> Self {
        Self { actions: 240, audit: true }
    }
}

impl ProbeOptions {
    fn share(&self, percent: usize) -> usize {
        self.actions.saturating_mul(percent) / 100
    }
}

/// Explores the app, and reports what is wrong with it. An error says nothing about the app.
pub fn probe<'a>(
    browser: &'a Browser,
    environment: &'a dyn Environment,
    options: &'a ProbeOptions,
) -> BoxFuture<'a, Result<ProbeReport, BrowserError>> {
    // Boxed, so that its large state and its code stay out of every caller.
    Box::pin(async move {
        let mut subject = AppUnderTest { init_script: Some(SCRIPT.clone()), ..environment.app().by(Author::Tool) };
        subject.timeouts = Timeouts { action: Duration::from_millis(400), ..subject.timeouts };
        // Ids made of a pinned seed and date would collide in a real database.
        if !subject.policy.changes_shared_data(Author::Tool) {
            subject = subject.repeatable();
        }
        let launcher = Launcher::new(browser, environment).with(subject);
        match probe_once(&launcher, options).boxed().await {
            Err(BrowserError::Gone) => probe_once(&launcher, options).boxed().await,
            other => other,
        }
    })
}

async fn probe_once(launcher: &Launcher<'_>, options: &ProbeOptions) -> Result<ProbeReport, BrowserError> {
    let subject = &launcher.app;
    let (send_map, map) = oneshot::channel();
    let main = main_walk(launcher, options, send_map);
    let side = side_walk(launcher, options, map);
    // Pages that write to one server would change each other's data.
    let at_once = if subject.policy.changes_shared_data(Author::Tool) { 1 } else { 2 };
    let (mut evidence, (side_evidence, mut report)) =
        if at_once == 1 { (main.await?, side.await?) } else { tokio::try_join!(main, side)? };
    evidence.absorb(side_evidence);

    let mut replays: Vec<BoxFuture<Result<Option<Finding>, BrowserError>>> = Vec::new();
    for (rank, sighting) in take_sightings(&mut evidence).into_iter().take(MAX_REPLAYED).enumerate() {
        replays.push(confirm::confirm(launcher, sighting, rank < MAX_SHORTENED).boxed());
    }
    for (rank, suspect) in dead_controls::suspects(&evidence).into_iter().take(MAX_REPLAYED).enumerate() {
        replays.push(dead_controls::confirm(launcher, suspect, rank < MAX_SHORTENED).boxed());
    }
    let confirmed: Vec<Option<Finding>> = stream::iter(replays).buffered(at_once).try_collect().boxed().await?;
    report.findings.extend(confirmed.into_iter().flatten());
    Ok(report.complete(evidence, subject))
}

fn take_sightings(evidence: &mut Evidence) -> Vec<Sighting> {
    let mut sightings: Vec<Sighting> = std::mem::take(&mut evidence.sightings).into_values().collect();
    let mut families = BTreeSet::new();
    for (key, (family, sighting)) in std::mem::take(&mut evidence.covered) {
        if !evidence.free.contains(&key)
            && !evidence.trials.contains_key(&key)
            && families.len() < 3
            && families.insert(family)
        {
            sightings.push(sighting);
        }
    }
    sightings.sort_by_key(|sighting| (sighting.finding.severity, sighting.finding.kind, sighting.finding.odd_input));
    sightings
}

fn ended(outcome: Walked) -> Result<(), BrowserError> {
    match outcome {
        Err(Halt::Browser(ours)) => Err(ours),
        _ => Ok(()),
    }
}

/// What the main walk has learnt of the app, once it has been everywhere.
struct Learnt {
    map: Map,
    game: Option<crate::evidence::GameSite>,
}

/// Builds up data and looks at it from every side, then takes it away again.
async fn main_walk(
    launcher: &Launcher<'_>,
    options: &ProbeOptions,
    send: oneshot::Sender<Learnt>,
) -> Result<Evidence, BrowserError> {
    let mut visit = Visit::open(launcher, Map::default()).await?;
    let walk = async {
        visit.arrive().await?;
        visit.explore(options.share(33), Appetite::Everything).await?;
        send.send(Learnt { map: visit.map.clone(), game: visit.evidence.game.clone() }).ok();
        visit.let_time_pass().await?;
        if visit.evidence.left_over > 0 {
            visit.explore(options.share(60), Appetite::NewKinds).await?;
        }
        if !visit.deposits.is_empty() {
            visit.tour(options.share(3)).await?;
        }
        visit.press_suspects().await?;
        if visit.now.stored_bytes > 0 {
            visit.reload().await?;
            visit.tour(options.share(2)).await?;
        }
        let before = visit.evidence.actions;
        visit.destroy(before + options.share(8)).await?;
        visit.press_suspects().await?;
        if visit.evidence.actions > before {
            visit.tour(options.share(2)).await?;
        }
        Ok(())
    };
    ended(walk.await)?;
    visit.page.finish().await?;
    Ok(visit.evidence)
}

/// Sees the app empty and narrow, and then, with the main walk's map, gives it odd input and plays it to the end.
async fn side_walk(
    launcher: &Launcher<'_>,
    options: &ProbeOptions,
    learnt: oneshot::Receiver<Learnt>,
) -> Result<(Evidence, ProbeReport), BrowserError> {
    let mut report = ProbeReport::default();
    let mut visit = Visit::open(launcher, Map::default()).await?;
    let walk = async {
        let arrived = visit.arrive().await;
        report.only_login = visit.now.asks_to_log_in;
        if !visit.evidence.has_hung() {
            carry_on(first_look(&mut visit, options.audit && arrived.is_ok(), &mut report).await)?;
        }
        arrived?;
        visit.tour(options.share(3)).await?;
        visit.restart().await?;
        visit.go_narrow().await?;
        visit.tour(options.share(2)).await
    };
    ended(walk.await)?;
    // The page is given up meanwhile, since the main walk may be waiting for its place.
    let Visit { mut evidence, page, .. } = visit;
    page.finish().await?;
    let Ok(Learnt { map, game }) = learnt.await else { return Ok((evidence, report)) };

    let mut visit = Visit::open(launcher, map).await?;
    let walk = async {
        visit.arrive().await?;
        visit.play_through(options.share(8)).await?;
        if visit.evidence.actions > 0 {
            visit.restart().await?;
        }
        visit.fill_oddly(visit.evidence.actions + options.share(12)).await?;
        if !visit.deposits.is_empty() {
            visit.tour(options.share(2)).await?;
        }
        Ok(())
    };
    ended(walk.await)?;
    let Visit { evidence: later, page, .. } = visit;
    page.finish().await?;
    evidence.absorb(later);
    if let Some(site) = game {
        report.findings.extend(game::play(launcher, &site, &mut evidence).await?);
    }
    Ok((evidence, report))
}

async fn first_look(visit: &mut Visit<'_>, with_audit: bool, report: &mut ProbeReport) -> Walked {
    let picture = visit.page.screenshot().await;
    report.screenshot = visit.bear(picture).await?;
    if !with_audit {
        return Ok(());
    }
    match audit::audit(&mut visit.page).await {
        Ok(findings) => (report.audited, report.findings) = (true, findings),
        Err(StepError::Browser(BrowserError::Gone)) => return Err(Halt::Browser(BrowserError::Gone)),
        // The rest of the probe is worth having without it.
        Err(error) => {
            report.notes.push(format!("Accessibility was not checked: {error}."));
            return visit.restart().await;
        }
    }
    Ok(())
}
