//! An evaluation's report, for a terminal.

use std::fmt::Write;

use vibeproof_evaluate::{
    AccessStatus, CheckStatus, Decision, RecordsAccess, Report, RequirementStatus, Ruling, Untried,
};
use vibeproof_spec::Finding;

use crate::outcome::{BAD, CAUTION, FAINT, GOOD};

pub fn summary(report: &Report) -> String {
    let mut text = format!("{} {FAINT}{}{FAINT:#}\n\n", plain(&report.title), plain(&report.subject));
    if !report.only.is_empty() {
        return text + &selection(report);
    }
    for result in &report.requirement_results {
        let style = match result.status {
            RequirementStatus::Pass => GOOD,
            RequirementStatus::Fail => BAD,
            RequirementStatus::Partial | RequirementStatus::Untested => CAUTION,
        };
        let _ = writeln!(text, "{style}{:8}{style:#} {}  {}", result.status, result.id, plain(&result.text));
        let failed: Vec<_> = report.failed_checks().filter(|check| result.checks.contains(&check.id)).collect();
        let mut details: Vec<String> = failed.iter().map(|check| check.observation()).collect();
        if details.is_empty() && result.status != RequirementStatus::Pass {
            details.push(result.observation.clone());
            details.extend(result.quotation.iter().map(|quotation| format!("“{quotation}”")));
        }
        details.iter().for_each(|detail| text += &format!("{:9}{}\n", "", plain(detail)));
    }
    for check in report.failed_checks().filter(|check| check.covers.is_empty()) {
        let _ = writeln!(text, "{BAD}{:8}{BAD:#} {}", "FAIL", plain(&check.observation()));
    }
    for failure in report.other_failures() {
        let _ = writeln!(text, "{BAD}{:8}{BAD:#} {}", "FAIL", plain(failure));
    }
    for doubt in &report.doubts {
        let _ = writeln!(text, "{CAUTION}{:8}{CAUTION:#} {}", "DOUBT", plain(doubt));
    }
    text += &findings(report.findings.iter().filter(|finding| !report.is_in_access(finding)));
    text += &decisions(&report.decisions);
    for retired in report.retired.iter().filter(|retired| report.decisions.iter().all(|it| it.check != retired.id)) {
        let (id, title, requirement) = (&retired.id, plain(&retired.title), plain(&retired.requirement));
        let _ = writeln!(text, "{CAUTION}{:8}{CAUTION:#} {id} {title}: {requirement} has changed or gone", "retired");
    }
    for line in Untried::briefly(&report.untried) {
        let _ = writeln!(text, "{FAINT}{:8}{FAINT:#} {}", "untried", plain(&line));
    }
    for note in &report.notes {
        let _ = writeln!(text, "{FAINT}{:8}{FAINT:#} {}", "note", plain(note));
    }

    text += &access(&report.access);

    text.push('\n');
    for (dimension, points) in &report.score_breakdown {
        let figure = if points.max > 0.0 { format!("{:>4} / {}", points.score, points.max) } else { "   -".into() };
        let _ = writeln!(text, "{dimension:24} {figure:12} {FAINT}{}{FAINT:#}", points.rationale);
    }
    let (style, verdict) = match report.passed {
        true => (GOOD, "PASSED"),
        false if report.is_unproven() => (CAUTION, "UNPROVEN"),
        false => (BAD, "FAILED"),
    };
    let _ = writeln!(text, "\n{style}{verdict}{style:#} {}/100. {}", report.total_score, plain(&report.recommendation));
    if report.model_use.calls > 0 {
        let _ = writeln!(text, "{FAINT}{}{FAINT:#}", report.model_use);
    }
    text
}

/// A run of some scenarios has no score, and no verdict on the spec.
fn selection(report: &Report) -> String {
    let mut text = String::new();
    for check in &report.checks {
        let (style, label, line) = match check.verdict {
            CheckStatus::Held => (GOOD, "ok", check.title.clone()),
            CheckStatus::Failed => (BAD, "FAIL", check.observation()),
            CheckStatus::Inconclusive => (CAUTION, "UNTESTED", check.observation()),
        };
        let _ = writeln!(text, "{style}{label:8}{style:#} {}  {}", check.id, plain(&line));
    }
    for failure in report.other_failures() {
        let _ = writeln!(text, "{BAD}{:8}{BAD:#} {}", "FAIL", plain(failure));
    }
    text + "\nOnly part of the spec was run, so there is no verdict on it.\n"
}

/// Who can do what, after an empty line. An app with no back end has nothing here.
pub fn access(rows: &[RecordsAccess]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let style = |status| match status {
        AccessStatus::Held => GOOD,
        AccessStatus::Hole => BAD,
        AccessStatus::NotTried => CAUTION,
    };
    let meant = |words: &Option<String>| words.as_ref().map(|it| format!("meant: {}  ", plain(it))).unwrap_or_default();
    let width =
        rows.iter().flat_map(|row| &row.verbs).map(|verb| meant(&verb.meant).chars().count()).max().unwrap_or(0);
    let mut text = format!("\nWho can do what\n{FAINT}{}{FAINT:#}\n", Report::ACCESS_SCOPE);
    for row in rows {
        let (look, label) = (style(row.status), row.status.label().to_uppercase());
        let _ = writeln!(text, "{look}{label:8}{look:#} {}", plain(&row.records));
        for verb in &row.verbs {
            let look = if verb.status == AccessStatus::Held { FAINT } else { style(verb.status) };
            let (name, meant, found) = (plain(&verb.verb), meant(&verb.meant), plain(&verb.found));
            let _ = writeln!(text, "{:9}{name:8}{meant:width$}{look}found: {found}{look:#}", "");
        }
        for hole in &row.holes {
            let _ = writeln!(text, "{:9}{}.\n{:11}{}", "", plain(&hole.message), "", plain(&hole.request));
        }
    }
    text
}

/// A rewritten check comes with the steps that went and came.
pub fn decisions(decisions: &[Decision]) -> String {
    let mut text = String::new();
    for decision in decisions {
        let Decision { check, title, requirement, ruling, old_steps, new_steps, .. } = decision;
        let style = if *ruling == Ruling::Regression { BAD } else { CAUTION };
        let _ = writeln!(text, "{style}{}{style:#} {check} {} ({requirement})", ruling.label(), plain(title));
        let _ = writeln!(text, "{:9}{}", "", plain(&decision.explanation()));
        for (sign, steps, others) in [('-', old_steps, new_steps), ('+', new_steps, old_steps)] {
            for step in steps.iter().filter(|step| !new_steps.is_empty() && !others.contains(step)) {
                let _ = writeln!(text, "{:9}{FAINT}{sign} {}{FAINT:#}", "", plain(&step.to_string()));
            }
        }
    }
    text
}

/// Errors come with the steps that reproduce them.
pub fn findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut text = String::new();
    for finding in findings {
        let (style, label) = if finding.is_error() { (BAD, "error") } else { (CAUTION, "warning") };
        let _ = writeln!(text, "{style}{label:8}{style:#} {}: {}", finding.kind, plain(&finding.message));
        for step in finding.steps.iter().filter(|_| finding.is_error()) {
            let _ = writeln!(text, "{:9}{FAINT}- {}{FAINT:#}", "", plain(&step.to_string()));
        }
    }
    text
}

/// What a page or a model wrote must not move the cursor or pass for a line of ours.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

#[test]
fn doubts_other_failures_and_decisions_are_printed() {
    let steps = |lines| vibeproof_spec::parse_steps(lines).unwrap();
    let decision = Decision {
        check: "C3".into(),
        title: "joins".into(),
        requirement: "FR-002".into(),
        ruling: Ruling::Outdated,
        by_user: false,
        reason: "it takes a credit".into(),
        cites: Some("FR-011".into()),
        old_steps: steps("- click: Join"),
        new_steps: steps("- click: Buy\n- click: Join"),
    };
    let (doubts, critical_failures) = (vec!["line 7 was not read".into()], vec!["the body lacks `id`".into()]);
    let text = summary(&Report { doubts, critical_failures, decisions: vec![decision], ..Report::default() });
    for part in ["line 7 was not", "lacks `id`", "C3 joins (FR-002)", "of FR-011: it takes a credit", "+ click: Buy"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!text.contains("click: Join"));
}
