//! A whole probe: two walks side by side, and then the replays.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use tokio::sync::oneshot;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserError, StepError, Timeouts};
use vibeproof_runner::{Environment, Launcher};
use vibeproof_spec::Finding;

use crate::evidence::{Candidate, Evidence};
use crate::explorer::{Explorer, Interrupt, StepResult, ignore_restart};
use crate::main_pass::Coverage;
use crate::map::ControlMap;
use crate::survey::SCRIPT;
use crate::usage::FoundControls;
use crate::{Baseline, ProbeReport, audit, confirm, dead_controls, everyday, game, layout, passes};

/// At most this many candidates, and as many controls with no effect, are replayed.
const MAX_REPLAYED: usize = 12;
/// Only the most severe few get their steps shortened.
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
    probe_with_baseline(browser, environment, options, None)
}

/// As [`probe`], with the findings that the baseline accepts set apart.
pub fn probe_with_baseline<'a>(
    browser: &'a Browser,
    environment: &'a dyn Environment,
    options: &'a ProbeOptions,
    baseline: Option<&'a Baseline>,
) -> BoxFuture<'a, Result<ProbeReport, BrowserError>> {
    // Accepted findings must not use up the replays that a new one needs.
    let max_replays = if baseline.is_some() { usize::MAX } else { MAX_REPLAYED };
    // Boxed, so that its large state and its code stay out of every caller.
    Box::pin(async move {
        let accounts = environment.signed_in().await?;
        let share = |percent| ProbeOptions { actions: options.share(percent), ..options.clone() };
        let as_visitor = share(if accounts.is_empty() { 100 } else { 25 });
        let mut report = probe_environment(browser, environment, &as_visitor, max_replays).await?;
        for (account, percent) in accounts.iter().zip([100, 50]) {
            report = probe_environment(browser, &**account, &share(percent), max_replays).await?.with_visitor(report);
        }
        if let Some(baseline) = baseline {
            baseline.apply(&mut report);
        }
        Ok(report)
    })
}

async fn probe_environment(
    browser: &Browser,
    environment: &dyn Environment,
    options: &ProbeOptions,
    max_replays: usize,
) -> Result<ProbeReport, BrowserError> {
    let mut subject = AppUnderTest { init_script: Some(SCRIPT.clone()), ..environment.app().by(Author::Tool) };
    subject.timeouts = Timeouts { action: Duration::from_millis(400), ..subject.timeouts };
    // Ids made of a pinned seed and date would collide in a real database.
    if !subject.policy.changes_shared_data(Author::Tool) {
        subject = subject.repeatable();
    }
    let launcher = Launcher::new(browser, environment).with(subject);
    match probe_once(&launcher, options, max_replays).boxed().await {
        Err(BrowserError::Gone) => probe_once(&launcher, options, max_replays).boxed().await,
        other => other,
    }
}

async fn probe_once(
    launcher: &Launcher<'_>,
    options: &ProbeOptions,
    max_replays: usize,
) -> Result<ProbeReport, BrowserError> {
    let subject = &launcher.app;
    let (send_map, map) = oneshot::channel();
    let side = side_walk(launcher, options, map);
    // Pages that write to one server would change each other's data.
    let at_once = if subject.policy.changes_shared_data(Author::Tool) { 1 } else { 2 };
    let main = async {
        let (mut evidence, map) = main_walk(launcher, options, send_map).boxed().await?;
        let controls = FoundControls::of(&map).redacted(&subject.variables).controls;
        if evidence.has_hung() {
            return Ok((evidence, Vec::new(), controls));
        }
        let results = everyday::examine(launcher, &map, &evidence.held_at_load, options.share(75), at_once).await?;
        evidence.absorb(results.evidence);
        Ok((evidence, results.findings, controls))
    };
    let ((mut evidence, everyday, controls), (side_evidence, mut report)) =
        if at_once == 1 { (main.await?, side.await?) } else { tokio::try_join!(main, side)? };
    evidence.absorb(side_evidence);
    report.controls = controls;
    report.findings.extend(everyday);

    let mut replays: Vec<BoxFuture<Result<Option<Finding>, BrowserError>>> = Vec::new();
    for (rank, candidate) in take_candidates(&mut evidence).into_iter().take(max_replays).enumerate() {
        replays.push(confirm::confirm(launcher, candidate, rank < MAX_SHORTENED).boxed());
    }
    for (rank, suspect) in dead_controls::suspects(&evidence).into_iter().take(max_replays).enumerate() {
        replays.push(dead_controls::confirm(launcher, suspect, rank < MAX_SHORTENED).boxed());
    }
    let confirmed: Vec<Option<Finding>> = stream::iter(replays).buffered(at_once).try_collect().boxed().await?;
    report.findings.extend(confirmed.into_iter().flatten());
    Ok(report.complete(evidence, subject))
}

fn take_candidates(evidence: &mut Evidence) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = std::mem::take(&mut evidence.candidates).into_values().collect();
    let mut families = BTreeSet::new();
    for (key, (family, candidate)) in std::mem::take(&mut evidence.covered) {
        if !evidence.free.contains(&key)
            && !evidence.trials.contains_key(&key)
            && families.len() < 3
            && families.insert(family)
        {
            candidates.push(candidate);
        }
    }
    candidates
        .sort_by_key(|candidate| (candidate.finding.severity, candidate.finding.kind, candidate.finding.odd_input));
    candidates
}

fn our_error(outcome: StepResult) -> Result<(), BrowserError> {
    match outcome {
        Err(Interrupt::Browser(ours)) => Err(ours),
        _ => Ok(()),
    }
}

/// What the main walk has learnt of the app, once it has been everywhere.
struct Discovered {
    map: ControlMap,
    game: Option<crate::evidence::GameSite>,
}

/// Creates data, opens each view with it, reloads, and then deletes it.
async fn main_walk(
    launcher: &Launcher<'_>,
    options: &ProbeOptions,
    send: oneshot::Sender<Discovered>,
) -> Result<(Evidence, ControlMap), BrowserError> {
    let mut explorer = Explorer::open(launcher, ControlMap::default()).await?;
    let walk = async {
        explorer.inspect_start().await?;
        explorer.explore(options.share(33), Coverage::Everything).await?;
        send.send(Discovered { map: explorer.map.clone(), game: explorer.evidence.game.clone() }).ok();
        passes::let_time_pass(&mut explorer).await?;
        if explorer.evidence.left_over > 0 {
            explorer.explore(options.share(60), Coverage::NewKinds).await?;
        }
        if !explorer.history.storing_routes.is_empty() {
            passes::open_views(&mut explorer, options.share(3)).await?;
        }
        passes::press_suspects(&mut explorer).await?;
        if explorer.now.stored_bytes > 0 {
            passes::reload(&mut explorer).await?;
            passes::open_views(&mut explorer, options.share(2)).await?;
        }
        let before = explorer.evidence.actions;
        passes::destroy(&mut explorer, before + options.share(8)).await?;
        passes::press_suspects(&mut explorer).await?;
        if explorer.evidence.actions > before {
            passes::open_views(&mut explorer, options.share(2)).await?;
        }
        Ok(())
    };
    our_error(walk.await)?;
    explorer.page.finish().await?;
    Ok((explorer.evidence, explorer.map))
}

/// Sees the app empty and narrow, and then, with the main walk's map, gives it odd input and plays it to the end.
async fn side_walk(
    launcher: &Launcher<'_>,
    options: &ProbeOptions,
    discovered: oneshot::Receiver<Discovered>,
) -> Result<(Evidence, ProbeReport), BrowserError> {
    let mut report = ProbeReport::default();
    let mut explorer = Explorer::open(launcher, ControlMap::default()).await?;
    let walk = async {
        let started = explorer.inspect_start().await;
        report.only_login = explorer.now.asks_to_log_in;
        if !explorer.evidence.has_hung() {
            ignore_restart(capture_start(&mut explorer, options.audit && started.is_ok(), &mut report).await)?;
        }
        started?;
        passes::open_views(&mut explorer, options.share(3)).await?;
        explorer.restart().await?;
        passes::try_phone_width(&mut explorer).await?;
        passes::open_views(&mut explorer, options.share(2)).await
    };
    our_error(walk.await)?;
    // Release the browser permit first, since the main walk may be waiting for it.
    let Explorer { mut evidence, page, .. } = explorer;
    page.finish().await?;
    let Ok(Discovered { map, game }) = discovered.await else { return Ok((evidence, report)) };

    let mut explorer = Explorer::open(launcher, map.clone()).await?;
    let walk = async {
        explorer.inspect_start().await?;
        passes::play_through(&mut explorer, options.share(8)).await?;
        if explorer.evidence.actions > 0 {
            explorer.restart().await?;
        }
        let until = explorer.evidence.actions + options.share(12);
        passes::submit_odd_input(&mut explorer, until).await?;
        if !explorer.history.storing_routes.is_empty() {
            passes::open_views(&mut explorer, options.share(2)).await?;
        }
        Ok(())
    };
    our_error(walk.await)?;
    let Explorer { evidence: later, page, .. } = explorer;
    page.finish().await?;
    evidence.absorb(later);
    report.findings.extend(layout::find_defects(launcher, map, options.share(12), &mut evidence).boxed().await?);
    if let Some(site) = game {
        report.findings.extend(game::play(launcher, &site, &mut evidence).await?);
    }
    Ok((evidence, report))
}

async fn capture_start(explorer: &mut Explorer<'_>, with_audit: bool, report: &mut ProbeReport) -> StepResult {
    let picture = explorer.page.screenshot().await;
    report.screenshot = explorer.recover(picture).await?;
    if !with_audit {
        return Ok(());
    }
    match audit::audit(&mut explorer.page).await {
        Ok(findings) => (report.audited, report.findings) = (true, findings),
        Err(StepError::Browser(BrowserError::Gone)) => return Err(Interrupt::Browser(BrowserError::Gone)),
        // The rest of the probe is worth having without it.
        Err(error) => {
            report.notes.push(format!("Accessibility was not checked: {error}."));
            return explorer.restart().await;
        }
    }
    Ok(())
}
