//! Where a function comes from: Rust or C, the user or the toolchain.

use crate::ir::Value;

pub fn is_mangled(name: &str) -> bool {
    name.starts_with("_R") || name.starts_with("_ZN") && ucsan_model::demangle(name) != name
}

pub fn file_of(function: Value) -> Option<String> {
    Some(function.scope()?.path().to_string_lossy().into_owned())
}

/// Whether a function is Rust from outside the toolchain.
pub fn is_users(function: Value) -> bool {
    file_of(function)
        .is_some_and(|file| file.ends_with(".rs") && !ucsan_model::driver::is_toolchain_file(&file))
}

pub fn is_rust(function: Value) -> bool {
    file_of(function).is_some_and(|file| file.ends_with(".rs"))
}
