//! Runs, their events and the queue.

use std::time::Duration;

use futures::future::try_join_all;
use futures::{FutureExt, TryStreamExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use vibeproof_store::*;

use crate::{add_app, add_run};

on_both!(
    one_app_has_one_run_at_a_time,
    a_full_queue_says_so,
    a_closing_worker_lets_go_of_the_queue_before_its_runs_end,
    crashes_are_counted_afresh_after_a_step_or_an_orderly_end,
    a_worker_that_lost_its_hold_writes_nothing,
    a_reader_gets_every_event_once_and_then_the_end,
    a_silent_workers_run_comes_back_on_the_queue,
);

pub struct Worker {
    jobs: mpsc::UnboundedReceiver<String>,
    closing: CancellationToken,
    task: tokio::task::JoinHandle<()>,
}

impl Worker {
    pub fn start(store: &Store) -> Self {
        let (sender, jobs) = mpsc::unbounded_channel();
        let (store, closing) = (store.clone(), CancellationToken::new());
        let handle = move |run| {
            sender.send(run).unwrap();
            std::future::ready(()).boxed()
        };
        let signal = closing.clone();
        Self { jobs, closing, task: tokio::spawn(async move { store.work(2, signal, handle).await }) }
    }

    pub async fn receives(&mut self, run: &str) {
        let arrival = async { while self.jobs.recv().await.unwrap() != run {} };
        tokio::time::timeout(Duration::from_secs(120), arrival).await.expect("the job never came");
    }

    pub async fn close(self) {
        self.closing.cancel();
        self.task.await.unwrap();
    }
}

async fn one_app_has_one_run_at_a_time(store: Store) {
    add_app(&store, "clock", "").await;
    let answers = try_join_all((0..8).map(|_| store.queue_run("clock", &"job", None, false, 100))).await.unwrap();
    let run = store.app("clock").await.unwrap().unwrap().active_run.unwrap();
    assert_eq!(answers.iter().filter(|answer| **answer == Admission::Busy(run.clone())).count(), 7);

    let holds = try_join_all((0..8).map(|_| store.claim(&run))).await.unwrap();
    let [lease] = &holds.into_iter().flatten().collect::<Vec<_>>()[..] else { panic!("not exactly one hold") };
    store.ask_to_stop(&run).await.unwrap();
    assert_eq!(store.renew(lease).await.unwrap(), LeaseStatus::StopAsked);
    store.finish(lease, RunState::Stopped, &"outcome", &json!({})).await.unwrap();

    assert_eq!(store.queue_run("clock", &"job", None, false, 100).await.unwrap(), Admission::Overtaken);
    assert_eq!(
        store.queue_run("clock", &"job", Some(&run), true, 100).await.unwrap(),
        Admission::Admitted(run.clone())
    );
    assert_eq!(store.renew(&store.claim(&run).await.unwrap().unwrap()).await.unwrap(), LeaseStatus::Held);
}

async fn crashes_are_counted_afresh_after_a_step_or_an_orderly_end(store: Store) {
    let run = add_run(&store, "clock").await;
    let crash_twice = async |lease: &Lease| {
        for crashes in 0..2 {
            assert_eq!(store.crashes(lease).await.unwrap(), crashes);
            store.begin_attempt(lease).await.unwrap();
        }
        assert_eq!(store.crashes(lease).await.unwrap(), 2);
    };
    let lease = store.claim(&run).await.unwrap().unwrap();
    crash_twice(&lease).await;
    for slot in ["plan", "generate", "fix"] {
        store.put_journal_entry(&run, slot, &"reply").await.unwrap();
        assert_eq!(store.crashes(&lease).await.unwrap(), 1);
        store.begin_attempt(&lease).await.unwrap();
    }
    store.release(&lease).await.unwrap();

    let lease = store.claim(&run).await.unwrap().unwrap();
    crash_twice(&lease).await;
    store.finish(&lease, RunState::Stopped, &"outcome", &json!({})).await.unwrap();
    store.queue_run("clock", &"job", Some(&run), true, 100).await.unwrap();
    crash_twice(&store.claim(&run).await.unwrap().unwrap()).await;
}

async fn a_closing_worker_lets_go_of_the_queue_before_its_runs_end(store: Store) {
    let closing = CancellationToken::new();
    let signal = closing.clone();
    let handle = move |_| {
        signal.cancel();
        std::future::pending().boxed()
    };
    store.enqueue("run").await.unwrap();
    tokio::time::timeout(Duration::from_secs(120), store.work(2, closing, handle)).await.expect("it never closed");
    store.enqueue("run").await.unwrap();
}

async fn a_full_queue_says_so(store: Store) {
    add_run(&store, "first").await;
    add_app(&store, "second", "").await;
    assert_eq!(store.queue_run("second", &"job", None, false, 1).await.unwrap(), Admission::QueueFull);
}

async fn a_worker_that_lost_its_hold_writes_nothing(store: Store) {
    let run = add_run(&store, "clock").await;
    let old = store.claim(&run).await.unwrap().unwrap();
    store.release(&old).await.unwrap();
    store.claim(&run).await.unwrap().unwrap();
    assert!(matches!(store.append_events(&old, &[json!({})]).await, Err(StoreError::LeaseLost)));
    assert!(matches!(store.finish(&old, RunState::Done, &1, &json!({})).await, Err(StoreError::LeaseLost)));
    assert_eq!(store.last_seq(&run).await.unwrap(), 0);
}

async fn a_reader_gets_every_event_once_and_then_the_end(store: Store) {
    let run = add_run(&store, "clock").await;
    let lease = store.claim(&run).await.unwrap().unwrap();
    store.append_events(&lease, &[json!({ "n": 1 }), json!({ "n": 2 })]).await.unwrap();
    let reader = tokio::spawn(store.follow::<Value>(&run, 1).try_collect::<Vec<_>>());
    store.append_events(&lease, &[json!({ "n": 3 })]).await.unwrap();
    store.finish(&lease, RunState::Done, &"outcome", &json!({ "n": 4 })).await.unwrap();

    let read: Vec<_> = reader.await.unwrap().unwrap().into_iter().map(|stamped| (stamped.seq, stamped.event)).collect();
    assert_eq!(read, [2, 3, 4].map(|n| (n, json!({ "n": n }))));
}

async fn a_silent_workers_run_comes_back_on_the_queue(store: Store) {
    let run = add_run(&store, "clock").await;
    store.claim(&run).await.unwrap().unwrap();
    let mut worker = Worker::start(&store);
    worker.receives(&run).await;
    assert!(store.claim(&run).await.unwrap().is_some());
    worker.close().await;
}
