//! Findings that the user has accepted, kept in a file beside their code.

use std::fmt;

use serde::{Deserialize, Serialize};
use vibeproof_runner::text::counted;
use vibeproof_spec::{Finding, FindingKind, Severity, Step};

use crate::ProbeReport;

const HEADER: &str =
    "# Findings of Vibeproof's probe that are accepted for now. --update-baseline rewrites this file.\n";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(default, rename = "finding", skip_serializing_if = "Vec::is_empty")]
    entries: Vec<Entry>,
    #[serde(skip)]
    accepts_all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    severity: Severity,
    kind: FindingKind,
    message: String,
    /// The target of the last action, for findings whose message does not say where they happen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after: Option<String>,
}

impl Entry {
    fn of(finding: &Finding) -> Self {
        use FindingKind::*;
        let last_target = || {
            let mut action = finding.steps.iter().rfind(|step| !matches!(step, Step::Wait(_)))?.clone();
            let target = action.targets_mut().first().map(ToString::to_string);
            Some(target.unwrap_or_else(|| action.to_string()))
        };
        let after = matches!(finding.kind, Crash | Hang | Blank | BrokenLink).then(last_target).flatten();
        Self { severity: finding.severity, kind: finding.kind, message: finding.message.clone(), after }
    }

    /// Ports, dates and counts differ between runs. Digits count only in the name of a control or a path.
    fn stable_message(&self) -> String {
        use FindingKind::*;
        match self.kind {
            DeadControl | Covered | BrokenLink | Keyboard => self.message.clone(),
            _ => self.message.replace(|c: char| c.is_ascii_digit(), ""),
        }
    }

    /// An accepted warning does not cover the same finding as an error.
    fn accepts(&self, found: &Self) -> bool {
        (self.kind, &self.after) == (found.kind, &found.after)
            && self.severity <= found.severity
            && self.stable_message() == found.stable_message()
    }
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("it is not a baseline: {}, on line {}", error.message(), before.matches('\n').count() + 1)
        })
    }

    /// Sorted, so that the file changes only where the findings do.
    pub fn of(findings: &[Finding]) -> Self {
        let mut entries: Vec<Entry> = findings.iter().map(Entry::of).collect();
        entries.sort();
        Self { entries, accepts_all: false }
    }

    /// For the run that writes a new baseline.
    pub fn accepting_all() -> Self {
        Self { entries: Vec::new(), accepts_all: true }
    }

    /// Moves accepted findings to [`ProbeReport::accepted`]. An entry accepts one finding at most.
    pub(crate) fn apply(&self, report: &mut ProbeReport) {
        let mut unused: Vec<&Entry> = self.entries.iter().collect();
        (report.accepted, report.findings) = std::mem::take(&mut report.findings).into_iter().partition(|finding| {
            let found = Entry::of(finding);
            let index = unused.iter().position(|entry| entry.accepts(&found));
            index.map(|index| unused.remove(index)).is_some() || self.accepts_all
        });
        if !report.accepted.is_empty() {
            report.notes.push(format!("The baseline accepts {}.", counted(report.accepted.len(), "finding")));
        }
        let gone = |entry: &&Entry| format!("No longer found, so it can leave the baseline: {}", entry.message);
        report.notes.extend(unused.iter().map(gone));
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{HEADER}\n{}", toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_finding_in_the_same_place_is_accepted() {
        use FindingKind::{Crash, DeadControl, Overflow};
        use Severity::{Error, Warning};
        let finding = |(kind, severity, message, steps): (_, _, &str, &str)| {
            Finding::new(kind, severity, message, vibeproof_spec::parse_steps(steps).unwrap())
        };
        let old = [
            (Crash, Error, "no \"x\"\nat localhost:3000", "- click: Save"),
            (DeadControl, Error, "Tab 1", "- click: Tab 1"),
            (Overflow, Warning, "12 px", ""),
        ];
        let baseline = Baseline::parse(&Baseline::of(&old.map(finding)).to_string()).unwrap();
        for (found, is_accepted) in [
            ((Crash, Error, "no \"x\"\nat localhost:51", "- click: New\n- click: Save\n- wait: 1s"), true),
            ((Crash, Error, old[0].2, "- click: Export"), false),
            ((Crash, Error, "no y", "- click: Save"), false),
            ((DeadControl, Warning, "Tab 1", ""), true),
            ((DeadControl, Error, "Tab 2", "- click: Tab 2"), false),
            ((Overflow, Warning, "13 px", ""), true),
            ((Overflow, Error, "12 px", ""), false),
        ] {
            let mut report = ProbeReport { findings: vec![finding(found); 2], ..ProbeReport::default() };
            baseline.apply(&mut report);
            assert_eq!(
                (report.accepted.len(), report.findings.len()),
                if is_accepted { (1, 1) } else { (0, 2) },
                "{found:?}"
            );
        }
    }
}
