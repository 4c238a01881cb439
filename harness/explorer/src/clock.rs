//! The time that a search has taken, which leaves out a build that it had to wait for.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

const RUNNING: u64 = u64::MAX;

pub(crate) struct Clock {
    started: Instant,
    /// The microseconds after `started` at which it was paused, or [`RUNNING`].
    paused_at: AtomicU64,
    /// The microseconds of all pauses that have ended.
    left_out: AtomicU64,
}

impl Clock {
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            paused_at: AtomicU64::new(RUNNING),
            left_out: AtomicU64::new(0),
        }
    }

    fn since_start(&self, now: Instant) -> u64 {
        (now - self.started).as_micros() as u64
    }

    pub fn elapsed_at(&self, now: Instant) -> Duration {
        let whole = self.since_start(now).min(self.paused_at.load(SeqCst));
        Duration::from_micros(whole.saturating_sub(self.left_out.load(SeqCst)))
    }

    pub fn is_paused(&self) -> bool {
        self.paused_at.load(SeqCst) != RUNNING
    }

    /// Stands still during `work`. Only one thread at a time may call this.
    pub fn pause_for<T>(&self, work: impl FnOnce() -> T) -> T {
        let paused_at = self.since_start(Instant::now());
        self.paused_at.store(paused_at, SeqCst);
        let result = work();
        let pause = self.since_start(Instant::now()) - paused_at;
        self.left_out.fetch_add(pause, SeqCst);
        self.paused_at.store(RUNNING, SeqCst);
        result
    }
}
