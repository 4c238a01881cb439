//! Keeps any thread from forking while another is in a query.
//!
//! Before a fork, Z3 4.8 frees the threads that time its queries, also one that is in use, and that
//! can end the process.

use std::cell::Cell;
use std::sync::{Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

static QUERIES: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    FORKING.set(Some(
        QUERIES.write().unwrap_or_else(PoisonError::into_inner),
    ));
}

extern "C" fn after_fork() {
    FORKING.take();
}

/// Call it once Z3 has started: the handler that is registered last runs first.
pub(super) fn hold_off() -> RwLockReadGuard<'static, ()> {
    static REGISTER: Once = Once::new();
    // SAFETY: the handlers only take and release a lock, in the thread that forks.
    REGISTER.call_once(|| unsafe {
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork));
    });
    QUERIES.read().unwrap_or_else(PoisonError::into_inner)
}
