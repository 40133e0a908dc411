//! Fresh pages, crashes and hangs of the app, and the life of the browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use vibeproof_browser::{AppUnderTest, BrowserError, BrowserOptions, StepError, Timeouts};

use crate::harness::{BROWSER, Server, block_on, open, own_browser, run, site};

#[test]
fn a_reused_tab_keeps_nothing_of_the_page_before() {
    block_on(async {
        let app = "<button onclick=soil()>Soil</button><div style=height:5000px></div><script>
            const write = () => { localStorage.a = sessionStorage.a = name = document.cookie = 'a=1' };
            function soil() { write(); onpagehide = write; indexedDB.open('a'); history.pushState(1, ''); scrollTo(0, 99) }
            const state = async () => JSON.stringify([
              localStorage, sessionStorage, name, document.cookie, await indexedDB.databases(), history.state, history.length, scrollY, innerWidth]);
          </script>";
        let mut page = open(app).await;
        run(&mut page, "click: Soil\n viewport: { width: 375, height: 667 }").await.unwrap();
        page.reset().await.unwrap();
        assert_eq!(page.evaluate::<String>("state()").await.unwrap(), r#"[{},{},"","",[],null,1,0,1280]"#);
    });
}

#[test]
fn a_crash_is_reported_with_its_place_from_handlers_timers_and_promises() {
    block_on(async {
        let mut page = open(
            "<button onclick=boom()>Now</button><button onclick='setTimeout(boom, 999)'>Later</button>
             <button onclick='fetch(`/`).then(boom)'>Async</button>\n<script>\nfunction boom() { null.x }</script>",
        )
        .await;
        for steps in ["click: Now", "click: Later\n see: Never", "click: Async"] {
            let Err(StepError::Crash(crash)) = run(&mut page, steps).await else { panic!("no crash: {steps}") };
            assert_eq!(crash.message, "TypeError: Cannot read properties of null (reading 'x')");
            assert_eq!((crash.stack[0].url.clone(), crash.stack[0].line), (page.url(), 4));
        }
        let health = open("<script>throw 'no'</script>").await.health().await;
        assert_eq!(health.unwrap_err().to_string(), "the page threw no");
    });
}

#[test]
fn a_hang_is_cut_off_and_the_page_can_start_again() {
    block_on(async {
        let server =
            Server::start(site("<button onclick=spin()>Spin</button><script>debugger; while (location.search);\nfunction spin() { for (;;); }</script>"))
                .await;
        let timeouts = Timeouts { hang: Duration::from_millis(400), ..Timeouts::default() };
        let subject = AppUnderTest { timeouts, ..server.subject() };
        let mut page = BROWSER.page(&subject).await.unwrap();
        assert_eq!(run(&mut page, "click: Spin").await, Err(StepError::Hang));
        page.reset().await.unwrap();
        run(&mut page, "see: Spin").await.unwrap();
        assert_eq!(run(&mut page, "click: Spin").await, Err(StepError::Hang));
        assert_eq!(page.hang_stack().first().map(|frame| frame.line), Some(2));
        let at_load = AppUnderTest { url: server.url.join("?spin").unwrap(), ..subject };
        assert_eq!(BROWSER.page(&at_load).await.unwrap().health().await, Err(StepError::Hang));
    });
}

#[test]
fn a_browser_that_dies_is_our_fault_and_is_started_again() {
    block_on(async {
        let (browser, server) = (own_browser(BrowserOptions::default()), Server::start(site("Hello")).await);
        let mut page = browser.page(&server.subject()).await.unwrap();
        kill_process_group(Pid::from_raw(browser.process_id().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
        assert_eq!(run(&mut page, "see: Hello").await, Err(StepError::Browser(BrowserError::Gone)));
        run(&mut browser.page(&server.subject()).await.unwrap(), "see: Hello").await.unwrap();
    });
}

#[test]
fn a_browser_that_cannot_start_says_why_and_got_none_of_our_environment() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("browser");
    fs_err::write(&path, "#!/bin/sh\necho \"no libnss, package ${CARGO_PKG_NAME:-unknown}\" >&2").unwrap();
    fs_err::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let browser = own_browser(BrowserOptions { executable: Some(path.clone()), ..BrowserOptions::default() });
    let reason = "no libnss, package unknown".to_owned();
    assert_eq!(block_on(browser.version()), Err(BrowserError::Launch { path, reason }));
}

/// The test runs itself again as the product, which it then kills.
#[test]
fn no_browser_outlives_a_killed_run_and_the_next_removes_its_profile() {
    const SCRATCH: &str = "KILLED_RUN_SCRATCH";
    if let Some(scratch) = std::env::var_os(SCRATCH) {
        let browser = own_browser(BrowserOptions { scratch: scratch.into(), ..BrowserOptions::default() });
        let _page = block_on(async { browser.page(&Server::start(site("Hello")).await.subject()).await.unwrap() });
        writeln!(std::io::stderr(), "{}", browser.process_id().unwrap()).unwrap();
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let mut product = Command::new(std::env::current_exe().unwrap())
        .arg("no_browser_outlives_a_killed_run")
        .env(SCRATCH, scratch.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let group = BufReader::new(product.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let is_running = || {
        let listed = Command::new("ps").args(["-A", "-o", "pgid=,stat="]).output().unwrap().stdout;
        let ours = |line: &str| line.split_whitespace().next() == Some(&group) && !line.contains('Z');
        String::from_utf8_lossy(&listed).lines().any(ours)
    };
    assert!(is_running());
    let left_behind = scratch.path().read_dir().unwrap().next().unwrap().unwrap().path();
    product.kill().unwrap();
    product.wait().unwrap();
    let ended = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(200));
        !is_running()
    });
    assert!(ended && left_behind.exists());

    let next = own_browser(BrowserOptions { scratch: scratch.path().into(), ..BrowserOptions::default() });
    block_on(next.version()).unwrap();
    assert!(!left_behind.exists());
}
