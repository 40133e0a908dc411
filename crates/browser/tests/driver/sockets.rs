//! WebSocket messages between people, which take real time.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha1::{Digest, Sha1};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::broadcast;

use crate::harness::{BROWSER, Server, block_on, site};
use crate::people::play;

/// Tells every client `ping`, a moment after any of them sent something.
async fn relay(stream: TcpStream, pings: broadcast::Sender<()>) -> std::io::Result<()> {
    let (mut stream, mut line, mut key) = (BufReader::new(stream), String::new(), String::new());
    while stream.read_line(&mut line).await? > 2 {
        key.extend(line.strip_prefix("Sec-WebSocket-Key: ").map(str::trim));
        line.clear();
    }
    let accept = BASE64_STANDARD.encode(Sha1::digest(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"));
    let head = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade";
    let (mut heard, mut frame) = (pings.subscribe(), [0; 256]);
    stream.write_all(format!("{head}\r\nSec-WebSocket-Accept: {accept}\r\n\r\n").as_bytes()).await?;
    loop {
        tokio::select! {
            read = stream.read(&mut frame) => {
                if read? == 0 || frame[0] != 0x81 {
                    return Ok(());
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
                pings.send(()).ok();
            }
            _ = heard.recv() => stream.write_all(b"\x81\x04ping").await?,
        }
    }
}

#[test]
fn a_message_reaches_whoever_is_online() {
    block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let body = format!(
            "<button onclick='socket.send(1)'>Send</button><script>let socket; (ononline = () => {{
               socket = Object.assign(new WebSocket('ws://{}'), {{ onopen: () => say('open'),
                 onmessage: (e) => say(e.data), onclose: (e) => {{ document.querySelector('p').remove(); say(`closed ${{e.code}}`) }} }});
             }})()</script>",
            listener.local_addr().unwrap()
        );
        tokio::spawn(async move {
            let pings = broadcast::Sender::new(8);
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(relay(stream, pings.clone()));
            }
        });
        let app = Server::start(site(&body)).await.subject();
        let both = "as: Ben\n see: open\n as: Ada\n see: open";
        play(&BROWSER, &app, &format!("{both}\n click: Send\n as: Ben\n see: ping")).await.unwrap();
        let offline = "offline: true\n see: closed 1006\n as: Ben\n click: Send\n see: ping\n as: Ada\n not_see: ping
            offline: false\n see: open\n click: Send\n see: ping";
        play(&BROWSER, &app, &format!("{both}\n {offline}")).await.unwrap();
    });
}
