//! The yes-or-no questions behind what only a model can judge.

use std::sync::LazyLock;

use crate::{Dimension, Mode, RubricAnswer};

pub(crate) const SOURCE: &str = include_str!("../prompts/questions.txt");

pub(crate) struct Question {
    pub id: &'static str,
    pub dimension: Dimension,
    pub text: &'static str,
}

impl Question {
    pub fn answered(&self, yes: bool, reason: &str) -> RubricAnswer {
        RubricAnswer {
            id: self.id.into(),
            dimension: self.dimension,
            question: self.text.into(),
            yes,
            reason: reason.into(),
        }
    }
}

pub(crate) fn questions(mode: Mode) -> &'static [Question] {
    static BY_MODE: LazyLock<[Vec<Question>; 3]> = LazyLock::new(|| Mode::ALL.map(read));
    &BY_MODE[mode as usize]
}

fn read(mode: Mode) -> Vec<Question> {
    let question = |line: &'static str| match line.split(" | ").collect::<Vec<_>>()[..] {
        [of, dimension, id, text] if of == mode.name() => {
            Some(Question { id, dimension: serde_json::from_value(dimension.into()).ok()?, text })
        }
        _ => None,
    };
    SOURCE.lines().filter_map(question).collect()
}

#[test]
fn every_line_of_the_rubric_is_a_question() {
    let read: usize = Mode::ALL.into_iter().map(|mode| questions(mode).len()).sum();
    assert_eq!(read, SOURCE.lines().filter(|line| !line.starts_with('#')).count());
}
