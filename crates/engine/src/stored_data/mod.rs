//! Checks that a version can take over the data that another one stored.
//!
//! Both versions run in a browser (`crawl`), on stand-ins for what people typed (`stand_ins`), and are compared
//! value by value (`losses`). `restore` applies that to a version that is shown again. Less is asked of a version
//! that has a back end (`with_backend`).

mod crawl;
mod losses;
mod merge;
mod restore;
mod stand_ins;
mod values;
mod variation;
mod vocabulary;
mod with_backend;

use std::sync::Arc;

use vibeproof_browser::{AppUnderTest, Browser, StorageState};
use vibeproof_compile::Build;
use vibeproof_generate::Fault;
use vibeproof_probe::{ProbeOptions, probe};
use vibeproof_runner::Environment;
use vibeproof_source::Files;
use vibeproof_spec::{Finding, FindingKind, Severity};

pub use self::restore::RestorePlan;
use self::values::{Entries, Field, fields};
pub use self::vocabulary::Vocabulary;
pub use self::with_backend::notice_of_first_backend;
use crate::backend::migrations_of;
use crate::builder::inspection::locate_finding;
use crate::builder::serving::ServedSite;
use crate::notes::observed_faults::signature;
use crate::run::context::RunContext;
use crate::{Engine, Result, Task, Version};

const PROBE_ACTIONS: usize = 22;
const SHAPE_BYTES: usize = 1500;
const INSTRUCTION_BYTES: usize = 400;

/// What goes wrong when `new`, which has no error on empty storage, runs on the data of `old`.
pub async fn faults_on_stored_data(
    ctx: &RunContext,
    old: &Version,
    new: &dyn Environment,
    build: &Build,
) -> Result<Vec<Fault>> {
    let engine = &ctx.engine;
    let saved = engine.store().current_storage(&old.head.app).await?;
    if saved.is_none() && old.body.storage.local.is_empty() {
        return Ok(Vec::new());
    }
    let Some(change) = VersionChange::new(engine, old, new.app(), &build.files).await? else { return Ok(Vec::new()) };
    let has_backend = migrations_of(&build.files).is_some();
    let peoples = saved.map(|saved| change.stand_ins_for(&saved.entries));
    // The crawl types what the probe typed, so that data gets stand-ins too, to be told from new entries.
    let probes = StorageState { local: change.stand_ins_for(&change.old_sample).local, ..old.body.storage.clone() };
    for storage in peoples.iter().chain([&probes]).filter(|storage| !storage.local.is_empty()) {
        let findings = match has_backend {
            true => Box::pin(with_backend::findings(ctx, (old, new), &storage.local, &change.vocabulary)).await?,
            false => Box::pin(change.findings(storage)).await?,
        };
        if !findings.is_empty() {
            let mut faults: Vec<Fault> = findings.iter().map(|finding| locate_finding(finding, build)).collect();
            let advice = advice(&ctx.job.task, has_backend, &fields(&storage.local, &change.vocabulary));
            faults[0].suggestion = Some(faults[0].suggestion.iter().fold(advice, |all, own| format!("{own} {all}")));
            return Ok(faults);
        }
    }
    Ok(Vec::new())
}

/// Two versions, both running.
struct VersionChange<'a> {
    browser: &'a Browser,
    old: ServedSite,
    new: &'a AppUnderTest,
    vocabulary: Vocabulary,
    /// What the old version stored under the probe.
    old_sample: Entries,
}

impl<'a> VersionChange<'a> {
    /// None if `old` does not build.
    async fn new(engine: &'a Engine, old: &Version, new: &'a AppUnderTest, new_files: &Files) -> Result<Option<Self>> {
        let Some(served) = serve(engine, old).await? else { return Ok(None) };
        let old_sample = old.body.storage.local.clone();
        let vocabulary = Vocabulary::of(&[&engine.apps().files(&old.body.files).await?, new_files], &old_sample);
        Ok(Some(Self { browser: engine.browser(), old: served, new, vocabulary, old_sample }))
    }

    fn stand_ins_for(&self, typed: &Entries) -> StorageState {
        let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
        let mut typed = typed.clone();
        typed.retain(|key, _| !with_backend::is_session(key));
        StorageState { local: stand_ins::replace(&typed, &self.vocabulary, today), ..StorageState::default() }
    }

    /// The new version's errors on this storage, or else the data that it loses.
    async fn findings(&self, storage: &StorageState) -> Result<Vec<Finding>> {
        let on_storage = |subject: &AppUnderTest| AppUnderTest { storage: storage.clone(), ..subject.clone() };
        let (old, new) = (on_storage(&self.old.subject), on_storage(self.new));
        let mut found = errors(self.browser, &new).await?;
        if !found.is_empty() {
            // An error that the old version has too is not the change's doing, and may be that of the stand-ins.
            found = not_among(found, &errors(self.browser, &old).await?);
        }
        if !found.is_empty() {
            return Ok(found);
        }
        let lost = losses::find(self, &old, &new).await?.into_iter();
        Ok(lost.map(|message| Finding::new(FindingKind::LostData, Severity::Error, message, Vec::new())).collect())
    }
}

async fn errors(browser: &Browser, subject: &AppUnderTest) -> Result<Vec<Finding>> {
    use FindingKind::{Blank, Crash, GarbageText, Hang};
    let options = ProbeOptions { actions: PROBE_ACTIONS, audit: false };
    let mut findings = probe(browser, subject, &options).await?.findings;
    findings.retain(|it| it.is_error() && matches!(it.kind, Crash | Hang | Blank | GarbageText));
    Ok(findings)
}

fn not_among(mut findings: Vec<Finding>, known: &[Finding]) -> Vec<Finding> {
    let of = |finding: &Finding| signature(&Fault::from(finding));
    findings.retain(|finding| known.iter().all(|known| of(known) != of(finding)));
    findings
}

/// None if the version does not build.
async fn serve(engine: &Engine, version: &Version) -> Result<Option<ServedSite>> {
    let Some(site) = engine.apps().site(version).await? else { return Ok(None) };
    ServedSite::new(Arc::new(site)).await.map(Some)
}

fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The fixer's prompt does not otherwise say what the edit was for.
pub fn quoted_instruction(task: &Task) -> Option<String> {
    let Task::Edit { instruction, .. } = task else { return None };
    (!instruction.trim().is_empty()).then(|| format!("The user asked: {:?}.", clip(instruction, INSTRUCTION_BYTES)))
}

fn advice(task: &Task, has_backend: bool, fields: &[Field]) -> String {
    let examples = fields.iter().map(|field| format!("{} = {}", field.path, clip(&field.values[0].to_string(), 40)));
    let shape = examples.collect::<Vec<_>>().join("; ");
    let removal = quoted_instruction(task).map(|asked| {
        format!(
            " {asked} Only if that removes a field or a feature: stop showing it, and keep its stored values under a \
             field or key whose name has the word \"removed\", such as `removed_note`."
        )
    });
    let general = match has_backend {
        true => with_backend::ADVICE,
        false => {
            "This happens only on data that the previous version stored. Read that data as it is, convert it as the app \
             loads, show it, and write all of it back."
        }
    };
    let (removal, shape) = (removal.unwrap_or_default(), clip(&shape, SHAPE_BYTES));
    format!("{general}{removal} Its localStorage, with made-up values: {shape}")
}
