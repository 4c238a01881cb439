//! Tells what each file of a recipe is.

use std::fs;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;

use crate::error::{Error, InputError};
use crate::files::{self, has_extension};
use crate::rust::{self, Crate};

const C: &[&str] = &["c", "i"];
const CPP: &[&str] = &["cc", "cpp", "cxx", "c++", "C", "ii"];

/// Something that becomes one unit.
pub(crate) struct Source {
    /// For a member of an archive, `archive(member)`.
    pub path: PathBuf,
    pub content: Content,
}

pub(crate) enum Content {
    /// C or C++.
    Clang {
        cpp: bool,
    },
    /// Bitcode, or LLVM IR as text.
    Ir(Vec<u8>),
    Rust(Box<Crate>),
}

/// The files of a program, by what has to be done with them.
#[derive(Default)]
pub(crate) struct Sources {
    pub units: Vec<Source>,
    /// Objects and libraries that are linked as they are.
    pub native: Vec<PathBuf>,
}

impl Sources {
    pub fn add(&mut self, path: &Path) -> Result<(), Error> {
        if self.units.iter().any(|source| source.path == path) {
            return Ok(());
        }
        if !fs::metadata(path).map_err(Error::reading(path))?.is_file() {
            return Err(InputError::NotAFile(path.into()).into());
        }
        let content = if is_c(path) || is_cpp(path) {
            Content::Clang { cpp: is_cpp(path) }
        } else if has_extension(path, &["rs"]) {
            let mut own = Crate::of_file(path);
            own.rustc = rust::usable_rustc(&own.folder)?;
            Content::Rust(own.into())
        } else {
            let bytes = files::read(path)?;
            if let Ok(archive) = ArchiveFile::parse(&*bytes) {
                return self.add_archive(path, &archive, &bytes);
            } else if is_bitcode(&bytes) || has_extension(path, &["bc", "ll"]) {
                Content::Ir(bytes)
            } else if bytes.starts_with(b"\x7fELF") || has_extension(path, &["so"]) {
                self.native.push(path.to_owned());
                return Ok(());
            } else {
                return Err(InputError::UnknownKind(path.into()).into());
            }
        };
        self.push(path, content);
        Ok(())
    }

    fn push(&mut self, path: impl Into<PathBuf>, content: Content) {
        let path = path.into();
        self.units.push(Source { path, content });
    }

    /// Adds the crate that a file describes.
    pub fn add_crate(&mut self, description: &Path) -> Result<(), Error> {
        let own = Crate::load(description)?;
        self.push(own.root.clone(), Content::Rust(own.into()));
        Ok(())
    }

    /// Bitcode members, as `ko-clang -c` writes them, are units; the linker gets the others.
    fn add_archive(
        &mut self,
        path: &Path,
        archive: &ArchiveFile<'_>,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let damaged = |cause| InputError::Archive(path.into(), cause);
        let mut any_native = false;
        for member in archive.members() {
            let member = member.map_err(damaged)?;
            let name = String::from_utf8_lossy(member.name());
            let data = member.data(bytes).map_err(damaged)?;
            if member.is_thin() {
                self.add(&path.with_file_name(&*name))?;
            } else if is_bitcode(data) {
                let member = format!("{}({name})", path.display());
                self.push(member, Content::Ir(data.to_vec()));
            } else {
                any_native = true;
            }
        }
        self.native.extend(any_native.then(|| path.to_owned()));
        Ok(())
    }
}

pub(crate) fn is_c(path: &Path) -> bool {
    has_extension(path, C)
}

pub(crate) fn is_cpp(path: &Path) -> bool {
    has_extension(path, CPP)
}

fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(&crate::wrapper::MAGIC)
}
