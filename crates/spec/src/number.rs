//! Numbers as pages show them, and comparisons such as `> ${saved.total} + 5`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

/// A sign, then a time such as `1:30`, digits in groups, or a bare fraction. A hyphen after a word is not a sign.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let sign = r"((?:^|[^\p{L}\p{N}])[-−]\p{Sc}?)?";
    let digits = r"[0-9]+(?::[0-5][0-9]){1,2}(?:\.[0-9]+)?|[0-9]{1,3}(?:[\u{a0}\u{202f}'’][0-9]{3})+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*|\B\.[0-9]+";
    Regex::new(&format!("{sign}({digits})")).expect("a valid pattern")
});
static OPERAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(-?[0-9]+(?:\.[0-9]+)?|\$\{\s*(?:env|saved)\.\w+\s*\})\s*").expect("a valid pattern")
});

/// Longer signs come first, since `<` starts `<=`.
const RELATIONS: [&str; 6] = ["<=", ">=", "!=", "<", ">", "="];

/// Why a text does not give a number. It reads on from the text or element that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("holds no number")]
    Missing,
    #[error("holds several numbers")]
    Several,
}

/// The one number in a text: `Total: $1,200.50` and `1.200,50 €` are 1200.5, and `1:30` is 90.
pub fn read_number(text: &str) -> Result<f64, NumberError> {
    let mut numbers = NUMBER.captures_iter(text);
    let found = numbers.next().ok_or(NumberError::Missing)?;
    if numbers.next().is_some() {
        return Err(NumberError::Several);
    }
    let size = if found[2].contains(':') {
        found[2].split(':').try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?))
    } else {
        read_digits(&found[2])
    };
    let size = size.ok_or(NumberError::Several)?;
    Ok(if found.get(1).is_some() && size != 0.0 { -size } else { size })
}

/// `None` if the separators do not make one number, as in the date `1.2.2030`.
fn read_digits(digits: &str) -> Option<f64> {
    let is_separator = |c: char| !c.is_ascii_digit();
    let (whole, fraction) =
        match digits.rfind(['.', ',']).map(|at| (&digits[..at], &digits[at..=at], &digits[at + 1..])) {
            Some((before, mark, _)) if before.contains(mark) => (digits, ""),
            // `1,200` is read the English way.
            Some((before, ",", after)) if after.len() == 3 && before != "0" && !before.contains(is_separator) => {
                (digits, "")
            }
            Some((before, _, after)) => (before, after),
            None => (digits, ""),
        };
    let groups: Vec<&str> = whole.split(is_separator).collect();
    let is_grouped =
        groups[1..].iter().all(|group| matches!(group.len(), 2 | 3)) && groups[groups.len() - 1].len() == 3;
    (groups.len() == 1 || is_grouped).then(|| format!("0{}.{fraction}0", groups.concat()).parse().ok())?
}

/// A relation and a sum. With no relation written, it is `=`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    relation: &'static str,
    /// Each operand with the operator before it, which is `+` for the first. An operand is a number or a variable.
    terms: Vec<(char, String)>,
}

impl Comparison {
    /// `=`, `!=`, `<`, `<=`, `>` or `>=`.
    pub fn relation(&self) -> &'static str {
        self.relation
    }

    /// Each operand with the operator before it, which is `+` for the first.
    pub fn terms(&self) -> &[(char, String)] {
        &self.terms
    }

    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.terms.iter_mut().map(|(_, operand)| operand)
    }

    /// The value of the sum, once its variables are expanded. The error says what is wrong with it.
    pub fn value(&self) -> Result<f64, String> {
        let (mut sum, mut product) = (0.0, 0.0);
        for (operator, operand) in &self.terms {
            let number = read_number(operand).map_err(|error| format!("\"{operand}\" {error}"))?;
            match operator {
                '*' => product *= number,
                '/' => product /= number,
                '-' => (sum, product) = (sum + product, -number),
                _ => (sum, product) = (sum + product, number),
            }
        }
        Some(sum + product).filter(|value| value.is_finite()).ok_or_else(|| format!("`{self}` has no finite value"))
    }

    /// Whether `number` meets it. Rounding errors of floating point do not count as a difference.
    pub fn holds_for(&self, number: f64) -> Result<bool, String> {
        let value = self.value()?;
        Ok(if (number - value).abs() <= 1e-9_f64.max(value.abs() * 1e-14) {
            matches!(self.relation, "=" | "<=" | ">=")
        } else {
            self.relation == "!=" || self.relation.starts_with(if number < value { '<' } else { '>' })
        })
    }
}

impl FromStr for Comparison {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mistake =
            || format!("`{text}` is not a comparison: write it like 5, \">= 5\" or \"> ${{saved.total}} + 5\"");
        let text = text.trim();
        let written = RELATIONS.iter().find_map(|relation| Some((*relation, text.strip_prefix(relation)?)));
        let (relation, mut rest) = written.unwrap_or(("=", text));
        let (mut terms, mut operator) = (Vec::new(), '+');
        loop {
            let operand = OPERAND.captures(rest).ok_or_else(mistake)?;
            terms.push((operator, operand[1].to_owned()));
            let mut after = rest[operand[0].len()..].chars();
            match after.next() {
                None => return Ok(Self { relation, terms }),
                Some(next @ ('+' | '-' | '*' | '/')) => (operator, rest) = (next, after.as_str()),
                Some(_) => return Err(mistake()),
            }
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.relation != "=" {
            write!(f, "{} ", self.relation)?;
        }
        self.terms.iter().enumerate().try_for_each(|(index, (operator, operand))| match index {
            0 => f.write_str(operand),
            _ => write!(f, " {operator} {operand}"),
        })
    }
}
