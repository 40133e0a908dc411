//! Projects with a back end come in from hosted Supabase, and go out to it.

use std::path::Path;

use serde_json::json;
use vibeproof_model::scripted::Answer;

use crate::product::Product;
use crate::tally::{Asked, models, product, requests};

const LIVE: &str = "abcdefghijklmnopqrst";
const KEY: &str = "eyJh.eyJpc3MiOiJzdXBhYmFzZSJ9.c2ln";
const APP: &str = r#"import { useEffect, useState } from "react";
import { supabase } from "@/integrations/supabase/client";

export default function App() {
  const [notes, setNotes] = useState<any[]>([]);
  const load = async () => setNotes((await supabase.from("notes").select().throwOnError()).data);
  useEffect(() => void load(), []);
  return <main><h1>{notes.length} notes</h1><button onClick={() => supabase.from("notes").insert({}).then(load)}>Add</button></main>;
}"#;
const MIGRATION: &str = "supabase/migrations/0001_notes.sql";
/// With no row-level security, so that a visitor can change a member's note.
const NOTES: &str = "create table notes (id serial primary key, user_id uuid default auth.uid() references auth.users, body text default 'a');";

fn read(product: &Product, path: &str) -> String {
    std::fs::read_to_string(product.folder().join(path)).unwrap()
}

fn texts_in(folder: &Path) -> String {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { texts_in(&path) } else { std::fs::read_to_string(path).unwrap() }).collect()
}

#[tokio::test]
async fn an_import_runs_without_its_live_project_and_reports_on_access() {
    let vendor = models([Answer::text(format!("```tsx src/App.tsx\n{}\n```", APP.replace("Add", "New")))]).await;
    let product = product(&vendor);
    let client = format!(
        "import {{ createClient }} from '@supabase/supabase-js';
         export const supabase = createClient('https://{LIVE}.supabase.co', '{KEY}');"
    );
    for (path, text) in [
        ("package.json", "{}"),
        ("README.md", "Ours."),
        (".env", &format!("VITE_SUPABASE_PROJECT_ID={LIVE}\nVITE_SUPABASE_ANON_KEY={KEY}")),
        ("src/App.tsx", APP),
        ("src/integrations/supabase/client.ts", &client),
        ("supabase/config.toml", &format!("project_id = \"{LIVE}\"")),
        ("supabase/functions/mail/index.ts", "Deno.serve(() => new Response());"),
        (MIGRATION, NOTES),
    ] {
        product.write(&format!("notes/{path}"), text);
    }
    let output = product.command(&["import", "notes"]).output().await.unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{output:?}");
    for words in ["The access proof found", "HOLE     notes", "live Supabase project"] {
        assert!(printed.contains(words), "{words}: {printed}");
    }
    assert!(read(&product, "notes/.env").contains(KEY));

    let edited = product.run(&["edit", "notes", "Rename the button of the supabase client", "--level", "quick"]).await;
    assert_eq!(edited.code, 0, "{edited:?}");
    assert!(requests(&vendor, Asked::Author).last().unwrap().mentions("createClient"));
    assert!(!vendor.requests().iter().any(|prompt| prompt.mentions(LIVE) || prompt.mentions(KEY)));

    assert_eq!(product.run(&["export", "notes", "--out", "out"]).await.code, 0);
    let exported = texts_in(&product.folder().join("out"));
    assert!(!exported.contains(LIVE) && !exported.contains(KEY));
    assert!(read(&product, "out/src/integrations/supabase/client.ts").contains("(import.meta.env.VITE_SUPABASE_URL,"));
    assert!(read(&product, "out/README.md") == "Ours." && read(&product, "out/supabase/README.md").contains("grants"));
}

#[tokio::test]
async fn a_tanstack_start_project_is_named_as_such() {
    let product = Product::new();
    product.write("start/package.json", r#"{ "dependencies": { "@tanstack/react-start": "1" } }"#);
    product.write("start/src/router.tsx", "export {};");
    let ran = product.run(&["import", "start"]).await;
    assert!(ran.code == 1 && ran.json["still_failing"][0].to_string().contains("a TanStack Start project"), "{ran:?}");
}

#[tokio::test]
async fn an_app_with_a_back_end_leaves_only_as_a_project() {
    let sql = "create table notes (id int default 1); grant select, insert on notes to anon, authenticated;";
    let vendor = models([Answer::text(format!("```tsx App.tsx\n{APP}\n```\n```sql {MIGRATION}\n{sql}\n```"))]).await;
    let product = product(&vendor);
    let created = product.run(&["create", "notes", "--level", "quick", "--out", "site"]).await;
    assert_eq!((created.code, &created.json["status"]), (2, &json!("runs")), "{created:?}");
    for flags in [["--format", "site"], ["--out", "one.html"]] {
        let refused = product.run(&[&["export", "notes"], &flags[..]].concat()).await;
        assert!(refused.code == 2 && refused.stderr.contains("--format vite"), "{refused:?}");
    }
    assert!(["site", "notes", "one.html"].iter().all(|path| !product.folder().join(path).exists()));

    assert_eq!(product.run(&["export", "notes"]).await.json["format"], "vite");
    assert_eq!(read(&product, &format!("notes/{MIGRATION}")).trim(), sql);
    assert_eq!(read(&product, "notes/.env.example"), "VITE_SUPABASE_URL=\nVITE_SUPABASE_PUBLISHABLE_KEY=\n");
    for (path, words) in [
        ("README.md", "supabase db push"),
        (".gitignore", ".env"),
        ("vite.config.ts", ", requireSupabase]"),
        ("playwright.config.js", "import \"./checks/database.js\";"),
        ("playwright.config.js", "workers: 1"),
        ("checks/README.md", "RESET_COMMAND"),
    ] {
        assert!(read(&product, &format!("notes/{path}")).contains(words), "{path}");
    }
    let probed = product.run(&["probe", "notes", "--actions", "3"]).await;
    assert_eq!(probed.code, 0, "{probed:?}");
}

#[tokio::test]
async fn an_import_with_a_dead_control_says_that_it_can_be_opened() {
    let product = Product::new();
    product.write("page/App.tsx", "export default () => <main><h1>News</h1><button>Subscribe</button></main>;");
    let ran = product.run(&["import", "page"]).await;
    assert!(ran.code == 1 && ran.json["message"].to_string().contains("can be opened"), "{ran:?}");

    product.write(&format!("page/{MIGRATION}"), "s\0e\0l\0");
    let ran = product.run(&["probe", "page"]).await;
    assert!(ran.code == 2 && ran.stderr.contains("is not UTF-8"), "{ran:?}");
}
