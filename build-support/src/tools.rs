//! Finds clang and the linker. In the usual case that starts no process.

use std::env;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ucsan_pass::LLVM_VERSION;

use crate::Error;
use crate::libraries::SearchPath;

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
    ]
}

/// The clang that is asked for, or else the newest whose bitcode the pass can read.
pub fn find_clang(wanted: Option<&str>) -> Result<PathBuf, Error> {
    let remedy = install(&format!("clang-{LLVM_VERSION}"));
    if let Some(name) = wanted {
        let missing = || {
            Error::Tool(format!(
                "cannot find the compiler {name}; name another, or {remedy}"
            ))
        };
        return readable_clang(which(name).ok_or_else(missing)?, &remedy);
    }
    if let Some(path) = which(&format!("clang-{LLVM_VERSION}")) {
        return Ok(path);
    }
    let plain = match which("clang") {
        Some(path) => readable_clang(path, &remedy),
        None => Err(Error::Tool(format!("cannot find clang; {remedy}"))),
    };
    plain.or_else(|error| numbered("clang").ok_or(error))
}

fn readable_clang(path: PathBuf, remedy: &str) -> Result<PathBuf, Error> {
    if path.ends_with(format!("clang-{LLVM_VERSION}"))
        || path.ends_with(format!("clang++-{LLVM_VERSION}"))
    {
        return Ok(path);
    }
    let banner = duct::cmd!(&path, "--version")
        .stdin_null()
        .stderr_null()
        .read();
    let version = banner.ok().and_then(|text| {
        let (_, rest) = text.split_once("clang version ")?;
        rest.split('.').next()?.parse::<u32>().ok()
    });
    let name = path.display();
    match version {
        Some(version) if version <= LLVM_VERSION => Ok(path),
        Some(version) => Err(Error::Tool(format!(
            "{name} is clang {version}, and only bitcode up to LLVM {LLVM_VERSION} can be read; {remedy}"
        ))),
        None => Err(Error::Tool(format!(
            "{name} is not a working clang; {remedy}"
        ))),
    }
}

pub(crate) fn find_linker() -> Result<PathBuf, Error> {
    which(&format!("ld.lld-{LLVM_VERSION}"))
        .or_else(|| which("ld.lld"))
        .or_else(|| numbered("ld.lld"))
        .ok_or_else(|| {
            let remedy = install(&format!("lld-{LLVM_VERSION}"));
            Error::Tool(format!("cannot find the linker ld.lld; {remedy}"))
        })
}

/// The remedy for a missing package.
pub(crate) fn install(package: &str) -> String {
    format!("on Debian or Ubuntu, run `sudo apt-get install {package}`")
}

/// The newest `NAME-N` that is older than the pass.
fn numbered(name: &str) -> Option<PathBuf> {
    (12..LLVM_VERSION)
        .rev()
        .find_map(|version| which(&format!("{name}-{version}")))
}

fn which(name: &str) -> Option<PathBuf> {
    let runnable = |path: &PathBuf| {
        fs::metadata(path)
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let found = if name.contains('/') {
        Some(Path::new(name).to_owned()).filter(runnable)
    } else {
        env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(name))
            .find(runnable)
    };
    std::path::absolute(found?).ok()
}
