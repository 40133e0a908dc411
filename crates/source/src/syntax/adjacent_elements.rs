//! Wraps sibling elements that have no parent in a fragment.

use super::{Broken, Patch};
use crate::pattern::regex;

/// How many openings and endings are tried, nearest first.
const REACH: usize = 6;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    if !broken.after().starts_with('<')
        || broken.after().starts_with("</")
        || !broken.before().trim_end().ends_with('>')
    {
        return Vec::new();
    }
    let openings: Vec<_> =
        regex!(r"(\(|return|=>)\s*<[A-Za-z]").find_iter(broken.before()).map(|found| found.end() - 2).collect();
    let endings = regex!(r"[>}]\s*(\)|;)").find_iter(broken.after()).map(|found| broken.error.at + found.start() + 1);
    let endings: Vec<_> = endings.take(REACH).collect();
    let pairs = openings.iter().rev().take(REACH).flat_map(|&start| endings.iter().map(move |&end| (start, end)));
    let is_fragment = |&(start, end): &(usize, usize)| {
        crate::parse::check(broken.path, &format!("<>{}</>", &broken.text[start..end])).is_ok()
    };
    let wrap = |(start, end)| {
        Patch::new(
            "wrapped sibling elements in a fragment",
            vec![(start..start, "<>".into()), (end..end, "</>".into())],
        )
    };
    pairs.filter(is_fragment).map(|pair| wrap(pair).tentative()).take(1).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        mends(
            "adjacent-elements",
            "let a = (\n<h1>{b.map(c => (<i />))}</h1>\n<p>{d && (<b />)}</p>\n);",
            "let a = (\n<><h1>{b.map(c => (<i />))}</h1>\n<p>{d && (<b />)}</p></>\n);",
        );
        stays_broken("let a = (<div></div><p /></div>);");
    }
}
