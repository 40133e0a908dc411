//! Edits to an imported project of 600 files: what they read, what they cost, and the checks that they get.

use vibeproof_model::scripted::{Answer, Request, Vendor};

use crate::product::Product;
use crate::tally::*;

const APP: &str = r#"import { useState } from "react";
import { label } from "./zone/heading";
import { step } from "./zone/rules";
export default function App() {
  const [count, setCount] = useState(0);
  return <main><h1>{label}</h1><p>Count: {count}</p><button onClick={() => setCount(count + step)}>Add</button></main>;
}
"#;

fn whole(path: &str, text: &str) -> String {
    format!("```ts src/{path}\n{text}\n```\n")
}

fn heading(text: &str) -> String {
    whole("zone/heading.ts", &format!("export const label = \"{text}\";"))
}

async fn imported(author: impl Fn(&Request) -> String + Send + Sync + 'static) -> (Vendor, Product) {
    let vendor = Vendor::start(move |request, _| {
        Answer::text(match () {
            () if request.mentions("is about to be changed") => {
                "CHECK: adding\n- click: Add\n- see: \"Count: 1\"\n\nCHECK: a wrong guess\n- see: Basket".into()
            }
            () if request.mentions("OUTDATED R1") && request.mentions("by five") => "OUTDATED R1: by five".into(),
            () if request.mentions("OUTDATED R1") => "FAULT R1: it adds five".into(),
            () => author(request),
        })
    })
    .await;
    let product = product(&vendor);
    product.write("shop/package.json", r#"{ "dependencies": { "react": "^19", "react-dom": "^19" } }"#);
    product.write("shop/src/App.tsx", APP);
    product.write("shop/src/zone/heading.ts", "export const label = \"Welcome to the depot\";\n");
    product.write("shop/src/zone/rules.ts", "export const step = 1;\n");
    for number in 0..596 {
        let line = |at| format!("export const figure{number}x{at} = (rows: number[]) => rows.length * {at};\n");
        product.write(&format!("shop/src/area{}/Part{number}.ts", number % 30), (0..40).map(line).collect::<String>());
    }
    let ran = product.run(&["import", "shop"]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
    (vendor, product)
}

#[tokio::test]
async fn a_one_line_change_is_found_at_once_and_takes_under_30_000_tokens() {
    let (vendor, product) = imported(|_| heading("Hello")).await;
    let ran = product.run(&["edit", "shop", "Change \"Welcome to the depot\" to \"Hello\""]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (0, ("reached", "runs", 2)), "{ran:?}");
    let bytes: usize = vendor.requests().iter().map(|request| request.body.to_string().len()).sum();
    assert!(vendor.requests().len() == 2 && bytes / 3 < 30_000, "{bytes} bytes");
}

#[tokio::test]
async fn the_model_searches_and_reads_what_it_was_not_shown() {
    let (vendor, product) = imported(|request| match () {
        () if request.mentions("figure417x39 = (rows") => whole("area27/Part417.ts", "export const figure = 0;"),
        () if request.mentions("src/area27/Part417.ts:1:") => "READ: src/area27/Part417.ts".into(),
        () => "SEARCH: figure417x0".into(),
    })
    .await;
    let ran = product.run(&["edit", "shop", "Simplify the oddest one"]).await;
    assert_eq!((ran.code, verdict(&ran.json).2, vendor.requests().len()), (0, 2, 4), "{ran:?}");
}

#[tokio::test]
async fn what_worked_before_an_edit_must_work_after_it_unless_the_edit_outdates_it() {
    let step = |size: u32| whole("zone/rules.ts", &format!("export const step = {size};"));
    let (_vendor, product) = imported(move |request| match () {
        () if request.mentions("This worked before the edit, and fails now: adding") => step(1),
        () if request.mentions("by five") => step(5),
        () => heading("Hello") + &step(5),
    })
    .await;
    let ran = product.run(&["edit", "shop", "Say Hello, in heading.ts and rules.ts"]).await;
    assert_eq!((ran.code, verdict(&ran.json).2, &ran.json["tally"]["fixes"]), (0, 3, &1.into()), "{ran:?}");
    let ran = product.run(&["edit", "shop", "Count by five, in rules.ts"]).await;
    assert_eq!((ran.code, verdict(&ran.json).2, &ran.json["tally"]["fixes"]), (0, 4, &0.into()), "{ran:?}");
}
