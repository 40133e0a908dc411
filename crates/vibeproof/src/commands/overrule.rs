//! `vibeproof overrule`: reverses an edit's decisions, or accepts its proposals.

use std::fmt::Write;
use std::path::PathBuf;

use vibeproof_engine::{Proposal, RunOutcome};
use vibeproof_evaluate::{Decision, Ruling};

use crate::context::Context;
use crate::foreground::{run_in_foreground, with_run_fields};
use crate::outcome::{CAUTION, Failure, Outcome};
use crate::watch::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The app's path or id
    app: String,
    /// The ids that the edit printed, such as C3, S1 or FR-002
    #[arg(required = true)]
    ids: Vec<String>,
    /// The model for the rounds that follow. By default, the edit's
    #[arg(long, value_name = "REF")]
    model: Option<String>,
    /// Write the app here, as a static site
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(Args { app, ids, model, out }: Args, context: &Context) -> Result<Outcome, Failure> {
    let overruling = async {
        let engine = context.engine_with(|settings| settings.model = model).await?;
        let latest = engine.runs().of_app(&engine.apps().get(&app).await?.id, 1).await?.pop();
        let run = latest.ok_or_else(|| Failure::usage("this app has had no run"))?;
        run_in_foreground(&engine, engine.submitter().overrule(&run.id, &ids), out.as_deref()).await
    };
    overruling.await.map_err(with_run_fields)
}

/// Each decision and proposal of a run, with the command that overrules it.
pub fn describe(outcome: &RunOutcome) -> String {
    let mut text = String::new();
    let mut add = |label: &str, what: String, question: &str, id: &str| {
        let (what, command) = (printable(&what), printable(&format!("vibeproof overrule {} {id}", outcome.path)));
        let _ = writeln!(text, "{CAUTION}{label}{CAUTION:#} {what}\n    {question} `{command}`");
    };
    let is_proposal = |decision: &&Decision| outcome.proposals.iter().any(|proposal| proposal.part == decision.check);
    for Decision { check, title, requirement, ruling, reason, cites, by_user, .. } in
        outcome.decisions.iter().filter(|decision| !is_proposal(decision))
    {
        let cited = cites.as_ref().map(|id| format!(", by {id}")).unwrap_or_default();
        let why = if *by_user { "you ruled so" } else { reason };
        let what = format!("{check} \"{title}\" ({requirement}){cited}: {why}");
        match ruling {
            Ruling::Outdated => add("outdated", what, "If it must hold as it was:", check),
            Ruling::Regression => add("regression", what, "If the change was meant:", check),
        }
    }
    for Proposal { part, written, proposed, .. } in &outcome.proposals {
        let one_line = |text: &str| text.trim().replace('\n', " ");
        let wish = proposed.as_deref().map_or("remove it".into(), |text| format!("make it: {}", one_line(text)));
        let what = format!("{part} stays as you wrote it: {}\n    The planner would {wish}", one_line(written));
        add("kept", what, "To accept that:", part);
    }
    text
}
