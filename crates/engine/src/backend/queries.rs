//! Finds the supabase-js calls that cannot work on a schema. What the source does not spell out is left alone.

use vibeproof_backend::{MissingName, RestError, RestRequest, Schema};
use vibeproof_source::{
    Diagnostic, DiagnosticKind, Files, IGNORED_LIST, Literal, MethodCall, Service, Spelled, SupabaseCall, limits,
    nearest, supabase_calls,
};
use vibeproof_spec::{Finding, FindingKind, Severity};

/// Methods whose first argument is a column.
const FILTERS: &str = "eq neq gt gte lt lte like likeAllOf likeAnyOf ilike ilikeAllOf ilikeAnyOf regexMatch regexIMatch \
    isDistinct in notIn contains containedBy rangeGt rangeGte rangeLt rangeLte rangeAdjacent overlaps textSearch";
/// These may also test whether an embed has rows.
const NULL_TESTS: [&str; 3] = ["is", "not", "filter"];
const WRITES: [&str; 4] = ["insert", "upsert", "update", "delete"];
/// After any other method, such as `then`, the chain is no longer a query.
const MODIFIERS: [&str; 8] =
    ["limit", "range", "single", "maybeSingle", "abortSignal", "throwOnError", "returns", "overrideTypes"];

/// Those that stop the app from running.
pub fn faults(files: &Files, schema: &Schema) -> Vec<Diagnostic> {
    if is_users_project(files) { Vec::new() } else { diagnose(files, schema) }
}

/// A user's project may use tables that were made by hand on its hosted service, and the rest of it can still run.
pub fn warnings(files: &Files, schema: &Schema) -> Vec<Finding> {
    let warning = |Diagnostic { file, line, message, suggestion, .. }| {
        let place = format!("{}:{}", file.unwrap_or_default(), line.unwrap_or(1));
        let message = format!("{place}: {message}. {}", suggestion.unwrap_or_default());
        Finding::new(FindingKind::Query, Severity::Warning, message.trim_end(), Vec::new())
    };
    if is_users_project(files) { diagnose(files, schema).into_iter().map(warning).collect() } else { Vec::new() }
}

/// A model may write a `package.json` too, but only a folder that was read has the list.
fn is_users_project(files: &Files) -> bool {
    files.contains("package.json") && files.contains(IGNORED_LIST)
}

fn diagnose(files: &Files, schema: &Schema) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for call in supabase_calls(files) {
        let text = files.text(&call.file).unwrap_or_default();
        Checker { schema, call: &call, text, faults: &mut faults }.check();
    }
    faults.sort_by(|one, other| (&one.file, one.line, one.column).cmp(&(&other.file, other.line, other.column)));
    faults.truncate(limits::DIAGNOSTICS);
    faults
}

struct Checker<'a> {
    schema: &'a Schema,
    call: &'a SupabaseCall,
    text: &'a str,
    faults: &'a mut Vec<Diagnostic>,
}

/// The rows that a chain's filters apply to.
struct Rows<'a> {
    relation: &'a str,
    /// `None` unless the source spells it out and it fits.
    select: Option<String>,
}

fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str> + Clone, otherwise: &str) -> String {
    match (nearest(name, known.clone()), Vec::from_iter(known)) {
        (Some(near), _) => format!("Did you mean `{near}`?"),
        (None, known) if known.is_empty() || known.len() > 30 => otherwise.into(),
        (None, known) => format!("{otherwise} There are: {}.", known.join(", ")),
    }
}

/// As supabase-js sends it.
fn without_spaces(select: &str) -> String {
    let part =
        |(index, part): (usize, &str)| if index % 2 == 0 { part.split_whitespace().collect() } else { part.to_owned() };
    select.split('"').enumerate().map(part).collect::<Vec<_>>().join("\"")
}

/// What goes before the key of `order` or `or`: an embed's name and a dot, or nothing. `None` if that is unknown.
fn embed_prefix(options: Option<&Literal>) -> Option<String> {
    let Some(options) = options else { return Some(String::new()) };
    match options.get("referencedTable").or(options.get("foreignTable")) {
        Some(table) => Some(format!("{}.", table.text()?.text)),
        None => matches!(options, Literal::Object { is_complete: true, .. }).then(String::new),
    }
}

impl<'a> Checker<'a> {
    fn check(&mut self) -> Option<()> {
        let (first, rest) = self.call.methods.split_first()?;
        let name = first.arguments.first().and_then(Literal::text);
        match self.call.service {
            Service::Table => self.table(name?, rest),
            Service::Function => self.function(name?, first.arguments.get(1), rest),
            Service::Bucket => self.bucket(name?),
            Service::Changes => self.changes(first.arguments.get(1)?),
            Service::LiveRows => {
                let Literal::List(tables) = first.arguments.get(2)? else { return None };
                tables.iter().filter_map(Literal::text).for_each(|table| _ = self.published(table));
                None
            }
        }
    }

    /// It points at `word`, if the source of `place` has it.
    fn report(&mut self, code: &str, place: &Spelled, word: &str, message: String, suggestion: Option<String>) {
        let source = &self.text[place.range.clone()];
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let stands_alone =
            |at: &usize| !source[..*at].ends_with(is_word) && !source[at + word.len()..].starts_with(is_word);
        let within = source.match_indices(word).map(|(at, _)| at).find(stands_alone).unwrap_or_default();
        let fault = Diagnostic::new(DiagnosticKind::Database, code, message);
        let fault =
            Diagnostic { suggestion, ..fault.at_offset(&self.call.file, self.text, place.range.start + within) };
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    fn report_refusal(&mut self, place: &Spelled, error: RestError) {
        let MissingName { name, known } = error.missing.map(|it| *it).unwrap_or_default();
        let otherwise = match error.code.as_str() {
            "PGRST200" => {
                "An embed needs a foreign key between the two tables. One to auth.users does not lead to a profile."
            }
            _ => "Use a name that exists, or add it in a migration.",
        };
        let suggestion = (!name.is_empty()).then(|| suggest(&name, known.iter().map(String::as_str), otherwise));
        self.report("query", place, &name, error.message, error.hint.or(suggestion));
    }

    fn relation(&mut self, name: &Spelled) -> Option<&'a vibeproof_backend::Relation> {
        let found = self.schema.relations.get(&name.text);
        if found.is_none() {
            let known = self.schema.relations.keys().map(String::as_str);
            let suggestion = suggest(&name.text, known, "Create it in a migration.");
            self.report(
                "query",
                name,
                &name.text,
                format!("there is no table or view `{}`", name.text),
                Some(suggestion),
            );
        }
        found
    }

    fn require_grant(&mut self, relation: &str, privilege: &str, place: &Spelled) {
        if self.schema.relations.get(relation).is_some_and(|it| !it.granted.iter().any(|granted| granted == privilege))
        {
            let message = format!("{privilege} on `{relation}` is granted to neither anon nor authenticated");
            let suggestion = format!(
                "If people may do this, add `grant {privilege} on public.{relation} to authenticated;` and a policy in a migration."
            );
            self.report("grant", place, relation, message, Some(suggestion));
        }
    }

    fn table(&mut self, name: &'a Spelled, methods: &'a [MethodCall]) -> Option<()> {
        self.relation(name)?;
        let verb = methods.first()?;
        match verb.name.text.as_str() {
            "select" => {}
            "upsert" => {
                self.require_grant(&name.text, "insert", &verb.name);
                let options = verb.arguments.get(1);
                let may_ignore = |it: &Literal| {
                    !matches!(it, Literal::Object { is_complete: true, .. }) || it.get("ignoreDuplicates").is_some()
                };
                if !options.is_some_and(may_ignore) {
                    self.require_grant(&name.text, "update", &verb.name);
                }
                options
                    .and_then(|it| it.get("onConflict")?.text())
                    .inspect(|key| _ = self.conflict_key(&name.text, key));
            }
            write if WRITES.contains(&write) => self.require_grant(&name.text, write, &verb.name),
            _ => return None,
        }
        if let Some(select) = methods.iter().find(|method| method.name.text == "select") {
            self.require_grant(&name.text, "select", &select.name);
        }
        if let Some(values) = verb.arguments.first().filter(|_| WRITES[..3].contains(&verb.name.text.as_str())) {
            let rows = if let Literal::List(rows) = values { rows } else { std::slice::from_ref(values) };
            rows.iter().flat_map(Literal::entries).for_each(|(key, _)| _ = self.column(&name.text, key, &key.text));
        }
        self.read(&name.text, methods)
    }

    fn column(&mut self, relation: &str, place: &Spelled, column: &str) -> Option<()> {
        let table = &self.schema.relations[relation];
        if table.column(column).is_some() {
            return Some(());
        }
        let known = table.columns.iter().map(|it| it.name.as_str());
        let suggestion = suggest(column, known, "Leave it out, or add it in a migration.");
        self.report("query", place, column, format!("column {relation}.{column} does not exist"), Some(suggestion));
        None
    }

    fn conflict_key(&mut self, relation: &str, key: &Spelled) -> Option<()> {
        let mut columns: Vec<_> = key.text.split(',').map(|column| column.trim().trim_matches('"')).collect();
        columns.iter().try_for_each(|column| self.column(relation, key, column))?;
        columns.sort_unstable();
        let table = &self.schema.relations[relation];
        if !table.is_view && !table.unique_keys.iter().any(|unique| *unique == columns) {
            let columns = columns.join(", ");
            let message = format!("`onConflict` needs a unique constraint, and `{relation}` has none on ({columns})");
            let suggestion = format!("Add `alter table public.{relation} add unique ({columns});` in a migration.");
            self.report("query", key, "", message, Some(suggestion));
        }
        Some(())
    }

    /// The `select`, the filters and the order of a chain.
    fn read(&mut self, relation: &'a str, methods: &[MethodCall]) -> Option<()> {
        let mut rows = Rows { relation, select: None };
        for MethodCall { name, arguments } in methods {
            let (name, first) = (name.text.as_str(), arguments.first());
            let text = first.and_then(Literal::text);
            match (name, text) {
                ("select", Some(list)) => self.select(&mut rows, list),
                ("select", None) => rows.select = first.is_none().then(|| "*".into()),
                ("match", _) => {
                    let entries = first.map_or(&[][..], Literal::entries);
                    entries.iter().for_each(|(column, _)| self.parameter(&rows, column, &column.text, "eq.0"));
                }
                ("order", Some(column)) => {
                    let key = embed_prefix(arguments.get(1)).map(|prefix| prefix + "order");
                    key.inspect(|key| self.parameter(&rows, column, key, &column.text));
                }
                ("or", _) => {
                    let (Some(Literal::Text(tree) | Literal::Template(tree)), Some(prefix)) =
                        (first, embed_prefix(arguments.get(1)))
                    else {
                        continue;
                    };
                    self.parameter(&rows, tree, &(prefix + "or"), &format!("({})", tree.text));
                }
                (_, Some(column)) if NULL_TESTS.contains(&name) => {
                    self.parameter(&rows, column, &column.text, "is.null")
                }
                _ if FILTERS.split_whitespace().any(|filter| filter == name) => {
                    text.inspect(|column| self.parameter(&rows, column, &column.text, "eq.0"));
                }
                _ if [&NULL_TESTS[..], &WRITES, &MODIFIERS, &["order"]].concat().contains(&name) => {}
                _ => break,
            }
        }
        None
    }

    fn select(&mut self, rows: &mut Rows, list: &Spelled) {
        let select = without_spaces(&list.text);
        let parameters = vec![("select".into(), select.clone())];
        let request = RestRequest { path: rows.relation.into(), parameters, ..RestRequest::default() };
        match request.validate(self.schema) {
            Ok(()) => {
                rows.select = Some(select);
                request.embedded_relations(self.schema).iter().for_each(|it| self.require_grant(it, "select", list));
            }
            Err(error) => self.report_refusal(list, error),
        }
    }

    /// Tries one pair of the query string, beside the `select`.
    fn parameter(&mut self, rows: &Rows, place: &Spelled, key: &str, value: &str) {
        // Without the `select`, a name may be that of an embed.
        let may_name_embed = key.contains('.') || value.contains("is.null") || (key == "order" && value.contains('('));
        if rows.select.is_none() && may_name_embed {
            return;
        }
        let select = rows.select.iter().map(|select| ("select".into(), select.clone()));
        let parameters = select.chain([(key.into(), value.into())]).collect();
        let request = RestRequest { path: rows.relation.into(), parameters, ..RestRequest::default() };
        let is_certain = |error: &RestError| match &error.missing {
            Some(missing) => !missing.name.contains(Literal::HOLE),
            None => !value.contains(Literal::HOLE) && !key.contains(Literal::HOLE),
        };
        if let Some(error) = request.validate(self.schema).err().filter(is_certain) {
            self.report_refusal(place, error);
        }
    }

    fn function(&mut self, name: &Spelled, arguments: Option<&Literal>, methods: &[MethodCall]) -> Option<()> {
        let all = &self.schema.functions;
        let overloads: Vec<_> = all.iter().filter(|function| function.name == name.text).collect();
        let Some(first) = overloads.first() else {
            let suggestion = suggest(&name.text, all.iter().map(|it| it.name.as_str()), "Create it in a migration.");
            self.report("query", name, &name.text, format!("there is no function `{}`", name.text), Some(suggestion));
            return None;
        };
        if !overloads.iter().any(|function| function.is_granted) {
            let message = format!("execute on `{}` is granted to neither anon nor authenticated", name.text);
            let suggestion = format!(
                "If people may call it, add `grant execute on function public.{} to authenticated;`.",
                name.text
            );
            self.report("grant", name, &name.text, message, Some(suggestion));
        }
        let known: Vec<_> = overloads.iter().flat_map(|it| &it.parameters).map(|it| it.name.as_str()).collect();
        let given = arguments.map_or(&[][..], Literal::entries);
        if let Some((key, _)) = given.iter().find(|(key, _)| !known.contains(&key.text.as_str())) {
            let message = format!("the function `{}` has no parameter `{}`", name.text, key.text);
            self.report("query", key, &key.text, message, Some(suggest(&key.text, known, "Leave it out.")));
            return None;
        }
        let lacking = |function: &vibeproof_backend::Function| {
            let is_given = |name: &str| given.iter().any(|(key, _)| key.text == name);
            function.parameters.iter().find(|it| !it.has_default && !is_given(&it.name)).map(|it| it.name.clone())
        };
        let is_complete = matches!(arguments, None | Some(Literal::Object { is_complete: true, .. }));
        if let Some(lacks) = lacking(first).filter(|_| is_complete && overloads.iter().all(|it| lacking(it).is_some()))
        {
            let message = format!("the function `{}` needs the argument `{lacks}`", name.text);
            self.report("query", name, &name.text, message, None);
        }
        self.read(first.returns_relation.as_deref().filter(|_| overloads.len() == 1)?, methods)
    }

    fn bucket(&mut self, name: &Spelled) -> Option<()> {
        if !self.schema.buckets.contains(&name.text) {
            let advice = "Make it in a migration, with `insert into storage.buckets (id, name)` and its policies.";
            let suggestion = suggest(&name.text, self.schema.buckets.iter().map(String::as_str), advice);
            self.report("query", name, &name.text, format!("there is no bucket `{}`", name.text), Some(suggestion));
        }
        None
    }

    fn changes(&mut self, options: &'a Literal) -> Option<()> {
        if options.get("schema").is_some_and(|schema| schema.text().is_none_or(|it| it.text != "public")) {
            return None;
        }
        let table = options.get("table")?.text().filter(|table| table.text != "*")?;
        self.published(table)?;
        let (Literal::Text(filter) | Literal::Template(filter)) = options.get("filter")? else { return None };
        self.parameter(&Rows { relation: &table.text, select: None }, filter, filter.text.split_once('=')?.0, "eq.0");
        None
    }

    fn published(&mut self, name: &Spelled) -> Option<()> {
        let (relation, table) = (self.relation(name)?, &name.text);
        if relation.is_published {
            return Some(());
        }
        let suggestion = match relation.is_view {
            true => format!(
                "A view has no changes of its own. Name the tables that it reads: {}.",
                relation.sources.join(", ")
            ),
            false => format!("Add `alter publication supabase_realtime add table public.{table};` in a migration."),
        };
        let message = format!("`{table}` is not in the publication, so its changes never arrive");
        self.report("publication", name, table, message, Some(suggestion));
        None
    }
}
