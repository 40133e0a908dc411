//! Corrects a closing tag that is plainly its opening tag's, such as `</div>` for `<motion.div>`.

use super::{Broken, Patch};

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let name_at = |at: usize| broken.text[at..].split(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or("");
    let (start, at) = (broken.error.start, broken.error.at);
    let (opening, closing) = (name_at(start), name_at(at));
    let last_part = |name: &str| name.rsplit('.').next().unwrap_or(name).to_lowercase();
    if start == at || !broken.before().ends_with("</") || last_part(opening) != last_part(closing) {
        return Vec::new();
    }
    vec![Patch::one(format!("closed <{opening}> with its own name"), at..at + closing.len(), opening).tentative()]
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        mends("closing-tag", "let a = <motion.div>a</div>;", "let a = <motion.div>a</motion.div>;");
        mends("closing-tag", "let a = <Button>a</button>;", "let a = <Button>a</Button>;");
        stays_broken("let a = <section>a</aside>;");
        stays_broken("function A() { return <div><motion.div>a</div>; }");
    }
}
