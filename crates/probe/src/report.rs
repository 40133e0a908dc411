//! What a probe hands back.

use serde::{Deserialize, Serialize};
use vibeproof_browser::{AppUnderTest, StorageState};
use vibeproof_spec::{Finding, FindingKind, Severity};

use crate::dead_controls;
use crate::evidence::Evidence;

/// Warnings of one kind beyond this many add nothing.
const MAX_WARNINGS_OF_A_KIND: usize = 5;
const ONLY_LOGIN: &str = "The probe saw only a login page. Give it a spec whose Setup steps log in.";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProbeReport {
    /// Errors first, and among them the most severe first.
    pub findings: Vec<Finding>,
    /// The findings that a baseline accepts. They are not in `findings`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Finding>,
    /// What the probe could not see or did not try.
    pub notes: Vec<String>,
    /// Controls that were left alone because they would change data, each with the reason.
    pub not_probed: Vec<String>,
    /// The probe never got past a login page, so it says nothing of the app behind it.
    pub only_login: bool,
    /// Whether axe-core ran.
    pub audited: bool,
    pub actions: usize,
    pub controls_tried: usize,
    /// The first view, as a PNG. Absent if the page hung.
    #[serde(skip)]
    pub screenshot: Option<Vec<u8>>,
    /// The most that the app was seen to store, from plausible input. It can hold a login, so it is never serialised.
    #[serde(skip)]
    pub storage: StorageState,
    /// The controls that it met.
    #[serde(skip)]
    pub controls: Vec<crate::FoundControl>,
}

impl ProbeReport {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_error())
    }

    /// Makes the everyday defects errors. It comes after a baseline, which so accepts the same with and without it.
    pub fn make_strict(&mut self) {
        let everyday = self.findings.iter_mut().filter(|finding| finding.kind.is_everyday());
        everyday.for_each(|finding| finding.severity = Severity::Error);
        self.findings.sort_by_key(|finding| (finding.severity, finding.kind));
    }

    pub(crate) fn complete(mut self, evidence: Evidence, subject: &AppUnderTest) -> Self {
        self.only_login &= !evidence.saw_past_login;
        self.not_probed = evidence.not_probed.iter().map(|(control, why)| format!("{control}: {why}")).collect();
        self.add_notes(&evidence);
        (self.actions, self.controls_tried) = (evidence.actions, evidence.trials.len());
        self.storage = if evidence.richest.0 > 0 { evidence.richest.1 } else { subject.storage.clone() };
        self.findings.extend(evidence.warnings.into_values());
        self.findings.sort_by_key(|finding| (finding.severity, finding.kind));
        let mut kept: Vec<Finding> = Vec::new();
        for finding in std::mem::take(&mut self.findings) {
            let warnings = kept.iter().filter(|other| other.kind == finding.kind && !other.is_error()).count();
            let is_repeat = kept.iter().any(|other| other.message == finding.message || echoes(&finding, other));
            // Everyday defects may yet become errors, so old ones must not crowd out a new one.
            if !is_repeat && (warnings < MAX_WARNINGS_OF_A_KIND || finding.kind.is_everyday()) {
                kept.push(finding);
            }
        }
        self.findings = kept;
        self.hide_secrets(subject);
        self
    }

    /// Joins the report on a signed-in account with the one on a visitor. Steps replay only for the same person.
    pub(crate) fn with_visitor(mut self, visitor: Self) -> Self {
        const PREFIX: &str = "Signed in: ";
        let is_known =
            |message: &str| visitor.findings.iter().any(|it| it.message.trim_start_matches(PREFIX) == message);
        self.findings.retain(|finding| !is_known(&finding.message));
        self.findings.iter_mut().for_each(|finding| finding.message.insert_str(0, PREFIX));
        self.findings.extend(visitor.findings);
        self.findings.sort_by_key(|finding| (finding.severity, finding.kind));
        // The signed-in pass is what gets past a login page.
        let notes = visitor.notes.into_iter().filter(|note| note != ONLY_LOGIN);
        for (own, others) in [(&mut self.notes, notes.collect()), (&mut self.not_probed, visitor.not_probed)] {
            own.retain(|line| !others.contains(line));
            own.extend(others);
        }
        self.actions += visitor.actions;
        self.controls_tried += visitor.controls_tried;
        Self { screenshot: visitor.screenshot, ..self }
    }

    fn add_notes(&mut self, evidence: &Evidence) {
        if self.only_login {
            self.notes.push(ONLY_LOGIN.to_owned());
        }
        if !self.not_probed.is_empty() {
            self.notes.push(
                "Some controls were not probed, because they would change data. --allow-writes lets them.".to_owned(),
            );
        }
        if let Some(url) = evidence.held_at_load.first() {
            self.notes.push(format!(
                "The app sends a write to {url} as it loads. It was held back, so the app may lack data."
            ));
        }
        let idle = dead_controls::idle(evidence);
        if !idle.is_empty() {
            self.notes.push(format!("No effect was seen from {}, which may have had nothing to do.", idle.join(", ")));
        }
        if evidence.left_over > 0 {
            self.notes.push(format!(
                "The budget of actions ran out with {} of the controls seen still untried.",
                evidence.left_over
            ));
        }
    }

    fn hide_secrets(&mut self, subject: &AppUnderTest) {
        let variables = &subject.variables;
        for finding in &mut self.findings {
            finding.message = variables.redact(&finding.message);
            finding.steps.iter_mut().for_each(|step| *step = variables.redact_step(step));
        }
        self.notes.iter_mut().chain(&mut self.not_probed).for_each(|text| *text = variables.redact(text));
    }
}

/// A crash is logged to the console too.
fn echoes(warning: &Finding, other: &Finding) -> bool {
    let thrown = other.message.split_once(": ").and_then(|(_, thrown)| thrown.lines().next());
    warning.kind == FindingKind::ConsoleError
        && other.kind == FindingKind::Crash
        && thrown.is_some_and(|thrown| warning.message.contains(thrown))
}

#[test]
fn a_visitors_notes_are_kept_once() {
    let report = |notes: &[&str], control: &str| ProbeReport {
        notes: notes.iter().map(|&note| note.into()).collect(),
        not_probed: vec![control.into()],
        ..ProbeReport::default()
    };
    let joined = report(&["a", "b"], "Pay").with_visitor(report(&["b", "c", ONLY_LOGIN], "Join"));
    assert_eq!((joined.notes.concat(), joined.not_probed.concat()), ("abc".into(), "PayJoin".into()));
}
