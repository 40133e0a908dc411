//! What people typed into an app outlives edits and a change of port.

use vibeproof_model::scripted::Answer;

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

/// A list in localStorage. `entry` makes one of the typed `text`, and `shown` reads it back.
fn list(heading: &str, entry: &str, shown: &str) -> Answer {
    Answer::text(format!(
        r#"```tsx App.tsx
import {{ useState }} from "react";

export default function App() {{
  const [items, setItems] = useState<any[]>(() => JSON.parse(localStorage.getItem("items") ?? "[]"));
  const [text, setText] = useState("");
  function add() {{
    const next = [...items, {entry}];
    localStorage.setItem("items", JSON.stringify(next));
    setItems(next);
  }}
  return (
    <main>
      <h1>{heading}</h1>
      <input aria-label="Item" value={{text}} onChange={{(event) => setText(event.target.value)}} />
      <button onClick={{add}}>Keep</button>
      <ul>{{items.map((item, index) => <li key={{index}}>Kept {{{shown}}}</li>)}}</ul>
    </main>
  );
}}
```"#
    ))
}

const TYPE_IN: &str = "- fill: { into: Item, text: Buy oat milk }\n- click: Keep\n- see: Kept Buy oat milk";

#[tokio::test]
async fn an_edit_that_cannot_read_the_old_data_is_fixed_before_it_is_shown() {
    let careless = list("Careless", "{ title: text }", "item.title.trim()");
    let careful = list("Careful", "{ title: text }", "(item.title ?? item).trim()");
    let vendor = models([list("Plain", "text", "item"), careless, careful]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/list").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does(TYPE_IN).await;
    visitor.does("- fill: { into: Say what to change, text: Give items a title }\n- press: Enter").await;
    visitor.does("- see: { role: heading, name: Careful }\n- see: Kept Buy oat milk").await;

    let fix = &requests(&vendor, Asked::Author)[2];
    assert!(fix.mentions("previous version stored") && !fix.mentions("oat milk"));
    assert_eq!(served.get(&format!("apps/{id}/storage")).await[0]["entries"]["items"], r#"["Buy oat milk"]"#);
    assert_eq!(served.get(&format!("apps/{id}")).await["versions"][1]["status"], "broken");
}

#[tokio::test]
async fn data_comes_back_on_another_port() {
    let vendor = models([list("Plain", "text", "item")]).await;
    let product = product(&vendor);
    let first = Served::quick(&product).await;
    let id = first.made("tools/list").await;
    let mut visitor = Visitor::at(&first.url(&format!("/apps/{id}"))).await;
    visitor.does(TYPE_IN).await;
    until("the autosave", async || {
        visitor.does("- wait: 2s").await;
        first.get(&format!("apps/{id}/storage")).await.get(0).cloned()
    })
    .await;

    let second = Served::quick(&product).await;
    let steps = "- see: Plain\n- not_see: oat milk\n- click: Restore my data\n- see: Kept Buy oat milk";
    visitor.does(&format!("- open: {}\n{steps}", second.url(&format!("/apps/{id}")))).await;
}

#[tokio::test]
async fn an_edit_whose_storage_hook_refuses_the_old_data_is_fixed_too() {
    let hooked = |heading: &str, is_valid: &str| {
        Answer::text(format!(
            r#"```tsx App.tsx
import {{ useState }} from "react";
import {{ useStored }} from "@/hooks/use-stored";

export default function App() {{
  const [items, setItems] = useStored<string[]>("items", [], {is_valid});
  const [text, setText] = useState("");
  return (
    <main>
      <h1>{heading}</h1>
      <input aria-label="Item" value={{text}} onChange={{(event) => setText(event.target.value)}} />
      <button onClick={{() => setItems((all) => [...all, text])}}>Keep</button>
      <ul>{{items.map((item, index) => <li key={{index}}>Kept {{item}}</li>)}}</ul>
    </main>
  );
}}
```"#
        ))
    };
    let replies = [hooked("Plain", "Array.isArray"), hooked("Fussy", "() => false"), hooked("Kind", "Array.isArray")];
    let vendor = models(replies).await;
    let product = product(&vendor);
    assert_eq!(product.run(&["create", "tools/list", "--level", "quick"]).await.code, 0);
    assert_eq!(product.run(&["edit", "tools/list", "Rename it"]).await.code, 0);
    assert!(requests(&vendor, Asked::Author)[2].mentions("none of the data"));
}
