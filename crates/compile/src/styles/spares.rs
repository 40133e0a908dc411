//! A pool of Tailwind sessions that were started on a stylesheet before its build needs one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use vibeproof_packages::Tree;

use super::Candidates;
use super::tailwind::{Session, TailwindInput};

/// Holds a session until a build takes it or this is dropped, so that an idle process keeps none.
#[derive(Default)]
pub struct Spare(Mutex<Option<Session>>);

#[derive(Default)]
pub struct Spares(Mutex<Vec<Weak<Spare>>>);

impl Spare {
    pub fn session(&self) -> MutexGuard<'_, Option<Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As [`Session::head_start`].
    pub fn head_start(&self, tree: &Tree, request: &TailwindInput, candidates: &Candidates) -> Option<usize> {
        self.session().as_ref()?.head_start(tree, request, candidates)
    }
}

impl Spares {
    /// An empty pool entry, whose session any build may take.
    pub fn add(&self) -> Arc<Spare> {
        let (spare, mut all) = (Arc::default(), self.all());
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&spare));
        spare
    }

    /// The session that has the least left to do.
    pub fn take(&self, tree: &Tree, request: &TailwindInput, candidates: &Candidates) -> Option<Session> {
        let all: Vec<_> = self.all().iter().filter_map(Weak::upgrade).collect();
        let best = all.iter().max_by_key(|spare| spare.head_start(tree, request, candidates))?;
        best.session().take_if(|session| session.head_start(tree, request, candidates).is_some())
    }

    fn all(&self) -> MutexGuard<'_, Vec<Weak<Spare>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
