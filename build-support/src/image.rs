//! The description of a program that its executable carries, so that one file is enough to explore.
//!
//! The section holds the format's version, a digest of the rest, and then postcard.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ReadCache};
use ucsan_model::{Program, Unit};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Error, ExecutableError, InputError, InternalError};

pub(crate) const SECTION: &str = ".ucsan.program";

/// An executable holds the runtime of its release, so no other release can drive it.
const VERSION: &str = concat!("ucsan program 4, release ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Debug)]
pub struct Built {
    pub program: Program,
    /// [`Builder::note`](crate::Builder::note) as it was when the executable was linked.
    pub note: String,
    /// The files that [`Builder::keep_going`](crate::Builder::keep_going) left out.
    pub skipped: Vec<(PathBuf, Error)>,
}

impl Built {
    /// Puts the executable at `output` in one step, also while an older one runs there.
    pub fn copy_to(&self, output: &Path) -> io::Result<()> {
        let executable = self.program.executable();
        if output.exists() && !output.is_file() {
            // Such as /dev/null, which is not ours to replace.
            return fs::write(output, fs::read(executable)?);
        }
        let output = std::path::absolute(output)?;
        let folder = output.parent().unwrap_or(&output);
        fs::create_dir_all(folder)?;
        let copy = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(executable, &copy)?;
        Ok(copy.persist(&output)?)
    }
}

pub(crate) fn encode(
    units: &[&Unit],
    native: &BTreeSet<String>,
    note: &str,
) -> Result<Vec<u8>, Error> {
    let payload = postcard::to_stdvec(&(units, native, note))
        .map_err(|cause| InternalError::Encode("the program".into(), cause))?;
    let digest = xxh3_128(&payload).to_le_bytes();
    Ok([VERSION.as_bytes(), &digest, &payload].concat())
}

/// Whether the file is a linked program of any origin, and not a source, an object or a library.
pub fn is_executable(path: &Path) -> bool {
    let mut header = [0; 18];
    let read = path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut header))
            .is_ok();
    let named_like_a_library = crate::files::name(path).contains(".so");
    let kind = object::elf::FileType(u16::from_le_bytes([header[16], header[17]]));
    read && header.starts_with(b"\x7fELF")
        && (kind == object::elf::ET_EXEC || kind == object::elf::ET_DYN && !named_like_a_library)
}

/// Opens an executable that was built earlier.
pub fn load(executable: &Path) -> Result<Built, Error> {
    let file = ReadCache::new(File::open(executable).map_err(Error::reading(executable))?);
    let absolute = std::path::absolute(executable).map_err(Error::reading(executable))?;
    decode(&file, absolute).map_err(|cause| InputError::Executable(executable.into(), cause).into())
}

fn decode(file: &ReadCache<File>, executable: PathBuf) -> Result<Built, ExecutableError> {
    let file = object::File::parse(file)?;
    let section = (file.section_by_name(SECTION)).ok_or(ExecutableError::NotInstrumented)?;
    let rest =
        (section.data()?.strip_prefix(VERSION.as_bytes())).ok_or(ExecutableError::OtherRelease)?;
    let (_, payload) = rest
        .split_first_chunk()
        .filter(|(digest, payload)| **digest == xxh3_128(payload).to_le_bytes())
        .ok_or(ExecutableError::Digest)?;
    let (units, native, note) = postcard::from_bytes(payload)?;
    Ok(Built {
        program: Program::new(executable, units, native),
        note,
        skipped: Vec::new(),
    })
}
