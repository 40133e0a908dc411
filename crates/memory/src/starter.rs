//! The notes that every installation starts with. They come from faults seen in real generations, and are tested like any other.

use crate::{Note, import};

const STARTER: &str = include_str!("../starter.json");

pub fn starter_notes() -> Vec<Note> {
    let notes = import(STARTER, &[]).expect("the starter notes are a valid file").added;
    notes.into_iter().map(|note| Note { starter: true, ..note }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Memory, Status, TOKEN_BUDGET, export};

    #[test]
    fn all_are_candidates_and_none_is_exported() {
        let notes = starter_notes();
        assert_eq!(notes.len(), STARTER.matches("\"trigger\"").count(), "one was refused");
        assert!(notes.iter().all(|note| note.status() == Status::Candidate));
        assert_eq!(export(&notes), export(&[]));
    }

    #[test]
    fn they_leave_half_of_the_room_to_learnt_notes_and_all_of_it_for_a_small_model() {
        let notes = starter_notes();
        let memory = Memory::new(notes.clone());
        for skill in notes.iter().flat_map(|note| &note.scope.skills) {
            let context = Context { skills: vec![skill.clone()], ..Context::default() };
            let lines = memory.select(&context, 0).lines();
            assert!(lines.len() > 2 && lines.concat().len() / 3 < TOKEN_BUDGET / 2, "{skill}");
            assert_eq!(memory.select(&Context { small: true, ..context }, 0).lines(), [""; 0]);
        }
    }
}
