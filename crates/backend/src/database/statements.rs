//! Splits an SQL file into statements, so that any error has a line.

pub struct Statement<'a> {
    /// From its first word, without the semicolon.
    pub text: &'a str,
    pub offset: usize,
    /// Its first few words in lower case, with one space between them.
    pub head: String,
}

const HEAD_WORDS: usize = 12;

pub fn split(sql: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut at) = (Vec::new(), 0);
    let (mut start, mut words, mut depth, mut last_word) = (None, Vec::new(), 0_usize, String::new());
    // A body of `begin atomic` holds semicolons, up to the `end` that closes no `case`.
    let mut open_blocks = 0_usize;
    loop {
        let rest = &sql[at..];
        let first = rest.chars().next();
        if first.is_none() || first == Some(';') && depth == 0 && open_blocks == 0 {
            let head = std::mem::take(&mut words).join(" ");
            statements.extend(start.take().map(|offset| Statement { text: &sql[offset..at], offset, head }));
            if first.is_none() {
                return statements;
            }
            at += 1;
            continue;
        }
        if let Some(length) = blank_length(rest) {
            at += length;
            continue;
        }
        start.get_or_insert(at);
        let token = &rest[..token_length(rest)];
        let word = token.to_lowercase();
        match word.as_str() {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            "atomic" if last_word == "begin" => open_blocks += 1,
            "case" if open_blocks > 0 => open_blocks += 1,
            "end" => open_blocks = open_blocks.saturating_sub(1),
            _ => {}
        }
        if words.len() < HEAD_WORDS {
            words.push(word.trim_matches('"').to_owned());
        }
        (last_word, at) = (word, at + token.len());
    }
}

/// Of the white space or the comment that `rest` starts with.
fn blank_length(rest: &str) -> Option<usize> {
    if rest.starts_with("--") {
        return Some(rest.find(['\n', '\r']).unwrap_or(rest.len()));
    }
    if !rest.starts_with("/*") {
        return rest
            .chars()
            .next()
            .filter(|letter| letter.is_whitespace() || *letter == '\u{feff}')
            .map(char::len_utf8);
    }
    let (bytes, mut depth, mut at) = (rest.as_bytes(), 1, 2);
    while depth > 0 && at < bytes.len() {
        (depth, at) = match &bytes[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

fn token_length(rest: &str) -> usize {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let until = |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
    match rest.as_bytes() {
        [b'e' | b'E', b'\'', ..] => {
            let (bytes, mut at) = (rest.as_bytes(), 2);
            loop {
                at += match bytes.get(at..).unwrap_or_default() {
                    [] => return rest.len(),
                    [b'\\', ..] | [b'\'', b'\'', ..] => 2,
                    [b'\'', ..] => return at + 1,
                    _ => 1,
                };
            }
        }
        [b'\'', ..] => until("'", 1),
        [b'"', ..] => until("\"", 1),
        [b'$', ..] => match rest[1..].find(|letter| !is_word(letter)).filter(|&at| rest[1 + at..].starts_with('$')) {
            Some(at) => until(&rest[..at + 2], at + 2),
            None => 1,
        },
        _ => match rest.find(|letter| !is_word(letter) && letter != '$').unwrap_or(rest.len()) {
            0 => rest.chars().next().map_or(0, char::len_utf8),
            length => length,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATEMENTS: [&str; 6] = [
        "select 'a;''b', E'\\';', \"c;\"",
        "create function f() returns int as $body$ begin; $$; end $body$",
        "create function g() returns int begin atomic select case when true then 1 end; select 2; end",
        "create rule r as on insert to t do (select 1; select 2)",
        "select 1 /* ; /* ; */ ; */ + $1",
        "select 'é'",
    ];

    #[test]
    fn only_a_semicolon_outside_quotes_and_bodies_ends_a_statement() {
        let sql = format!("\u{feff}{}", STATEMENTS.join(";; -- a; comment\r\n"));
        assert_eq!(split(&sql).iter().map(|statement| statement.text).collect::<Vec<_>>(), STATEMENTS);
        assert_eq!(split("ALTER  TABLE \"public\".a OWNER TO x")[0].head, "alter table public . a owner to x");
    }

    #[test]
    fn fuzz_sql_statements() {
        vibeproof_fuzz::fuzz("sql", &[&STATEMENTS.join(";\n")], |sql| {
            let statements = split(sql);
            assert!(statements.iter().all(|statement| sql[statement.offset..].starts_with(statement.text)));
            !statements.is_empty()
        });
    }
}
