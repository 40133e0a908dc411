//! Lets a call wait for room under the cap, while the run's other calls hold their worst case.

use tokio::sync::watch;
use vibeproof_model::ModelError;

#[derive(Default)]
pub struct OpenCalls(watch::Sender<Counts>);

#[derive(Clone, Copy, Default)]
struct Counts {
    open: usize,
    ended: usize,
}

/// Counts a call as open until it is dropped.
struct OpenCall<'a> {
    calls: &'a OpenCalls,
    was_refused: bool,
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.calls.0.send_modify(|counts| {
            counts.open -= 1;
            counts.ended += usize::from(!self.was_refused);
        });
    }
}

impl OpenCalls {
    /// Makes a call that the cap refuses again whenever another has ended, until none is left to wait for.
    pub async fn within_cap<T, F>(&self, call: impl Fn() -> F) -> Result<T, ModelError>
    where
        F: Future<Output = Result<T, ModelError>>,
    {
        loop {
            self.0.send_modify(|counts| counts.open += 1);
            let (mut open, ended) = (OpenCall { calls: self, was_refused: false }, self.0.borrow().ended);
            let result = call().await;
            if !matches!(result, Err(ModelError::CapReached(_))) {
                return result;
            }
            open.was_refused = true;
            drop(open);
            let mut counts = self.0.subscribe();
            let now = counts.wait_for(|now| now.ended > ended || now.open == 0).await.map(|now| now.ended);
            if now.unwrap_or(ended) == ended {
                return result;
            }
        }
    }
}

#[tokio::test]
async fn calls_that_fit_one_after_another_are_all_made_and_the_rest_are_refused() {
    let (calls, held) = (OpenCalls::default(), std::cell::Cell::new(0));
    // Each reserves 6 of a cap of 10, and costs 2.
    let call = || async {
        if held.get() + 6 > 10 {
            return Err(ModelError::CapReached(String::new()));
        }
        held.set(held.get() + 6);
        tokio::task::yield_now().await;
        held.set(held.get() - 4);
        Ok(())
    };
    let results = futures::future::join_all((0..5).map(|_| calls.within_cap(call))).await;
    assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 3);
}
