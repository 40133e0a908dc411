//! A static site that also works in a sub-folder of its host, or from a disk.
//!
//! A page cannot tell `/notes/7` at the root from `/7` in the folder `notes`. So `index.html` assumes the root, and
//! leads to a second page, with relative addresses, if its code is not found there.

use vibeproof_host::Site;
use vibeproof_packages::PackageError;

use super::bundled_page::BundledPage;
use crate::{Build, CompileError, Compiler};

const RELATIVE_PAGE: &str = "index.relative.html";

impl Compiler {
    pub async fn relocatable_site(&self, build: &Build) -> Result<Site, CompileError> {
        let mut site = Site::clone(build.site.as_deref().ok_or(CompileError::NotBuilt)?);
        let mut page = match BundledPage::of(build).await {
            Err(CompileError::Packages(PackageError::Bundle(cause))) => {
                tracing::warn!("this site works only at a host's root, since its code cannot be joined: {cause}");
                return Ok(site);
            }
            page => page?,
        };
        for (address, _) in page.take_referred_files() {
            let ending = address.trim_start_matches('.');
            let in_code = |path: &&str| path.starts_with(Build::CODE_FOLDER_PREFIX) && path.ends_with(ending);
            let font = site.iter().map(|(path, _)| path).find(in_code).filter(|_| address.starts_with('.'));
            page.replace_address(&address, &font.map_or_else(|| format!(".{ending}"), |path| format!("./{path}")));
        }
        // A host that answers every address with index.html would otherwise be asked for ever.
        let redirect = format!(
            "location.pathname.endsWith('/{RELATIVE_PAGE}') || location.replace('{RELATIVE_PAGE}' + location.search + location.hash)"
        );
        let source = format!(r#"<script type="module" src="/{}"#, Build::CODE_FOLDER_PREFIX);
        let index = String::from_utf8_lossy(site.get(Site::INDEX).ok_or(CompileError::NotBuilt)?);
        let index = index.replacen(&source, &source.replace("<script", &format!(r#"<script onerror="{redirect}""#)), 1);
        site.insert(Site::INDEX, index);
        site.insert(RELATIVE_PAGE, page.html);
        Ok(site)
    }
}
