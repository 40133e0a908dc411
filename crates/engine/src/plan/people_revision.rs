//! The Access table and Setup of a revised spec.

use vibeproof_spec::{AccessRow, ParseError, Spec};

/// Gives `spec` the planner's table and Setup. A section that it left out stays, and so does what the user wrote.
pub fn with_people(mut spec: Spec, old: &Spec, users: Option<&Spec>, planned: &Spec) -> Result<Spec, ParseError> {
    if let Some(rows) = planned.access.as_ref().or(old.access.as_ref()) {
        let mut merged = users.and_then(|users| users.access.clone()).unwrap_or_default();
        let is_open = |row: &&AccessRow| merged.iter().all(|own| !own.records.eq_ignore_ascii_case(&row.records));
        merged.extend(rows.iter().filter(is_open).cloned().collect::<Vec<_>>());
        spec = spec.with_access(&merged)?;
    }
    // Only a back end has accounts for the planner to make.
    let is_planners = spec.access.is_some() && users.is_none_or(|users| users.setup.is_empty());
    spec.with_setup(if is_planners && !planned.setup.is_empty() { &planned.setup } else { &old.setup })
}

#[cfg(test)]
mod tests {
    use vibeproof_generate::read_plan;

    use crate::plan::spec_revision::revise;

    /// Each row is a name and who may read it. `person` is whom Setup signs up.
    fn spec(rows: &[(&str, &str)], person: &str) -> String {
        let mut text = "# Spec: Club\n\n## Functional Requirements\n- FR-001: Members book.\n".to_owned();
        if !rows.is_empty() {
            text += "\n## Access\n| Records | Read | Create | Change | Delete |\n|---|---|---|---|---|\n";
            text.extend(rows.iter().map(|(name, read)| format!("| {name} | {read} | nobody | nobody | nobody |\n")));
            text += &format!("\n## Setup\n```yaml\n- as: {person}\n- click: Sign up\n```\n");
        }
        text
    }

    #[test]
    fn the_planner_changes_its_own_rows_and_loses_no_section() {
        let (before, after) = (
            spec(&[("notes", "an admin"), ("queue", "anyone")], "Ada"),
            spec(&[("notes", "anyone"), ("passes", "an admin")], "Ben"),
        );
        let none = spec(&[], "");
        for (old, by_user, reply, wanted) in [
            (&before, false, &after, "notes: anyone, passes: an admin; as: Ben"),
            (&before, false, &none, "notes: an admin, queue: anyone; as: Ada"),
            (&before, true, &after, "notes: an admin, queue: anyone, passes: an admin; as: Ada"),
            (&none, true, &after, "notes: anyone, passes: an admin; as: Ben"),
        ] {
            let old = read_plan(old).unwrap().spec;
            let revised = revise(&old, by_user.then_some(&old), &read_plan(reply).unwrap()).unwrap().spec;
            let rows: Vec<_> =
                revised.access.iter().flatten().map(|row| format!("{}: {}", row.records, row.read)).collect();
            assert_eq!(format!("{}; {}", rows.join(", "), revised.setup[0]), wanted, "{}", revised.text);
        }
    }
}
