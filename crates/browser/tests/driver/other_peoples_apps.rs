//! Logins, held writes, secrets and servers that are still starting.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::{get, post};
use tokio::net::TcpSocket;
use vibeproof_browser::{AppUnderTest, Author, BrowserError, Effect, StepError, Timeouts};

use crate::harness::{BROWSER, Server, block_on, run, site};
use crate::people::play;

const WRITER: &str = "<button onclick='fetch(`API`, { method: `POST`, mode: `cors` }).then((r) => r.json().x.y, () => null.x)'>Fetch</button>
    <button onclick='const x = new XMLHttpRequest(); x.onloadend = () => null.x; x.open(`DELETE`, `/xhr`); x.send()'>Xhr</button>
    <button onclick='navigator.sendBeacon(`/beacon`)'>Beacon</button>
    <button onclick='new Worker(`/worker.js`).onmessage = () => say(`worker done`)'>Worker</button>
    <button onclick='navigator.serviceWorker.register(`/worker.js`).then(() => say(`registered`))'>Service</button>
    <form method=post action=/popup target=_blank><button>Popup</button></form>
    <form method=post action=/form><button>Form</button></form><a href=API>Away</a>";

async fn writer() -> (Server, Server) {
    let api = Server::start(site("API")).await;
    let script = "const sent = fetch('/worker', { method: 'PUT' }).then(() => self.postMessage?.(0)); oninstall = (e) => e.waitUntil(sent)";
    let worker = get(move || async move { ([("content-type", "text/javascript")], script) });
    (Server::start(site(&WRITER.replace("API", api.url.as_str())).route("/worker.js", worker)).await, api)
}

#[test]
fn steps_that_the_user_did_not_write_send_no_write_and_stay_on_the_origin() {
    block_on(async {
        let (app, api) = writer().await;
        let mut page = BROWSER.page(&app.subject().by(Author::Tool)).await.unwrap();
        let steps = "click: Fetch\n click: Xhr\n click: Beacon\n click: Worker\n see: worker done\n click: Service
                     see: registered\n click: Popup\n click: Form\n click: Away\n expect: { url: / }";
        run(&mut page, steps).await.unwrap();
        let mut held = Vec::new();
        for _ in 0..600 {
            held.extend(page.take_effects().into_iter().filter(|effect| matches!(effect, Effect::HeldWrite { .. })));
            if held.len() >= 6 {
                break;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        assert_eq!(held.len(), 6, "{held:?}");
        assert_eq!((app.writes(), api.requests()), (vec![], vec![]));
        assert!(matches!(run(&mut page, &format!("open: {}", api.url)).await, Err(StepError::Refused(_))));

        page.set_author(Author::User);
        run(&mut page, "click: Form\n click: Away\n see: API").await.unwrap();
        assert_eq!(app.writes(), ["POST /form"]);
    });
}

#[test]
fn writes_go_through_when_they_are_allowed() {
    block_on(async {
        let (app, _api) = writer().await;
        run(&mut BROWSER.page(&AppUnderTest::foreign(app.url.clone(), true)).await.unwrap(), "click: Form")
            .await
            .unwrap();
        assert_eq!(app.writes(), ["POST /form"]);
    });
}

#[test]
fn a_login_is_made_once_and_every_page_starts_with_it() {
    block_on(async {
        let app = "<input aria-label=Password><button onclick=logIn()>Log in</button><button onclick='localStorage.clear()'>Forget</button><script>
            const opened = new Promise((done) => Object.assign(indexedDB.open('auth'), {
              onupgradeneeded: (e) => e.target.result.createObjectStore('users'), onsuccess: (e) => done(e.target.result) }));
            const users = async () => (await opened).transaction('users', 'readwrite').objectStore('users');
            async function logIn() { await fetch('/login', { method: 'POST' }); localStorage.a = 'local'; sessionStorage.a = 'session'; (await users()).put('db', 1) }
            (async () => {
              const cookie = await (await fetch('/me')).text();
              (await users()).get(1).onsuccess = (e) => say([cookie, localStorage.a, sessionStorage.a, e.target.result].join(' '));
            })();
          </script>";
        let login = post(|| async { [("set-cookie", "id=7; HttpOnly")] });
        let me = get(|headers: axum::http::HeaderMap| async move {
            headers.get("cookie").map(|it| it.as_bytes().to_vec()).unwrap_or_default()
        });
        let server = Server::start(site(app).route("/login", login).route("/me", me)).await;
        let mut subject = server.subject().by(Author::Tool);
        play(&BROWSER, &server.subject(), "click: Log in").await.unwrap().save_logins(&mut subject).await.unwrap();
        // The first of these reuses the tab that logged in, and the second needs a new one.
        for mut page in [BROWSER.page(&subject).await.unwrap(), BROWSER.page(&subject).await.unwrap()] {
            run(&mut page, "see: id=7 local session db\n click: Forget").await.unwrap();
            page.reset().await.unwrap();
            run(&mut page, "see: id=7 local session db").await.unwrap();
        }
        assert_eq!(server.writes(), ["POST /login"]);
    });
}

#[test]
fn secrets_and_files_are_for_the_users_steps_and_are_never_shown() {
    block_on(async {
        let app = "<input aria-label=Key oninput='say(`x`.repeat(50) + this.value); console.error(this.value); history.pushState(0, ``, `?k=` + this.value)'>
                   <input type=file aria-label=File onchange='this.files[0].text().then(say)'>";
        let (server, folder) = (Server::start(site(app)).await, tempfile::tempdir().unwrap());
        fs_err::write(folder.path().join("a.txt"), "from disk").unwrap();
        let mut subject = AppUnderTest { folder: folder.path().into(), ..server.subject() };
        subject.variables.env.insert("KEY".into(), "hunter2 \"and\" more".into());
        let (fill, upload) = ("fill: { into: Key, text: '${env.KEY}' }", "upload: { into: File, path: a.txt }");

        let mut page = BROWSER.page(&subject).await.unwrap();
        run(&mut page, &format!("{fill}\n expect: {{ that: Key, value: '${{env.KEY}}' }}\n {upload}\n see: from disk"))
            .await
            .unwrap();
        let mut shown = vec![page.snapshot().await.unwrap().to_string(), page.text().await.unwrap(), page.url()];
        shown.push(format!("{:?}", page.take_effects()));
        for step in [
            "expect: { that: Key, value: x }",
            "not_see: { role: paragraph }",
            "click: '${env.KEY}'",
            "expect: { url: /x }",
        ] {
            shown.push(run(&mut page, step).await.unwrap_err().to_string());
        }
        assert!(shown.iter().all(|text| text.contains("${env.KEY}") && !text.contains("hunter")), "{shown:#?}");

        page.set_author(Author::Tool);
        for step in [fill, upload] {
            assert!(matches!(run(&mut page, step).await, Err(StepError::Refused(_))), "{step}");
        }
        run(&mut page, "fill: { into: Key, text: 'a-${unique}' }").await.unwrap();
        assert!(page.url().ends_with(&format!("a-{}", subject.variables.unique)));
    });
}

#[test]
fn a_screenshot_does_not_depend_on_a_secret() {
    block_on(async {
        let server = Server::start(site("<input aria-label=Key spellcheck=false>")).await;
        let mut pictures = Vec::new();
        for secret in ["first-secret", "other-value"] {
            let mut subject = server.subject();
            subject.variables.env.insert("KEY".into(), secret.into());
            let mut page = BROWSER.page(&subject).await.unwrap();
            run(&mut page, "fill: { into: Key, text: '${env.KEY}' }").await.unwrap();
            pictures.push(page.screenshot().await.unwrap());
        }
        assert!(pictures[0] == pictures[1] && pictures[0].starts_with(b"\x89PNG"));
    });
}

#[test]
fn a_server_that_is_starting_is_waited_for_and_one_that_never_does_is_our_problem() {
    block_on(async {
        // Bound and not yet listening: connections are refused, and no other test can take the port.
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let subject =
            AppUnderTest::foreign(format!("http://{}/", socket.local_addr().unwrap()).parse().unwrap(), false);
        let hasty =
            AppUnderTest { timeouts: Timeouts { server: Duration::ZERO, ..Timeouts::default() }, ..subject.clone() };
        let refused =
            BrowserError::Unreachable { url: subject.url.to_string(), reason: "net::ERR_CONNECTION_REFUSED".into() };
        assert_eq!(BROWSER.wait_for(&hasty).await, Err(refused));

        let knocks = Arc::new(AtomicU32::new(0));
        let compiling = get(move || async move {
            let status = if knocks.fetch_add(1, Ordering::Relaxed) < 2 {
                StatusCode::SERVICE_UNAVAILABLE
            } else {
                StatusCode::OK
            };
            (status, status.to_string())
        });
        let start = async {
            tokio::time::sleep(Duration::from_millis(700)).await;
            Server::start_on(socket.listen(8).unwrap(), axum::Router::new().route("/", compiling))
        };
        let (page, _server) = tokio::join!(BROWSER.page(&subject), start);
        let mut page = page.unwrap();
        assert_eq!((page.text().await.unwrap(), page.take_effects()), ("200 OK".to_owned(), vec![]));
        run(&mut page, "open: /missing").await.unwrap();
        assert_eq!(page.status(), Some(404));
    });
}
