//! The site's `index.html`: the app's own or ours, pointed at the built files.

use vibeproof_source::{Entry, Files, Resolved, Resolver, remove_loading_tags};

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
                Self::stripped(&html, &world.resolver(files), script, world.styling == Styling::Kit)
            }
            _ => {
                let html = TEMPLATE.replace("{title}", &html_escape::encode_text(title.unwrap_or(DEFAULT_TITLE)));
                Self { html, stylesheets: Vec::new() }
            }
        }
    }

    fn stripped(html: &str, resolver: &Resolver, script: &str, has_tailwind: bool) -> Self {
        let mut stylesheets = Vec::new();
        let html = remove_loading_tags(html, |_, address| match resolver.resolve("", &format!("./{address}")) {
            Resolved::App(path) if path.ends_with(".css") => {
                stylesheets.push(path);
                true
            }
            Resolved::App(path) => path == script,
            _ => has_tailwind && (address.contains("cdn.tailwindcss.com") || address.contains("@tailwindcss/browser")),
        });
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tags_that_load_source_are_replaced() {
        let html = "<HEAD><!-- <script src=main.tsx></script> --><link rel=icon href=/icon.svg>\
            <LINK rel=stylesheet href = './é.css'><script src=\"https://cdn.tailwindcss.com\"></script></HEAD>\
            <script>let a = '<link href=é.css>'</script><script type=module\r\nsrc=/main.tsx></script>";
        let (files, kit) = (Files::from_texts([("main.tsx", ""), ("é.css", "")]).unwrap(), Files::new());
        let page = Page::stripped(html, &Resolver::new(&files, &kit, Vec::new()), "main.tsx", true);
        assert_eq!(page.stylesheets, ["é.css"]);
        assert_eq!(
            page.with(&["<new>".into()]),
            "<HEAD><!-- <script src=main.tsx></script> --><link rel=icon href=/icon.svg>\n    <new>\n  </HEAD>\
             <script>let a = '<link href=é.css>'</script>"
        );
    }
}
