//! Each form of step reads as what was meant, and each mistake names its line.

use std::time::Duration;

use vibeproof_spec::{BACKEND_STEP_GUIDE, Body, STEP_GUIDE, SeeTarget, Step, Target, parse_steps};

pub const EVERY_FORM: &str = r##"- open: /cart?step=2
- reload
- back
- click: Save
- dblclick: { role: button, name: Save, nth: 2 }
- right_click: { css: "li > a[href]", has: Buy milk }
- hover: { name: Delete, in: { role: listitem, has: Buy milk } }
- check: Done
- uncheck: Done
- fill: { into: Name, text: "Lovelace, Ada" }
- type: ""
- press: Control+z
- hold: { key: ArrowLeft, for: 500ms }
- select: { from: Country, option: Japan }
- drag: { from: Card, to: Done }
- click_at: { on: { css: canvas }, x: 25%, y: 40.5 }
- draw: { on: { css: canvas }, through: [[10, 10], [50%, 50%]] }
- scroll: bottom
- scroll: { by: -200, in: { role: list } }
- scroll: { to: { name: Top } }
- upload: { into: File, path: data/a.csv }
- upload: { into: File, name: a.csv, text: "x,y\n1,2" }
- upload: { into: File, name: a.png, base64: aGk= }
- dialog: dismiss
- dialog: { answer: Ada }
- viewport: { width: 375, height: 667 }
- wait: 90s
- clock: "2030-01-31T09:00:00"
- seed: 7
- see: 1.50
- not_see: { name: Save }
- expect: { that: { role: listitem }, count: 3, text: A, value: "", checked: true, enabled: false, focused: true }
- expect: { url: /cart }
- expect: { download: "*.csv", text: Total }
- expect: { sound: true }
- expect: { clipboard: Hello }
- expect: { dialog: Are you sure? }
- changes: { that: { css: canvas }, after: [{ press: ArrowUp }, reload] }
- unchanged: { that: { css: canvas }, after: [{ wait: 2s }] }
- swipe: left
- swipe: { on: Photo, to: up }
- remember: { that: Total, as: total }
- remember: { number: Total, as: total }
- remember: { count: { role: row }, as: rows }
- expect: { that: Total, number: "> ${saved.total} * 2 - 0.5", count: "!= ${saved.rows}" }
- expect: { that: Logo, number: 5, in_view: true, loaded: false, color: red, background: "#00ff00" }
- expect: { title: Cart }
- see: { any: [Won, "Lost, again"] }
- repeat: { steps: [{ click: Next }], times: 3 }
- repeat: { steps: [{ click: Next }, reload], until: [{ see: Done }], at_most: 20 }
- first_of: [{ click: Check }, { click: Call }, { wait: 1s }]
- together: { Ada: [{ click: Book }], Ben Li: [{ click: Book }, { see: Full }] }
- as: Ada
- tab: 2
- device: phone
- timezone: America/Los_Angeles
- offline: true
- request: { method: POST, url: /api, headers: { X-A: b }, json: { a: [1, "1", null] }, expect: { status: 2xx, json: { ok: true }, within: 1s }, save: { id: /id } }
- query: { sql: select 1 where a = $1, params: ["${saved.id}"], rows: 1, row: { a: b } }
"##;

fn one(text: &str) -> Step {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn every_form_prints_as_it_was_read() {
    let steps = parse_steps(EVERY_FORM).unwrap();
    assert_eq!(vibeproof_spec::steps_to_yaml(&steps), EVERY_FORM);
    assert_eq!(serde_json::from_str::<Vec<Step>>(&serde_json::to_string(&steps).unwrap()).unwrap(), steps);
}

#[test]
fn a_scalar_is_the_text_that_was_typed() {
    for text in ["1.50", "No", "null", "~", "007", "1e3", "12:30", "C#", "Größe 大"] {
        assert_eq!(one(&format!("see: {text}")), Step::See(SeeTarget::Phrase(text.into())));
    }
    assert_eq!(one("click: No"), Step::Click(Target::named("No")));
    assert_eq!(one("wait: 1.5m"), Step::Wait(Duration::from_secs(90)));
}

#[test]
fn json_bodies_keep_their_types() {
    let Step::Request(request) = one(r#"request: { url: /a, json: { n: 1, s: "1", t: Milk, b: false } }"#) else {
        panic!()
    };
    assert_eq!(request.body, Some(Body::Json(serde_json::json!({ "n": 1, "s": "1", "t": "Milk", "b": false }))));
}

#[test]
fn other_spellings_mean_the_same() {
    for (typed, meant) in [
        ("Not See: Milk", "not_see: Milk"),
        ("click: Save  # the form", "click: Save"),
        ("\u{feff}- click:\u{a0}Save\r\n", "click: Save"),
        ("- fill:\n    Into: Name\n    text: Ada", "fill: { into: Name, text: Ada }"),
        ("fill: { into: Name, text: a-${env.USER} }", r#"fill: { into: Name, text: "a-${env.USER}" }"#),
        ("press: ctrl + shift + z", "press: Control+Shift+z"),
        ("press: Control++", "press: Control++"),
        ("press: esc", "press: Escape"),
        ("press: KeyW", "press: w"),
        ("wait: 2 minutes", "wait: 2m"),
        ("clock: 2030-01-31", r#"clock: "2030-01-31T00:00:00""#),
        ("clock: 2030-01-31 09:30", r#"clock: "2030-01-31T09:30:00""#),
        ("expect: { that: A, colour: \"#F0a\" }", "expect: { that: A, color: \"#ff00aa\" }"),
        (
            "repeat: { steps: reload, until: { see: A } }",
            "repeat: { steps: [reload], until: [{ see: A }], at_most: 20 }",
        ),
        ("steps:\n  - reload", "reload"),
    ] {
        assert_eq!(one(typed).to_string(), meant);
    }
}

#[test]
fn a_mistake_names_its_line_and_the_way_out() {
    for (mistake, said) in [
        ("see: Order #12", "double quotes"),
        ("see: Größe 大 #12", "double quotes"),
        ("see: Sort by # of votes", "double quotes"),
        ("see: #12", "double quotes"),
        ("see: Total: $5", "double quotes"),
        ("see: *Required", "double quotes"),
        ("see: !important", "double quotes"),
        ("see: [draft]", "double quotes"),
        ("fill: { into: Price, text: $1,200 }", "double quotes"),
        ("fill: { into: Name, text: Ada", "brackets"),
        ("not_see: “Error”", "curly quotes"),
        ("see: \"\"", "match anything"),
        ("clik: Save", "did you mean `click`?"),
        ("click Save", "colon"),
        ("click: { role: buton }", "did you mean `button`?"),
        ("click: { role: button, nth: 0 }", "from 1"),
        ("click: { has: Milk }", "needs a `role`"),
        ("press: Entr", "did you mean `Enter`?"),
        ("fill: { into: Name }", "`text` is missing"),
        ("fill: { into: A, into: B, text: C }", "twice"),
        ("wait: 5", "500ms"),
        ("wait: 9999999999999999999999m", "24 hours"),
        ("clock: 01/02/2030", "2030-01-31"),
        ("clock: 2030-01-31T09:00+02:00", "no time zone"),
        ("expect: { that: Name }", "nothing is expected"),
        ("expect: { that: Name, checked: maybe }", "true or false"),
        ("type: ${env:TOKEN}", "not a variable"),
        ("query: { sql: \"select ${unique}\", rows: 1 }", "`params`"),
        ("device: phon", "did you mean `phone`?"),
        ("timezone: Pacific Time", "America/Los_Angeles"),
        ("tab: 0", "from 1"),
        ("as: ${env.USER}", "person's name"),
        ("remember: { that: A, as: my total }", "only letters"),
        ("expect: { that: A, number: about 5 }", "not a comparison"),
        ("expect: { that: A, color: gren }", "did you mean `green`?"),
        ("repeat: { steps: [reload] }", "either `times`"),
        ("repeat: { steps: [reload], until: [click: A] }", "`until` takes"),
        ("repeat: { steps: [repeat: { steps: [reload], times: 999 }], times: 999 }", "10000 steps"),
        ("first_of: [click: Call]", "two actions"),
        ("first_of: [wait: 1s, click: Call]", "but not `wait"),
        ("first_of: [click: Call, see: Won]", "but not `see"),
        ("together: { Ada: [reload] }", "two people"),
        ("together: { Ada: [as: Cy], Ben: [reload] }", "cannot be among"),
        ("query: { sql: select 1 }", "checks nothing"),
    ] {
        let error = parse_steps(&format!("- reload\n- {mistake}\n- reload\n")).expect_err(mistake);
        assert!(error.line == 2 && error.message.contains(said), "{mistake}: {error}");
    }
}

#[test]
fn a_line_with_no_dash_is_not_swallowed() {
    for text in ["- see: Milk\n  click: Save", "- see: Milk\n  reload"] {
        assert_eq!(parse_steps(text).unwrap_err().line, 2, "{text}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = format!("- click: {}A{}", "{ css: a, in: ".repeat(40), " }".repeat(40));
    for (text, said) in
        [("- reload\n".repeat(1001), "1000 steps"), ("#".repeat(2 << 20), "1 MiB"), (nested, "32 levels")]
    {
        assert!(parse_steps(&text).unwrap_err().message.contains(said), "{said}");
    }
}

#[test]
fn the_steps_shown_to_models_parse() {
    let guides = format!("{STEP_GUIDE}{BACKEND_STEP_GUIDE}");
    let listed = guides.lines().filter(|line| line.starts_with("- "));
    let examples: Vec<&str> =
        listed.flat_map(|line| line.split('`').skip(1).step_by(2)).filter(|code| code.contains(": ")).collect();
    assert!(examples.len() > 30);
    examples.into_iter().for_each(|example| _ = one(example));
}

#[test]
fn nested_steps_are_seen_at_any_depth() {
    for outer in [
        "unchanged: { that: A, after: [STEP] }",
        "repeat: { steps: [STEP], times: 2 }",
        "together: { Ada: [reload], Ben: [repeat: { steps: [STEP], times: 2 }] }",
    ] {
        let around = |inner: &str| one(&outer.replace("STEP", inner));
        assert!(around("upload: { into: B, path: c }").reads_local_data(), "{outer}");
        assert!(around("see: { any: [a, ${env.KEY}] }").env_names().contains("KEY"), "{outer}");
        assert!(around("expect: { that: B, number: ${env.KEY} }").reads_local_data(), "{outer}");
        assert!(around("see: B").is_expectation() && !around("click: B").reads_local_data(), "{outer}");
        assert_eq!(around("click: B").targets_mut().pop(), Some(&mut Target::named("B")), "{outer}");
        assert_eq!(around("back").walk().last(), Some(&Step::Back), "{outer}");
    }
    assert!(!one("repeat: { steps: [click: B], times: 2 }").is_expectation());
    assert!(one("repeat: { steps: [click: B], until: { see: A } }").is_expectation());
}
