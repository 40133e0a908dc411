//! From the start of a process to its first answer, on a data folder that exists.

use std::time::Instant;

use reqwest::Method;

use crate::client::{Client, Operation};
use crate::memory::Memory;
use crate::product::Product;
use crate::table::{Cell, Interface, Sample, Table};

pub async fn measure(table: &mut Table) {
    let product = Product::new();
    for interface in [Interface::Cli, Interface::Http, Interface::Mcp] {
        let start = async |_| {
            let began = Instant::now();
            let mut client = Client::of(&product, interface).await;
            let memory = match &mut client {
                Client::Cli(_) => return client.time(Operation { command: &["apps"], ..Operation::default() }).await.0,
                Client::Http(served) => {
                    served.request(Method::GET, "/health").send().await.unwrap().error_for_status().unwrap();
                    Memory::of(&served.process)
                }
                Client::Mcp(host) => {
                    assert!(host.tools().await.contains("create"));
                    Memory::of(&host.server)
                }
            };
            Sample { time: Some(began.elapsed()), megabytes: memory.peak() }
        };
        table.sample(Cell { feature: "start-up", interface, size: 1 }, start).await;
    }
}
