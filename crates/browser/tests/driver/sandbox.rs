//! A generated app reaches its own address and no other.

use vibeproof_browser::{AppUnderTest, Effect};

use crate::harness::{BROWSER, Server, block_on, run, site};

#[test]
fn a_generated_app_cannot_reach_another_server_in_any_way() {
    block_on(async {
        let other = Server::start(site("Other")).await;
        let app = "<img src=OTHER><iframe src=OTHER></iframe><a href=OTHER>Leave</a><a href=OTHER target=_blank>Pop</a><script>
            const worker = new Worker(URL.createObjectURL(new Blob([`fetch('OTHER').catch(() => postMessage(0))`])));
            navigator.sendBeacon('OTHER');
            Promise.all([
              fetch('OTHERapi').catch(() => {}),
              fetch('/own', { method: 'POST' }),
              new Promise((done) => new WebSocket('OTHER'.replace('http', 'ws')).onerror = done),
              new Promise((done) => worker.onmessage = done),
            ]).then(() => say('all ended'));
          </script>";
        let server = Server::start(site(&app.replace("OTHER", other.url.as_str()))).await;
        let mut page = BROWSER.page(&AppUnderTest::generated(server.url.clone())).await.unwrap();
        run(&mut page, "see: all ended\n click: Leave\n click: Pop\n expect: { url: / }\n see: all ended")
            .await
            .unwrap();

        assert_eq!((other.requests(), server.writes()), (vec![], vec!["POST /own".to_owned()]));
        let (effects, url) = (page.take_effects(), other.url.to_string());
        let blocked = Effect::Blocked { url: format!("{url}api") };
        for expected in [blocked, Effect::Departure { url: url.clone() }, Effect::Popup { url }] {
            assert!(effects.contains(&expected), "{expected:?} in {effects:?}");
        }
    });
}
