//! Stops a query when its time is up.
//!
//! Z3's own `timeout` will not do. In 4.8 all threads share a pool of timers, and two queries can get
//! the same one, after which one of them runs without limit. A fork also frees timers that are in use.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use z3::{Context, SatResult, Solver};

/// An interrupt that comes before the query has begun is lost, so it is repeated this often.
const REPEAT: Duration = Duration::from_millis(2);

/// Makes a query in this thread's context. It is `Unknown` if no thread can be had to watch it.
pub(super) fn within(time: Duration, query: impl FnOnce() -> SatResult) -> SatResult {
    let context = Context::thread_local();
    let handle = context.handle();
    let (running, ended) = mpsc::channel::<()>();
    let watch = move || {
        let mut wait = time;
        let mut interrupted = false;
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            handle.interrupt();
            (wait, interrupted) = (REPEAT, true);
        }
        interrupted
    };
    thread::scope(|scope| {
        let Ok(watcher) = thread::Builder::new().spawn_scoped(scope, watch) else {
            return SatResult::Unknown;
        };
        let result = query();
        drop(running);
        if watcher.join().unwrap_or(true) {
            clear_interrupt();
        }
        result
    })
}

/// An interrupt that comes just after the query makes other calls fail, until there is another query.
fn clear_interrupt() {
    thread_local! {
        static EMPTY: Solver = {
            // The push makes it incremental, which answers at once.
            let solver = super::new_solver();
            solver.push();
            solver
        };
    }
    EMPTY.with(Solver::check);
}
