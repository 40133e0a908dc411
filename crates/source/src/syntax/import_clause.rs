//! Adds the braces or the quotes that an import statement lacks.

use super::{Broken, Patch};
use crate::pattern::regex;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let line = broken.line();
    let statement = &broken.text[line.clone()];
    if !statement.starts_with("import ") {
        return Vec::new();
    }
    let forms = [
        (regex!(r"^import React, (\w+(?:, \w+)*) from"), "{ ", " }"),
        (regex!(r" from ([\w@./-]+);?\s*$"), "\"", "\""),
    ];
    let patches = forms.into_iter().filter_map(|(form, open, close)| {
        let part = form.captures(statement)?.get(1)?;
        let (start, end) = (line.start + part.start(), line.start + part.end());
        Some(Patch::new("completed an import statement", vec![(start..start, open.into()), (end..end, close.into())]))
    });
    patches.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends(
            "import-clause",
            "import React, useRef, useId from react;",
            "import React, { useRef, useId } from \"react\";",
        );
    }
}
