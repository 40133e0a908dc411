//! An error that a person hit in the preview, as a fault for the fixer, without the text that they typed.

use std::collections::HashSet;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use vibeproof_compile::BuildOptions;
use vibeproof_generate::{Element, Fault};
use vibeproof_source::Files;
use vibeproof_spec::{Finding, FindingKind, Frame, Severity};

use crate::builder::inspection::locate_finding;
use crate::stored_data::Vocabulary;
use crate::{AppLibrary, Result, Version};

/// The words of the errors that browsers and React throw, which are in no file of the app.
const ERROR_WORDS: &str = "a access accessing an and argument array assign assignment at be before been between bigint \
    but call called cannot can child circular code const constant constructor convert converting could currency data \
    defined denied destructure digits domexception element empty end error evaluating exceeded execute expected \
    expression failed for found from full function has in index initial initialization input instance internalerror \
    invalid is it iterable its json key keys length line column malformed maximum message method minified much must \
    nan no node non not null number object of on only operation or out parameter parse position promise properties \
    property quota quotaexceedederror range rangeerror react read reading recursion reduce referenceerror regular \
    set setitem setting size stack storage string structure symbol syntaxerror t than the this time to token too \
    type typeerror uncaught undefined unexpected unterminated uri urierror url valid value variable visit was with";

/// Those of the errors that Vibeproof gives a server function.
const FUNCTION_ERROR_WORDS: &str = "address allowed among anonymous answer app hosts leads long may memory name over \
    private ran reached requests s send stopped took";

/// The start of a server function's error, or a frame of its stack.
static FUNCTION_PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(?<folder>supabase/functions/[\w-]+): |^ +at (?<name>.*) \((?<file>supabase/functions/[^:)]+)[:\d]*\)$";
    Regex::new(pattern).expect("a valid pattern")
});

/// React's error number, text in quotes, or one word.
static ERROR_PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?<react>error #\d+|args\[\]=)|"(?<quoted>[^"\n]*)"|[\w$[^\x00-\x7f\s]]+"#).expect("a valid pattern")
});

/// What a person sends from the preview can quote their data, stored or not. So only the words of the app's code
/// and of error messages stay, and the rest keep only their shape.
pub async fn mask_typed_text(
    apps: AppLibrary<'_>,
    shown: &Version,
    element: Option<Element>,
    error: Option<String>,
) -> Result<(Option<Element>, Option<String>)> {
    if element.is_none() && error.is_none() {
        return Ok((None, None));
    }
    let stored = apps.store.current_storage(&shown.head.app).await?.map(|copy| copy.entries).unwrap_or_default();
    let files = apps.files(&shown.body.files).await?;
    let vocabulary = Vocabulary::of(&[&files], &shown.body.storage.local);
    let site = apps.site(shown).await?.unwrap_or_default();
    let scripts = site.iter().filter(|(path, _)| path.ends_with(".js"));
    let code: String = scripts.map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect();
    let mask = Mask::new(&vocabulary, &code, vocabulary.typed_texts(&stored));
    let element = element.map(|it| Element { description: mask.text(&it.description), ..it });
    Ok((element, error.map(|error| mask.error(&files, &error, script_url))))
}

/// A visitor's error, with only the words of the app's own source and of error messages, and only frames in its scripts.
pub async fn mask_error(apps: AppLibrary<'_>, app: &str, version: i64, error: &str) -> Result<String> {
    let body = apps.version(app, version).await?.body;
    let files = apps.files(&body.files).await?;
    let is_own = |path: &str| vibeproof_source::is_script(path) && !vibeproof_source::is_hidden(path);
    let code: String = files.texts().filter(|(path, _)| is_own(path)).map(|(_, text)| text).collect();
    let vocabulary = Vocabulary::of(&[&files], &Default::default());
    let mask = Mask::new(&vocabulary, &code, Vec::new());
    let own_script = |url: &str| {
        let script =
            body.site.iter().flatten().map(|(path, _)| path).find(|path| url.ends_with(&format!("/{path}")))?;
        Some(format!("http://app/{script}"))
    };
    Ok(mask.error(&files, error, own_script))
}

fn script_url(url: &str) -> Option<String> {
    url.ends_with(".js").then(|| url.to_owned())
}

struct Mask<'a> {
    vocabulary: &'a Vocabulary,
    /// The scripts of the site, with its libraries.
    code: &'a str,
    /// What the person is known to have typed.
    typed: Vec<String>,
    /// In lower case: the words of errors, and those of the site that the person has not typed.
    allowed: HashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn hide(letter: char) -> char {
    match letter {
        _ if letter.is_numeric() => '9',
        _ if letter.is_uppercase() => 'X',
        _ if letter.is_ascii_punctuation() || letter.is_whitespace() => letter,
        _ => 'x',
    }
}

fn shape(text: &str) -> String {
    text.chars().map(hide).collect()
}

/// Whether `masked` is a part of `text`, with or without some of its words masked.
pub fn contains_masked(text: &str, masked: &str) -> bool {
    let starts_with = |rest: &str| {
        let mut letters = rest.chars();
        masked.chars().all(|wanted| letters.next().is_some_and(|letter| letter == wanted || hide(letter) == wanted))
    };
    text.char_indices().any(|(at, _)| starts_with(&text[at..]))
}

impl<'a> Mask<'a> {
    fn new(vocabulary: &'a Vocabulary, code: &'a str, typed: Vec<String>) -> Self {
        let typed_words: HashSet<String> = typed.iter().flat_map(|text| words(text)).collect();
        let of_code = words(code).filter(|word| !word.starts_with(char::is_numeric) && !typed_words.contains(word));
        let allowed = of_code.chain(words(ERROR_WORDS)).chain(words(FUNCTION_ERROR_WORDS)).collect();
        Self { vocabulary, code, typed, allowed }
    }

    /// A frame stays only if `shown_url` gives an address for it.
    fn error(&self, files: &Files, error: &str, shown_url: impl Fn(&str) -> Option<String>) -> String {
        let line = |line: &str| match frame(line) {
            _ if let Some(masked) = self.function_line(files, line) => Some(masked),
            Some(Frame { url, line, column }) => Some(format!("    at {}:{line}:{column}", shown_url(&url)?)),
            None => Some(self.text(line)),
        };
        error.lines().filter_map(line).collect::<Vec<_>>().join("\n")
    }

    /// Keeps the place in one of the app's server functions that the line names, if it does.
    fn function_line(&self, files: &Files, line: &str) -> Option<String> {
        let found = FUNCTION_PLACE.captures(line)?;
        let Some(folder) = found.name("folder") else {
            // Its line is left out, being one of the compiled code.
            let frame = || format!("    at {} ({})", self.text(&found["name"]), &found["file"]);
            return files.contains(&found["file"]).then(frame);
        };
        let exists = files.paths().any(|path| path.starts_with(&format!("{}/", folder.as_str())));
        exists.then(|| format!("{}{}", &found[0], self.text(&line[found[0].len()..])))
    }

    fn text(&self, text: &str) -> String {
        let phrases = self.typed.iter().filter(|typed| typed.contains(' ') && words(typed).count() > 1);
        // React percent-encodes the arguments of its errors.
        let text = percent_decode_str(text).decode_utf8_lossy().into_owned();
        let text = phrases.fold(text, |text, phrase| text.replace(phrase, &shape(phrase)));
        let part = |part: &Captures| {
            let is_safe = match part.name("quoted").map(|quoted| quoted.as_str()) {
                Some(quoted) => self.is_code(quoted),
                None => {
                    part.name("react").is_some()
                        || self.vocabulary.has(&part[0])
                        || self.allowed.contains(&part[0].to_lowercase())
                }
            };
            if is_safe { part[0].to_owned() } else { shape(&part[0]) }
        };
        ERROR_PART.replace_all(&text, part).into_owned()
    }

    fn is_code(&self, quoted: &str) -> bool {
        self.vocabulary.has(quoted)
            || (self.code.contains(quoted) && words(quoted).all(|word| self.allowed.contains(&word)))
    }
}

/// `error` is a message, followed by its stack as any browser prints it.
pub async fn fault(apps: AppLibrary<'_>, version: Option<&Version>, error: &str) -> Result<Fault> {
    let message = error.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let mut finding = Finding::new(FindingKind::Crash, Severity::Error, message, Vec::new());
    finding.stack = error.lines().filter_map(frame).collect();
    let Some(version) = version else { return Ok(Fault::from(&finding)) };
    let as_previewed = BuildOptions { tag_sources: true, ..BuildOptions::default() };
    Ok(locate_finding(&finding, &apps.build_with(version, as_previewed).await?))
}

fn frame(line: &str) -> Option<Frame> {
    let mut parts = line[line.find("http")?..].trim_end().trim_end_matches(')').rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(Frame { url: parts.next()?.into(), line, column })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"export const add = (row) => { if (!row.size) throw new Error(`Bad row ${row.title}`); return <b>Add task</b> }"#;

    fn masked(error: &str) -> String {
        let vocabulary = Vocabulary::of(&[&Files::from_texts([("App.tsx", SOURCE)]).unwrap()], &Default::default());
        let code = format!("{SOURCE}; 'friday'; 'Invalid hook call'; 4417");
        Mask::new(&vocabulary, &code, vec!["biopsy on Friday".into(), "Friday".into()]).error(
            &Files::new(),
            error,
            script_url,
        )
    }

    #[test]
    fn an_error_keeps_the_words_of_code_and_loses_those_of_people() {
        for (error, expected) in [
            ("TypeError: Cannot read properties of undefined (reading 'size')", None),
            ("Error: Minified React error #185; visit", None),
            ("Error: Invalid hook call", None),
            (r#"b "Add task""#, None),
            ("Error: Bad row biopsy on Friday", Some("Error: Bad row xxxxxx xx Xxxxxx")),
            ("Error: Bad row Friday, Weiss, 4417 夜勤 🙂", Some("Error: Bad row Xxxxxx, Xxxxx, 9999 xx x")),
            (
                r#"SyntaxError: "call it in time" is not valid JSON"#,
                Some(r#"SyntaxError: "xxxx xx xx xxxx" is not valid JSON"#),
            ),
            ("args[]=object%20with%20keys%20%7BAnna%20Berger%7D", Some("args[]=object with keys {Xxxx Xxxxxx}")),
            ("    at Weiss (http://a.localhost/App.js:71:21)", Some("    at http://a.localhost/App.js:71:21")),
        ] {
            assert_eq!(masked(error), expected.unwrap_or(error));
        }
    }

    #[test]
    fn a_masked_error_is_still_told_from_another() {
        let reported = masked("Error: Bad row Weiss 17");
        assert!(contains_masked("Uncaught Error: Bad row Weiss 17", &reported));
        assert!(!contains_masked("Uncaught Error: Bad day Weiss 17", &reported));
    }

    #[test]
    fn fuzz_masking_leaves_no_unknown_word() {
        vibeproof_fuzz::fuzz(
            "preview-error",
            &["Error: \"Weiss\" 'Weiss' (Weiss) args[]=%7BWeiss\n  at x (App.tsx:1:2)"],
            |error| {
                assert!(!masked(error).contains("Weiss"), "{error:?}");
                true
            },
        );
    }

    #[test]
    fn frames_are_read_as_chromium_and_firefox_print_them() {
        let place = Some(Frame { url: "http://app.localhost:80/App.js".into(), line: 7, column: 21 });
        assert_eq!(frame("    at add (http://app.localhost:80/App.js:7:21)"), place);
        assert_eq!(frame("add@http://app.localhost:80/App.js:7:21"), place);
        assert_eq!(frame("TypeError: http is not a function"), None);
    }
}
