//! A real Postgres that lasts as long as this value or the test process.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

pub struct Postgres {
    script: Child,
    pub url: String,
}

impl Postgres {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/scratch-postgres"));
        let script = command.arg(port.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut postgres = Self { script, url: format!("postgres://postgres@127.0.0.1:{port}/postgres") };
        postgres.wait_until_ready();
        postgres
    }

    pub fn restart(&mut self) {
        writeln!(self.script.stdin.as_mut().unwrap()).unwrap();
        self.wait_until_ready();
    }

    fn wait_until_ready(&mut self) {
        let mut line = String::new();
        BufReader::new(self.script.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n", "Postgres did not start");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.script.wait().unwrap();
    }
}
