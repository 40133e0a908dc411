//! `vibeproof publish`, `rollback` and `unpublish`.

use std::io::IsTerminal;
use std::path::PathBuf;

use vibeproof_engine::publishing::{OwnerAccount, PublishOrder, Published, Target};
use vibeproof_server::Addresses;

use crate::context::Context;
use crate::outcome::{BAD, FAINT, Failure, GOOD, Outcome};
use crate::watch::printable;

const PASSWORD: &str = "VIBEPROOF_OWNER_PASSWORD";

#[derive(clap::Args)]
pub struct PublishedApp {
    /// The app's path or id
    app: String,
    /// server (this data folder's), remote (VIBEPROOF_REMOTE_URL) or netlify (with hosted Supabase)
    #[arg(long, default_value = "server", value_name = "WHERE")]
    to: Target,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: PublishedApp,
    /// The version to publish [default: the one that the app shows]
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    /// A host name of your own, which points to the server; "" removes it
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// The first time with a back end: your account in the app. Its password is asked for, or is VIBEPROOF_OWNER_PASSWORD
    #[arg(long, value_name = "EMAIL")]
    owner: Option<String>,
    /// Your name in the app [default: the start of the address]
    #[arg(long, value_name = "NAME", requires = "owner")]
    owner_name: Option<String>,
    /// The first time: take along what people entered in the preview
    #[arg(long)]
    with_preview_data: bool,
    /// The first time: start from this backup
    #[arg(long, value_name = "FILE", conflicts_with = "with_preview_data")]
    from_backup: Option<PathBuf>,
    /// Publish a version that is not verified
    #[arg(long)]
    insist: bool,
    /// Run migrations that lose live data
    #[arg(long)]
    allow_loss: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let Args { target, version, domain, owner, owner_name, with_preview_data, from_backup: backup, insist, allow_loss } =
        args;
    let account = |email| {
        password(context).map(|password| OwnerAccount { email, password, name: owner_name.unwrap_or_default() })
    };
    let owner = owner.map(account).transpose()?;
    let order = PublishOrder { to: target.to, version, domain, owner, with_preview_data, backup, insist, allow_loss };
    outcome(context.engine().await?.publisher().publish(&target.app, order).await?, context)
}

pub async fn roll_back(PublishedApp { app, to }: PublishedApp, context: &Context) -> Result<Outcome, Failure> {
    outcome(context.engine().await?.publisher().roll_back(&app, to).await?, context)
}

pub async fn unpublish(PublishedApp { app, to }: PublishedApp, context: &Context) -> Result<Outcome, Failure> {
    outcome(context.engine().await?.publisher().unpublish(&app, to).await?, context)
}

fn password(context: &Context) -> Result<String, Failure> {
    if let Some(password) = context.settings()?.variable(PASSWORD) {
        return Ok(password.into());
    } else if !std::io::stdin().is_terminal() {
        return Err(Failure::usage(format!("put the owner's password in {PASSWORD}")));
    }
    let ask = |prompt| rpassword::prompt_password(prompt).map_err(Failure::ours);
    let password = ask("A password for your account in the app: ")?;
    if ask("The same again: ")? == password { Ok(password) } else { Err(Failure::usage("the two passwords differ")) }
}

fn outcome(mut published: Published, context: &Context) -> Result<Outcome, Failure> {
    if published.url.is_empty() {
        let config = context.server_config()?;
        published.url = Addresses::new(&config, config.port)
            .map_err(Failure::usage)?
            .published(&published.app, published.domain.as_deref());
        let only_here = "It is served while `vibeproof serve` runs, and only on this machine until public_url and apps_domain are set";
        published
            .notices
            .extend((config.public_url.is_none() && published.version.is_some()).then(|| only_here.into()));
    }
    let mut text = match published.version {
        Some(number) => format!("{GOOD}published{GOOD:#} version {number} at {}", printable(&published.url)),
        None => format!("{GOOD}unpublished{GOOD:#} {}; its data is kept", printable(&published.url)),
    };
    text.extend(published.notices.iter().map(|notice| format!("\n{FAINT}{}{FAINT:#}", printable(notice))));
    text.extend(
        published.failures.iter().map(|failure| format!("\n{BAD}at that address{BAD:#} {}", printable(failure))),
    );
    Outcome::new(published.failures.is_empty(), &published, text)
}
