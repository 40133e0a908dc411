//! The site's `index.html`: the app's own or ours, pointed at the built files.

use vibeproof_host::Site;
use vibeproof_source::{
    Entry, Files, PagePart, Resolved, Resolver, is_hidden, is_script, public_folder, relative_path,
    remove_loading_tags, rewrite_page,
};

use crate::assets;
use crate::environment::environment;
use crate::project::{Styling, World};

const TEMPLATE: &str = include_str!("../embedded/index.html");
const DEFAULT_TITLE: &str = "App";

/// A page without the tags that load the app's source.
#[derive(Clone, Debug, Default)]
pub struct Page {
    html: String,
    /// The app's stylesheets that it linked.
    pub stylesheets: Vec<String>,
    /// The files of the app that it shows, apart from the public ones.
    pub assets: Site,
    /// Modules that stand for a page with several scripts, by their paths. The first starts them all.
    pub modules: Vec<(String, String)>,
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
                let mut page = Self::stripped(
                    (page, &html),
                    (files, &world.resolver(files)),
                    script,
                    world.styling == Styling::Kit,
                );
                if let Some(theme) = &world.vite.theme {
                    page.html = page.with(&[style_tag(theme)]);
                }
                page
            }
            _ => {
                let html = TEMPLATE.replace("{title}", &html_escape::encode_text(title.unwrap_or(DEFAULT_TITLE)));
                Self { html, ..Self::default() }
            }
        }
    }

    fn stripped(
        (path, html): (&str, &str),
        (files, resolver): (&Files, &Resolver),
        entry: &str,
        has_tailwind: bool,
    ) -> Self {
        let (mut page, mut scripts, public) = (Self::default(), Vec::new(), public_folder(files));
        let own_file = |address: &str| {
            let address = percent_encoding::percent_decode_str(address).decode_utf8_lossy();
            let address = if address.starts_with('/') { address.into_owned() } else { format!("./{address}") };
            match resolver.resolve(path, &address) {
                Resolved::App(found) if !found.starts_with(&public) && !is_hidden(&found) => Some(found),
                _ => None,
            }
        };
        let html = remove_loading_tags(html, |tag, address| match own_file(address) {
            Some(found) if found.ends_with(".css") => {
                page.stylesheets.push(found);
                true
            }
            Some(found) if tag == "script" && is_script(&found) => {
                scripts.push(found);
                true
            }
            _ => has_tailwind && (address.contains("cdn.tailwindcss.com") || address.contains("@tailwindcss/browser")),
        });
        page.html = rewrite_page(&html, |part| match part {
            PagePart::InlineModule(code) => {
                scripts.push(format!("{path}.{}.js", page.modules.len() + 1));
                page.modules.extend(scripts.last().map(|name| (name.clone(), code.into())));
                None
            }
            PagePart::Address(address) => {
                let (address, fragment) = address.split_at(address.find('#').unwrap_or(address.len()));
                let found =
                    own_file(address).filter(|found| address.ends_with(&format!(".{}", assets::extension(found))))?;
                let is_page = found.ends_with(".html");
                Some(assets::publish(&mut page.assets, &found, files.get(&found).filter(|_| !is_page)?) + fragment)
            }
        });
        if scripts.iter().any(|script| script != entry) {
            let imports =
                scripts.iter().map(|script| format!("import {};\n", serde_json::json!(relative_path(path, script))));
            page.modules.insert(0, (format!("{path}.js"), imports.collect()));
        }
        page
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

/// The CSS cannot close the tag early.
pub fn style_tag(css: &str) -> String {
    format!("<style>{}</style>", css.replace("</", "<\\/"))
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
        let page =
            Page::stripped(("index.html", html), (&files, &Resolver::new(&files, &kit, Vec::new())), "main.tsx", true);
        assert_eq!(page.stylesheets, ["é.css"]);
        assert_eq!(
            page.with(&["<new>".into()]),
            "<HEAD><!-- <script src=main.tsx></script> --><link rel=icon href=/icon.svg>\n    <new>\n  </HEAD>\
             <script>let a = '<link href=é.css>'</script>"
        );
    }
}
