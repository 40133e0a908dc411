//! Adding up a score from evidence. No model has a say here beyond its yes-or-no answers.

use std::collections::BTreeMap;

use vibeproof_spec::{Finding, FindingKind, RequirementKind, ScenarioKind, Step};

use crate::dimension::Weights;
use crate::{
    CheckResult, CheckStatus, Dimension, DimensionScore, Report, RequirementResult, RequirementStatus, RubricAnswer,
};

/// One kind of evidence for a dimension.
pub(crate) struct Part {
    /// Against the other parts of its dimension.
    weight: f64,
    /// The share that was earned, or `None` where nobody looked.
    earned: Option<f64>,
    why: String,
}

impl Part {
    pub fn new(weight: f64, earned: f64, why: impl Into<String>) -> Self {
        Self { weight, earned: Some(earned.clamp(0.0, 1.0)), why: why.into() }
    }

    /// Its points are taken out of what the total is out of.
    pub fn unscored(weight: f64, why: &str) -> Self {
        Self { weight, earned: None, why: format!("not scored: {why}") }
    }

    /// `None` if there is nothing to count, so that the dimension's other parts stand for the whole of it.
    pub fn counting(weight: f64, outcomes: impl IntoIterator<Item = bool>, what: &str) -> Option<Self> {
        let (good, all) =
            outcomes.into_iter().fold((0, 0), |(good, all), is_good| (good + u32::from(is_good), all + 1));
        (all > 0).then(|| Self::new(weight, f64::from(good) / f64::from(all), format!("{good} of {all} {what}")))
    }

    pub fn of_checks<'a>(weight: f64, checks: impl Iterator<Item = &'a CheckResult>, what: &str) -> Option<Self> {
        let decided = checks.filter(|check| match check.verdict {
            CheckStatus::Held => check.steps.iter().any(Step::is_expectation),
            verdict => verdict == CheckStatus::Failed,
        });
        Self::counting(weight, decided.map(|check| check.verdict == CheckStatus::Held), what)
    }

    pub fn of_edge_checks(weight: f64, checks: &[CheckResult]) -> Option<Self> {
        let edges = checks.iter().filter(|check| check.kind != ScenarioKind::HappyPath);
        Self::of_checks(weight, edges, "edge and boundary checks hold")
    }

    pub fn of_requirements<'a>(weight: f64, results: impl Iterator<Item = &'a RequirementResult>) -> Option<Self> {
        let statuses: Vec<RequirementStatus> = results.map(|result| result.status).collect();
        let count = |wanted| statuses.iter().filter(|&&status| status == wanted).count();
        let (passed, partial, all) =
            (count(RequirementStatus::Pass), count(RequirementStatus::Partial), statuses.len());
        let partly = if partial > 0 { format!(", {partial} in part") } else { String::new() };
        let why = format!("{passed} of {all} requirements pass{partly}");
        (all > 0).then(|| Self::new(weight, (passed as f64 + partial as f64 / 2.0) / all as f64, why))
    }

    pub fn of_answers(weight: f64, answers: &[RubricAnswer], dimension: Dimension) -> Self {
        let answers = answers.iter().filter(|answer| answer.dimension == dimension).map(|answer| answer.yes);
        Self::counting(weight, answers, "questions are answered yes")
            .unwrap_or_else(|| Self::unscored(weight, "what only a model can judge"))
    }

    /// A warning costs `warning_cost` of the part, and an error half of it.
    fn of_findings<'a>(
        weight: f64,
        findings: impl Iterator<Item = &'a Finding>,
        warning_cost: f64,
        what: &str,
    ) -> Self {
        let (errors, warnings): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.is_error());
        let why = match errors.len() + warnings.len() {
            0 => format!("no findings on {what}"),
            1 => format!("1 finding on {what}"),
            count => format!("{count} findings on {what}"),
        };
        Self::new(weight, 1.0 - errors.len() as f64 * 0.5 - warnings.len() as f64 * warning_cost, why)
    }
}

pub(crate) type Parts = BTreeMap<Dimension, Vec<Option<Part>>>;

/// The parts of a web app's score. `probed` tells an empty list of findings from a probe that never ran.
pub(crate) fn web(report: &Report, probed: bool) -> Parts {
    let requirements = |interaction: bool| {
        report
            .requirement_results
            .iter()
            .filter(move |result| (result.kind == RequirementKind::Interaction) == interaction)
    };
    let cannot_be_used = |finding: &Finding| finding.kind == FindingKind::Blank && finding.steps.is_empty();
    let probe = |weight, warning_cost, what, belongs: &dyn Fn(&Finding) -> bool| match probed {
        false => Part::unscored(weight, &format!("{what}, with no probe")),
        true if report.findings.iter().any(cannot_be_used) => Part::new(weight, 0.0, "the page is blank"),
        true => {
            Part::of_findings(weight, report.findings.iter().filter(|finding| belongs(finding)), warning_cost, what)
        }
    };
    let of_looks = |finding: &Finding| matches!(finding.kind, FindingKind::Accessibility | FindingKind::BrokenImage);
    let in_use = probe(2.0, 0.15, "controls, keyboard and narrow screens", &|f| !f.odd_input && !of_looks(f));
    let odd_inputs = probe(1.0, 0.25, "odd inputs", &|f| f.odd_input && !of_looks(f));
    let accessibility = probe(1.0, 0.2, "accessibility", &of_looks);
    let answers = |weight, dimension| Some(Part::of_answers(weight, &report.answers, dimension));
    Parts::from([
        (Dimension::FunctionalCompleteness, vec![Part::of_requirements(1.0, requirements(false))]),
        (Dimension::InteractionQuality, vec![Part::of_requirements(3.0, requirements(true)), Some(in_use)]),
        (Dimension::EdgeCases, vec![Part::of_edge_checks(3.0, &report.checks), Some(odd_inputs)]),
        (Dimension::DesignQuality, vec![answers(2.0, Dimension::DesignQuality), Some(accessibility)]),
        (Dimension::Originality, vec![answers(1.0, Dimension::Originality)]),
    ])
}

impl Report {
    /// Fills in the breakdown and the total.
    pub(crate) fn score(&mut self, parts: Parts, weights: &Weights) {
        let (mut score, mut max) = (0.0, 0.0);
        for (dimension, parts) in parts {
            let parts: Vec<Part> = parts.into_iter().flatten().collect();
            let exact = add_up(&parts, weights[&dimension]);
            score += exact.score;
            max += exact.max;
            let [score, max, weight] =
                [exact.score, exact.max, exact.weight].map(|points| (points * 10.0).round() / 10.0);
            self.score_breakdown.insert(dimension, DimensionScore { score, max, weight, ..exact });
        }
        self.total_score = if max > 0.0 { (100.0 * score / max).round() as u32 } else { 0 };
    }
}

fn add_up(parts: &[Part], weight: f64) -> DimensionScore {
    let whole: f64 = parts.iter().map(|part| part.weight).sum();
    let (mut score, mut max) = (0.0, 0.0);
    for (points, earned) in parts.iter().filter_map(|part| Some((weight * part.weight / whole, part.earned?))) {
        score += points * earned;
        max += points;
    }
    let reasons: Vec<&str> = parts.iter().map(|part| part.why.as_str()).collect();
    let rationale = if reasons.is_empty() { "not scored: nothing bears on it".into() } else { reasons.join("; ") };
    DimensionScore { score, max, weight, rationale }
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::Severity;

    use super::*;
    use crate::{Mode, rubric};

    fn report(statuses: &[(RequirementKind, RequirementStatus)]) -> Report {
        let result = |&(kind, status)| RequirementResult {
            id: String::new(),
            kind,
            text: String::new(),
            status,
            observation: String::new(),
            checks: Vec::new(),
            quotation: None,
        };
        Report { requirement_results: statuses.iter().map(result).collect(), ..Report::default() }
    }

    fn scored(mut report: Report, probed: bool) -> (Vec<(f64, f64)>, u32) {
        report.score(web(&report, probed), &Mode::Web.weights(&BTreeMap::new()).unwrap());
        (report.score_breakdown.values().map(|points| (points.score, points.max)).collect(), report.total_score)
    }

    #[test]
    fn with_no_model_and_no_probe_the_total_is_out_of_the_rest() {
        use {RequirementKind::*, RequirementStatus::*};
        let report = report(&[(Functional, Pass), (Acceptance, Partial), (Functional, Untested), (Interaction, Pass)]);
        assert_eq!(scored(report, false), (vec![(15.0, 30.0), (15.0, 15.0), (0.0, 0.0), (0.0, 0.0), (0.0, 0.0)], 67));
    }

    #[test]
    fn findings_and_answers_count_in_their_own_dimensions() {
        let mut report = report(&[(RequirementKind::Functional, RequirementStatus::Pass)]);
        report.findings = vec![
            Finding::new(FindingKind::DeadControl, Severity::Error, "", Vec::new()),
            Finding::new(FindingKind::Accessibility, Severity::Warning, "", Vec::new()),
        ];
        let questions = rubric::questions(Mode::Web).iter();
        report.answers = questions.map(|question| question.answered(question.id != "identity", "")).collect();
        assert_eq!(
            scored(report, true),
            (vec![(30.0, 30.0), (12.5, 25.0), (20.0, 20.0), (14.0, 15.0), (7.5, 10.0)], 84)
        );
    }
}
