//! Variables are filled in, and secrets are taken back out.

use vibeproof_spec::{Step, VariableError, Variables};

fn variables() -> Variables {
    let env = [("PASSWORD", "p@ss \"w\""), ("PIN", "42"), ("WORD", "PASSWORD"), ("SLY", "${env.PIN}")];
    Variables {
        env: env.map(|(k, v)| (k.to_owned(), v.to_owned())).into(),
        unique: "u1".into(),
        ..Variables::default()
    }
}

fn step(text: &str) -> Step {
    text.parse().unwrap()
}

#[test]
fn values_are_filled_in_once_at_any_depth() {
    let nested = step("changes: { that: { css: a, has: ${unique} }, after: [type: ${env.SLY}] }");
    let expected = step(r#"changes: { that: { css: a, has: u1 }, after: [type: "${env.PIN}"] }"#);
    assert_eq!(variables().expand(&nested), Ok(expected));
    assert_eq!(variables().expand(&step("type: ${env.NONE}")), Err(VariableError::Unset("NONE".into())));
}

#[test]
fn secrets_are_hidden_in_every_encoding() {
    let shown = r#"P@SS "W" p@ss \"w\" ?a=p%40ss%20%22w%22&b=p%40ss+%22w%22 42 1420"#;
    let hidden = "${env.PASSWORD} ${env.PASSWORD} ?a=${env.PASSWORD}&b=${env.PASSWORD} ${env.PIN} 1420";
    assert_eq!(variables().redact(shown), hidden);
    assert_eq!(variables().redact(hidden), hidden);
    assert!(!format!("{:?}", variables()).contains("p@ss"));
}

#[test]
fn steps_that_read_this_machine_are_recognised() {
    assert!(step("changes: { that: A, after: [upload: { into: B, path: c }] }").reads_local_data());
    assert!(step("request: { url: /a, json: { a: [${env.KEY}] } }").reads_local_data());
    assert!(!step("upload: { into: B, name: c, text: ${unique} }").reads_local_data());
}
