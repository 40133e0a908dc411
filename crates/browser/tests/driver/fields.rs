//! Fields, dropdowns, keys, uploads and native dialogs.

use std::sync::Arc;

use vibeproof_packages::{BundleJob, Packages, Tree};

use crate::harness::{BROWSER, Server, block_on, check, check_failures, run, site};

/// React, as the globals `React` and `createRoot`.
async fn react() -> Arc<str> {
    let entry = "window.React = require('react'); window.createRoot = require('react-dom/client').createRoot";
    let job = BundleJob::module(&["react", "react-dom"], entry.to_owned(), &["--format=iife"]);
    Packages::from_env().unwrap().bundle(&Tree::catalogue(), &job).await.unwrap().text("main.js").into()
}

#[test]
fn react_sees_every_kind_of_field() {
    block_on(async {
        let app = "<div id=root></div><script src=/react.js></script><script>
            const h = React.createElement;
            function App() {
              const [form, setForm] = React.useState({ text: 'old', number: '1', date: '', range: '5', color: '#000000', pick: 'A' });
              const [echo, setEcho] = React.useState('');
              React.useEffect(() => setEcho(Object.values(form).join(' ')), [form]);
              const bind = (name) => ({ key: name, 'aria-label': name, value: form[name], onChange: (e) => setForm({ ...form, [name]: e.target.value }) });
              const inputs = ['text', 'number', 'date', 'range', 'color'].map((type) => h('input', { type, ...bind(type) }));
              return [...inputs, h('select', bind('pick'), h('option', {}, 'A'), h('option', { value: 'b' }, 'Bee')), echo];
            }
            createRoot(root).render(h(App));
          </script>";
        let library = react().await.to_string();
        let server = Server::start(site(app).route("/react.js", axum::routing::get(|| async { library }))).await;
        let mut page = BROWSER.page(&server.subject()).await.unwrap();
        let steps = "fill: { into: text, text: 新しい 😀 }
                     fill: { into: number, text: 19.50 }
                     fill: { into: date, text: 2030-01-31 }
                     fill: { into: range, text: 70 }
                     fill: { into: color, text: '#FF8800' }
                     select: { from: pick, option: bee }";
        run(&mut page, steps).await.unwrap();
        assert!(page.text().await.unwrap().ends_with("新しい 😀 19.50 2030-01-31 70 #ff8800 b"));
        run(&mut page, "fill: { into: text, text: '' }\n expect: { that: text, value: '' }").await.unwrap();
    });
}

#[test]
fn a_field_that_cannot_take_a_value_says_what_it_takes() {
    check_failures(
        "<label>Day <input type=date></label><label>Size <select><option>S<option>M</select></label>
         <input aria-label=Id readonly><div contenteditable aria-label=Note>old</div>",
        "fill: { into: Note, text: new }\n expect: { that: Note, value: new }",
        &[
            (
                "fill: { into: Day, text: 31/01/2030 }",
                "Unsuitable: textbox \"Day\" does not take that value: it takes the form 2030-01-31",
            ),
            (
                "select: { from: Size, option: XL }",
                "Unsuitable: combobox \"Size\" has no such option, only \"S\", \"M\"",
            ),
            ("fill: { into: Id, text: 1 }", "Disabled: textbox \"Id\" is read-only"),
        ],
    );
}

#[test]
fn a_custom_dropdown_is_opened_and_its_entry_found_in_a_portal() {
    check(
        "<p>Pear</p><button role=combobox aria-label=Fruit onpointerdown='show(this, `option`)'>None</button>
         <button aria-label=Bare onclick='show(this, ``)'>None</button><script>
           function show(trigger, role) {
             const list = Object.assign(document.createElement('div'), { innerHTML: `<div role='${role}'>Apple</div><div role='${role}'>Pear</div>` });
             list.style.pointerEvents = 'auto'; document.body.style.pointerEvents = 'none';
             list.onclick = (e) => { trigger.textContent = e.target.textContent; list.remove(); document.body.style.pointerEvents = '' };
             setTimeout(() => document.body.append(list), 100);
           }
         </script>",
        "select: { from: Fruit, option: Pear }\n expect: { that: Fruit, value: Pear }
         select: { from: Bare, option: Pear }\n expect: { that: Bare, text: Pear }",
    );
}

#[test]
fn keys_chords_and_held_keys_are_real() {
    check(
        "<form onsubmit='say(`sent ` + this[0].value); return false'><input aria-label=Line></form><script>
           let since;
           onkeydown = (e) => { if (e.ctrlKey && e.shiftKey && e.code == 'KeyK') say('palette'); if (!e.repeat) since = Date.now() };
           onkeyup = (e) => e.key == 'ArrowLeft' && say(`held ${Date.now() - since}`);
         </script>",
        "click: Line\n type: wrong\n press: Control+a\n type: Añb C!\n press: Backspace\n press: Enter\n see: sent Añb C
         press: Control+Shift+k\n see: palette\n hold: { key: ArrowLeft, for: 700ms }\n see: held 700",
    );
}

#[test]
fn a_file_reaches_a_field_a_label_or_a_button_that_opens_the_chooser() {
    check(
        "<script>const read = async ({ target: { files: [file] } }) => say(`${file.name} ${file.type} ${await file.text()}`)</script>
         <label>Import <input type=file hidden onchange=read(event)></label>
         <button onclick='Object.assign(document.createElement(`input`), { type: `file`, onchange: read }).click()'>Browse</button>",
        "upload: { into: Import, name: a.csv, text: héllo }\n see: a.csv text/csv héllo
         upload: { into: Browse, name: b.txt, text: there }\n see: b.txt text/plain there",
    );
}

#[test]
fn native_dialogs_are_accepted_unless_a_step_says_otherwise() {
    check(
        "<button onclick='say(`sure ` + confirm(`Delete all 3?`))'>Clear</button><button onclick='say(`name ` + prompt(`Who?`))'>Name</button>",
        "dialog: dismiss\n click: Clear\n see: sure false\n not_see: sure true\n click: Clear\n see: sure true
         expect: { dialog: delete all 3 }\n dialog: { answer: Ada }\n click: Name\n see: name Ada",
    );
}

#[test]
fn a_fill_by_key_shows_the_app_each_prefix_and_takes_no_more_time() {
    use crate::harness::{BROWSER, Server, block_on, run, site};
    let app = "<input aria-label=Tip value=20 oninput='seen.push(value)'><textarea aria-label=Memo oninput='seen.push(value)'></textarea>
               <script>const seen = []</script>";
    block_on(async {
        let server = Server::start(site(app)).await;
        let mut times = Vec::new();
        for (types_by_key, seen) in [(false, &["101", "a\nb"][..]), (true, &["1", "10", "101", "a\nb"])] {
            let subject = vibeproof_browser::AppUnderTest { types_by_key, ..server.subject() };
            let mut page = BROWSER.page(&subject).await.unwrap();
            run(&mut page, "fill: { into: Tip, text: 101 }").await.unwrap();
            assert_eq!(page.evaluate::<Vec<String>>("seen").await.unwrap(), seen[..seen.len() - 1]);
            run(&mut page, r#"fill: { into: Memo, text: "a\nb" }"#).await.unwrap();
            assert_eq!(page.evaluate::<String>("seen.at(-1)").await.unwrap(), seen[seen.len() - 1]);
            times.push(page.evaluate::<f64>("performance.now()").await.unwrap());
        }
        assert_eq!(times[0], times[1]);
    });
}
