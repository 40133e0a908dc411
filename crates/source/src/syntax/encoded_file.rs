//! Decodes a file that was escaped for HTML or JSON on its way, or copied with its line numbers.

use super::{Broken, Patch};
use crate::pattern::regex;
use crate::text::{Splice, lines_at};

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    [entities(broken), operators(broken), json_escapes(broken.text), line_numbers(broken.text)]
        .into_iter()
        .flatten()
        .collect()
}

fn decoded(text: &str, offset: usize) -> impl Iterator<Item = Splice> {
    regex!(r"&(lt|gt|amp|quot|apos|#\d{2,3}|#x[0-9a-fA-F]{2});").find_iter(text).map(move |entity| {
        (offset + entity.start()..offset + entity.end(), html_escape::decode_html_entities(entity.as_str()).into())
    })
}

/// An encoder leaves no `<` behind. Where there is one, the other entities are meant.
fn entities(broken: &Broken) -> Option<Patch> {
    let is_twice = !broken.text.contains("&lt;") && broken.text.contains("&amp;lt;");
    let twice = regex!(r"&amp;#?\w+;").find_iter(broken.text).map(|entity| {
        let once = html_escape::decode_html_entities(entity.as_str());
        (entity.range(), html_escape::decode_html_entities(&once).into())
    });
    let splices: Vec<_> = if is_twice { twice.collect() } else { decoded(broken.text, 0).collect() };
    (!splices.is_empty() && !broken.text.contains('<')).then(|| Patch::new("decoded the file's HTML entities", splices))
}

/// Models that are told to escape JSX text sometimes escape an operator too.
fn operators(broken: &Broken) -> Option<Patch> {
    let line = broken.line();
    let runs = regex!(r"(&(lt|gt|amp);)+|&quot;.*?&quot;|&(apos|#0?39|#x27);.*?&(apos|#0?39|#x27);")
        .find_iter(&broken.text[line.clone()]);
    let run = runs.take_while(|run| line.start + run.start() <= broken.error.at).last()?;
    Some(Patch::new(
        format!("decoded `{}` in code", run.as_str()),
        decoded(run.as_str(), line.start + run.start()).collect(),
    ))
}

fn json_escapes(text: &str) -> Option<Patch> {
    let line = Some(text.trim()).filter(|line| !line.contains('\n') && line.contains("\\n"))?;
    let escapes = regex!(r#"\\[nt"\\]"#).find_iter(line).map(|escape| {
        let start = text.len() - text.trim_start().len() + escape.start();
        (start..start + 2, escape.as_str()[1..].replace('n', "\n").replace('t', "\t"))
    });
    Some(Patch::new("decoded the file's escaped line ends", escapes.collect()))
}

fn line_numbers(text: &str) -> Option<Patch> {
    let lines = lines_at(text).filter(|(_, line)| !line.is_empty());
    let numbers =
        lines.map(|(at, line)| Some((at..at + regex!(r"^ *\d+( ?[|:│→] ?|\t| |$)").find(line)?.end(), String::new())));
    Some(Patch::new("removed the line numbers", numbers.collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        mends(
            "encoded-file",
            "let a = () =&gt; &lt;p id=&quot;a&quot;&gt;1 &amp;lt; 2&lt;/p&gt;;",
            "let a = () => <p id=\"a\">1 &lt; 2</p>;",
        );
        mends("encoded-file", "let a = <p>&lt; {n &gt; 1 &amp;&amp; n}</p>;", "let a = <p>&lt; {n > 1 && n}</p>;");
        mends("encoded-file", r#"let a = \"x\\n\";\nlet b;"#, "let a = \"x\\n\";\nlet b;");
        mends("encoded-file", "1 | let a;\n2 |\n3 | let b;", "let a;\n\nlet b;");
        mends("encoded-file", "let a = &amp;lt;p /&amp;gt;;", "let a = <p />;");
        mends("encoded-file", "let a = <p id={&#39;a&#39;} />;", "let a = <p id={'a'} />;");
        stays_broken("let a = <p>&lt;b&gt;</p> +;");
    }
}
