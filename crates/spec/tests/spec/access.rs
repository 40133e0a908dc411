//! The Access table is read as data, and the requirements around it stay.

use vibeproof_spec::Spec;

pub const SPEC: &str = "# Rooms
## Requirements
- offline: rooms can still be read
- A room can be booked.

## Access
| Records | Read | Create | Change | Delete |
|---|---|---|---|---|
| `user_roles` | its owner, an admin | signed in | nobody | an admin |

A booking must be made in one's own name.

- A visitor is asked to sign in.
";

#[test]
fn the_table_and_its_prose_are_neither_requirements_nor_unread() {
    let spec = Spec::parse(SPEC).unwrap();
    let [row] = &spec.access.unwrap()[..] else { panic!() };
    assert_eq!(
        [&row.records, &row.read, &row.create, &row.change, &row.delete],
        ["user_roles", "its owner, an admin", "signed in", "nobody", "an admin"]
    );
    let texts: Vec<_> = spec.requirements.iter().map(|requirement| &requirement.text).collect();
    assert_eq!(texts, ["offline: rooms can still be read", "A room can be booked.", "A visitor is asked to sign in."]);
    assert_eq!((spec.unread, spec.text.as_str()), (Vec::new(), SPEC));
}

#[test]
fn another_table_under_that_heading_holds_requirements() {
    let spec = Spec::parse(&SPEC.replace("Records", "Role")).unwrap();
    assert_eq!((spec.access, spec.requirements.len()), (None, 5));
}

#[test]
fn a_mistake_in_the_table_names_its_line() {
    for (to, line, said) in [("| |", 9, "empty cell"), ("| a |\n| USER_ROLES | a | a | a | a |", 10, "already")] {
        let error = Spec::parse(&SPEC.replace("| an admin |", to)).unwrap_err();
        assert!(error.line == line && error.message.contains(said), "{error}");
    }
}
