//! Each kind of fault is found with the fewest steps, and its harmless look-alike is left alone.

use vibeproof_probe::ProbeOptions;
use vibeproof_spec::{FindingKind, Severity};

use crate::harness::{QUICK, check, report_with};

#[test]
fn a_crash_deep_in_the_app_comes_with_only_the_steps_that_matter() {
    check(
        "<button onclick='say(1)'>One</button> <button onclick='window.saved = true; say(2)'>Two</button>
        <button onclick='say(3)'>Three</button> <button onclick='window.saved ? null.x : say(4)'>Four</button>",
        &["crash | click: Two | click: Four"],
    );
}

#[test]
fn stored_data_is_loaded_again() {
    check(
        "<button onclick='localStorage.day = JSON.stringify(new Date()); say(`Kept`)'>Keep</button>
        <script>if (localStorage.day) JSON.parse(localStorage.day).getDay()</script>",
        &["crash | click: Keep | reload"],
    );
}

#[test]
fn odd_input_is_tried() {
    let report =
        report_with("<input type=search aria-label=Search oninput='say(new RegExp(this.value).test(`a`))'>", &QUICK);
    let found: Vec<_> = report.errors().map(|error| (error.kind, error.odd_input, error.steps.len())).collect();
    assert_eq!(found, [(FindingKind::Crash, true, 1)]);
}

#[test]
fn a_hang_is_cut_off() {
    check("<button onclick='for (;;);'>Spin</button>", &["hang | click: Spin"]);
}

#[test]
fn a_page_that_stays_empty_is_blank_and_a_slow_one_is_not() {
    let report = report_with("<div id=root></div>", &QUICK);
    assert_eq!(
        report.errors().map(|error| (error.kind, error.steps.len())).collect::<Vec<_>>(),
        [(FindingKind::Blank, 0)]
    );
    check("<script>setTimeout(() => say('Here'), 4000)</script>", &[]);
}

#[test]
fn a_link_to_an_empty_view_is_broken() {
    check(
        "<nav><a href=#/>Home</a> <a href=#/about>About</a></nav><main id=view>Welcome</main>
        <script>onhashchange = () => view.textContent = location.hash == '#/' ? 'Welcome' : ''</script>",
        &["broken_link | click: About"],
    );
}

#[test]
fn a_leaked_value_is_garbage_and_prose_is_not() {
    check("<button onclick='say(`Average: ${0 / 0}`)'>Average</button>", &["garbage_text | click: Average"]);
    check(
        "<p>Division by zero is undefined.</p><p>Meet NaNoWriMo authors.</p><code>NaN</code>
        <script>say('Slope: undefined (vertical)')</script>",
        &[],
    );
}

#[test]
fn an_invisible_layer_covers_and_a_dialog_does_not() {
    let layer = "<button onclick='say(1)'>Buy</button><div style='position: fixed; inset: 0;";
    check(&format!("{layer} opacity: 0'></div>"), &["covered | click: Buy"]);
    check(&format!("{layer} background: #0008'><button onclick='this.parentNode.remove()'>Got it</button></div>"), &[]);
    check(&format!("{layer}' onclick='this.remove()'></div>"), &[]);
}

#[test]
fn blemishes_are_warnings() {
    let page = "<h1 style='width: 600px'>Wide</h1><img src=/gone.png><script>console.error('No key')</script>";
    let report = report_with(page, &ProbeOptions { audit: true, ..QUICK });
    let mut found: Vec<_> = report.findings.iter().map(|finding| (finding.severity, finding.kind)).collect();
    found.dedup();
    let kinds =
        [FindingKind::Overflow, FindingKind::BrokenImage, FindingKind::ConsoleError, FindingKind::Accessibility];
    assert_eq!(found, kinds.map(|kind| (Severity::Warning, kind)));
    assert!(report.screenshot.unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_sandbox_is_not_the_apps_fault() {
    check("<h1>Rates</h1><script>fetch('http://rates.invalid/')</script>", &[]);
    check(
        "<h1>Editor</h1><script>new Promise((onload, onerror) =>
        document.head.append(Object.assign(document.createElement('script'), { src: 'http://cdn.invalid/a.js', onload, onerror })))</script>",
        &[],
    );
}
