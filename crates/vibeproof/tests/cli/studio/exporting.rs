//! Taking an app away, from the terminal and from the studio.

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

#[tokio::test]
async fn each_format_is_exported_and_nobodys_file_is_overwritten() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let id = served.made("tools/tally").await;
    let read = |path: &str| std::fs::read_to_string(product.folder().join(path)).unwrap();

    for flags in [&[][..], &[], &["--out", "one.html"], &["--format", "vite", "--out", "project"]] {
        let ran = product.run(&[&["export", "tools/tally"], flags].concat()).await;
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    assert!(!read("tools-tally/index.html").contains("__vibeproof") && !read("one.html").contains("App.tsx:"));
    assert!(read("project/package.json").contains("@playwright/test"));
    assert!(read("project/checks/app.spec.js").contains("await app.click(\"Take\");\n  await app.see(\"Count: -1\");"));

    product.write("project/package.json", "mine");
    let refused = product.run(&["export", "tools/tally", "--format", "vite", "--out", "project"]).await;
    assert!(refused.code == 2 && refused.stderr.contains("package.json"), "{refused:?}");
    assert_eq!(read("project/package.json"), "mine");

    let steps = r#"
- click: Export
- click: { name: Download, in: { role: listitem, has: Single HTML file } }
- expect: { download: tools-tally.html }
- click: { name: Download, in: { role: listitem, has: Vite project } }
- expect: { download: tools-tally.zip }
"#;
    Visitor::at(&served.url(&format!("/apps/{id}"))).await.does(steps).await;
}

const ROUTED: &str = r##"```tsx App.tsx
import { BrowserRouter, Link, Route, Routes } from "react-router";
import icons from "./icons.svg";
import dot from "./dot.svg";
const home = <><Link to="/notes/7">Open</Link><svg><use href={`${icons}#box`} /></svg><img src={dot} alt="Dot" /></>;
export default () => (
  <BrowserRouter><Routes><Route path="/" element={home} /><Route path="/notes/:id" element={<h1>A note</h1>} /></Routes></BrowserRouter>
);
```
```svg icons.svg
<svg xmlns="http://www.w3.org/2000/svg"><symbol id="box"><rect width="20" height="20" /></symbol></svg>
```
```svg dot.svg
<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><circle r="4" /></svg>
```"##;

#[tokio::test]
async fn an_export_works_at_the_root_in_a_sub_folder_and_as_one_file() {
    let vendor = models([vibeproof_model::scripted::Answer::text(ROUTED)]).await;
    let product = product(&vendor);
    assert_eq!(product.run(&["create", "routed", "--level", "quick", "--out", "made"]).await.code, 0);
    for out in ["site", "one.html"] {
        assert_eq!(product.run(&["export", "routed", "--out", out]).await.code, 0);
    }
    let serve = async |folder: std::path::PathBuf| {
        let file = async move |uri: axum::http::Uri| {
            let path = folder.join(&uri.path()[1..]);
            let is_page = path.extension().is_none();
            let page = [path.join("index.html"), folder.join("index.html")].into_iter().find(|page| page.is_file());
            let path = page.filter(|_| is_page).unwrap_or(path);
            let kind = match path.extension().and_then(|ending| ending.to_str()) {
                Some("js") => "text/javascript",
                Some("css") => "text/css",
                Some("svg") => "image/svg+xml",
                _ => "text/html",
            };
            std::fs::read(path)
                .map(|body| ([("content-type", kind)], body))
                .map_err(|_| axum::http::StatusCode::NOT_FOUND)
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(file)).await });
        origin
    };
    let (root, above) = (serve(product.folder().join("site")).await, serve(product.folder().into()).await);
    for address in [format!("{root}/"), format!("{above}/site/"), format!("{above}/made/"), format!("{above}/one.html")]
    {
        let mut visitor = Visitor::at(&address).await;
        visitor.does("- see: Open").await;
        let drawn =
            "document.querySelector('use').getBBox().width === 20 && document.querySelector('img').naturalWidth === 8";
        until(&address, async || visitor.reads::<bool>(drawn).await.then_some(())).await;
        visitor.does("- click: Open\n- see: A note\n- reload\n- see: A note").await;
        assert_eq!(visitor.reads::<String>("location.hash").await.is_empty(), address.starts_with(&format!("{root}/")));
    }
}
