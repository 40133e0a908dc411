//! The whole app as one HTML file, which runs when it is opened from a disk.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::bundled_page::BundledPage;
use crate::{Build, CompileError, Compiler};

impl Compiler {
    /// Scripts, styles and files are inlined. A router keeps its place in the `#` part of the address.
    pub async fn single_html(&self, build: &Build) -> Result<String, CompileError> {
        let mut page = BundledPage::of(build).await?;
        let mut sprites = String::new();
        for (address, content) in page.take_referred_files() {
            if let Some(sprite) = as_sprite(&page.html, &address, &content) {
                // Browsers refuse a `data:` address in `<use>`, so the icons become part of the page.
                sprites += sprite;
                page.replace_address(&address, "");
            } else {
                let kind = mime_guess::from_path(&address).first_or_octet_stream();
                page.replace_address(&address, &format!("data:{kind};base64,{}", BASE64_STANDARD.encode(content)));
            }
        }
        if !sprites.is_empty() {
            // Gradients do not draw from within `display: none`.
            page.html += &format!(
                r#"<div aria-hidden="true" style="position:absolute;width:0;height:0;overflow:hidden">{sprites}</div>"#
            );
        }
        Ok(page.html)
    }
}

/// The markup of an SVG file whose parts are used by their ids.
fn as_sprite<'a>(html: &str, address: &str, content: &'a [u8]) -> Option<&'a str> {
    let text = str::from_utf8(content).ok().filter(|_| address.ends_with(".svg"))?;
    let draws_nothing_itself = text.contains("<symbol") && !text.contains("<use");
    text.find("<svg").filter(|_| draws_nothing_itself || html.contains(&format!("{address}#"))).map(|at| &text[at..])
}
