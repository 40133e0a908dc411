//! `vibeproof export`: exports an app as a static site, one HTML file, or a Vite project.

use std::path::PathBuf;

use serde_json::json;
use vibeproof_export::{Export, Exportable, Format};
use vibeproof_source::IGNORED_LIST;

use crate::context::Context;
use crate::outcome::{FAINT, Failure, GOOD, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The app's path, such as games/tetris, or its id
    app: String,
    /// site, html (one file) or vite (a project with Playwright tests) [default: html for a .html path, vite for an app with a back end, else site]
    #[arg(long)]
    format: Option<Format>,
    /// The folder or file to write; only what an earlier export wrote is replaced [default: the app's name]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// The version to export [default: the one that the app shows]
    #[arg(long, value_name = "N")]
    version: Option<i64>,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let app = engine.apps().get(&args.app).await?;
    let number = args.version.or(app.version).ok_or_else(|| Failure::usage("this app has no version to export yet"))?;
    let version = engine.apps().version(&app.id, number).await?;
    let (build, body) = (engine.apps().build(&version).await?, &version.body);
    let exportable = Exportable {
        id: &app.id,
        build: &build,
        spec: body.spec.as_deref(),
        checks: &body.checks,
        has_backend: body.has_backend,
    };

    let names_a_page = args.out.as_ref().and_then(|out| out.extension()).is_some_and(|ending| ending == "html");
    let format = args.format.unwrap_or(match (names_a_page, body.has_backend) {
        (true, _) => Format::Html,
        (_, true) => Format::Vite,
        _ => Format::Site,
    });
    let out = match (format, args.out) {
        (Format::Html, Some(out)) if !out.is_dir() => out,
        (Format::Html, folder) => folder.unwrap_or_default().join(format!("{}.html", exportable.name())),
        (_, folder) => folder.unwrap_or_else(|| exportable.name().into()),
    };
    out.parent().map_or(Ok(()), vibeproof_disk::check_output_folder)?;
    let export = Export::new(engine.compiler(), &exportable, format).await;
    export
        .and_then(|export| export.write_to(&out))
        .map_err(|error| if error.is_usage() { Failure::usage(error) } else { Failure::ours(error) })?;

    let next = match format {
        Format::Site => "Put it on any web host. At a host's root, make index.html the fallback.",
        Format::Html => "Open it in a browser.",
        Format::Vite if body.has_backend => {
            "It is a Vite project that needs a Supabase project. A README in it says how to set one up."
        }
        Format::Vite if build.is_own_project() => "The checks are in a new folder of their own, with a README.",
        Format::Vite => "In that folder: npm install, then npm run dev or npm test.",
    };
    let mut text = format!("{GOOD}exported{GOOD:#} version {number} to {}\n{FAINT}{next}{FAINT:#}", out.display());
    let left_out = if format == Format::Vite { build.ignored_files() } else { Vec::new() };
    if !left_out.is_empty() {
        let reason = match build.files.contains(IGNORED_LIST) {
            true => "They are git-ignored. Copy over those that you need.",
            false => "They may be git-ignored. Import the folder again to have its .gitignore decide.",
        };
        text += &format!("\nLeft out: {}. {reason}", left_out.join(", "));
    }
    let json = json!({ "app": app.id, "version": number, "format": format, "out": out, "left_out": left_out });
    Outcome::new(true, &json, text)
}
