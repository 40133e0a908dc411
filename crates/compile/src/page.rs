//! The site's `index.html`: the app's own or ours, pointed at the built files.

use std::ops::Range;

use vibeproof_source::{Entry, Files, Resolved, Resolver};

use crate::environment::environment;
use crate::project::{Styling, World};

const TEMPLATE: &str = include_str!("../embedded/index.html");
const DEFAULT_TITLE: &str = "App";

/// A page without the tags that load the app's source.
#[derive(Clone, Debug)]
pub struct Page {
    html: String,
    /// The app's stylesheets that it linked.
    pub stylesheets: Vec<String>,
}

impl Page {
    pub fn of(files: &Files, world: &World, entry: &Entry, title: Option<&str>) -> Self {
        match entry {
            Entry::Script { script, page: Some(page) } => {
                let mut html = files.text(page).unwrap_or("").to_owned();
                for (name, value) in environment(files) {
                    html = html
                        .replace(&format!("%{name}%"), &value.as_str().map_or_else(|| value.to_string(), String::from));
                }
                Self::stripped(html, &world.resolver(files), script, world.styling == Styling::Kit)
            }
            _ => {
                let html = TEMPLATE.replace("{title}", &html_escape::encode_text(title.unwrap_or(DEFAULT_TITLE)));
                Self { html, stylesheets: Vec::new() }
            }
        }
    }

    fn stripped(mut html: String, resolver: &Resolver, script: &str, has_tailwind: bool) -> Self {
        let mut stylesheets = Vec::new();
        for (place, address) in loading_tags(&html).into_iter().rev() {
            let is_built_in = match resolver.resolve("", &format!("./{address}")) {
                Resolved::App(path) if path.ends_with(".css") => {
                    stylesheets.insert(0, path);
                    true
                }
                Resolved::App(path) => path == script,
                _ => {
                    has_tailwind
                        && (address.contains("cdn.tailwindcss.com") || address.contains("@tailwindcss/browser"))
                }
            };
            if is_built_in {
                html.replace_range(place, "");
            }
        }
        Self { html, stylesheets }
    }

    pub fn text(&self) -> &str {
        &self.html
    }

    /// The page with `tags` at the end of its head. Module scripts wait for the body wherever they stand.
    pub fn with(&self, tags: &[String]) -> String {
        let lower = self.html.to_ascii_lowercase();
        let (head, rest) =
            self.html.split_at(lower.find("</head>").or_else(|| lower.find("<body")).unwrap_or(lower.len()));
        format!("{}{}\n  {rest}", head.trim_end(), String::from_iter(tags.iter().flat_map(|tag| ["\n    ", tag])))
    }
}

/// Each `<script>` and `<link>` outside comments that has an address, with that address.
fn loading_tags(html: &str) -> Vec<(Range<usize>, String)> {
    let lower = html.to_ascii_lowercase();
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(start) = lower[at..].find('<').map(|found| at + found) {
        let rest = &lower[start..];
        let kinds = [("<!--", "-->", ""), ("<script", "</script>", "src"), ("<link", ">", "href")];
        let (_, closer, attribute) =
            kinds.into_iter().find(|(opener, ..)| rest.starts_with(opener)).unwrap_or(("", "<", ""));
        at = rest.find(closer).map_or(html.len(), |found| start + found + closer.len());
        if attribute.is_empty() {
            continue;
        }
        let opening = rest[..at - start].split('>').next().unwrap_or("");
        let names = opening.match_indices(attribute).filter(|(at, _)| opening[..*at].ends_with(char::is_whitespace));
        let mut values =
            names.filter_map(|(at, _)| html[start + at + attribute.len()..].trim_start().strip_prefix('='));
        if let Some(value) = values.next().map(str::trim_start) {
            let mut parts = match value.chars().next() {
                Some(quote @ ('"' | '\'')) => value[1..].split([quote, quote]),
                _ => value.split([' ', '>']),
            };
            tags.push((start..at, parts.next().unwrap_or("").into()));
        }
    }
    tags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tags_that_load_source_are_replaced() {
        let html = "<HEAD><!-- <script src=main.tsx></script> --><link rel=icon href=/icon.svg>\
            <LINK rel=stylesheet href = './é.css'><script src=\"https://cdn.tailwindcss.com\"></script></HEAD>\
            <script>let a = '<link href=é.css>'</script><script type=module\r\nsrc=/main.tsx></script>";
        let (files, kit) = (Files::from_texts([("main.tsx", ""), ("é.css", "")]).unwrap(), Files::new());
        let page = Page::stripped(html.into(), &Resolver::new(&files, &kit, Vec::new()), "main.tsx", true);
        assert_eq!(page.stylesheets, ["é.css"]);
        assert_eq!(
            page.with(&["<new>".into()]),
            "<HEAD><!-- <script src=main.tsx></script> --><link rel=icon href=/icon.svg>\n    <new>\n  </HEAD>\
             <script>let a = '<link href=é.css>'</script>"
        );
    }

    #[test]
    fn a_long_blank_comment_is_passed_over_at_once() {
        assert_eq!(loading_tags(&format!("<!--{}--><link href=a>", " ".repeat(1 << 20))).len(), 1);
    }

    #[test]
    fn fuzz_tags_lie_in_order_within_any_text() {
        let sample =
            "<!-- <link href=a> --><LINK rel=x href = 'é.css'><script\nsrc=/İ.tsx></script><script>'<'</script>";
        vibeproof_fuzz::fuzz("page", &[sample], |html| {
            let places: Vec<_> = loading_tags(html).into_iter().map(|(place, _)| place).collect();
            assert!(places.iter().all(|place| html.get(place.clone()).is_some()));
            assert!(places.windows(2).all(|pair| pair[0].end <= pair[1].start));
            !places.is_empty()
        });
    }
}
