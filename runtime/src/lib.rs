//! The runtime that is linked into the program under test, as bytes, and the ABI that it speaks.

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
