//! Controls that a finger cannot use, text that does not fit, and all that only looks so.

use vibeproof_spec::Finding;

use crate::harness::{QUICK, report_with};

const STYLE: &str = "<style>* { box-sizing: border-box } body { margin: 0; font: 16px sans-serif }
    li { list-style: none; padding: 8px } ul { padding: 0 } .card { border: 1px solid; padding: 8px }</style><h1>Plans</h1>";

/// A list with a form, whose rows are this markup. `NAME` in it stands for what was typed.
fn list(style: &str, row: &str) -> String {
    format!(
        "<style>{style}</style><form onsubmit='add(); return false'><input id=entry aria-label=Plan> <button>Add</button></form>
        <ul id=rows></ul><script>const add = () => {{
            const name = entry.value.replaceAll('<', '&lt;');
            if (name.trim()) rows.insertAdjacentHTML('beforeend', `{row}`.replace('NAME', () => name));
            entry.value = '' }}</script>"
    )
}

fn findings(body: &str) -> Vec<Finding> {
    let mut findings = report_with(&format!("{STYLE}{body}"), &QUICK).findings;
    findings.retain(|finding| matches!(finding.kind.as_str(), "unreachable" | "clipped_text"));
    findings
}

/// Each finding has one of these phrases, and each phrase has a finding.
#[track_caller]
fn check(body: &str, phrases: &[&str]) {
    let messages: Vec<String> = findings(body).into_iter().map(|finding| finding.message).collect();
    let has = |phrase: &&str| messages.iter().any(|message| message.contains(phrase));
    assert!(messages.len() == phrases.len() && phrases.iter().all(has), "{messages:#?}");
}

const HOVER: &str = "li { overflow-wrap: anywhere } li button { opacity: 0 } li:hover button { opacity: 1 }";
const DELETE: &str = "<button onclick='event.stopPropagation(); this.closest(&quot;li&quot;).remove()'>Delete</button>";

#[test]
fn a_row_button_that_needs_hover_is_one_finding_with_the_steps_to_a_row() {
    let [finding] = &findings(&list(HOVER, &format!("<li><p>NAME</p>{DELETE}</li>")))[..] else { panic!("not one") };
    assert!(finding.message.contains("the button \"Delete\"") && !finding.is_error(), "{finding:?}");
    let steps: Vec<String> = finding.steps.iter().map(ToString::to_string).collect();
    assert!(steps[0] == "device: phone" && steps.contains(&"click: Add".to_owned()), "{steps:?}");
}

#[test]
fn hover_is_fine_where_a_finger_has_another_way() {
    let opens = format!("<li onclick='this.className = &quot;open&quot;'><p>NAME</p>{DELETE}</li>");
    check(&list(&format!("{HOVER} li.open button {{ opacity: 1 }}"), &opens), &[]);
    let row = format!("<li><p>NAME</p>{DELETE}</li>");
    check(&list(&format!("{HOVER} @media (hover: none) {{ li button {{ opacity: 1 }} }}"), &row), &[]);
    let menu = format!("<li><p>NAME</p>{DELETE}<a href=#rows aria-haspopup=menu>⋮</a></li>");
    check(&list(HOVER, &menu), &[]);
}

#[test]
fn a_finger_cannot_scroll_a_box_that_hides_its_overflow_nor_from_under_a_bar() {
    let page = |overflow: &str, room: u32| {
        format!(
            "<div style='overflow-x: {overflow}'><table width=700><tr><td width=600><td><button onclick='say(1)'>Edit</button></table></div>
            <div style='height: 900px'></div><button onclick='document.title++'>Send</button>
            <nav style='position: fixed; inset: auto 0 0; height: 60px; background: tan'>Total</nav>
            <style>p {{ display: none }} @media (min-width: 600px) {{ nav {{ display: none }} }} body {{ padding-bottom: {room}px }}</style>"
        )
    };
    check(&page("hidden", 0), &["\"Edit\": it lies beyond the side", "\"Send\": <nav> covers it"]);
    check(&page("auto", 70), &[]);
}

#[test]
fn a_dialog_that_is_taller_than_a_phone_must_scroll() {
    let page = |overflow: &str| {
        format!(
            "<button onclick='sheet.hidden = false'>Compose</button>
            <div id=sheet hidden role=dialog style='position: fixed; inset: 0; background: white; overflow: {overflow}'>
            <h2>New plan</h2><div style='height: 660px'></div><button onclick='sheet.hidden = true'>Finish</button></div>"
        )
    };
    check(&page("visible"), &["\"Finish\": it lies above or below"]);
    check(&page("auto"), &[]);
}

#[test]
fn a_long_entry_must_fit_its_row() {
    let row = "<li class=card><b>NAME</b></li>";
    check(&list("", row), &["On a phone, an entry with a long sentence and a pasted address spills out of <li"]);
    check(&list("li { overflow: hidden }", row), &["is cut off by <li"]);
    let cells =
        "<li style='display: flex'><span style='width: 120px; white-space: nowrap'>NAME</span><i>Due today</i></li>";
    check(
        &list("", cells),
        &["On a desktop, an entry with a long sentence and a pasted address runs over the text \"Due today\""],
    );
    check(&list("li { height: 36px; overflow-wrap: anywhere }", row), &["spills out of"]);
    for fitting in [
        "overflow-wrap: anywhere",
        "overflow: hidden; white-space: nowrap; text-overflow: ellipsis",
        "overflow: hidden; display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 1",
        "overflow-x: auto",
    ] {
        check(&list(&format!("li {{ {fitting} }}"), row), &[]);
    }
}

#[test]
fn what_is_put_away_or_laid_over_on_purpose_is_left_alone() {
    let slide = "<div class=card style='flex: 0 0 300px'>A week of walking in the northern hills <button onclick='say(1)'>Book</button></div>";
    let slides = slide.repeat(3);
    check(
        &format!(
            "<header style='position: sticky; top: 0; background: white; height: 50px'>Trips</header>
            <a href=#end style='position: absolute; left: -999px'>Skip to the end</a>
            <span style='position: absolute; width: 1px; height: 1px; overflow: hidden; white-space: nowrap'>For screen readers only</span>
            <section><div id=track style='display: flex; overflow: hidden'>{slides}</div><button onclick='track.scrollBy(300, 0)'>›</button></section>
            <aside style='position: fixed; inset: 0 auto 0 0; width: 200px; translate: -100%'><button onclick='say(2)'>Settings</button></aside>
            <div style='max-height: 0; overflow: hidden'>An answer <button onclick='say(3)'>Helpful</button></div>
            <div class=card style='position: relative'>A title that a badge lies on<b style='position: absolute; left: 9px; background: gold'>New</b></div>
            <div class=card style='overflow: hidden; height: 99px; cursor: grab'><div style='width: 900px; text-align: right'><button onclick='say(4)'>Harbour</button></div></div>
            <div style='width: 2%; background: teal; white-space: nowrap'>12 votes</div><h2 style='line-height: 0.9'>Tight<br><b>lines</b></h2>
            <div style='height: 700px'></div><button id=end onclick='document.title++'>Last</button>
            <div style='position: fixed; inset: auto 0 0; padding: 20px; background: tan'>We keep notes <button onclick='this.parentNode.remove()'>Close</button></div>"
        ),
        &[],
    );
}
