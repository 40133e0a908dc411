//! Builds a draft, stores it as a version, and probes it.

use std::sync::Arc;
use std::time::Duration;

use vibeproof_compile::{Build, BuildOptions, Types, explain_error};
use vibeproof_generate::Fault;
use vibeproof_model::Models;
use vibeproof_probe::{ProbeOptions, probe};
use vibeproof_runner::Environment;
use vibeproof_source::{Diagnostic, Draft, Files};
use vibeproof_spec::{Finding, FindingKind};
use vibeproof_store::{Status, VersionHead, now};

use crate::apps::shown_version::Offer;
use crate::backend::{migrations_of, remarks_on, unreadable_sql};
use crate::builder::regressions::regressions_of;
use crate::builder::serving::serve;
use crate::builder::{everyday_defects, leftovers, reproduction};
use crate::preview_data::faults_on_preview_data;
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::stored_data::faults_on_stored_data;
use crate::{Engine, Event, Phase, Result, Task, Version, VersionBody};

/// About how long a browser takes to load an app and draw it.
const FIRST_PAINT: Duration = Duration::from_millis(250);

pub struct Inspector<'a> {
    pub ctx: &'a RunContext,
    pub models: &'a Models,
    /// What all of the run's versions have in common.
    pub template: VersionBody,
}

impl Inspector<'_> {
    /// For versions that have only placeholders for these features.
    pub fn without(&self, unwritten_features: Vec<String>) -> Self {
        Self { template: VersionBody { unwritten_features, ..self.template.clone() }, ..*self }
    }

    /// Stores it with no probe, and returns the version's number.
    pub async fn build_only(&self, key: JournalKey, label: &str, parent: Option<i64>, draft: Draft) -> Result<i64> {
        let (mut version, ..) = Box::pin(self.build(key, label, parent, draft)).await?;
        if !version.body.faults.is_empty() {
            version.head.status = Status::Broken;
        }
        version.body.faults.iter().for_each(|fault| self.ctx.emit(Event::Fault { fault: fault.clone() }));
        self.ctx.save(&mut version).await?;
        Ok(version.head.number)
    }

    /// The files that a model's edit started from, in an app that is all models' work.
    async fn edited_files(&self) -> Result<Option<Files>> {
        let job = &self.ctx.job;
        let is_cleaned = matches!(job.task, Task::Edit { written: None, .. }) && !self.template.is_imported();
        let Some(base) = self.ctx.base().await?.filter(|_| is_cleaned) else { return Ok(None) };
        self.ctx.engine.apps().files(&base.body.files).await.map(Some)
    }

    /// With no environment if it does not build.
    async fn build(
        &self,
        key: JournalKey,
        label: &str,
        parent: Option<i64>,
        draft: Draft,
    ) -> Result<(Version, Build, Option<Box<dyn Environment>>)> {
        let ctx = self.ctx;
        let options = BuildOptions { tag_sources: true, types: Types::OnFailure, ..BuildOptions::default() };
        let mut build = ctx.engine.apps().build_draft(&ctx.app.id, draft, &self.template, options).await?;
        // Only after the build, whose rules put back an import that a reply forgot.
        if let Some(before) = self.edited_files().await?.filter(|_| build.site.is_some()) {
            build.repairs.extend(leftovers::remove_unused_files(&before, &mut build.files));
        }
        build.repairs.iter().for_each(|repair| ctx.emit(Event::Repaired { repair: repair.clone() }));

        let template = VersionBody { has_backend: migrations_of(&build.files).is_some(), ..self.template.clone() };
        let environment = self.serve(&mut build, &template).await?;
        let version = self.version_of(VersionBody { slot: key.to_string(), parent, ..template }, label, &build).await?;
        Ok((version, build, environment))
    }

    /// Returns the version's number.
    pub async fn inspect(&self, key: JournalKey, label: &str, parent: Option<i64>, draft: Draft) -> Result<i64> {
        let (ctx, engine) = (self.ctx, &self.ctx.engine);
        ctx.emit(Event::phase(Phase::Building, "Building"));
        let (mut version, build, environment) = Box::pin(self.build(key, label, parent, draft)).await?;
        let shown = ctx.shown().await?;
        let good = shown.as_ref().filter(|shown| shown.head.status >= Status::Runs);
        let mut everyday = Vec::new();
        if let Some(environment) = environment {
            ctx.save(&mut version).await?;
            if ctx.offer(&version, Offer::Draft).await? {
                yield_to_studio(engine).await;
            }
            everyday = self.probe(&mut version, &build, &*environment, good).await?;
            if version.body.faults.is_empty() {
                let regressions = Box::pin(regressions_of(ctx, self.models, &mut version, &*environment)).await?;
                version.body.faults.extend(regressions.iter().map(Fault::from));
            }
            if let Some(before) = self.edited_files().await? {
                everyday.extend(leftovers::unused_functions(&before, &build.files));
            }
        }
        let body = &mut version.body;
        version.head.status = if body.faults.is_empty() { Status::Runs } else { Status::Broken };
        body.faults.extend(everyday);
        body.faults.iter().for_each(|fault| ctx.emit(Event::Fault { fault: fault.clone() }));
        ctx.save(&mut version).await?;
        ctx.offer(&version, Offer::Draft).await?;
        Ok(version.head.number)
    }

    /// None if it does not build. A version whose back end is at fault loses its site, since that could not run.
    async fn serve(&self, build: &mut Build, body: &VersionBody) -> Result<Option<Box<dyn Environment>>> {
        let Some(mut site) = build.site.take() else { return Ok(None) };
        if body.has_backend {
            site = Arc::new(site.with_local_backend());
        }
        let faults = unreadable_sql(&build.files);
        let served = match faults.is_empty() {
            true => serve(self.ctx, site.clone(), &build.files, body, &body.checks).await?,
            false => Err(faults),
        };
        build.site = served.is_ok().then_some(site);
        Ok(served.map_err(|faults| build.diagnostics = faults).ok())
    }

    async fn version_of(&self, mut body: VersionBody, label: &str, build: &Build) -> Result<Version> {
        let (engine, app) = (&self.ctx.engine, &self.ctx.app.id);
        body.files = engine.apps().store_files(app, build.files.iter()).await?;
        (body.packages, body.repairs) = (build.packages.clone(), build.repairs.clone());
        body.remarks = remarks_on(&build.files);
        match &build.site {
            Some(site) => body.site = Some(engine.apps().store_files(app, site.iter()).await?),
            None => (body.faults, body.hints) = (as_faults(&build.diagnostics), as_faults(&build.hints)),
        }
        let head = VersionHead {
            app: app.clone(),
            number: 0,
            run: self.ctx.lease.run.clone(),
            label: label.into(),
            status: Status::Unchecked,
            score: None,
            not_built: Vec::new(),
            thumbnail: None,
            created_at: now(),
        };
        Ok(Version { head, body })
    }

    /// Returns the everyday defects apart. They go to the fixer too, but a version that has only those still runs.
    async fn probe(
        &self,
        version: &mut Version,
        build: &Build,
        app: &dyn Environment,
        good: Option<&Version>,
    ) -> Result<Vec<Fault>> {
        let (engine, body) = (&self.ctx.engine, &mut version.body);
        self.ctx.emit(Event::phase(Phase::Probing, "Clicking through it in a browser"));
        let mut report = probe(engine.browser(), app, &ProbeOptions::default()).await?;
        let access = app.access().unwrap_or_default();
        report.findings.splice(..0, access.findings);
        body.access = access.observed;
        // The holes of an imported project are reported, and fixed only when its owner asks for a verdict.
        let is_imported = body.is_imported();
        let is_fault = |finding: &&Finding| finding.is_error() && !(is_imported && finding.kind == FindingKind::Access);
        body.faults = report.findings.iter().filter(is_fault).map(|finding| locate_finding(finding, build)).collect();
        body.faults.extend(Box::pin(faults_on_preview_data(self.ctx, &build.files, body.spec.as_deref())).await?);
        if let Some(good) = good.filter(|good| body.faults.is_empty() && good.body.files != body.files) {
            body.faults = faults_on_stored_data(self.ctx, good, app, build).await?;
        }
        if body.faults.is_empty() {
            let remaining = reproduction::remaining_crash(self.ctx, app).await?;
            body.faults.extend(remaining.map(|finding| locate_finding(&finding, build)));
        }
        if report.findings.iter().any(|finding| finding.is_error() && finding.kind == FindingKind::Crash) {
            // Hints are optional, so an error here does not fail the run.
            body.hints = as_faults(&engine.compiler().type_hints(build).await.unwrap_or_default());
        }
        let everyday = Box::pin(everyday_defects::raise_to_errors(self.ctx, body, &mut report.findings)).await?;
        report.findings.sort_by_key(|finding| finding.severity);
        (body.findings, body.storage) = (report.findings, report.storage);
        if let Some(screenshot) = &report.screenshot {
            version.head.thumbnail = Some(engine.store().put_blob(&version.head.app, screenshot).await?);
        }
        Ok(everyday.iter().map(Fault::from).collect())
    }
}

/// Delays the probe, which would otherwise use every core while the studio loads the new version.
async fn yield_to_studio(engine: &Engine) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if engine.settings().live && cores <= engine.browser().max_pages() {
        tokio::time::sleep(FIRST_PAINT).await;
    }
}

fn as_faults(diagnostics: &[Diagnostic]) -> Vec<Fault> {
    diagnostics.iter().map(Fault::from).collect()
}

/// A finding as a fault, at the innermost line of the app's own source in its stack.
pub fn locate_finding(finding: &Finding, build: &Build) -> Fault {
    let mut fault = Fault::from(finding);
    fault.suggestion = explain_error(&finding.message).or(fault.suggestion);
    match finding.stack.iter().find_map(|frame| build.locate(&frame.url, frame.line, frame.column)) {
        Some(place) => fault.at(place.file, place.line, place.frame),
        None => fault,
    }
}
