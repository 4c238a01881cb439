//! The runtime that is linked into the program under test, as bytes, and the ABI that it speaks.
//!
//! # Design
//!
//! - **One build serves every entry.** Each translation unit is instrumented and cached alone. Entry, scope
//!   and checkers are tables that the runtime reads at start-up, and every call goes through them.
//! - **Instrumenting comes before optimising,** while field accesses and uninitialised reads are still
//!   visible.
//! - **A value has two shadows.** Its label names an expression over the input, and also says which of its
//!   bits are uninitialised. A pointer's provenance names its object, or an array field in one, with a
//!   generation, so a stale pointer matches nothing even when the address is used again.
//! - **The common case is cheap.** Labels are tested inline, and an access takes one short test. The rest of
//!   the runtime is called only if a label is set or that test fails.
//! - **There is no solver in the program.** A run writes a trace to shared memory, which outlasts a crash.
//!   The explorer checks all that it reads there.
//! - **Runs share a process.** The runtime undoes a run's heap, globals and shadows, which is much cheaper
//!   than a fork. After native code or a signal it forks anew. A fuzzing harness's constructors and
//!   `LLVMFuzzerInitialize` run once in each process, unless they draw input.
//! - **A run can outlast its trace.** If the entry takes only bytes and scalars, a full trace closes and the
//!   run goes on concretely, under all checkers. That is a gap. A run that has met an input global or a
//!   pointer from a stub ends instead, since only a label tells such a pointer from null.

pub mod abi;
// `build.rs` compiles it. Naming it here lets rustfmt find it.
#[cfg(false)]
mod embedded;
pub mod library;

pub use library::names::library_name;

/// The runtime for exploration, with `main`: a relocatable ELF object.
pub const EXPLORE_OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/explore.o"));

/// The runtime for whole programs with the checkers alone: a relocatable ELF object.
pub const CHECK_OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/check.o"));

/// The runtime for the fast tier, with the checkers and `main`: a relocatable ELF object.
pub const FAST_OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fast.o"));

/// The C library's functions that [`CHECK_OBJECT`] wraps. The wrapper of `f` is `__ucsan_libc_f`.
pub const WRAPPED_FUNCTIONS: &[&str] = include!(concat!(env!("OUT_DIR"), "/wrapped.rs"));

/// `ucsan.h`, which declares the functions that a harness may call.
pub const HARNESS_HEADER: &str = include_str!("../include/ucsan.h");

/// Headers that go in front of the C++ library's own, by their paths in a folder.
pub const OVERLAY_HEADERS: &[(&str, &str)] = &[
    (
        "bits/c++config.h",
        include_str!("../overlay/bits/c++config.h"),
    ),
    (
        "__string/extern_template_lists.h",
        include_str!("../overlay/__string/extern_template_lists.h"),
    ),
    (
        "bits/vector.tcc",
        include_str!("../overlay/bits/vector.tcc"),
    ),
    ("string", include_str!("../overlay/string")),
];

/// A C file of library models. It is instrumented like the user's code, and linked only if needed.
#[derive(Clone, Copy, Debug)]
pub struct ModelFile {
    pub name: &'static str,
    /// Self-contained but for the system's headers.
    pub source: &'static str,
    /// The library functions that it stands in for. The model of `f` is named `__ucsan_model_f`.
    pub functions: &'static [&'static str],
}

pub const MODEL_FILES: &[ModelFile] = include!(concat!(env!("OUT_DIR"), "/models.rs"));
