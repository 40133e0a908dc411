//! An app's page with all its scripts and styles in it, and its router in the `#` part of the address.

use bytes::Bytes;
use vibeproof_packages::{BundleJob, Tree};

use crate::error::BuildStop;
use crate::page::style_tag;
use crate::vendor::{self, Routing};
use crate::{Build, CompileError};

pub struct BundledPage {
    pub html: String,
    /// The site's other files, by the address that the page would use: from the root, or `./` for a package's font.
    files: Vec<(String, Bytes)>,
}

impl BundledPage {
    pub async fn of(build: &Build) -> Result<Self, CompileError> {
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
        let mut files: Vec<_> = assets.iter().map(|(path, content)| (format!("/{path}"), content.clone())).collect();
        files.extend(fonts.map(|(name, content)| (format!("./{name}"), content.clone())));

        // esbuild has already escaped `</script`. A comment's opening could still hide the closing tag.
        let script = bundle.text("main.js").replace("<!--", "\\x3C!--");
        let stylesheets =
            vendor.stylesheets.iter().map(|name| text(&vendor.files[name])).chain([linked.styles.css.clone()]);
        let styles = stylesheets.map(|css| style_tag(&css));
        let tags: Vec<_> = styles.chain([format!("<script type=\"module\">{script}</script>")]).collect();
        Ok(Self { html: linked.page.with(&tags), files })
    }

    pub fn take_referred_files(&mut self) -> Vec<(String, Bytes)> {
        std::mem::take(&mut self.files).into_iter().filter(|(address, _)| self.html.contains(address)).collect()
    }

    /// Wherever the whole address stands in quotes or brackets, with or without a fragment.
    pub fn replace_address(&mut self, address: &str, new: &str) {
        for (open, close) in [('"', '"'), ('\'', '\''), ('`', '`'), ('(', ')')] {
            for end in [close, '#'] {
                self.html = self.html.replace(&format!("{open}{address}{end}"), &format!("{open}{new}{end}"));
            }
        }
    }
}
