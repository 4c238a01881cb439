//! Finds the programs that configurations rely on.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// Looks for a program as a shell would.
pub(super) fn find(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return is_executable(program).then(|| program.to_owned());
    }
    let mut candidates = search_path().into_iter().map(|folder| folder.join(program));
    candidates.find(|path| is_executable(path))
}

/// `name`, or where that is absent, `name-N` with the highest N.
pub(super) fn find_any_version(name: &str) -> Option<PathBuf> {
    find(name.as_ref()).or_else(|| {
        let folders = search_path().into_iter().rev();
        let files = folders
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten();
        let versioned = files.filter_map(|file| {
            let file_name = file.file_name();
            let version = file_name.to_str()?.strip_prefix(name)?.strip_prefix('-')?;
            Some((version.parse::<u32>().ok()?, file.path()))
        });
        let usable = versioned.filter(|(_, path)| is_executable(path));
        usable
            .max_by_key(|(version, _)| *version)
            .map(|(_, path)| path)
    })
}

/// `$CARGO_UCSAN`; or `cargo-ucsan` beside this executable, or above it as it is for a test; or
/// the bare name.
pub(super) fn cargo_ucsan() -> PathBuf {
    let name = "cargo-ucsan";
    let beside = || {
        let executable = env::current_exe().ok()?;
        let mut candidates = executable
            .ancestors()
            .skip(1)
            .take(2)
            .map(|folder| folder.join(name));
        candidates.find(|path| is_executable(path))
    };
    let chosen = env::var_os("CARGO_UCSAN").map(PathBuf::from);
    chosen.or_else(beside).unwrap_or_else(|| name.into())
}
