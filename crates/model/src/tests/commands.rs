//! A command from the config as the model.

use super::*;
use crate::Part;

async fn running(script: &str) -> Bench {
    let config = format!(
        "providers.mine.command = ['sh', '-c', '''{script}''', '{{model}}']\ntable.'mine:*'.takes_images = true"
    );
    Bench::with(&config, "mine:big", Vendor::in_turn([Answer::bad_key()]).await)
}

#[tokio::test]
async fn it_gets_the_prompt_on_stdin_and_the_images_in_its_folder() {
    let bench = running("echo $0 $VIBEPROOF_ROLE; cat *; echo; cat").await;
    let prompt = Prompt::of(vec![], vec![Part::text("$(id) ".repeat(50_000)), Part::png("pixels")]);
    let reply = bench.call(Role::Fix, &prompt).await.unwrap();
    assert!(reply.text.starts_with("big fix\npixels\n<task>\n\n$(id) "));
    assert!(reply.text.contains("(prompt.image-1.png)"));
}

#[tokio::test]
async fn it_is_free_only_if_the_config_says_so() {
    // 3,000 bytes are a thousand output tokens, and the prompt is six.
    for (entry, reference, dollars) in [
        ("{}", "mine", 0.020024),
        ("{}", "mine:claude-sonnet-5-6", 0.010012),
        ("{ price = { input = 0, output = 0 } }", "mine", 0.0),
        ("{ local = true }", "mine:big", 0.0),
    ] {
        let config = format!("providers.mine.command = ['printf', '%02999d', '0']\ntable.'mine:*' = {entry}");
        let bench = Bench::with(&config, reference, Vendor::in_turn([Answer::bad_key()]).await);
        assert_dollars(bench.generate().await.unwrap().cost_usd, dollars);
        assert_eq!(bench.models.check(reference).await.unwrap().contains("may call a paid model"), dollars > 0.0);
    }
}

#[tokio::test]
async fn its_failure_is_reported_in_its_own_words() {
    let error = running("echo Half; echo Please log in. >&2; exit 7").await.generate().await.unwrap_err();
    assert_eq!(error, ModelError::SetUp("mine:big: `sh` failed (exit status: 7): Please log in.".into()));
}

#[tokio::test]
async fn endless_output_is_refused() {
    let error = running("yes $(printf %9999d 0)").await.generate().await.unwrap_err();
    assert!(error.to_string().contains("over 4 MB"), "{error}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn dropping_the_call_ends_all_that_it_started() {
    let bench = running("sleep 600 & echo $!; wait").await;
    let id = tokio::select! {
        result = bench.generate() => panic!("{result:?}"),
        id = until(|| bench.streamed().trim().parse::<u32>().ok()) => id,
    };
    let is_alive = || std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    until(|| (!is_alive()).then_some(())).await;
}
