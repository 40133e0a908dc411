//! `vibeproof doctor`: tries each thing that a run needs, and says how to fix what fails. It pays for nothing.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::Path;

use futures::future::join_all;
use serde::Serialize;
use serde_json::json;
use vibeproof_backend::Cluster;
use vibeproof_browser::AppUnderTest;
use vibeproof_compile::BuildOptions;
use vibeproof_engine::Settings;
use vibeproof_host::Preview;
use vibeproof_model::{Models, Role};
use vibeproof_source::Files;
use vibeproof_store::Location;

use crate::context::Context;
use crate::outcome::{BAD, CAUTION, FAINT, Failure, GOOD, Outcome};
use crate::watch::printable;

const TRIAL_APP: &str = "export default function App() { return <h1 className=\"p-4\">Ready</h1>; }";
const TRIAL_STEPS: &str = "- see: Ready";

#[derive(clap::Args)]
pub struct Args {
    /// Check this model in place of the configured ones
    #[arg(long, value_name = "REF")]
    model: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    /// Runs go on without it.
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Health,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

impl Check {
    fn of(name: &str, result: Result<String, Failure>, remedy: impl Display) -> Self {
        let (status, detail, remedy) = match result {
            Ok(detail) => (Health::Ok, detail, None),
            Err(failure) => (Health::Failed, failure.message, Some(remedy.to_string())),
        };
        Self { name: name.into(), status, detail, remedy }
    }

    fn optional(self) -> Self {
        Self { status: if self.status == Health::Failed { Health::Warning } else { self.status }, ..self }
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let checks = match context.settings().and_then(|settings| Ok((settings, settings.models()?))) {
        Ok((settings, models)) => {
            let models = models.with_model(args.model.as_deref().unwrap_or("auto")).map_err(Failure::usage)?;
            let (tools, data, postgres, models) =
                tokio::join!(tools(context), data(context, settings), postgres(), chains(&models));
            [config(settings)].into_iter().chain(data).chain(tools).chain([postgres]).chain(models).collect()
        }
        Err(failure) => vec![Check::of("config", Err(failure), "Correct that, and run doctor again for the rest.")],
    };

    let mut text = String::new();
    for Check { name, status, detail, remedy } in &checks {
        let (style, word) = match status {
            Health::Ok => (GOOD, "ok"),
            Health::Warning => (CAUTION, "warning"),
            Health::Failed => (BAD, "failed"),
        };
        let _ = writeln!(
            text,
            "{style}{word:8}{style:#}{name:10}{}",
            printable(detail).replace('\n', &format!("\n{:18}", ""))
        );
        remedy.iter().for_each(|remedy| text += &format!("{:18}{FAINT}{remedy}{FAINT:#}\n", ""));
    }
    let failed: Vec<_> =
        checks.iter().filter(|check| check.status == Health::Failed).map(|check| &*check.name).collect();
    let report = json!({ "ok": failed.is_empty(), "checks": checks });
    if failed.is_empty() {
        return Outcome::new(true, &report, text);
    }
    anstream::eprint!("{text}");
    let mut names = failed;
    names.dedup();
    Err(Failure::ours(format!("Vibeproof is not ready; mend: {}", names.join(", "))).with_fields(report))
}

fn config(settings: &Settings) -> Check {
    let (file, caps) = (settings.home.join("config.toml"), settings.config.caps);
    let source = if file.exists() { file.display().to_string() } else { format!("defaults (no {})", file.display()) };
    Check::of("config", Ok(format!("{source}; caps ${} a run and ${} a day", caps.run_usd, caps.day_usd)), "")
}

async fn data(context: &Context, settings: &Settings) -> Vec<Check> {
    let opened = async {
        let engine = context.engine().await?;
        writable(&settings.home)?;
        engine.store().ping().await.map_err(Failure::ours)?;
        Ok(match settings.database()? {
            Location::Sqlite(path) => format!("SQLite, {}", path.display()),
            Location::Postgres(_) => "Postgres".into(),
        })
    };
    let remedy = match settings.variable("VIBEPROOF_DATABASE_URL") {
        Some(_) => "Check VIBEPROOF_DATABASE_URL, and that the server is running and lets this user create tables.",
        None => {
            "Give the data folder room and write access, or set VIBEPROOF_HOME to another. Move a damaged database aside."
        }
    };
    let mut checks = vec![Check::of("database", opened.await, remedy)];
    if let (Some(url), Health::Ok) = (&settings.config.remote, checks[0].status) {
        let reached = async { Ok(context.engine().await?.check_remote().await.map(|()| url.to_string())?) };
        let remedy = "Check its URL and VIBEPROOF_REMOTE_SECRET. Until then, runs are done here.";
        checks.push(Check::of("remote", reached.await, remedy).optional());
    }
    if let Some(mailer) = context.engine().await.ok().and_then(|engine| engine.mailer()) {
        let reached =
            mailer.check().await.map(|()| "the SMTP server takes the login".to_owned()).map_err(Failure::ours);
        checks.push(Check::of(
            "mail",
            reached,
            "Check VIBEPROOF_SMTP_URL. Until then, the mail of published apps waits.",
        ));
    }
    checks
}

/// The cache, the build and the browser, tried on a real app.
async fn tools(context: &Context) -> Vec<Check> {
    let cache = context.packages().and_then(|packages| writable(packages.cache().root()));
    let cache = Check::of("cache", cache, "Give that folder room and write access, or set XDG_CACHE_HOME to another.");

    let mut preview = None;
    let built = async {
        let files = Files::from_texts([("App.tsx", TRIAL_APP)]).map_err(Failure::ours)?;
        let build = context.compiler()?.build(files, &BuildOptions::default()).await.map_err(Failure::ours)?;
        let faults = || Failure::ours(build.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
        preview = Some(Preview::start(build.site.clone().ok_or_else(faults)?).await.map_err(Failure::ours)?);
        let packages: Vec<_> = build.packages.iter().map(|(name, version)| format!("{name} {version}")).collect();
        Ok(format!("built a trial app with {}", packages.join(", ")))
    };
    let remedy = "Packages are fetched on first use, so check the network and `registry` in ~/.npmrc. \
                  If the cache is damaged, delete its folder.";
    let built = Check::of("build", built.await, remedy);

    let browsed = async {
        let browser = context.browser()?;
        let version = browser.version().await.map_err(Failure::ours)?;
        let Some(preview) = &preview else { return Ok(version) };
        let subject = AppUnderTest::generated(preview.url.parse().map_err(Failure::ours)?);
        let mut page = browser.page(&subject).await.map_err(Failure::ours)?;
        for step in vibeproof_spec::parse_steps(TRIAL_STEPS).map_err(Failure::ours)? {
            page.run(&step)
                .await
                .map_err(|error| Failure::ours(format!("{version} did not show the trial app: {error}")))?;
        }
        Ok(format!("{version} showed the trial app"))
    };
    let remedy = "On Debian: `sudo apt install chromium-headless-shell`. Elsewhere, install Chrome or Chromium.";
    vec![cache, built, Check::of("browser", browsed.await, remedy)]
}

async fn postgres() -> Check {
    let started = Cluster::temporary().await.map(|_| "a trial server started".into()).map_err(Failure::ours);
    let remedy = "Only apps with a back end need it. On Debian: `sudo apt install postgresql`.";
    Check::of("postgres", started, remedy).optional()
}

/// A model that fails is only a warning while each of its roles has another that works.
async fn chains(models: &Models) -> Vec<Check> {
    let mut references = Role::ALL.into_iter().flat_map(|role| models.chain(role)).collect::<Vec<_>>();
    let mut seen = std::collections::BTreeSet::new();
    references.retain(|reference| seen.insert(reference.clone()));
    let results = join_all(references.iter().map(|reference| models.check(reference))).await;
    let works: BTreeMap<_, _> = references.iter().zip(results.iter().map(Result::is_ok)).collect();

    let check = |(reference, result): (&String, Result<String, _>)| {
        let roles: Vec<_> = Role::ALL.into_iter().filter(|role| models.chain(*role).contains(reference)).collect();
        let name = format!("{reference} ({})", roles.iter().map(|role| role.name()).collect::<Vec<_>>().join(", "));
        let result =
            result.map(|facts| format!("{name}: {facts}")).map_err(|error| Failure::ours(format!("{name}: {error}")));
        let check = Check::of("model", result, "Mend that, or name other models under [models] in the config.");
        let covered = roles.iter().all(|role| models.chain(*role).iter().any(|other| works[other]));
        if covered { check.optional() } else { check }
    };
    let unused = |hint: &str| Check { name: "key".into(), status: Health::Warning, detail: hint.into(), remedy: None };
    references.iter().zip(results).map(check).chain(models.key_hints().map(unused)).collect()
}

fn writable(folder: &Path) -> Result<String, Failure> {
    fs_err::create_dir_all(folder).map_err(Failure::ours)?;
    let file = tempfile::NamedTempFile::new_in(folder).map_err(Failure::ours)?;
    fs_err::write(file.path(), [0; 4096]).map_err(Failure::ours)?;
    Ok(folder.display().to_string())
}
