//! The relay, answered as a person and as another process would.

use super::*;
use crate::{Part, PendingPrompt, Relay, RelayError};

async fn relayed() -> (Bench, Relay) {
    let mut bench = Bench::new("relay", [Answer::bad_key()]).await;
    bench.models = bench.models.labelled("run-1");
    let other = Relay::new(bench.models.relay().folder());
    (bench, other)
}

async fn first_pending(relay: &Relay) -> PendingPrompt {
    until(|| relay.pending().unwrap().into_iter().next()).await
}

fn files(relay: &Relay, role: Role) -> usize {
    std::fs::read_dir(relay.folder_of(role)).unwrap().count()
}

#[tokio::test]
async fn a_prompt_is_handed_out_whole_and_answered_through_the_api() {
    let (bench, relay) = relayed().await;
    let prompt = Prompt::of(vec![Part::cached("Judge.")], vec![Part::text("Is it?"), Part::png("pixels")]);
    let answer = async {
        let pending = first_pending(&relay).await;
        assert_eq!((&*pending.label, pending.path.parent().unwrap()), ("run-1", &*relay.folder().join("evaluator")));
        assert!(pending.id.starts_with("evaluate-"));
        let document = relay.read(&pending.id).unwrap();
        assert!(document.starts_with("<instructions>\n\nJudge.\n\n</instructions>\n\n<task>\n\nIs it?\n\n![Image 1"));
        assert!(document.contains(pending.images[0].file_name().unwrap().to_str().unwrap()));
        assert_eq!(std::fs::read(&pending.images[0]).unwrap(), b"pixels");

        assert!(matches!(relay.answer(&pending.id, " \n"), Err(RelayError::Empty)));
        assert!(matches!(relay.answer(&format!("../evaluator/{}", pending.id), "No."), Err(RelayError::Unknown(_))));
        relay.answer(&pending.id, "Yes.\r\n").unwrap();
        assert!(matches!(relay.answer(&pending.id, "No."), Err(RelayError::Unknown(_))));
        pending
    };
    let (reply, pending) = tokio::join!(bench.call(Role::Evaluate, &prompt), answer);
    let reply = reply.unwrap();
    assert_eq!((&*reply.text, &*reply.model, reply.estimated), ("Yes.\n", "relay", true));
    // 2 + 2 + 1,330 tokens in and 2 out, at Sonnet's price.
    assert_dollars(reply.cost_usd, 0.002688);
    assert!(bench.events().contains(&CallEvent::Relayed { prompt: pending }));
    assert_eq!(files(&relay, Role::Evaluate), 0);
}

#[tokio::test]
async fn a_saved_file_is_a_reply() {
    let (bench, relay) = relayed().await;
    let answer = async { std::fs::write(first_pending(&relay).await.reply_path, "By hand.").unwrap() };
    assert_eq!(tokio::join!(bench.generate(), answer).0.unwrap().text, "By hand.");
    assert_eq!(files(&relay, Role::Generate), 0);
}

#[tokio::test]
async fn a_dropped_call_withdraws_its_prompt() {
    let (bench, relay) = relayed().await;
    tokio::select! {
        result = bench.generate() => panic!("{result:?}"),
        _ = first_pending(&relay) => {}
    }
    assert_eq!(files(&relay, Role::Generate), 0);
}

#[tokio::test]
async fn what_a_killed_process_left_is_not_pending_and_is_cleared() {
    let (bench, relay) = relayed().await;
    // A killed process leaves its files as they were, and no lock on them.
    let left: Vec<_> = tokio::select! {
        result = bench.generate() => panic!("{result:?}"),
        left = async {
            first_pending(&relay).await;
            let paths = std::fs::read_dir(relay.folder_of(Role::Generate)).unwrap().map(|entry| entry.unwrap().path());
            paths.map(|path| (std::fs::read(&path).unwrap(), path)).collect()
        } => left,
    };
    assert_eq!(left.len(), 2);
    left.into_iter().for_each(|(contents, path)| std::fs::write(path, contents).unwrap());
    assert_eq!(relay.pending().unwrap(), []);
    assert_eq!(files(&relay, Role::Generate), 0);
}
