//! A GET that changes data is held back as any other write is.

use vibeproof_browser::{Author, Effect};

use crate::harness::{BROWSER, Server, block_on, run, site};

const APP: &str = "<button onclick='fetch(`/api/items/1/delete`)'>Go</button>
    <button onclick='fetch(`/api/a?n=1`); fetch(`/api/list`)'>Delete</button>
    <button id=bin onclick='fetch(`/api/b`)'><svg class='lucide lucide-trash-2' width=20 height=20></svg></button>
    <button onclick='yes.hidden = false'>Entfernen</button><button id=yes hidden onclick='fetch(`/api/c`)'>Ja</button>
    <button onclick='new Image().src = `/api/d?remove=1`'>Pixel</button>
    <form action=/api/e><input aria-label=Title name=title><button>Save</button></form>
    <a href='/api/order.php?id=7&do=ship'>Ship order</a>
    <input aria-label=Find oninput='fetch(`/api/find?name=` + this.value)'>
    <a href=/help/delete-account>Delete your account</a><script>fetch('/api/list')</script>";

const WRITES: [&str; 8] = [
    "/api/items/1/delete",
    "/api/a?n=1",
    "/api/b",
    "/api/c",
    "/api/d?remove=1",
    "/api/e?title=a",
    "/api/order.php?id=7&do=ship",
    "/api/items/2/delete",
];

#[test]
fn only_reads_reach_the_server_unless_the_user_wrote_the_steps() {
    block_on(async {
        let app = Server::start(site(APP)).await;
        let mut page = BROWSER.page(&app.subject().by(Author::Tool)).await.unwrap();
        let steps = "click: Go\n click: Delete\n click: { css: '#bin' }\n click: Entfernen\n click: Ja\n click: Pixel
            fill: { into: Title, text: a }\n press: Enter\n click: Ship order\n open: /api/items/2/delete
            fill: { into: Find, text: delete }\n click: Delete your account\n expect: { url: /help/delete-account }";
        run(&mut page, steps).await.unwrap();
        let held = page.take_effects().into_iter().filter_map(|effect| match effect {
            Effect::HeldWrite { url, .. } => Some(url.replace(app.url.as_str(), "/")),
            _ => None,
        });
        assert_eq!(held.collect::<Vec<_>>(), WRITES);
        let reads = ["/", "/api/list", "/api/list", "/api/find?name=delete", "/help/delete-account", "/api/list"];
        assert_eq!(app.requests(), reads.map(|path| format!("GET {path}")));

        page.set_author(Author::User);
        run(&mut page, "click: Go").await.unwrap();
        assert_eq!(app.requests().last().unwrap(), "GET /api/items/1/delete");
    });
}

#[test]
fn the_address_that_the_user_gave_is_opened_whatever_it_says() {
    block_on(async {
        let mut subject = Server::start(site("Are you sure?")).await.subject().by(Author::Tool);
        subject.url.set_path("/orders/7/cancel");
        run(&mut BROWSER.page(&subject).await.unwrap(), "reload\n see: Are you sure?").await.unwrap();
    });
}
