//! Turns linker names back into the names that people write.

use cpp_demangle::DemangleOptions;

/// A linker name as people write it: C++ as `c++filt` prints it, Rust without its hash.
/// Any other name is returned as it is.
pub fn demangle(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new())
}

/// Like [`demangle`], without a C++ function's parameters and result: `Pair::sum`.
pub fn bare_name(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new().no_params().no_return_type())
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> String {
    demangle_rust(symbol)
        .or_else(|| demangle_cpp(symbol, &options))
        .unwrap_or_else(|| symbol.to_owned())
}

fn demangle_rust(symbol: &str) -> Option<String> {
    let name = rustc_demangle::try_demangle(symbol).ok()?;
    let (with_hash, without) = (name.to_string(), format!("{name:#}"));
    // Without a hash, a name in the older scheme is that of a C++ variable.
    (symbol.starts_with("_R") || with_hash != without).then_some(without)
}

fn demangle_cpp(symbol: &str, options: &DemangleOptions) -> Option<String> {
    // The demangler also accepts a lone type, and would turn the C function `f` into `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let parsed = cpp_demangle::Symbol::new(symbol).ok()?;
    parsed.demangle_with_options(options).ok()
}
