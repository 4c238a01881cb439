//! Compiles the C++ shim against the LLVM that inkwell links.

use std::env;
use std::process::Command;

/// The versions that Cargo.toml can choose, the default first.
const VERSIONS: [u32; 2] = [22, 23];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/ir/shim.cpp");
    let config_of = |version| env::var_os(format!("DEP_LLVM_{version}_CONFIG_PATH"));
    let found = VERSIONS.into_iter().find(|own| config_of(*own).is_some());
    let version = found.unwrap_or(VERSIONS[0]);
    println!("cargo::rustc-env=UCSAN_LLVM_VERSION={version}");
    println!("cargo::rustc-check-cfg=cfg(llvm, values(any()))");
    println!("cargo::rustc-cfg=llvm=\"{version}\"");
    // Documentation links nothing, and docs.rs lacks this LLVM.
    if env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    let config = config_of(version).ok_or("LLVM is not installed; see Installing in the README")?;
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
