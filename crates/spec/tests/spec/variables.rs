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
fn values_are_filled_in_once_and_nested_steps_wait_their_turn() {
    let nested = step("changes: { that: { css: a, has: ${unique} }, after: [type: ${env.SLY}] }");
    let expected = step(r#"changes: { that: { css: a, has: u1 }, after: [type: "${env.SLY}"] }"#);
    assert_eq!(variables().expand(&nested), Ok(expected));
    assert_eq!(variables().expand(&step("type: ${env.NONE}")), Err(VariableError::Unset("NONE".into())));
    assert_eq!(variables().expand(&step("type: ${env.SLY}")), Ok(step("type: ${env.PIN}")));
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

fn redact(secret: &str, text: &str) -> String {
    Variables { env: [("S".to_owned(), secret.to_owned())].into(), ..Variables::default() }.redact(text)
}

#[test]
fn a_secret_is_hidden_whichever_of_its_characters_are_escaped() {
    for (secret, shown) in [
        ("my p@ss", "my%20p@ss"),
        ("my p@ss", "my+p%40ss"),
        ("my p@ss", "my%2520p%2540ss"),
        ("a+b/c=d", "a b/c=d"),
        ("a%41 b\\c", "a%41%20b/c"),
        ("pä😀ß/", "p%c3%a4%F0%9F%98%80%DF/"),
        ("pä😀ß/", r"p\u00e4\ud83d\ude00\u{df}\/"),
        ("a\"b\\c", r#"a\\\"b\\\\c"#),
        ("<a&b'ä>", "&lt;a&amp;b&#x27;&auml;&#62;"),
        ("a&b \"c", r"a%5Cu0026amp;b+%26quot%3Bc"),
        ("two  spaces\nä", "TWO SPACES Ä"),
        ("my p@ss", "bXkgcEBzcw=="),
        ("my p@ss", "YWRhOm15IHBAc3M="),
        ("my p@ss", "YWRtaW46bXkgcEBzcw%3D%3D"),
        ("my p@ss", "cm9vdDpteSBwQHNz"),
        ("a?b>c~d", "dTphP2I-Y35k"),
        ("42", "YWRhOjQy"),
        ("first line of the key\nsecond line of the key", "second line of the key"),
    ] {
        assert_eq!(redact(secret, &format!("é ({shown}) 1%")), "é (${env.S}) 1%", "{shown}");
    }
}

#[test]
fn what_a_cut_leaves_of_a_secret_is_hidden() {
    for (shown, hidden) in [
        ("is my p@…", "is ${env.S}…"),
        ("is my%20p@ss%2…", "is ${env.S}…"),
        ("my p@...word!", "${env.S}...${env.S}!"),
        ("Basic YWRhOm15IHBAc…", "Basic ${env.S}…"),
        ("my plan, my… a word", "my plan, my… a word"),
    ] {
        assert_eq!(redact("my p@ss word", shown), hidden);
    }
}

#[test]
fn fuzz_redaction() {
    let sample = r#"é my%20p@ss &amp; \u00e4\ud83d YWRhOm15IHBAc3M= my p%4… İ+ ${env.S} my p@ss"#;
    vibeproof_fuzz::fuzz("redaction", &[sample], |text| {
        let hidden = redact("my p@ss", text);
        assert!(!hidden.contains("my p@ss") && !hidden.contains("my%20p@ss"), "{hidden}");
        redact(text, sample);
        hidden != text
    });
}
