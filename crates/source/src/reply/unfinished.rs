//! Guesses at an app from a reply that is still being written, so that its build can start early.

use super::{blocks, lay_over, with_unix_text};
use crate::pattern::regex;
use crate::{Files, paths};

/// `base` with the blocks that are finished, and with no more than the imports of the script that is under way.
///
/// It is a guess, and may not build. Nothing that is made from it may be shown or kept.
pub fn read_unfinished(reply: &str, base: &Files) -> Files {
    let read = |reply: &str| {
        let mut blocks = blocks::scan(reply);
        if let Some(mut open) = blocks.pop_if(|block| !block.is_closed)
            && open.path.as_deref().is_some_and(paths::is_script)
            && !open.is_edit()
            && let Some(outline) = outline(&open.body)
        {
            (open.body, open.is_closed) = (outline, true);
            blocks.push(open);
        }
        lay_over(blocks, base)
    };
    with_unix_text(reply, base, read).files
}

/// A module with the same imports, all of them in use. None while more may follow.
fn outline(script: &str) -> Option<String> {
    let imports: Vec<_> = regex!(r#"(?m)^import\b([^'";]*)['"][^'"\n]+['"]"#).captures_iter(script).collect();
    let end = imports.last().and_then(|import| import.get(0)).map_or(0, |import| import.end());
    if !regex!(r"(?m)^(export|const|let|function|async|type|interface|class|enum) ").is_match(&script[end..]) {
        return None;
    }
    // A stray word, such as `as`, is only a variable that is never defined.
    let words = imports.iter().flat_map(|import| import[1].split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)));
    let names: Vec<_> = words.filter(|word| !matches!(*word, "" | "default")).collect();
    let statements = String::from_iter(imports.iter().flat_map(|import| [&import[0], ";\n"]));
    Some(format!("{statements}export default () => [{}];\n", names.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPLY: &str = "```css index.css\na { top: 0 }\n```\n```tsx App.tsx\r\n\
        import Big, {\n  default as é,\n  b as c,\n} from 'p'\nimport './index.css';\n\n\
        export default function App() {\n  return <Big a={é} b={c} />;\n}\n```\n";

    fn up_to(words: &str) -> Files {
        read_unfinished(&REPLY[..REPLY.find(words).unwrap()], &Files::new())
    }

    #[test]
    fn a_script_appears_once_its_imports_are_over() {
        assert_eq!(up_to("}\n```").len(), 0);
        assert_eq!(up_to("index.css';").paths().collect::<Vec<_>>(), ["index.css"]);
        assert_eq!(
            up_to("function App").text("App.tsx").unwrap(),
            "import Big, {\n  default as é,\n  b as c,\n} from 'p';\nimport './index.css';\n\
             export default () => [Big, as, é, b, as, c, from];\n"
        );
        assert_eq!(up_to("function App"), up_to("/>;"), "the guess stays while the script grows");
    }

    #[test]
    fn every_beginning_of_a_reply_is_read_and_the_whole_of_it_is_the_app() {
        for (end, _) in REPLY.char_indices() {
            assert!(read_unfinished(&REPLY[..end], &Files::new()).len() <= 2);
        }
        assert_eq!(read_unfinished(REPLY, &Files::new()), crate::read_reply(REPLY, &Files::new()).files);
    }

    #[test]
    fn an_edit_that_is_under_way_leaves_its_file_alone() {
        let base = Files::from_texts([("App.tsx", "export default () => 1;\n")]).unwrap();
        assert_eq!(read_unfinished("```tsx App.tsx\n<<<<<<< SEARCH\nexport default () => 1;\n====", &base), base);
    }
}
