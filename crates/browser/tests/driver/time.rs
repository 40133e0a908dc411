//! The page's clock moves only with the steps.

use std::time::Duration;

use axum::routing::get;
use vibeproof_browser::AppUnderTest;

use crate::harness::{BROWSER, Server, block_on, check, check_failures, open, run, site};

#[test]
fn real_time_moves_neither_timers_nor_animations() {
    block_on(async {
        let mut page = open(
            "<style>@keyframes go { to { opacity: .5 } }</style><h1 style='animation: go 200ms' onanimationend='say(`animated`)'>Hi</h1>
             <script>setTimeout(() => say('timed'), 200)</script>",
        )
        .await;
        tokio::time::sleep(Duration::from_millis(500)).await;
        assert_eq!(page.text().await.unwrap(), "Hi");
        run(&mut page, "wait: 200ms").await.unwrap();
        let text = page.text().await.unwrap();
        assert!(text.contains("timed") && text.contains("animated"), "{text}");
    });
}

#[test]
fn a_wait_fires_chained_timers_in_order_and_an_expectation_waits_only_briefly() {
    check_failures(
        "<p id=out></p><script>
           const channel = new MessageChannel(); let ticks = 0;
           channel.port1.onmessage = () => setTimeout(() => { out.textContent = `${++ticks} ticks`; channel.port2.postMessage(0) }, 1000);
           channel.port2.postMessage(0);
         </script>",
        "wait: 90s\n see: 90 ticks\n see: 91 ticks",
        &[("see: 95 ticks", "Unmet: expected to see \"95 ticks\", but the page shows \"91 ticks\"; 2 s later the page shows \"93 ticks\""),
          ("expect: { that: { css: p }, text: 1 tick }", "Unmet: expected `{ css: p }` to hold \"1 tick\", but its text is \"93 ticks\"; 2 s later its text is \"95 ticks\"")],
    );
}

#[test]
fn busy_waits_and_timers_with_no_delay_do_not_hang() {
    check(
        "<script>
           for (const end = Date.now() + 100; Date.now() < end; );
           setInterval(() => {}, 0); (async () => { for (;;) await new Promise(setTimeout) })(); say('alive');
         </script>",
        "wait: 1s\n see: alive",
    );
}

#[test]
fn the_date_is_set_and_goes_on_after_a_reload() {
    check(
        "<script>say(new Date().toString().slice(4, 21))</script>",
        "clock: 2030-01-31 09:00\n see: Jan 31 2030 09:00\n wait: 5m\n reload\n see: Jan 31 2030 09:05
         clock: 2020-02-29 23:59\n wait: 1m\n reload\n see: Mar 01 2020 00:00",
    );
}

#[test]
fn a_generated_app_repeats_but_a_reload_gets_new_random_numbers() {
    block_on(async {
        let server =
            Server::start(site("<script>say([Math.random(), crypto.randomUUID()]); say(Date.now())</script>")).await;
        let mut page = BROWSER.page(&AppUnderTest::generated(server.url.clone())).await.unwrap();
        let first = page.text().await.unwrap();
        run(&mut page, "reload").await.unwrap();
        assert_ne!(page.text().await.unwrap().lines().next(), first.lines().next());
        page.reset().await.unwrap();
        assert_eq!(page.text().await.unwrap(), first);
        run(&mut page, "seed: 7").await.unwrap();
        assert_ne!(page.text().await.unwrap(), first);
    });
}

#[test]
fn a_slow_server_and_a_database_take_no_page_time() {
    block_on(async {
        let slow = get(|| async {
            tokio::time::sleep(Duration::from_millis(2500)).await;
            "late"
        });
        let app = "<button onclick=go()>Go</button><script>
            async function go() {
              const began = Date.now(), answer = await (await fetch('/slow')).text();
              await new Promise((done) => indexedDB.open('notes').onsuccess = done);
              say(`${answer} after ${Date.now() - began} ms`);
            }</script>";
        let server = Server::start(site(app).route("/slow", slow)).await;
        let mut page = BROWSER.page(&server.subject()).await.unwrap();
        run(&mut page, "click: Go").await.unwrap();
        assert_eq!(page.text().await.unwrap(), "Go\n\nlate after 0 ms");
    });
}

#[test]
fn settling_ends_entrance_animations() {
    block_on(async {
        let mut page = open("<h1 id=title>Hi</h1><script>const fade = title.animate({ opacity: [0, 1] }, 900); fade.pause(); fade.startTime = performance.now()</script>").await;
        let opacity = "Number(getComputedStyle(title).opacity)";
        assert!(page.evaluate::<f64>(opacity).await.unwrap() < 0.1);
        page.settle().await.unwrap();
        assert_eq!(page.evaluate::<f64>(opacity).await, Ok(1.0));
    });
}

#[test]
fn the_end_of_a_script_animation_is_later_than_the_frame_before_it() {
    check(
        "<h1>Hero</h1><script>
           let drawnAt;
           (function frame() { drawnAt = performance.now(); requestAnimationFrame(frame); })();
           const fade = document.querySelector('h1').animate({ opacity: [0, 1] }, 100);
           fade.onfinish = () => say(performance.now() > drawnAt ? 'later' : 'same');
           setTimeout(() => say(Number.isInteger(performance.now()) ? 'whole' : 'fraction'), 500);
         </script>",
        "wait: 1s\nsee: later\nsee: whole",
    );
}
