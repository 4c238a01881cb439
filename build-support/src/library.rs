//! Reads the public API of a C or C++ library, with the flags that build it.

use std::path::{Path, PathBuf};

use ucsan_drivers::c::{Api, Headers, ReadError};

use crate::cache::Cache;
use crate::clang::{Clang, OLD_STYLE};
use crate::error::{Error, ToolError};
use crate::recipe::{Compilation, Recipe};
use crate::{isolate, process};

/// Parses `headers` as the compilation `like` would. `out` is the output folder.
///
/// libclang runs in a child process, since it can crash, and may be loaded only once at a time.
pub fn read_api(
    out: &Path,
    recipe: &Recipe,
    headers: &Headers,
    like: &Compilation,
) -> Result<Result<Api, ReadError>, Error> {
    let Clang {
        path: clang,
        include,
        ..
    } = Clang::find(recipe, &Cache::open(out)?)?;
    let printed = process::run(&duct::cmd!(&clang, "-print-resource-dir"))
        .map_err(|cause| ToolError::Run(clang.clone(), cause))?;
    let resources = PathBuf::from(process::text(&printed.stdout).trim());
    let mut flags: Vec<String> = OLD_STYLE.iter().map(|&flag| flag.into()).collect();
    flags.extend(like.flags.iter().cloned());
    flags.push(format!("-resource-dir={}", resources.display()));
    flags.push(format!("-idirafter{}", include.display()));
    let read = isolate::in_child(|| {
        prefer_library_of(&resources);
        // A folder that is gone leaves relative flags without effect, as it does in a build.
        _ = std::env::set_current_dir(&like.folder);
        Ok(ucsan_drivers::c::read(headers, &flags, like.cpp))
    });
    Ok(read.unwrap_or_else(|cause| Err(ReadError::Libclang(cause.to_string()))))
}

/// Clang's resources are in `lib/clang/VERSION`, and the libclang that fits them is in `lib`.
fn prefer_library_of(resources: &Path) {
    const VARIABLE: &str = "LIBCLANG_PATH";
    let folder = resources.ancestors().nth(2);
    let folder = folder.filter(|folder| folder.join("libclang.so").exists());
    if let (Some(folder), None) = (folder, std::env::var_os(VARIABLE)) {
        // SAFETY: only a forked child calls this, and it has one thread.
        unsafe { std::env::set_var(VARIABLE, folder) };
    }
}
