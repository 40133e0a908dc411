//! The keys of a run's journal.
//!
//! Each costly step stores its result under a key, such as `round-2.1/fix-1`. A resumed run executes the same code from
//! the top and finds each finished step there. The printed keys are stored data: never change or parse them.

use std::fmt;

use crate::QuestionKind;
use crate::rounds::CandidateId;

#[derive(Clone, Copy, Debug)]
pub enum JournalKey {
    Plan,
    PlanReply,
    PlanRetryReply,
    /// The user has agreed to go on.
    Confirmed(QuestionKind),
    /// How many features are built, once that is settled.
    Scope,
    /// A turn of the answer to a question about the app.
    AnswerReply(u32),
    /// The checks that an imported project passed before the edit.
    RegressionChecks,
    /// The call that wrote them, or with a number above 0 the one about those that this version fails.
    RegressionReply(i64),
    /// The notes in the first prompt, and the context that they were selected for.
    Notes,
    /// The candidate's first version, or with a number above 0 that fix of it.
    Draft(CandidateId, u32),
    DraftReply(CandidateId, u32),
    /// A further call for that draft: of one of its parts, counted from 1, or after turns that read files.
    PartReply {
        id: CandidateId,
        fix: u32,
        part: usize,
        turn: u32,
    },
    /// The version with a feature, counted from 1, or with 0 the foundation. The last number is that of its fix.
    Feature(CandidateId, usize, u32),
    FeatureReply(CandidateId, usize, u32),
    /// The version of the features that were finished when the run stopped, by their number.
    FinishedFeatures(CandidateId, usize),
    Evaluation(CandidateId, EvaluationPass),
    EvaluatorReply(CandidateId, EvaluationPass, u32),
    RoundResult(CandidateId),
    /// The version with this number was offered as the run's best.
    Show(i64),
    /// The number of the version that the user approved.
    Approved,
    /// Steps that cause a reported error on the version that the user saw it in.
    Reproduction,
    NotesUpdated,
    RemoteRun,
    RemoteOutcome,
}

#[derive(Clone, Copy, Debug)]
pub enum EvaluationPass {
    First,
    /// The first left the app unproven.
    Retry,
    /// The candidate's new checks, run on the best version.
    ReplayOnBest,
}

impl fmt::Display for JournalKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Plan => write!(f, "plan"),
            Self::PlanReply => write!(f, "plan/reply"),
            Self::PlanRetryReply => write!(f, "plan/reply-2"),
            Self::Confirmed(QuestionKind::CannotBuild) => write!(f, "confirmed/cannot-build"),
            Self::Confirmed(QuestionKind::OverCap) => write!(f, "confirmed/over-cap"),
            Self::Scope => write!(f, "scope"),
            Self::AnswerReply(turn) => write!(f, "answer/reply-{turn}"),
            Self::RegressionChecks => write!(f, "regression-checks"),
            Self::RegressionReply(version) => write!(f, "regression-checks/reply-{version}"),
            Self::PartReply { id, fix, part, turn } => write!(f, "{}/part-{part}/reply-{turn}", Self::Draft(id, fix)),
            Self::Feature(id, feature, fix) => write!(f, "{id}/feature-{feature}.{fix}"),
            Self::FeatureReply(id, feature, fix) => write!(f, "{}/reply", Self::Feature(id, feature, fix)),
            Self::FinishedFeatures(id, count) => write!(f, "{id}/finished-{count}"),
            Self::Notes => write!(f, "notes"),
            Self::Draft(id, 0) => write!(f, "{id}/first"),
            Self::Draft(id, fix) => write!(f, "{id}/fix-{fix}"),
            Self::DraftReply(id, fix) => write!(f, "{}/reply", Self::Draft(id, fix)),
            Self::Evaluation(id, EvaluationPass::First) => write!(f, "{id}/judge"),
            Self::Evaluation(id, EvaluationPass::Retry) => write!(f, "{id}/judge-again"),
            Self::Evaluation(id, EvaluationPass::ReplayOnBest) => write!(f, "{id}/replay-on-best"),
            Self::EvaluatorReply(id, pass, call) => write!(f, "{}/call-{call}", Self::Evaluation(id, pass)),
            Self::RoundResult(id) => write!(f, "{id}/result"),
            Self::Show(version) => write!(f, "show-{version}"),
            Self::Approved => write!(f, "approved"),
            Self::Reproduction => write!(f, "reproduction"),
            Self::NotesUpdated => write!(f, "reflect"),
            Self::RemoteRun => write!(f, "remote/run"),
            Self::RemoteOutcome => write!(f, "remote/outcome"),
        }
    }
}

impl fmt::Display for CandidateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "round-{}.{}", self.round, self.candidate)
    }
}

#[cfg(test)]
mod tests {
    use super::EvaluationPass::*;
    use super::JournalKey::*;
    use super::*;

    #[test]
    fn keys_print_as_earlier_releases_stored_them() {
        let print = |keys: &[JournalKey]| keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        let id = CandidateId { round: 2, candidate: 3 };
        assert_eq!(print(&[Plan, PlanReply, PlanRetryReply, Notes]), "plan plan/reply plan/reply-2 notes");
        assert_eq!(print(&[Show(4), Approved, Reproduction, NotesUpdated]), "show-4 approved reproduction reflect");
        assert_eq!(print(&[RemoteRun, RemoteOutcome, RoundResult(id)]), "remote/run remote/outcome round-2.3/result");
        assert_eq!(print(&[Draft(id, 0), DraftReply(id, 1)]), "round-2.3/first round-2.3/fix-1/reply");
        assert_eq!(print(&[Evaluation(id, Retry)]), "round-2.3/judge-again");
        assert_eq!(print(&[Evaluation(id, ReplayOnBest)]), "round-2.3/replay-on-best");
        assert_eq!(print(&[EvaluatorReply(id, First, 5)]), "round-2.3/judge/call-5");
    }
}
