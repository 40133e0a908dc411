//! What is cached, what is shown of the source, and how big a prompt is.

use vibeproof_generate::{Approach, Brief, Change, Round};
use vibeproof_model::{Part, Prompt};
use vibeproof_source::{Files, read_reply};

use crate::{app, brief};

fn is_marked(part: &Part) -> bool {
    matches!(part, Part::Text { cache_mark: true, .. })
}

fn every_job(brief: &Brief) -> [Prompt; 5] {
    [
        brief.generate(),
        brief.fix(&app(), &[], Approach::Edit),
        brief.fix(&app(), &[], Approach::Rewrite),
        brief.improve(&app(), &Round::default()),
        brief.edit(&app(), &Change::default()),
    ]
}

#[test]
fn one_topic_has_one_cached_prefix_whatever_the_job_notes_or_spec() {
    let prefix = brief("games/tetris").generate().system;
    assert!(prefix.iter().all(is_marked));
    let other = Brief {
        notes: vec!["When a: b".into()],
        spec: Some("# Spec".into()),
        packages: vec!["left-pad".into()],
        images: vec![Part::png(vec![1])],
        ..brief("games/snake")
    };
    for prompt in every_job(&other) {
        assert_eq!(prompt.system, prefix);
        assert!(prompt.parts().filter(|part| is_marked(part)).count() <= 4, "vendors take four marks");
        let last = prompt.user.last().unwrap();
        assert!(
            !is_marked(last) && ["- When a: b", "left-pad"].iter().all(|text| last.as_text().unwrap().contains(text))
        );
    }
}

#[test]
fn another_topic_shares_the_rules_but_not_the_skills() {
    let [game, finance, plain] =
        ["games/tetris", "finance/dashboard", "tools/counter"].map(|path| brief(path).generate().system);
    assert_eq!((&game[0], &finance[0], plain.len()), (&plain[0], &plain[0], 1));
    assert_ne!(game[1], finance[1]);
}

#[test]
fn prompts_stay_short() {
    assert!(brief("games/tetris").generate().estimated_tokens() < 6_000);
    assert!(brief("games/tetris").plan().estimated_tokens() < 3_600);
    for prompt in every_job(&Brief { small: true, ..brief("games/tetris") }) {
        assert!(prompt.estimated_tokens() < 800, "{}", prompt.text());
        assert!(!prompt.text().contains("SEARCH"), "a small model answers with whole files");
    }
}

#[test]
fn the_heading_over_the_notes_fits_what_the_memory_leaves_for_it() {
    let noted = Brief { notes: vec![String::new()], ..brief("a") };
    assert!(noted.generate().estimated_tokens() - brief("a").generate().estimated_tokens() <= 35);
}

#[test]
fn the_forms_of_answer_that_are_taught_are_the_forms_that_are_read() {
    let taught: Vec<_> = include_str!("../../prompts/system/tools.md").split("```").skip(1).step_by(2).collect();
    let mut files = app();
    let mut seen = Vec::new();
    for block in taught {
        let draft = read_reply(&format!("```{block}```\n"), &files);
        assert_eq!(draft.diagnostics, []);
        files = draft.files;
        seen.push(files.text("components/Total.tsx").map(|text| text.contains("toFixed")));
    }
    assert_eq!(seen, [Some(false), Some(true), None]);
}

#[test]
fn a_large_project_shows_its_own_code_and_names_the_rest() {
    let large = "// large\n".repeat(30_000);
    let files = Files::from_texts([
        ("package.json", "{}"),
        ("package-lock.json", "LOCKED"),
        ("src/App.tsx", "OWN"),
        ("src/components/ui/menu.tsx", "STOCK"),
        ("src/data.ts", &large),
    ]);
    let text = brief("a").edit(&files.unwrap(), &Change::default()).text();
    assert!(text.contains("```tsx src/App.tsx\nOWN\n```") && text.contains("imported project"));
    assert!(
        text.contains("package-lock.json (1 lines)\nsrc/components/ui/menu.tsx (1 lines)\nsrc/data.ts (30000 lines)")
    );
    assert!(!["LOCKED", "STOCK", "// large"].iter().any(|hidden| text.contains(hidden)));
}
