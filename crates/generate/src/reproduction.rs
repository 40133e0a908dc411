//! Asks the fixer for the steps that cause an error which a person reported, and reads them.

use vibeproof_model::{Part, Prompt};
use vibeproof_spec::{STEP_GUIDE, Step, parse_steps};

use crate::markup::paragraphs;

pub fn ask_for_reproduction(mut prompt: Prompt) -> Prompt {
    prompt.user.push(Part::text(paragraphs([include_str!("../prompts/tasks/reproduce.md"), STEP_GUIDE])));
    prompt
}

/// The reply without its `<steps>`, and those steps if they can be read.
pub fn split_reproduction(reply: &str) -> (String, Option<Vec<Step>>) {
    let parts = reply.rsplit_once("<steps>").and_then(|(before, rest)| Some((before, rest.split_once("</steps>")?)));
    let Some((before, (steps, after))) = parts else { return (reply.into(), None) };
    let lines: Vec<_> = steps.lines().filter(|line| !line.starts_with("```")).collect();
    (format!("{before}{after}"), parse_steps(&lines.join("\n")).ok())
}

#[test]
fn the_steps_are_taken_out_of_the_reply() {
    for steps in ["- click: Add\n", "```yaml\n- click: Add\n```\n"] {
        let (rest, steps) = split_reproduction(&format!("code\n<steps>\n{steps}</steps>"));
        assert_eq!((rest.as_str(), steps), ("code\n", parse_steps("- click: Add").ok()));
    }
    assert_eq!(split_reproduction("code"), ("code".into(), None));
}
