//! Replies as models really write them.

use proptest::prelude::*;

use super::*;

const APP: &str = "import { Price } from \"./Price\";\nexport default function App() {\n  return <Price />;\n}\n";
const PRICE: &str = "export function Price() {\n  return <p>4.50</p>;\n}\n";

fn filled(reply: &str) -> String {
    reply.replace("$APP", APP).replace("$PRICE", PRICE)
}

fn both() -> Files {
    Files::from_texts([("App.tsx", APP), ("Price.tsx", PRICE)]).unwrap()
}

fn codes(draft: &Draft) -> Vec<&str> {
    draft.diagnostics.iter().map(|fault| fault.code.as_str()).collect()
}

#[test]
fn every_wrapping_gives_the_same_two_files() {
    let json = serde_json::json!({ "files": [{ "path": "App.tsx", "content": APP }, { "path": "Price.tsx", "content": PRICE }] });
    for reply in [
        "```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```",
        "```tsx title=\"App.tsx\"\n$APP```\n~~~tsx:./Price.tsx\n$PRICE~~~",
        "```tsx{path=/App.tsx}\n$APP```\n```Price.tsx\n$PRICE```",
        "### 1. `App.tsx`\n\nThe page.\n\n```tsx\n$APP```\n**Price.tsx**\n```\n$PRICE```",
        "Built with Next.js in mind:\n```tsx\n$APP```\nCreate `Price.tsx`, which `App.tsx` imports:\n```tsx\n$PRICE```",
        "Here:```tsx\nApp.tsx\n$APP```\nAnd:```tsx\nPrice.tsx\n$PRICE```",
        "```tsx\n$PRICE```\n```tsx\n$APP```\nExample usage:\n```tsx\n<App />\n```",
        "```tsx App.tsx\n$APP```tsx Price.tsx\n$PRICE",
        "````tsx App.tsx\n```tsx\n$APP```\n````\n```tsx Price.tsx\n```tsx\n$PRICE```\n```",
        "````markdown\n```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```\n````",
        "```tsx App.tsx\n$APP// Price.tsx\n$PRICE```",
        "```tsx my-app/App.tsx\n$APP```\n```tsx my-app/Price.tsx\n$PRICE```",
        "<file path=\"App.tsx\">\n$APP</file>\n<file name='Price.tsx'>\n```tsx\n$PRICE```\n</file>",
        "<boltArtifact id=\"a\">\n<boltAction type=\"file\" filePath=\"App.tsx\">$APP</boltAction>\n<lov-write file_path=\"Price.tsx\"><![CDATA[\n$PRICE]]></lov-write>",
        "<write_to_file>\n<path>App.tsx</path>\n<content>\n$APP</content>\n</write_to_file>\n```tsx Price.tsx\n$PRICE```",
        "=== App.tsx ===\n$APP--- File: Price.tsx ---\n$PRICE",
        "```bash\nnpm i\ncat > App.tsx << 'EOF'\n$APPEOF\ncat <<EOF > Price.tsx\n$PRICEEOF\n```",
        "<think>\n```tsx Old.tsx\nexport {\n</think>\n```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```",
        "Hmm.\n```tsx Old.tsx\nexport {}\n```\n</think>\n```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```",
        "```tsx App.tsx\nexport default function App() {}\n```\nBetter:\n```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```",
        "```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```\nThe key line in `App.tsx`:\n```tsx\nreturn <Price />;\n```",
        "```\nApp.tsx\nPrice.tsx\n```\nI use ``` fences.\n```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE``` That is all.",
        "Sure! <file path=\"App.tsx\" note=\"a > b\">\n$APP</file>\n```\n<file path=\"Price.tsx\">\n$PRICE</file>\n```",
        "```tsx App.tsx\n$APP```\n```tsx Price.tsx\n$PRICE```\nUsage:\n```tsx App.tsx\nexport default function App() {}\n```",
        "```tsx Price.tsx\n$PRICE```\nNow you can use it in `App.tsx`:\n```tsx\n$APP```",
        &json.to_string(),
        &format!("Done:\n```json\n{json}\n```"),
    ] {
        for reply in [filled(reply), format!("\u{feff}{}", filled(reply).replace('\n', "\r\n"))] {
            let draft = read_reply(&reply, &Files::new());
            assert_eq!((draft.files, draft.diagnostics), (both(), vec![]), "{reply}");
        }
    }
}

#[test]
fn a_page_that_runs_babel_gives_its_script_and_styles() {
    let page =
        "```html\n<style>p {}</style>\n<script type=\"text/babel\">\n  function App() {\n    a();\n  }\n</script>\n```";
    let expected = Files::from_texts([("App.tsx", "function App() {\n  a();\n}\n"), ("index.css", "p {}\n")]).unwrap();
    assert_eq!(read_reply(page, &Files::new()), Draft::from(expected));
}

#[test]
fn indented_and_quoted_blocks_lose_their_margin() {
    for margin in ["   ", "> "] {
        let reply: String =
            filled("```tsx Price.tsx\n$PRICE```").lines().map(|line| format!("{margin}{line}\n")).collect();
        assert_eq!(read_reply(&reply, &Files::new()).files.text("Price.tsx"), Some(PRICE));
    }
}

#[test]
fn a_fence_or_heading_inside_a_file_stays_in_it() {
    for body in [
        "export default function App() {\n  return <pre>\n```js\nlet a\n```\n</pre>;\n}\n",
        "const a = `\n<<<<<<< SEARCH\na\n=======\n>>>>>>> REPLACE\n`;\nexport default function App() {}\n",
        "// types.ts\ntype A = 1;\n// helpers.ts\nexport default function App() {}\n",
        "const sample = `\n<think>\n</think>\n`;\nexport default function App() {}\n",
    ] {
        let draft = read_reply(&format!("```tsx App.tsx\n{body}```\nDone."), &Files::new());
        assert_eq!(draft, Draft::from(Files::from_texts([("App.tsx", body)]).unwrap()));
    }
}

#[test]
fn what_is_not_a_whole_file_is_diagnosed_and_changes_nothing() {
    for (reply, code) in [
        ("Shall I use `App.tsx`?", "no-code"),
        ("<think>\n```tsx App.tsx\n$APP```\nBut wait, the", "no-code"),
        ("```tsx App.tsx\nexport default function App() {\n  return <p>", "cut-off"),
        ("```tsx App.tsx\nexport function Helper() {}\n", "cut-off"),
        ("```tsx App.tsx\nfunction App() {}\nexport default Ap", "cut-off"),
        ("<file path=\"index.css\">\nbody { color:", "cut-off"),
        ("```tsx App.tsx\nexport default function App() {\n  // ... rest unchanged\n}\n```", "elided"),
        ("```tsx App.tsx\nconst total = 3;\n```", "fragment"),
        ("```sh /etc/a.sh\nls\n```", "unsafe-path"),
        ("```ts ../a.ts\nexport {}\n```", "unsafe-path"),
        ("```ts /etc/cron.d/a.ts\nexport {}\n```", "unsafe-path"),
        ("```ts C:\\a.ts\nexport {}\n```", "unsafe-path"),
        ("```tsx App.tsx\n<<<<<<< SEARCH\nPrice\n=======\nCost\n>>>>>>> REPLACE\n```", "edit-ambiguous"),
        ("```tsx App.tsx\n<<<<<<< SEARCH\n=======\nlet a;\n>>>>>>> REPLACE\n```", "edit-ambiguous"),
        ("```tsx App.tsx\n<<<<<<< SEARCH\nreturn <Pri\n=======\n>>>>>>> REPLACE\n```", "edit-not-found"),
        ("```tsx App.tsx\n<<<<<<< SEARCH\n  return <Price />;\n=======\n  return <", "edit-malformed"),
        ("```tsx Gone.tsx\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n```", "edit-no-file"),
        (
            "```tsx App.tsx\n<<<<<<< SEARCH\n  return <Price />;\n=======\n  // ... existing code\n>>>>>>> REPLACE\n```",
            "elided",
        ),
        (
            "```tsx Price.tsx\n<<<<<<< SEARCH\n4.50\n=======\n5\n>>>>>>> REPLACE\n<<<<<<< SEARCH\nnone\n=======\n>>>>>>> REPLACE\n```",
            "edit-not-found",
        ),
        (&"a".repeat(limits::REPLY_BYTES + 1), "limit"),
        (&"```ts a.ts\nexport {};\n```\n".repeat(limits::REPLY_FILES + 1), "limit"),
    ] {
        let draft = read_reply(&filled(reply), &both());
        assert_eq!((codes(&draft), &draft.files), (vec![code], &both()), "{reply:.200}");
    }
}

#[test]
fn edits_are_literal_however_they_are_wrapped() {
    let edit = "<<<<<<< SEARCH\nreturn <p>4.50</p>;\n=======\nreturn <p>$1 $&</p>;\n>>>>>>> REPLACE";
    for reply in [
        format!("```tsx Price.tsx\n{edit}\n```"),
        format!("```tsx src/Price.jsx\n{edit}\n```"),
        format!("```\nPrice.tsx\n{edit}\n```"),
        format!("Price.tsx\n{edit}\n"),
        format!("```tsx\n{edit}\n```"),
        "```diff\n--- a/Price.tsx\n+++ b/Price.tsx\n@@ -9 +9 @@\n-  return <p>4.50</p>;\n+  return <p>$1 $&</p>;\n }\n```".into(),
    ] {
        for ending in ["\n", "\r\n"] {
            let price = PRICE.replace('\n', ending);
            let draft = read_reply(&reply, &Files::from_texts([("App.tsx", APP), ("Price.tsx", &price)]).unwrap());
            let expected = Files::from_texts([("App.tsx", APP), ("Price.tsx", &price.replace("4.50", "$1 $&"))]).unwrap();
            assert_eq!(draft, Draft::from(expected), "{reply}");
        }
    }
}

#[test]
fn whole_files_replace_and_delete_those_of_the_base() {
    let draft = read_reply("```jsx src/App.jsx\nexport default () => 1;\n```\n```delete Price.tsx\n```", &both());
    assert_eq!(draft.files, Files::from_texts([("App.jsx", "export default () => 1;\n")]).unwrap());
}

const PIECES: [&str; 24] = [
    "```",
    "````",
    "tsx",
    " App.tsx",
    " ../é.ts",
    "\n",
    "\n",
    "\n",
    "$APP",
    "$PRICE",
    "<file path=\"a.ts\">",
    "</file>",
    "<think>",
    "</think>",
    "<<<<<<< SEARCH\n",
    "=======\n",
    ">>>>>>> REPLACE\n",
    "// Price.tsx",
    "é🙂",
    "> ",
    "// ...",
    "diff",
    "~~~",
    "'",
];

proptest! {
    #![proptest_config(crate::testing::seeded(400))]

    #[test]
    fn any_reply_gives_safe_paths(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24)) {
        for base in [Files::new(), both()] {
            let draft = read_reply(&filled(&pieces.concat()), &base);
            prop_assert!(draft.files.paths().all(|path| Files::safe_path(path).as_deref() == Ok(path)));
            prop_assert!(!base.is_empty() || !draft.files.is_empty() || !draft.diagnostics.is_empty() || pieces.contains(&"=======\n"));
        }
    }

    #[test]
    fn a_reply_cut_anywhere_never_gives_half_a_file(cut in 0..APP.len() - 1) {
        let draft = read_reply(&format!("```tsx App.tsx\n{}", &APP[..cut]), &Files::new());
        prop_assert_eq!((codes(&draft), draft.files.len()), (vec!["cut-off"], 0));
    }
}

#[test]
fn fuzz_replies() {
    let samples = [
        "<think>a</think>\n### 1. `App.tsx`\n```tsx\n$APP```\n> ~~~tsx title=\"Price.tsx\"\n> // ... rest\n> ~~~",
        "<file path=\"App.tsx\">\n$APP</file>\n// Price.tsx\n$PRICE",
        "```tsx Price.tsx\n<<<<<<< SEARCH\n  return <p>4.50</p>;\n=======\n  return <p>é</p>;\n>>>>>>> REPLACE\n```",
        "```diff\n--- a/Price.tsx\n+++ b/Price.tsx\n@@ -1,2 +1,2 @@\n-  return <p>4.50</p>;\n+  return <b />;\n```",
        r#"{"files": [{"path": "App.tsx", "content": "export default () => <p />;\n"}]}"#,
        "```html\n<style>p {}</style><script type=\"text/babel\">\n$PRICE</script>\n```",
    ]
    .map(filled);
    vibeproof_fuzz::fuzz("reply", &samples.each_ref().map(String::as_str), |reply| {
        let drafts = [Files::new(), both()].map(|base| read_reply(reply, &base));
        let mut paths = drafts.iter().flat_map(|draft| draft.files.paths());
        assert!(paths.all(|path| Files::safe_path(path).as_deref() == Ok(path)));
        drafts[1].is_sound()
    });
}
