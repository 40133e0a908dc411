//! Decides whether the user asked for a loss of data. Where the words leave doubt, the answer is no.

use std::sync::LazyLock;

use regex::Regex;
use vibeproof_backend::Loss;

/// Words that say what kind of thing a name is, and not which.
const FILLERS: &str = "a all also altogether an and any at box column completely data entirely entry existing feature field \
    id input is item list now number old option our page please record row section system tab table text that the their these \
    this too value whole";
/// What may come before an order.
const OPENING: &str = r"^(?:(?:please|also|and|then|now|just|so|let's|lets|(?:can|could|would) (?:you|we)|(?:i|we)(?:'d like| would like| want| need)(?: you)? to|(?:you|we) (?:can|should))\s+)*";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("valid")
}

/// The names in a migration's comments of the form `-- removes: waitlist, bookings.note`.
fn declared(sql: &str) -> Vec<String> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)--[ \t]*removes:(.*)"));
    let lists = COMMENT.captures_iter(sql).map(|found| found[1].replace(['"', '`'], ""));
    let first_word = |item: &str| {
        Some(item.split_whitespace().next()?.trim_start_matches("public.").trim_end_matches(['.', ';']).to_owned())
    };
    lists.flat_map(|list| list.split(',').filter_map(first_word).collect::<Vec<_>>()).collect()
}

/// Whether one of the new migrations says that it causes this loss.
pub fn is_declared(loss: &Loss, added: &[&vibeproof_backend::SqlFile]) -> bool {
    let mut names = added.iter().flat_map(|file| declared(&file.text));
    names.any(|it| it.eq_ignore_ascii_case(&loss.name()) || it.eq_ignore_ascii_case(&loss.table))
}

/// An edit as the user gave it, with the texts of the requirements before and after it.
pub struct EditRequest<'a> {
    pub instruction: &'a str,
    pub before: &'a [String],
    pub after: &'a [String],
}

impl EditRequest<'_> {
    pub fn asks_for(&self, loss: &Loss) -> bool {
        static KEEPS: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"\b(?:keep|keeping|preserve|hide|(?:don't|do not|never|without) (?:remov|delet|drop|los|chang|touch)\w*) (.+)",
            )
        });
        let table = words(loss.table.rsplit('.').next().unwrap_or_default());
        let column = loss.column.as_deref().map(words);
        let (name, clauses) = (column.as_ref().unwrap_or(&table), clauses(self.instruction));
        let names_it = |things: &str| objects(things).iter().any(|object| is_named(object, name, &table));
        let keeps = |clause: &String| {
            KEEPS
                .captures(clause)
                .is_some_and(|found| names_it(&found[1]) || found[1].split(' ').any(|word| word == "data"))
        };
        if clauses.iter().any(keeps) {
            return false;
        }
        let names_table = |things: &str| objects(things).iter().any(|object| is_named(object, &table, &table));
        let removes =
            |clause: &String| removed_things(clause).is_some_and(|things| names_it(things) || names_table(things));
        let changes = |clause: &String| is_order_to_change(clause) && mentions(clause, name);
        let is_in = |requirements: &[String]| requirements.iter().any(|text| mentions(text, name));
        clauses.iter().any(removes)
            || column.is_some() && !loss.is_dropped && clauses.iter().any(changes)
            || loss.is_dropped && !self.after.is_empty() && is_in(self.before) && !is_in(self.after)
    }
}

/// Sentences, and their parts that start a new order, in lower case.
fn clauses(instruction: &str) -> Vec<String> {
    static END: LazyLock<Regex> = LazyLock::new(|| regex(r"[.!?;:](?:\s|$)|\n|,? but |, (?:so|since|because|as) "));
    static NEW_ORDER: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?:,|,? and|,? then) ((?:also |then )?(?:remove|drop|get rid of|add|show|make|keep|let|put|use|change|rename)\b)",
        )
    });
    // In "let people add and remove bookings", the second verb is no order.
    static ABILITY: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(?:let|lets|allow|able|button|way|option|can|may)\b"));
    static START: LazyLock<Regex> = LazyLock::new(|| regex(OPENING));
    let text = instruction.to_lowercase().replace('’', "'").replace(['"', '“', '”', '`'], "");
    let sentences = END.split(&text).map(|it| START.replace(it.trim_start_matches([' ', '-', '*']), "").into_owned());
    let parts = |it: String| if ABILITY.is_match(&it) { it } else { NEW_ORDER.replace_all(&it, "\n$1").into_owned() };
    sentences
        .map(parts)
        .flat_map(|it| it.lines().map(|part| START.replace(part, "").trim().to_owned()).collect::<Vec<_>>())
        .collect()
}

/// What a clause orders to be removed. "Let people delete bookings" orders nothing of the kind.
fn removed_things(clause: &str) -> Option<&str> {
    static ORDERS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^(?:remove|delete|drop|erase|clear|wipe|discard|scrap|get rid of|do away with|take (?:out|away)|no more|stop (?:collecting|storing|saving|asking for)) (.+)",
            r"^(?:(?:i|we) )?(?:no longer|don't|do not) (?:need|want|use|collect|store) (.+)",
            r"^(.+?) (?:(?:is|are) (?:no longer|not) (?:needed|used|wanted)|(?:should|must) (?:be (?:removed|deleted|dropped)|go)|can go)$",
        ]
        .map(regex)
    });
    ORDERS.iter().find_map(|order| Some(order.captures(clause)?.get(1)?.as_str()))
}

fn is_order_to_change(clause: &str) -> bool {
    static ORDER: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(?:change|set|reset|update|replace|raise|lower|increase|decrease|reduce|double|halve|round|shorten|correct|convert)\b",
        )
    });
    ORDER.is_match(clause)
}

/// Each thing in a list such as "the note and the phone number from bookings", as its words.
fn objects(things: &str) -> Vec<Vec<String>> {
    static REST: LazyLock<Regex> = LazyLock::new(|| {
        regex(r" (?:from|of|on|in|for|to|with|that|which|when|after|before|if|at|under|by|older|any ?more|as well)\b.*")
    });
    static AND: LazyLock<Regex> = LazyLock::new(|| regex(r",| and | or "));
    AND.split(things)
        .scan(false, |ended, thing| {
            // After "from bookings and classes", the list is one of places.
            let object = (!*ended).then(|| words(&REST.replace(thing, "")));
            *ended = REST.is_match(thing);
            object
        })
        .collect()
}

/// Whether the thing that `object` ends in is the one of that `name`: "booking notes" are notes, and not bookings.
fn is_named(object: &[String], name: &[String], table: &[String]) -> bool {
    let Some((head, modifiers)) = object.split_last() else { return false };
    let Some(at) = name.iter().position(|word| word == head) else { return false };
    // The last name is not the first name, and the class notes are not the booking notes.
    match (modifiers.last(), at.checked_sub(1)) {
        (Some(modifier), Some(before)) => *modifier == name[before] || table.contains(modifier),
        _ => true,
    }
}

fn mentions(text: &str, name: &[String]) -> bool {
    let text = words(text);
    !name.is_empty() && name.iter().all(|word| text.contains(word))
}

/// In the singular, and with no fillers. "Waiting list", "wait list" and `waitlist_entries` all give `wait`.
fn words(text: &str) -> Vec<String> {
    let singular = |word: &str| match word.strip_suffix("ies") {
        Some(start) => format!("{start}y"),
        None if ["sses", "xes", "ches", "shes"].iter().any(|end| word.ends_with(end)) => word[..word.len() - 2].into(),
        None if word.ends_with("ss") || word.len() <= 3 => word.into(),
        None => word.strip_suffix('s').unwrap_or(word).into(),
    };
    let text = text.to_lowercase().replace("'s", "").replace("ing list", " list");
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.filter(|word| !is_filler(word)).map(singular).filter(|word| !is_filler(word));
    words.map(|word| word.strip_suffix("list").unwrap_or(&word).to_owned()).collect()
}

fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name with `~` in front is changed or thinned out, and not dropped.
    fn loss(name: &str) -> Loss {
        let (is_dropped, name) = (!name.starts_with('~'), name.trim_start_matches('~'));
        let (table, column) = name.split_once('.').map_or((name, None), |(table, column)| (table, Some(column.into())));
        Loss { table: table.into(), column, is_dropped, count: 1 }
    }

    #[test]
    fn only_an_order_about_that_very_thing_asks_for_its_loss() {
        for (instruction, name, expected) in [
            ("Remove the waiting list", "waitlist_entries", true),
            ("Remove the waitlist.", "bookings.waitlist_position", true),
            ("Please get rid of the notes field on bookings", "bookings.note", true),
            ("Add a price, and remove the note and the phone number", "members.phone", true),
            ("We don’t need categories any more", "categories", true),
            ("Reviews are no longer needed", "reviews", true),
            ("Can you delete all cancelled bookings?", "~bookings", true),
            ("Change the price of Yoga to 15", "~classes.price", true),
            ("Remove the last name", "members.last_name", true),
            ("Remove the last name", "members.first_name", false),
            ("Change the price of Yoga to 15", "classes.price", false),
            ("Remove the note from bookings", "bookings", false),
            ("Remove the note from bookings", "bookings.day", false),
            ("Remove the note from classes and bookings", "~bookings", false),
            ("Remove booking notes", "bookings", false),
            ("Remove the bookings button", "bookings", false),
            ("Let people delete bookings", "~bookings", false),
            ("Let admins add and remove classes", "classes", false),
            ("Don't remove the notes", "bookings.note", false),
            ("Remove the notes from the page, but keep the data", "bookings.note", false),
            ("Hide the notes", "bookings.note", false),
            ("Make the header blue", "bookings.note", false),
            ("", "bookings", false),
        ] {
            let request = EditRequest { instruction, before: &[], after: &[] };
            assert_eq!(request.asks_for(&loss(name)), expected, "{instruction}: {name}");
        }
    }

    #[test]
    fn a_requirement_that_was_taken_out_asks_for_what_only_it_named() {
        let before = ["A member books a class.".to_owned(), "A full class has a waiting list.".to_owned()];
        let asks =
            |instruction, name| EditRequest { instruction, before: &before, after: &before[..1] }.asks_for(&loss(name));
        assert!(asks("Keine Warteliste mehr", "waitlist"));
        assert!(
            !asks("Keine Warteliste mehr", "classes") && !asks("", "reviews") && !asks("Hide the waitlist", "waitlist")
        );
    }

    #[test]
    fn fuzz_removals() {
        let sql = "-- Removes: public.waitlist, \"bookings\".\"note\" (as asked)\r\ndrop table waitlist;";
        assert_eq!(declared(sql), ["waitlist", "bookings.note"]);
        vibeproof_fuzz::fuzz("removals", &[sql, "Add prices, and remove the classes' notes from bookings."], |text| {
            let request = EditRequest { instruction: text, before: &[], after: &[] };
            assert!(!request.asks_for(&loss("zqxjkv")));
            request.asks_for(&loss("bookings.note")) || !declared(text).is_empty()
        });
    }
}
