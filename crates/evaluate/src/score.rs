//! Adding up a score from evidence. No model has a say here beyond its answers to the rubric.

use std::collections::BTreeMap;

use vibeproof_spec::{Finding, FindingKind, RequirementKind, ScenarioKind, Step};

use crate::dimension::Weights;
use crate::{
    CheckResult, CheckStatus, Dimension, DimensionScore, EvaluateError, Grade, Mode, Report, RequirementResult,
    RequirementStatus, RubricAnswer,
};

/// Behaviour and accessibility earn 60, so an app with both in order and a competent design scores 80.
pub(crate) const GRADED_WEB: [(Dimension, f64); 5] = [
    (Dimension::FunctionalCompleteness, 22.0),
    (Dimension::InteractionQuality, 19.0),
    (Dimension::EdgeCases, 15.0),
    (Dimension::DesignQuality, 24.0),
    (Dimension::Originality, 20.0),
];
const MODEL_ONLY: &str = "what only a model can judge";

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
            .unwrap_or_else(|| Self::unscored(weight, MODEL_ONLY))
    }

    fn of_grades(weight: f64, answers: &[RubricAnswer], dimension: Dimension) -> Self {
        let answers = answers.iter().filter(|answer| answer.dimension == dimension);
        let grades: Vec<Grade> = answers.map(RubricAnswer::design_grade).collect();
        if grades.is_empty() {
            return Self::unscored(weight, MODEL_ONLY);
        }
        let mean = |of: fn(Grade) -> f64| grades.iter().copied().map(of).sum::<f64>() / grades.len() as f64;
        let why = format!("graded {:.1} of 5, where 3 is competent", mean(|grade| u8::from(grade).into()));
        Self::new(weight, mean(Grade::share), why)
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
    let answers = |weight, dimension| Some(Part::of_grades(weight, &report.answers, dimension));
    // Accessibility is worth about as much with grades as without, although its dimension grows.
    let design_weight = if report.answers.is_empty() { 2.0 } else { 5.0 };
    Parts::from([
        (Dimension::FunctionalCompleteness, vec![Part::of_requirements(1.0, requirements(false))]),
        (Dimension::InteractionQuality, vec![Part::of_requirements(3.0, requirements(true)), Some(in_use)]),
        (Dimension::EdgeCases, vec![Part::of_edge_checks(3.0, &report.checks), Some(odd_inputs)]),
        (Dimension::DesignQuality, vec![answers(design_weight, Dimension::DesignQuality), Some(accessibility)]),
        (Dimension::Originality, vec![answers(1.0, Dimension::Originality)]),
    ])
}

/// The points of each dimension for this report: design counts for more once a model has graded it.
pub(crate) fn web_weights(report: &Report, own: &BTreeMap<String, f64>) -> Result<Weights, EvaluateError> {
    if report.answers.is_empty() { Mode::Web.weights(own) } else { Mode::Web.with_own_weights(GRADED_WEB.into(), own) }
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
    use crate::rubric;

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
        let weights = web_weights(&report, &BTreeMap::new()).unwrap();
        report.score(web(&report, probed), &weights);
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
            (vec![(22.0, 22.0), (9.5, 19.0), (15.0, 15.0), (13.2, 24.0), (8.8, 20.0)], 68)
        );
    }

    #[test]
    fn a_proven_app_scores_80_if_competent_and_over_90_only_with_outstanding_work() {
        let cases = [
            ("1111111111", 60),
            ("2222222222", 70),
            ("3333332222", 75),
            ("3333333333", 80),
            ("4343434343", 83),
            ("4444444444", 86),
            ("5444445454", 91),
            ("5555555555", 100),
        ];
        for (grades, total) in cases {
            let mut report = report(&[(RequirementKind::Functional, RequirementStatus::Pass)]);
            let grades = grades.bytes().map(|digit| Grade::try_from(digit - b'0').unwrap());
            let questions = rubric::questions(Mode::Web).iter();
            report.answers = questions.zip(grades).map(|(question, grade)| question.graded(grade, "")).collect();
            assert_eq!(scored(report, true).1, total);
        }
    }
}
