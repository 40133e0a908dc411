//! Requirements about who may see or do what. One account cannot prove one: it sees the same on an app that leaks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use vibeproof_spec::{Step, Target};

pub(crate) const NEEDS_TWO_ACCOUNTS: &str = "It is about who may see or do what, and no check tried it with two accounts. \
     Log in two people in Setup, and use `as` to try it as each.";

/// Roles that one account has and another lacks.
const ROLE: &str = "(?:owner|author|creator|sender|recipient|assignee|organi[sz]er|admin|administrator|moderator|manager|\
     editor|viewer|reader|member|staff|employee|teacher|student|doctor|patient|seller|buyer|customer|participant|invitee|collaborator)s?";
const ANYONE: &str =
    "(?:user|account|person|people|tenant|team|organi[sz]ation|company|companie|household|workspace|client|role)s?";
const NOT: &str = r"(?:\b(?:not|cannot|never|no|nobody|hidden|denied|refused|forbidden|40[34])\b|n't\b)";
const SEE: &str = "(?:see|view|read|access|open|list|find|get)s?";
const CHANGE: &str = "(?:edit|change|modify|update|delete|remove|cancel|manage|approve|invite)s?";

/// Each is tried on one sentence in lower case.
static ACCESS_WORDING: LazyLock<RegexSet> = LazyLock::new(|| {
    let who = format!("(?:{ROLE}|{ANYONE})");
    let others = format!(r"(?:(?:another|other|different) {who}\b|(?:some|any)(?:one|body) else)");
    RegexSet::new([
        format!(r"\bonly (?:\S+ ){{0,3}}{ROLE}(?: (?:of|and|or|who|with) (?:\S+ ){{0,5}}| )(?:can|may|{SEE}|{CHANGE}|(?:is|are) (?:allowed|able)|ha(?:s|ve) access)\b"),
        format!(r"\bonly the {ANYONE} (?:who|that)\b"),
        format!(r"\b(?:only (?:\S+ ){{0,2}}(?:to|by)|(?:restricted|limited|private) to|(?:available|allowed|shown) only for) (?:\S+ ){{0,2}}(?:{ROLE}(?:$|[,)]| (?:and|or|of|who|until|unless)\b)|{ANYONE} (?:who|that)\b)"),
        format!(r"\b(?:{ROLE}-only|(?:to|for|by) (?:\S+ ){{0,2}}{ROLE} only)\b"),
        r"\bonly (?:\S+ ){0,4}(?:their|his|her|my|your|one's) own\b|\b(?:their|his|her|my|your) own (?:\S+ ){1,2}only\b".into(),
        format!(r"\b(?:{SEE} only|only {SEE}) (?:their|his|her)\b|\b{SEE} only (?:the )?\S+ (?:that )?they (?:own|created|wrote|made)"),
        format!(r"\b(?:each|every) {who} (?:sees|has|gets) (?:their|his|her|its) own\b"),
        format!(r"{NOT}.*\b{others}|\b{others}.*{NOT}"),
        format!(r"\b(?:nobody|no one|no-one) (?:else|but|except)\b|\bothers (?:cannot|can't|can not|never|do not|don't)\b|{NOT}.* (?:visible|shown) to others"),
        format!(r"\b(?:{ROLE}|non-\w+) (?:cannot|can't|can not|may not|must not)(?:$| (?:{SEE}|{CHANGE})(?: \S+){{0,4}}$)"),
        r"\b(?:is|are|stays?|remains?|kept) private\b".into(),
    ])
    .expect("valid patterns")
});

static ADMIN_ROLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(admin|moderator|manager|staff|teacher)"));
static PASSWORD_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"pass(word|phrase|code)|\bpin\b"));
static NAME_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"e-?mail|user|login|account"));
static LOGIN_ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(log-?in|sign-?in|auth|token).*[=/]."));
static CREDENTIAL_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"authorization|cookie|key|token|user"));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a valid pattern")
}

/// Whether the words keep something from one account that another has.
pub(crate) fn restricts_access(requirement: &str) -> bool {
    let text = requirement.to_lowercase().replace('’', "'").split_whitespace().collect::<Vec<_>>().join(" ");
    // Quoted text is what the app says, and not the rule.
    let unquoted: Vec<_> = text.split(['"', '“', '”']).step_by(2).collect();
    unquoted.join("_").split(['.', ';', ':']).any(|sentence| ACCESS_WORDING.is_match(sentence.trim()))
}

pub(crate) fn names_admin_role(requirement: &str) -> bool {
    ADMIN_ROLE.is_match(requirement)
}

/// Whether somebody types a login name and a password.
pub(crate) fn types_login(setup: &[Step], steps: &[Step]) -> bool {
    let mut logins = Logins::default();
    logins.read(setup);
    logins.read(steps);
    logins.accounts.values().any(Option::is_some)
}

/// How many accounts take part in the steps. One login in two browsers is one, and a visitor is none.
pub(crate) fn accounts_used(setup: &[Step], steps: &[Step]) -> usize {
    let mut logins = Logins::default();
    logins.read(setup);
    // Steps start as the person that Setup began with.
    logins.person = if let Some(Step::As(name)) = setup.first() { name.to_lowercase() } else { String::new() };
    logins.used.clear();
    logins.read(steps);
    let is_superseded = |(person, account): &&(String, Option<String>)| {
        account.is_none() && logins.accounts.get(person).is_some_and(Option::is_some)
    };
    let used = logins.used.iter().filter(|used| !is_superseded(used));
    used.map(|(person, account)| account.as_ref().ok_or(person)).collect::<BTreeSet<_>>().len()
}

#[derive(Default)]
struct Logins {
    person: String,
    /// Each person who has done anything that could log them in, and their login name or token if the steps show it.
    accounts: BTreeMap<String, Option<String>>,
    /// The login name last typed, which counts once a password follows.
    typed_name: Option<String>,
    used: BTreeSet<(String, Option<String>)>,
}

impl Logins {
    fn read(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::As(name) => (self.person, self.typed_name) = (name.to_lowercase(), None),
                Step::Together(people) => {
                    let before = self.person.clone();
                    for (name, steps) in people {
                        self.person = name.to_lowercase();
                        self.read(steps);
                    }
                    self.person = before;
                }
                _ if step.nested().is_empty() => self.read_one(step),
                _ => step.nested().into_iter().for_each(|steps| self.read(steps)),
            }
        }
    }

    fn read_one(&mut self, step: &Step) {
        let is = |field: &Regex, target: &Target| field.is_match(&target.to_string());
        let (logs_in, account) = match step {
            Step::Fill { into, .. } if is(&PASSWORD_FIELD, into) => (true, self.typed_name.take()),
            Step::Fill { into, text } if is(&NAME_FIELD, into) => {
                self.typed_name = Some(text.to_lowercase());
                (true, None)
            }
            Step::Fill { .. } | Step::Click(_) | Step::Select { .. } | Step::Press(_) => (true, None),
            Step::Open(address) => (LOGIN_ADDRESS.is_match(address), None),
            Step::Request(request) => {
                let credential = request.headers.iter().find(|(name, _)| CREDENTIAL_HEADER.is_match(name));
                (request.method != "GET", credential.map(|(_, value)| value.clone()))
            }
            _ => (false, None),
        };
        if account.is_some() {
            self.accounts.insert(self.person.clone(), account);
        } else if logs_in {
            self.accounts.entry(self.person.clone()).or_default();
        }
        if let Some(account) = self.accounts.get(&self.person) {
            self.used.insert((self.person.clone(), account.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::parse_steps;

    use super::*;

    #[test]
    fn a_restriction_between_accounts_is_told_from_other_rules() {
        for text in [
            "A note has a title. Only its owner sees it until it is shared.",
            "Users can only see their own orders.",
            "Each user sees only their notes.",
            "A user cannot read another user’s messages.",
            "Other members' bookings are not in their list.",
            "The admin can add a room. A member cannot.",
            "Only admins can delete a post.",
            "Only the author of a comment may edit it.",
            "Drafts are visible only to their author.",
            "The settings page is admin-only.",
            "Viewers cannot edit a document.",
            "Notes are private.",
            "Nobody else can open the link.",
            "Fetching someone else's invoice answers 404.",
        ] {
            assert!(restricts_access(text), "{text}");
        }
        for text in [
            "The owner can edit a note, and can delete it.",
            "Deleting a task removes that task and no other.",
            "A user cannot add an empty task.",
            "A member cannot book a slot in the past.",
            "A member cannot cancel a booking less than an hour before it starts.",
            "The filter shows only the active members.",
            "The list is sorted only by customer name.",
            "Only signed-in users can post.",
            "A visitor sees the rooms' names.",
            "The footer says \"Your notes are private\".",
            "Users can pick their own colour.",
        ] {
            assert!(!restricts_access(text), "{text}");
        }
    }

    #[test]
    fn accounts_are_counted_and_not_browsers() {
        let steps = |lines: &str| {
            let lines = ["ada", "ben"].iter().fold(lines.to_owned(), |lines, name| {
                let login =
                    format!("fill: {{ into: Email, text: {name} }}; fill: {{ into: Password, text: x }}; click: Go");
                lines.replace(&format!("<{name}>"), &login)
            });
            parse_steps(&lines.split("; ").map(|line| format!("- {line}\n")).collect::<String>()).unwrap()
        };
        let both = "as: Ada; <ada>; as: Ben; <ben>";
        for (setup, check, count) in [
            ("<ada>", "click: Add; not_see: Secret", 1),
            ("reload", "click: Sign in; see: Hello; <ada>; see: Notes", 1),
            (both, "click: Add; see: Secret", 1),
            (both, "as: Ben; not_see: Secret", 1),
            (both, "click: Add; as: Ada; see: Secret; as: Visitor; open: /notes; not_see: Secret", 1),
            ("reload", "as: Ada; <ada>; as: Ada at work; <ada>; see: Secret", 1),
            (both, "click: Add; as: Ben; not_see: Secret", 2),
            (both, "together: { Ada: [click: Book], Ben: [click: Book] }", 2),
            ("<ada>", "click: Add; click: Sign out; <ben>; not_see: Secret", 2),
            ("reload", "as: Ada; click: Enter as Ada; as: Ben; click: Enter as Ben; not_see: Secret", 2),
        ] {
            assert_eq!(accounts_used(&steps(setup), &steps(check)), count, "{setup} / {check}");
        }
    }
}
