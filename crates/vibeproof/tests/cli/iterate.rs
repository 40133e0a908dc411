//! `iterate`: a command as the generator.

use axum::Router;
use axum::response::Html;

use crate::product::Product;

const SPEC: &str = "# Lamp\n\n## Requirements\n- FR-001: \"Switch\" turns the lamp on.\n\n## Scenarios\n\
                    **Scenario 1:** It lights (FR-001)\n\n```yaml\n- click: Switch\n- see: Lamp is on\n```\n";

/// Serves a lamp that shows the word in `word.txt` once it is switched.
async fn serve_lamp(product: &Product) -> String {
    let file = product.write("word.txt", "");
    let page = move || {
        let word = std::fs::read_to_string(&file).unwrap();
        let script = format!("lamp.textContent = 'Lamp is {}'", word.trim());
        std::future::ready(Html(format!(
            "<title>Lamp</title><p id=lamp>Lamp is off</p><button onclick=\"{script}\">Switch</button>"
        )))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(page)).into_future());
    product.write("spec.md", SPEC);
    url
}

#[tokio::test]
async fn the_command_gets_the_failures_and_cannot_edit_its_exam() {
    let product = Product::new();
    let url = serve_lamp(&product).await;
    let command = "cat > round-$VIBEPROOF_ROUND.txt; echo noise; sed -i.old 's/is on/is dim/' spec.md; \
                   if [ $VIBEPROOF_ROUND = 1 ]; then echo dim; else echo on; fi > word.txt";
    let ran = product.run(&["iterate", "--spec", "spec.md", "--url", &url, "--generator", command]).await;
    assert_eq!((ran.code, &ran.json["passed"]), (0, &true.into()), "{ran:?}");
    let heard = |round| std::fs::read_to_string(product.folder().join(format!("round-{round}.txt"))).unwrap();
    assert_eq!(heard(1), SPEC);
    assert!(heard(2).starts_with(SPEC) && heard(2).contains("Lamp is dim"), "{}", heard(2));
}

#[tokio::test]
async fn it_ends_when_the_rounds_run_out_or_the_command_fails() {
    let product = Product::new();
    let url = serve_lamp(&product).await;
    let iterate = ["iterate", "--spec", "spec.md", "--url", &url, "--rounds", "2", "--generator"];
    let idle = product.run(&[&iterate[..], &["true"]].concat()).await;
    assert_eq!((idle.code, &idle.json["ending"]), (1, &"exhausted".into()), "{idle:?}");
    assert_eq!(product.run(&[&iterate[..], &["exit 7"]].concat()).await.code, 3);
}
