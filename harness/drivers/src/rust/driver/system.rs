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
    /// The standard library's own function, which `__ucsan_rust_detect` replaces.
    fn __ucsan_rust_detect_really() -> u128;
    #[link_name = "__ucsan_rust_check.`CStr`, which must have one zero, at its end"]
    fn check_c_string(condition: bool, code: u8);
    #[link_name = "__ucsan_rust_check.drop of more zero-sized values than were made"]
    fn check_counted(condition: bool, code: u8);
}

static mut EXCEPTION: Exception = Exception([0; 6]);

#[no_mangle]
static mut __ucsan_rust_panic_count: usize = 0;

/// Unless this input is set, a run goes on past undefined behaviour that touches no memory, so that
/// such a fault hides no worse one.
#[no_mangle]
static mut __ucsan_rust_strict: u8 = 0;

static mut HAS_PANICKED: bool = false;

static mut HAS_EXTENSIONS: Option<bool> = None;

/// How many bytes of a `CStr` are searched for a zero.
const SEARCHED: usize = 16;

/// The input decides whether the processor has the extensions of this one, or none.
#[no_mangle]
unsafe fn __ucsan_rust_detect() -> u128 {
    let has_extensions = HAS_EXTENSIONS.unwrap_or_else(crate::input::extensions);
    HAS_EXTENSIONS = Some(has_extensions);
    if has_extensions { __ucsan_rust_detect_really() } else { 0 }
}

#[no_mangle]
unsafe fn __ucsan_rust_c_string(bytes: &[u8]) {
    let (mut is_valid, mut at) = (bytes.last() == Some(&0), 0);
    while at < SEARCHED && at + 1 < bytes.len() {
        is_valid &= bytes[at] != 0;
        at += 1;
    }
    check_c_string(is_valid | (__ucsan_rust_strict == 0), crate::INVALID_VALUE);
}

/// The run goes on unless it is strict, and after a panic. Elements that own memory show those
/// faults better.
pub fn one_too_many() {
    // SAFETY: there is one thread, and the runtime only reads the two numbers.
    unsafe { check_counted((__ucsan_rust_strict == 0) | HAS_PANICKED, crate::INVALID_VALUE) }
}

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
        HAS_PANICKED = true;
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
    // SAFETY: there is one thread, and no reference to the variable.
    unsafe { __ucsan_rust_strict = crate::input::strict() };
    if std::panic::catch_unwind(call).is_err() {
        unsafe { __ucsan_rust_abort() }
    }
}
