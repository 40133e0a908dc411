//! Makes a handler `async` when it awaits. A component, a hook or a callback whose result is used is left alone.

use super::{Broken, Patch};
use crate::pattern::regex;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    if !broken.after().starts_with("await") {
        return Vec::new();
    }
    let handlers = regex!(
        r"(?:const (?:handle|on)[A-Z]\w* = |\bon[A-Z]\w*=\{)(\([^()]*\)|\w+) =>|(?m:^ *)(function) (?:handle|on)[A-Z]"
    );
    let start = handlers.captures_iter(broken.before()).last().and_then(|found| found.get(1).or(found.get(2)));
    Vec::from_iter(
        start.map(|start| Patch::one("made a handler that awaits async", start.start()..start.start(), "async ")),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        mends(
            "missing-async",
            "const handleCopy = () => { await copy(); };",
            "const handleCopy = async () => { await copy(); };",
        );
        stays_broken("const handleCopy = () => {};\nfunction App() { await copy(); }");
    }
}
