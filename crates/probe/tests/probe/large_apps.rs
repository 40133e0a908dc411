//! The budget reaches every view, and every entry of a short dropdown.

use vibeproof_probe::ProbeOptions;

use crate::harness::{QUICK, check, errors, report_with};

#[test]
fn a_dropdown_is_put_through_its_entries_in_each_view_that_has_one() {
    check(
        "<nav><a href=#/sales>Sales</a> <a href=#/tax>Tax</a></nav><main id=view>Welcome</main><script>
        onhashchange = () => view.innerHTML = '<button id=year role=combobox aria-label=Year onclick=list()>2030</button><ul id=years></ul><p id=out>';
        const list = () => years.innerHTML = [2030, 2029, 2028, 2027].map((n) => `<li role=option onclick=pick(${n})>${n}`).join('');
        const pick = (n) => {
          years.innerHTML = ''; year.textContent = n;
          out.textContent = `Share: ${location.hash == '#/tax' && n == 2028 ? 0 / 0 : 5}%` };
        </script>",
        &["garbage_text | click: Tax | click: Year | click: 2028"],
    );
}

#[test]
fn many_controls_of_one_kind_do_not_keep_it_from_the_last_view() {
    let page = "<nav><a href=#/a>One</a> <a href=#/b>Two</a> <a href=#/c>Three</a> <a href=#/d>Four</a></nav>
        <main id=view>Welcome</main><script>
        const swatches = (view) => [...'abcdefghijklmn'].map((letter) => `<button onclick='say(\"${view}\")'>Tint ${letter}</button>`).join('');
        onhashchange = () => view.innerHTML = location.hash == '#/d' ? '<button onclick=null.x>Order</button>' : swatches(location.hash);
        </script>";
    let report = report_with(page, &ProbeOptions { actions: 30, ..QUICK });
    assert_eq!(errors(&report), ["crash | click: Four | click: Order"]);
}

#[test]
fn a_link_to_one_part_of_the_app_does_not_stand_for_the_rows_that_lead_to_another() {
    check(
        "<nav><a href=#/>Jobs</a> <a href=#/staff>Staff</a></nav><main id=view></main><script>
        const rows = (folder) => [1, 2, 3].map((n) => `<p><a href=#/${folder}/${n}>Open ${folder} ${n}</a> since May`).join('');
        (onhashchange = (_, [, folder, n] = location.hash.split('/')) =>
          view.innerHTML = !n ? rows(folder || 'jobs') : `Pay: ${folder == 'jobs' ? 0 / 0 : 9} ${rows(folder)}`)()</script>",
        &["garbage_text | click: Open jobs 1"],
    );
}
