//! The parts of the standard library that do not run as they are.
//!
//! Their stand-ins are the runtime's, or in `harness/drivers/src/rust/driver/system.rs`.

use ucsan_model::demangle;

use super::origin::is_mangled;
use crate::ir::{Builder, Module, Value};

const ABORT: &str = "__ucsan_rust_abort";
const NOTHING: &str = "__ucsan_rust_nothing";

/// The end of a path, and what stands in for it.
const REPLACED: &[(&str, &str)] = &[
    ("__rust_alloc", "__ucsan_rust_allocate"),
    ("__rust_alloc_zeroed", "__ucsan_rust_allocate_zeroed"),
    ("__rust_realloc", "__ucsan_rust_reallocate"),
    ("__rust_dealloc", "__ucsan_rust_free"),
    ("__rust_no_alloc_shim_is_unstable_v2", NOTHING),
    ("alloc::alloc::handle_alloc_error", ABORT),
    ("std::process::abort", ABORT),
    ("std::process::exit", "__ucsan_rust_exit"),
    ("std::panic::resume_unwind", "__ucsan_rust_unwind"),
    (
        "std::panicking::catch_unwind::cleanup",
        "__ucsan_rust_caught",
    ),
    ("std::panicking::try::cleanup", "__ucsan_rust_caught"),
    ("panic_count::is_zero_slow_path", "__ucsan_rust_false"),
    ("std::io::stdio::_print", NOTHING),
    ("std::io::stdio::_eprint", NOTHING),
    // The same in every run: no hash is input, and no thread ends.
    (
        "std::sys::random::linux::hashmap_random_keys",
        "__ucsan_rust_zero",
    ),
    ("thread_local::destructors::linux_like::register", NOTHING),
];

/// It enters every landing pad, which is all that Rust asks of a personality.
const PERSONALITY: &str = "__gcc_personality_v0";

fn replacement(function: Value) -> Option<&'static str> {
    let path = demangle(&function.name());
    let fits =
        |end: &str| (path.strip_suffix(end)).is_some_and(|s| s.is_empty() || s.ends_with("::"));
    let found = REPLACED.iter().find(|(end, _)| fits(end));
    found.map(|(_, name)| *name)
}

pub extern "C" fn is_replaced(function: Value) -> bool {
    function.name() == "rust_eh_personality" || replacement(function).is_some()
}

/// Whatever else in the standard library never returns either panics or aborts.
pub extern "C" fn is_replaced_or_diverges(function: Value) -> bool {
    function.has_attribute("noreturn") || is_replaced(function)
}

/// Whether a crate of the standard library may define something that is still missing. A symbol
/// names the crate that holds it, also where that has only instantiated another's generic code.
pub fn is_needed(module: Module, name: &str) -> bool {
    let name = format!("{}{name}", name.len());
    let mut functions = module.functions();
    functions.retain(|&function| function.is_declaration() && !is_replaced_or_diverges(function));
    let mut globals = functions.into_iter().chain(module.variables());
    globals.any(|own| own.is_declaration() && own.is_used() && own.name().contains(&name))
}

pub fn replace(b: Builder) {
    for function in b.functions() {
        let name = function.name();
        let diverges = function.is_declaration() && function.has_attribute("noreturn");
        let stand_in = match replacement(function) {
            Some(name) => name,
            None if name == "rust_eh_personality" => PERSONALITY,
            None if name == "llvm.trap" => ABORT,
            None if !diverges || !is_mangled(&name) => continue,
            None if function.has_attribute("nounwind") => ABORT,
            None => "__ucsan_rust_panic",
        };
        function.replace_uses(b.function(stand_in, function.value_type()));
    }
    // The stand-in for this one calls it.
    let is_detector =
        |own: &Value| demangle(&own.name()).ends_with("detect::cache::detect_and_initialize");
    if let Some(real) = b.functions().into_iter().find(is_detector) {
        real.replace_uses(b.function("__ucsan_rust_detect", real.value_type()));
        let alias = b.function("__ucsan_rust_detect_really", real.value_type());
        alias.replace_uses(real);
    }
    let is_count = |global: &Value| demangle(&global.name()).ends_with("::GLOBAL_PANIC_COUNT");
    let real = b.variables().into_iter().find(is_count);
    if let Some((real, own)) = real.zip(b.variable("__ucsan_rust_panic_count")) {
        real.replace_uses(own);
    }
}
