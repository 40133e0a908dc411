//! Saved checks as Markdown that people can read, edit and commit.

use std::collections::HashSet;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use vibeproof_spec::{ParseError, ScenarioKind, parse_steps, plain_text};

use super::{Case, Cases, Check, Checks, ConfirmedFailure, Marks, SavedDesign, case_letters};
use crate::{DesignFault, Grade, Mode, rubric};

const MOST_CHECKS: usize = 5_000;
const TITLE: &str = "# Saved checks";
const PREAMBLE: &str = "A model wrote these from the spec, and `vibeproof check` replays them with no model.
A check retires when the text of its requirement changes. Delete a requirement's checks to have them written anew.";

static HEADINGS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        r"^## Design answers for look (\w+)$",
        r"^## ([^\s:]+): (.*)$",
        r"^### C(\d{1,6})(?: \((edge case|boundary)\))?:(.*)$",
        r"^Failed at step (\d{1,6}) on page (\w+):(.*)$",
        r"^- (\w+): (yes|no|[1-5])\.(.*)$",
        r"^- Design fault, (\w+) \(([^)]*)\):(.*)$",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});
const UNPROVEN: &str = "Has not held yet.";
const ABOUT_ACCESS: &str = "Its requirement is about who may see or do what.";
const FROM_HUNT: &str = "A hunt found this. It goes beyond its requirement.";
const CASE: &str = "- Case ";
const TRIES: &str = "Tries the cases: ";
const WRITTEN_AT: &str = "Written at ";

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{TITLE}\n\n{PREAMBLE}")?;
        let mut section = None;
        for check in &self.checks {
            if section.replace(&check.requirement) != Some(&check.requirement) {
                writeln!(f, "\n## {}: {}", check.requirement, one_line(&check.requirement_text))?;
                for Case { letter, text } in &check.cases.listed.0 {
                    writeln!(f, "{CASE}{letter}: {text}")?;
                }
            }
            let kind = match check.kind {
                ScenarioKind::HappyPath => "",
                ScenarioKind::EdgeCase => " (edge case)",
                ScenarioKind::Boundary => " (boundary)",
            };
            writeln!(f, "\n### {}{kind}: {}", check.id(), one_line(&check.title))?;
            if let Some(clock) = &check.clock {
                writeln!(f, "{WRITTEN_AT}{clock}.")?;
            }
            if !check.cases.tried.is_empty() {
                writeln!(
                    f,
                    "{TRIES}{}.",
                    check.cases.tried.iter().map(char::to_string).collect::<Vec<_>>().join(", ")
                )?;
            }
            if check.about_access {
                writeln!(f, "{ABOUT_ACCESS}")?;
            }
            if check.from_hunt {
                writeln!(f, "{FROM_HUNT}")?;
            }
            if !check.proven {
                writeln!(f, "{UNPROVEN}")?;
            }
            if let Some(ConfirmedFailure { step, page, diagnosis }) = &check.fault {
                writeln!(f, "Failed at step {step} on page {page}: {}", one_line(diagnosis))?;
            }
            writeln!(f, "\n```yaml")?;
            check
                .steps
                .iter()
                .enumerate()
                .try_for_each(|(index, step)| writeln!(f, "{}", check.marks.line(index, step)))?;
            writeln!(f, "```")?;
        }
        if let Some(design) = &self.design {
            writeln!(f, "\n## Design answers for look {}\n", design.look)?;
            for answer in &design.answers {
                let word = if answer.yes { "yes" } else { "no" };
                let mark = answer.grade.map_or(word.into(), |grade| u8::from(grade).to_string());
                writeln!(f, "- {}: {mark}. {}", answer.id, one_line(&answer.reason))?;
            }
            for fault in &design.faults {
                writeln!(f, "- {}", one_line(&fault.to_string()))?;
            }
        }
        Ok(())
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn read_case(line: &str) -> Option<Case> {
    let (letter, text) = line.strip_prefix(CASE)?.split_once(':')?;
    Some(Case { letter: letter.parse().ok().filter(char::is_ascii_lowercase)?, text: one_line(text) })
}

impl Checks {
    /// Reads what `Display` wrote. An empty text holds no checks.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let [design, requirement, heading, fault, answer, design_fault] = &*HEADINGS;
        let mut saved = Self::default();
        let mut section: Option<(String, String)> = None;
        let mut cases = Cases::default();
        let (text, mut numbers) = (plain_text(text), HashSet::new());
        let mut lines = text.lines().map(str::trim_end).zip(1..);
        while let Some((line, number)) = lines.next() {
            let mistake = |message: &str| ParseError { line: number, message: message.into() };
            if let Some(found) = design.captures(line) {
                saved.design = Some(SavedDesign { look: found[1].into(), answers: Vec::new(), faults: Vec::new() });
            } else if let Some(found) = requirement.captures(line) {
                section = Some((found[1].into(), found[2].into()));
                cases = Cases::default();
            } else if let Some(case) = read_case(line) {
                cases.listed.0.push(case);
            } else if let Some(found) = heading.captures(line) {
                let (requirement, requirement_text) = section
                    .clone()
                    .ok_or_else(|| mistake("a check stands under a heading such as `## FR-001: text`"))?;
                let kind = match found.get(2).map(|kind| kind.as_str()) {
                    None => ScenarioKind::HappyPath,
                    Some("boundary") => ScenarioKind::Boundary,
                    Some(_) => ScenarioKind::EdgeCase,
                };
                let number = found[1].parse().map_err(|_| mistake("a check's number is written in digits"))?;
                if !numbers.insert(number) {
                    return Err(mistake("another check has this number: give it a new one"));
                }
                if numbers.len() > MOST_CHECKS {
                    return Err(mistake(&format!("a file holds at most {MOST_CHECKS} checks: split the spec")));
                }
                let (title, steps) = (found[3].trim().into(), Vec::new());
                let check = Check {
                    number,
                    requirement,
                    requirement_text,
                    title,
                    kind,
                    steps,
                    proven: true,
                    fault: None,
                    decision: None,
                    clock: None,
                    about_access: false,
                    from_hunt: false,
                    cases: cases.clone(),
                    marks: Marks::default(),
                };
                saved.checks.push(check);
            } else if line.starts_with("```") {
                let block: Vec<_> = lines.by_ref().map(|(line, _)| line).take_while(|line| *line != "```").collect();
                let check = saved.checks.last_mut().filter(|check| check.steps.is_empty());
                let check = check.ok_or_else(|| mistake("steps stand under a heading such as `### C1: title`"))?;
                let written = block.join("\n");
                check.steps =
                    parse_steps(&written).map_err(|error| ParseError { line: number + error.line, ..error })?;
                check.marks = Marks::parse(&written, &check.steps);
            } else if line.starts_with("<<<<<<<") {
                return Err(mistake("this merge conflict is not resolved"));
            } else if let (Some(found), Some(design)) = (answer.captures(line), &mut saved.design) {
                let question = rubric::questions(Mode::Web).iter().find(|question| question.id == &found[1]);
                let grade = found[2].parse::<u8>().ok().and_then(|number| Grade::try_from(number).ok());
                design.answers.extend(question.map(|question| match grade {
                    Some(grade) => question.graded(grade, found[3].trim()),
                    None => question.answered(&found[2] == "yes", found[3].trim()),
                }));
            } else if let (Some(found), Some(design)) = (design_fault.captures(line), &mut saved.design) {
                design.faults.push(DesignFault::new(&found[1], &one_line(&found[2]), found[3].trim()));
            } else if let Some(check) = saved.checks.last_mut() {
                check.proven &= line != UNPROVEN;
                check.about_access |= line == ABOUT_ACCESS;
                if let Some(letters) = line.strip_prefix(TRIES) {
                    check.cases.tried = case_letters(letters.split([',', '.']));
                }
                check.from_hunt |= line == FROM_HUNT;
                if let Some(clock) = line.strip_prefix(WRITTEN_AT).filter(|it| it.starts_with(char::is_numeric)) {
                    check.clock = Some(clock.trim_end_matches('.').parse().map_err(mistake)?);
                }
                if let Some(found) = fault.captures(line) {
                    let step = found[1].parse().map_err(|_| mistake("a step's number is written in digits"))?;
                    check.fault =
                        Some(ConfirmedFailure { step, page: found[2].into(), diagnosis: found[3].trim().into() });
                }
            }
        }
        // Such a file would be written over as soon as a model had checks to save.
        if saved.is_empty() && !text.trim().is_empty() && !text.trim_start().starts_with(TITLE) {
            let message = format!("this is not a file of saved checks, which starts with `{TITLE}`: name another");
            return Err(ParseError { line: 1, message });
        }
        match saved.checks.iter().find(|check| !check.steps.iter().any(|step| step.is_expectation())) {
            Some(check) => {
                let heading = format!("### {}", check.id());
                let line = text.lines().position(|line| line.starts_with(&heading)).map_or(1, |index| index + 1);
                Err(ParseError { line, message: format!("{} expects nothing: add a step or delete it", check.id()) })
            }
            None => Ok(saved),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str = "# Saved checks\n## FR-001: Add raises the count.\n- Case a: by one\n\
        ### C4 (boundary): adds one\nTries the cases: a.\nHas not held yet.\n\
        A hunt found this. It goes beyond its requirement.\nWritten at 2030-01-31T09:00:00Z in Europe/Berlin.\n\
        Failed at step 2 on page 0a1b: it stays\n```yaml\n- click: Add # cause\n- see: \"Count: 1\"\n```\n\
        ## Design answers for look 9f\n- hierarchy: yes. Clear.\n- phone: 2. Tight.\n\
        - Design fault, covered (on a phone): The bar hides Add.\n";

    #[test]
    fn line_ends_and_spaces_from_other_editors_change_nothing() {
        for (plain, other) in [("\n", "\r"), ("\n", "\r\n"), (" ", "\u{a0}")] {
            assert_eq!(Checks::parse(&SAVED.replace(plain, other)), Ok(Checks::parse(SAVED).unwrap()), "{other:?}");
        }
    }

    #[test]
    fn another_kind_of_file_is_not_taken_for_an_empty_one() {
        assert!(Checks::parse("# My diary\nDear diary").unwrap_err().message.contains("not a file of saved checks"));
        for empty in ["", "\u{feff}\r\n", &Checks::default().to_string()] {
            assert_eq!(Checks::parse(empty), Ok(Checks::default()));
        }
    }

    #[test]
    fn a_check_past_the_limit_is_refused_at_its_line() {
        let headings: String = (0..=MOST_CHECKS).map(|number| format!("### C{number}: a\n")).collect();
        assert_eq!(Checks::parse(&format!("## FR-1: a\n{headings}")).unwrap_err().line, MOST_CHECKS + 2);
    }

    #[test]
    fn fuzz_saved_checks() {
        vibeproof_fuzz::fuzz("checks", &[SAVED], |text| {
            let Ok(checks) = Checks::parse(text) else { return false };
            assert_eq!(Checks::parse(&checks.to_string()).unwrap().to_string(), checks.to_string());
            true
        });
    }
}
