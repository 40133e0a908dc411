//! Uses the product through one interface, and times each use. A use that fails ends the benchmark.

use std::process::Stdio;
use std::time::Instant;

use reqwest::Method;
use serde_json::Value;

use crate::mcp_host::Host;
use crate::memory::Memory;
use crate::product::Product;
use crate::served::Served;
use crate::table::{Interface, Sample};

/// One operation, in the words of each interface. Those that do not offer it are left empty.
#[derive(Default)]
pub struct Operation<'a> {
    pub command: &'a [&'a str],
    /// A path under `/api/`. With a body, it starts a run, which is followed to its end.
    pub request: (&'a str, Option<Value>),
    pub tool: (&'a str, Value),
}

pub enum Client<'a> {
    Cli(&'a Product),
    Http(Box<Served>),
    Mcp(Box<Host>),
}

impl<'a> Client<'a> {
    pub async fn of(product: &'a Product, interface: Interface) -> Self {
        match interface {
            Interface::Cli => Self::Cli(product),
            Interface::Http | Interface::Studio => Self::Http(Box::new(Served::start(product, &[]).await)),
            Interface::Mcp => Self::Mcp(Box::new(Host::start(product, &[]).await)),
        }
    }

    /// The answer's bytes are JSON, but for a download.
    pub async fn time(&mut self, operation: Operation<'_>) -> (Sample, Vec<u8>) {
        let server = match self {
            Self::Cli(product) => return run(product, operation.command).await,
            Self::Http(served) => Memory::of(&served.process),
            Self::Mcp(host) => Memory::of(&host.server),
        };
        server.forget_peak();
        let began = Instant::now();
        let answer = match self {
            Self::Mcp(host) => call(host, operation.tool).await,
            Self::Http(served) => request(served, operation.request).await,
            Self::Cli(_) => unreachable!("it has returned"),
        };
        (Sample { time: Some(began.elapsed()), megabytes: server.peak() }, answer)
    }

    /// Times an operation whose answer must have this value in this field.
    pub async fn expect(&mut self, operation: Operation<'_>, field: &str, value: impl Into<Value>) -> Sample {
        let (sample, answer) = self.time(operation).await;
        let answer: Value = serde_json::from_slice(&answer).unwrap();
        assert_eq!(answer[field], value.into(), "{answer}");
        sample
    }
}

async fn run(product: &Product, arguments: &[&str]) -> (Sample, Vec<u8>) {
    let began = Instant::now();
    let process =
        product.command(arguments).arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let peak = Memory::of(&process).peak_at_end();
    let ending = async { (process.wait_with_output().await.unwrap(), began.elapsed()) };
    let (megabytes, (output, time)) = tokio::join!(peak, ending);
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|printed| String::from_utf8_lossy(printed));
    assert!(output.status.success(), "{arguments:?} failed: {stderr}\n{stdout}");
    (Sample { time: Some(time), megabytes }, output.stdout)
}

async fn request(served: &Served, (path, body): (&str, Option<Value>)) -> Vec<u8> {
    let Some(body) = body else {
        let response = served.send(Method::GET, path, None).await.error_for_status().unwrap();
        return response.bytes().await.unwrap().into();
    };
    let run = &served.post(path, body).await["run"];
    let outcome = &served.events(run, "").await.pop().unwrap()["outcome"];
    assert_eq!(outcome["ending"], "reached", "{outcome}");
    outcome.to_string().into()
}

async fn call(host: &mut Host, (name, arguments): (&str, Value)) -> Vec<u8> {
    let result = host.call(name, arguments).await;
    assert!(!result.is_error && result.facts["ok"] != false && result.facts["passed"] != false, "{}", result.text);
    result.facts.to_string().into()
}
