//! Reads the parts of PostgREST's query strings: `select`, filters and `order`.

use super::RestError;
use crate::limits::EMBED_DEPTH;

type Parsed<T> = Result<T, RestError>;

/// A column, and a path into it if it holds JSON.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub column: String,
    /// Each key, and whether `->>` takes it as text.
    pub path: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selected {
    All,
    Field { alias: Option<String>, field: Field, cast: Option<String> },
    Embed(Embed),
}

/// Rows of a related table, as in `author:profiles!author_id(name)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Embed {
    pub alias: Option<String>,
    /// A relation, or the column or the name of a foreign key.
    pub target: String,
    pub hint: Option<String>,
    pub is_inner: bool,
    pub is_spread: bool,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Compare {
        field: Field,
        operator: String,
        argument: Option<String>,
        value: String,
    },
    Not(Box<Condition>),
    /// `word` is `and` or `or`.
    Group {
        word: &'static str,
        conditions: Vec<Condition>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    /// The embed that has the field.
    pub within: Option<String>,
    pub field: Field,
    /// SQL, such as `desc nulls last`.
    pub direction: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub select: Vec<Selected>,
    pub conditions: Vec<Condition>,
    pub order: Vec<Order>,
    pub limit: Option<u64>,
    pub offset: u64,
}

impl Embed {
    /// Its key in the result, and in the parameters that filter it.
    pub fn name(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.target)
    }
}

impl Query {
    /// From a query string's pairs, without those that are a function's arguments.
    pub fn parse(parameters: &[(String, String)]) -> Parsed<Self> {
        let select = parameters.iter().find(|(key, _)| key == "select").map_or("*", |(_, value)| value);
        let mut root = Self { select: selection(if select.is_empty() { "*" } else { select }, 0)?, ..Self::default() };
        for (key, value) in parameters {
            if !["select", "columns", "on_conflict", "apikey"].contains(&key.as_str()) {
                root.add(&split(key, '.'), value)?;
            }
        }
        Ok(root)
    }

    pub fn embeds(&self) -> impl Iterator<Item = &Embed> {
        self.select.iter().filter_map(|it| if let Selected::Embed(embed) = it { Some(embed) } else { None })
    }

    fn add(&mut self, key: &[&str], value: &str) -> Parsed<()> {
        let number = || value.parse().map_err(|_| RestError::syntax("limit or offset", value));
        match key {
            ["limit"] => self.limit = Some(number()?),
            ["offset"] => self.offset = number()?,
            ["order"] => self.order = split(value, ',').into_iter().map(order).collect::<Parsed<_>>()?,
            ["and" | "or"] | ["not", "and" | "or"] => self.conditions.push(condition(&(key.join(".") + value), 0)?),
            [name, rest @ ..] if !rest.is_empty() => {
                let name = unquoted(name);
                let embed = self.select.iter_mut().find_map(|selected| match selected {
                    Selected::Embed(embed) if embed.name() == name || embed.target == name => Some(embed),
                    _ => None,
                });
                let unknown =
                    || RestError::new(400, "PGRST108", format!("'{name}' is not an embedded resource in this request"));
                return embed.ok_or_else(unknown)?.query.add(rest, value);
            }
            _ => self.conditions.push(comparison(&key.concat(), value, false)?),
        }
        Ok(())
    }
}

/// Splits at each `separator` that is outside brackets and double quotes.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut is_quoted, mut is_escaped) = (Vec::new(), 0, 0_usize, false, false);
    for (at, letter) in text.char_indices() {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '(' | '{' if !is_quoted => depth += 1,
            ')' | '}' if !is_quoted => depth = depth.saturating_sub(1),
            _ if letter == separator && depth == 0 && !is_quoted => {
                parts.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

pub fn unquoted(text: &str) -> String {
    match text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(inner) => inner.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"),
        None => text.into(),
    }
}

fn name(text: &str) -> Parsed<String> {
    let text = text.trim();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "_$- ".contains(letter));
    let is_quoted = text.len() > 2 && text.starts_with('"') && text.ends_with('"');
    if is_quoted || is_plain && !text.is_empty() { Ok(unquoted(text)) } else { Err(RestError::syntax("name", text)) }
}

fn field(text: &str) -> Parsed<Field> {
    let mut parts = text.split("->");
    let column = name(parts.next().unwrap_or_default())?;
    let step = |part: &str| Ok((name(part.trim_start_matches('>'))?, part.starts_with('>')));
    Ok(Field { column, path: parts.map(step).collect::<Parsed<_>>()? })
}

/// `head(inner)`.
fn call(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(')')?.split_once('(').filter(|(head, _)| head.matches('"').count() % 2 == 0)
}

fn selection(text: &str, depth: usize) -> Parsed<Vec<Selected>> {
    if depth > EMBED_DEPTH {
        return Err(RestError::new(400, "PGRST100", format!("embeds may be nested {EMBED_DEPTH} deep at most")));
    }
    let items = split(text, ',').into_iter().map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| selected(item, depth)).collect()
}

fn selected(item: &str, depth: usize) -> Parsed<Selected> {
    let (alias, rest) = match &split(item, ':')[..] {
        [alias, next, ..] if !next.is_empty() => (Some(name(alias)?), &item[alias.len() + 1..]),
        _ => (None, item),
    };
    if ["count()", ".sum()", ".avg()", ".min()", ".max()"]
        .iter()
        .any(|it| rest.split("::").any(|part| part.ends_with(it)))
    {
        return Err(RestError::new(400, "PGRST123", "Use of aggregate functions is not allowed"));
    }
    if let Some((head, inner)) = call(rest) {
        let mut words = head.trim_start_matches("...").split('!');
        let target = name(words.next().unwrap_or_default())?;
        let hint = words.clone().find(|word| !["inner", "left"].contains(word)).map(name).transpose()?;
        let (is_inner, is_spread) = (words.any(|word| word == "inner"), head.starts_with("..."));
        let query = Query { select: selection(inner, depth + 1)?, ..Query::default() };
        return Ok(Selected::Embed(Embed { alias, target, hint, is_inner, is_spread, query }));
    }
    Ok(match rest.split_once("::") {
        _ if rest == "*" => Selected::All,
        Some((_, cast))
            if cast.is_empty() || !cast.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
        {
            return Err(RestError::syntax("cast", cast));
        }
        Some((column, cast)) => Selected::Field { alias, field: field(column)?, cast: Some(cast.into()) },
        None => Selected::Field { alias, field: field(rest)?, cast: None },
    })
}

/// One member of an `or` or `and`: `a.eq.1`, or a group such as `not.and(a.eq.1,b.lt.2)`.
fn condition(text: &str, depth: usize) -> Parsed<Condition> {
    let text = text.trim();
    let group = call(text).and_then(|(head, inner)| {
        let word = ["and", "or"].into_iter().find(|word| head.strip_prefix("not.").unwrap_or(head) == *word)?;
        Some((word, head.starts_with("not."), inner))
    });
    match (group, &split(text, '.')[..]) {
        (Some((word, is_negated, inner)), _) if depth <= EMBED_DEPTH => {
            let conditions = split(inner, ',').into_iter().map(|it| condition(it, depth + 1)).collect::<Parsed<_>>()?;
            let group = Condition::Group { word, conditions };
            Ok(if is_negated { Condition::Not(group.into()) } else { group })
        }
        (None, [column, _, _, ..]) => comparison(column, &text[column.len() + 1..], true),
        _ => Err(RestError::syntax("logic tree", text)),
    }
}

/// `test` is such as `eq.1`, `not.in.(1,2)` or `fts(english).cat`. Only inside a group can a value be in quotes.
pub fn comparison(column: &str, test: &str, is_in_group: bool) -> Parsed<Condition> {
    let positive = test.strip_prefix("not.");
    let (operator, value) =
        positive.unwrap_or(test).split_once('.').ok_or_else(|| RestError::syntax("filter", test))?;
    let (operator, argument) =
        call(operator).map_or((operator, None), |(name, argument)| (name, Some(argument.into())));
    let value = if is_in_group { unquoted(value) } else { value.into() };
    let compare = Condition::Compare { field: field(column)?, operator: operator.into(), argument, value };
    Ok(if positive.is_some() { Condition::Not(compare.into()) } else { compare })
}

fn order(text: &str) -> Parsed<Order> {
    let parts = split(text, '.');
    let word = |part: &&str| match *part {
        "asc" => Ok("asc"),
        "desc" => Ok("desc"),
        "nullsfirst" => Ok("nulls first"),
        "nullslast" => Ok("nulls last"),
        _ => Err(RestError::syntax("order", text)),
    };
    let direction = parts[1..].iter().map(word).collect::<Parsed<Vec<_>>>()?.join(" ");
    Ok(match call(parts[0]) {
        Some((embed, column)) => Order { within: Some(name(embed)?), field: field(column)?, direction },
        None => Order { within: None, field: field(parts[0])?, direction },
    })
}
