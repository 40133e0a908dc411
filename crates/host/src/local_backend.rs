//! Points a site at the back end on its own origin, in place of the hosted Supabase that its code or variables name.

use std::sync::LazyLock;

use regex::bytes::{NoExpand, Regex};
use vibeproof_backend::PUBLISHABLE_KEY;

use crate::Site;

/// A regular expression for the origin of a hosted project.
pub const SUPABASE_ADDRESS: &str = r"https://[a-z0-9-]+\.supabase\.(?:co|in)\b";
/// A regular expression for its keys. The old ones are JWTs whose claims start with `{"iss":"supabase`.
pub const SUPABASE_KEY: &str = r"eyJ[\w-]+\.eyJpc3MiOiJzdXBhYmFz[\w-]+\.[\w-]+|sb_(?:publishable|secret)_[\w-]{8,}";

/// Each pattern in built code, and what takes its place. No replacement changes the number of lines.
static REPLACEMENTS: LazyLock<[(Regex, String); 5]> = LazyLock::new(|| {
    let (address, variable) = (SUPABASE_ADDRESS, r"import\.meta\.env\??\.VITE_(?:PUBLIC_)?SUPABASE");
    [
        (format!(r#"["'`]{address}/?["'`]"#), "location.origin".into()),
        (address.into(), String::new()),
        (format!(r"{variable}_URL\b"), "location.origin".into()),
        (format!(r"{variable}\w*_KEY\b"), format!("\"{PUBLISHABLE_KEY}\"")),
        (SUPABASE_KEY.into(), PUBLISHABLE_KEY.into()),
    ]
    .map(|(pattern, replacement)| (Regex::new(&pattern).expect("valid"), replacement))
});

impl Site {
    #[must_use]
    pub fn with_local_backend(&self) -> Self {
        let replace = |code: Vec<u8>, (pattern, replacement): &(Regex, String)| {
            pattern.replace_all(&code, NoExpand(replacement.as_bytes())).into_owned()
        };
        let localized = self.iter().map(|(path, content)| match path.ends_with(".js") || path.ends_with(".html") {
            true => (path, REPLACEMENTS.iter().fold(content.to_vec(), replace).into()),
            false => (path, content.clone()),
        });
        localized.collect()
    }
}

#[test]
fn no_hosted_address_or_key_is_left() {
    for (written, served) in [
        (
            r#"createClient("https://abc.supabase.co", 'eyJh.eyJpc3MiOiJzdXBhYmFzZSJ9.c2ln')"#,
            "createClient(location.origin, 'sb_publishable_vibeproof')",
        ),
        ("fetch(`https://abc.supabase.co/functions/v1/${name}`)", "fetch(`/functions/v1/${name}`)"),
        (
            "[import.meta.env.VITE_SUPABASE_URL, import.meta.env.VITE_SUPABASE_ANON_KEY]",
            r#"[location.origin, "sb_publishable_vibeproof"]"#,
        ),
        (r#"open("https://docs.supabase.com")"#, r#"open("https://docs.supabase.com")"#),
    ] {
        assert_eq!(Site::from_iter([("a.js", written)]).with_local_backend().get("a.js").unwrap(), served);
    }
}
