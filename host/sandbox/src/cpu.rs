//! Sharing the processor: guests are interrupted, metered, and moved aside when they are heavy.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};
use std::thread::Thread;
use std::time::Duration;

use helix_exchange::{Code, Failure};
use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use tokio::runtime::{Handle, Runtime};
use tokio::sync::Semaphore;
use tokio_util::sync::PollSemaphore;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;
use wasmtime::{Engine, UpdateDeadline};

/// The longest that a guest holds a thread. Each tick wakes a thread, which light loads would feel.
const TICK: Duration = Duration::from_millis(5);
/// Work shorter than this, such as passing on a token, delays nobody however often it comes.
const SHORT_SLICE: Duration = Duration::from_micros(250);
/// A guest whose longer slices add up to this leaves the threads that serve requests.
const HEAVY: Duration = Duration::from_millis(5);
/// So does one that has used this much in slices of any length, which is 100,000 tokens' worth.
const HEAVY_IN_ALL: Duration = Duration::from_millis(250);

/// On a core that serving keeps busy, this leaves heavy guests a tenth. At 19 they would all but stop.
const HEAVY_NICE: i32 = 10;

thread_local! {
    /// Whether the guest that this thread last ran was stopped with work still to do.
    static WAS_INTERRUPTED: Cell<bool> = const { Cell::new(false) };
    /// This thread's CPU clock when it took up the guest that it is running.
    static SLICE_START: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Threads that give way to those that serve requests.
static BACKGROUND: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread()
        .thread_name("heavy-guests")
        .on_thread_start(|| lower_priority(HEAVY_NICE))
        .build()
});

/// On Linux this affects the calling thread and those that it starts.
pub fn lower_priority(nice: i32) {
    if cfg!(target_os = "linux") {
        _ = rustix::process::setpriority_process(None, nice);
    }
}

fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Called inside a guest at each tick. A guest that has only just woken is not made to yield.
pub fn on_tick() -> UpdateDeadline {
    if thread_cpu_time().saturating_sub(SLICE_START.get()) < SHORT_SLICE {
        return UpdateDeadline::Continue(1);
    }
    WAS_INTERRUPTED.set(true);
    // Unlike a bare wake, Tokio's yield lets the thread poll its sockets first.
    UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))
}

#[derive(Clone)]
pub struct Scheduler {
    /// Ticks only while guests compute. One that waits for a model costs no wake-ups.
    ticker: Thread,
    usage: Arc<Usage>,
}

#[derive(Default)]
struct Usage {
    /// Guests that are in a slice.
    computing: AtomicUsize,
    spent_nanos: AtomicU64,
}

/// Counts a guest as computing, until it is dropped.
struct Slice<'a>(&'a Usage);

impl<'a> Slice<'a> {
    fn begin(scheduler: &'a Scheduler) -> Self {
        scheduler.usage.computing.fetch_add(1, Ordering::SeqCst);
        scheduler.ticker.unpark();
        Slice(&scheduler.usage)
    }
}

impl Drop for Slice<'_> {
    fn drop(&mut self) {
        self.0.computing.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Scheduler {
    pub fn new(engine: &Engine) -> std::io::Result<Self> {
        let (engine, usage) = (engine.weak(), Arc::<Usage>::default());
        let watched = usage.clone();
        let thread = std::thread::Builder::new().name("epoch".into()).spawn(move || {
            loop {
                if watched.computing.load(Ordering::SeqCst) == 0 {
                    std::thread::park();
                }
                std::thread::sleep(TICK);
                let Some(engine) = engine.upgrade() else { return };
                engine.increment_epoch();
            }
        })?;
        Ok(Scheduler { ticker: thread.thread().clone(), usage })
    }

    /// CPU time that all guests have used.
    pub fn spent(&self) -> Duration {
        Duration::from_nanos(self.usage.spent_nanos.load(Ordering::Relaxed))
    }

    /// Runs a guest until it ends or has used `limit` of CPU time. Once heavy, it waits for one of its
    /// pipeline's `turns` before each slice, so that a hundred that spin weigh no more than a few.
    pub async fn run<F>(&self, limit: Duration, turns: &Arc<Semaphore>, guest: F) -> Result<(), Failure>
    where
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        let mut meter = Meter {
            guest: Box::pin(guest),
            limit,
            spent: Duration::ZERO,
            in_long_slices: Duration::ZERO,
            scheduler: self.clone(),
        };
        let while_light = poll_fn(|context| match meter.poll(context) {
            Poll::Pending if meter.in_long_slices >= HEAVY || meter.spent >= HEAVY_IN_ALL => Poll::Ready(None),
            poll => poll.map(Some),
        });
        if let Some(end) = while_light.await {
            return end;
        }
        let serving = Handle::current();
        let (mut turns, mut last_turn) = (PollSemaphore::new(turns.clone()), None);
        let guest = DropHere(Arc::new(Mutex::new(Some(meter))));
        let meter = guest.0.clone();
        let while_heavy = poll_fn(move |context| {
            drop(last_turn.take());
            let turn = ready!(turns.poll_acquire(context));
            // What the guest starts, such as a model call, must not inherit its priority.
            let _serving = serving.enter();
            let poll = meter.lock().as_mut().map_or(Poll::Pending, |meter| meter.poll(context));
            // Kept while it stands in line for a thread, but not while it waits for anything else.
            last_turn = turn.filter(|_| WAS_INTERRUPTED.get());
            poll
        });
        let while_heavy = while_heavy.in_current_span();
        let background = BACKGROUND.as_ref().map_err(|_| Failure::internal())?;
        AbortOnDropHandle::new(background.spawn(while_heavy)).await.unwrap_or_else(|_| Err(Failure::internal()))
    }
}

/// Frees a cancelled guest at once, unless it is in mid-slice. On a busy machine the threads of low
/// priority could take minutes to get round to it.
struct DropHere<T>(Arc<Mutex<Option<T>>>);

impl<T> Drop for DropHere<T> {
    fn drop(&mut self) {
        drop(self.0.try_lock().and_then(|mut guest| guest.take()));
    }
}

struct Meter<F> {
    guest: Pin<Box<F>>,
    limit: Duration,
    spent: Duration,
    in_long_slices: Duration,
    scheduler: Scheduler,
}

impl<F: Future<Output = Result<(), Failure>>> Meter<F> {
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        let _slice = Slice::begin(&self.scheduler);
        let start = thread_cpu_time();
        SLICE_START.set(start);
        WAS_INTERRUPTED.set(false);
        let poll = self.guest.as_mut().poll(context);
        let slice = thread_cpu_time().saturating_sub(start);
        self.scheduler.usage.spent_nanos.fetch_add(slice.as_nanos() as u64, Ordering::Relaxed);
        self.spent += slice;
        if slice > SHORT_SLICE {
            self.in_long_slices += slice;
        }
        if poll.is_pending() && self.spent > self.limit {
            let message = format!("The pipeline used more than its {:?} of CPU time (`limits.cpu`).", self.limit);
            return Poll::Ready(Err(Failure::new(Code::CpuLimit, message)));
        }
        poll
    }
}
