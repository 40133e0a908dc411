//! Regular expressions that are compiled on first use.

/// A `&'static Regex` in which `\w`, `\s`, `\d` and `\b` are ASCII.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::ascii($pattern));
        &*COMPILED
    }};
}
pub(crate) use regex;

/// Unicode classes take longer to compile than a whole app takes to parse.
pub(crate) fn ascii(pattern: &str) -> ::regex::Regex {
    let classes = [(r"\w", "[0-9A-Za-z_]"), (r"\s", r"[ \t\r\n]"), (r"\d", "[0-9]"), (r"\b", r"(?-u:\b)")];
    let pattern = classes.iter().fold(pattern.to_owned(), |pattern, (class, ascii)| pattern.replace(class, ascii));
    ::regex::Regex::new(&pattern).expect("the pattern is a constant")
}
