//! The shared notes, and this process's working copy of them.

pub mod learning;
pub mod observed_faults;

use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use vibeproof_memory::{Memory, Note, starter_notes};
use vibeproof_store::Store;

use crate::{EngineError, Result};

const NOTE: &str = "note";

pub struct NoteStore {
    pub(crate) store: Store,
    pub(crate) cache: Mutex<NoteCache>,
}

#[derive(Default)]
pub(crate) struct NoteCache {
    memory: Option<Memory>,
    revision: i64,
}

impl NoteStore {
    /// The notes as they stand, with what other processes have changed.
    pub(crate) async fn memory(&self) -> Result<MappedMutexGuard<'_, Memory>> {
        let mut cache = self.cache.lock().await;
        let mut starters = if cache.memory.is_none() { starter_notes() } else { Vec::new() };
        let changes = self.store.changes::<Note>(NOTE, cache.revision).await?;
        cache.revision = changes.revision;
        let mut memory = MutexGuard::map(cache, |cache| cache.memory.get_or_insert_with(|| Memory::new([])));
        for mut note in changes.documents.into_iter().filter_map(|(_, note)| note) {
            if note.retire_if_outdated(catalogue_version) {
                self.change(&note.id, |stored| _ = stored.retire_if_outdated(catalogue_version)).await?;
            }
            memory.put(note);
        }
        // Each is added once. From then on it is a stored note like any other, and stays retired if it is retired.
        starters.retain(|note| memory.get(&note.id).is_none());
        self.add_all(&starters).await?;
        starters.into_iter().for_each(|note| memory.put(note));
        Ok(memory)
    }

    pub async fn all(&self) -> Result<Vec<Note>> {
        Ok(self.memory().await?.notes().to_vec())
    }

    /// False if a note has that id already. That one is left as it is.
    pub async fn add(&self, note: &Note) -> Result<bool> {
        let add = |stored: &mut Option<Note>| {
            let free = stored.is_none();
            stored.get_or_insert_with(|| note.clone());
            free
        };
        Ok(self.store.change_document(NOTE, &note.id, add).await?)
    }

    /// Like [`Self::add`], for any number.
    pub async fn add_all(&self, notes: &[Note]) -> Result<()> {
        let documents: Vec<_> = notes.iter().map(|note| (note.id.as_str(), note)).collect();
        Ok(self.store.add_documents(NOTE, &documents).await?)
    }

    /// Changes one note while no other process can, and returns it.
    pub async fn change(&self, id: &str, change: impl FnOnce(&mut Note)) -> Result<Note> {
        let apply = |stored: &mut Option<Note>| {
            let note = stored.as_mut()?;
            change(note);
            Some(note.clone())
        };
        let changed = self.store.change_document(NOTE, id, apply).await?;
        changed.ok_or_else(|| EngineError::NotFound(format!("note {id:?}")))
    }
}

fn catalogue_version(package: &str) -> Option<String> {
    vibeproof_packages::catalogue().find(|(name, _)| *name == package).map(|(_, version)| version.to_string())
}
