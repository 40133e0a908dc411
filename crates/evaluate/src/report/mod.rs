//! The verdict on an app, with the evidence behind it.

mod evidence;
mod html;
mod junit;
mod verdict;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use vibeproof_runner::{RecordsAccess, Screenshot, StepFailure, StepLog};
use vibeproof_spec::{Finding, FindingKind, RequirementKind, ScenarioKind, Spec, Step};

use crate::{Decision, DesignFault, Dimension, Grade, HuntTally, Mode, Untried};
use vibeproof_runner::text::counted;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The spec's title.
    pub title: String,
    pub mode: Mode,
    /// The address or the document that was judged.
    pub subject: String,
    pub passed: bool,
    /// From 0 to 100, out of what could be scored.
    pub total_score: u32,
    pub threshold: u32,
    pub score_breakdown: BTreeMap<Dimension, DimensionScore>,
    pub requirement_results: Vec<RequirementResult>,
    /// Each thing that rules a pass out, in a line.
    pub critical_failures: Vec<String>,
    /// Each thing that leaves the app unproven, apart from an untested requirement. Any of them rules a pass out.
    #[serde(default)]
    pub doubts: Vec<String>,
    pub recommendation: String,
    /// The spec's scenarios, then the model's checks.
    pub checks: Vec<CheckResult>,
    /// What the probe and the access proof found.
    pub findings: Vec<Finding>,
    /// Who can do what with each kind of record, in an app with a back end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub access: Vec<RecordsAccess>,
    /// What the probe found and the baseline accepts. It counts for neither the verdict nor the score.
    /// `None` unless the probe ran to its end with a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Vec<Finding>>,
    /// The ids of the scenarios and checks that ran, if the rest were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// The page after the steps of each error in `findings`, with [`crate::EvaluationOptions::photograph_findings`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finding_screenshots: Vec<Option<Screenshot>>,
    /// The model's answers to the rubric's questions.
    pub answers: Vec<RubricAnswer>,
    /// What the model saw in the screenshots that any user would call broken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub design_faults: Vec<DesignFault>,
    /// Saved checks that were given up, because their requirement changed or went, or the user ruled them outdated.
    pub retired: Vec<Retired>,
    /// After an edit, the ruling on each check that held before it and then failed.
    #[serde(default)]
    pub decisions: Vec<Decision>,
    /// The controls and views that no scenario or check used. It is empty too if nobody looked for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untried: Vec<Untried>,
    /// Present if this evaluation hunted, and the hunt left no doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunt: Option<HuntTally>,
    /// What limits the verdict, such as writes that were held back.
    pub notes: Vec<String>,
    pub model_use: ModelUse,
    /// The app as it first loads, if it was photographed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Screenshot>,
}

impl Report {
    /// What a reader must know to understand [`Self::access`].
    pub const ACCESS_SCOPE: &str = "A visitor, and a stranger who signed up, tried each of these on other people's records. \
        Finer rules, such as what an admin may do, are proved only by the checks.";

    /// The start of a report. Each part of the spec that was not read is a doubt.
    pub(crate) fn of(spec: &Spec) -> Self {
        let doubts = spec.unread.iter().map(|part| format!("Part of the spec was not read: {part}")).collect();
        Self { title: spec.title.clone(), doubts, ..Self::default() }
    }

    /// Whether this is a run of a selection, and all of that selection passed.
    pub fn selection_passed(&self) -> bool {
        let has_passed = |id: &String| self.check(id).is_some_and(|check| check.verdict == CheckStatus::Held);
        !self.only.is_empty() && self.only.iter().all(has_passed) && self.critical_failures.is_empty()
    }

    /// Whether the finding is a hole that [`Self::access`] has too.
    pub fn is_in_access(&self, finding: &Finding) -> bool {
        let mut holes = self.access.iter().flat_map(|row| &row.holes);
        holes.any(|hole| finding.identity() == (FindingKind::Access, &hole.message))
    }

    pub fn probe_errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_error()).count()
    }

    pub fn count(&self, status: RequirementStatus) -> usize {
        self.requirement_results.iter().filter(|result| result.status == status).count()
    }

    /// Nothing is known to be wrong, but not everything was shown to be right.
    pub fn is_unproven(&self) -> bool {
        self.critical_failures.is_empty() && (self.count(RequirementStatus::Untested) > 0 || !self.doubts.is_empty())
    }

    /// Greater is better: fewer probe errors, then more requirements passed, then fewer other faults, then the score.
    pub fn rank(&self) -> (Reverse<usize>, usize, Reverse<usize>, u32) {
        (
            Reverse(self.probe_errors()),
            self.count(RequirementStatus::Pass),
            Reverse(
                self.failed_checks().filter(|check| check.covers.is_empty()).count() + self.design_errors().count(),
            ),
            self.total_score,
        )
    }

    pub fn check(&self, id: &str) -> Option<&CheckResult> {
        self.checks.iter().find(|check| check.id == id)
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| check.verdict == CheckStatus::Failed)
    }

    /// The checks that held in `earlier` and fail here.
    pub fn regressions(&self, earlier: &Self) -> Vec<&CheckResult> {
        let held_before = |check: &&CheckResult| {
            earlier.checks.iter().any(|old| old.verdict == CheckStatus::Held && old.is_same_check(check))
        };
        self.failed_checks().filter(held_before).collect()
    }

    /// The same report, small enough to print or to send.
    #[must_use]
    pub fn without_screenshots(mut self) -> Self {
        self.screenshot = None;
        self.finding_screenshots.clear();
        self.design_faults.iter_mut().for_each(|fault| fault.screenshot = None);
        for check in &mut self.checks {
            check.screenshot = None;
            check.step_log.clear();
            check.failure.iter_mut().for_each(|failure| failure.screenshot = None);
        }
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DimensionScore {
    pub score: f64,
    /// The points that this run could award. It is 0 for a dimension that is not scored.
    pub max: f64,
    /// The points that the dimension is worth when all of it can be judged.
    pub weight: f64,
    pub rationale: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequirementResult {
    pub id: String,
    pub kind: RequirementKind,
    pub text: String,
    pub status: RequirementStatus,
    pub observation: String,
    /// The ids of the entries of [`Report::checks`] behind the status.
    pub checks: Vec<String>,
    /// In content mode, the passage of the document behind the status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quotation: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum RequirementStatus {
    Pass,
    Fail,
    /// Some of its checks held, and some failed.
    Partial,
    Untested,
}

impl fmt::Display for RequirementStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::Partial => "PARTIAL",
            Self::Untested => "UNTESTED",
        })
    }
}

/// One scenario or check, and how it went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    /// `Setup`, `S1` for the spec's first scenario, or `C1` for a model's check.
    pub id: String,
    pub title: String,
    pub covers: Vec<String>,
    pub kind: ScenarioKind,
    pub origin: CheckOrigin,
    /// As written, so with `${env.NAME}` and not its value.
    pub steps: Vec<Step>,
    pub verdict: CheckStatus,
    /// Present unless the check held.
    pub failure: Option<StepFailure>,
    /// The page at the end of a check that held, with [`crate::EvaluationOptions::live`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Screenshot>,
    /// With [`crate::EvaluationOptions::log_steps`]. Only the HTML report shows it.
    #[serde(skip)]
    pub step_log: Vec<StepLog>,
}

impl CheckResult {
    /// The page where the check ended, whether it held or not.
    pub fn last_screenshot(&self) -> Option<&Screenshot> {
        self.failure.as_ref().map_or(&self.screenshot, |failure| &failure.screenshot).as_ref()
    }

    fn is_same_check(&self, other: &Self) -> bool {
        match self.origin {
            // A scenario's number shifts when the spec is edited. A check keeps its id when a target is found anew.
            CheckOrigin::Spec => self.steps == other.steps,
            CheckOrigin::Model => self.id == other.id && self.title == other.title,
        }
    }
}

/// Who wrote a check's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckOrigin {
    Spec,
    Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Held,
    Failed,
    /// It could not be run to an end that says anything about the app.
    Inconclusive,
}

/// A question of the rubric, answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RubricAnswer {
    pub id: String,
    pub dimension: Dimension,
    pub question: String,
    /// The good answer. With a grade, it means competent or better.
    pub yes: bool,
    /// Present for a design question, unless the answer was stored before there were grades.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retired {
    pub id: String,
    pub title: String,
    pub requirement: String,
    /// What the requirement said when the check was written.
    pub requirement_text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelUse {
    pub calls: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    /// The REFs that answered.
    pub models: Vec<String>,
}

impl ModelUse {
    pub(crate) fn add(&mut self, more: &Self) {
        self.calls += more.calls;
        self.input_tokens += more.input_tokens;
        self.output_tokens += more.output_tokens;
        self.cost_usd += more.cost_usd;
        self.models.extend(more.models.iter().cloned());
        self.models.sort();
        self.models.dedup();
    }
}

impl fmt::Display for ModelUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { calls, input_tokens, cost_usd, models, .. } = self;
        match calls {
            0 => write!(f, "No model was called."),
            _ => write!(
                f,
                "{} to {}: {input_tokens} input tokens, ${cost_usd:.2}.",
                counted(*calls as usize, "call"),
                models.join(", ")
            ),
        }
    }
}
