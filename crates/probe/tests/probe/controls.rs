//! Dead controls and canvases, and all that only looks dead.

use crate::harness::{QUICK, check, report_with};

#[test]
fn whatever_looks_clickable_and_does_nothing_is_dead() {
    check("<h1>Shop</h1><button>Order</button>", &["dead_control | click: Order"]);
    check("<h1>Shop</h1><div style='cursor: pointer'>Details</div>", &["dead_control | click: Details"]);
    check("<h1>Shop</h1><button onclick='let n = 1; n++'>Like</button>", &["dead_control | click: Like"]);
}

#[test]
fn a_field_that_drops_what_is_typed_is_dead_and_one_for_digits_is_not() {
    check(
        "<input aria-label=Title oninput='this.value = ``'> <input aria-label=Seat oninput='this.value = this.value.replace(/\\D/g, ``)'>",
        &["dead_control | fill: { into: Title, text: Water the plants }"],
    );
}

#[test]
fn what_the_focus_or_a_framework_changes_does_not_hide_a_dead_field() {
    check(
        "<input aria-label=Title onfocus='say(`Up to ten words`)' oninput='this.value = this.name = ``; this.removeAttribute(`name`)'>
        <p id=n>0</p><script>setInterval(() => n.textContent++, 10)</script>",
        &["dead_control | fill: { into: Title, text: Water the plants }"],
    );
}

#[test]
fn a_toast_that_stirs_does_not_hide_a_dead_field() {
    check(
        "<input aria-label=Title oninput='this.value = ``; toast.dataset.expanded = event.data'><p id=toast data-sonner-toast>Saved</p>",
        &["dead_control | fill: { into: Title, text: Water the plants }"],
    );
}

#[test]
fn a_page_that_changes_by_itself_does_not_hide_a_dead_button() {
    check(
        "<p id=n>0</p><button onclick='on = !on'>Pause</button> <button>Lap</button>
        <script>let on = true; setInterval(() => on && n.textContent++, 10)</script>",
        &["dead_control | click: Lap"],
    );
}

#[test]
fn effects_outside_the_document_count() {
    check(
        "<button onclick='alert(`Hi`)'>Greet</button> <button onclick='localStorage.a = 1'>Keep</button>
        <button onclick='navigator.clipboard.writeText(`a`)'>Copy</button> <button onclick='print()'>Print</button>
        <button onclick='new OscillatorNode(new AudioContext()).start()'>Beep</button>
        <button onclick='Object.assign(document.createElement(`a`), { href: `data:,a`, download: `a.txt` }).click()'>Export</button>
        <button onclick='setTimeout(() => say(`Done`), 2800)'>Slowly</button> <button onclick='scrollTo(0, 0)'>Rise</button>",
        &[],
    );
}

#[test]
fn a_control_with_nothing_to_do_yet_is_fine() {
    check(
        "<h1>Notes</h1><p id=view>Inbox</p><button onclick='view.textContent = `Inbox`'>Inbox</button>
        <button onclick='view.textContent = `Sent`'>Sent</button> <button onclick='if (window.best) say(`Gone`)'>Reset best</button>
        <button onclick='if (window.armed) say(`Fired`)'>Fire</button> <button onclick='window.armed = true; say(`Armed`)'>Arm</button>
        <button aria-pressed=true>List</button> <button disabled>Soon</button> <a href=#end>End</a><p id=end>The end</p>",
        &[],
    );
}

#[test]
fn a_button_that_needs_the_field_beside_it_gets_it_filled() {
    check(
        "<form onsubmit='this.reset(); say(`Posted`); return false'><input id=skill aria-label=Skill>
        <button type=button onclick='if (skill.value) say(skill.value)'>Attach</button> <button>Post</button></form>",
        &[],
    );
}

const GAME: &str =
    "<h1>Game</h1><p>Score: 0. Steer with the arrow keys.</p><canvas id=board width=300 height=200></canvas>
    <script>let x = 0, y = 0; const pen = board.getContext('2d'); setInterval(() => pen.fillRect(x += 3, y, 9, 9), 100);
    KEYBOARD.addEventListener('keydown', (event) => event.key == 'ArrowUp' && (y += 20))</script>";

#[test]
fn a_game_must_hear_its_keys() {
    check(&GAME.replace("KEYBOARD", "window"), &[]);
    check(&GAME.replace("KEYBOARD", "board"), &["ignores_input | hold: { key: ArrowUp, for: 150ms } | wait: 350ms"]);
}

#[test]
fn a_chart_is_not_a_game() {
    check(
        "<h1>Best score by level</h1><canvas id=chart width=400 height=200></canvas>
        <script>chart.getContext('2d').fillRect(9, 9, 40, 90); chart.onclick = () => chart.id</script>",
        &[],
    );
}

const ICON: &str = "<svg width=16 height=16 aria-hidden=true><circle r=8 /></svg>";

#[test]
fn an_icon_whose_handler_does_nothing_is_dead() {
    let dead = |body: &str| {
        let report = report_with(&format!("<header><h1>Shop</h1>{body}</header>"), &QUICK);
        assert!(report.errors().map(|finding| finding.kind.as_str()).eq(["dead_control"]), "{:#?}", report.findings);
    };
    let script = "<script>let dark = false; const setDark = (value) => (dark = value); it.onclick = () => setDark(dark)</script>";
    dead(&format!("<button id=it>♥</button>{script}"));
    dead(&format!("<button id=it>{ICON}</button>{script}"));
    dead(&format!("{}{script}", ICON.replace("<svg", "<svg id=it style='cursor: pointer'")));
}

#[test]
fn an_icon_that_may_have_had_nothing_to_do_is_no_error() {
    check(
        &format!(
            "<h1>Shop</h1><p id=list>Tea</p><button id=again>{ICON}</button> <button id=back>{ICON}</button> <button onclick='turn(-1)'>‹</button>
            <p><button onclick='pending = `times`'>×</button> <button onclick='say(0)'>=</button></p>
            <script>const load = () => 'Tea', show = (text) => list.textContent == text, turn = (by) => by;
            again.onclick = () => show(load()); back.onclick = () => turn(-1)</script>"
        ),
        &[],
    );
}

#[test]
fn a_canvas_that_fills_the_screen_on_request_covers_nothing_wrongly() {
    for enlarge in ["board.requestFullscreen()", "board.style = `position: fixed; inset: 0; width: 100%; height: 100%`"]
    {
        check(
            &format!(
                "<h1>Pond</h1><canvas id=board ondblclick='this.style = ``'></canvas><button onclick='{enlarge}'>Fullscreen</button>
                <button onclick='say(`Fed`)'>Feed</button> <button>Rest</button>"
            ),
            &["dead_control | click: Rest"],
        );
    }
}
