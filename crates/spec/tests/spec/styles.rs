//! Specs in the styles, languages and export formats that people use. The examples are in `styles.txt`.

use vibeproof_fuzz::fuzz;
use vibeproof_spec::{Spec, TEMPLATE, Unread};

/// The name, the text and the expected reading of each example.
pub fn examples() -> Vec<(&'static str, &'static str, &'static str)> {
    let split = |example: &'static str| {
        let (name, rest) = example.split_once('\n').unwrap();
        let (text, reading) = rest.split_once("--- reads as\n").unwrap();
        (name, text, reading.trim_end())
    };
    include_str!("styles.txt").split("=== ").skip(1).map(split).collect()
}

fn reading(text: &str) -> String {
    let spec = match Spec::parse(text) {
        Ok(spec) => spec,
        Err(error) => return error.to_string(),
    };
    let mut lines = Vec::from_iter((!spec.title.is_empty()).then(|| format!("title {}", spec.title)));
    lines.extend(spec.requirements.iter().map(|each| format!("{} {}", each.id, each.text)));
    lines.extend(spec.out_of_scope.iter().map(|item| format!("not {item}")));
    for scenario in &spec.scenarios {
        let verbs = scenario.steps.iter().map(|step| format!(" {}", step.to_string().split(':').next().unwrap()));
        lines.push(format!("scenario {}:{}", scenario.covers.join(" "), String::from_iter(verbs)));
    }
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    lines.extend(spec.unread.iter().map(|part| format!("unread {}: {}", part.line, one_line(&part.text))));
    lines.join("\n")
}

#[test]
fn each_style_is_read_whole() {
    let wrong = examples().into_iter().filter(|(_, text, expected)| reading(text) != *expected);
    let wrong: Vec<String> = wrong.map(|(name, text, _)| format!("=== {name}\n{}", reading(text))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn headings_are_known_in_other_languages() {
    for headings in [
        "Ziel|Anforderungen|Abnahmekriterien|Nicht im Umfang|Hintergrund|Zeitplan|Testfälle",
        "Objetivo|Requisitos funcionales|Criterios de aceptación|Fuera de alcance|Contexto|Cronograma|Escenarios",
        "Objectif|Exigences fonctionnelles|Critères d’acceptation|Hors périmètre|Contexte|Calendrier|Scénarios de test",
        "Visão geral|Requisitos funcionais|Critérios de aceitação|Fora do escopo|Premissas|Prazos|Cenários",
        "Obiettivo|Requisiti|Criteri di accettazione|Fuori ambito|Contesto|Scadenze|Casi di test",
        "Doel|Functionele eisen|Acceptatiecriteria|Buiten scope|Achtergrond|Planning|Scenario's",
        "Cel|Wymagania funkcjonalne|Kryteria akceptacji|Poza zakresem|Tło|Harmonogram|Scenariusze testowe",
        "Цель|Функциональные требования|Критерии приёмки|Вне рамок проекта|Контекст|Сроки|Сценарии",
        "目的|機能要件|受け入れ基準|対象外|背景|スケジュール|テストシナリオ",
        "一、目标|二、功能需求|验收标准|不在范围内|背景|时间表|测试场景",
        "목표|기능 요구사항|인수 기준|범위 외|배경|일정|테스트 시나리오",
    ] {
        let bodies = ["g", "- f", "- a", "- x", "- b", "- d", "### s (FR-001)\n- reload"];
        let text: String = headings.split('|').zip(bodies).map(|(name, body)| format!("## {name}\n{body}\n")).collect();
        assert_eq!(reading(&text), "FR-001 f\nAC-001 a\nnot x\nscenario FR-001: reload", "{headings}");
        assert_eq!(Spec::parse(&text).unwrap().goal, "g");
    }
}

#[test]
fn a_spec_with_no_title_of_its_own_has_none() {
    for start in
        ["## Goal\nA list.", "# Goal\nA list.", "## Ziel\nEine Liste.", "# Spec", "# PRD\n## Sharing", "## Errors"]
    {
        assert_eq!(Spec::parse(&format!("{start}\n## Requirements\n- Adds\n")).unwrap().title, "", "{start}");
    }
}

#[test]
fn the_template_has_no_unread_part() {
    assert_eq!(Spec::parse(TEMPLATE).unwrap().unread, []);
}

#[test]
fn the_edits_that_an_unread_part_asks_for_clear_it() {
    let head = "## Requirements\n- FR-001: Adds.\n";
    let [part] = Spec::parse(&format!("{head}## Sharing\n- By link\n")).unwrap().unread.try_into().unwrap();
    assert!(part.reason.contains("`## Requirements`") && part.reason.contains("`## Notes`"), "{part}");
    assert_eq!(reading(&format!("{head}- By link\n")), "FR-001 Adds.\nFR-002 By link");
    assert_eq!(reading(&format!("{head}## Notes\n- By link\n")), "FR-001 Adds.");

    let [part] = Spec::parse(&format!("{head}## Notes\nIt must use React.\n")).unwrap().unread.try_into().unwrap();
    assert!(part.reason.contains("`<!-- -->`"), "{part}");
    assert_eq!(reading(&format!("{head}## Notes\n<!-- It must use React. -->\n")), "FR-001 Adds.");
}

#[test]
fn an_unread_part_is_shown_on_one_line() {
    let part = Unread { line: 7, text: format!("a\nb {}", "é".repeat(100)), reason: "move it".into() };
    assert_eq!(part.to_string(), format!("line 7 of the spec was not read (\"a b {}…\"): move it", "é".repeat(56)));
}

#[test]
fn fuzz_styles() {
    let samples: Vec<&str> = examples().into_iter().map(|(_, text, _)| text).collect();
    fuzz("styles", &samples, |text| {
        let lines = 1..=text.split(['\n', '\r']).count();
        let Ok(spec) = Spec::parse(text).inspect_err(|error| assert!(lines.contains(&error.line))) else {
            return false;
        };
        assert!(spec.unread.iter().all(|part| lines.contains(&part.line)));
        // An edit may be refused, but it never panics.
        let _ = (spec.without_requirement(&spec.requirements[0].id), spec.without_scenario(0));
        assert_eq!(Spec::parse(&spec.text), Ok(spec));
        true
    });
}
