//! Tailwind 4 and an app's own stylesheets.

use crate::{build, css, fault, file};

const APP: &str =
    "import './index.css';\nexport default () => <p className={`size-4 ${1 ? 'prose bg-brand' : ''}`} />;";

#[tokio::test]
async fn an_apps_stylesheet_follows_the_theme_and_can_apply_it() {
    let sheet = "@import 'tailwindcss';\n@import './brand.css';\n.card { @apply border-border }";
    let css =
        css(&build(&[("App.tsx", APP), ("index.css", sheet), ("brand.css", "@theme { --color-brand: #123 }")]).await);
    for rule in [".size-4 {", ".prose {", ".card { border-color: var(--border); }", "--color-brand: #123"] {
        assert!(css.contains(rule), "{rule}");
    }
    assert_eq!(css.matches(".size-4 {").count(), 1);
}

#[tokio::test]
async fn a_config_that_a_model_wrote_is_used() {
    let config = "export default { theme: { extend: { colors: { brand: '#abc123', primary: 'hsl(var(--primary))' } } }, plugins: [require('tailwindcss-animate')] }";
    let css =
        css(&build(&[("App.tsx", APP), ("index.css", "a { @apply text-primary }"), ("tailwind.config.js", config)])
            .await);
    assert!(css.contains(".bg-brand { background-color: #abc123; }"));
    assert!(css.contains("a { color: hsl(var(--primary)); }"), "the config wins over the kit's theme");
}

#[tokio::test]
async fn a_fault_is_placed_in_its_stylesheet() {
    let build =
        build(&[("App.tsx", APP), ("index.css", "@import './b.css';"), ("b.css", "\n.a { @apply bg-nothing }")]).await;
    let (file, line, message) = fault(&build);
    assert_eq!((file, line), ("b.css", Some(2)));
    assert!(message.contains("bg-nothing"));
}

#[tokio::test]
async fn css_modules_get_names_of_their_own() {
    let app = "import a from './a/x.module.css';\nimport b from './b/x.module.css';\nexport default () => <p className={a.box + b.box} />;";
    let build =
        build(&[("App.tsx", app), ("a/x.module.css", ".box { @apply p-1 }"), ("b/x.module.css", ".box { top: 7px }")])
            .await;
    let (css, (_, script)) = (css(&build), file(&build, "x_"));
    let name = script.split('"').find(|part| part.ends_with("_box")).unwrap();
    assert_eq!((css.matches("_box {").count(), css.matches(&format!(".{name} {{")).count()), (2, 1));
    assert!(!css.contains("@apply"));
}
