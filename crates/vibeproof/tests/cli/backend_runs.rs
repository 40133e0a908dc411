//! `create` for apps with other people. The app is the back-end skill's example, so this also proves the skill and the kit.

use std::sync::atomic::{AtomicUsize, Ordering};

use vibeproof_generate::{Brief, Skills};
use vibeproof_model::scripted::{Answer, Vendor};

use crate::product::{Product, Ran};
use crate::tally::{self, Asked, asked, design_answers, hunt_in_vain, product, requests, verdict};

const SKILL_HEADING: &str = "# Accounts and shared data";
const SECTIONS: &str = "# Spec: Lanes

## Functional Requirements
- FR-001: A member books a lane's last place, and only one of two gets it.

## Access
| Records | Read | Create | Change | Delete |
|---|---|---|---|---|
| profiles | its owner, an admin | nobody | an admin | nobody |
| lanes | anyone | an admin | nobody | an admin |
| lane_bookings | its owner, an admin | signed in | nobody | its owner, an admin |
";
const CHECKS: &str = r#"CHECK FR-001: one of two gets the last place, and a visitor sees it go
- as: Visitor
- see: "Fast: 1 free"
- together: { Olga: [click: Book Fast], Ben: [click: Book Fast] }
- as: Visitor
- see: "Fast: 0 free"
"#;

/// The kit's behaviour, with the title of each scenario.
const KIT_SCENARIOS: [(&str, &str); 4] = [
    ("a double click saves once", "[dblclick: Book Slow, see: Booked, see: 'Slow: 4 free', not_see: exists already]"),
    (
        "a refusal is in the database's words",
        "[click: Book Fast, as: Ben, click: Book Fast, see: This lane is full, not_see: Booked]",
    ),
    (
        "offline, nothing is called saved",
        "[see: 'Slow: 5 free', offline: true, click: Book Slow, see: There is no connection, not_see: Booked]",
    ),
    (
        "a password is changed, and a person's rows go with them",
        "[click: Book Slow, click: 'Olga Berg: Change password', fill: { into: New password, text: other-words-77 },
          click: { role: button, name: Change password }, see: Your password is changed, click: Close, click: Sign out,
          not_see: Cancel Slow, click: Book Slow, fill: { into: Email, text: olga@example.com },
          fill: { into: Password, text: paper-lantern-42 }, press: Enter, see: the password is wrong,
          fill: { into: Password, text: other-words-77 }, press: Enter, see: Cancel Slow]",
    ),
];

fn example() -> String {
    let skills = Skills::builtin();
    let skill = skills.iter().find(|skill| skill.name == "backend").unwrap();
    skill.text.split_once("## Example").unwrap().1.into()
}

/// With the Setup that the planner is taught, for two people.
fn spec() -> String {
    let rules = Brief::new("", vec![]).plan().text();
    let olga = rules.split_once("## Setup\n```yaml\n").unwrap().1.split_once("```").unwrap().0;
    format!("{SECTIONS}\n## Setup\n```yaml\n{olga}{}```\n", olga.replace("Olga", "Ben").replace("olga", "ben"))
}

async fn create(replies: Vec<String>) -> (Vendor, Ran) {
    let turn = AtomicUsize::new(0);
    let vendor = Vendor::start(move |request, _| match asked(request) {
        Asked::Planner => Answer::text(spec()),
        Asked::Hunter => hunt_in_vain(request),
        Asked::Evaluator => Answer::text(format!("{CHECKS}\n{}", design_answers())),
        Asked::Learner => Answer::text(""),
        Asked::Author => Answer::text(&replies[turn.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)]),
    })
    .await;
    let ran = product(&vendor).run(&["create", "lanes for our swimmers"]).await;
    (vendor, ran)
}

#[tokio::test]
async fn each_fault_of_a_back_end_goes_to_the_fixer_until_it_is_verified() {
    let open = example().replace("using (user_id = auth.uid() or private.is_admin())", "using (true)");
    let misspelt = open.replace("places int not null", "places itn not null");
    let (vendor, ran) = create(vec![tally::SOUND.code(), misspelt, open, example()]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (0, ("reached", "verified", 4)), "{ran:?}");
    let [first, no_backend, sql, hole] = &requests(&vendor, Asked::Author)[..] else { panic!("{ran:?}") };
    assert!(first.mentions(SKILL_HEADING));
    assert!(no_backend.mentions("the app needs a back end"));
    assert!(sql.mentions("0001_lanes.sql:22") && sql.mentions("For `database`"));
    assert!(hole.mentions("DELETE /rest/v1/lane_bookings") && hole.mentions("For `access`"));

    let evaluation = &requests(&vendor, Asked::Evaluator)[0];
    assert!(evaluation.mentions("from the start: as: Ben") && evaluation.mentions("from the start: as: Visitor"));
    assert!(!evaluation.mentions("create policy") && !evaluation.mentions("paper-lantern"));
}

#[tokio::test]
async fn an_app_that_is_planned_for_one_browser_gets_no_back_end() {
    let vendor = tally::models([tally::SOUND.reply()]).await;
    let ran = product(&vendor).with("VIBEPROOF_POSTGRES", "/nowhere").run(&["create", "a tally with no login"]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(!requests(&vendor, Asked::Author)[0].mentions(SKILL_HEADING));
}

#[tokio::test]
async fn with_no_postgres_no_code_is_paid_for() {
    let vendor = tally::models([]).await;
    let product = product(&vendor).with("VIBEPROOF_POSTGRES", "/nowhere");
    product.write("spec.md", spec());
    let ran = product.run(&["create", "lanes", "--spec", "spec.md"]).await;
    assert_eq!((ran.code, vendor.requests().len()), (3, 0), "{ran:?}");
    assert!(ran.json.to_string().contains("install postgresql"), "{ran:?}");
}

async fn check(app: &str, scenarios: &[(&str, &str)]) -> Ran {
    let product = Product::new();
    let scenario = |(title, steps): &(&str, &str)| format!("**Scenario:** {title} (FR-001)\n```yaml\n{steps}\n```\n");
    product
        .write("spec.md", format!("{}\n## Scenarios\n{}", spec(), String::from_iter(scenarios.iter().map(scenario))));
    product.write("app.md", app);
    product.run(&["check", "--spec", "spec.md", "--project", "app.md", "--no-probe"]).await
}

#[tokio::test]
async fn the_kit_signs_in_saves_and_says_what_failed() {
    let ran = check(&example(), &KIT_SCENARIOS).await;
    assert_eq!(ran.code, 0, "{:#}", ran.json);
}

#[tokio::test]
async fn a_delete_that_no_policy_allows_is_not_called_done() {
    let app = example()
        .replace("create policy own on lane_bookings using", "create policy own on lane_bookings for select using");
    let steps = "[click: Book Slow, click: Cancel Slow, see: You may not do that, not_see: Cancelled]";
    let ran = check(&app, &[("cancelling is refused", steps)]).await;
    assert_eq!(ran.code, 0, "{:#}", ran.json);
}

#[tokio::test]
async fn samples_are_dated_from_the_day_of_the_saved_checks() {
    let product = Product::new();
    product.write("app.md", example().replace("('Slow', 6)", "('Slow ' || to_char(now(), 'YYYY'), 6)"));
    product.write("spec.md", spec());
    let checks = "# Saved checks\n\n## FR-001: A member books a lane's last place, and only one of two gets it.\n\n\
        ### C1: an old check\nWritten at 2021-03-04T10:00:00Z in UTC.\n\n\
        ```yaml\n- click: Book Slow 2021\n- see: Cancel Slow 2021\n```\n";
    product.write("spec.checks.md", checks);
    let ran = product.run(&["check", "--spec", "spec.md", "--project", "app.md", "--no-probe"]).await;
    assert_eq!(ran.json["checks"][1]["verdict"], "held", "{:#}", ran.json);
}

#[tokio::test]
async fn a_timer_in_the_midst_of_a_wait_finds_the_server_at_the_pages_time() {
    let app = r#"
```sql supabase/migrations/0002_time.sql
create function server_time() returns timestamptz language sql stable return now();
```
```tsx Lag.tsx
import { useEffect, useState } from "react";
import { supabase } from "@/integrations/supabase/client";

export function Lag() {
  const [lag, setLag] = useState("unknown");
  useEffect(() => void setTimeout(async () => {
    const [asked, { data }] = [Date.now(), await supabase.rpc("server_time")];
    setLag(`${Math.round(Math.abs(asked - Date.parse(data)) / 1000)} s`);
  }, 20_000), []);
  return <p>Lag: {lag}</p>;
}
```"#;
    let host = example()
        .replace("<Toaster />", "<Toaster /><Lag />")
        .replace("type Lane", "import { Lag } from './Lag';\ntype Lane");
    let ran = check(&format!("{host}{app}"), &[("a timer", "[wait: 50s, see: 'Lag: 0 s']")]).await;
    assert_eq!(ran.code, 0, "{:#}", ran.json);
}
