//! An imported project: its git-ignored files stay where they are, and the rest comes back as it was.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use vibeproof_model::scripted::Answer;
use vibeproof_store::{Location, NewVersion, Store};

use super::served::Served;
use crate::product::Product;
use crate::tally::*;

const APP: &str = "import { Note } from './components/ui/note';
export default () => <main><h1>{import.meta.env.VITE_NAME}</h1><Note /></main>;\n";
const NOTE: &str = "export const Note = () => <p>Billing address</p>;\n";

const TRACKED: [(&str, &str); 11] = [
    (
        "package.json",
        r#"{ "scripts": { "test": "vitest" }, "dependencies": { "react": "18.3.1", "react-dom": "18.3.1" } }"#,
    ),
    ("index.html", "<title>CRM</title><div id=root></div><script type=module src=/src/main.tsx></script>"),
    (
        "src/main.tsx",
        "import { createRoot } from 'react-dom/client'; import App from './App';
         createRoot(document.getElementById('root')!).render(<App />);",
    ),
    ("src/App.tsx", APP),
    ("src/components/ui/note.tsx", NOTE),
    (".gitignore", ".env.local\nconfig.local.js\nserviceAccount.json\n*.zip"),
    ("src/.gitignore", "secrets.ts\n"),
    (".github/workflows/ci.yml", "on: push\n"),
    ("yarn.lock", "# yarn lockfile v1\n"),
    ("playwright.config.js", "export default {};\n"),
    ("checks/README.md", "Ours.\n"),
];
const IGNORED: [(&str, &str); 5] = [
    (".env.local", "VITE_NAME=Acme\nVITE_UNUSED=PRIVATE-1\n"),
    ("config.local.js", "export const password = 'PRIVATE-2';"),
    ("serviceAccount.json", "\"PRIVATE-3\""),
    ("src/secrets.ts", "export const key = 'PRIVATE-4';"),
    ("public/backup.zip", "PRIVATE-5"),
];

async fn import(product: &Product) {
    TRACKED.iter().chain(&IGNORED).for_each(|(path, text)| drop(product.write(&format!("crm/{path}"), text)));
    let ran = product.run(&["import", "crm"]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
}

fn texts_in(folder: &Path) -> String {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { texts_in(&path) } else { std::fs::read_to_string(path).unwrap() }).collect()
}

/// Exports the app in each format, and returns what the export of the project printed.
async fn export_without_secrets(product: &Product) -> Value {
    let mut printed = Value::Null;
    for (format, out) in [("site", "out/site"), ("html", "out/one.html"), ("vite", "out/project")] {
        let ran = product.run(&["export", "crm", "--format", format, "--out", out]).await;
        assert_eq!(ran.code, 0, "{ran:?}");
        printed = ran.json;
    }
    assert!(!texts_in(&product.folder().join("out")).contains("PRIVATE"));
    assert!(texts_in(&product.folder().join("out/site")).contains("Acme"));
    assert!(!texts_in(&product.folder().join("out/project")).contains("Acme"));
    printed
}

fn note_saying(words: &str) -> Answer {
    Answer::text(format!("```tsx src/components/ui/note.tsx\n{}```", NOTE.replace("Billing address", words)))
}

#[tokio::test]
async fn ignored_files_reach_no_prompt_or_export_and_an_unseen_file_is_shown_before_it_changes() {
    let vendor = models([note_saying("Blind"), note_saying("Postal address")]).await;
    let product = product(&vendor);
    import(&product).await;
    let ran = product.run(&["edit", "crm", "Reword it, as config.local.js and .env.local say"]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
    let prompts = requests(&vendor, Asked::Author);
    assert_eq!(Vec::from_iter(prompts.iter().map(|prompt| prompt.mentions(NOTE.trim()))), [false, true]);
    assert!(!vendor.requests().iter().any(|prompt| prompt.mentions("PRIVATE")));
    // The page shows this value, so the evaluator sees it there.
    assert!(!prompts.iter().any(|prompt| prompt.mentions("Acme")));

    export_without_secrets(&product).await;
    let read = |path: &str| std::fs::read_to_string(product.folder().join("out/project").join(path)).unwrap();
    for (path, text) in TRACKED {
        assert_eq!(read(path), text.replace("Billing", "Postal"));
    }
    assert!(
        read("checks-2/package.json").contains("playwright test") && read("checks-2/app.checks.js").contains("test(")
    );
}

#[tokio::test]
async fn an_upload_follows_its_gitignore_and_an_import_of_an_ignored_file_is_named() {
    let product = Product::new();
    let served = Served::quick(&product).await;
    let mut files = BTreeMap::from_iter(TRACKED.into_iter().chain(IGNORED));
    files.insert("src/App.tsx", "import { key } from './secrets';\nexport default () => <p>{key}</p>;");
    let submitted = served.post("imports", json!({ "name": "crm", "files": files })).await;
    let events = json!(served.events(&submitted["run"], "").await).to_string();
    assert!(events.contains("src/secrets.ts is git-ignored"), "{events}");
    let stored = served.get("apps/crm/versions/1/files").await;
    let stored_ignored = IGNORED.map(|(path, _)| path).into_iter().filter(|path| stored.get(path).is_some());
    assert_eq!(Vec::from_iter(stored_ignored), [".env.local"]);
}

/// Rewrites version 1 as it was stored before imports read `.gitignore`, and returns the app's id and its module with variables.
async fn store_with_ignored_files(product: &Product) -> (String, String) {
    let store = Store::open(&Location::Sqlite(product.folder().join("home/vibeproof.db"))).await.unwrap();
    let id = store.app("crm").await.unwrap().unwrap().id;
    let (head, mut body) = store.version::<Value>(&id, 1).await.unwrap().unwrap();
    body["files"].as_object_mut().unwrap().retain(|path, _| !format!("/{path}").contains("/.") && path != "yarn.lock");
    for (path, text) in IGNORED {
        body["files"][path] = store.put_blob(&id, text.as_bytes()).await.unwrap().into();
    }
    body["site"]["backup.zip"] = body["files"]["public/backup.zip"].clone();
    let (module, hash) =
        body["site"].as_object_mut().unwrap().iter_mut().find(|(path, _)| path.contains("/App_")).unwrap();
    let code = String::from_utf8(store.blob(hash.as_str().unwrap()).await.unwrap().unwrap().to_vec()).unwrap();
    let code = code.replacen('{', r#"{"VITE_UNUSED":"PRIVATE-1","#, 1);
    *hash = store.put_blob(&id, code.as_bytes()).await.unwrap().into();
    let module = module.clone();
    let (run, label, status, slot) = (&head.run, &head.label, head.status, body["slot"].as_str().unwrap());
    let version =
        NewVersion { app: &id, run, slot, label, status, score: None, not_built: &[], thumbnail: None, body: &body };
    assert_eq!(store.save_version(&version).await.unwrap(), 1);
    (id, module)
}

#[tokio::test]
async fn a_project_that_was_stored_with_its_ignored_files_does_not_leak_them() {
    let reply = Answer::text(format!("```tsx src/App.tsx\n{}```", APP.replace("h1", "h2")));
    let vendor = models([reply]).await;
    let product = product(&vendor);
    import(&product).await;
    let (id, module) = store_with_ignored_files(&product).await;

    let served = Served::quick(&product).await;
    let fetch = async |path: &str| served.get_from(&format!("{id}.vibeproof.localhost"), path).send().await.unwrap();
    let code = fetch(&format!("/{module}")).await.text().await.unwrap();
    assert!(code.contains("Acme") && !code.contains("PRIVATE"), "{code}");
    assert_eq!(fetch("/backup.zip").await.status(), 404);
    served.kill().await;

    assert_eq!(product.run(&["edit", "crm", "Use what src/secrets.ts has"]).await.code, 0);
    assert!(!vendor.requests().iter().any(|prompt| prompt.mentions("PRIVATE")));
    let left_out = [".env.local", "config.local.js", "public/backup.zip", "serviceAccount.json", "src/secrets.ts"];
    assert_eq!(export_without_secrets(&product).await["left_out"], json!(left_out));
}
