//! Updates the notes' evidence after each run, and has the cheap model write new notes in the background.

use std::collections::BTreeSet;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use vibeproof_memory::{Context, Diagnosis, GenerationResult, Lesson, Library, Origin, Selection, Signature};
use vibeproof_model::{ModelError, Models, Role};
use vibeproof_store::{Caps, Store, now};

use crate::notes::observed_faults::{ObservedFault, observed_faults};
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::run::ledger::RunLedger;
use crate::{Event, NoteStore, Result, Settings, Task, Version};

const PENDING: &str = "pending-lesson";
const MAX_LESSONS_PER_RUN: usize = 3;
/// A process that took a lesson and has not finished it by then has died.
const TAKEN_MS: i64 = 5 * 60 * 1000;

/// A fault that waits for its note. It is stored, so that it outlives the command that met it.
#[derive(Clone, Serialize, Deserialize)]
struct Pending {
    signature: Signature,
    library: Option<Library>,
    origin: Origin,
    context: Context,
    /// What the user wrote, which a note must not repeat.
    private: Vec<String>,
    model: Option<String>,
    taken_until: i64,
}

/// Records a finished run in the notes' evidence, and queues its faults for new notes.
pub async fn reflect(ctx: &RunContext, versions: &[Version]) -> Result<()> {
    let Some((context, selection)) = ctx.journal_entry::<(Context, Selection)>(JournalKey::Notes).await? else {
        return Ok(());
    };
    let (engine, model) = (&ctx.engine, &ctx.job.limits.model);
    if ctx.job.limits.replays() {
        return Ok(());
    }
    let mut seen = BTreeSet::new();
    let mut all: Vec<ObservedFault> = versions.iter().flat_map(observed_faults).collect();
    all.retain(|observed| seen.insert(observed.signature.to_string()));

    if let Some(first) = crate::run::summary::first_whole(versions).filter(|_| ctx.job.task == Task::Generate) {
        let faults = all.iter().map(|observed| observed.signature.clone()).collect();
        let outcome = GenerationResult {
            context: context.clone(),
            selection,
            faults,
            failed: !observed_faults(first).is_empty(),
        };
        let touched = engine.notes().memory().await?.touched_by(&outcome);
        for id in touched {
            engine.notes().change(&id, |note| note.observe(&outcome)).await?;
        }
    }

    let mut private = vec![ctx.app.request.clone()];
    private.extend(versions.first().and_then(|version| version.body.spec.clone()));
    if let Task::Edit { instruction, .. } = &ctx.job.task {
        private.push(instruction.clone());
    }
    all.retain(|observed| !observed.descendants(versions).is_empty());
    for observed in all.into_iter().take(MAX_LESSONS_PER_RUN) {
        let fixed = observed.descendants(versions).into_iter().find(|later| observed.is_fixed_in(later));
        if !engine.notes().memory().await?.wants(&observed.signature, fixed.is_some()) {
            continue;
        }
        let mut origin = Origin { run: ctx.lease.run.clone(), fault: observed.text, fix: None };
        if let Some(fixed) = fixed {
            let files = engine.apps().diff(observed.version, fixed).await?;
            origin.fix = Some(files.iter().map(|file| format!("--- {}\n{}", file.path, file.diff)).collect());
        }
        let library = observed.library.and_then(|name| {
            let version = versions.iter().find_map(|version| version.body.packages.get(name))?;
            Some(Library { name: name.into(), version: version.clone() })
        });
        let (signature, context, private, model) =
            (observed.signature, context.clone(), private.clone(), model.clone());
        let id = signature.to_string();
        let pending = Pending { signature, library, origin, context, private, model, taken_until: 0 };
        // A lesson with a fix is worth more than one without.
        let put = |stored: &mut Option<Pending>| {
            *stored = stored.take().filter(|it| it.origin.fix.is_some()).or(Some(pending))
        };
        ctx.store().change_document(PENDING, &id, put).await?;
    }
    Ok(())
}

/// Turns pending faults into notes.
#[derive(Clone, Copy)]
pub struct Learner<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) models: &'a Models,
    pub(crate) notes: &'a NoteStore,
}

impl Learner<'_> {
    /// Whether [`Self::learn`] has anything to do without asking a person.
    pub async fn has_lessons(self) -> Result<bool> {
        Ok(!self.pending_lessons(false).await?.is_empty())
    }

    /// Writes a note for each fault that waits for one, and returns how many were kept. The relay has a person behind
    /// it, so it is asked only `through_relay`.
    pub async fn learn(self, through_relay: bool, on_event: &(dyn Fn(Event) + Sync)) -> Result<usize> {
        let mut kept = 0;
        for id in self.pending_lessons(through_relay).await? {
            let take = |stored: &mut Option<Pending>| {
                let pending = stored.as_mut().filter(|pending| pending.taken_until < now())?;
                pending.taken_until = now() + TAKEN_MS;
                Some(pending.clone())
            };
            if let Some(pending) = self.store.change_document(PENDING, &id, take).await? {
                let run = pending.origin.run.clone();
                let written = self.write_note(pending, on_event).await;
                if self.run_exists(&run).await? {
                    kept += usize::from(written?);
                    self.store.delete_document(PENDING, &id).await?;
                } else {
                    // The app was deleted before or during the call.
                    self.forget_deleted_runs().await?;
                }
            }
        }
        Ok(kept)
    }

    async fn run_exists(self, run: &str) -> Result<bool> {
        Ok(self.store.run::<IgnoredAny, IgnoredAny>(run).await?.is_some())
    }

    /// Removes the pending lessons of deleted apps, and the faults and fixes that notes quote from them.
    pub(crate) async fn forget_deleted_runs(self) -> Result<()> {
        // These are read before the runs, so that a run which begins meanwhile does not look deleted.
        let (pending, notes) = (self.store.changes::<Pending>(PENDING, 0).await?.documents, self.notes.all().await?);
        let runs = self.store.run_ids().await?;
        let is_deleted = |origin: &Origin| !runs.contains(&origin.run);
        for (id, _) in pending.iter().filter(|(_, it)| it.as_ref().is_none_or(|it| is_deleted(&it.origin))) {
            self.store.delete_document(PENDING, id).await?;
        }
        for note in notes.iter().filter(|note| note.origin.as_ref().is_some_and(is_deleted)) {
            self.notes.change(&note.id, |note| note.origin = None).await?;
        }
        Ok(())
    }

    async fn pending_lessons(self, through_relay: bool) -> Result<Vec<String>> {
        let ready = |pending: &Pending| {
            let models = self.models.with_model(self.settings.model_or(pending.model.as_deref()));
            let able = |models: Models| {
                !models.profile(Role::Learn).small && (through_relay || !models.uses_relay(Role::Learn))
            };
            pending.taken_until < now() && models.is_ok_and(able)
        };
        let stored = self.store.changes::<Pending>(PENDING, 0).await?.documents;
        Ok(stored.into_iter().filter(|(_, pending)| pending.as_ref().is_some_and(ready)).map(|(id, _)| id).collect())
    }

    async fn write_note(self, pending: Pending, on_event: &(dyn Fn(Event) + Sync)) -> Result<bool> {
        let Pending { signature, library, origin, context, private, model, .. } = pending;
        if !self.run_exists(&origin.run).await? {
            return Ok(false);
        }
        let tried: Vec<String> = self.notes.memory().await?.about(&signature).map(|note| note.text()).collect();
        let prompt = vibeproof_generate::learn(&origin.fault, origin.fix.as_deref(), &tried);
        // The run is over, so only the day's cap applies.
        let caps = Caps { run_usd: f64::INFINITY, ..self.settings.config.caps };
        let key = format!("learn/{signature}");
        let ledger = RunLedger::new(self.store, &origin.run, &key, caps);
        let models = self.models.with_model(self.settings.model_or(model.as_deref()))?.labelled(&origin.run);
        let emit = |event| Event::of_call(&key, Role::Learn, event).into_iter().for_each(on_event);
        let reply = match ledger.stored_reply().await? {
            Some(reply) => reply,
            None => match models.call(Role::Learn, &prompt, &ledger, &emit).await {
                Err(ModelError::TooLong(_)) => return Ok(false),
                reply => reply?,
            },
        };
        let private: Vec<&str> = private.iter().map(String::as_str).collect();
        let Ok(lesson) = Lesson::read(&reply.text, &origin, &private) else { return Ok(false) };
        let note = self.notes.memory().await?.admit(lesson, Diagnosis { signature, library, origin }, &context);
        match note {
            Some(note) => self.notes.add(&note).await,
            None => Ok(false),
        }
    }
}
