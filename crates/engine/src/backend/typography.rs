//! Names the character that a word processor or a web page left in SQL. Postgres takes it for a letter of a name.

use std::sync::LazyLock;

use regex::Regex;

/// Comments and quoted text, where any character may stand, or else one suspect character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"--.*|(?s:/\*.*?\*/)|'[^']*'|"[^"]*"|([‘’‚“”„–—−\p{Cf}[\s--[:ascii:]]])"#).expect("a valid pattern")
});

/// What to do about the last such character up to the end of `line`, which counts from 1.
pub fn typographic_cause(sql: &str, line: u32) -> Option<String> {
    let end: usize = sql.split_inclusive('\n').take(line as usize).map(str::len).sum();
    let found = TOKEN.captures_iter(sql).filter_map(|token| token.get(1)).take_while(|it| it.start() < end).last()?;
    let character = found.as_str().chars().next()?;
    let (name, advice) = match character {
        '‘' | '’' | '‚' => ("a curly quote", "Write ' instead"),
        '“' | '”' | '„' => ("a curly quote", "Write \" instead"),
        '–' | '—' | '−' => ("a typographic dash", "Write - instead, or -- for a comment"),
        '\u{a0}' | '\u{202f}' => ("a no-break space", "Write a plain space instead"),
        _ if character.is_whitespace() => ("a typographic space", "Write a plain space instead"),
        _ => ("an invisible character", "Remove it"),
    };
    let line = sql[..found.start()].matches('\n').count() + 1;
    Some(format!("Line {line} has {name} (U+{:04X}), which SQL reads as part of a name. {advice}.", character as u32))
}

#[test]
fn only_a_character_outside_quotes_and_comments_is_named() {
    for (sql, expected) in [
        ("select\n1\u{a0}as a", Some("Line 2 has a no-break space (U+00A0)")),
        ("select ‘a b’\n", Some("Line 1 has a curly quote (U+2019)")),
        ("select\u{200b} 1", Some("Line 1 has an invisible character")),
        ("-- it’s\nselect 'it’s', \"a\u{a0}b\" /* – */ é\nfrom\u{a0}later", None),
    ] {
        let cause = typographic_cause(sql, 2);
        assert_eq!(cause.as_deref().map(|it| &it[..expected.map_or(it.len(), str::len)]), expected);
    }
}
