//! Content mode: a document against its spec. A verdict counts only with a quotation that code finds in it.

use std::collections::BTreeMap;

use vibeproof_model::{Ask, Part as PromptPart, Prompt};
use vibeproof_spec::Spec;

use crate::budgeted_model::{BudgetedModel, as_data, question_list, spec_section};
use crate::reply::Block;
use crate::score::{Part, Parts};
use crate::{
    Dimension, EvaluateError, EvaluationEvent, EvaluationOptions, Mode, OnEvent, Report, RequirementResult,
    RequirementStatus, rubric,
};

pub(crate) const RULES: &str = include_str!("../prompts/content.md");
const MAX_DOCUMENT_BYTES: usize = 300_000;
/// Fewer letters and digits than this are found in any document.
const SHORTEST_QUOTATION: usize = 8;
const MAX_CALLS: u32 = 3;

/// Judges a text. `name` is what the report calls it.
pub async fn evaluate_content(
    spec: &Spec,
    name: &str,
    document: &str,
    model: &dyn Ask,
    options: &EvaluationOptions,
    on_event: OnEvent<'_>,
) -> Result<Report, EvaluateError> {
    let weights = Mode::Content.weights(&spec.weights)?;
    if document.len() > MAX_DOCUMENT_BYTES {
        let limit = MAX_DOCUMENT_BYTES / 1_000;
        return Err(EvaluateError::Input(format!("{name} is longer than {limit} kB: check it in parts")));
    }
    let mut model = BudgetedModel::new(model, options.max_calls.min(MAX_CALLS));
    let mut reading = Reading {
        spec,
        plain: plain(document),
        verdicts: BTreeMap::new(),
        unfound: Vec::new(),
        report: Report::of(spec),
    };
    if reading.plain.trim().is_empty() {
        let absent =
            |requirement| RequirementResult::new(requirement, RequirementStatus::Fail, "The document is empty.".into());
        reading
            .verdicts
            .extend(spec.requirements.iter().map(|requirement| (requirement.id.clone(), absent(requirement))));
    }
    while let Some(task) = reading.task().filter(|_| model.calls_left() > 0 && !reading.plain.trim().is_empty()) {
        on_event(EvaluationEvent::Stage { text: "Asking the model for verdicts".into() });
        let stable = PromptPart::cached(format!("{}\n\n{}", spec_section(spec), as_data(document)));
        let prompt = Prompt::of(vec![PromptPart::text(RULES)], vec![stable, PromptPart::text(task)]);
        let blocks =
            model.ask(prompt).await.map_err(|source| EvaluateError::Model { source, checks: Box::default() })?;
        reading.take(&blocks);
    }

    let Reading { mut verdicts, mut report, .. } = reading;
    for requirement in &spec.requirements {
        let unbacked = "The model gave no verdict with a quotation that is in the document.";
        let verdict = verdicts.remove(&requirement.id);
        report.requirement_results.push(
            verdict
                .unwrap_or_else(|| RequirementResult::new(requirement, RequirementStatus::Untested, unbacked.into())),
        );
    }
    (report.mode, report.subject) = (Mode::Content, name.into());
    (report.threshold, report.model_use) = (options.threshold, model.used);
    report.score(parts(&report), &weights);
    report.conclude();
    Ok(report)
}

struct Reading<'a> {
    spec: &'a Spec,
    /// The document, as [`plain`] leaves it.
    plain: String,
    verdicts: BTreeMap<String, RequirementResult>,
    /// What the last reply said without a quotation that could be found.
    unfound: Vec<String>,
    report: Report,
}

impl Reading<'_> {
    fn open_questions(&self) -> impl Iterator<Item = &'static rubric::Question> {
        let is_open = |question: &&rubric::Question| !self.report.answers.iter().any(|answer| answer.id == question.id);
        rubric::questions(Mode::Content).iter().filter(is_open)
    }

    fn task(&self) -> Option<String> {
        let ids = self.spec.requirements.iter().map(|requirement| requirement.id.as_str());
        let open: Vec<&str> = ids.filter(|id| !self.verdicts.contains_key(*id)).collect();
        let questions = question_list(self.open_questions());
        let tasks = [
            (!open.is_empty()).then(|| format!("Give verdicts for {}.", open.join(", "))),
            (!questions.is_empty()).then(|| format!("Answer these:\n{questions}")),
            (!self.unfound.is_empty()).then(|| {
                format!("Your quotations for {} were not in the document. Copy one exactly.", self.unfound.join(", "))
            }),
        ];
        (!open.is_empty() || !questions.is_empty())
            .then(|| tasks.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
    }

    fn take(&mut self, blocks: &[Block]) {
        self.unfound.clear();
        for (index, block) in blocks.iter().enumerate() {
            let quote = blocks.get(index + 1).filter(|next| next.keyword == "QUOTE").map(|next| next.text.as_str());
            let quote =
                quote.filter(|quote| stands_in(&self.plain, quote)).map(|quote| quote.trim_matches(['"', '“', '”']));
            let status = match block.keyword.as_str() {
                "PASS" => RequirementStatus::Pass,
                "PARTIAL" => RequirementStatus::Partial,
                "FAIL" | "MISSING" => RequirementStatus::Fail,
                "ANSWER" => {
                    let question = self.open_questions().find(|question| block.names(question.id));
                    match (question, block.yes_or_no(), quote) {
                        (Some(question), Some((yes, reason)), Some(quote)) => {
                            self.report.answers.push(question.answered(yes, &format!("{reason} “{quote}”")));
                        }
                        _ => self.unfound.extend(question.map(|question| question.id.into())),
                    }
                    continue;
                }
                _ => continue,
            };
            let Some(requirement) = self.spec.requirements.iter().find(|requirement| block.names(&requirement.id))
            else {
                continue;
            };
            if quote.is_none() && block.keyword != "MISSING" {
                self.unfound.push(requirement.id.clone());
                continue;
            }
            let verdict = RequirementResult::new(requirement, status, block.text.clone());
            self.verdicts
                .entry(requirement.id.clone())
                .or_insert(RequirementResult { quotation: quote.map(Into::into), ..verdict });
        }
    }
}

/// Words in lower case with one space between, so that line breaks, emphasis and kinds of quotation mark do not count.
fn plain(text: &str) -> String {
    let letters: Vec<char> = text.to_lowercase().chars().collect();
    let is_digit = |index: Option<usize>| index.and_then(|index| letters.get(index)).is_some_and(char::is_ascii_digit);
    let kept = letters.iter().enumerate().map(|(index, &letter)| match letter {
        '.' | ',' if is_digit(index.checked_sub(1)) && is_digit(Some(index + 1)) => letter,
        '$' | '€' | '£' | '%' => letter,
        _ if letter.is_alphanumeric() => letter,
        _ => ' ',
    });
    kept.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn stands_in(document: &str, quotation: &str) -> bool {
    let quotation = plain(quotation);
    let runs_on =
        |neighbour: Option<char>| neighbour.is_some_and(|letter| letter.is_ascii_alphanumeric() || letter == '.');
    let is_whole = |start: usize| {
        !runs_on(document[..start].chars().next_back()) && !runs_on(document[start + quotation.len()..].chars().next())
    };
    quotation.len() >= SHORTEST_QUOTATION.min(document.len())
        && document.match_indices(&quotation).any(|(start, _)| is_whole(start))
}

fn parts(report: &Report) -> Parts {
    let results = || report.requirement_results.iter();
    // A failure with a quotation says something wrong. One without leaves something out.
    let addressed = results().filter(|result| result.quotation.is_some());
    let correct = Part::counting(
        1.0,
        addressed.map(|result| result.status != RequirementStatus::Fail),
        "statements on requirements are right",
    );
    let answers = |dimension| Some(Part::of_answers(1.0, &report.answers, dimension));
    Parts::from([
        (Dimension::Accuracy, vec![correct, answers(Dimension::Accuracy)]),
        (Dimension::Completeness, vec![Part::of_requirements(1.0, results())]),
        (Dimension::Clarity, vec![answers(Dimension::Clarity)]),
        (Dimension::Tone, vec![answers(Dimension::Tone)]),
        (Dimension::Originality, vec![answers(Dimension::Originality)]),
    ])
}

#[test]
fn a_quotation_is_found_whatever_its_markup_but_not_with_other_words_or_numbers() {
    let document = plain("It’s **free** until\r\n1 May, then $4.50 a month. 料金は月額です。");
    for quotation in ["\"It's free until 1 May\"", "then $4.50 a month.", "料金は月額"] {
        assert!(stands_in(&document, quotation), "{quotation}");
    }
    for quotation in ["free until 2 May", "1 May, then $4", "then $450 a month", "free", "", "..."] {
        assert!(!stands_in(&document, quotation), "{quotation}");
    }
}
