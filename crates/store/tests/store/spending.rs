//! Caps and paid answers.

use futures::future::try_join_all;
use vibeproof_store::*;

use crate::add_run;

on_both!(concurrent_calls_cannot_pass_a_cap, a_settled_call_counts_at_its_cost_even_after_its_app_is_gone);

async fn concurrent_calls_cannot_pass_a_cap(store: Store) {
    let answers = try_join_all((0..10).map(|_| store.reserve("run", 0.5, Caps::default()))).await.unwrap();
    let refused = Reservation::Refused { cap: Cap::Run, spent_usd: 2.0 };
    assert_eq!(answers.iter().filter(|answer| **answer == refused).count(), 6);
    assert!(matches!(store.reserve("run", 0.0, Caps::default()).await, Ok(Reservation::Granted { .. })));
}

async fn a_settled_call_counts_at_its_cost_even_after_its_app_is_gone(store: Store) {
    let caps = Caps { run_usd: 1.0, day_usd: 1.0 };
    let run = add_run(&store, "clock").await;
    let Reservation::Granted { call } = store.reserve(&run, 0.9, caps).await.unwrap() else { panic!() };
    store.settle(&call, 0.25, &"record", Some((&run, "generate", &"reply\0"))).await.unwrap();
    store.put_answer(&run, "generate", &"late").await.unwrap();
    assert_eq!(store.answer::<String>(&run, "generate").await.unwrap().unwrap(), "reply\0");
    assert_eq!(store.calls_of::<String>(&run).await.unwrap(), ["record"]);

    store.delete_app("clock").await.unwrap();
    assert_eq!(
        store.reserve("other", 0.8, caps).await.unwrap(),
        Reservation::Refused { cap: Cap::Day, spent_usd: 0.25 }
    );
}
