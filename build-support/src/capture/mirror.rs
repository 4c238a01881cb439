//! A view of a workspace, made of symbolic links, in which cargo may write a lock file of its own.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

const LOCK: &str = "Cargo.lock";

/// Where `path` appears in the mirror at `base`.
pub(super) fn inside(base: &Path, path: &Path) -> PathBuf {
    base.join(path.strip_prefix("/").unwrap_or(path))
}

/// Mirrors the workspace at `root`, and the folders around it for path dependencies outside it.
pub(super) fn create(base: &Path, root: &Path) -> io::Result<()> {
    fs::create_dir_all(inside(base, root))?;
    for folder in root.ancestors() {
        let view = inside(base, folder);
        for entry in fs::read_dir(&view)?.flatten() {
            if fs::read_link(entry.path()).is_ok_and(|target| !target.exists()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if folder == root && (name == LOCK || base.starts_with(entry.path())) {
                continue;
            }
            match symlink(entry.path(), view.join(name)) {
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
                _ => {}
            }
        }
    }
    match fs::read(root.join(LOCK)) {
        Ok(lock) => ucsan_model::files::write_atomic(&inside(base, root).join(LOCK), &lock),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(cause),
    }
}
