//! The calling thread's state, which instrumented code reads and writes too. `include/abi.h`
//! explains the fields.

use core::cell::Cell;
use core::ffi::c_void;

use crate::abi::c::{ucsan_slot, ucsan_thread};
use crate::cell::field_cells;

#[inline]
fn whole() -> &'static Cell<ucsan_thread> {
    let address: *const Cell<ucsan_thread>;
    // SAFETY: the C part defines the symbol, as a plain global for exploration and a thread-local
    // otherwise. It outlives every hook that this thread calls, and a `&Cell` cannot leave the thread.
    unsafe {
        #[cfg(explore)]
        core::arch::asm!("lea {}, [rip + __ucsan_thread]", out(reg) address, options(pure, nomem, nostack));
        #[cfg(not(explore))]
        core::arch::asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + __ucsan_thread@gottpoff]",
            out(reg) address,
            options(pure, nomem, nostack)
        );
        &*address
    }
}

/// A number that no other running thread has, and that is not 0.
pub fn identity() -> usize {
    whole().as_ptr() as usize
}

field_cells! {
    whole(),
    values {
        callee: *const c_void, returner: *const c_void, signature: *const u64,
        site: u64, depth: u64, decisions: u64, locals: u64, newest_local: u32, loaded: u32,
    }
    arrays { arguments: ucsan_slot, results: ucsan_slot }
}
