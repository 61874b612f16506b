//! Runs a pipeline on a clock that jumps ahead whenever there is nothing else to do.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

thread_local! {
    static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static TIMERS: RefCell<Vec<(Duration, Waker)>> = const { RefCell::new(Vec::new()) };
}

pub async fn sleep(duration: Duration) {
    let deadline = NOW.get().saturating_add(duration);
    std::future::poll_fn(|context| {
        if NOW.get() >= deadline {
            return Poll::Ready(());
        }
        TIMERS.with_borrow_mut(|timers| timers.push((deadline, context.waker().clone())));
        Poll::Pending
    })
    .await;
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) fn block_on(future: impl Future<Output = ()>) {
    let woken = Arc::new(Woken(AtomicBool::new(false)));
    let waker = Waker::from(woken.clone());
    let mut future = pin!(future);
    while future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
        if !woken.0.swap(false, Ordering::Relaxed) {
            let timers = TIMERS.take();
            let next = timers.iter().map(|(deadline, _)| *deadline).min();
            NOW.set(next.expect("the pipeline waits for something that will never happen"));
            timers.into_iter().for_each(|(_, waker)| waker.wake());
        }
    }
    TIMERS.take();
}
