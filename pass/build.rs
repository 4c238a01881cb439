//! Compiles the C++ shim against the LLVM that inkwell links.

use std::env;
use std::process::Command;

/// The number in inkwell's feature, such as `llvm22-1`.
fn llvm_version() -> Option<u32> {
    let mut features = include_str!("Cargo.toml").split("\"llvm").skip(1);
    features.find_map(|rest| rest.split('-').next()?.parse().ok())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/ir/shim.cpp");
    let version = llvm_version().ok_or("Cargo.toml gives inkwell no `llvm` feature")?;
    println!("cargo::rustc-env=UCSAN_LLVM_VERSION={version}");
    // Documentation links nothing, and docs.rs lacks this LLVM.
    if env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    let config = env::var_os(format!("DEP_LLVM_{version}_CONFIG_PATH"))
        .ok_or_else(|| format!("LLVM {version} is not installed; see Installing in the README"))?;
    let flags = String::from_utf8(Command::new(config).arg("--cxxflags").output()?.stdout)?;
    let mut build = cc::Build::new();
    for flag in flags.split_whitespace() {
        match flag.strip_prefix("-I") {
            Some(folder) => build.flag("-isystem").flag(folder),
            None => build.flag(flag),
        };
    }
    build
        .cpp(true)
        .define("NDEBUG", None)
        .opt_level(1)
        .debug(false)
        .warnings_into_errors(env::var_os("CI").is_some())
        .file("src/ir/shim.cpp")
        .try_compile("ucsan_shim")?;
    Ok(())
}
