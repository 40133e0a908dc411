//! Existing Vite projects, on their own packages and config files.

use vibeproof_compile::{Build, BuildOptions};

use crate::{build_with, css, fault, file};

const PROJECT: [(&str, &str); 8] = [
    (
        "package.json",
        r#"{ "dependencies": { "react": "18.3.1", "react-dom": "18.3.1", "unused": "github:some/one" },
             "devDependencies": { "tailwindcss": "3.4.17", "tailwindcss-animate": "1.0.7", "never-fetched": "0" } }"#,
    ),
    (
        "index.html",
        "<head><title>%VITE_NAME%</title></head><div id=root></div><script type=module src=/src/main.tsx></script>",
    ),
    (".env", "VITE_NAME=Shop"),
    (
        "vite.config.ts",
        "import { defineConfig } from 'vite'; import react from '@vitejs/plugin-react'; import { tag } from 'tagger';
         import { fileURLToPath } from 'node:url';
         export default defineConfig(({ mode }) => ({ plugins: [react(), mode && tag()],
           resolve: { alias: { '~parts': fileURLToPath(new URL('./src/parts', import.meta.url)) } } }));",
    ),
    (
        "src/main.tsx",
        "import { createRoot } from 'react-dom/client'; import { Box } from '~parts/Box'; import './index.css';
        createRoot(document.getElementById('root')!).render(<Box />);",
    ),
    ("src/parts/Box.tsx", "export const Box = () => <p className='bg-brand bg-opacity-50 animate-in heroText' />;"),
    (
        "src/index.css",
        "@tailwind base;\n@tailwind utilities;\n@import url('https://fonts.test/a?w=1;2');\n@layer utilities { .heroText { @apply text-brand } }",
    ),
    ("palette.ts", "export const brand: string = '#010203';"),
];

async fn project(changes: &[(&str, &str)]) -> Build {
    build_with(&[&PROJECT, changes].concat(), BuildOptions { trust_package_json: true, ..BuildOptions::default() })
        .await
}

#[tokio::test]
async fn a_tailwind_3_project_builds_unchanged() {
    let config = "import type { Config } from 'tailwindcss'; import { brand } from './palette';
        export default { theme: { extend: { colors: { brand } } }, plugins: [require('tailwindcss-animate')] } satisfies Config;";
    let build = project(&[("tailwind.config.ts", config)]).await;
    let css = css(&build);
    assert!(css.starts_with("@import url('https://fonts.test/a?w=1;2');"));
    for rule in [".bg-opacity-50 {", "rgb(1 2 3 /", ".animate-in {", ".heroText {", "box-sizing: border-box"] {
        assert!(css.contains(rule), "{rule}");
    }
    assert_eq!((build.repairs.len(), build.packages["react"].as_str()), (0, "18.3.1"));
    let (_, page) = file(&build, "index.html");
    assert!(page.contains("<title>Shop</title>") && !page.contains("main.tsx"));
}

#[tokio::test]
async fn a_config_has_no_files_or_processes() {
    let configs =
        [("require('fs').readFileSync('package.json')", "no access"), ("require('child_process')", "child_process")];
    for (config, cause) in configs {
        let build = project(&[("tailwind.config.js", config)]).await;
        assert!(fault(&build).0 == "tailwind.config.js" && fault(&build).2.contains(cause), "{:?}", fault(&build));
    }
}

#[tokio::test]
async fn a_broken_manifest_is_diagnosed_at_its_line() {
    let build = project(&[("package.json", "{\n\"dependencies\": {,}\n}")]).await;
    assert_eq!((fault(&build).0, fault(&build).1), ("package.json", Some(2)));
}

#[tokio::test]
async fn a_site_holds_only_the_variables_that_its_code_reads() {
    let env = "VITE_NAME=Shop\nVITE_URL=value-of-url\nVITE_URL_KEY=value-of-key\nVITE_OTHER=value-of-other";
    for (code, expected) in [
        ("(import.meta as any).env?.VITE_URL + ' needs VITE_OTHER' /* import.meta.env.VITE_URL_KEY */", "url"),
        ("import.meta.env['VITE_URL_KEY']", "key"),
        ("(({ VITE_URL, VITE_OTHER }) => VITE_URL + VITE_OTHER)(import.meta.env)", "url other"),
        ("((name: string) => import.meta.env[`VITE_${name}`])('OTHER')", "other"),
        ("JSON.stringify(import.meta.env)", ""),
        ("import.meta.url", ""),
    ] {
        let part = format!("export const Box = () => <p>{{{code}}}</p>;");
        let site = crate::site(&project(&[(".env", env), ("src/parts/Box.tsx", &part)]).await);
        let text = String::from_iter(site.iter().map(|(_, content)| String::from_utf8_lossy(content)));
        let held = ["url", "key", "other"].into_iter().filter(|name| text.contains(&format!("value-of-{name}")));
        assert_eq!(Vec::from_iter(held).join(" "), expected, "{code}");
    }
}

fn all_text(build: &Build) -> String {
    crate::site(build).iter().map(|(path, content)| format!("{path} {}", String::from_utf8_lossy(content))).collect()
}

#[tokio::test]
async fn globs_templates_defines_and_variables_are_written_out() {
    let config = "export default { base: '/shop/', define: { __VERSION__: '\"v7\"', 'process.env.KEY': JSON.stringify('defined') },
        resolve: { alias: [{ find: /^~parts/, replacement: '/src/parts' }, { find: 'react@18.3.1', replacement: 'react' }] },
        plugins: [...(process.env.REPL_ID ? [await import('gone').then((it) => it.plugin())] : [])] }";
    let part = "import { useId } from 'react@18.3.1'; import Logo from './logo.svg?react';
        const texts = import.meta.glob(['./texts/*.md', '!**/draft.md'], { eager: true, query: '?raw', import: 'default' });
        const load = (name: string) => import(`./pages/${name}.tsx`), picture = (name: string) => new URL(`./${name}.svg`, import.meta.url);
        export const Box = () => <Logo id={useId()} onClick={() => [texts, load, picture, { __VERSION__ }, process.env.KEY, import.meta.env.VITE_API]} />;";
    let build = project(&[
        ("vite.config.ts", config),
        (".env", "VITE_HOST=shop.test\nVITE_API=https://${VITE_HOST}/${VITE_PATH:-v1}"),
        ("src/parts/Box.tsx", part),
        ("src/parts/logo.svg", "<svg stroke-width='2'><path/></svg>"),
        ("src/parts/texts/a.md", "First text"),
        ("src/parts/texts/draft.md", "Unfinished text"),
        ("src/parts/pages/Cart.tsx", "export default 'The cart page';"),
        ("public/hours.json", "{}"),
    ])
    .await;
    let text = all_text(&build);
    for expected in [
        "\"./texts/a.md\"",
        "First text",
        "\"./pages/Cart.tsx\"",
        "The cart page",
        "/assets/logo_",
        "strokeWidth",
        "\"v7\"",
        "\"defined\"",
        "https://shop.test/v1",
        "shop/hours.json",
    ] {
        assert!(text.contains(expected), "{expected}");
    }
    assert!(!text.contains("Unfinished text") && build.repairs.is_empty(), "{:?}", build.repairs);
}

#[tokio::test]
async fn a_page_in_a_folder_of_its_own_has_all_of_its_scripts_and_files() {
    let page = "<img src=/src/a.png><img src=/b.png><script type=module src=/src/main.tsx></script><script type=module>import './src/other'</script>";
    let build = project(&[
        ("vite.config.ts", "export default { root: 'client' }"),
        ("client/index.html", page),
        ("client/src/main.tsx", "document.title = 'Main ran';"),
        ("client/src/other.ts", "document.title = 'Other ran';"),
        ("client/src/a.png", "a"),
        ("client/public/b.png", "b"),
    ])
    .await;
    let (text, (_, page)) = (all_text(&build), file(&build, "index.html"));
    assert!(text.contains("Main ran") && text.contains("Other ran") && crate::site(&build).get("b.png").is_some());
    assert!(page.contains("/assets/a_") && page.contains("src=/b.png") && !page.contains("./src/other"), "{page}");
}

#[tokio::test]
async fn a_project_that_renders_on_a_server_is_named() {
    let files =
        [("package.json", r#"{ "dependencies": { "next": "15" } }"#), ("app/page.tsx", "export default () => <p />;")];
    let build = build_with(&files, BuildOptions { trust_package_json: true, ..BuildOptions::default() }).await;
    assert!(fault(&build).2.contains("a Next.js project"));
}

#[tokio::test]
async fn replits_theme_file_becomes_the_pages_variables() {
    let manifest = r#"{ "dependencies": { "react": "18.3.1", "react-dom": "18.3.1" },
        "devDependencies": { "tailwindcss": "3.4.17", "tailwindcss-animate": "1.0.7", "@replit/vite-plugin-shadcn-theme-json": "0.0.4" } }"#;
    let config = "import theme from '@replit/vite-plugin-shadcn-theme-json';
        export default { plugins: [theme()], resolve: { alias: { '~parts': '/src/parts' } } }";
    let theme =
        r#"{ "variant": "professional", "primary": "hsl(190, 90%, 50%)", "appearance": "dark", "radius": 0.75 }"#;
    let build = async |theme: &str| {
        project(&[("package.json", manifest), ("vite.config.ts", config), ("theme.json", theme), ("src/index.css", "")])
            .await
    };
    let built = build(&format!("\u{feff}{theme}")).await;
    let (_, page) = file(&built, "index.html");
    assert!(page.contains("--primary: 190 90% 50%") && page.contains("--radius: 0.75rem"), "{page}");
    assert_eq!(build(&theme.replace("hsl", "no")).await.diagnostics[0].file.as_deref(), Some("theme.json"));
}
