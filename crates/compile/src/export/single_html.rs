//! The whole app as one HTML file, which runs when it is opened from a disk.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use vibeproof_packages::{BundleJob, Tree};

use crate::error::BuildStop;
use crate::vendor::{self, Routing};
use crate::{Build, CompileError, Compiler};

impl Compiler {
    /// Scripts, styles and files are inlined. A router keeps its place in the `#` part of the address.
    pub async fn single_html(&self, build: &Build) -> Result<String, CompileError> {
        let (world, linked) = super::parts(build)?;
        let mut vendor = vendor::bundle(&world.library, &linked.graph.packages, Routing::InHash)
            .await
            .map_err(BuildStop::into_error)?;
        if !build.is_own_project() {
            vendor.remove_unused_fonts(&build.files);
        }
        let text = |content: &Bytes| String::from_utf8_lossy(content).into_owned();

        let mut job = BundleJob::module(&[], format!("import './{}'", linked.graph.entry), &["--format=esm"]);
        job.inputs.extend(linked.scripts().map(|(name, code)| (name.clone(), code.clone())));
        let scripts = vendor.files.iter().filter(|(name, _)| name.ends_with(".js"));
        job.inputs.extend(scripts.map(|(name, code)| (name.clone(), text(code))));
        let bundle = world.library.packages.bundle_uncached(&Tree::catalogue(), &job).await?;

        let assets = linked.assets(&build.files);
        let fonts = vendor.files.iter().filter(|(name, _)| !name.ends_with(".js") && !name.ends_with(".css"));
        let mut files: Vec<_> = assets.iter().map(|(path, content)| (format!("/{path}"), content)).collect();
        files.extend(fonts.map(|(name, content)| (format!("./{name}"), content)));

        // esbuild has already escaped `</script`. A comment's opening could still hide the closing tag.
        let script = bundle.text("main.js").replace("<!--", "\\x3C!--");
        let stylesheets =
            vendor.stylesheets.iter().map(|name| text(&vendor.files[name])).chain([linked.styles.css.clone()]);
        let styles = stylesheets.map(|css| format!("<style>{}</style>", css.replace("</", "<\\/")));
        let tags: Vec<_> = styles.chain([format!("<script type=\"module\">{script}</script>")]).collect();
        Ok(files.into_iter().fold(linked.page.with(&tags), |html, (address, content)| inline(html, &address, content)))
    }
}

/// Puts a file's content wherever its whole address stands, in quotes or brackets.
fn inline(mut html: String, address: &str, content: &[u8]) -> String {
    if html.contains(address) {
        let kind = mime_guess::from_path(address).first_or_octet_stream();
        let data = format!("data:{kind};base64,{}", BASE64_STANDARD.encode(content));
        for (open, close) in [('"', '"'), ('\'', '\''), ('`', '`'), ('(', ')'), ('"', '#')] {
            html = html.replace(&format!("{open}{address}{close}"), &format!("{open}{data}{close}"));
        }
    }
    html
}
