//! What a server holds while it waits: when new, and after a run at the default level, which is timed too.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;
use vibeproof_model::Role;
use vibeproof_model::scripted::{Answer, Vendor};

use crate::client::{Client, Operation};
use crate::inputs::{self, demo_replies};
use crate::making::create;
use crate::memory::Memory;
use crate::table::{Cell, Interface, Sample, Table};
use crate::tally::{Asked, asked, hunt_in_vain, product};

const NEW: &str = "idle server, new";
const VERIFIED: &str = "the demo's run, until verified";
const USED: &str = "idle server, after three apps";
/// Long enough for a server to have warmed up, or to have tidied up after a run.
const REST: Duration = Duration::from_secs(3);

pub async fn measure(table: &mut Table) {
    let interface = Interface::Http;
    let [new, verified, used] = [NEW, VERIFIED, USED].map(|feature| table.wants(feature, interface));
    if !(new || verified || used) {
        return;
    }
    let vendor = demo_and_then_other_apps().await;
    let product = product(&vendor);
    let mut client = Client::of(&product, interface).await;
    let Client::Http(served) = &client else { unreachable!("it was asked for") };
    let memory = Memory::of(&served.process);
    let at_rest = async |table: &mut Table, feature: &str| {
        tokio::time::sleep(REST).await;
        for (feature, megabytes) in
            [(feature, memory.now()), (&format!("{feature}: without its code"), memory.private())]
        {
            table.put(Cell { feature, interface, size: 1 }, vec![Sample { time: None, megabytes }]);
        }
    };
    if new {
        at_rest(table, NEW).await;
    }
    if verified || used {
        let request = ("apps", Some(json!({ "request": "games/tetris" })));
        let sample = client.expect(Operation { request, ..Operation::default() }, "status", "verified").await;
        if verified {
            table.put(Cell { feature: VERIFIED, interface, size: 1 }, vec![sample]);
        }
    }
    if used {
        create(&mut client, 0).await;
        create(&mut client, 1).await;
        at_rest(table, USED).await;
    }
}

async fn demo_and_then_other_apps() -> Vendor {
    let apps = vec![inputs::reply(1), inputs::with_new_packages(), inputs::reply(10)];
    let turns = [demo_replies(Role::Plan), demo_replies(Role::Evaluate), apps].map(|turn| Mutex::new(turn.into_iter()));
    Vendor::start(move |request, _| {
        let [planner, evaluator, author] = &turns;
        let replies = match asked(request) {
            Asked::Planner => planner,
            Asked::Evaluator => evaluator,
            Asked::Hunter => return hunt_in_vain(request),
            Asked::Author | Asked::Learner => author,
        };
        replies.lock().unwrap().next().map_or_else(Answer::spend_limit, Answer::text)
    })
    .await
}
