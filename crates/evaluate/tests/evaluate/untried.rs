//! The list of controls and views that no scenario or check used.

use vibeproof_evaluate::{Checks, Probe, Report};

use crate::{Bench, page, spec};

/// One listener serves every button, so only their labels and places tell them apart.
const LIST: &str = "<!doctype html><html lang=en><title>List</title><main><h1>List</h1>
    <form id=form><input aria-label=Item id=item><button>Add</button></form><ul id=rows></ul>
    <button>Export</button><button>Sort</button><button>Settings</button>
    <section id=settings hidden><label><input type=checkbox> Dark</label><button>Defaults</button></section><p id=said></p></main>
    <script>
    const add = (name) => rows.insertAdjacentHTML('beforeend',
      `<li>${name} <button aria-label='Star ${name}'>*</button><button aria-label='Remove ${name}'>x</button>`);
    ['Tea', 'Jam'].forEach(add);
    form.addEventListener('submit', (event) => { event.preventDefault(); add(item.value || 'Blank') });
    document.addEventListener('click', ({ target }) => {
      if (target.textContent == 'x') target.parentElement.remove();
      else if (target.textContent == 'Settings') settings.hidden = false;
      else if (target.matches('button')) said.textContent = `Did ${target.ariaLabel ?? target.textContent}`;
    });
    </script></html>";

const STEPS: &str = "fill: { into: Item, text: Milk }; press: Enter; click: { css: 'li:last-child :last-child' }; \
    click: Export; press: Tab; press: Space; see: Did Sort";

fn names(report: &Report) -> Vec<&str> {
    report.untried.iter().map(|untried| untried.name.as_str()).collect()
}

#[tokio::test]
async fn a_control_counts_as_used_however_it_was_reached_and_in_whichever_row() {
    let mut bench = Bench::new(&spec("- FR-001: Items are kept.", &[("All (FR-001)", STEPS)]));
    let app = page(LIST).await;
    assert_eq!(bench.judge(&app, &Checks::default(), None).await.report.untried, []);

    let wanted = [
        "the view behind the button \"Settings\" (with the checkbox \"Dark\", the button \"Defaults\")",
        "the button \"Star Tea\"",
    ];
    let crawled = bench.converse(LIST, &Checks::default(), &[]).await.0.report;
    assert!(crawled.passed && names(&crawled) == wanted, "{:#?}", crawled.untried);
    assert!(crawled.untried[0].to_string().ends_with("after click: Settings"));
    assert!(crawled.to_html().contains("Star Tea"));

    bench.options.probe = Probe::Run;
    assert_eq!(names(&bench.judge(&app, &Checks::default(), None).await.report), wanted);
}

#[tokio::test]
async fn only_a_control_that_a_requirement_names_costs_a_further_call() {
    let check = |name: &str| format!("CHECK FR-001 (a): {name}\n- click: {name}\n- see: Did {name}\n");
    let first = format!("CASES FR-001: a) it answers\n{}", check("Export"));
    let bench = Bench::new("# List\n## Requirements\n- FR-001: Export answers.");
    assert!(bench.converse(LIST, &Checks::default(), &[&first]).await.0.report.passed);

    let bench = Bench::new("# List\n## Requirements\n- FR-001: Export and Sort answer.");
    let (evaluation, prompts) = bench.converse(LIST, &Checks::default(), &[&first, &check("Sort")]).await;
    let listed = prompts[1].split_once("No check has used these").unwrap().1;
    assert!(listed.contains("\"Sort\"") && !listed.contains("\"Export\""), "{listed}");
    assert!(evaluation.report.passed && !names(&evaluation.report).concat().contains("Sort"));
}
