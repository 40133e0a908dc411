//! Times selection from 100,000 notes.
//!
//! `cargo run --release -p vibeproof-memory --example bench_select`

use std::time::Instant;

use vibeproof_memory::{Context, GenerationResult, Lesson, Memory, Note, Pick, Scope, Selection, Signature};

const NOTES: usize = 100_000;
const SELECTIONS: usize = 300;

type ScopeOf = fn(usize) -> Scope;

fn notes(context: &Context, scope_of: ScopeOf) -> Vec<Note> {
    let mut rng = fastrand::Rng::with_seed(1);
    let lesson =
        Lesson::new("reading a list from storage", "Check that it is an array, and fall back to an empty one.")
            .expect("a clean lesson");
    let template =
        Note { signature: Some(Signature::new("crash", None, "")), ..Note::written(lesson, Scope::default()) };
    let note = |index: usize| {
        let signature = Signature::new(&format!("fault{index}"), None, "");
        let mut note = Note {
            id: index.to_string(),
            signature: Some(signature.clone()),
            seen: rng.u32(1..50),
            scope: scope_of(index),
            ..template.clone()
        };
        for _ in 0..6 {
            let picks = vec![Pick { id: note.id.clone(), text: String::new(), withheld_percent: 50 }];
            let selection = if rng.bool() {
                Selection { applied: picks, ..Selection::default() }
            } else {
                Selection { withheld: picks, ..Selection::default() }
            };
            let faults = Vec::from_iter((rng.u8(..4) == 0).then(|| signature.clone()));
            note.observe(&GenerationResult {
                context: Context { model: context.model.clone(), ..Context::default() },
                selection,
                failed: !faults.is_empty(),
                faults,
            });
        }
        Note { scope: scope_of(index), ..note }
    };
    (0..NOTES).map(note).collect()
}

#[expect(clippy::print_stdout, reason = "the figures are this program's result")]
fn main() {
    let context = Context {
        small: false,
        model: "model".into(),
        request: "games/tetris".into(),
        skills: vec!["skill0".into()],
        libraries: vec![],
    };
    let cases: [(&str, ScopeOf); 2] = [
        ("a tenth apply", |index| Scope { skills: [format!("skill{}", index % 10)].into(), ..Scope::default() }),
        ("all apply", |_| Scope::default()),
    ];
    for (case, scope_of) in cases {
        let notes = notes(&context, scope_of);
        let start = Instant::now();
        let memory = Memory::new(notes);
        let load = start.elapsed();
        let time = |seed| {
            let start = Instant::now();
            assert!(!memory.select(&context, seed as u64).applied.is_empty());
            start.elapsed()
        };
        let mut times: Vec<_> = (0..SELECTIONS).map(time).collect();
        times.sort();
        let (median, slow) = (times[SELECTIONS / 2], times[SELECTIONS * 95 / 100]);
        println!("{NOTES} notes, {case}: selection {median:.2?} (95th percentile {slow:.2?}), indexing {load:.2?}");
    }
}
