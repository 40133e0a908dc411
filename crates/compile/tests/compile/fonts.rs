//! The catalogue's typefaces.

use crate::{build, compiler, css, site};

#[tokio::test]
async fn a_typeface_brings_only_the_subsets_that_the_app_needs_to_each_form() {
    let app = "import '@fontsource-variable/oswald';\nimport './index.css';\nexport default () => <p>Привет, café</p>;";
    let build = build(&[("App.tsx", app), ("index.css", "@import '@fontsource-variable/fraunces';")]).await;
    let site = site(&build);
    let names =
        site.iter().filter(|(path, _)| path.ends_with(".woff2")).map(|(path, _)| path.rsplit('/').next().unwrap());
    let mut subsets: Vec<_> = names.map(|name| name.split("-wght").next().unwrap()).collect();
    subsets.sort();
    assert_eq!(subsets, ["fraunces-latin", "oswald-cyrillic", "oswald-latin"]);

    let html = compiler().single_html(&build).await.unwrap();
    assert_eq!((html.matches("@font-face").count(), html.matches("data:font/woff2").count()), (3, 3));
    let project = compiler().vite_project(&build, "a").unwrap();
    assert_eq!(project.text("package.json").unwrap().matches("@fontsource-variable/").count(), 2);
}

#[tokio::test]
async fn each_typeface_has_the_family_name_that_models_are_taught() {
    let taught = include_str!("../../../generate/prompts/system/knowledge.md");
    let packages = vibeproof_packages::catalogue().filter_map(|(name, _)| name.strip_prefix("@fontsource-variable/"));
    let names: Vec<_> = packages.collect();
    let sheet: String = names.iter().map(|name| format!("@import '@fontsource-variable/{name}';\n")).collect();
    let css = css(&build(&[("App.tsx", "import './a.css';\nexport default () => <p />;"), ("a.css", &sheet)]).await);
    let families = css.split("@font-face { font-family:").skip(1).map(|rule| rule.split(" Variable").next().unwrap());
    let families: Vec<_> = families.map(|family| family.trim_matches([' ', '"', '\''])).collect();
    assert_eq!(families.iter().map(|family| family.to_lowercase().replace(' ', "-")).collect::<Vec<_>>(), names);
    assert!(families.iter().all(|family| taught.contains(family)), "{families:?}");
}
