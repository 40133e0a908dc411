//! Makes an entry with a long sentence and a pasted address, as people do.

use vibeproof_spec::Step;

use crate::explorer::{Explorer, StepResult};
use crate::operate::Act;
use crate::values::takes_free_text;
use crate::wording::Meaning;
use crate::{Control, ControlKind};

const SENTENCE: &str = "Ask the neighbours about the long weekend at the lake";
/// It has no hyphen or question mark, after which a browser would break the line.
const ADDRESS: &str = "https://example.com/documents/d/1aB3dE5fG7hJ9kL2mN4pQ6rS8tU0vW1xY3zA5/edit";
/// For a form that refuses more. Most limits that apps set themselves are higher.
const SHORTER: usize = 40;
/// What [`is_long_text`] needs of an entry that a limit has cut.
const RECOGNISED: usize = 24;

/// Whether a text on the page has such an entry in it.
pub fn is_long_text(text: &str) -> bool {
    [SENTENCE, ADDRESS].iter().any(|typed| text.contains(&typed[..RECOGNISED]))
}

/// None for a field that asks for something short, such as a number or a postcode.
pub fn long_text(control: &Control, limit: usize) -> Option<String> {
    let field = control.field.as_ref().filter(|_| control.kind == ControlKind::Field && !control.searches())?;
    let limit = field.max_length.unwrap_or(usize::MAX).min(limit);
    let both = format!("{SENTENCE} {ADDRESS}");
    let text = match () {
        () if limit < RECOGNISED => return None,
        () if field.r#type == "url" || field.meanings.contains(&Meaning::Url) => ADDRESS,
        () if !takes_free_text(field) => return None,
        () if limit < both.len() => ADDRESS,
        () => &both,
    };
    Some(text.chars().take(limit).collect())
}

impl Explorer<'_> {
    /// Fills and sends the form of this field, with shorter text if it refuses the first.
    pub(super) async fn send_long_entry(&mut self, member: &Control) -> StepResult {
        self.begin_move(member);
        for limit in [usize::MAX, SHORTER] {
            let form = self.now.control(&member.key).and_then(|control| control.form);
            let members = self.now.controls.iter().filter(|control| form.is_some() && control.form == form);
            let members: Vec<Control> = members.cloned().collect();
            for control in &members {
                if let Some(text) = long_text(control, limit).filter(|text| text != control.value()) {
                    self.attempt(control, Act::Fill(text)).await?;
                }
            }
            let stored = self.now.stored;
            match members.iter().find(|control| control.submits) {
                Some(sender) => self.send_form(sender).await?,
                None => {
                    self.run_plain(Step::Press("Enter".into())).await?;
                    self.history.storing_routes.push(self.history.route.clone());
                }
            }
            let is_still_there =
                |control: &Control| self.now.offers(&control.key).is_some_and(|it| is_long_text(it.value()));
            if stored != self.now.stored || !members.iter().any(is_still_there) {
                break;
            }
        }
        Ok(())
    }
}
