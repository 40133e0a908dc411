//! `build`, `probe` and `check`, which need no model.

use serde_json::json;
use vibeproof_compile::{BuildOptions, Compiler, CompilerOptions};
use vibeproof_host::Preview;
use vibeproof_packages::Packages;

use crate::client::{Client, Operation};
use crate::inputs;
use crate::product::Product;
use crate::table::{Cell, Interface, SIZES, Table};

pub async fn measure(table: &mut Table) {
    for interface in [Interface::Cli, Interface::Mcp] {
        if !["build", "probe", "check"].iter().any(|feature| table.wants(feature, interface)) {
            continue;
        }
        let usual_app = serve(1).await;
        for size in SIZES {
            let (product, app) = (Product::new(), serve(size).await);
            product.write("reply.md", inputs::reply(size));
            product.write("spec.md", inputs::spec(size));
            let mut client = Client::of(&product, interface).await;
            let cell = |feature| Cell { feature, interface, size };

            let build = async |_| {
                let tool = ("build", json!({ "path": "reply.md", "out": "site" }));
                let command = &["build", "reply.md", "--out", "site"];
                client.expect(Operation { command, tool, ..Operation::default() }, "ok", true).await
            };
            table.sample(cell("build"), build).await;

            let probe = async |_| {
                let tool = ("probe", json!({ "url": app.url }));
                client.time(Operation { command: &["probe", &app.url], tool, ..Operation::default() }).await.0
            };
            table.sample(cell("probe"), probe).await;

            let check = async |_| {
                let tool = ("check", json!({ "spec": "spec.md", "url": usual_app.url, "no_probe": true }));
                let command = &["check", "--spec", "spec.md", "--url", &usual_app.url, "--no-probe"];
                client.expect(Operation { command, tool, ..Operation::default() }, "passed", true).await
            };
            table.sample(cell("check"), check).await;
        }
    }
}

async fn serve(size: usize) -> Preview {
    let compiler = Compiler::new(Packages::from_env().unwrap(), CompilerOptions::default());
    let build = compiler.build(inputs::files(size), &BuildOptions::default()).await.unwrap();
    Preview::start(build.site.clone().unwrap_or_else(|| panic!("{build:?}"))).await.unwrap()
}
