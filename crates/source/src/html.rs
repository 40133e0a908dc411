//! The tags with which an HTML page loads scripts and stylesheets.

use std::cell::RefCell;

use lol_html::{RewriteStrSettings, element, rewrite_str, text};

/// What a page has besides the tags that [`remove_loading_tags`] sees.
pub enum PagePart<'a> {
    /// The code of a module script that is written in the page. It is taken out.
    InlineModule(&'a str),
    /// The address of a picture, an icon or the like. An answer takes its place.
    Address(&'a str),
}

pub fn rewrite_page(html: &str, visit: impl FnMut(PagePart) -> Option<String>) -> String {
    const MODULES: &str = "script[type=module]:not([src])";
    let (visit, mut code) = (RefCell::new(visit), String::new());
    let addresses = element!(
        "img, source, video, audio, track, link, script, input, image, use, meta[property], meta[name$=image]",
        |tag| {
            for name in ["src", "href", "xlink:href", "poster", "content", "srcset"] {
                let Some(value) = tag.get_attribute(name) else { continue };
                let replace =
                    |address: &str| visit.borrow_mut()(PagePart::Address(address)).unwrap_or_else(|| address.into());
                let new = match name {
                    "srcset" => value
                        .split(',')
                        .map(|it| it.split(' ').map(replace).collect::<Vec<_>>().join(" "))
                        .collect::<Vec<_>>()
                        .join(","),
                    _ => replace(&value),
                };
                if new != value {
                    tag.set_attribute(name, &new)?;
                }
            }
            Ok(())
        }
    );
    let modules = text!(MODULES, |piece| {
        code += piece.as_str();
        if piece.last_in_text_node() {
            visit.borrow_mut()(PagePart::InlineModule(&std::mem::take(&mut code)));
        }
        Ok(())
    });
    let removal = element!(MODULES, |tag| {
        tag.remove();
        Ok(())
    });
    let settings = RewriteStrSettings::new().with_strict(false).append_element_content_handler(addresses);
    let settings = settings.append_element_content_handler(modules).append_element_content_handler(removal);
    rewrite_str(html, settings).expect("only strict parsing, a memory limit or a handler fails")
}

/// Gives `is_removed` the name and address of each such `<script>` and `<link>`, and returns the page without those
/// for which it says so.
pub fn remove_loading_tags(html: &str, mut is_removed: impl FnMut(&str, &str) -> bool) -> String {
    let handler = element!("script[src], link[href]", |tag| {
        let name = tag.tag_name();
        let address = tag.get_attribute(if name == "script" { "src" } else { "href" }).unwrap_or_default();
        if is_removed(&name, &address) {
            tag.remove();
        }
        Ok(())
    });
    let settings = RewriteStrSettings::new().with_strict(false).append_element_content_handler(handler);
    rewrite_str(html, settings).expect("only strict parsing, a memory limit or a handler fails")
}
