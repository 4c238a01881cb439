//! Compiles the C++ shim against the LLVM that inkwell links.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/ir/shim.cpp");
    let config = PathBuf::from(env::var("DEP_LLVM_22_CONFIG_PATH")?);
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
