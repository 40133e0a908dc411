//! Times our side of a call: reading a stream in each protocol, and noticing a relay answer.
#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::time::{Duration, Instant};

use vibeproof_model::scripted::{Answer, Vendor};
use vibeproof_model::{CallEvent, MemoryLedger, ModelConfig, Models, Prompt, Role};

const ROUNDS: usize = 9;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, ledger, prompt) = (tempfile::tempdir()?, MemoryLedger::new(1e9), Prompt::new("Rules.", "A counter."));
    for kilobytes in [20, 200] {
        // Its lines differ, or a small model would be stopped for repeating itself.
        let reply: String = (0..kilobytes * 100).map(|line| format!("{line:09}\n")).collect();
        let vendor = Vendor::in_turn([Answer::text(&reply)]).await;
        let env = |name: &str| vendor.env().into_iter().find(|(known, _)| known == name).map(|(_, value)| value);
        let all = Models::new(ModelConfig::default(), &env, folder.path())?;
        let answer_at_once = |event| {
            if let CallEvent::Relayed { prompt } = event {
                let (relay, reply) = (all.relay().clone(), reply.clone());
                std::thread::spawn(move || relay.answer(&prompt.id, &reply));
            }
        };
        for reference in
            ["anthropic:claude-opus-5-6", "gemini:gemini-4-carbon", "openai:gpt-6.2-sol", "ollama:a", "relay"]
        {
            let models = all.with_model(reference)?;
            let mut times: Vec<Duration> = Vec::new();
            for _ in 0..ROUNDS {
                let started = Instant::now();
                models.call(Role::Generate, &prompt, &ledger, &answer_at_once).await?;
                times.push(started.elapsed());
            }
            times.sort();
            println!("{reference:28} {kilobytes:4} kB reply: median {:.1?}", times[ROUNDS / 2]);
        }
    }
    Ok(())
}
