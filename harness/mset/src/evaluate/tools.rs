//! Finds the programs that configurations rely on.

use std::env;
use std::path::{Path, PathBuf};

/// Looks for a program as a shell would. A path stays as the user wrote it.
pub(super) fn find(program: &Path) -> Option<PathBuf> {
    let found = which::which(program).ok()?;
    let is_path = program.components().count() > 1;
    Some(if is_path { program.to_owned() } else { found })
}

/// `name`, or where that is absent, `name-N` with the highest N.
pub(super) fn find_any_version(name: &str) -> Option<PathBuf> {
    find(name.as_ref()).or_else(|| {
        let path = env::var_os("PATH")?;
        let folders = env::split_paths(&path).filter_map(|folder| folder.read_dir().ok());
        let versioned = folders.flatten().flatten().filter_map(|file| {
            let file_name = file.file_name();
            let version = file_name.to_str()?.strip_prefix(name)?.strip_prefix('-')?;
            Some((version.parse::<u32>().ok()?, find(file_name.as_ref())?))
        });
        versioned.max().map(|(_, path)| path)
    })
}

/// `$CARGO_UCSAN`; or `cargo-ucsan` beside this executable, or above it as it is for a test; or
/// the bare name.
pub(super) fn cargo_ucsan() -> PathBuf {
    let name = "cargo-ucsan";
    let beside = || {
        let executable = env::current_exe().ok()?;
        let mut folders = executable.ancestors().skip(1).take(2);
        folders.find_map(|folder| find(&folder.join(name)))
    };
    let chosen = env::var_os("CARGO_UCSAN").map(PathBuf::from);
    chosen.or_else(beside).unwrap_or_else(|| name.into())
}
