//! From one prompt to a version that runs: ask, build, probe, and fix.

mod everyday_defects;
pub mod features;
pub mod inspection;
mod leftovers;
pub mod preview_error;
pub mod regressions;
pub mod replies;
pub mod reproduction;
pub mod serving;
pub mod speculative;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use vibeproof_generate::{
    Approach, Brief, Fault, Round, ask_again, read_answer, show_missing_files, split_reproduction,
};
use vibeproof_model::{Models, Prompt, Role};
use vibeproof_source::{Diagnostic, DiagnosticKind, Draft, Files};
use vibeproof_spec::Spec;
use vibeproof_store::{Manifest, Status, hash};

use crate::apps::shown_version::{Offer, Quality};
use crate::builder::inspection::Inspector;
use crate::builder::replies::ask_about_files;
use crate::builder::speculative::SpeculativeBuild;
use crate::image::app_files::add_pictures;
use crate::notes::observed_faults::signature;
use crate::rounds::CandidateId;
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::{EngineError, Event, Phase, Result, Task, Version};

/// Where a draft's files come from.
#[derive(Clone)]
pub enum DraftSource {
    /// A reply to `prompt`, applied to `base`.
    Ask {
        role: Role,
        prompt: Prompt,
        base: Files,
    },
    /// Replies to the parts of a round, applied to `base` together.
    AskInParts {
        parts: Vec<(Brief, Round)>,
        base: Files,
    },
    Files(Files),
}

/// Where a candidate's first draft comes from.
#[derive(Clone)]
pub enum Start {
    Draft(DraftSource),
    /// A foundation, and a call for each of this spec's features.
    Features(Box<Spec>),
}

pub struct VersionBuilder<'a> {
    pub ctx: &'a RunContext,
    pub models: &'a Models,
    pub brief: Brief,
    /// The user's pictures, which an app that is generated from nothing gets too.
    pub pictures: Files,
    pub inspector: Inspector<'a>,
}

impl VersionBuilder<'_> {
    /// Returns the attempt with the fewest faults. `parent` is the version that `start` changes.
    pub async fn make(&self, id: CandidateId, label: &str, parent: Option<i64>, start: Start) -> Result<Version> {
        let source = match start {
            Start::Draft(source) => source,
            Start::Features(spec) => match Box::pin(self.write_features(id, &spec)).await? {
                ControlFlow::Continue(files) => DraftSource::Files(files),
                ControlFlow::Break(broken) => return self.ctx.offer(&broken, Offer::Draft).await.map(|_| broken),
            },
        };
        let from_nothing = matches!(&source, DraftSource::Ask { base, .. } if base.is_empty());
        let mut step = source;
        let mut latest = self.attempt((id, 0), label, parent, &step).await?;
        let (mut best, mut repeats) = (latest.clone(), 0);

        for fix in 1..=self.ctx.job.limits.fixes {
            // An everyday defect that a fix did not mend is left to the rounds, and is no reason to start again.
            if latest.body.faults.is_empty() || (latest.head.status >= Status::Runs && repeats > 0) {
                break;
            }
            let Some(next) = self.next_step(&latest, step, repeats, from_nothing).await? else { break };
            step = next;
            let fixed =
                self.attempt((id, fix), &format!("{label}, fix {fix}"), Some(latest.head.number), &step).await?;
            repeats = if kinds(&fixed.body.faults) == kinds(&latest.body.faults) { repeats + 1 } else { 0 };
            latest = fixed;
            if Quality::from(&latest).build_rank() >= Quality::from(&best).build_rank() {
                best = latest.clone();
            }
        }
        Ok(best)
    }

    /// None when every approach has left the same fault.
    async fn next_step(
        &self,
        broken: &Version,
        last: DraftSource,
        repeats: u32,
        from_nothing: bool,
    ) -> Result<Option<DraftSource>> {
        let (engine, faults) = (&self.ctx.engine, &broken.body.faults);
        let files = engine.apps().files(&broken.body.files).await?;
        let mut brief = self.brief.clone();
        let step = match last {
            _ if from_nothing && (files.is_empty() || repeats >= 2) => {
                DraftSource::Ask { role: Role::Generate, prompt: brief.regenerate(faults), base: Files::new() }
            }
            _ if repeats >= 2 => return Ok(None),
            // The fixer would not know what the lost edits were meant to do, so the same task is set again.
            DraftSource::Ask { role, prompt, base } if !base.is_empty() && faults.iter().any(is_unusable_reply) => {
                DraftSource::Ask { role, prompt: ask_again(show_missing_files(prompt, &base, faults), faults), base }
            }
            _ => {
                brief.notes =
                    engine.notes().memory().await?.for_faults(&faults.iter().map(signature).collect::<Vec<_>>());
                let approach = if repeats == 0 { Approach::Edit } else { Approach::Rewrite };
                let diagnosis = [faults.as_slice(), &broken.body.hints].concat();
                DraftSource::Ask { role: Role::Fix, prompt: brief.fix(&files, &diagnosis, approach), base: files }
            }
        };
        Ok(Some(step))
    }

    fn only_changes_spec(&self) -> bool {
        let job = &self.ctx.job;
        job.spec.is_some()
            && matches!(&job.task, Task::Edit { instruction, error: None, .. } if instruction.trim().is_empty())
    }

    /// Whether these files have no known fault. If so, a reply that changes nothing must be reported, or it would
    /// count as a success.
    async fn runs_as_it_is(&self, files: &Files) -> Result<bool> {
        let manifest: Manifest = files.iter().map(|(path, bytes)| (path.into(), hash(bytes))).collect();
        let versions = self.ctx.versions().await?;
        let is_faulty = |version: &Version| version.body.faults.iter().any(|fault| !is_unusable_reply(fault));
        Ok(!versions.iter().any(|version| version.body.files == manifest && is_faulty(version)))
    }

    async fn attempt(
        &self,
        (id, fix): (CandidateId, u32),
        label: &str,
        parent: Option<i64>,
        source: &DraftSource,
    ) -> Result<Version> {
        let (ctx, key) = (self.ctx, JournalKey::Draft(id, fix));
        let number = ctx.once(key, async {
            let mut speculative = None;
            let draft = match source {
                DraftSource::Files(files) => Draft::from(files.clone()),
                DraftSource::AskInParts { parts, base } => {
                    ctx.emit(Event::phase(Phase::Improving, format!("{label}, in {} parts side by side", parts.len())));
                    Box::pin(self.draft_in_parts(id, parts, base)).await?
                }
                DraftSource::Ask { role, prompt, base } => {
                    let phase = match (role, fix) {
                        (Role::Generate, _) => Phase::Generating,
                        (_, 0) => Phase::Improving,
                        _ => Phase::Fixing,
                    };
                    ctx.emit(Event::phase(phase, label));
                    // An imported project has packages of its own, which the speculative build would not know.
                    if !self.inspector.template.is_imported() {
                        let known = if base.is_empty() { &self.pictures } else { base };
                        speculative = Some(SpeculativeBuild::new(ctx.engine.compiler(), known.clone()));
                    }
                    let on_event = |event: &_| speculative.iter().for_each(|it| it.on_event(event));
                    let key = |turn| match turn {
                        0 => JournalKey::DraftReply(id, fix),
                        turn => JournalKey::PartReply { id, fix, part: 0, turn },
                    };
                    let mut reply =
                        ask_about_files((ctx, self.models), key, (*role, prompt.clone()), base, &on_event).await?;
                    speculative.iter().for_each(SpeculativeBuild::finish);
                    let may_answer = fix == 0 && self.brief.spec.is_none() && matches!(ctx.job.task, Task::Edit { .. });
                    if let Some(answer) = read_answer(&reply.text).filter(|_| may_answer) {
                        return Err(EngineError::Answered(answer.into()));
                    }
                    if reproduction::is_missing(ctx).await? {
                        let steps;
                        (reply.text, steps) = split_reproduction(&reply.text);
                        reproduction::confirm(ctx, steps).await?;
                    }
                    let mut draft = reply.read(base);
                    if base.is_empty() {
                        add_pictures(&mut draft.files, &self.pictures);
                    }
                    if (id.round, fix) == (1, 0)
                        && self.only_changes_spec()
                        && !reply.text.contains("```")
                        && draft.files == *base
                    {
                        // The app may meet the new spec as it is, which the evaluator will tell.
                        draft = Draft::from(base.clone());
                    } else if draft.is_sound() && draft.files == *base && self.runs_as_it_is(base).await? {
                        draft.diagnostics.push(Diagnostic::new(
                            DiagnosticKind::Format,
                            "no-change",
                            "the reply changes nothing",
                        ));
                    }
                    draft
                }
            };
            self.inspector.inspect(key, label, parent, draft).await
        });
        ctx.version(number.await?).await
    }
}

fn is_unusable_reply(fault: &Fault) -> bool {
    fault.kind == vibeproof_generate::FaultKind::Build(DiagnosticKind::Format)
}

fn kinds(faults: &[Fault]) -> BTreeSet<(String, &str)> {
    faults.iter().map(|fault| (fault.kind.to_string(), fault.message.as_str())).collect()
}
