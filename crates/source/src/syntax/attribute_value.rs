//! Adds the braces that a JSX attribute lacks: `width=100`, `style={color: "red"}`.

use super::{Broken, Patch};
use crate::pattern::regex;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let line = broken.line();
    let values = regex!(r"\sstyle=(\{\s*\w+:[^{}]*\})|\s[\w-]+=(-?\d[\d.]*|true|false|`[^`]*`)(?:[\s/>]|$)")
        .captures_iter(&broken.text[line.clone()]);
    let ranges = values
        .filter_map(|found| found.get(1).or(found.get(2)))
        .map(|value| line.start + value.start()..line.start + value.end());
    let at_fault = ranges.filter(|range| range.contains(&broken.error.at));
    let braced = |range: std::ops::Range<usize>| {
        vec![(range.start..range.start, "{".into()), (range.end..range.end, "}".into())]
    };
    at_fault.map(|range| Patch::new("put an attribute's value in braces", braced(range))).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        mends(
            "attribute-value",
            "let a = <p max=9 id=`a${b}` style={top: 1} />;",
            "let a = <p max={9} id={`a${b}`} style={{top: 1}} />;",
        );
        stays_broken("let a = <p id=name />;");
    }
}
