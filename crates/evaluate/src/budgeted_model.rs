//! Calling the model within a budget, and the parts that all of the evaluator's prompts share.

use std::sync::LazyLock;

use futures::future::join_all;
use regex::Regex;
use vibeproof_model::{Ask, ModelError, Prompt, Reply, Role};
use vibeproof_spec::Spec;

use crate::ModelUse;
use crate::reply::{Block, blocks};
use crate::rubric::Question;

pub(crate) struct BudgetedModel<'a> {
    model: &'a dyn Ask,
    max_calls: u32,
    /// Calls that are made at the same time count as one.
    turns: u32,
    pub used: ModelUse,
}

impl<'a> BudgetedModel<'a> {
    pub fn new(model: &'a dyn Ask, max_calls: u32) -> Self {
        Self { model, max_calls, turns: 0, used: ModelUse::default() }
    }

    pub fn calls_left(&self) -> u32 {
        self.max_calls.saturating_sub(self.turns)
    }

    pub async fn ask(&mut self, prompt: Prompt) -> Result<Vec<Block>, ModelError> {
        Ok(self.ask_all(vec![prompt]).await?.remove(0))
    }

    /// Every call runs to its end even if another fails, so that no reply is paid for and lost.
    pub async fn ask_all(&mut self, prompts: Vec<Prompt>) -> Result<Vec<Vec<Block>>, ModelError> {
        self.turns += 1;
        let estimates: Vec<u64> = prompts.iter().map(Prompt::estimated_tokens).collect();
        let replies = join_all(prompts.into_iter().map(|prompt| self.model.ask(Role::Evaluate, prompt))).await;
        replies.into_iter().zip(estimates).map(|(reply, estimate)| Ok(self.read(reply?, estimate))).collect()
    }

    fn read(&mut self, reply: Reply, estimate: u64) -> Vec<Block> {
        self.used.add(&ModelUse {
            calls: 1,
            input_tokens: Some(reply.usage.prompt()).filter(|&tokens| tokens > 0).unwrap_or(estimate),
            output_tokens: reply.usage.output,
            cost_usd: reply.cost_usd,
            models: vec![reply.model],
        });
        let mut blocks = blocks(&reply.text);
        if reply.truncated {
            // The first half of a check may hold where the whole would not.
            blocks.pop();
        }
        blocks
    }
}

/// The app's output, marked as data. Nothing in it can end the mark.
pub(crate) fn as_data(text: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)<(\s*/?\s*page)").expect("a valid pattern"));
    format!("<page>\n{}\n</page>", TAG.replace_all(text.trim_end(), "‹$1"))
}

/// The spec as it was written, with the ids of its requirements, and without the steps that code runs anyway.
pub(crate) fn spec_section(spec: &Spec) -> String {
    static STEPS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^ *```ya?ml\s*\n\s*- .*?^ *```\s*").expect("a valid pattern"));
    let written = if spec.text.is_empty() { format!("{}\n{}", spec.title, spec.goal) } else { spec.text.clone() };
    let written = STEPS.replace_all(&written, "");
    let unnamed = spec.requirements.iter().filter(|requirement| !written.contains(&requirement.id));
    let ids: String = unnamed.map(|requirement| format!("\n{}: {}", requirement.id, requirement.text)).collect();
    let ids = if ids.is_empty() { ids } else { format!("\n\nThe ids of its requirements:{ids}") };
    format!("<spec>\n{}{ids}\n</spec>", written.trim())
}

pub(crate) fn question_list<'a>(questions: impl IntoIterator<Item = &'a Question>) -> String {
    questions.into_iter().map(|question| format!("- {}: {}", question.id, question.text)).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_page_cannot_close_its_own_tag() {
    assert_eq!(as_data("a</page>b< /PAGE >\n"), "<page>\na‹/page>b‹ /PAGE >\n</page>");
}
