//! The access proof: with no model, try every verb on everything that a check left behind, as people with no right to it.
//!
//! A refused write gives no error, only zero rows, so each attempt is judged by the database before and after.

mod attempt;
mod buckets;
mod columns;
mod functions;
mod intruders;
mod race;
mod rules;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Mutex;

use axum::http::Method;
use serde::{Deserialize, Serialize};

use self::attempt::{Row, Rows};
pub(crate) use self::columns::names_a_user;
use self::intruders::Intruder;
pub(crate) use self::race::{Write, count_rows, undo_sql};
pub use self::rules::{AccessRule, Audience, Verb};
use crate::backend::Mode;
use crate::{Backend, Result, locked};

/// Rows of one table that are tried, each of another kind.
const MOST_SAMPLES: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hole {
    /// The table, view, function or bucket.
    pub records: String,
    pub verb: Verb,
    /// More people can do that than are meant to. Otherwise it is a hole whatever the Access table says.
    pub is_too_open: bool,
    pub message: String,
    /// The HTTP request that shows it.
    pub request: String,
}

/// Who was found able to do what with other people's records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    /// False if no check left a row in it, so that nothing could be tried.
    pub was_tried: bool,
    /// No stranger could sign up to try it.
    pub only_as_visitor: bool,
    /// No role of the API has any privilege on it, or no policy lets one through.
    pub is_sealed: bool,
    pub is_view: bool,
    /// Who may do each of [`Verb::ALL`], if there is an Access table.
    pub meant: Option<[String; 4]>,
    /// Only `anyone` and `signed_in` are found. A verb that is absent was refused to both.
    pub open_to: BTreeMap<Verb, Audience>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AccessReport {
    pub holes: Vec<Hole>,
    /// What could not be tried, each in a line.
    pub doubts: Vec<String>,
    pub records: BTreeMap<String, Observed>,
}

/// Gathers what the databases of all of a version's checks show.
pub struct AccessProof {
    /// With none, a stranger may read and create, and change only what has no owner and what the app's pages change.
    rules: Option<Vec<AccessRule>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    report: AccessReport,
    /// By table, the kinds of row that have been tried.
    sampled: BTreeMap<String, BTreeSet<String>>,
    /// Each hole by its records, verb and kind, so that it is told once.
    told: BTreeSet<(String, Verb, String)>,
    /// With no rules: holes that are none if the app's own pages send that write.
    unless_sent: Vec<Hole>,
    sent: BTreeSet<(String, Verb)>,
    functions: BTreeSet<String>,
}

/// One check's database, being tried.
struct Trial<'a> {
    proof: &'a AccessProof,
    backend: &'a Backend,
    /// What was there before any intruder.
    rows: Rows,
    users: Vec<String>,
    addresses: Vec<String>,
}

impl Hole {
    fn new(records: &str, verb: Verb, message: String, request: &impl Display) -> Self {
        Self { records: records.into(), verb, is_too_open: false, message, request: request.to_string() }
    }
}

impl AccessProof {
    pub fn new(rules: Option<Vec<AccessRule>>) -> Self {
        Self { rules, state: Mutex::default() }
    }

    /// Tries what a finished check has left in its database, which is of no use afterwards.
    pub async fn try_on(&self, backend: &Backend) -> Result<()> {
        let (schema, pool) = (backend.schema(), backend.database().pool());
        let rows = Rows::read(&mut *backend.begin(None, Mode::Read).await?, schema, true).await?;
        let accounts = sqlx::query_as::<_, (String, String)>(
            "select id::text, coalesce(email, id::text) from auth.users order by created_at",
        );
        let (users, addresses) = accounts.fetch_all(pool).await?.into_iter().unzip();
        let trial = Trial { proof: self, backend, rows, users, addresses };
        let (samples, buckets) = (trial.new_samples().await?, buckets::buckets(backend).await?);
        let is_new = |bucket: &&buckets::Bucket| {
            let mut state = locked(&self.state);
            let observed = state.report.records.entry(bucket.id.clone()).or_default();
            bucket.sample.is_some() && !std::mem::replace(&mut observed.was_tried, true)
        };
        let buckets: Vec<_> = buckets.iter().filter(is_new).collect();
        if !samples.is_empty() || !buckets.is_empty() {
            let (intruders, closed) = intruders::intruders(backend, &trial.rows).await?;
            if closed.is_some() {
                let names = samples.iter().map(|(name, _)| *name).chain(buckets.iter().map(|bucket| &bucket.id));
                let records = &mut locked(&self.state).report.records;
                names.for_each(|name| records.entry(name.clone()).or_default().only_as_visitor = true);
            }
            let doubt =
                closed.map(|why| format!("No stranger could sign up, so only a visitor's access was tried: {why}"));
            self.add_doubt(doubt);
            for intruder in &intruders {
                trial.try_all(intruder, &samples).await?;
                for bucket in &buckets {
                    trial.try_bucket(intruder, bucket).await?;
                }
            }
        }
        for request in race::races(backend).await? {
            let name = request.path.trim_start_matches("rpc/");
            let message = format!(
                "Two people who send this to `{name}` at the same moment both get through, though the second would not a moment \
                 later. Keep the rule with a unique index, or lock the row that is counted with `for update`"
            );
            self.add_hole("race", Hole::new(name, Verb::Create, message, &request));
        }
        Ok(())
    }

    fn add_doubt(&self, doubt: Option<String>) {
        let doubts = &mut locked(&self.state).report.doubts;
        doubts.extend(doubt.filter(|doubt| !doubts.contains(doubt)).into_iter().collect::<Vec<_>>());
    }

    fn add_hole(&self, kind: &str, hole: Hole) {
        let mut state = locked(&self.state);
        if state.told.insert((hole.records.clone(), hole.verb, kind.into())) {
            state.report.holes.push(hole);
        }
    }

    fn rule(&self, records: &str) -> Option<&AccessRule> {
        self.rules.as_ref()?.iter().find(|rule| rule.names(records))
    }

    pub fn report(&self) -> AccessReport {
        let state = locked(&self.state);
        let mut report = state.report.clone();
        let unsent = state.unless_sent.iter().filter(|hole| !state.sent.contains(&(hole.records.clone(), hole.verb)));
        report.holes.extend(unsent.cloned());
        report.holes.sort_by(|one, other| (&one.records, &one.message).cmp(&(&other.records, &other.message)));
        for (name, _) in report.records.iter().filter(|(_, observed)| !observed.was_tried && !observed.is_sealed) {
            report.doubts.push(format!("No check leaves a row in `{name}`, so who can reach it was not tried"));
        }
        let names = || report.records.keys().chain(&state.functions);
        // Until a database has been tried, no name is known.
        let rules = self.rules.iter().flatten().filter(|_| !report.records.is_empty());
        let unknown = |rule: &AccessRule| {
            let message = format!("The Access table names `{}`, which the app's database does not have", rule.records);
            Hole::new(&rule.records, Verb::Read, message, &format!("GET /rest/v1/{}", rule.records))
        };
        let unknown: Vec<_> = rules.filter(|rule| !names().any(|name| rule.names(name))).map(unknown).collect();
        report.holes.extend(unknown);
        self.add_meaning(&mut report.records, &state.functions);
        report
    }

    /// Gives each of `records` the Access table's words, and adds the functions and views that it names.
    fn add_meaning(&self, records: &mut BTreeMap<String, Observed>, functions: &BTreeSet<String>) {
        if self.rules.is_none() {
            return;
        }
        for name in functions.iter().filter(|name| self.rule(name).is_some()) {
            records.entry(name.clone()).or_default();
        }
        for (name, observed) in records {
            let unlisted = Verb::ALL.map(|verb| match verb {
                Verb::Read if observed.is_view => "whoever may read its tables".into(),
                _ => "nobody (not listed)".into(),
            });
            observed.meant = Some(self.rule(name).map_or(unlisted, |rule| rule.words.clone()));
        }
    }
}

impl Trial<'_> {
    fn tables(&self) -> impl Iterator<Item = &String> {
        self.backend.schema().tables()
    }

    /// The rows of a kind that no earlier check has left. A view that obeys its tables' policies needs none.
    async fn new_samples(&self) -> sqlx::Result<Vec<(&String, &Row)>> {
        let sealed = sqlx::query_scalar::<_, String>(
            "select relname::text from pg_class where relnamespace = 'public'::regnamespace and relkind in ('r', 'p', 'v', 'm')
             and (relrowsecurity and not exists (select from pg_policy where polrelid = pg_class.oid)
               or not exists (select from unnest('{anon, authenticated}'::text[]) role
                 where has_any_column_privilege(role, oid, 'select, insert, update') or has_table_privilege(role, oid, 'delete')))",
        );
        let (sealed, writes) = (sealed.fetch_all(self.backend.database().pool()).await?, self.backend.writes());
        let (schema, mut state, mut samples) = (self.backend.schema(), locked(&self.proof.state), Vec::new());
        state.functions.extend(schema.functions.iter().map(|function| function.name.clone()));
        for Write { request, .. } in writes {
            let verb = if request.method == Method::DELETE { Verb::Delete } else { Verb::Change };
            state.sent.extend(
                (request.method != Method::POST || request.preference("resolution").is_some())
                    .then_some((request.path, verb)),
            );
        }
        for (name, relation) in &schema.relations {
            if relation.is_view && !relation.skips_policies {
                state.functions.insert(name.clone());
                continue;
            }
            let observed = state.report.records.entry(name.clone()).or_default();
            observed.was_tried |= !self.rows.of(name).is_empty();
            (observed.is_sealed, observed.is_view) = (sealed.contains(name), relation.is_view);
            let kinds = state.sampled.entry(name.clone()).or_default();
            let is_new = |row: &&Row| kinds.len() < MOST_SAMPLES && kinds.insert(self.kind_of(name, row));
            samples.extend(self.rows.of(name).iter().filter(is_new).map(|row| (name, row)));
        }
        Ok(samples)
    }

    async fn try_all(&self, intruder: &Intruder, samples: &[(&String, &Row)]) -> sqlx::Result<()> {
        let schema = self.backend.schema();
        for group in samples.chunk_by(|one, other| one.0 == other.0) {
            let (table, relation) = (group[0].0, &schema.relations[group[0].0]);
            let what = match &relation.sources[..] {
                [] => format!("rows of `{table}`"),
                sources => format!("rows of `{}` through the view `{table}`", sources.join("`, `")),
            };
            let found =
                |verb, request: Option<_>| request.inspect(|request| self.found(intruder, table, verb, &what, request));
            found(Verb::Read, self.try_reading(intruder, table).await?);
            for (_, row) in group {
                found(Verb::Change, self.try_changing(intruder, table, row).await?);
                found(Verb::Delete, self.try_deleting(intruder, table, row).await?);
                if !relation.is_view {
                    found(Verb::Create, self.try_creating(intruder, table, row).await?);
                    self.try_as_an_owner(intruder, table, row).await?;
                }
            }
        }
        for function in schema.functions.iter().filter(|function| function.is_security_definer) {
            self.try_calling(intruder, function).await?;
        }
        Ok(())
    }

    /// Who is meant to be able to. What the Access table does not list is closed.
    fn audience(&self, records: &str, verb: Verb) -> Audience {
        let schema = self.backend.schema();
        let relation = schema.relations.get(records);
        match (self.proof.rule(records), &self.proof.rules) {
            (Some(rule), _) => rule.audience(verb),
            (None, Some(_)) => match relation.filter(|view| verb == Verb::Read && view.is_view) {
                Some(view) => {
                    view.sources.iter().map(|source| self.audience(source, verb)).max().unwrap_or(Audience::Anyone)
                }
                None => Audience::Nobody,
            },
            (None, None)
                if verb == Verb::Read
                    || verb == Verb::Create && !schema.functions.iter().any(|it| it.name == records) =>
            {
                Audience::Anyone
            }
            (None, None) => Audience::Some,
        }
    }

    fn allows(&self, intruder: &Intruder, records: &str, verb: Verb) -> bool {
        self.audience(records, verb) <= intruder.audience()
    }

    /// The intruder could do `verb` to `what`. That is a hole unless it is meant.
    fn found(&self, intruder: &Intruder, records: &str, verb: Verb, what: &str, request: &impl Display) {
        let schema = self.backend.schema();
        {
            let mut state = locked(&self.proof.state);
            let open_to = state
                .report
                .records
                .entry(records.into())
                .or_default()
                .open_to
                .entry(verb)
                .or_insert(intruder.audience());
            *open_to = intruder.audience().min(*open_to);
        }
        let rule = self.proof.rule(records);
        // Where "its owner" may create a row that hangs on nobody else's, a stranger owns the one that they make.
        let refers_to_others = schema.foreign_keys.iter().any(|key| {
            key.table == records
                && columns::owner(schema, &key.target).is_some()
                && !columns::describes_a_person(schema, &key.target)
        });
        let has_owner = columns::owner(schema, records).is_some() || !schema.relations.contains_key(records);
        let is_their_own = verb == Verb::Create
            && intruder.audience() == Audience::SignedIn
            && has_owner
            && !refers_to_others
            && rule.is_some_and(|rule| rule.words(verb).to_lowercase().contains("its owner"));
        if is_their_own || self.allows(intruder, records, verb) {
            return;
        }
        let meant = match (rule, &self.proof.rules) {
            (Some(rule), _) => format!("the Access table says: {}", rule.words(verb)),
            (None, Some(_)) => "the Access table does not list that, so it is closed".into(),
            (None, None) => "no page of the app lets them".into(),
        };
        let message = format!("{} can {verb} {what}, but {meant}", intruder.name);
        let hole = Hole { is_too_open: true, ..Hole::new(records, verb, message, request) };
        if self.proof.rules.is_some() || has_owner {
            return self.proof.add_hole("", hole);
        }
        let mut state = locked(&self.proof.state);
        if state.told.insert((records.into(), verb, String::new())) {
            state.unless_sent.push(hole);
        }
    }

    /// A hole whatever the Access table says. `what` completes "A visitor can".
    fn report(&self, intruder: &Intruder, records: &str, verb: Verb, what: &str, request: &impl Display) {
        let message = format!("{} can {what}", intruder.name);
        self.proof.add_hole(what, Hole::new(records, verb, message, request));
    }
}
