//! Finds clang and the linker. In the usual case that starts no process.

use std::path::PathBuf;

use ucsan_pass::LLVM_VERSION;

use crate::error::{Error, ToolError};
use crate::libraries::SearchPath;
use crate::process;

/// One thing that builds need, and where it is.
#[derive(Debug)]
pub struct ToolCheck {
    pub name: &'static str,
    /// Whether C can be explored without it.
    pub optional: bool,
    pub found: Result<PathBuf, Error>,
}

/// Looks for everything that builds need.
pub fn check_tools() -> Vec<ToolCheck> {
    let search = SearchPath::new(&[], None);
    let check = |name, optional, found| ToolCheck {
        name,
        optional,
        found,
    };
    vec![
        check("clang", false, find_clang(None)),
        check("linker", false, find_linker()),
        check("C library", false, search.system_file("crt1.o")),
        check("libgcc", false, search.system_file("crtbegin.o")),
        check("libstdc++", true, search.library("stdc++")),
        check("libc++", true, search.library("c++")),
        check("rustc", true, find_rustc()),
    ]
}

/// The clang that is asked for, or else the newest whose bitcode the pass can read.
pub fn find_clang(wanted: Option<&str>) -> Result<PathBuf, Error> {
    if let Some(name) = wanted {
        return readable_clang(which(name).ok_or_else(|| ToolError::NoCompiler(name.into()))?);
    }
    if let Some(path) = which(&format!("clang-{LLVM_VERSION}")) {
        return Ok(path);
    }
    let plain = which("clang").map_or(Err(ToolError::NoClang.into()), readable_clang);
    plain.or_else(|error| numbered("clang").ok_or(error))
}

fn readable_clang(path: PathBuf) -> Result<PathBuf, Error> {
    if path.ends_with(format!("clang-{LLVM_VERSION}"))
        || path.ends_with(format!("clang++-{LLVM_VERSION}"))
    {
        return Ok(path);
    }
    let version = match process::run(&duct::cmd!(&path, "--version")) {
        Ok(done) if done.status.success() => major_version(&process::text(&done.stdout)),
        _ => None,
    };
    match version {
        Some(version) if version <= LLVM_VERSION => Ok(path),
        Some(version) => Err(ToolError::NewClang(path, version).into()),
        None => Err(ToolError::BrokenClang(path).into()),
    }
}

fn major_version(banner: &str) -> Option<u32> {
    let (_, rest) = banner.split_once("clang version ")?;
    rest.split('.').next()?.parse().ok()
}

fn find_rustc() -> Result<PathBuf, Error> {
    let rustc = crate::rust::usable_rustc(".".as_ref())?;
    Ok(which::which(&rustc).unwrap_or(rustc))
}

pub(crate) fn find_linker() -> Result<PathBuf, Error> {
    which(&format!("ld.lld-{LLVM_VERSION}"))
        .or_else(|| which("ld.lld"))
        .or_else(|| numbered("ld.lld"))
        .ok_or(ToolError::NoLinker.into())
}

/// The newest `NAME-N` that is older than the pass.
fn numbered(name: &str) -> Option<PathBuf> {
    (12..LLVM_VERSION)
        .rev()
        .find_map(|version| which(&format!("{name}-{version}")))
}

fn which(name: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(name).ok()?).ok()
}
