//! Which element a target means.

use vibeproof_browser::PageTarget;
use vibeproof_spec::{Step, Target};

use crate::harness::{Server, block_on, check, check_failures, open, site};

const LIST: &str = "<ul><li>Buy milk <button onclick='say(`first`)'>Delete</button>
                        <li>Pay rent <button onclick='say(`second`)'>Delete</button></ul>";

#[test]
fn a_control_wins_over_text_and_hidden_elements_do_not_count() {
    check(
        "<h1>Save</h1><button hidden>Save</button><div aria-hidden=true><button>Save</button></div>
         <div style='opacity:0;pointer-events:none'><button>Save</button>Faded</div>
         <button onclick='say(`saved`)'> <b>sa</b>VE </button><input placeholder='Find  it'>",
        "click: Save
         see: saved
         not_see: Faded
         fill: { into: find it, text: a }",
    );
}

#[test]
fn a_target_is_narrowed_and_never_guessed() {
    check_failures(
        LIST,
        "click: { role: button, name: Delete, in: { role: listitem, has: Pay rent } }
         not_see: first
         see: second
         click: { name: Delete, nth: 1 }
         see: first",
        &[
            (
                "click: Delete",
                "Ambiguous: `Delete` matches 2 elements (button \"Delete\" in \"Buy milk Delete\"; \
                 button \"Delete\" in \"Pay rent Delete\"); narrow it with `in`, `has` or `nth`",
            ),
            (
                "click: { name: Delete, in: { role: listitem, has: Pay tax } }",
                "Missing: nothing visible matches `{ name: Delete, in: { role: listitem, has: Pay tax } }`; not even \
                 `{ role: listitem, has: Pay tax }` is there, and the nearest are listitem \"Pay rent Delete\"; \
                 listitem \"Buy milk Delete\"",
            ),
            ("click: { css: 'li:::x' }", "Refused: 'li:::x' is not a valid selector."),
        ],
    );
}

#[test]
fn shadow_roots_and_their_slots_are_part_of_the_page() {
    check(
        "<div id=host>Slotted name</div><script>
           const root = host.attachShadow({ mode: 'closed' });
           root.innerHTML = '<div role=group><button><slot></slot></button><input aria-label=Inner><output></output></div>';
           root.querySelector('button').onclick = () => root.querySelector('output').value = 'Hi ' + root.querySelector('input').value;
         </script>",
        "fill: { into: Inner, text: Ada }
         expect: { that: Inner, focused: true }
         click: { role: button, name: Slotted name, in: { role: group } }
         see: Hi Ada",
    );
}

const FRAMED: &str = "<input aria-label=Card><button onclick='setTimeout(() => say(`paid ` + document.querySelector(`input`).value), 300)'>Pay</button>";
const FRAME_STEPS: &str = "fill: { into: Card, text: 4242 }\n click: Pay\n see: paid 4242";

#[test]
fn a_frame_of_the_same_origin_is_part_of_the_page() {
    let script = "<script>const say = (text) => document.body.append(text)</script>";
    check(
        &format!("<iframe style='margin:1500px 90px;padding:30px' srcdoc=\"{script}{FRAMED}\"></iframe>"),
        FRAME_STEPS,
    );
}

#[test]
fn a_frame_of_another_origin_is_part_of_the_page() {
    let other = block_on(Server::start(site(FRAMED))).url.as_str().replace("127.0.0.1", "localhost");
    check(&format!("<iframe style='margin:1500px 90px;padding:30px' src={other}></iframe>"), FRAME_STEPS);
}

#[test]
fn the_target_made_for_an_element_finds_it_alone() {
    block_on(async {
        let mut page = open(&format!(
            "{LIST}<button>Add</button><button></button><button></button><i onclick=1 style=padding:9px></i>"
        ))
        .await;
        let script = "[...document.querySelectorAll('button, i')].map(__vibeproof.targetOf)";
        let targets = page.evaluate::<Vec<PageTarget>>(script).await.unwrap().into_iter().map(Target::from);
        let mut written = Vec::new();
        for target in targets {
            written.push(target.to_string());
            page.run(&Step::Hover(target)).await.unwrap();
        }
        assert_eq!(written[1], "{ name: Delete, in: { role: listitem, has: Pay rent Delete } }");
        assert_eq!(written[2..5], ["Add", "{ role: button, nth: 4 }", "{ role: button, nth: 5 }"]);
    });
}
