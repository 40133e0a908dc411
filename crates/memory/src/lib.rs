//! Notes: what earlier faults taught, which of them go into a prompt, and whether they help. No I/O.
//!
//! One run uses it like this:
//!
//! 1. [`Memory::select`] picks the notes for the generator, and withholds some at random.
//! 2. [`Memory::for_faults`] gives the fixer the notes on the faults in front of it.
//! 3. Afterwards, each note in [`Memory::touched_by`] takes in the run with [`Note::observe`].
//! 4. For each fault that [`Memory::wants`], a model's reply is read by [`Lesson::read`] and kept by [`Memory::admit`].

mod effect;
mod evidence;
mod exchange;
mod lesson;
mod memory;
mod note;
mod rank;
mod scope;
mod select;
mod signature;
mod starter;
mod words;

pub use effect::Effect;
pub use evidence::{Arm, Evidence, Status, Trial};
pub use exchange::{Import, ImportError, export, import};
pub use lesson::{Lesson, Unusable};
pub use memory::{Diagnosis, Memory};
pub use note::{GenerationResult, Library, ManualStatus, Note, Origin};
pub use scope::{Context, Scope};
pub use select::{Pick, Selection, TOKEN_BUDGET};
pub use signature::Signature;
pub use starter::starter_notes;
