//! Which skills a request gets.

use vibeproof_generate::{Skill, Skills};
use vibeproof_source::Files;

fn names(skills: Vec<Skill>) -> String {
    skills.into_iter().map(|skill| skill.name).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_matching_skills_are_sent() {
    for (request, expected) in [
        ("games/tetris", "games"),
        ("finance/dashboard", "charts"),
        ("An inventory with a booking for each item", ""),
        ("tools/kanban-board", "drag-and-drop"),
        ("forms/checkout-wizard", "forms"),
        ("3D/Solar_System", "3d"),
        ("music/drum-machine", "audio"),
        ("draw/whiteboard", "drawing"),
        ("notes/markdown-editor", "content"),
        ("A shop with shareable filters", "routing url-state"),
        ("a guest book with a login", "backend"),
        ("Ein Spiel für zwei", "games"),
        ("做一个贪吃蛇游戏", "games"),
        ("Format three paragraphs of information in a friendly tone", ""),
        ("a 3d game with charts, a graph, csv, forms, music and a blog", "3d audio charts content"),
    ] {
        assert_eq!(names(Skills::builtin().matching(request)), expected, "{request}");
    }
}

#[test]
fn an_app_gets_the_skills_of_what_it_imports() {
    let files = Files::from_texts([
        ("App.tsx", "import { Bar } from 'recharts';"),
        ("components/ui/form.tsx", "import { z } from 'zod';"),
    ]);
    assert_eq!(names(Skills::builtin().for_app("add CSV export", &files.unwrap())), "charts csv");
}

#[test]
fn the_planners_choice_takes_the_place_of_keywords_and_it_knows_every_skill() {
    let skills = Skills::builtin();
    let mut chosen = skills.matching("a quiz with a login");
    skills.choose(&mut chosen, &["csv".into(), "none".into(), "backend".into()]);
    assert_eq!(names(chosen), "backend csv");
    let prompt = crate::brief("a quiz").plan().text();
    let offered = prompt.rsplit("They are:").next().unwrap();
    assert!(skills.iter().all(|skill| offered.contains(&format!(" {}", skill.name)) != (skill.name == "backend")));
}

#[test]
fn a_users_folder_adds_and_replaces_skills() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs_err::write(folder.path().join(name), text).unwrap();
    fs_err::create_dir(folder.path().join("brand")).unwrap();
    write("brand/SKILL.md", "---\nname: brand\nkeywords: [acme]\n---\nUse Acme red.");
    write("Games.MD", "---\nkeywords: [arcade]\n---\nOurs.");
    write("README.md", "Our skills.");
    write("._Games.md", "\0");
    let skills = Skills::builtin().with_folder(folder.path()).unwrap();
    let texts: Vec<_> = skills.matching("Acme arcade").into_iter().map(|skill| skill.text).collect();
    assert_eq!(texts, ["Use Acme red.", "Ours."]);

    write("broken.md", "No keywords.");
    assert!(Skills::builtin().with_folder(folder.path()).unwrap_err().to_string().contains("broken.md"));
    assert_eq!(Skills::builtin().with_folder(&folder.path().join("absent")).unwrap(), Skills::builtin());
}
