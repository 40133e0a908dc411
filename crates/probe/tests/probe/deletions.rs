//! A Delete that goes through the motions, and those that rightly leave the row where it is.

use crate::harness::check;

/// Two rows whose Delete runs `handler` on its `row`. `ask(then)` shows a dialog first.
fn list(handler: &str) -> String {
    format!(
        "<h1>Trips</h1><ul><li><b>Lisbon in spring</b> <button onclick=drop(this.parentNode)>Delete</button>
        <li><b>Oslo in winter</b> <button onclick=drop(this.parentNode)>Delete</button></ul>
        <dialog id=box>Sure? <button onclick=box.close()>No, do not delete</button> <button id=yes>Yes</button></dialog>
        <script>const ask = (then) => {{ box.showModal(); yes.onclick = () => {{ box.close(); then() }} }};
        const drop = (row) => {{ {handler} }}</script>"
    )
}

const CLICK: &str = "dead_control | click: { name: Delete, in: { role: listitem, has: Lisbon in spring Delete } }";

#[test]
fn a_deletion_that_is_confirmed_or_announced_must_delete() {
    check(&list("ask(() => {})"), &[&format!("{CLICK} | click: Yes")]);
    check(&list("confirm('Sure?')"), &[CLICK]);
    check(&list("say('Trip deleted')"), &[CLICK]);
}

#[test]
fn a_row_may_go_late_be_struck_out_or_be_refused() {
    for handler in [
        "ask(() => row.remove())",
        "ask(() => setTimeout(() => row.remove(), 5000))",
        "ask(() => row.className = 'struck')",
        "ask(() => say('A booked trip cannot be deleted'))",
        "alert('This trip is booked.')",
    ] {
        check(&list(handler), &[]);
    }
}

#[test]
fn what_is_deleted_on_its_own_page_must_leave_the_list() {
    let page = "<main id=view></main><script>let trips = ['Lisbon', 'Oslo', 'Rome'];
        const drop = (name) => { if (confirm('Sure?')) { trips = trips.filter((trip) => trip != NAME); location.hash = '/' } };
        (onhashchange = (_, name = location.hash.slice(2)) => view.innerHTML = name
          ? `<h1>${name}</h1><button onclick='drop(\"${name}\")'>Delete</button> <a href=#/>Trips</a>`
          : trips.map((trip) => `<p><a href=#/${trip}>${trip}</a> for a week`).join(''))()</script>";
    check(&page.replace("NAME", "name"), &[]);
    check(&page.replace("NAME", "name.id"), &["dead_control | click: Oslo | click: Delete | click: Oslo"]);
}

#[test]
fn deleting_all_of_nothing_is_no_error() {
    check("<h1>History</h1><button onclick='confirm(`Sure?`)'>Delete all</button>", &[]);
}
