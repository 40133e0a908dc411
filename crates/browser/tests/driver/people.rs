//! Several people, tabs, phones, time zones and lost connections.

use std::sync::Arc;
use std::time::Duration;

use axum::routing::post;
use futures::future::join_all;
use tokio::sync::Barrier;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserOptions, Effect, People};
use vibeproof_spec::parse_steps;

use crate::harness::{BROWSER, Server, block_on, own_browser, site};

/// Runs steps that are written one a line, without their dashes.
pub async fn play(browser: &Browser, app: &AppUnderTest, lines: &str) -> Result<People, String> {
    let yaml: String = lines.lines().map(|line| format!("- {}\n", line.trim())).collect();
    let steps = parse_steps(&yaml).unwrap();
    let mut people = People::open(browser, app, &steps).await.unwrap();
    for step in &steps {
        people.run(step).await.map_err(|error| format!("{step}: {error}"))?;
    }
    Ok(people)
}

/// Runs each script in a session of its own, one after the other, and returns the failures.
fn failures(body: &str, scripts: &[&str]) -> Vec<String> {
    block_on(async {
        let server = Server::start(site(body)).await;
        let app = AppUnderTest::generated(server.url.clone()).by(Author::User);
        let mut failures = Vec::new();
        for script in scripts {
            failures.extend(play(&BROWSER, &app, script).await.err());
        }
        failures
    })
}

#[track_caller]
fn check(body: &str, scripts: &[&str]) {
    assert_eq!(failures(body, scripts), [""; 0]);
}

const NOTES: &str = "<input aria-label=Note onchange='localStorage.note = value; document.cookie = `c=${value}`; channel.postMessage(value)'>
    <script>const channel = new BroadcastChannel('c'); channel.onmessage = (e) => say(`told ${e.data}`);
    onstorage = (e) => say(`stored ${e.newValue}`); say(`note ${localStorage.note ?? 'none'} cookie ${document.cookie || 'none'}`)</script>
    <output aria-label=Dice></output><script>document.querySelector('output').append(Math.floor(Math.random() * 1e9))</script>";

#[test]
fn people_share_nothing_and_tabs_share_storage_and_events() {
    let people = "as: Ada\n fill: { into: Note, text: kite }\n press: Tab\n as: Ben\n see: note none cookie none
        not_see: kite\n as: ada\n expect: { that: Note, value: kite }\n reload\n see: note kite cookie c=kite";
    let tabs = "tab: 2\n fill: { into: Note, text: soup }\n press: Tab\n tab: 1\n see: told soup\n see: stored soup
        tab: 3\n see: note soup cookie c=soup";
    check(NOTES, &[people, tabs, "see: note none cookie none"]);
}

#[test]
fn each_person_and_tab_draws_other_numbers_and_the_same_ones_every_run() {
    block_on(async {
        let app = AppUnderTest::generated(Server::start(site(NOTES)).await.url);
        let mut texts = Vec::new();
        for script in ["as: Ada", "as: Ada\n as: Ben", "tab: 2", "as: Ada\n as: Ben"] {
            let mut people = play(&BROWSER, &app, script).await.unwrap();
            texts.push(people.open_page().await.unwrap().text().await.unwrap());
        }
        assert!(texts[0] != texts[1] && texts[0] != texts[2] && texts[1] != texts[2], "{texts:?}");
        assert_eq!(texts[1], texts[3]);
    });
}

#[test]
fn one_clock_moves_every_page() {
    let body = "<button onclick='setTimeout(() => localStorage.late = 1, 900)'>Later</button>
        <button onclick='say(`year ${new Date().getFullYear()}`)'>Year</button>
        <script>setTimeout(() => say('rang'), 60000); onstorage = () => say('arrived')</script>";
    let wait = "as: Ada\n as: Ben\n not_see: rang\n wait: 61s\n see: rang\n as: Ada\n see: rang";
    let clock = "as: Ada\n as: Ben\n clock: 2041-03-01 09:00\n as: Ada\n click: Year\n see: year 2041\n not_see: rang
        as: Cleo\n click: Year\n see: year 2041";
    check(body, &[wait, clock, "tab: 2\n click: Later\n tab: 1\n see: arrived"]);
}

#[test]
fn a_window_that_the_app_opens_is_the_next_tab() {
    let body = "<a href=/linked target=_blank>Link</a><button onclick='window.open(`/opened`)'>Open</button>
        <button onclick='window.open().document.write(`<p>Receipt</p>`)'>Print</button>
        <button onclick='opener.postMessage(`paid`); window.close()'>Pay</button><script>onmessage = (e) => say(e.data);
        say(`at ${location.pathname} in ${new Date().getFullYear()}, ${innerWidth} wide`); setTimeout(() => say('rang'), 60000)</script>";
    let linked = "clock: 2041-03-01 09:00\n click: Link\n see: at / in\n tab: 2\n see: at /linked in 2041, 1280 wide
        wait: 1m\n see: rang";
    let opened = "click: Open\n tab: 2\n see: at /opened\n wait: 1m\n see: rang\n click: Pay\n see: paid\n tab: 2";
    let found = failures(body, &[linked, opened, "click: Print\n tab: 2\n see: Receipt"]);
    assert_eq!(found, ["tab: 2: the app has closed tab 2"]);
}

#[test]
fn a_popup_is_under_the_same_rules() {
    block_on(async {
        let other = Server::start(site("Other")).await;
        let body = format!(
            "<a href={} target=_blank>Away</a><a href=/second target=_blank>Second</a><a href=/items/1/delete target=_blank>Delete</a>
             <form method=post action=/form target=_blank><button>Post</button></form>
             <button onclick='fetch(`/save`, {{ method: `POST` }})'>Save</button>",
            other.url
        );
        let server = Server::start(site(&body)).await;
        let script = "click: Second\n click: Away\n click: Post\n click: Delete\n tab: 2\n click: Save";
        let effects = play(&BROWSER, &server.subject().by(Author::Tool), script).await.unwrap().take_effects();
        assert_eq!(effects.iter().filter(|it| matches!(it, Effect::HeldWrite { .. })).count(), 3, "{effects:?}");
        assert_eq!(server.requests(), ["GET /", "GET /second"]);
        play(&BROWSER, &AppUnderTest::generated(server.url.clone()).by(Author::User), "click: Away").await.unwrap();
        assert_eq!(other.requests(), [""; 0]);
    });
}

#[test]
fn a_phone_and_a_time_zone_belong_to_one_person_of_one_session() {
    let body = "<button onpointerdown='say(`by ${event.pointerType}`)' onclick='say(`clicked`)'>Go</button><script>
        say(`${innerWidth} by ${innerHeight}, hover ${matchMedia('(hover: hover)').matches}, coarse ${matchMedia('(pointer: coarse)').matches}`);
        say(`zone ${Intl.DateTimeFormat().resolvedOptions().timeZone}`)</script>";
    let phone = "device: phone\n timezone: Asia/Tokyo\n see: 375 by 667, hover false, coarse true\n click: Go\n see: by touch
        see: clicked\n reload\n see: hover false\n tab: 2\n see: 375 by 667, hover false\n see: zone Asia/Tokyo\n as: Ben\n not_see: Tokyo";
    let desktop = "see: 1280 by 800, hover true, coarse false\n not_see: Tokyo\n click: Go\n see: by mouse";
    check(body, &[phone, "device: phone\n timezone: Asia/Tokyo\n see: hover false", desktop]);
    let found = failures(body, &["click: Go\n device: phone", "timezone: Mars/Olympus", "device: phone\n hover: Go"]);
    let expected = ["before this person's first action", "is not a time zone", "cannot hover"];
    assert!(found.len() == 3 && found.iter().zip(expected).all(|(it, part)| it.contains(part)), "{found:?}");
}

#[test]
fn offline_cuts_one_persons_requests_and_sockets() {
    let body = "<button onclick='fetch(`/api`).then(() => say(`sent`), () => say(`failed`))'>Send</button>
        <script>onoffline = () => say('gone'); ononline = () => say('back')</script>";
    let cut = "as: Ada\n offline: true\n see: gone\n click: Send\n see: failed\n as: Ben\n click: Send\n see: sent
        as: Ada\n not_see: sent\n offline: false\n see: back\n click: Send\n see: sent";
    check(
        body,
        &[
            cut,
            "offline: true",
            "click: Send\n see: sent",
            "offline: true\n reload\n offline: false\n reload\n see: Send",
        ],
    );
    assert_eq!(failures(body, &["offline: true\n open: /a"]), ["open: /a: /a does not load while offline"]);
}

#[test]
fn repeat_stops_when_its_condition_holds() {
    let body = "<button onclick='this.nextSibling.textContent++'>More</button><output>0</output>";
    let until = "repeat: { steps: [click: More], until: { see: 3 } }\n see: 3\n repeat: { steps: [click: More], times: 2 }\n see: 5";
    check(body, &[until, "changes: { that: { css: output }, after: [repeat: { steps: [click: More], times: 2 }] }"]);
    let found = failures(body, &["repeat: { steps: [click: More], until: { see: 9 }, at_most: 2 }"]);
    assert!(found[0].contains("after 2 rounds, expected to see"), "{found:?}");
}

#[test]
fn together_sends_both_requests_before_either_is_answered() {
    block_on(async {
        let both = Arc::new(Barrier::new(2));
        let book = post(move || async move {
            if tokio::time::timeout(Duration::from_secs(15), both.wait()).await.is_ok() { "raced" } else { "alone" }
        });
        let body = "<button onclick='fetch(`/book`, { method: `POST` }).then((r) => r.text()).then(say)'>Book</button>";
        let app = Server::start(site(body).route("/book", book)).await.subject();
        play(&BROWSER, &app, "together: { Ada: [click: Book, see: raced], Ben: [click: Book, see: raced] }")
            .await
            .unwrap();
        let failure = play(&BROWSER, &app, "together: { Ada: [press: a], Ben: [click: Gone] }").await.unwrap_err();
        assert!(failure.contains("as Ben, nothing visible matches"), "{failure}");
    });
}

#[test]
fn five_people_run_on_two_permits_beside_other_sessions() {
    block_on(async {
        let browser = own_browser(BrowserOptions { max_pages: 2, ..BrowserOptions::default() });
        let app = AppUnderTest::generated(Server::start(site(NOTES)).await.url);
        let five = ["Ada", "Ben", "Cleo", "Dev", "Eve"].map(|name| format!("as: {name}\n see: note none")).join("\n");
        let scripts = ["see: Note none", &five, "as: A\n as: B\n see: note none", &five, "tab: 2"];
        let sessions = scripts.map(|script| async { play(&browser, &app, script).await.err() });
        assert_eq!(join_all(sessions).await, [const { None }; 5]);
    });
}

#[test]
fn later_sessions_start_with_each_persons_login() {
    block_on(async {
        let mut app = Server::start(site(NOTES)).await.subject();
        let setup = "as: Ada\n fill: { into: Note, text: a }\n press: Tab\n as: Ben\n fill: { into: Note, text: b }\n press: Tab";
        play(&BROWSER, &app, setup).await.unwrap().save_logins(&mut app).await.unwrap();
        let script = "see: note a cookie c=a\n as: Ben\n see: note b cookie c=b\n as: Cleo\n see: note none cookie none
            as: Ada\n see: note a";
        play(&BROWSER, &app, script).await.unwrap();
    });
}
