//! The rounds with any command as the generator, and any URL as the app.

use std::process::Stdio;

use async_trait::async_trait;
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use vibeproof_browser::AppUnderTest;
use vibeproof_evaluate::{Checks, Evaluation, EvaluationOptions, Evaluator, OnEvent, Report};
use vibeproof_model::Ask;
use vibeproof_spec::Spec;

use crate::rounds::{CandidateId, Evaluated, EvaluationRequest, Feedback, Generator, RoundRules, Rounds};
use crate::{Ending, EngineError, Result, RoundResult, Variant};

/// The spec and the checks are values, read before the command first runs, so it cannot change what it is tested against.
pub struct Iteration<'a> {
    pub command: &'a (dyn Fn() -> Command + Sync),
    pub spec: &'a Spec,
    pub subject: &'a AppUnderTest,
    pub evaluator: &'a Evaluator,
    pub model: Option<&'a dyn Ask>,
    pub options: &'a EvaluationOptions,
    pub on_progress: OnEvent<'a>,
    pub on_round: &'a (dyn Fn(RoundResult) + Send + Sync),
}

#[derive(Serialize)]
pub struct Iterated {
    pub ending: Ending,
    /// Of the last round.
    #[serde(flatten)]
    pub report: Option<Report>,
}

impl Iteration<'_> {
    /// `checks` gains what the model wrote, even when a later round fails.
    pub async fn run(&self, rounds: u32, checks: &mut Checks) -> Result<Iterated> {
        let rules =
            RoundRules { rounds, variant: Variant::Sequential, candidates: 1, approval: false, stops_on_repeat: false };
        let mut rounds = Rounds::new(self, rules, checks.clone());
        let ending = rounds.run().await;
        *checks = rounds.checks;
        Ok(Iterated { ending: ending?, report: rounds.best.map(|best| best.report) })
    }

    fn briefing(&self, last: Option<&Report>, feedback: &Feedback) -> String {
        let mut sections = vec![self.spec.text.trim_end().to_owned()];
        if let Some(report) = last {
            sections.push(format!("# Rounds so far\n\n{}", feedback.history.join("\n")));
            sections.push(format!("# What failed in the last round\n\n{}", report.evidence()));
        }
        if feedback.switch > 0 {
            sections.push("The score has not moved for three rounds. Take a different approach to what fails.".into());
        }
        sections.join("\n\n") + "\n"
    }
}

#[async_trait]
impl Generator for Iteration<'_> {
    type Work = ();
    /// The command changes its project in place.
    const CAN_REVERT: bool = false;

    async fn make(&self, id: CandidateId, from: Option<&Evaluated<()>>, feedback: &Feedback) -> Result<Option<()>> {
        let mut command = (self.command)();
        command.env("VIBEPROOF_ROUND", id.round.to_string());
        // Our stdout is for the report alone.
        let mut child = command.stdin(Stdio::piped()).stdout(std::io::stderr()).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // A command may have no use for its input, and close it.
            let _ = stdin.write_all(self.briefing(from.map(|last| &last.report), feedback).as_bytes()).await;
        }
        match child.wait().await? {
            status if status.success() => Ok(Some(())),
            status => Err(EngineError::Unavailable(format!("the generator failed in round {}: {status}", id.round))),
        }
    }

    async fn evaluate(&self, request: EvaluationRequest<'_>, (): &(), checks: &Checks) -> Result<Evaluation> {
        let options = EvaluationOptions { fresh_checks: request.fresh_checks, ..self.options.clone() };
        Ok(self.evaluator.evaluate(self.spec, self.subject, checks, self.model, &options, self.on_progress).await?)
    }

    async fn keep(&self, _: &Evaluated<()>) -> Result<()> {
        Ok(())
    }

    async fn report_round(&self, _: CandidateId, result: RoundResult) -> Result<()> {
        (self.on_round)(result);
        Ok(())
    }
}
