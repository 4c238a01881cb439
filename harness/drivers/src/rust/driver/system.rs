//! What takes the place of the parts of the standard library that need a process of their own.
//! `pass/src/rust/library.rs` says which each replaces.

use std::any::Any;

/// An `_Unwind_Exception`.
#[repr(C, align(16))]
struct Exception([usize; 6]);

extern "C-unwind" {
    fn _Unwind_RaiseException(exception: *mut Exception) -> i32;
}

extern "C" {
    fn __ucsan_rust_panicking();
    /// Ends the run as the process would end, which is no finding.
    fn __ucsan_rust_exit(code: i32) -> !;
}

static mut EXCEPTION: Exception = Exception([0; 6]);

#[no_mangle]
static mut __ucsan_rust_panic_count: usize = 0;

#[no_mangle]
unsafe fn __ucsan_rust_panic() -> ! {
    __ucsan_rust_panicking();
    __ucsan_rust_unwind()
}

/// The message is never formatted: that would only add paths.
#[no_mangle]
unsafe fn __ucsan_rust_unwind() -> ! {
    if __ucsan_rust_panic_count == 0 {
        __ucsan_rust_panic_count = 1;
        EXCEPTION = Exception([0; 6]);
        _Unwind_RaiseException(&raw mut EXCEPTION);
    }
    __ucsan_rust_abort()
}

#[no_mangle]
unsafe fn __ucsan_rust_abort() -> ! {
    __ucsan_rust_exit(crate::PANIC_CODE)
}

#[no_mangle]
unsafe fn __ucsan_rust_caught(_: *mut u8) -> Box<dyn Any + Send> {
    __ucsan_rust_panic_count = 0;
    Box::new(())
}

#[no_mangle]
fn __ucsan_rust_zero() -> (u64, u64) {
    (0, 0)
}

#[no_mangle]
fn __ucsan_rust_false() -> bool {
    false
}

#[no_mangle]
fn __ucsan_rust_nothing() {}

/// Catches a panic here, since one that left the entry would cost a new process.
pub fn run(call: fn()) {
    if std::panic::catch_unwind(call).is_err() {
        unsafe { __ucsan_rust_abort() }
    }
}
