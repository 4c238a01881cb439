//! Compiles the runtime into the three objects that `lib.rs` embeds, and indexes the library models.

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The allocator and the wrappers of the C library. The fast tier starts and reports in its own way.
const SHARED_WITH_FAST: [&str; 6] = [
    "c/check/files.c",
    "c/check/formats.c",
    "c/check/heap.c",
    "c/check/mappings.c",
    "c/check/strings.c",
    "c/check/system.c",
];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for folder in ["c", "include", "models", "src/abi", "src/embedded"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    bindgen::builder()
        .header("include/abi.h")
        .header("include/fast.h")
        .use_core()
        .layout_tests(false)
        .derive_default(true)
        .allowlist_item("(ucsan|UCSAN)_.*")
        .formatter(bindgen::Formatter::None)
        .generate()?
        .write_to_file(out.join("abi.rs"))?;
    let exploring = compile_rust("explore", &out)?;
    let checking = compile_rust("check", &out)?;
    for (purpose, rust) in [
        ("explore", &exploring),
        ("check", &checking),
        ("fast", &checking),
    ] {
        let mut parts = vec![rust.clone()];
        parts.extend(compile_c(purpose, &out)?);
        let mut linker = cc::Build::new()
            .cargo_metadata(false)
            .try_get_compiler()?
            .to_command();
        run(linker
            .args(["-r", "-nostdlib", "-o"])
            .arg(out.join(format!("{purpose}.o")))
            .args(parts))?;
    }
    fs::write(out.join("models.rs"), index_models()?)?;
    fs::write(
        out.join("wrapped.rs"),
        index_wrappers(&out.join("check.o"))?,
    )?;
    Ok(())
}

/// The Rust expression for `WRAPPED_FUNCTIONS`.
fn index_wrappers(object: &Path) -> Result<String> {
    // The object has only those that this C library calls for.
    let bytes = fs::read(object)?;
    let strings = bytes.split(|&byte| byte == 0).flat_map(str::from_utf8);
    let names: BTreeSet<_> = strings
        .filter_map(|symbol| symbol.strip_prefix("__ucsan_libc_"))
        .filter(|name| !name.contains('.'))
        .collect();
    Ok(format!("&{:?}", Vec::from_iter(names)))
}

fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .map_err(|cause| format!("cannot run {command:?}: {cause}"))?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("{command:?} ended with {status}").into())
    }
}

fn c_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
    files.sort();
    Ok(files)
}

/// Whole-program optimisation leaves no symbol of `core` to clash with the Rust code under test.
fn compile_rust(purpose: &str, out: &Path) -> Result<PathBuf> {
    let object = out.join(format!("{purpose}-rust.o"));
    // Under clippy the wrapper lints this crate as well.
    let mut words = ["RUSTC_WORKSPACE_WRAPPER", "RUSTC"]
        .into_iter()
        .filter_map(env::var_os)
        .filter(|word| !word.is_empty());
    let mut rustc = Command::new(words.next().ok_or("RUSTC is not set")?);
    // Only when it also makes the library does rustc optimise `core` into the object.
    let mut emit = OsString::from("--emit=link,obj=");
    emit.push(&object);
    rustc
        .args(words)
        .args([
            "src/embedded/mod.rs",
            "--crate-name=ucsan_embedded",
            "--crate-type=staticlib",
            "--edition=2024",
        ])
        .args([
            "-Copt-level=2",
            "-Clto=fat",
            "-Cpanic=abort",
            "-Ccodegen-units=1",
            "-Cforce-unwind-tables",
            "-Cstrip=debuginfo",
        ])
        .args([
            "--check-cfg=cfg(explore)",
            "-Wclippy::undocumented_unsafe_blocks",
        ])
        .args((purpose == "explore").then_some("--cfg=explore"))
        .arg("--out-dir")
        .arg(out)
        .arg(emit);
    run(&mut rustc)?;
    Ok(object)
}

fn compile_c(purpose: &str, out: &Path) -> Result<Vec<PathBuf>> {
    let mut build = cc::Build::new();
    if purpose == "fast" {
        build.files(SHARED_WITH_FAST).define("UCSAN_FAST", None);
    }
    Ok(build
        .files(c_files(&Path::new("c").join(purpose))?)
        .include("include")
        .out_dir(out.join(purpose))
        .opt_level(2)
        .debug(false)
        .flag("-fno-builtin")
        .flag("-fno-stack-protector")
        .cargo_metadata(false)
        .try_compile_intermediates()?)
}

/// The Rust expression for `MODEL_FILES`.
fn index_models() -> Result<String> {
    let header = fs::read_to_string("models/model.h")?;
    let mut index = String::from("&[");
    for file in c_files(Path::new("models"))? {
        let source = fs::read_to_string(&file)?;
        let mut functions: Vec<&str> = source
            .split("MODEL(")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .collect();
        functions.sort_unstable();
        functions.dedup();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let source = format!("{header}#line 1\n{source}");
        write!(
            index,
            "ModelFile {{ name: {name:?}, source: {source:?}, functions: &{functions:?} }},"
        )?;
    }
    Ok(index + "]")
}
