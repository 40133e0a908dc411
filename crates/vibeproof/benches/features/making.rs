//! `create`, `edit` and `import` until the app has been probed, with a model that answers at once, and `export`.

use std::collections::BTreeMap;

use serde_json::json;
use vibeproof_model::scripted::Answer;

use crate::client::{Client, Operation};
use crate::inputs::{self, block};
use crate::product::Product;
use crate::table::{Cell, Interface, SIZES, Sample, Table};
use crate::tally::{models_with, product};

const INSTRUCTION: &str = "Give the page another title";
const FORMATS: [(&str, &str); 3] =
    [("site", "export a site"), ("html", "export one file"), ("vite", "export a project")];

pub async fn measure(table: &mut Table) {
    for interface in [Interface::Cli, Interface::Http, Interface::Mcp] {
        for size in SIZES {
            let wants_files = |feature| interface != Interface::Mcp && table.wants(feature, interface);
            let (imports, exports) = (wants_files("import"), FORMATS.iter().any(|(_, feature)| wants_files(feature)));
            let needs_an_app = exports || table.wants("edit", interface);
            if !(imports || needs_an_app || table.wants("create", interface)) {
                continue;
            }
            let reply = inputs::reply(size);
            let vendor = models_with(move |request| match request.mentions(INSTRUCTION) {
                true => Answer::text(new_title()),
                false => Answer::text(&reply),
            });
            let vendor = vendor.await;
            let product = product(&vendor);
            let mut client = Client::of(&product, interface).await;
            let cell = |feature| Cell { feature, interface, size };

            if needs_an_app && !table.wants("create", interface) {
                create(&mut client, 0).await;
            }
            table.sample(cell("create"), async |number| create(&mut client, number).await).await;
            table.sample(cell("edit"), async |_| edit(&mut client).await).await;
            if imports {
                table.sample(cell("import"), async |number| import(&mut client, &product, size, number).await).await;
            }
            for (format, feature) in FORMATS.into_iter().filter(|_| exports) {
                table.sample(cell(feature), async |_| export(&mut client, format).await).await;
            }
        }
    }
}

fn new_title() -> String {
    let (start, title) = ("export default function App() {", fastrand::u32(..));
    block(
        "App.tsx",
        &format!("<<<<<<< SEARCH\n{start}\n=======\ndocument.title = \"Game {title}\";\n{start}\n>>>>>>> REPLACE"),
    )
}

pub async fn create(client: &mut Client<'_>, number: usize) -> Sample {
    let path = format!("tetris-{number}");
    let order = json!({ "request": path, "level": "quick" });
    let command = &["create", &path, "--level", "quick"];
    let operation = Operation { command, request: ("apps", Some(order.clone())), tool: ("create", order) };
    client.expect(operation, "status", "runs").await
}

async fn edit(client: &mut Client<'_>) -> Sample {
    let operation = Operation {
        command: &["edit", "tetris-0", INSTRUCTION, "--level", "quick"],
        request: ("apps/tetris-0/edits", Some(json!({ "instruction": INSTRUCTION, "level": "quick" }))),
        tool: ("edit", json!({ "app": "tetris-0", "instruction": INSTRUCTION, "level": "quick" })),
    };
    client.expect(operation, "status", "runs").await
}

async fn import(client: &mut Client<'_>, product: &Product, size: usize, number: usize) -> Sample {
    let (name, files) = (format!("imported-{number}"), inputs::files(size));
    files.iter().for_each(|(path, content)| drop(product.write(&format!("{name}/{path}"), content)));
    let upload = json!({ "name": name, "files": BTreeMap::from_iter(files.texts()) });
    let operation = Operation { command: &["import", &name], request: ("imports", Some(upload)), ..Default::default() };
    client.expect(operation, "status", "runs").await
}

async fn export(client: &mut Client<'_>, format: &str) -> Sample {
    let command = &["export", "tetris-0", "--version", "1", "--format", format, "--out", &format!("exported.{format}")];
    let path = format!("apps/tetris-0/versions/1/export?format={format}");
    let (sample, answer) = client.time(Operation { command, request: (&path, None), ..Operation::default() }).await;
    assert!(!answer.is_empty());
    sample
}
