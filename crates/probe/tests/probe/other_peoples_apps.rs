//! An app with a login, and an API on a second port.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use vibeproof_browser::AppUnderTest;
use vibeproof_probe::{ProbeReport, probe};
use vibeproof_runner::{RunOptions, Runner, StepList};
use vibeproof_spec::parse_steps;

use crate::harness::{BROWSER, QUICK, RUNTIME, errors, serve, site};

const APP: &str = "<form id=login><input aria-label=Email type=email><input aria-label=Password type=password><button>Log in</button></form>
    <main id=app hidden><h1>Notes</h1><button id=who></button>
    <button onclick='fetch(`API` + `notes`, { method: `POST` }).then(() => say(`Added`))'>Add</button>
    <a href=/notes/1/delete>Bin it</a> <a href=APIdocs>Docs</a> <button onclick='fetch(`API` + `logout`)'>Log out</button></main>
    <script>const show = () => { login.remove(); app.hidden = false; who.textContent = localStorage.user };
    login.onsubmit = (event) => {
      event.preventDefault();
      if (login[1].value != 'open sesame') return say('Wrong password');
      localStorage.user = login[0].value; show();
    };
    if (localStorage.user) show(); if (location.pathname != '/') fetch('API' + 'deleted')</script>";

/// The report, and every request that the API got.
fn probe_app(logs_in: bool, allow_writes: bool) -> (ProbeReport, Vec<String>) {
    RUNTIME.block_on(async {
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        let api = serve(Router::new().fallback(move |request: Request| async move {
            log.lock().unwrap().push(format!("{} {}", request.method(), request.uri()));
            ([("access-control-allow-origin", "*")], "{}")
        }))
        .await;
        let mut subject = AppUnderTest::foreign(serve(site(&APP.replace("API", api.as_str()))).await, allow_writes);
        subject.variables.env.insert("USER".into(), "grace@navy.test".into());
        let setup = "- fill: { into: Email, text: ${env.USER} }\n- fill: { into: Password, text: open sesame }\n- click: Log in";
        let mut runner = Runner::new(Some(&BROWSER), &subject, RunOptions::default(), &|_| {});
        if logs_in {
            let job = StepList::setup(parse_steps(setup).unwrap(), vibeproof_browser::Author::User);
            assert!(runner.log_in(&job).await.unwrap().stops.is_empty());
        }
        let report = probe(&BROWSER, runner.environment(), &QUICK).await.unwrap();
        (report, requests.lock().unwrap().clone())
    })
}

#[test]
fn by_default_nothing_reaches_the_data_and_no_secret_reaches_the_report() {
    let (report, requests) = probe_app(true, false);
    assert_eq!(requests, [""; 0]);
    let spared: Vec<_> = report.not_probed.iter().filter_map(|line| line.split('"').nth(1)).collect();
    assert_eq!(spared, ["Add", "Log out", "Bin it"]);
    assert_eq!(errors(&report), [r#"dead_control | click: "${env.USER}""#]);
    assert!(!report.only_login && !serde_json::to_string(&report).unwrap().contains("grace"));
}

#[test]
fn writes_go_out_once_they_are_allowed() {
    let (_, requests) = probe_app(true, true);
    assert!(requests.contains(&"POST /notes".to_owned()), "{requests:?}");
    assert!(!requests.iter().any(|request| request.ends_with("logout") || request.ends_with("docs")), "{requests:?}");
}

#[test]
fn a_probe_that_saw_only_the_login_says_so() {
    let (report, _) = probe_app(false, false);
    assert!(report.only_login && report.notes[0].contains("only a login page"), "{:?}", report.notes);
    assert_eq!(errors(&report), [""; 0]);
}

#[test]
fn a_get_that_changes_data_is_not_sent_and_an_article_about_deleting_is_read() {
    let app = "<h1>Orders</h1><button onclick='fetch(`/api/x.php?n=1`)'>Delete</button>
        <a href='/api/order.php?id=7&do=ship' target=_blank>Ship order</a>
        <a href=/blog/how-to-delete-an-order>How to delete an order</a>";
    let requests = Arc::<Mutex<Vec<String>>>::default();
    let log = requests.clone();
    let routes = site(app).layer(axum::middleware::map_request(move |request: Request| {
        log.lock().unwrap().push(request.uri().to_string());
        async { request }
    }));
    let report = RUNTIME
        .block_on(async { probe(&BROWSER, &AppUnderTest::foreign(serve(routes).await, false), &QUICK).await.unwrap() });
    let requests = requests.lock().unwrap();
    assert!(!requests.iter().any(|path| path.starts_with("/api")), "{requests:?}");
    assert!(requests.iter().any(|path| path.starts_with("/blog")), "{requests:?}");
    assert_eq!((report.not_probed.len(), errors(&report).len()), (2, 0), "{:?}", report.not_probed);
}
