//! `vibeproof notes`: look at what the memory has learnt, and overrule it.

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use vibeproof_engine::Engine;
use vibeproof_memory::{Evidence, Lesson, ManualStatus, Note, Scope, Status, export, import};

use crate::context::Context;
use crate::outcome::{CAUTION, FAINT, Failure, GOOD, Outcome};

/// Several times the size of 100,000 notes.
const MAX_FILE_BYTES: usize = 128 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the notes in use (the default)
    List {
        /// Include deprecated and retired notes
        #[arg(long)]
        all: bool,
    },
    /// Show a note with its evidence, and the fault and fix behind it
    Show { id: String },
    /// Write a note. With no --skill, --library or --word it applies to every request
    Add {
        /// The situation, such as "showing money"
        trigger: String,
        /// What to do in it
        lesson: String,
        /// Only for requests that match this skill; may be repeated
        #[arg(long, value_name = "NAME")]
        skill: Vec<String>,
        /// Only for requests whose skills teach this package; may be repeated
        #[arg(long, value_name = "PACKAGE")]
        library: Vec<String>,
        /// Only for requests with this word; may be repeated
        #[arg(long)]
        word: Vec<String>,
        /// Always use it, without a trial
        #[arg(long)]
        pin: bool,
    },
    /// Always use a note where it applies, whatever the evidence
    Pin { id: String },
    /// Stop using a note
    Retire { id: String },
    /// Undo a pin or a retirement, so that the evidence decides again
    Release { id: String },
    /// Write the notes in use as JSON, without the apps' faults and fixes
    Export {
        /// A file that does not exist yet. Without it, stdout
        file: Option<PathBuf>,
    },
    /// Add the notes of an exported file, as candidates
    Import { file: PathBuf },
}

pub async fn run(args: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let notes = engine.notes().all().await?;
    match args.action.unwrap_or(Action::List { all: false }) {
        Action::List { all } => list(&notes, all),
        Action::Show { id } => show(find(&notes, &id)?),
        Action::Add { trigger, lesson, skill, library, word, pin } => {
            let lesson =
                Lesson::new(&trigger, &lesson).map_err(|why| Failure::usage(format!("the note is refused: {why}")))?;
            let scope = Scope {
                skills: skill.into_iter().collect(),
                libraries: library.into_iter().collect(),
                words: word.into_iter().collect(),
            };
            add(engine, Note { hold: pin.then_some(ManualStatus::Pinned), ..Note::written(lesson, scope) }).await
        }
        Action::Pin { id } => hold(engine, find(&notes, &id)?, Some(ManualStatus::Pinned)).await,
        Action::Retire { id } => {
            hold(engine, find(&notes, &id)?, Some(ManualStatus::Retired { reason: "a person retired it".into() })).await
        }
        Action::Release { id } => hold(engine, find(&notes, &id)?, None).await,
        Action::Export { file } => write_out(&notes, file.as_deref()),
        Action::Import { file } => read_in(engine, &notes, &file).await,
    }
}

/// The note whose id starts with `id`.
fn find<'a>(notes: &'a [Note], id: &str) -> Result<&'a Note, Failure> {
    let mut found = notes.iter().filter(|note| !id.is_empty() && note.id.starts_with(id));
    match (found.next(), found.next()) {
        (Some(note), None) => Ok(note),
        (None, _) => {
            Err(Failure::usage(format!("there is no note {id:?}; `vibeproof notes list --all` shows the ids")))
        }
        _ => Err(Failure::usage(format!("several notes have an id that starts with {id:?}; give more of it"))),
    }
}

fn list(notes: &[Note], all: bool) -> Result<Outcome, Failure> {
    let mut shown: Vec<_> = notes.iter().filter(|note| all || note.status().is_live()).collect();
    shown.sort_by_cached_key(|note| (note.status(), Reverse(note.seen)));
    let mut lines: Vec<_> = shown.iter().map(|note| line(note)).collect();
    match notes.len() - shown.len() {
        0 => {}
        hidden => lines.push(format!("{FAINT}{hidden} deprecated or retired; add --all to see them{FAINT:#}")),
    }
    Outcome::new(true, &json!({ "notes": shown.into_iter().map(as_json).collect::<Vec<_>>() }), lines.join("\n"))
}

fn show(note: &Note) -> Result<Outcome, Failure> {
    let mut text = line(note) + "\n\n";
    let mut field = |name: &str, value: &str| {
        _ = writeln!(text, "{FAINT}{name:<11}{FAINT:#}{}", printable(value).replace('\n', "\n           "))
    };
    field("applies to", &scope(&note.scope));
    if note.starter {
        field("source", "a starter note, from faults seen in real generations");
    }
    if let Some(ManualStatus::Retired { reason }) = &note.hold {
        field("retired", reason);
    }
    if let Some(library) = &note.library {
        field("library", &format!("{} {}", library.name, library.version));
    }
    if let Some(signature) = &note.signature {
        field("signature", &format!("{signature} (runs that had it: {})", note.seen));
    }
    for (model, evidence) in &note.evidence {
        field("evidence", &format!("{model}: {}", summary(evidence)));
    }
    if let Some(origin) = &note.origin {
        field("run", &origin.run);
        field("fault", &origin.fault);
        field("fix", origin.fix.as_deref().unwrap_or("none was found"));
    }
    Outcome::new(true, &as_json(note), text)
}

async fn add(engine: &Engine, note: Note) -> Result<Outcome, Failure> {
    let known: Vec<_> = engine.skills().iter().map(|skill| skill.name.as_str()).collect();
    if let Some(unknown) = note.scope.skills.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(Failure::usage(format!("there is no skill {unknown:?}; the skills are {}", known.join(", "))));
    }
    let is_taught = |name: &String| engine.skills().iter().any(|skill| skill.packages.contains(name));
    if let Some(unknown) = note.scope.libraries.iter().find(|name| !is_taught(name)) {
        return Err(Failure::usage(format!(
            "no skill teaches {unknown:?}, so no request would match; use --word, or no scope"
        )));
    }
    if !engine.notes().add(&note).await? {
        return Err(Failure::usage(format!("note {} has those words already", note.id)));
    }
    Outcome::new(true, &as_json(&note), line(&note))
}

async fn hold(engine: &Engine, note: &Note, hold: Option<ManualStatus>) -> Result<Outcome, Failure> {
    let note = engine.notes().change(&note.id, |note| note.hold = hold).await?;
    Outcome::new(true, &as_json(&note), line(&note))
}

fn write_out(notes: &[Note], file: Option<&Path>) -> Result<Outcome, Failure> {
    let text = export(notes);
    let Some(file) = file else {
        return Outcome::new(true, &serde_json::from_str::<Value>(&text).map_err(Failure::ours)?, text);
    };
    let mut created = fs_err::File::create_new(file).map_err(Failure::usage)?;
    std::io::Write::write_all(&mut created, text.as_bytes()).map_err(Failure::ours)?;
    let count = notes.iter().filter(|note| note.status().is_live() && !note.starter).count();
    Outcome::new(true, &json!({ "exported": count, "file": file }), format!("exported {count} to {}", file.display()))
}

async fn read_in(engine: &Engine, notes: &[Note], file: &Path) -> Result<Outcome, Failure> {
    let text = vibeproof_disk::read_text(file, MAX_FILE_BYTES)?;
    let found = import(&text, notes).map_err(|error| Failure::usage(format!("{}: {error}", file.display())))?;
    engine.notes().add_all(&found.added).await?;
    let refused: Vec<_> = found.refused.iter().map(|(place, why)| format!("note {place}: {why}")).collect();
    let mut lines: Vec<_> = refused.iter().map(|refusal| format!("{CAUTION}refused{CAUTION:#} {refusal}")).collect();
    lines.push(format!("{} added, {} already known, {} refused", found.added.len(), found.merged, refused.len()));
    Outcome::new(
        true,
        &json!({ "added": found.added.len(), "merged": found.merged, "refused": refused }),
        lines.join("\n"),
    )
}

/// The stored note, with what follows from its evidence.
fn as_json(note: &Note) -> Value {
    let mut value = json!(note);
    value["status"] = json!(note.status());
    for (model, evidence) in &note.evidence {
        value["evidence"][model] = json!({
            "status": note.status_with(model),
            "helps": evidence.helps,
            "fails": evidence.fails,
            "confidence": evidence.confidence(),
            "effect": evidence.effect(),
            "applied": evidence.applied(),
            "withheld": evidence.withheld(),
        });
    }
    value
}

fn line(note: &Note) -> String {
    let status = note.status();
    let style = match status {
        Status::Pinned | Status::Active => GOOD,
        Status::Candidate => CAUTION,
        Status::Deprecated | Status::Retired => FAINT,
    };
    format!("{FAINT}{}{FAINT:#}  {style}{status:<10}{style:#}  {}", note.id, note.text())
}

fn scope(scope: &Scope) -> String {
    let kinds = [("skill", &scope.skills), ("library", &scope.libraries), ("word", &scope.words)];
    let topics: Vec<_> =
        kinds.iter().flat_map(|(kind, names)| names.iter().map(move |name| format!("{kind} {name}"))).collect();
    if topics.is_empty() { "every request".into() } else { topics.join(", ") }
}

fn summary(evidence: &Evidence) -> String {
    let (with, without, effect) = (evidence.applied(), evidence.withheld(), evidence.effect());
    let objection = evidence.objection().map(|why| format!(", since {why}")).unwrap_or_default();
    let mut text = format!(
        "{}{objection}\nhelps {}, fails {}, confidence {:.2}",
        evidence.status(),
        evidence.helps,
        evidence.fails,
        evidence.confidence()
    );
    let _ = write!(
        text,
        "\nfault in {} of {} runs with it, and {} of {} without",
        with.faults, with.runs, without.faults, without.runs
    );
    if evidence.helps + evidence.fails > 0 {
        let _ = write!(
            text,
            "\nmultiplies its fault by {:.2} (90% interval {:.2} to {:.2})",
            effect.ratio, effect.low, effect.high
        );
    }
    text
}

/// A fault quotes untrusted code, whose control characters must not reach the terminal.
fn printable(text: &str) -> String {
    text.trim_end().replace(|c: char| c.is_control() && c != '\n', " ")
}
