//! A note's life through the public API: learnt, merged, selected, judged, retired and exchanged.

use vibeproof_memory::*;

fn context(request: &str, skill: Option<(&str, &str)>) -> Context {
    let (skills, libraries) = skill.map(|(skill, library)| (skill.to_owned(), library.to_owned())).into_iter().unzip();
    Context { model: "opus".into(), request: request.into(), skills, libraries, small: false }
}

fn game() -> Context {
    context("games/tetris", Some(("games", "canvas-confetti")))
}

fn dashboard() -> Context {
    context("finance/dashboard", Some(("charts", "recharts")))
}

fn crash(property: &str) -> Signature {
    Signature::new("crash", None, &format!("Cannot read properties of undefined (reading '{property}')"))
}

fn diagnosis(signature: Signature) -> Diagnosis {
    let origin =
        Origin { run: "r1".into(), fault: "Cannot read properties".into(), fix: Some("+ rows[at] ?? EMPTY".into()) };
    Diagnosis { signature, library: None, origin }
}

fn learn(memory: &mut Memory, diagnosis: Diagnosis, advice: &str, context: &Context) -> Option<Note> {
    let lesson = Lesson::read(&format!("WHEN: reading a row\nDO: {advice}"), &diagnosis.origin, &[]).unwrap();
    memory.admit(lesson, diagnosis, context).inspect(|note| memory.put(note.clone()))
}

/// One run, in which `faults` says what goes wrong, given whether the prompt had any note.
fn run(memory: &mut Memory, context: &Context, seed: u64, faults: impl Fn(bool) -> Vec<Signature>) {
    let selection = memory.select(context, seed);
    let faults = faults(!selection.applied.is_empty());
    let outcome = GenerationResult { context: context.clone(), selection, failed: !faults.is_empty(), faults };
    for id in memory.touched_by(&outcome) {
        let mut note = memory.get(&id).unwrap().clone();
        note.observe(&outcome);
        // As the store does.
        memory.put(serde_json::from_str(&serde_json::to_string(&note).unwrap()).unwrap());
    }
}

fn with_one_note() -> Memory {
    let mut memory = Memory::default();
    learn(&mut memory, diagnosis(crash("x")), "Check the index.", &game()).unwrap();
    memory
}

#[test]
fn a_new_note_is_in_the_next_matching_prompt_and_no_other() {
    let memory = with_one_note();
    for seed in 0..20 {
        assert_eq!(memory.select(&game(), seed).lines(), ["When reading a row: Check the index."]);
        assert_eq!(memory.select(&dashboard(), seed), Selection::default());
    }
    assert_eq!(memory.for_faults(&[crash("y"), crash("z")]), ["When reading a row: Check the index."]);
    assert!(memory.for_faults(&[Signature::new("hang", None, "")]).is_empty());
}

#[test]
fn a_note_is_found_by_its_library_or_its_words() {
    let mut memory = Memory::default();
    let library = Some(Library { name: "recharts".into(), version: "3.1.0".into() });
    learn(&mut memory, Diagnosis { library, ..diagnosis(crash("x")) }, "Pass numbers.\nTOPICS: Timers", &dashboard());
    let applies = |context: Context| !memory.select(&context, 0).applied.is_empty();
    assert!(applies(context("weather", Some(("my-charts", "recharts")))));
    assert!(applies(context("An egg TIMER", None)));
    assert!(!applies(game()));
}

#[test]
fn one_fault_merges_whatever_the_wording_until_its_note_is_beaten() {
    let mut memory = with_one_note();
    assert_eq!(learn(&mut memory, diagnosis(crash("y")), "Other words.", &game()), None);
    for (seed, advice, count) in [(0, "check the INDEX", 1), (1, "Second.", 2), (2, "Third.", 3), (3, "Fourth.", 3)] {
        run(&mut memory, &game(), seed, |_| vec![crash("y")]);
        learn(&mut memory, diagnosis(crash("y")), advice, &game());
        assert_eq!(memory.notes().len(), count);
    }
    assert!(memory.notes().iter().all(|note| note.seen == 5));
}

#[test]
fn an_unfixed_fault_gives_one_warning_that_a_cure_outranks() {
    let mut memory = Memory::default();
    let mut unfixed = diagnosis(crash("x"));
    unfixed.origin.fix = None;
    learn(&mut memory, unfixed.clone(), "Avoid sparse arrays.", &game()).unwrap();
    assert_eq!(learn(&mut memory, unfixed, "Avoid holes.", &game()), None);
    learn(&mut memory, diagnosis(crash("x")), "Check the index.", &game()).unwrap();
    let expected = [
        "When reading a row: Check the index.",
        "When reading a row: this failed, and no fix is known: Avoid sparse arrays.",
    ];
    assert_eq!(memory.for_faults(&[crash("x")]), expected);
}

#[test]
fn a_note_is_judged_for_each_model_apart() {
    let mut memory = with_one_note();
    let other = Context { model: "gemini".into(), ..game() };
    for seed in 0..120 {
        run(&mut memory, &game(), seed, |noted| Vec::from_iter((!noted).then(|| crash("x"))));
        run(&mut memory, &other, seed, |noted| Vec::from_iter(noted.then(|| crash("x"))));
    }
    let note = &memory.notes()[0];
    let statuses = ["opus", "gemini", "untried"].map(|model| note.status_with(model));
    assert_eq!(statuses, [Status::Active, Status::Deprecated, Status::Candidate]);
    assert_eq!(memory.select(&other, 0), Selection::default());
    let withheld = (0..400).filter(|&seed| memory.select(&game(), seed).applied.is_empty()).count();
    assert!((3..80).contains(&withheld), "an active note stays on trial, but was withheld {withheld} times in 400");
}

#[test]
fn a_note_spreads_to_where_its_fault_turns_up() {
    let mut memory = with_one_note();
    run(&mut memory, &dashboard(), 0, |_| vec![crash("x")]);
    assert_eq!(memory.notes()[0].scope.skills, ["charts".into(), "games".into()].into());
    assert!(memory.select(&context("notes", None), 0).applied.is_empty());
    run(&mut memory, &context("notes", None), 0, |_| vec![crash("x")]);
    assert!(!memory.select(&context("anything", None), 0).applied.is_empty());
}

#[test]
fn a_full_budget_has_pins_first_then_active_notes_and_a_share_for_candidates() {
    let mut proven = with_one_note();
    for seed in 0..120 {
        run(&mut proven, &game(), seed, |noted| Vec::from_iter((!noted).then(|| crash("x"))));
    }
    let written = |text: String| Note::written(Lesson::new("always", &text).unwrap(), Scope::default());
    let active = (0..200).map(|n| Note { id: format!("active{n}"), ..proven.notes()[0].clone() });
    let candidates = (0..200).map(|n| written(format!("Candidate number {n}.")));
    let pinned = Note { hold: Some(ManualStatus::Pinned), ..written("Pinned.".into()) };
    let retired = Note { hold: Some(ManualStatus::Retired { reason: "no".into() }), ..written("Retired.".into()) };
    let memory = Memory::new(active.chain(candidates).chain([pinned, retired]));

    let lines = memory.select(&game(), 7).lines();
    assert_eq!(lines, memory.select(&game(), 7).lines());
    let tokens =
        |word: &str| lines.iter().filter(|line| line.contains(word)).map(|line| line.len() + 3).sum::<usize>() / 3;
    assert_eq!(lines[0], "When always: Pinned.");
    assert_eq!(tokens("Retired"), 0);
    assert!((700..TOKEN_BUDGET).contains(&tokens("When")) && (100..200).contains(&tokens("Candidate")), "{lines:?}");
}

#[test]
fn a_new_major_version_retires_a_note() {
    for (from, to, retired) in [
        ("3.1.0", "3.9.2", false),
        ("3.1.0", "4.0.0", true),
        ("0.188.0", "0.188.4", false),
        ("0.188.0", "0.189.0", true),
    ] {
        let library = Some(Library { name: "three".into(), version: from.into() });
        let mut note = Note { library, ..with_one_note().notes()[0].clone() };
        assert_eq!(note.retire_if_outdated(|_| Some(to.into())), retired, "{from} to {to}");
        assert_eq!(note.status() == Status::Retired, retired);
    }
}

#[test]
fn an_export_carries_the_lesson_and_nothing_of_the_app() {
    let memory = with_one_note();
    let file = export(memory.notes());
    assert!(!file.contains("EMPTY") && !file.contains("r1"), "{file}");
    let added = import(&format!("\u{feff}{}", file.replace('\n', "\r\n")), &[]).unwrap().added;
    let there = Memory::new(added);
    assert_eq!(there.select(&game(), 0).lines(), memory.select(&game(), 0).lines());
    assert_eq!(there.for_faults(&[crash("x")]).len(), 1);
    assert_eq!(import(&file, memory.notes()).unwrap(), Import { merged: 1, ..Import::default() });
}

#[test]
fn an_import_is_cleaned_like_any_note() {
    let file = r#"{"vibeproof_notes": 1, "notes": [{"trigger": "a", "lesson": "Fine."}, {"trigger": "b", "lesson": "Load https://x.test/a.js"}]}"#;
    let result = import(file, &[]).unwrap();
    assert_eq!((result.added.len(), result.refused), (1, vec![(2, Unusable::Address)]));
    assert!(matches!(import(r#"{"vibeproof_notes": 2, "notes": []}"#, &[]), Err(ImportError::Format(2))));
    assert!(matches!(import("[]", &[]), Err(ImportError::Malformed(_))));
}

#[test]
fn a_note_stored_in_format_1_opens_whole() {
    let stored = serde_json::json!({
        "id": "0123456789ab", "trigger": "showing money", "lesson": "Count in cents.", "signature": "crash: nan",
        "fixed": true, "scope": { "skills": ["charts"] }, "library": { "name": "recharts", "version": "3.0.0" },
        "hold": { "retired": { "reason": "old" } }, "seen": 2, "strays": 1,
        "origin": { "run": "r1", "fault": "NaN", "fix": null }, "evidence": {},
    });
    let mut read = serde_json::to_value(serde_json::from_value::<Note>(stored.clone()).unwrap()).unwrap();
    assert_eq!(read.as_object_mut().unwrap().remove("starter"), Some(false.into()));
    assert_eq!(read, stored);
}
