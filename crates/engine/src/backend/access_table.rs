//! Puts what the access proof observed beside what the spec means, in an owner's words.

use std::collections::BTreeSet;

use vibeproof_backend::{AccessReport, Audience, Hole, Observed, Verb};
use vibeproof_runner::{AccessHole, AccessStatus, RecordsAccess, VerbAccess};

/// Records with a hole come first, then those that were not tried.
pub fn access_table(report: &AccessReport) -> Vec<RecordsAccess> {
    let names: BTreeSet<_> = report.records.keys().chain(report.holes.iter().map(|hole| &hole.records)).collect();
    let row = |name: &String| {
        let holes: Vec<_> = report.holes.iter().filter(|hole| hole.records == *name).collect();
        let observed = report.records.get(name);
        let verbs = observed.into_iter().flat_map(|it| Verb::ALL.map(|verb| verb_access(it, verb, &holes)));
        let status = match observed {
            _ if !holes.is_empty() => AccessStatus::Hole,
            Some(it) if it.is_sealed || it.was_tried && !it.only_as_visitor => AccessStatus::Held,
            _ => AccessStatus::NotTried,
        };
        let hole = |hole: &&Hole| AccessHole { message: hole.message.clone(), request: hole.request.clone() };
        RecordsAccess { records: name.clone(), status, verbs: verbs.collect(), holes: holes.iter().map(hole).collect() }
    };
    let mut rows: Vec<_> = names.into_iter().map(row).collect();
    rows.sort_by_key(|row| row.status);
    rows
}

fn verb_access(observed: &Observed, verb: Verb, holes: &[&Hole]) -> VerbAccess {
    let holes: Vec<_> = holes.iter().filter(|hole| hole.verb == verb).collect();
    let is_too_open = holes.iter().any(|hole| hole.is_too_open);
    let (status, found) = match observed.open_to.get(&verb) {
        Some(Audience::Anyone) if is_too_open => (AccessStatus::Hole, "even a visitor could"),
        Some(_) if is_too_open => (AccessStatus::Hole, "a stranger who signed up could"),
        _ if !holes.is_empty() => (AccessStatus::Hole, "it can be abused, as shown below"),
        Some(Audience::Anyone) => (AccessStatus::Held, "a visitor could"),
        Some(_) => (AccessStatus::Held, "a signed-in person could, a visitor could not"),
        None if observed.is_sealed => (AccessStatus::Held, "closed to every direct request"),
        None if !observed.was_tried || observed.is_view && verb == Verb::Create => {
            (AccessStatus::NotTried, "not tried")
        }
        None if observed.only_as_visitor => (AccessStatus::NotTried, "a visitor could not; no stranger was tried"),
        None => (AccessStatus::Held, "no visitor or stranger could"),
    };
    let meant = observed.meant.as_ref().map(|words| words[verb as usize].clone());
    VerbAccess { verb: verb.to_string(), meant, found: found.into(), status }
}

#[test]
fn what_was_not_tried_is_never_said_to_hold() {
    use AccessStatus::{Held, NotTried};
    let tried =
        Observed { was_tried: true, open_to: [(Verb::Create, Audience::SignedIn)].into(), ..Default::default() };
    let records = [
        ("empty", Observed::default()),
        ("forged", tried.clone()),
        ("invited", Observed { was_tried: true, only_as_visitor: true, ..Default::default() }),
        ("sealed", Observed { is_sealed: true, ..Default::default() }),
        ("sound", tried),
    ];
    let hole = |records: &str| Hole {
        records: records.into(),
        verb: Verb::Create,
        is_too_open: false,
        message: String::new(),
        request: String::new(),
    };
    let (records, holes) = (records.map(|(name, it)| (name.into(), it)).into(), vec![hole("forged"), hole("sell")]);
    let table = access_table(&AccessReport { holes, doubts: Vec::new(), records });
    let statuses = |row: &RecordsAccess| row.verbs.iter().map(|verb| verb.status).collect::<Vec<_>>();
    assert_eq!(
        table.iter().map(|row| (row.records.as_str(), row.status, statuses(row))).collect::<Vec<_>>(),
        [
            ("forged", AccessStatus::Hole, vec![Held, AccessStatus::Hole, Held, Held]),
            ("sell", AccessStatus::Hole, vec![]),
            ("empty", NotTried, vec![NotTried; 4]),
            ("invited", NotTried, vec![NotTried; 4]),
            ("sealed", Held, vec![Held; 4]),
            ("sound", Held, vec![Held; 4]),
        ]
    );
}
