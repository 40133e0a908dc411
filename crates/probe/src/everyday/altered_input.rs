//! What was typed comes back different: a day off, as markup, without its decimals, or after an untouched edit form.

use jiff::civil::Date;
use regex::Regex;
use serde_json::json;
use vibeproof_spec::{FindingKind, Property, Step};

use super::Suspicion;
use super::entry::{Detail, Entered, Record};
use super::session::{Attempt, Halt, Session};
use super::view::{Row, expect, without_times};
use crate::operate::Act;

/// No such element exists, so none can be in the page for another reason.
const TAG: &str = "hot";

/// A record with a value in every field, and its row.
async fn detailed_record(session: &mut Session<'_>) -> Attempt<(Record, usize, Row)> {
    let record = match session.past.records.iter().find(|record| record.detail == Detail::Unusual) {
        Some(record) => record.clone(),
        None => {
            let record = Record { detail: Detail::Unusual, ..session.new_record().await? };
            session.add(record).await?
        }
    };
    let name = record.name.clone();
    let mut view = session.view().await?;
    let at = view.position(&name).ok_or(Halt::Stuck)?;
    Ok((record, at, view.rows.swap_remove(at)))
}

fn suspect(session: &Session, message: String, row: &Row, name: &str, wanted: String) -> Suspicion {
    session.suspect(FindingKind::AlteredInput, message, Some(expect(row.rows_with(name), Property::Text(wanted))))
}

/// Compares a new row with the days and numbers that were typed for it.
pub async fn typed_values(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let (record, _, row) = detailed_record(session).await?;
    let mut unshown = record.values.iter().filter(|(_, value)| shown_as(value, &row).is_none());
    Ok(unshown.find_map(|(label, value)| match *value {
        Entered::Day(day) => {
            let zone = session.zone?;
            let mut neighbours = [day.yesterday().ok()?, day.tomorrow().ok()?].into_iter();
            let (other, shown) = neighbours.find_map(|other| Some((other, shown_day(other, &row)?)))?;
            let message = format!(
                "A date is a day off in the time zone {zone}: {day} typed into \"{label}\" shows as \"{shown}\""
            );
            let suspicion = suspect(session, message, &row, &record.name, with_day(&shown, other, day));
            // The app may mean to show the day before, and then it does so everywhere.
            let in_utc = std::iter::once(Step::Timezone("UTC".into())).chain(suspicion.steps[1..].iter().cloned());
            Some(Suspicion { control: Some(in_utc.chain(suspicion.expectation.clone()).collect()), ..suspicion })
        }
        Entered::Number { value, declares_decimals } if value.fract() > 0.0 => {
            // Rounding gives the next number, and a whole number with no zeros after it may be meant.
            let zeros = if declares_decimals { "([.,]00?)?" } else { "[.,]00" };
            let shown = find_number(&row, &format!("{}{zeros}", value.trunc()))?;
            let message = format!("Decimals are cut off: {value} typed into \"{label}\" shows as {shown}");
            let wanted = if shown.contains(',') { value.to_string().replace('.', ",") } else { value.to_string() };
            Some(suspect(session, message, &row, &record.name, wanted))
        }
        _ => None,
    }))
}

/// Only a field of one line gets markup, since a longer one may be meant for Markdown or HTML.
pub async fn markup(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let mut record = session.new_record().await?;
    record.title = format!("{} <{TAG}> tea", record.name);
    let Record { name, title, .. } = session.add(record).await?;
    let view = session.view().await?;
    let row = view.row(&name).ok_or(Halt::Stuck)?;
    let result = match () {
        () if row.has(&format!("<{TAG}>")) => return Ok(None),
        () if row.has(&format!("&lt;{TAG}")) => "is escaped twice, and shows with &lt; in it",
        () if session.call("hasElement", json!([TAG])).await? => "is put into the page as HTML, and loses its tag",
        () => return Ok(None),
    };
    Ok(Some(suspect(session, format!("Typed text is altered: \"{title}\" {result}"), row, &name, title)))
}

/// Opens a row's edit form and saves it as it is. What was entered must still show, and a tick must stay.
pub async fn untouched_editor(session: &mut Session<'_>) -> Attempt<Option<Suspicion>> {
    let (record, at, before) = detailed_record(session).await?;
    let editor = session.open_editor(at, &record.name).await?;
    session.save(&editor, Act::Click).await?;
    session.settle().await?;
    if session.controls().await?.usable().any(|it| it.key == editor.field.key && it.value() == editor.field.value()) {
        return session.close_popup().await.map(|()| None);
    }
    let view = session.show_list().await?;
    let after = view.row(&record.name).ok_or(Halt::Stuck)?;
    let lead = format!("Saving the edit form of \"{}\" untouched alters the record", record.name);
    let lost = record.values.iter().filter(|(_, value)| shown_as(value, after).is_none());
    if let Some((label, shown)) = lost.into_iter().find_map(|(label, value)| Some((label, shown_as(value, &before)?))) {
        let message = format!("{lead}: its \"{label}\" is no longer \"{shown}\"");
        return Ok(Some(suspect(session, message, after, &record.name, shown)));
    }
    let expectation = before.expect_instead_of(after, &record.name);
    let suspicion =
        session.suspect(FindingKind::AlteredInput, format!("{lead}: it is no longer ticked off"), expectation);
    Ok((before.struck && !after.struck).then_some(suspicion))
}

/// The phrase by which the row shows that value.
pub fn shown_as(value: &Entered, row: &Row) -> Option<String> {
    match value {
        Entered::Text(text) => Some(text.clone()).filter(|text| !text.is_empty() && row.has(text)),
        Entered::Number { value, .. } if value.fract() > 0.0 => {
            find_number(row, &value.to_string().replace('.', "[.,]"))
        }
        Entered::Number { value, .. } => find_number(row, &format!("{value}([.,]00?)?")),
        Entered::Day(day) => shown_day(*day, row),
    }
}

/// A whole number of the row that matches the pattern, and is no percentage.
fn find_number(row: &Row, pattern: &str) -> Option<String> {
    let number = Regex::new(&format!("(?:^|[^0-9.,])({pattern})(?:$|[^0-9.,%]|[.,](?:$|[^0-9]))")).ok()?;
    row.lines.iter().find_map(|line| Some(number.captures(&without_times(line))?[1].to_owned()))
}

/// The day's number counts only beside its month or its year, so "in 7 days" is no date.
fn shown_day(day: Date, row: &Row) -> Option<String> {
    let (number, month, year) = (day.day(), day.month(), day.year());
    let name = day.strftime("%b");
    let forms = [
        format!("{name}[a-zä]*\\.? 0?{number}(?:st|nd|rd|th)?"),
        format!("0?{number}(?:st|nd|rd|th|\\.)? (?:de )?(?:{name}[a-zä]*|[^ 0-9]+ (?:de )?{year})"),
        format!("(?:{year}[-./])?0?{month}[-/]0?{number}(?:[-/][0-9]+)?"),
        format!("0?{number}[-./]0?{month}(?:[-./][0-9]+)?"),
        format!("{month}[月월] ?{number}[日일]"),
    ];
    let date = Regex::new(&format!("(?i)(?:^|[^0-9])({})(?:$|[^0-9])", forms.join("|"))).ok()?;
    row.lines.iter().find_map(|line| Some(date.captures(line)?[1].to_owned()))
}

/// The date as the app would write it with another day.
fn with_day(shown: &str, from: Date, to: Date) -> String {
    let digits = Regex::new("([0-9]+)(st|nd|rd|th)?").expect("a valid pattern");
    let replaced = digits.replace_all(shown, |found: &regex::Captures| {
        if found[1].parse() != Ok(from.day()) {
            return found[0].to_owned();
        }
        let is_padded =
            found[1].starts_with('0') || shown.contains("-0") || shown.contains("/0") || shown.starts_with('0');
        let ending = match to.day() {
            _ if found.get(2).is_none() => "",
            1 | 21 => "st",
            2 | 22 => "nd",
            3 | 23 => "rd",
            _ => "th",
        };
        format!("{:0width$}{ending}", to.day(), width = if is_padded { 2 } else { 1 })
    });
    replaced.into_owned()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn row(line: &str) -> Row {
        let mut row = Row::default();
        row.lines.push(line.to_owned());
        row
    }

    #[test]
    fn a_day_is_found_in_the_ways_that_apps_write_it() {
        for (line, corrected) in [
            ("best before Mar 21, 2032", Some("Mar 22")),
            ("Due March 21st", Some("March 22nd")),
            ("21 de marzo de 2032", Some("22 de marzo")),
            ("21 марта 2032 г.", Some("22 марта 2032")),
            ("2032-03-21", Some("2032-03-22")),
            ("3/21/2032", Some("3/22/2032")),
            ("21.03.2032", Some("22.03.2032")),
            ("2032年3月21日", Some("3月22日")),
            ("in 21 days", None),
            ("$21.30 in March", None),
        ] {
            let (from, to) = (date(2032, 3, 21), date(2032, 3, 22));
            assert_eq!(
                shown_day(from, &row(line)).map(|shown| with_day(&shown, from, to)).as_deref(),
                corrected,
                "{line}"
            );
        }
    }

    #[test]
    fn a_number_is_found_only_whole() {
        let value = Entered::Number { value: 43.0, declares_decimals: false };
        for (line, shown) in
            [("$43.00", Some("43.00")), ("43 left", Some("43")), ("43.75", None), ("10:43", None), ("43%", None)]
        {
            assert_eq!(shown_as(&value, &row(line)).as_deref(), shown, "{line}");
        }
    }
}
