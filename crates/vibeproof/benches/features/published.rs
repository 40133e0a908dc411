//! A published app: publishing and backing it up, and 200 signed-in people who use it at once with live updates.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures::future::join_all;
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::client::{Client, Operation};
use crate::club::{Club, answer, token};
use crate::memory::Memory;
use crate::table::{Cell, Interface, SIZES, Sample, Table};

const PEOPLE: usize = 200;
const ROWS: usize = 10_000;
const LENGTH: Duration = Duration::from_secs(10);
/// Each person reads once a second, and all of them together save twice a second.
const READ_PAUSE: Duration = Duration::from_secs(1);
const WRITE_PAUSE: Duration = Duration::from_millis(500);
const LOAD: &str = "published app, 200 people";
const LIST: &str = "GET /rest/v1/posts?select=id,body&order=id.desc&limit=50";

pub async fn measure(table: &mut Table) {
    let wanted = [(LOAD, Interface::Http), ("publish again", Interface::Cli), ("backup", Interface::Cli)];
    for size in
        SIZES.into_iter().filter(|_| wanted.iter().any(|(name, via)| table.wants(name, *via))).collect::<Vec<_>>()
    {
        let club = Club::new("", |product| product).await;
        assert_eq!(club.publish(&[]).await.code, 0);
        let mut tokens = Vec::new();
        for number in 0..PEOPLE {
            tokens.push(token(club.live("POST /auth/v1/signup"), &format!("person{number}")).await);
        }
        let rows = Value::from_iter(
            (0..ROWS).map(|number| json!({ "body": format!("Post {number}, of about the usual length") })),
        );
        for _ in 0..size {
            assert_eq!(answer(club.live("POST /rest/v1/posts").bearer_auth(&tokens[0]).json(&rows)).await.0, 201);
        }
        if table.wants(LOAD, Interface::Http) {
            under_load(table, &club, &tokens, size).await;
        }
        let mut client = Client::Cli(&club.product);
        for (feature, command) in
            [("publish again", &["publish", "club", "--insist"][..]), ("backup", &["backup", "club"])]
        {
            let cell = Cell { feature, interface: Interface::Cli, size };
            table.sample(cell, async |_| client.time(Operation { command, ..Operation::default() }).await.0).await;
        }
    }
}

async fn under_load(table: &mut Table, club: &Club, tokens: &[String], size: usize) {
    let memory = Memory::of(&club.served.process);
    memory.forget_peak();
    let (start, reads, updates) = (Instant::now(), RefCell::new(Vec::new()), RefCell::new(Vec::new()));
    let read = async |token: &String| {
        let began = Instant::now();
        assert_eq!(
            club.live(LIST).bearer_auth(token).send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap()
                [0],
            b'['
        );
        reads.borrow_mut().push(began.elapsed());
    };
    let sockets = join_all(tokens.iter().map(|token| subscribe(club, token))).await;
    let (end, saves) = (Instant::now() + LENGTH, (LENGTH.as_millis() / WRITE_PAUSE.as_millis()) as usize);
    // As the kit does, a page reads its list again at each change.
    let listening = join_all(sockets.into_iter().zip(tokens).map(async |(mut socket, token)| {
        for _ in 0..saves {
            let change: Value = serde_json::from_slice(&socket.next().await.unwrap().unwrap().into_data()).unwrap();
            let saved_at = change["payload"]["data"]["record"]["body"].as_str().unwrap().parse().unwrap();
            updates.borrow_mut().push(start.elapsed() - Duration::from_micros(saved_at));
            read(token).await;
        }
    }));
    let browsing = join_all(tokens.iter().zip(0..).map(async |(token, place)| {
        tokio::time::sleep(READ_PAUSE * place / PEOPLE as u32).await;
        while Instant::now() < end {
            tokio::join!(read(token), tokio::time::sleep(READ_PAUSE));
        }
    }));
    let saving = async {
        for token in &tokens[..saves] {
            let save = club
                .live("POST /rest/v1/posts")
                .bearer_auth(token)
                .json(&json!({ "body": start.elapsed().as_micros().to_string() }));
            assert_eq!(tokio::join!(answer(save), tokio::time::sleep(WRITE_PAUSE)).0.0, 201);
        }
    };
    tokio::join!(listening, browsing, saving);
    let mut report = |name: &str, time: Duration| {
        let (feature, sample) = (format!("{LOAD}: {name}"), Sample { time: Some(time), megabytes: memory.peak() });
        table.put(Cell { feature: &feature, interface: Interface::Http, size }, vec![sample]);
    };
    let slowest_hundredth = |mut times: Vec<Duration>| {
        times.sort();
        times[times.len() * 99 / 100]
    };
    eprintln!(
        "{LOAD}, ×{size}: {:.0} requests a second in use",
        reads.borrow().len() as f64 / (end.elapsed() + LENGTH).as_secs_f64()
    );
    report("slowest hundredth of reads", slowest_hundredth(reads.take()));
    report("slowest hundredth of live updates", slowest_hundredth(updates.take()));

    let began = Instant::now();
    join_all(tokens.iter().map(async |token| {
        while began.elapsed() < LENGTH {
            read(token).await;
        }
    }))
    .await;
    report("1,000 reads with no pause", began.elapsed() * 1000 / reads.borrow().len() as u32);
    report("slowest hundredth of those", slowest_hundredth(reads.take()));
}

type Socket = tokio_tungstenite::WebSocketStream<tokio::net::TcpStream>;

async fn subscribe(club: &Club, token: &str) -> Socket {
    let address =
        format!("ws://{}--live.vibeproof.localhost/realtime/v1/websocket", club.id).into_client_request().unwrap();
    let stream = tokio::net::TcpStream::connect(("127.0.0.1", club.served.port)).await.unwrap();
    let (mut socket, _) = tokio_tungstenite::client_async(address, stream).await.unwrap();
    let config = json!({ "postgres_changes": [{ "event": "*", "schema": "public", "table": "posts" }] });
    let join = json!({ "topic": "realtime:posts", "event": "phx_join", "ref": "1", "payload": { "access_token": token, "config": config } });
    socket.send(join.to_string().into()).await.unwrap();
    while !socket.next().await.unwrap().unwrap().to_string().contains("presence_state") {}
    socket
}
