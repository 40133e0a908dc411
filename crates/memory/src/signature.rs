//! A fault without its particulars, so that one mistake in two apps has one name.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::words::words;

const MAX_WORDS: usize = 14;

/// What differs between two apps with the same fault, in the order in which it is taken out.
static PARTICULARS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"\S+://\S+|\S+@\S+\.\S+", " "),
        (r#""[^"]*"|`[^`]*`|“[^”]*”|‘[^’]*’|\{.*\}"#, " "),
        (r"(^|\W)'[^']*'", "$1 "),
        // What was thrown matters, not when. Later sentences give advice, or list more of the same.
        (r"^.*?\b(\w*Error:)", "$1"),
        (r"\. \p{Lu}.*", ""),
        // Engines name the app's own expression before these phrases.
        (r"(^|: )[^:]*? (is not (?:defined|a function|iterable|a constructor))", "$1$2"),
        (r"\S*(?:[\d_/\\$]|\w\.\w)\S*", " "),
    ]
    .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
    .into()
});

/// A production build of React tells its errors apart by number alone.
static REACT_ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"React error #\d+").expect("a valid pattern"));

/// The kind of a fault, its library and the constant words of its message, as in `crash: typeerror is not a function`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Signature(String);

impl Signature {
    /// The signature of a build diagnostic or a probe finding. `kind` is its type, such as `import` or `dead_control`.
    pub fn new(kind: &str, library: Option<&str>, message: &str) -> Self {
        let first_line = message.trim().lines().next().unwrap_or_default().to_owned();
        let general =
            PARTICULARS.iter().fold(first_line, |text, (pattern, with)| pattern.replace_all(&text, *with).into_owned());
        let general = REACT_ERROR.find(message).map_or(general.as_str(), |code| code.as_str());
        let gist: Vec<_> = words(general).into_iter().filter(|word| word != "uncaught").take(MAX_WORDS).collect();
        let library = library.map(|name| format!(" in {name}")).unwrap_or_default();
        Self(format!("{kind}{library}: {}", gist.join(" ")))
    }

    /// The signature of a failed check, from its steps up to the one that failed, each as a line such as `click: Save`.
    ///
    /// A check's words all come from the user's spec, so only its shape is kept: the last action and the step that failed.
    pub fn of_check<S: AsRef<str>>(steps: &[S]) -> Self {
        let mut verbs = steps.iter().rev().filter_map(|step| words(step.as_ref().split(':').next()?).join("_").into());
        let failed: String = verbs.next().unwrap_or_default();
        match verbs.find(|verb| !matches!(verb.as_str(), "see" | "not_see" | "expect")) {
            Some(action) => Self(format!("check: {failed} fails after {action}")),
            None => Self(format!("check: {failed} fails on load")),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn particulars_are_left_out() {
        for (message, expected) in [
            (
                "TypeError: Cannot read properties of undefined (reading 'amount')",
                "typeerror cannot read properties of undefined reading",
            ),
            ("Uncaught TypeError: rows.filter(...).sum is not a function", "typeerror is not a function"),
            ("ReferenceError: total is not defined\n    at App (App.tsx:4)", "referenceerror is not defined"),
            ("The page throws as it loads: RangeError: Invalid time value", "rangeerror invalid time value"),
            ("The page throws: Error: Minified React error #185; visit https://x.test/185", "react error 185"),
            ("Clicking \"A\" does nothing. The same goes for \"B\"", "clicking does nothing"),
            ("Clicking \"Pay Ada's rent\" changes nothing", "clicking changes nothing"),
            ("It doesn't load https://example.test/a?key=1 at App.tsx:12", "it doesn t load at"),
            (
                "Objects are not valid (found: object with keys {name, iban})",
                "objects are not valid found object with keys",
            ),
        ] {
            assert_eq!(Signature::new("crash", None, message).as_str(), format!("crash: {expected}"));
        }
    }

    #[test]
    fn the_library_tells_faults_apart() {
        let of = |library| Signature::new("import", Some(library), "no export `X`");
        assert_eq!(of("recharts").as_str(), "import in recharts: no export");
        assert_ne!(of("recharts"), of("three"));
    }

    #[test]
    fn a_check_keeps_only_its_shape() {
        let steps = ["fill: { into: Name, text: Ada }", "reload", "see: Guests", "not_see: Nobody yet"];
        assert_eq!(Signature::of_check(&steps).as_str(), "check: not_see fails after reload");
        assert_eq!(Signature::of_check(&["see: Ada"]).as_str(), "check: see fails on load");
    }
}
