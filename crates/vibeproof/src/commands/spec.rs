//! `vibeproof spec`: writes a spec to start from, or shows how one is read.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use vibeproof_spec::{Scenario, Spec};

use super::check::read_spec;
use crate::outcome::{CAUTION, FAINT, Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a template; a file that exists is left alone
    Init {
        #[arg(default_value = "spec.md")]
        file: PathBuf,
    },
    /// Show the requirements and scenarios that are read from a spec; exits with 1 if a part is not read
    Show {
        #[arg(default_value = "spec.md")]
        file: PathBuf,
    },
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    match args.action {
        Action::Init { file } => init(&file),
        Action::Show { file } => show(&read_spec(&file)?),
    }
}

fn init(file: &Path) -> Result<Outcome, Failure> {
    let name = file.display();
    file.parent().map_or(Ok(()), fs_err::create_dir_all).map_err(Failure::usage)?;
    let mut created = fs_err::File::create_new(file).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::usage(format!("{name} already exists; name another file")),
        _ => Failure::usage(error),
    })?;
    created.write_all(vibeproof_spec::TEMPLATE.as_bytes()).map_err(Failure::ours)?;
    let text = format!("Wrote {name}. Edit it, then run: vibeproof check --spec {name} --url http://localhost:5173");
    Outcome::new(true, &json!({ "path": file }), text)
}

fn show(spec: &Spec) -> Result<Outcome, Failure> {
    let Spec { title, goal, requirements, out_of_scope, setup, scenarios, weights, access, unread, .. } = spec;
    let access_line = |vibeproof_spec::AccessRow { records, read, create, change, delete }: &_| {
        format!("{records}  read: {read}; create: {create}; change: {change}; delete: {delete}")
    };
    let sections: [(&str, Vec<String>); 9] = [
        ("Title", vec![title.clone()]),
        ("Goal", vec![goal.clone()]),
        ("Requirements", requirements.iter().map(|each| format!("{}  {}", each.id, each.text)).collect()),
        ("Access", access.iter().flatten().map(access_line).collect()),
        ("Out of scope", out_of_scope.clone()),
        ("Setup", setup.iter().map(ToString::to_string).collect()),
        ("Scenarios", scenarios.iter().flat_map(scenario_lines).collect()),
        ("Weights", weights.iter().map(|(name, weight)| format!("{name}: {weight}")).collect()),
        ("Not read", unread.iter().map(|part| format!("{CAUTION}{part}{CAUTION:#}")).collect()),
    ];
    let mut text = String::new();
    for (heading, lines) in sections.iter().filter(|(_, lines)| lines.iter().any(|line| !line.is_empty())) {
        text += &format!("{heading}\n  {}\n", lines.join("\n  "));
    }
    let json = json!({
        "title": title, "goal": goal, "requirements": requirements, "out_of_scope": out_of_scope,
        "setup": setup, "scenarios": scenarios, "weights": weights, "access": access, "unread": unread,
    });
    Outcome::new(unread.is_empty(), &json, text)
}

fn scenario_lines(scenario: &Scenario) -> Vec<String> {
    let covers = if scenario.covers.is_empty() { "nothing".to_owned() } else { scenario.covers.join(", ") };
    let no_steps = if scenario.steps.is_empty() { "; no steps" } else { "" };
    let title = format!("{}  {FAINT}covers {covers}{no_steps}{FAINT:#}", scenario.title);
    std::iter::once(title).chain(scenario.steps.iter().map(|step| format!("  - {step}"))).collect()
}
