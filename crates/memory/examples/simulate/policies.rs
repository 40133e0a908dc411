//! The ways of choosing notes that are compared.

use std::collections::HashMap;

use vibeproof_memory::{Context, Diagnosis, GenerationResult, Lesson, Memory, Origin, Signature};

use crate::world::{FAULTS, NOTES_PER_FAULT, NoteId, ROOM};

pub trait Policy {
    fn choose(&mut self, seed: u64) -> Vec<NoteId>;
    /// Takes in the faults of the run that had the notes last chosen.
    fn observe(&mut self, faults: &[usize]);
}

/// No memory, or perfect knowledge.
pub struct Fixed(pub Vec<NoteId>);

impl Policy for Fixed {
    fn choose(&mut self, _: u64) -> Vec<NoteId> {
        self.0.clone()
    }

    fn observe(&mut self, _: &[usize]) {}
}

/// The same confidence and the same limit for deprecation, but any run that succeeds is a help for every note in it.
#[derive(Default)]
pub struct AnySuccess(Vec<Tally>);

struct Tally {
    id: NoteId,
    helps: f64,
    fails: f64,
    chosen: bool,
}

impl Tally {
    fn confidence(&self) -> f64 {
        (self.helps + 1.0) / (self.helps + self.fails + 2.0)
    }
}

impl Policy for AnySuccess {
    fn choose(&mut self, _: u64) -> Vec<NoteId> {
        self.0.sort_by(|a, b| b.confidence().total_cmp(&a.confidence()));
        let mut chosen = Vec::new();
        for tally in &mut self.0 {
            tally.chosen = chosen.len() < ROOM && (tally.confidence() >= 0.3 || tally.helps + tally.fails < 5.0);
            chosen.extend(tally.chosen.then_some(tally.id));
        }
        chosen
    }

    fn observe(&mut self, faults: &[usize]) {
        for tally in self.0.iter_mut().filter(|tally| tally.chosen) {
            if faults.is_empty() { tally.helps += 1.0 } else { tally.fails += 1.0 }
        }
        for &fault in faults {
            let known = self.0.iter().filter(|tally| tally.id.0 == fault).count();
            if known < NOTES_PER_FAULT {
                self.0.push(Tally { id: (fault, known), helps: 0.0, fails: 0.0, chosen: false });
            }
        }
    }
}

/// The product's own selection and judging, through its public API.
pub struct Ours {
    memory: Memory,
    signatures: Vec<Signature>,
    ids: HashMap<String, NoteId>,
    outcome: GenerationResult,
}

impl Ours {
    pub fn new() -> Self {
        let signatures = (0..FAULTS).map(|fault| Signature::new(&format!("fault{fault}"), None, "")).collect();
        let context = Context { model: "simulated".into(), ..Context::default() };
        Self {
            memory: Memory::default(),
            signatures,
            ids: HashMap::new(),
            outcome: GenerationResult { context, ..GenerationResult::default() },
        }
    }

    fn learn(&mut self, fault: usize) {
        let signature = self.signatures[fault].clone();
        let known = self.memory.about(&signature).count();
        if known == NOTES_PER_FAULT || !self.memory.wants(&signature, true) {
            return;
        }
        // Padded to 150 bytes a line, of which the token budget holds exactly `ROOM`.
        let lesson =
            Lesson::new("x", &format!("{:.<142}", format!("note {known} on fault {fault}"))).expect("a clean lesson");
        let origin = Origin { fix: Some(String::new()), ..Origin::default() };
        let note = self.memory.admit(lesson, Diagnosis { signature, library: None, origin }, &self.outcome.context);
        let note = note.expect("it was wanted");
        self.ids.insert(note.id.clone(), (fault, known));
        self.memory.put(note);
    }
}

impl Policy for Ours {
    fn choose(&mut self, seed: u64) -> Vec<NoteId> {
        self.outcome.selection = self.memory.select(&self.outcome.context, seed);
        self.outcome.selection.applied.iter().map(|pick| self.ids[&pick.id]).collect()
    }

    fn observe(&mut self, faults: &[usize]) {
        self.outcome.faults = faults.iter().map(|&fault| self.signatures[fault].clone()).collect();
        self.outcome.failed = !faults.is_empty();
        for id in self.memory.touched_by(&self.outcome) {
            let mut note = self.memory.get(&id).expect("a known note").clone();
            note.observe(&self.outcome);
            self.memory.put(note);
        }
        faults.iter().for_each(|&fault| self.learn(fault));
    }
}
