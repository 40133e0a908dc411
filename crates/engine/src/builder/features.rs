//! Writes a large app: its foundation, and then all of its features at the same time.

use std::ops::ControlFlow;

use futures::future::join_all;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use vibeproof_generate::{Approach, FeatureFiles, ask_again};
use vibeproof_model::{CallEvent, Prompt, Role};
use vibeproof_source::{Draft, Files, read_reply};
use vibeproof_spec::Spec;

use super::{VersionBuilder, is_unusable_reply};
use crate::apps::shown_version::Offer;
use crate::image::app_files::add_pictures;
use crate::rounds::CandidateId;
use crate::run::journal::JournalKey;
use crate::{Event, Phase, Result, Version};

/// Up to here, one call writes the app for less, and about as soon.
const MOST_REQUIREMENTS_IN_ONE_CALL: usize = 20;

pub fn is_built_by_feature(spec: &Spec) -> bool {
    spec.features.len() > 1 && spec.requirements.len() > MOST_REQUIREMENTS_IN_ONE_CALL
}

/// The foundation with the features that build so far.
struct Assembly {
    files: Files,
    unwritten: Vec<String>,
}

struct FeatureWriter<'a> {
    builder: &'a VersionBuilder<'a>,
    id: CandidateId,
    foundation: Files,
    /// Held while a feature is built onto it, so that a clash between two is the later one's fault.
    assembly: Mutex<Assembly>,
    /// The vendor has read the prefix that all features' prompts share, and so has it in its cache.
    is_cached: CancellationToken,
}

impl VersionBuilder<'_> {
    /// Breaks with the last try at a foundation that does not build. A feature that does not keeps its placeholder,
    /// and is left to the rounds.
    pub(super) async fn write_features(&self, id: CandidateId, spec: &Spec) -> Result<ControlFlow<Version, Files>> {
        let unwritten: Vec<String> = spec.features.iter().map(|feature| feature.name.clone()).collect();
        let version = self.write_foundation(id, spec, &unwritten).await?;
        if !version.body.faults.is_empty() {
            return Ok(ControlFlow::Break(version));
        }
        let foundation = self.ctx.engine.apps().files(&version.body.files).await?;
        let features = FeatureFiles::of(spec, &foundation);
        let assembly = Mutex::new(Assembly { files: foundation.clone(), unwritten });
        let writer = FeatureWriter { builder: self, id, foundation, assembly, is_cached: CancellationToken::new() };
        if self.models.uses_relay(Role::Generate) {
            writer.is_cached.cancel();
        }
        self.ctx.emit(Event::phase(Phase::Generating, format!("Writing {} features side by side", features.len())));
        let results = join_all(features.iter().zip(1..).map(|(feature, place)| writer.write(feature, place))).await;

        let Assembly { files, unwritten } = writer.assembly.into_inner();
        let Some(error) = results.into_iter().find_map(Result::err) else { return Ok(ControlFlow::Continue(files)) };
        let finished = features.len() - unwritten.len();
        if finished > 0 {
            // The probe is free, so what is paid for is left as an app that is known to run.
            let (key, label) = (JournalKey::FinishedFeatures(id, finished), "The finished features");
            let inspector = self.inspector.without(unwritten);
            self.ctx.once(key, inspector.inspect(key, label, None, files.into())).await?;
        }
        Err(error)
    }

    async fn write_foundation(&self, id: CandidateId, spec: &Spec, unwritten: &[String]) -> Result<Version> {
        let (ctx, inspector) = (self.ctx, self.inspector.without(unwritten.to_vec()));
        let (mut role, mut prompt, mut files, mut parent) =
            (Role::Generate, self.brief.foundation(spec), Files::new(), None);
        let mut fix = 0;
        loop {
            let (key, label) = (JournalKey::Feature(id, 0, fix), with_fix("Foundation", fix));
            let building = async {
                ctx.emit(Event::phase(if fix == 0 { Phase::Generating } else { Phase::Fixing }, &label));
                let reply = ctx.ask(self.models, JournalKey::FeatureReply(id, 0, fix), role, &prompt, &|_| {}).await?;
                let mut draft = read_reply(&reply.text, &files);
                add_pictures(&mut draft.files, &self.pictures);
                inspector.build_only(key, &label, parent, draft).await
            };
            let version = ctx.version(ctx.once(key, building).await?).await?;
            let faults = &version.body.faults;
            if faults.is_empty() || fix == ctx.job.limits.fixes {
                return Ok(version);
            }
            if faults.iter().any(is_unusable_reply) {
                prompt = ask_again(prompt, faults);
            } else {
                files = ctx.engine.apps().files(&version.body.files).await?;
                let diagnosis = [faults.as_slice(), &version.body.hints].concat();
                (role, prompt) = (Role::Fix, self.brief.fix(&files, &diagnosis, Approach::Edit).about("foundation"));
            }
            (parent, fix) = (Some(version.head.number), fix + 1);
        }
    }
}

impl FeatureWriter<'_> {
    async fn write(&self, feature: &FeatureFiles, place: usize) -> Result<()> {
        let VersionBuilder { ctx, brief, .. } = self.builder;
        let (mut role, mut prompt) = (Role::Generate, brief.feature(&self.foundation, feature));
        let (mut own, mut parent) = (self.foundation.clone(), None);
        for fix in 0..=ctx.job.limits.fixes {
            let reply = self.ask(place, fix, role, &prompt).await?;
            let version = self.assemble(feature, (place, fix), parent, read_reply(&reply, &own), &own).await?;
            let faults = &version.body.faults;
            if faults.is_empty() {
                return Ok(());
            }
            if faults.iter().any(is_unusable_reply) {
                prompt = ask_again(prompt, faults);
            } else {
                feature.copy(&ctx.engine.apps().files(&version.body.files).await?, &mut own);
                let diagnosis = [faults.as_slice(), &version.body.hints].concat();
                (role, prompt) = (Role::Fix, brief.fix_feature(&self.foundation, feature, &own, &diagnosis));
            }
            parent = Some(version.head.number);
        }
        ctx.emit(Event::notice(format!("{} does not build, so the app goes on without it", feature.feature.name)));
        Ok(())
    }

    /// The first feature's call goes ahead until its reply starts, so that the others read the prefix from the cache.
    async fn ask(&self, place: usize, fix: u32, role: Role, prompt: &Prompt) -> Result<String> {
        if place > 1 {
            self.is_cached.cancelled().await;
        }
        let _at_the_latest = self.is_cached.clone().drop_guard();
        let on_event = |event: &CallEvent| {
            if matches!(event, CallEvent::Text { .. }) {
                self.is_cached.cancel();
            }
        };
        let key = JournalKey::FeatureReply(self.id, place, fix);
        Ok(self.builder.ctx.ask(self.builder.models, key, role, prompt, &on_event).await?.text)
    }

    /// Builds the feature onto those that are finished. If that works, it is one of them.
    async fn assemble(
        &self,
        feature: &FeatureFiles,
        (place, fix): (usize, u32),
        parent: Option<i64>,
        draft: Draft,
        base: &Files,
    ) -> Result<Version> {
        let (ctx, name) = (self.builder.ctx, &feature.feature.name);
        let mut assembly = self.assembly.lock().await;
        let unwritten: Vec<String> = assembly.unwritten.iter().filter(|other| *other != name).cloned().collect();
        let (key, label) = (JournalKey::Feature(self.id, place, fix), with_fix(name, fix));
        let (inspector, draft) =
            (self.builder.inspector.without(unwritten.clone()), feature.lay_over(draft, base, &assembly.files));
        let version = ctx.version(ctx.once(key, inspector.build_only(key, &label, parent, draft)).await?).await?;
        if version.body.faults.is_empty() {
            feature.copy(&ctx.engine.apps().files(&version.body.files).await?, &mut assembly.files);
            assembly.unwritten = unwritten;
            ctx.once(JournalKey::Show(version.head.number), ctx.offer(&version, Offer::FeaturesSoFar)).await?;
        }
        Ok(version)
    }
}

fn with_fix(label: &str, fix: u32) -> String {
    if fix == 0 { label.into() } else { format!("{label}, fix {fix}") }
}
