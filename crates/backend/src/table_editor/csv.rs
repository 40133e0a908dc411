//! A whole table as CSV that a spreadsheet opens safely.

use futures::{Stream, StreamExt, stream};
use sqlx::Row;

use super::rows::json_texts;
use super::{Result, TableEditor};
use crate::backend::Mode;
use crate::sql::execute;

/// Without it, Excel reads the file in the machine's own encoding.
const BYTE_ORDER_MARK: char = '\u{feff}';
const NEXT_ROWS: &str = "fetch 500 from export";
const NUMBER_TYPES: [&str; 6] = ["int2", "int4", "int8", "numeric", "float4", "float8"];
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Null is an empty field, and empty text a quoted one. An apostrophe keeps text from running as a formula.
fn field(value: Option<&str>, is_number: bool) -> String {
    match value {
        None => String::new(),
        Some(number) if is_number && number.ends_with(|last: char| last.is_ascii_digit()) => number.into(),
        Some(text) => {
            let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA_STARTS);
            format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
        }
    }
}

fn line(fields: impl Iterator<Item = String>) -> String {
    fields.collect::<Vec<_>>().join(",") + "\r\n"
}

impl TableEditor {
    /// The table as it is at one moment, in pieces. A column that points to rows is followed by their labels.
    pub async fn csv(&self) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let (mut headings, mut cells, mut are_numbers) = (Vec::new(), Vec::new(), Vec::new());
        for column in &self.table.columns {
            headings.push(column.name.clone());
            cells.push(column.text_sql());
            are_numbers.push(NUMBER_TYPES.contains(&column.type_name.as_str()));
            if let Some((target, label)) = column.target.as_ref().zip(column.label_sql()) {
                headings.push(format!("{} ({})", column.name, target.label_name));
                cells.push(label);
                are_numbers.push(false);
            }
        }
        let (row, order) = (json_texts(cells.into_iter()), self.table.order(None, false)?);
        // With a cursor, a slow download does not count towards a statement's timeout.
        let declare =
            format!("declare export no scroll cursor for select {row} from {} t order by {order}", self.table.sql);
        let mut transaction = self.backend.begin(None, Mode::Read).await?;
        execute(&mut *transaction, declare).await?;

        let head = format!("{BYTE_ORDER_MARK}{}", line(headings.iter().map(|heading| field(Some(heading), false))));
        let pieces = stream::try_unfold((transaction, are_numbers), async |(mut transaction, are_numbers)| {
            let mut piece = String::new();
            for row in sqlx::raw_sql(NEXT_ROWS).fetch_all(&mut *transaction).await? {
                let cells: Vec<Option<String>> = serde_json::from_str(row.try_get_unchecked(0)?)
                    .map_err(|error| sqlx::Error::Decode(error.into()))?;
                piece +=
                    &line(cells.iter().zip(&are_numbers).map(|(cell, &is_number)| field(cell.as_deref(), is_number)));
            }
            Ok((!piece.is_empty()).then_some((piece, (transaction, are_numbers))))
        });
        Ok(stream::iter([Ok(head)]).chain(pieces))
    }
}

#[test]
fn no_text_becomes_a_formula_and_numbers_stay_numbers() {
    for (value, is_number, written) in [
        (None, false, ""),
        (Some(""), false, r#""""#),
        (Some("a \"b\",\nc"), false, "\"a \"\"b\"\",\nc\""),
        (Some("=1+1"), false, r#""'=1+1""#),
        (Some(" @SUM(A1)"), false, r#""' @SUM(A1)""#),
        (Some("\tx"), false, "\"'\tx\""),
        (Some("-5"), false, r#""'-5""#),
        (Some("-5.10"), true, "-5.10"),
        (Some("-Infinity"), true, r#""'-Infinity""#),
    ] {
        assert_eq!(field(value, is_number), written);
    }
}
