//! The questions behind what only a model can judge: graded ones on design, and yes-or-no ones on documents.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{Dimension, Mode, RubricAnswer};

pub(crate) const SOURCE: &str = include_str!("../prompts/questions.txt");

/// An answer to a design question. It is a number from 1 to 5 in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Grade {
    Broken = 1,
    Plain,
    /// As a strong model's first try usually is.
    Competent,
    Refined,
    Outstanding,
}

impl Grade {
    /// A yes says only that nothing is wrong.
    pub(crate) fn of_yes_or_no(yes: bool) -> Self {
        if yes { Self::Competent } else { Self::Plain }
    }

    /// The share of a question's points. Refined earns little more than competent, since models give it freely.
    pub(crate) fn share(self) -> f64 {
        match self {
            Self::Broken => 0.0,
            Self::Plain => 0.25,
            Self::Competent => 0.5,
            Self::Refined => 0.65,
            Self::Outstanding => 1.0,
        }
    }
}

impl From<Grade> for u8 {
    fn from(grade: Grade) -> Self {
        grade as Self
    }
}

impl TryFrom<u8> for Grade {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        let all = [Self::Broken, Self::Plain, Self::Competent, Self::Refined, Self::Outstanding];
        all.into_iter().find(|&grade| u8::from(grade) == number).ok_or("a grade is from 1 to 5")
    }
}

impl RubricAnswer {
    /// `4 of 5`, `Yes` or `No`.
    pub fn label(&self) -> String {
        match self.grade {
            Some(grade) => format!("{} of 5", u8::from(grade)),
            None => if self.yes { "Yes" } else { "No" }.into(),
        }
    }

    /// Its grade, also if it was stored as a yes or a no.
    pub(crate) fn design_grade(&self) -> Grade {
        self.grade.unwrap_or(Grade::of_yes_or_no(self.yes))
    }
}

impl crate::Report {
    /// A line for each answer that leaves clear room to improve, the lowest first.
    pub fn weak_answers(&self) -> Vec<String> {
        let is_weak = |answer: &&RubricAnswer| answer.grade.map_or(!answer.yes, |grade| grade < Grade::Refined);
        let mut weak: Vec<_> = self.answers.iter().filter(is_weak).collect();
        weak.sort_by_key(|answer| answer.grade);
        weak.iter().map(|answer| format!("{} {}: {}", answer.question, answer.label(), answer.reason)).collect()
    }
}

pub(crate) struct Question {
    pub id: &'static str,
    pub dimension: Dimension,
    pub text: &'static str,
    /// What earns a 2, a 3 and a 5, if the question is graded.
    pub anchors: Option<[&'static str; 3]>,
}

impl Question {
    pub fn answered(&self, yes: bool, reason: &str) -> RubricAnswer {
        RubricAnswer {
            id: self.id.into(),
            dimension: self.dimension,
            question: self.text.into(),
            yes,
            grade: None,
            reason: reason.into(),
        }
    }

    pub fn graded(&self, grade: Grade, reason: &str) -> RubricAnswer {
        RubricAnswer { grade: Some(grade), ..self.answered(grade >= Grade::Competent, reason) }
    }
}

pub(crate) fn questions(mode: Mode) -> &'static [Question] {
    static BY_MODE: LazyLock<[Vec<Question>; 3]> = LazyLock::new(|| Mode::ALL.map(read));
    &BY_MODE[mode as usize]
}

fn read(mode: Mode) -> Vec<Question> {
    let question = |line: &'static str| match line.split(" | ").collect::<Vec<_>>()[..] {
        [of, dimension, id, text, ref anchors @ ..] if of == mode.name() => {
            let dimension = serde_json::from_value(dimension.into()).ok()?;
            Some(Question { id, dimension, text, anchors: anchors.try_into().ok() })
        }
        _ => None,
    };
    SOURCE.lines().filter_map(question).collect()
}

#[test]
fn every_line_of_the_rubric_is_a_question() {
    let read: usize = Mode::ALL.into_iter().map(|mode| questions(mode).len()).sum();
    assert_eq!(read, SOURCE.lines().filter(|line| !line.starts_with('#')).count());
    assert!(questions(Mode::Web).iter().all(|question| question.anchors.is_some()));
}
