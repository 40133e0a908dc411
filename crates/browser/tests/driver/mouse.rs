//! A click that is reported has landed, and drags and strokes reach the page.

use crate::harness::{check, check_failures};

#[test]
fn a_target_is_scrolled_out_from_under_a_sticky_bar() {
    check(
        "<div style='position:fixed;inset:0 0 30% 0;z-index:9;background:red'></div>
         <div style='height:200px;overflow:auto;margin:3000px 0'><button style='margin-top:900px' onclick='say(`hit`)'>Deep</button></div>",
        "click: Deep\n see: hit",
    );
}

#[test]
fn a_target_that_cannot_be_used_says_why_and_nothing_is_clicked() {
    check_failures(
        "<button onclick='say(`hit`)'>Under</button><div class=veil onclick='say(`hit`)' style='position:fixed;inset:0 0 auto;height:50px;opacity:0'></div>
         <fieldset disabled style='margin-top:80px'><button>Off</button></fieldset>
         <button style='position:fixed;left:-500px'>Away</button><button inert>Numb</button>",
        "",
        &[
            ("click: Under", "Covered: button \"Under\" is covered by div.veil"),
            ("click: Off", "Disabled: button \"Off\" is disabled"),
            ("click: Away", "Missing: nothing visible matches `Away`; the nearest are button \"Under\"; button \"Off\"; button \"Numb\""),
            ("click: Numb", "Covered: button \"Numb\" takes no input: it is inert, or has `pointer-events: none`"),
            ("not_see: hit", "it held"),
        ],
    );
}

#[test]
fn a_cover_that_appears_under_the_mouse_does_not_get_the_click() {
    check_failures(
        "<button onpointermove='veil.hidden = false' onclick='say(`hit`)'>Go</button>
         <div id=veil hidden onclick='say(`hit`)' style='position:fixed;inset:0'></div>",
        "",
        &[("click: Go", "Covered: button \"Go\" is covered by div#veil"), ("not_see: hit", "it held")],
    );
}

#[test]
fn an_action_waits_until_its_target_is_there_enabled_uncovered_and_still() {
    check(
        "<style>@keyframes in { from { translate: 600px } }</style><div id=veil style='position:fixed;inset:0'></div>
         <button id=go hidden disabled onclick='say(`at ` + this.getBoundingClientRect().x)'>Go</button><script>
           setTimeout(() => go.hidden = false, 500); setTimeout(() => go.disabled = false, 1000);
           setTimeout(() => { veil.remove(); go.style.animation = 'in 600ms linear' }, 1500);
         </script>",
        "click: Go\n see: at 8",
    );
}

#[test]
fn a_button_that_never_stops_moving_is_clicked() {
    check(
        "<style>@keyframes hop { to { translate: 300px } }</style><button style='animation:hop 1s infinite' onclick='say(`hit`)'>Go</button>",
        "click: Go\n see: hit",
    );
}

#[test]
fn an_element_that_is_replaced_all_the_time_is_clicked_once() {
    check(
        "<div id=box></div><script>
           const draw = () => box.innerHTML = '<button onclick=\"say(`hit`)\">Go</button>';
           setInterval(draw, 5); box.onpointermove = draw;
         </script>",
        "click: Go\n expect: { that: hit, count: 1 }",
    );
}

#[test]
fn a_button_that_a_blur_message_pushes_away_is_clicked_again() {
    check(
        "<input aria-label=Name onblur='note.hidden = false'><h1 id=note hidden>Too short</h1><div><button onclick='say(`hit`)'>Go</button></div>",
        "fill: { into: Name, text: a }\n click: Go\n expect: { that: hit, count: 1 }",
    );
}

#[test]
fn plain_elements_take_real_mouse_input() {
    check(
        "<style>@media (hover: hover) { #menu:not(:hover) b { display: none } }</style>
         <div style='cursor:pointer' onclick='say(`card ` + event.isTrusted)'><span style='pointer-events:none'>Card</span></div>
         <div ondblclick='say(`twice`)' oncontextmenu='say(`context`); return false'>Row</div>
         <div id=menu><span>Menu</span> <b>Revealed</b></div>",
        "click: Card\n see: card true\n dblclick: Row\n see: twice\n right_click: Row\n see: context
         not_see: Revealed\n hover: Menu\n see: Revealed",
    );
}

#[test]
fn hidden_checkboxes_are_ticked_through_their_labels() {
    check_failures(
        "<label><input type=checkbox style='display:none'>Gone</label>
         <label><input type=checkbox style='position:absolute;width:1px;height:1px;clip:rect(0,0,0,0)'>Clipped</label>
         <input id=c type=checkbox style='opacity:0;width:0'><label for=c>I <a href=/terms>accept all of the many terms</a> and so on and on</label>
         <button role=switch aria-checked=true onclick='this.ariaChecked = this.ariaChecked != `true`'>Dark</button>
         <label><input type=checkbox onclick='return false'>Stuck</label><button>Plain</button>",
        "check: Gone\n check: Gone\n check: Clipped\n uncheck: Dark\n check: { css: '#c' }
         expect: { that: Gone, checked: true }
         expect: { that: Clipped, checked: true }
         expect: { that: Dark, checked: false }
         expect: { url: / }",
        &[
            ("check: Stuck", "Unmet: `Stuck` was clicked, and is still unticked"),
            ("check: Plain", "Unsuitable: button \"Plain\" cannot be ticked"),
        ],
    );
}

#[test]
fn html5_drag_and_drop_carries_its_data() {
    check(
        "<div draggable=true ondragstart='event.dataTransfer.setData(`text`, `card 7`)' ondragend='say(`ended`)'>Card</div>
         <div style='margin-top:1500px;height:99px' ondragover='return false' ondrop='say(`got ` + event.dataTransfer.getData(`text`))'>Done</div>",
        "drag: { from: Card, to: Done }\n see: got card 7\n see: ended",
    );
}

#[test]
fn a_pointer_drag_ends_on_a_target_that_the_dragged_thing_covers() {
    check(
        "<div id=card style='position:fixed;width:80px;user-select:none'>Card</div><div id=zone style='margin:300px;height:99px'>Done</div><script>
           let moves = 0;
           card.onpointerdown = () => {
             onpointermove = (e) => { moves += e.buttons; card.style.left = e.x - 40 + 'px'; card.style.top = e.y - 9 + 'px' };
             onpointerup = (e) => say(document.elementsFromPoint(e.x, e.y).includes(zone) && moves > 3 ? 'dropped' : 'missed');
           };
         </script>",
        "drag: { from: Card, to: Done }\n see: dropped",
    );
}

#[test]
fn a_canvas_is_clicked_and_drawn_on_at_points() {
    check_failures(
        "<canvas width=200 height=100 style='margin-top:1200px' onclick='say(`click ${event.offsetX} ${event.offsetY}`)'
           onpointermove='if (event.buttons) this.getContext(`2d`).fillRect(event.offsetX, event.offsetY, 3, 3)'></canvas>",
        "click_at: { on: { css: canvas }, x: 25%, y: 40 }
         see: click 50 40
         changes: { that: { css: canvas }, after: [draw: { on: { css: canvas }, through: [[10, 10], [50%, 50%]] }] }",
        &[(
            "click_at: { on: { css: canvas }, x: 300, y: 5 }",
            "Unsuitable: canvas does not hold that point: it is 200 by 100 pixels",
        )],
    );
}

#[test]
fn scrolling_reaches_observers_and_inner_panes() {
    check(
        "<div role=log style='height:99px;overflow:auto' onscroll='say(`pane ` + this.scrollTop)'><div style='height:999px'>Rows</div></div>
         <div id=end style='margin-top:3000px'>End</div>
         <script>new IntersectionObserver(([it]) => it.isIntersecting && say('loaded more')).observe(end)</script>",
        "scroll: { by: 120, in: { role: log } }\n see: pane 120\n not_see: loaded more\n scroll: bottom\n see: loaded more",
    );
}

#[test]
fn a_click_at_a_point_is_sent_to_a_disabled_control_too() {
    check(
        "<button disabled onclick='say(`opened`)'>Cell</button><button aria-disabled=true onclick='say(`leaked`)'>Other</button>",
        "click_at: { on: Cell, x: 50%, y: 50% }\n not_see: opened\n click_at: { on: Other, x: 50%, y: 50% }\n see: leaked",
    );
}
