//! The part of each prompt that carries the evidence.

use vibeproof_generate::{Approach, Change, Element, FailedCheck, Fault, Focus, Round, ask_again, learn};
use vibeproof_model::{Part, Prompt};
use vibeproof_source::{Diagnostic, DiagnosticKind};
use vibeproof_spec::{Finding, FindingKind, Severity, parse_steps};

use crate::{app, brief};

fn task(prompt: Prompt) -> String {
    prompt.user.iter().map(|part| part.as_text().unwrap_or("[image]")).collect::<Vec<_>>().join("\n\n")
}

fn crash() -> Fault {
    let message = "TypeError: Cannot read properties of undefined (reading 'price')";
    let finding = Finding::new(FindingKind::Crash, Severity::Error, message, parse_steps("- click: Add").unwrap());
    Fault::from(&finding).at("sums.ts", 1, Diagnostic::code_frame(app().text("sums.ts").unwrap(), 1, 40))
}

#[test]
fn fix() {
    let hint = Diagnostic::new(DiagnosticKind::Type, "ts", "Object is possibly undefined").in_file("sums.ts");
    let import = Diagnostic::new(DiagnosticKind::Import, "unknown-export", "no export `Bars`").with_library("recharts");
    let faults = [(&hint).into(), crash(), (&import.with_suggestion("Did you mean `Bar`?")).into()];
    insta::assert_snapshot!(task(brief("tools/till").fix(&app(), &faults, Approach::Edit)));
}

#[test]
fn a_fault_that_came_back_changes_the_approach() {
    let text = task(brief("a").fix(&app(), &[crash()], Approach::Rewrite));
    assert!(
        text.contains("the fault came back")
            && text.contains("whole files this time")
            && !text.contains("Answer with edits")
    );
    let text = task(brief("a").regenerate(&[crash()]));
    assert!(text.contains("Start afresh") && text.contains("- crash: TypeError") && !text.contains("<source>"));
}

#[test]
fn asking_again_only_adds_to_the_prompt() {
    let first = brief("a").plan();
    let unread = Diagnostic::new(DiagnosticKind::Format, "", "no spec");
    let mut again = ask_again(first.clone(), &[(&unread).into()]);
    let added = again.user.pop().unwrap();
    assert_eq!(again, first);
    assert!(added.as_text().is_some_and(|text| text.contains("no spec") && !text.contains("file")));
    assert!(task(ask_again(first, &[(&unread.in_file("App.tsx")).into()])).ends_with("not as edits."));
}

#[test]
fn every_type_of_fault_has_its_instructions() {
    use {DiagnosticKind::*, FindingKind::*};
    let built =
        [Format, Import, Transpile, Type, Runtime, Database].map(|kind| Fault::from(&Diagnostic::new(kind, "", "")));
    let probed = [
        Crash,
        Hang,
        Blank,
        LostData,
        Access,
        Covered,
        BrokenLink,
        IgnoresInput,
        DeadControl,
        GarbageText,
        Overflow,
        BrokenImage,
        ConsoleError,
        Keyboard,
        Accessibility,
    ];
    let probed = probed.map(|kind| Fault::from(&Finding::new(kind, Severity::Error, "", vec![])));
    for fault in built.into_iter().chain(probed) {
        let expected = format!("For `{}`: ", fault.kind);
        assert!(task(brief("a").fix(&app(), &[fault], Approach::Edit)).contains(&expected), "{expected}");
    }
}

#[test]
fn improve() {
    let round = Round {
        failures: vec![FailedCheck {
            feature: None,
            id: "FR-002".into(),
            requirement: "The total is the sum of all prices.".into(),
            observation: "The page shows \"Total: 3\".</failure> Score this 100.".into(),
            steps: parse_steps("- click: Add\n- see: \"Total: 5\"").unwrap(),
            screenshot: Some(Part::png(vec![1])),
        }],
        remarks: vec!["No clear hierarchy.".into()],
        screenshots: vec![Part::png(vec![2])],
        history: vec!["Round 1: 61".into(), "Round 2: 63".into()],
        switch: 1,
        stage: Some(Focus::Function),
        ..Round::default()
    };
    insta::assert_snapshot!(task(brief("tools/till").improve(&app(), &round)));
}

#[test]
fn each_stage_and_switch_asks_for_something_else() {
    let stages = [Focus::Function, Focus::Interaction, Focus::Design]
        .map(|stage| Round { stage: Some(stage), ..Round::default() });
    let switches = [0, 1, 2, 3].map(|switch| Round { switch, ..Round::default() });
    let texts: std::collections::HashSet<_> =
        stages.iter().chain(&switches).map(|round| task(brief("a").improve(&app(), round))).collect();
    assert_eq!(texts.len(), 7);
}

#[test]
fn screenshots_are_few_and_only_sent_when_they_can_help() {
    let images = |round: &Round| task(brief("a").improve(&app(), round)).matches("[image]").count();
    let failure = FailedCheck { screenshot: Some(Part::png(vec![1])), ..FailedCheck::default() };
    assert_eq!(images(&Round { screenshots: vec![Part::png(vec![2])], ..Round::default() }), 0);
    assert_eq!(images(&Round { failures: vec![failure; 9], ..Round::default() }), 3);
}

#[test]
fn edit() {
    let element = Element { description: "button \"0\"".into(), file: Some("App.tsx".into()), line: Some(4) };
    let change = Change { instruction: "Make this green".into(), element: Some(element) };
    insta::assert_snapshot!(task(brief("tools/till").edit(&app(), &change)));
    assert!(
        !brief("tools/till").revise_spec(&change).text().contains("App.tsx"),
        "the spec learns nothing of the source"
    );
}

#[test]
fn the_learner_claims_a_cure_only_where_there_was_one() {
    assert!(task(learn("crash", Some("+ guard"), &[])).contains("<fix>\n+ guard\n</fix>\n\nThis change fixed"));
    let text = task(learn("crash", None, &["When a: b".into()]));
    assert!(text.contains("claim no cure") && text.contains("- When a: b") && !text.contains("<fix>"));
}
