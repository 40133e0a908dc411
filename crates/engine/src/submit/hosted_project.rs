//! Takes the address and keys of its owner's live Supabase project out of a project that is imported.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use vibeproof_host::{SUPABASE_ADDRESS, SUPABASE_KEY};
use vibeproof_source::{Files, is_env_file, is_script};

use crate::backend::migrations_of;

/// Stands for the project's reference, which is also the first part of its address.
pub const PLACEHOLDER: &str = "your-project-ref";
const KEY_PLACEHOLDER: &str = "sb_publishable_your-key";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(SUPABASE_ADDRESS));
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(SUPABASE_KEY));
/// A reference has 20 letters, so it is safe to replace wherever it stands.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i:project_id)\s*=\s*["']?([a-z0-9]{20})\b|\b([a-z0-9]{20})\.supabase\.(?:co|in)\b"#));
/// By name, since a custom domain or a self-hosted key has no known form.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^([^#=\n]*SUPABASE(?:(_URL)|\w*_KEY)\s*=)[^\r\n]*"));
/// A whole string as a value or an argument.
static CLIENT_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(=\s+|[(,]\s*|(?:\|\||\?\?)\s*)["'`](?:(https://{PLACEHOLDER}\.supabase\.co/?)|{KEY_PLACEHOLDER})["'`]"#
    ))
});

/// A project with no migrations gets no back end here, and stays as it is.
pub fn without_live_backend(files: &Files) -> Files {
    let mut copy = files.clone();
    if migrations_of(files).is_none() {
        return copy;
    }
    let found = files.texts().flat_map(|(_, text)| REFERENCE.captures_iter(text));
    let references: BTreeSet<_> = found.filter_map(|it| it.get(1).or(it.get(2))).map(|it| it.as_str()).collect();
    for (path, text) in files.texts() {
        let replaced = references.iter().fold(replace(path, text), |text, it| text.replace(it, PLACEHOLDER));
        if replaced != text {
            copy.insert(path, replaced).expect("the path was accepted before");
        }
    }
    copy
}

fn replace(path: &str, text: &str) -> String {
    let address = format!("https://{PLACEHOLDER}.supabase.co");
    let text = ADDRESS.replace_all(text, &address);
    // The kit's own key is no secret, and marks a project that Vibeproof made.
    let key = |found: &regex::Captures| match &found[0] {
        vibeproof_backend::PUBLISHABLE_KEY => vibeproof_backend::PUBLISHABLE_KEY,
        _ => KEY_PLACEHOLDER,
    };
    let text = KEY.replace_all(&text, key);
    let is_url = |found: &regex::Captures| found.get(2).is_some();
    if is_env_file(path) {
        let line = |found: &regex::Captures| {
            format!("{}{}", &found[1], if is_url(found) { &address } else { KEY_PLACEHOLDER })
        };
        return VARIABLE.replace_all(&text, line).into();
    }
    if is_script(path) && path.starts_with("src/") && text.contains("createClient") {
        let variable = |found: &regex::Captures| {
            format!(
                "{}import.meta.env.VITE_SUPABASE_{}",
                &found[1],
                if is_url(found) { "URL" } else { "PUBLISHABLE_KEY" }
            )
        };
        return CLIENT_ARGUMENT.replace_all(&text, variable).into();
    }
    text.into()
}

#[test]
fn no_live_address_key_or_reference_is_left() {
    let live = "abcdefghijklmnopqrst";
    let cases = [
        (
            "src/client.ts",
            "const URL = \"https://LIVE.supabase.co\";\r\ncreateClient(URL, 'eyJh.eyJpc3MiOiJzdXBhYmFzZSJ9.c2ln'); <a href=\"https://LIVE.supabase.co\" />",
            "const URL = import.meta.env.VITE_SUPABASE_URL;\r\ncreateClient(URL, import.meta.env.VITE_SUPABASE_PUBLISHABLE_KEY); <a href=\"https://your-project-ref.supabase.co\" />",
        ),
        (
            ".env",
            "VITE_SUPABASE_PROJECT_ID=\"LIVE\"\r\nVITE_SUPABASE_URL=https://api.example.com\r\nVITE_SUPABASE_ANON_KEY='abc'\r\nVITE_NAME=x",
            "VITE_SUPABASE_PROJECT_ID=\"your-project-ref\"\r\nVITE_SUPABASE_URL=https://your-project-ref.supabase.co\r\nVITE_SUPABASE_ANON_KEY=sb_publishable_your-key\r\nVITE_NAME=x",
        ),
        ("supabase/config.toml", "project_id = \"LIVE\"", "project_id = \"your-project-ref\""),
        ("supabase/migrations/1.sql", "-- Bearer sb_secret_0123456789", "-- Bearer sb_publishable_your-key"),
        (
            "src/kit.ts",
            "createClient(a, \"sb_publishable_vibeproof\")",
            "createClient(a, \"sb_publishable_vibeproof\")",
        ),
    ];
    let texts = cases.map(|(path, text, _)| (path, text.replace("LIVE", live)));
    let mut files = Files::from_texts(texts.iter().map(|(path, text)| (*path, text.as_str()))).unwrap();
    let replaced = without_live_backend(&files);
    for (path, _, expected) in cases {
        assert_eq!(replaced.text(path), Some(expected));
    }
    files.remove("supabase/migrations/1.sql");
    assert_eq!(without_live_backend(&files), files);
}
