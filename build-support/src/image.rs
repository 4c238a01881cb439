//! The description of a program that its executable carries, so that one file is enough to explore.
//!
//! The section holds the format's version, a digest of the rest, and then postcard.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::{Object, ObjectSection, ReadCache};
use ucsan_model::{Program, Unit};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Built, Error};

pub(crate) const SECTION: &str = ".ucsan.program";

/// An executable holds the runtime of its release, so no other release can drive it.
const VERSION: &str = concat!("ucsan program 2, release ", env!("CARGO_PKG_VERSION"), "\n");

pub(crate) fn encode(
    units: &[&Unit],
    native: &BTreeSet<String>,
    note: &str,
) -> Result<Vec<u8>, Error> {
    let payload = postcard::to_stdvec(&(units, native, note))
        .map_err(|cause| Error::Internal(format!("cannot encode the program: {cause}")))?;
    Ok([
        VERSION.as_bytes(),
        &xxh3_128(&payload).to_le_bytes(),
        &payload,
    ]
    .concat())
}

/// Whether the file is a linked program of any origin, and not a source, an object or a library.
pub fn is_executable(path: &Path) -> bool {
    let mut header = [0; 18];
    let read = path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut header))
            .is_ok();
    let named_like_a_library = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains(".so"));
    let kind = u16::from_le_bytes([header[16], header[17]]);
    read && header.starts_with(b"\x7fELF")
        && (kind == object::elf::ET_EXEC || kind == object::elf::ET_DYN && !named_like_a_library)
}

/// Opens an executable that was built earlier.
pub fn load(executable: &Path) -> Result<Built, Error> {
    let refuse = |why: &str| {
        Error::Input(format!(
            "{} {why}; build it from its sources with `cargo ucsan build` or ko-clang",
            executable.display()
        ))
    };
    let damaged = || refuse("is damaged");
    let file = ReadCache::new(File::open(executable).map_err(Error::reading(executable))?);
    let file = object::File::parse(&file).map_err(|_| damaged())?;
    let section = file
        .section_by_name(SECTION)
        .ok_or_else(|| refuse("is not instrumented"))?;
    let bytes = section.data().map_err(|_| damaged())?;
    let rest = bytes
        .strip_prefix(VERSION.as_bytes())
        .ok_or_else(|| refuse("is from another release"))?;
    let (_, payload) = rest
        .split_first_chunk()
        .filter(|(digest, payload)| **digest == xxh3_128(payload).to_le_bytes())
        .ok_or_else(damaged)?;
    let (units, native, note) = postcard::from_bytes(payload).map_err(|_| damaged())?;
    let executable = std::path::absolute(executable).map_err(Error::reading(executable))?;
    Ok(Built {
        program: Program::new(executable, units, native),
        note,
        skipped: Vec::new(),
    })
}
