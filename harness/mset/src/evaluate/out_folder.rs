//! The folder that an evaluation writes to: sources, linker scripts and scratch folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::settings::{Binaries, Settings};
use crate::{Error, Program};

const SCRATCH_PREFIX: &str = "scratch-";

/// Creates what the evaluation writes to, and makes its paths absolute.
pub(super) fn prepare(mut settings: Settings) -> Result<Settings, Error> {
    let create = |folder: &Path| {
        let created = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        created.map_err(Error::io("create", folder))
    };
    settings.out = create(&settings.out)?;
    sweep(&create(&settings.work())?);
    if let Binaries::Keep(folder) | Binaries::Prebuilt(folder) = &mut settings.binaries {
        *folder = create(folder)?;
    }
    for (name, script) in ucsan_sanitizer_configs::LINKER_SCRIPTS {
        write_if_changed(&settings.out.join("scripts").join(name), script)?;
    }
    Ok(settings)
}

/// An untouched file keeps its change time, on which the cache depends.
fn write_if_changed(file: &Path, text: &str) -> Result<(), Error> {
    if fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    ucsan_model::files::write_atomic(file, text.as_bytes()).map_err(Error::io("write", file))
}

/// The file that holds `program`. A generated program is written out.
pub(super) fn source_file(program: &Program, settings: &Settings) -> Result<PathBuf, Error> {
    if let Some(file) = &program.file {
        return std::path::absolute(file).map_err(Error::io("find", file));
    }
    let file = settings.out.join(format!("sources/{}.c", program.name));
    write_if_changed(&file, &program.source)?;
    Ok(file)
}

pub(super) fn scratch_folder(settings: &Settings) -> Result<TempDir, Error> {
    let work = settings.work();
    TempDir::with_prefix_in(SCRATCH_PREFIX, &work).map_err(Error::io("write in", &work))
}

/// Removes the scratch folders that killed commands left. A younger one may be in use.
fn sweep(work: &Path) {
    for entry in work.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if name.starts_with(SCRATCH_PREFIX) && age() > Some(Duration::from_hours(24)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
