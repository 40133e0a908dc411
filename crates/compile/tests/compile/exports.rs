//! The single HTML file and the Vite project.

use vibeproof_compile::{BuildOptions, CompileError};

use crate::{build, compiler, css};

const FILES: [(&str, &str); 4] = [
    (
        "App.tsx",
        "import './index.css';\nimport { Button } from '@/components/ui/button';\nimport { label } from '@/lib/styled';
import dot from './dot.svg';\nexport default () => <Button className='card'><img src={dot} alt={label} /></Button>;",
    ),
    ("lib/styled.ts", "export const label = '</script><!--';"),
    ("index.css", "@import 'tailwindcss';\n.card { @apply border-border; background: url(dot.svg) }"),
    ("dot.svg", "<svg/>"),
];

#[tokio::test]
async fn one_html_file_needs_no_other() {
    let html = compiler().single_html(&build(&FILES).await).await.unwrap();
    assert_eq!(html.matches("data:image/svg+xml;base64,PHN2Zy8+").count(), 2);
    assert_eq!(html.matches("</script").count(), 1);
    assert!(!html.contains("/assets/") && !html.contains("<!--"));
}

#[tokio::test]
async fn a_site_whose_code_cannot_be_joined_is_still_exported_for_a_hosts_root() {
    let built = build(&[("App.tsx", "export default () => <p onClick={() => import('./gone/' + name)} />;")]).await;
    assert_eq!(compiler().relocatable_site(&built).await.unwrap(), *crate::site(&built));
}

#[tokio::test]
async fn a_vite_project_stands_on_its_own() {
    let project = compiler().vite_project(&build(&FILES).await, "Games / Tetris").unwrap();
    let manifest: serde_json::Value = serde_json::from_str(project.text("package.json").unwrap()).unwrap();
    assert_eq!(manifest["name"], "games-tetris");
    assert!(manifest["dependencies"]["radix-ui"].is_string() && manifest["dependencies"]["recharts"].is_null());
    assert!(project.contains("src/kit/lib/styled.tsx") && !project.contains("src/components/ui/card.tsx"));
    assert!(project.text("src/App.tsx").unwrap().starts_with("import { Button }"));

    // As a user's own project, it has no kit and no theme but those that it holds.
    let options = BuildOptions { trust_package_json: true, ..BuildOptions::default() };
    let rebuilt = compiler().build(project, &options).await.unwrap();
    assert!(css(&rebuilt).contains(".card { border-color: var(--border);"));
    assert_eq!(rebuilt.repairs, []);
}

#[tokio::test]
async fn an_app_that_did_not_build_is_not_exported() {
    let broken = build(&[("App.tsx", "export default () => <p>{(</p>;")]).await;
    assert!(matches!(compiler().vite_project(&broken, "a"), Err(CompileError::NotBuilt)));
}
