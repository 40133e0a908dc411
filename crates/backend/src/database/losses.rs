//! Compares tables before and after a migration, and finds the values that are gone.
//!
//! A value is kept if it is still in its place, whatever that is now called. It is moved if its words and numbers
//! are in cells that the migration wrote, in the same row or in one other table. It is recoded if the migration maps
//! each old value to one new value, as with `true` to 'paid', or dollars to cents.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::SqlFile;
use super::contents::{Column, Table};
use super::statements::{Statement, split};

/// What a change of unit multiplies or divides by.
const UNIT_FACTORS: [f64; 5] = [10.0, 60.0, 100.0, 1000.0, 3600.0];

type Row = Vec<Option<String>>;

/// It has names and a count, and never a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub table: String,
    pub column: Option<String>,
    /// The table or column is gone, and not only some of what it held.
    pub is_dropped: bool,
    /// Of rows, or for a column of values.
    pub count: usize,
}

impl Loss {
    /// Such as `waitlist` or `bookings.note`.
    pub fn name(&self) -> String {
        self.column.iter().fold(self.table.clone(), |table, column| format!("{table}.{column}"))
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, count, plural) = (self.name(), self.count, if self.count == 1 { "" } else { "s" });
        match (&self.column, self.is_dropped) {
            (None, true) => write!(formatter, "drops the table {name}, with {count} row{plural}"),
            (None, false) => write!(formatter, "deletes {count} row{plural} of {name}"),
            (Some(_), true) => write!(formatter, "drops the column {name}, with {count} value{plural}"),
            (Some(_), false) => write!(formatter, "empties, cuts or overwrites {count} value{plural} of {name}"),
        }
    }
}

/// The new migrations' statements that can carry a value from one place to another, in lower case.
pub struct NewSql(String);

impl NewSql {
    pub fn of<'a>(files: impl Iterator<Item = &'a SqlFile>) -> Self {
        let carries = |Statement { head, text, .. }: &Statement| {
            let has = |words: &[&str]| words.iter().any(|word| has_word(&text.to_lowercase(), word));
            match head.split(' ').next().unwrap_or_default() {
                "update" | "insert" | "with" | "merge" | "select" | "do" | "call" => true,
                "alter" => !head.starts_with("alter policy") && has(&["using", "rename"]),
                "create" => head.contains(" table ") && has(&["select"]) || has(&["function", "procedure"]),
                _ => false,
            }
        };
        let statements = files.flat_map(|file| split(&file.text)).filter(carries);
        Self(statements.map(|statement| statement.text.to_lowercase() + ";").collect())
    }

    fn names(&self, name: &str) -> bool {
        has_word(&self.0, &name.rsplit('.').next().unwrap_or(name).to_lowercase())
    }

    /// By its name, or as part of a whole row.
    fn may_read(&self, column: &Column) -> bool {
        self.names(&column.name) || self.0.contains('*') || self.0.contains("to_json")
    }

    fn quotes(&self, value: &str) -> bool {
        self.0.contains(&format!("'{}'", value.to_lowercase().replace('\'', "''")))
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_name) && !text[at + word.len()..].starts_with(is_name))
}

/// A value's words, numbers and symbols, in a form that a change of type leaves alone.
fn tokens(value: &str) -> Vec<String> {
    static TIME_MARKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\d)T(\d\d:)|\+00:00$").expect("valid"));
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^-)?\d+(?:\.\d+)?|[\p{L}\p{M}]+|\p{So}").expect("valid"));
    let plain = TIME_MARKS.replace_all(value, "$1 $2").to_lowercase();
    let without_zeros = |token: &str| {
        if token.contains('.') { token.trim_end_matches('0').trim_end_matches('.') } else { token }.into()
    };
    let found: Vec<String> = TOKEN.find_iter(&plain).map(|token| without_zeros(token.as_str())).collect();
    if found.is_empty() { vec![plain] } else { found }
}

/// Those that must be found again. Midnight's zeros go when a time becomes a date.
fn needed_tokens(value: &str) -> Vec<String> {
    let mut tokens = tokens(value);
    tokens.retain(|token| token != "00" || !value.contains(":00"));
    tokens
}

/// Takes one of `available` for each of `needed`. Returns those for which there was none.
fn subtract<T: Eq + std::hash::Hash>(needed: Vec<T>, available: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut counts = HashMap::<T, usize>::new();
    available.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    let is_missing = |item: &T| counts.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
    needed.into_iter().filter(is_missing).collect()
}

fn values<'a>(rows: impl IntoIterator<Item = &'a Row>, at: usize) -> Vec<&'a str> {
    rows.into_iter().filter_map(|row| row[at].as_deref()).filter(|value| !value.trim().is_empty()).collect()
}

/// The tokens of what a migration wrote to one table.
struct Written {
    table: i64,
    plain: HashSet<String>,
    /// Ids are kept apart, since 1, 2 and 3 are in most of them by chance.
    ids: HashSet<String>,
}

impl Written {
    fn to(table: &Table, earlier: Option<&Table>) -> Self {
        let mut written = Self { table: table.id, plain: HashSet::new(), ids: HashSet::new() };
        for (at, column) in table.columns.iter().enumerate() {
            let old = earlier.and_then(|earlier| Some(values(&earlier.rows, earlier.position(column)?)));
            let new = subtract(values(&table.rows, at), old.unwrap_or_default());
            let is_id = column.is_reference || column.is_key && column.is_automatic;
            let names = new.first().map(|_| column.name.as_str());
            (if is_id { &mut written.ids } else { &mut written.plain })
                .extend(new.into_iter().chain(names).flat_map(tokens));
        }
        written
    }

    fn holds(&self, column: &Column, value: &str) -> bool {
        let may_be_id = column.is_key || column.is_reference || column.name.ends_with("id");
        needed_tokens(value).iter().all(|token| self.plain.contains(token) || may_be_id && self.ids.contains(token))
    }
}

/// Both lists need only the tables that changed, with their rows.
pub fn find(before: &[Table], after: &[Table], sql: &NewSql) -> Vec<Loss> {
    let written: Vec<_> =
        after.iter().map(|new| Written::to(new, before.iter().find(|old| old.id == new.id))).collect();
    let of_table = |old: &Table| {
        let comparison = Comparison { old, written: &written, sql };
        match after.iter().find(|new| new.id == old.id) {
            Some(new) => comparison.in_changed_table(new),
            None => comparison.in_dropped_table(),
        }
    };
    before.iter().flat_map(of_table).collect()
}

/// The rows that have one key, before and after.
type Pair<'a> = (Vec<&'a Row>, Vec<&'a Row>);

struct Comparison<'a> {
    old: &'a Table,
    written: &'a [Written],
    sql: &'a NewSql,
}

impl Comparison<'_> {
    fn loss(&self, column: Option<&Column>, is_dropped: bool, count: usize) -> Loss {
        Loss { table: self.old.name.clone(), column: column.map(|it| it.name.clone()), is_dropped, count }
    }

    fn is_in_other_table(&self, column: &Column, values: &[&str]) -> bool {
        let mut others = self.written.iter().filter(|written| written.table != self.old.id);
        self.sql.may_read(column) && others.any(|other| values.iter().all(|value| other.holds(column, value)))
    }

    /// The columns whose values in these rows are nowhere now, each with their number. None if no column was moved.
    fn left_behind(&self, rows: &[&Row]) -> Option<Vec<(&Column, usize)>> {
        let entered = self.old.columns.iter().enumerate().filter(|(_, it)| !it.is_automatic && !it.is_derived);
        let filled =
            entered.map(|(at, column)| (column, values(rows.iter().copied(), at))).filter(|it| !it.1.is_empty());
        let (moved, lost): (Vec<_>, Vec<_>) =
            filled.partition(|(column, values)| self.is_in_other_table(column, values));
        (!moved.is_empty()).then(|| lost.into_iter().map(|(column, values)| (column, values.len())).collect())
    }

    /// One that is empty here may have rows by the time the migration runs, so the SQL must at least read it.
    fn in_dropped_table(&self) -> Vec<Loss> {
        let (rows, is_read) = (Vec::from_iter(&self.old.rows), self.sql.names(&self.old.name));
        match self.left_behind(&rows).filter(|_| is_read) {
            Some(lost) => lost.into_iter().map(|(column, count)| self.loss(Some(column), true, count)).collect(),
            None if rows.is_empty() && is_read => Vec::new(),
            None => vec![self.loss(None, true, rows.len())],
        }
    }

    fn in_changed_table(&self, new: &Table) -> Vec<Loss> {
        let (deleted, pairs): (Vec<_>, Vec<_>) =
            self.pairs(new).into_iter().partition(|(old, new)| old.len() > new.len());
        let (mut losses, count) = (Vec::new(), deleted.iter().map(|(old, new)| old.len() - new.len()).sum());
        let rows: Vec<_> = deleted.into_iter().flat_map(|(old, new)| subtract(old, new)).collect();
        if count > 0 && self.left_behind(&rows).is_none_or(|lost| !lost.is_empty()) {
            losses.push(self.loss(None, false, count));
        }
        for (at, column) in self.old.columns.iter().enumerate().filter(|(_, column)| !is_bookkeeping(column)) {
            let lost: Vec<_> = pairs.iter().flat_map(|pair| self.not_in_row(at, new, pair)).collect();
            let is_dropped = new.position(column).is_none();
            let is_kept = match lost.is_empty() {
                true => !is_dropped || self.sql.may_read(column),
                false => self.is_in_other_table(column, &lost) || self.is_recoded(at, new, &pairs, &lost),
            };
            losses.extend((!is_kept).then(|| self.loss(Some(column), is_dropped, lost.len())));
        }
        losses
    }

    /// Rows are matched by the primary key. If that is gone or rewritten, by the columns that did not change.
    fn pairs<'t>(&'t self, new: &'t Table) -> Vec<Pair<'t>> {
        let places = |(at, column): (usize, &Column)| Some((at, new.position(column)?));
        let columns = || self.old.columns.iter().enumerate();
        let by = |key: &[(usize, usize)]| {
            let mut pairs = HashMap::<Vec<&Option<String>>, Pair>::new();
            for row in &self.old.rows {
                pairs.entry(key.iter().map(|(at, _)| &row[*at]).collect()).or_default().0.push(row);
            }
            for row in &new.rows {
                pairs.entry(key.iter().map(|(_, at)| &row[*at]).collect()).and_modify(|pair| pair.1.push(row));
            }
            pairs.into_values().collect::<Vec<_>>()
        };
        let key: Option<Vec<_>> = columns().filter(|(_, column)| column.is_key).map(places).collect();
        let by_key = key.filter(|key| !key.is_empty()).map(|key| by(&key));
        by_key.filter(|pairs| pairs.iter().any(|(_, new)| !new.is_empty())).unwrap_or_else(|| {
            let is_unchanged = |(old_at, new_at): &(usize, usize)| {
                let old = self.old.rows.iter().map(|row| &row[*old_at]).collect();
                subtract(old, new.rows.iter().map(|row| &row[*new_at])).is_empty()
            };
            by(&columns().filter_map(places).filter(is_unchanged).collect::<Vec<_>>())
        })
    }

    /// The values of the column at `at` that these rows no longer have, in that column or in cells that were written.
    fn not_in_row<'t>(&self, at: usize, table: &Table, (old, new): &Pair<'t>) -> Vec<&'t str> {
        let column = &self.old.columns[at];
        let in_place = table.position(column).map(|at| values(new.iter().copied(), at)).unwrap_or_default();
        let mut gone = subtract(values(old.iter().copied(), at), in_place.iter().copied());
        if gone.is_empty() {
            return gone;
        }
        let mut written = Vec::new();
        for (new_at, target) in table.columns.iter().enumerate() {
            let earlier = self.old.position(target).map(|at| values(old.iter().copied(), at)).unwrap_or_default();
            let fresh = subtract(values(new.iter().copied(), new_at), earlier);
            let is_same = target.number == column.number;
            if is_same && target.type_id == column.type_id && !column.has_parts {
                // Another time or amount is another value, even if it has the old one's digits.
                let fresh: HashSet<_> = fresh.into_iter().map(tokens).collect();
                gone.retain(|value| !fresh.contains(&tokens(value)));
            } else if is_same || self.sql.may_read(column) && !is_bookkeeping(target) {
                // The keys of a JSON value may have become the names of columns.
                let name = fresh.first().filter(|_| !is_same).map(|_| target.name.as_str());
                written.extend(fresh.into_iter().chain(name).flat_map(tokens));
            }
        }
        let missing = subtract(gone.iter().flat_map(|value| needed_tokens(value)).collect(), written);
        let missing: HashSet<_> = missing.into_iter().collect();
        gone.retain(|value| needed_tokens(value).iter().any(|token| missing.contains(token)));
        gone
    }

    /// Whether some column's values tell each of the `lost` ones, by a rule that is in the migration.
    fn is_recoded(&self, at: usize, table: &Table, pairs: &[Pair], lost: &[&str]) -> bool {
        let column = &self.old.columns[at];
        let mut targets = table.columns.iter().enumerate();
        targets.any(|(new_at, target)| {
            let is_same = target.number == column.number;
            if !is_same && (self.old.position(target).is_some() || !self.sql.may_read(column)) {
                return false;
            }
            let rows = pairs.iter().flat_map(|(old, new)| old.iter().zip(new));
            let mapping: HashSet<_> =
                rows.filter_map(|(old, new)| Some((old[at].as_deref()?, new[new_at].as_deref()))).collect();
            let results: HashSet<_> = mapping.iter().filter_map(|(_, new)| *new).collect();
            let is_reshaped = !is_same || target.type_id != column.type_id || target.name != column.name;
            let is_choice = |value: &&str| self.sql.quotes(value) || is_reshaped && ["true", "false"].contains(value);
            let is_scaled = |factor: f64| {
                let numbers =
                    |(old, new): &(&str, Option<&str>)| Some((old.parse::<f64>().ok()?, (*new)?.parse::<f64>().ok()?));
                mapping
                    .iter()
                    .all(|pair| numbers(pair).is_some_and(|(old, new)| (old * factor - new).abs() <= new.abs() * 1e-12))
            };
            results.len() == mapping.len()
                && (lost.iter().all(is_choice)
                    || is_reshaped && UNIT_FACTORS.iter().any(|factor| is_scaled(*factor) || is_scaled(1.0 / factor)))
        })
    }
}

/// Nobody entered it: it is computed, an id, or the time of the last change, which a migration's update moves.
fn is_bookkeeping(column: &Column) -> bool {
    let is_time_of_change =
        ["updated_at", "modified_at", "last_modified", "last_updated"].contains(&column.name.as_str());
    column.is_derived || column.is_key && column.is_automatic || is_time_of_change
}
