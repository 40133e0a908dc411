//! The tags with which an HTML page loads scripts and stylesheets.

use lol_html::{RewriteStrSettings, element, rewrite_str};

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
