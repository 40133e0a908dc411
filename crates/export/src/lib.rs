//! Takes an app away: as a static site, one HTML file, or a Vite project with its checks as Playwright tests.

mod hosted;
mod playwright;
mod project;
mod write;

use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use vibeproof_compile::{Build, CompileError, Compiler};
use vibeproof_evaluate::Checks;
use vibeproof_host::Site;
use vibeproof_spec::{ParseError, Spec};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub use self::project::with_tests;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Site,
    Html,
    Vite,
}

impl FromStr for Format {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::deserialize(word.into_deserializer())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("this version does not build, so there is nothing to export: fix it, or choose another version")]
    DoesNotBuild,
    #[error(
        "this app keeps its accounts and data on a server, so a static site or one HTML file would not work: \
         export it as a Vite project (`vibeproof export --format vite`), whose README says how to run it on hosted Supabase"
    )]
    NeedsBackend,
    #[error("nothing was written: {}. Move what is in the way, or export somewhere else", in_the_way(.0))]
    WouldOverwrite(Vec<PathBuf>),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("the project's package.json cannot be read: {0}")]
    Manifest(#[from] serde_json::Error),
    #[error("the version's spec cannot be read: {0}")]
    Spec(#[from] ParseError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ExportError {
    /// The user can do something about it.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::DoesNotBuild | Self::NeedsBackend | Self::WouldOverwrite(_))
    }
}

fn in_the_way(paths: &[PathBuf]) -> String {
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    format!("an export did not write {}, or it has been changed since", names.join(", "))
}

/// One version of an app.
pub struct Exportable<'a> {
    /// The app's id: some words in ASCII, and a hash.
    pub id: &'a str,
    pub build: &'a Build,
    pub spec: Option<&'a str>,
    pub checks: &'a Checks,
    pub has_backend: bool,
}

impl Exportable<'_> {
    /// Fit for a file name and an npm package.
    pub fn name(&self) -> &str {
        self.id.rsplit_once('-').map_or(self.id, |(words, _)| words)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Export {
    Folder(Site),
    Page(String),
}

impl Export {
    pub async fn new(compiler: &Compiler, app: &Exportable<'_>, format: Format) -> Result<Self, ExportError> {
        if app.build.site.is_none() {
            return Err(ExportError::DoesNotBuild);
        }
        Ok(match format {
            Format::Site | Format::Html if app.has_backend => return Err(ExportError::NeedsBackend),
            Format::Site => Self::Folder(compiler.relocatable_site(app.build).await?),
            Format::Html => Self::Page(compiler.single_html(app.build).await?),
            Format::Vite => {
                let files = compiler.vite_project(app.build, app.name())?;
                let mut project = files.iter().map(|(path, content)| (path, content.clone())).collect();
                let spec = app.spec.map(Spec::parse).transpose()?;
                if app.build.is_own_project() {
                    project::add_test_package(&mut project, spec.as_ref(), app.checks);
                } else {
                    project = project::with_tests(project, spec.as_ref(), app.checks)?;
                }
                if app.has_backend {
                    hosted::add_instructions(&mut project, app.build.is_own_project());
                }
                Self::Folder(project)
            }
        })
    }

    /// Writes the folder or the file at `path`. It replaces only what an earlier export wrote and nobody has changed.
    pub fn write_to(&self, path: &Path) -> Result<(), ExportError> {
        match self {
            Self::Folder(files) => write::folder(files, path),
            Self::Page(html) => write::page(html, path),
        }
    }

    /// As one file to download, with its name: the page, or a zip of the folder.
    pub fn into_download(self, name: &str) -> io::Result<(String, Vec<u8>)> {
        let files = match self {
            Self::Page(html) => return Ok((format!("{name}.html"), html.into_bytes())),
            Self::Folder(files) => files,
        };
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, content) in files.iter() {
            archive.start_file(format!("{name}/{path}"), SimpleFileOptions::default())?;
            archive.write_all(content)?;
        }
        Ok((format!("{name}.zip"), archive.finish()?.into_inner()))
    }
}
