//! `vibeproof build`: a reply, a source file or a project folder becomes a static site. No model is called.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use vibeproof_compile::{Build, BuildOptions, CompileError, Compiler, CompilerOptions, Types, read_project};
use vibeproof_disk::{check_output_file, check_output_folder, read_text};
use vibeproof_host::Site;
use vibeproof_source::{Diagnostic, Draft, Files, IGNORED_LIST, Repair, is_script, limits, read_reply};

use crate::context::Context;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};

const PAGE: &str = "index.html";
const VITE_SCRIPT: &str = r#"<script type="module" crossorigin src=""#;

#[derive(clap::Args)]
pub struct Args {
    /// A model's reply (.md or .txt), a source file, or a project folder
    pub path: PathBuf,
    /// Write the static site here. Without it the app is only checked
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also run TypeScript's checker, and fail on its errors
    #[arg(long)]
    pub types: bool,
    /// Allow a package that is not in the catalogue; may be repeated
    #[arg(long = "package", value_name = "NAME[@RANGE]")]
    pub packages: Vec<String>,
    /// Write the repaired source files to this new or empty folder
    #[arg(long, value_name = "DIR")]
    pub source_out: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    pub repairs: Vec<Repair>,
    pub diagnostics: Vec<Diagnostic>,
    /// Type errors that may explain the diagnostics.
    pub hints: Vec<Diagnostic>,
    pub packages: BTreeMap<String, String>,
    pub site: Option<Written>,
    #[serde(skip)]
    pub built: Option<std::sync::Arc<Site>>,
    /// The source, as repaired.
    #[serde(skip)]
    pub files: Files,
}

#[derive(Serialize)]
pub struct Written {
    pub folder: String,
    pub files: usize,
    pub bytes: usize,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let report = build(&args, context).await;
    if report
        .as_ref()
        .is_ok_and(|it| it.site.is_some() && vibeproof_engine::backend::migrations_of(&it.files).is_some())
    {
        anstream::eprintln!(
            "{CAUTION}This app has a back end.{CAUTION:#} The site works only with the Supabase project that its code or .env \
             names, as VITE_SUPABASE_URL and VITE_SUPABASE_PUBLISHABLE_KEY. `vibeproof preview` runs it with none."
        );
    }
    outcome(&report.map_err(|failure| failure.with_fields(json!({ "ok": false, "repairs": [], "diagnostics": [] })))?)
}

pub async fn build(args: &Args, context: &Context) -> Result<Report, Failure> {
    let draft = read(&args.path)?;
    if let Some(out) = &args.out {
        check_out(Some(&args.path), out)?;
    }
    if let Some(folder) = &args.source_out {
        check_output_folder(folder)?;
        if folder.read_dir().is_ok_and(|mut all| all.next().is_some()) {
            return Err(Failure::usage(format!("{} is not empty; give --source-out a new folder", folder.display())));
        }
    }
    let options = BuildOptions {
        types: if args.types { Types::Always } else { Types::OnFailure },
        trust_package_json: args.path.is_dir(),
        ..BuildOptions::default()
    };
    let compiler = match args.packages.as_slice() {
        [] => context.compiler()?.clone(),
        named => {
            let extra_packages = [&context.settings()?.config.packages, named].concat();
            Compiler::new(context.packages()?.clone(), CompilerOptions { extra_packages })
        }
    };
    let mut build = compiler.build(draft, &options).await.map_err(|error| match error {
        CompileError::Packages(error) if error.is_bad_request() => Failure::usage(error),
        error => Failure::ours(error),
    })?;

    if let Some(folder) = &args.source_out {
        let source = build.files.iter().filter(|(path, _)| *path != IGNORED_LIST);
        let source = Site::from_iter(source.map(|(path, content)| (path, content.clone())));
        source.write_to(folder).map_err(Failure::ours)?;
    }
    let site = build.site.as_deref().zip(args.out.as_deref()).map(|(site, out)| write(site, out)).transpose()?;
    if args.types {
        build.diagnostics.append(&mut build.hints);
    }
    let Build { repairs, diagnostics, hints, packages, site: built, files, .. } = build;
    Ok(Report { ok: diagnostics.is_empty(), repairs, diagnostics, hints, packages, site, built, files })
}

fn read(path: &Path) -> Result<Draft, Failure> {
    if path.is_dir() {
        return read_project(path).map(Draft::from).map_err(Failure::usage);
    }
    let text = read_text(path, limits::REPLY_BYTES)?;
    match path.file_name().map(|name| name.to_string_lossy()).filter(|name| is_script(name)) {
        Some(name) => Files::from_texts([(name.as_ref(), text.as_str())]).map(Draft::from).map_err(Failure::usage),
        None => Ok(read_reply(&text, &Files::new())),
    }
}

/// A site has an `index.html` and a copy of `public/`, so writing it among the source would replace the user's own.
pub fn check_out(source: Option<&Path>, out: &Path) -> Result<(), Failure> {
    check_output_folder(out)?;
    let is_within = |part: &str| {
        let paths = source.and_then(|source| source.join(part).canonicalize().ok()).zip(out.canonicalize().ok());
        paths.is_some_and(|(source, out)| if part.is_empty() { out == source } else { out.starts_with(source) })
    };
    if out.join("package.json").exists() || ["", "src", "public"].into_iter().any(is_within) {
        let out = out.display();
        return Err(Failure::usage(format!("{out} holds source files; give --out a folder of its own, such as dist")));
    }
    Ok(check_output_file(&out.join(PAGE), "a page that a build wrote", is_built_page)?)
}

/// A project's `dist` may hold a build by Vite, which is as easily made again as ours.
fn is_built_page(html: &str) -> bool {
    html.contains(&format!("/{}", Build::CODE_FOLDER_PREFIX)) || html.contains(VITE_SCRIPT)
}

/// Writes the site, then removes the code of earlier builds. Files are replaced only in a folder that holds one.
pub fn write(site: &Site, out: &Path) -> Result<Written, Failure> {
    let is_rebuild = read_text(&out.join(PAGE), limits::REPLY_BYTES).is_ok_and(|html| is_built_page(&html));
    for (path, content) in site.iter().filter(|_| !is_rebuild) {
        let path = out.join(path);
        let is_same = |_: &str| vibeproof_disk::read(&path, content.len()).is_ok_and(|old| old == *content);
        check_output_file(&path, "a file that a build wrote", is_same)?;
    }
    site.write_to(out).map_err(Failure::ours)?;
    for entry in fs_err::read_dir(out.join("assets")).map_err(Failure::ours)?.flatten() {
        let name = format!("assets/{}/", entry.file_name().to_string_lossy());
        let is_ours = name.starts_with(Build::CODE_FOLDER_PREFIX) && entry.path().join("styles.css").is_file();
        if is_ours && !site.iter().any(|(path, _)| path.starts_with(&name)) {
            fs_err::remove_dir_all(entry.path()).map_err(Failure::ours)?;
        }
    }
    Ok(Written { folder: out.display().to_string(), files: site.len(), bytes: site.total_bytes() })
}

pub fn outcome(report: &Report) -> Result<Outcome, Failure> {
    let mut text = String::new();
    for repair in &report.repairs {
        let _ = writeln!(text, "{CAUTION}repaired{CAUTION:#} {repair}");
    }
    for fault in &report.diagnostics {
        let _ = writeln!(text, "{}\n", fault.render());
    }
    for hint in &report.hints {
        let _ = writeln!(text, "{FAINT}hint: {hint}{FAINT:#}");
    }
    let _ = match (report.diagnostics.len(), &report.site) {
        (0, Some(Written { folder, files, bytes })) => {
            write!(text, "{GOOD}built{GOOD:#} {folder} {FAINT}({files} files, {} kB){FAINT:#}", bytes.div_ceil(1000))
        }
        (0, None) => write!(text, "{GOOD}builds{GOOD:#} {FAINT}(add --out DIR to write the site){FAINT:#}"),
        (1, _) => write!(text, "{BAD}failed{BAD:#} with 1 error"),
        (count, _) => write!(text, "{BAD}failed{BAD:#} with {count} errors"),
    };
    Outcome::new(report.ok, report, text)
}
