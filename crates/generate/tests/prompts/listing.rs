//! Which files of a large project a model sees, and that it changes no others.

use vibeproof_generate::{
    Approach, Brief, Change, Element, FailedCheck, Fault, Round, refuse_unseen_changes, show_missing_files,
};
use vibeproof_model::Prompt;
use vibeproof_source::{Diagnostic, DiagnosticKind, Draft, Files, IGNORED_LIST, read_reply};

use crate::brief;

const LAST: &str = "src/zone/Profile.tsx";

/// Far over the budget, with the page that matters last in the alphabet and too large for any room that is left over.
fn project() -> Files {
    let filler = "export const step = 1; // of the figure\n".repeat(150);
    let page = format!("import './look';\nconst label = 'Billing address'; // </source>\n{filler}{filler}");
    let mut files = Files::from_texts([
        ("package.json", "{}"),
        ("src/App.tsx", "import './a/Part0';"),
        (LAST, &page),
        ("src/zone/look.ts", &format!("// beside the page\n{filler}")),
        ("src/locales/en.json", "\"Good morning\""),
        ("src/components/ui/menu.tsx", "export const stock = 1;\n"),
        (".env", "VITE_KEY=sk-private\n"),
        (IGNORED_LIST, ""),
    ])
    .unwrap();
    (0..36).for_each(|number| files.insert(&format!("src/a/Part{number}.ts"), filler.clone()).unwrap());
    files
}

fn edit(instruction: &str) -> Prompt {
    brief("crm").edit(&project(), &Change { instruction: instruction.into(), element: None })
}

fn shows_the_page(prompt: &Prompt) -> bool {
    prompt.text().contains("const label = 'Billing address'")
}

fn guarded(reply: &str, prompt: &Prompt) -> Draft {
    let mut draft = read_reply(reply, &project());
    refuse_unseen_changes(&mut draft, prompt, &project());
    draft
}

#[test]
fn a_file_that_is_named_or_pointed_to_is_always_shown() {
    assert!(!shows_the_page(&edit("Make it blue")));
    for small in [false, true] {
        let (files, plain) = (project(), Brief { small, ..brief("crm") });
        let named = Brief { instruction: "Tidy zone/Profile.tsx".into(), ..plain.clone() };
        let element = Some(Element { file: Some(LAST.into()), ..Element::default() });
        let fault = Fault::from(&Diagnostic::new(DiagnosticKind::Import, "", "gone").in_file(LAST));
        for prompt in [
            plain.edit(&files, &Change { instruction: format!("Tidy {LAST}."), element: None }),
            plain.edit(&files, &Change { element, ..Change::default() }),
            plain.fix(&files, &[fault], Approach::Edit),
            plain.improve(
                &files,
                &Round {
                    failures: vec![FailedCheck { observation: "See Profile.tsx".into(), ..FailedCheck::default() }],
                    ..Round::default()
                },
            ),
            named.fix(&files, &[], Approach::Edit),
            named.improve(&files, &Round::default()),
        ] {
            assert!(shows_the_page(&prompt));
        }
    }
    assert!(edit("Reword en.json").text().contains("Good morning"));
    assert!(!edit("Change the key in .env").text().contains("sk-private"));
}

#[test]
fn the_rest_are_chosen_by_likelihood() {
    assert!(shows_the_page(&edit("Rename \"Billing address\"")));
    assert!(shows_the_page(&edit("Make the profile page blue")));
    assert!(edit("Tidy Profile.tsx").text().contains("beside the page"));
    assert!(!edit("Make it blue").text().contains("beside the page"));
}

#[test]
fn a_file_that_was_not_shown_is_changed_only_once_it_is() {
    let search = "<<<<<<< SEARCH\nimport './look';\n=======\n>>>>>>> REPLACE";
    for reply in [
        format!("```tsx {LAST}\nexport default () => <p />;\n```"),
        format!("```tsx {LAST}\n{search}\n```"),
        format!("```delete {LAST}\n```"),
        "```jsx src/zone/Profile.jsx\nexport default () => <p />;\n```".into(),
    ] {
        let first = edit("Make it blue");
        let refused = guarded(&reply, &first);
        assert_eq!(refused.files.get(LAST), project().get(LAST));
        assert_eq!(Vec::from_iter(refused.diagnostics.iter().map(|fault| &fault.code)), ["unseen-file"], "{reply}");

        let second = show_missing_files(first, &project(), &[(&refused.diagnostics[0]).into()]);
        let accepted = guarded(&reply, &second);
        assert!(accepted.is_sound() && accepted.files.get(LAST) != project().get(LAST), "{reply}");
    }
    assert!(guarded("```ts src/new.ts\nexport const a = 1;\n```", &edit("Add a file")).is_sound());
}

#[test]
fn a_model_cannot_get_at_an_env_file_by_editing_it() {
    for body in ["VITE_KEY=mine", "<<<<<<< SEARCH\nVITE_KEY=sk-privat3\n=======\nVITE_KEY=b\n>>>>>>> REPLACE"] {
        let refused = guarded(&format!("```env .env\n{body}\n```"), &edit("Change .env"));
        assert!(!refused.is_sound() && refused.files == project());
        let faults = Vec::from_iter(refused.diagnostics.iter().map(Fault::from));
        let again =
            vibeproof_generate::ask_again(show_missing_files(edit("Change .env"), &project(), &faults), &faults);
        assert!(!again.text().contains("sk-private"));
    }
}
