//! Calibration: whether the evaluator, with a given model, scores examples of known worth as it should.

mod bookmarks;
mod examples;

use std::collections::BTreeMap;

use axum::Router;
use axum::response::Html;
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;
use url::Url;
use vibeproof_browser::AppUnderTest;
use vibeproof_model::Ask;

pub use self::examples::Examples;
use self::examples::{Example, Work};
use crate::model_checks::digest;
use crate::{
    Checks, Dimension, EvaluateError, EvaluationEvent, EvaluationOptions, Evaluator, Mode, ModelUse, OnEvent, Report,
    RequirementStatus,
};
use crate::{evaluate_api, evaluate_content, rubric};

/// A dimension that is off by this many points in a hundred, on average, gets a suggestion.
const NOTABLE_DRIFT: f64 = 12.0;

/// The result, to be stored. [`Calibration::allows`] says whether it still vouches for an evaluator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub mode: Mode,
    /// Every example landed in its band.
    pub passed: bool,
    /// A digest of the prompts and questions that were used.
    pub rubric: String,
    pub examples: Vec<CalibrationResult>,
    /// For each dimension, how many points in a hundred it was scored above its due, on average.
    pub drift: BTreeMap<Dimension, f64>,
    pub suggestions: Vec<String>,
    pub model_use: ModelUse,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CalibrationResult {
    pub name: String,
    pub worth: u32,
    pub band: [u32; 2],
    pub score: u32,
    pub in_band: bool,
    pub report: Report,
}

impl Calibration {
    /// Whether this vouches for `model`, a REF, in that mode and with today's rubric.
    pub fn allows(&self, mode: Mode, model: &str) -> bool {
        self.passed && self.mode == mode && self.rubric == rubric_digest() && self.model_use.models == [model]
    }
}

fn rubric_digest() -> String {
    digest(
        [rubric::SOURCE, crate::design::TASK, crate::content::RULES]
            .iter()
            .chain(&crate::model_checks::RULES)
            .copied()
            .collect::<String>(),
    )
}

impl Evaluator {
    /// Evaluates each example from nothing. `running` describes the examples that are given by their address.
    pub async fn calibrate(
        &self,
        set: &Examples,
        model: &dyn Ask,
        running: &(dyn Fn(Url) -> AppUnderTest + Sync),
        on_event: OnEvent<'_>,
    ) -> Result<Calibration, EvaluateError> {
        let reports = set.examples.iter().map(|example| self.judge(set, example, model, running, on_event));
        let reports = futures::future::try_join_all(reports).await?;
        let drift = drift(&set.examples, &reports);
        let mut suggestions: Vec<String> =
            drift.iter().filter_map(|(&dimension, &by)| suggestion(set, &reports, dimension, by)).collect();
        let mut model_use = ModelUse::default();
        let mut examples = Vec::new();
        for (Example { name, worth, band, .. }, report) in set.examples.iter().zip(reports) {
            let (score, untested) = (report.total_score, report.count(RequirementStatus::Untested));
            if untested > 0 {
                suggestions.push(format!(
                    "The model left {untested} of the requirements of {name} untested: try a stronger one."
                ));
            }
            model_use.add(&report.model_use);
            let (in_band, report) = ((band[0]..=band[1]).contains(&score), report.without_screenshots());
            examples.push(CalibrationResult { name: name.clone(), worth: *worth, band: *band, score, in_band, report });
        }
        let passed = examples.iter().all(|example| example.in_band);
        Ok(Calibration { mode: set.mode, passed, rubric: rubric_digest(), examples, drift, suggestions, model_use })
    }

    async fn judge(
        &self,
        set: &Examples,
        example: &Example,
        model: &dyn Ask,
        running: &(dyn Fn(Url) -> AppUnderTest + Sync),
        on_event: OnEvent<'_>,
    ) -> Result<Report, EvaluateError> {
        let (options, none) = (EvaluationOptions::default(), Checks::default());
        let on_event = &|event| {
            if let EvaluationEvent::Stage { text } = event {
                on_event(EvaluationEvent::Stage { text: format!("{}: {text}", example.name) });
            }
        };
        let (subject, _server) = match &example.work {
            Work::Text(document) if set.mode == Mode::Content => {
                // A file's name may give its worth away.
                return evaluate_content(&set.spec, "the example", document, model, &options, on_event).await;
            }
            Work::Text(page) => serve(Router::new().fallback(Html(page.clone()))).await?,
            Work::Bookmarks(care) => serve(bookmarks::router(*care)).await?,
            Work::Running(url) => (running(url.clone()), None),
        };
        let evaluation = match set.mode {
            Mode::Api => {
                evaluate_api(&set.spec, &subject, set.openapi.as_ref(), &none, Some(model), &options, on_event).await
            }
            _ => self.evaluate(&set.spec, &subject, &none, Some(model), &options, on_event).await,
        };
        Ok(evaluation?.report)
    }
}

async fn serve(
    router: Router,
) -> Result<(AppUnderTest, Option<AbortOnDropHandle<std::io::Result<()>>>), EvaluateError> {
    let failed = |error| EvaluateError::Unavailable(format!("no port could be opened for an example: {error}"));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.map_err(failed)?;
    let url = Url::parse(&format!("http://{}/", listener.local_addr().map_err(failed)?)).expect("an address is a host");
    let server = AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, router).into_future()));
    Ok((AppUnderTest::generated(url), Some(server)))
}

/// Where an example gives no figure for a dimension, its worth stands in.
fn drift(examples: &[Example], reports: &[Report]) -> BTreeMap<Dimension, f64> {
    let mut errors: BTreeMap<Dimension, Vec<f64>> = BTreeMap::new();
    for (example, report) in examples.iter().zip(reports) {
        for (dimension, points) in report.score_breakdown.iter().filter(|(_, points)| points.max > 0.0) {
            let due = example.dimensions.get(dimension).copied().unwrap_or(f64::from(example.worth));
            errors.entry(*dimension).or_default().push(100.0 * points.score / points.max - due);
        }
    }
    errors
        .into_iter()
        .map(|(dimension, errors)| (dimension, (errors.iter().sum::<f64>() / errors.len() as f64).round()))
        .collect()
}

fn suggestion(set: &Examples, reports: &[Report], dimension: Dimension, drift: f64) -> Option<String> {
    if drift.abs() < NOTABLE_DRIFT {
        return None;
    }
    let is_high = drift > 0.0;
    // A question that every example gets the same answer to tells none of them apart.
    let always_so = |question: &&rubric::Question| {
        reports
            .iter()
            .all(|report| report.answers.iter().any(|answer| answer.id == question.id && answer.yes == is_high))
    };
    let questions: Vec<_> =
        rubric::questions(set.mode).iter().filter(|question| question.dimension == dimension).collect();
    let idle: Vec<&str> = questions.iter().copied().filter(always_so).map(|question| question.id).collect();
    let good = if set.mode == Mode::Web { "3 or more for" } else { "a yes to" };
    let remedy = match (questions.is_empty(), idle.is_empty(), is_high) {
        (true, _, true) => {
            "The model's checks miss faults: state exact limits and results in the spec, or use a stronger model."
                .into()
        }
        (true, _, false) => {
            "The model's checks fail sound behaviour: read them, and tighten the spec where they ask too much.".into()
        }
        (false, false, true) => format!("Every example got {good} {}: those need to be stricter.", idle.join(", ")),
        (false, false, false) => format!("No example got {good} {}: those need to be milder.", idle.join(", ")),
        (false, true, _) => {
            "Its questions do rank the examples, so lower its weight in the spec, or move the threshold.".into()
        }
    };
    Some(format!("{dimension} is scored {} points too {}. {remedy}", drift.abs(), if is_high { "high" } else { "low" }))
}
