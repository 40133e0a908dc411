//! What holds, what does not, and what a failure says.

use crate::harness::{check, check_failures};

#[test]
fn a_phrase_matches_whole_words_and_numbers_in_any_script() {
    check_failures(
        "<p>11 tasks</p><dl><dt>Total<dd>$19.99</dl><p>Привет,&nbsp;МИР</p><p>合計は三件です</p><p>Cafe\u{301}s</p><p hidden>Secret</p>
         <button>Open</button><button>Done</button><p><b>3</b><span style=margin-left:4px>left</span> un<b>broken</b></p>",
        "see: total $19.99\n not_see: 1 task\n not_see: $19\n not_see: 99\n see: привет, мир\n not_see: ми
         see: 三件\n see: cafés\n not_see: café\n not_see: Secret\n see: Done\n see: 3 left\n not_see: broken",
        &[
            ("see: Total $20.99", "Unmet: expected to see \"Total $20.99\", but the page shows \"Total $19.99\""),
            ("not_see: 11 tasks", "Unmet: expected not to see \"11 tasks\", but the page shows \"11 tasks\""),
        ],
    );
}

#[test]
fn each_property_can_fail_and_says_what_was_there() {
    check_failures(
        "<input aria-label=Name value=Ada autofocus><input type=checkbox aria-label=Done><button disabled>Go</button><h1>One</h1>",
        "click: Name\n expect: { that: Name, value: Ada, focused: true, enabled: true, count: 1 }",
        &[
            (
                "expect: { that: Name, value: ada }",
                "Unmet: expected `Name` to have the value \"ada\", but it has \"Ada\"",
            ),
            ("expect: { that: Done, checked: true }", "Unmet: expected `Done` to be ticked, but it is unticked"),
            ("expect: { that: Go, enabled: true }", "Unmet: expected `Go` to be enabled, but it is disabled"),
            (
                "expect: { that: Done, focused: true }",
                "Unmet: expected `Done` to have the focus, but the focus is on textbox \"Name\"",
            ),
            ("expect: { that: One, text: Two }", "Unmet: expected `One` to hold \"Two\", but its text is \"One\""),
            ("expect: { that: One, count: 2 }", "Unmet: expected `One` to match 2, but it matches 1: heading \"One\""),
            (
                "not_see: { role: heading }",
                "Unmet: expected not to see `{ role: heading }`, but there is heading \"One\"",
            ),
        ],
    );
}

#[test]
fn not_see_waits_for_what_is_about_to_appear() {
    check_failures(
        "<button onclick='setTimeout(() => say(`Error`), 40)'>Go</button>",
        "click: Go",
        &[("not_see: Error", "Unmet: expected not to see \"Error\", but the page shows \"Error\"")],
    );
}

#[test]
fn webgl_draws_and_a_blinking_caret_is_no_change() {
    check_failures(
        "<input aria-label=Name><canvas id=view></canvas><button onclick='gl.clearColor(1, 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT)'>Paint</button>
         <script>const gl = view.getContext('webgl2')</script>",
        "changes: { that: { css: canvas }, after: [click: Paint] }\n click: Name",
        &[("changes: { that: Name, after: [wait: 1s] }", "Unmet: expected `Name` to change, but it looks the same")],
    );
}

#[test]
fn downloads_sound_and_the_clipboard_are_seen() {
    check_failures(
        "<button onclick='Object.assign(document.createElement(`a`), { href: window.URL.createObjectURL(new Blob([`Lunch,9.80,2`])), download: `My Rows.csv` }).click()'>Export</button>
         <button onclick='new OscillatorNode(new AudioContext()).start()'>Beep</button>
         <button onclick='navigator.clipboard.writeText(`2 rounds`)'>Copy</button>
         <input id=old value='old way'><button onclick='old.select(); document.execCommand(`copy`)'>Legacy</button>",
        "expect: { sound: false }\n click: Beep\n expect: { sound: true }
         click: Legacy\n expect: { clipboard: old way }\n click: Copy\n expect: { clipboard: 2 rounds }
         click: Export\n expect: { download: '*.csv', text: 9.80 }",
        &[
            ("expect: { download: a.pdf }", "Unmet: expected the download \"a.pdf\", but got only \"My Rows.csv\""),
            ("expect: { download: '*', text: Tea }", "Unmet: expected the download to hold \"Tea\", but it holds \"Lunch,9.80,2\""),
            ("expect: { clipboard: old way }", "Unmet: expected \"old way\" on the clipboard, but found \"2 rounds\""),
        ],
    );
}

#[test]
fn navigation_by_link_form_hash_and_history_is_followed() {
    check_failures(
        "<a href=/two>Next</a> <a href=#part>Part</a><form action=/found><input name=q aria-label=Query></form>
         <script>say('at ' + location.pathname); onhashchange = () => say('hash ' + (location.hash || 'none'))</script>",
        "click: Next\n see: at /two\n click: Part\n see: 'hash #part'\n back\n see: hash none
         fill: { into: Query, text: a b }\n press: Enter\n expect: { url: '/found?q=a+b' }
         reload\n open: /four\n see: at /four\n back\n back\n back\n expect: { url: / }",
        &[
            ("back", "Unmet: there is no earlier page to go back to"),
            ("expect: { url: /cart }", "Unmet: expected the address \"/cart\", but it is \"/\""),
        ],
    );
}

#[test]
fn the_viewport_is_a_desktop_until_it_is_resized() {
    check(
        "<script>(onresize = () => say(`${innerWidth} by ${innerHeight}`))()</script>",
        "see: 1280 by 800\n viewport: { width: 375, height: 667 }\n see: 375 by 667",
    );
}
