//! Finds native libraries as the linker would, and reads which symbols they offer.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::iproduct;
use object::elf::{STT_FUNC, STT_GNU_IFUNC};
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectKind, ObjectSymbol, ReadCache, ReadRef};

use crate::error::{Error, InputError, ToolError};
use crate::files::{children, name};

const SYSTEM_FOLDERS: &[&str] = &[
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/lib64",
    "/usr/lib",
    "/lib",
];

/// Libraries that are part of every system, and that no package stands for.
pub(crate) const PLATFORM: &[&str] = &[
    "c", "m", "dl", "rt", "pthread", "util", "stdc++", "gcc", "gcc_s", "atomic",
];

/// How deep linker scripts may name one another.
const SCRIPT_DEPTH: u32 = 8;

/// The folders that hold libraries. Asking clang for them would cost as much as a compilation.
pub(crate) struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    pub fn new(user: &[PathBuf], clang: Option<&Path>) -> Self {
        let mut folders = user.to_vec();
        let from_environment = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
        folders.extend(std::env::split_paths(&from_environment).filter(|path| path.is_absolute()));
        folders.extend(gcc_folder());
        folders.extend(SYSTEM_FOLDERS.iter().map(PathBuf::from));
        let real = clang.and_then(|path| path.canonicalize().ok());
        folders.extend(real.and_then(|path| Some(path.parent()?.parent()?.join("lib"))));
        Self(folders)
    }

    fn find(&self, names: &[&str]) -> Option<PathBuf> {
        let mut candidates = iproduct!(&self.0, names).map(|(folder, name)| folder.join(name));
        candidates.find(|path| path.is_file())
    }

    /// A start-up object of the C library or of GCC.
    pub fn system_file(&self, name: &str) -> Result<PathBuf, Error> {
        (self.find(&[name])).ok_or_else(|| ToolError::NoSystemFile(name.into()).into())
    }

    /// The file that `-lNAME` means.
    pub fn library(&self, name: &str) -> Result<PathBuf, Error> {
        let found = match name.strip_prefix(':') {
            Some(exact) => self.find(&[exact]),
            None => self.find(&[&format!("lib{name}.so"), &format!("lib{name}.a")]),
        };
        found.ok_or_else(|| ToolError::NoLibrary(name.into()).into())
    }

    /// Adds `path` to `files`, or what it names if it is a linker script, as `libc.so` is.
    pub fn expand(&self, path: PathBuf, files: &mut Vec<PathBuf>) -> Result<(), Error> {
        self.expand_within(path, files, SCRIPT_DEPTH)
    }

    fn expand_within(
        &self,
        path: PathBuf,
        files: &mut Vec<PathBuf>,
        depth: u32,
    ) -> Result<(), Error> {
        let mut start = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(4096).read_to_end(&mut start))
            .map_err(Error::reading(&path))?;
        if start.starts_with(b"\x7fELF") || start.starts_with(b"!<") || depth == 0 {
            if !files.contains(&path) {
                files.push(path);
            }
            return Ok(());
        }
        for name in script_inputs(&String::from_utf8_lossy(&start)) {
            let named = match name.strip_prefix("-l") {
                Some(library) => self.library(library)?,
                None => self.find(&[&name]).unwrap_or(path.with_file_name(&name)),
            };
            self.expand_within(named, files, depth - 1)?;
        }
        Ok(())
    }
}

/// The private folder of the newest GCC, preferring one with the C++ library.
fn gcc_folder() -> Option<PathBuf> {
    ["/usr/lib/gcc", "/usr/lib64/gcc"]
        .iter()
        .flat_map(children)
        .filter(|target| name(target).starts_with("x86_64") && name(target).contains("linux"))
        .flat_map(children)
        .filter(|folder| folder.join("crtbegin.o").is_file())
        .max_by_key(|folder| {
            let version = name(folder);
            let major = version.split('.').next().map(str::parse::<u32>);
            let major = major.and_then(Result::ok);
            (folder.join("libstdc++.so").exists(), major)
        })
}

/// The files and `-l` names in a script's `GROUP` and `INPUT` commands.
fn script_inputs(script: &str) -> Vec<String> {
    let mut parts = script.split("/*");
    let first = parts.next().unwrap_or_default();
    let code = parts.filter_map(|part| Some(part.split_once("*/")?.1));
    std::iter::once(first)
        .chain(code)
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || "(),\"".contains(c)))
        .filter(|word| word.starts_with("-l") || word.contains(".so") || word.ends_with(".a"))
        .map(str::to_owned)
        .collect()
}

/// The symbols that native code defines.
#[derive(Debug, Default)]
pub(crate) struct Exports {
    pub functions: HashSet<String>,
    pub data: HashSet<String>,
}

impl Exports {
    /// Adds a shared library, an archive or an object.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let file = ReadCache::new(File::open(path).map_err(Error::reading(path))?);
        let added = match ArchiveFile::parse(&file) {
            Ok(archive) => self.add_archive(&archive),
            Err(_) => self.add_elf(&file),
        };
        added.map_err(|cause| InputError::Library(path.into(), cause).into())
    }

    /// An archive's index does not tell functions from data, so its names count as both.
    fn add_archive<'a>(
        &mut self,
        archive: &ArchiveFile<'a, impl ReadRef<'a>>,
    ) -> object::Result<()> {
        for symbol in archive.symbols()?.into_iter().flatten() {
            let name = String::from_utf8_lossy(symbol?.name()).into_owned();
            self.functions.insert(name.clone());
            self.data.insert(name);
        }
        Ok(())
    }

    fn add_elf<'a>(&mut self, data: impl ReadRef<'a>) -> object::Result<()> {
        let file = ElfFile64::<Endianness, _>::parse(data)?;
        let (endian, sections) = (file.endian(), file.elf_section_table());
        let symbols = match file.kind() {
            ObjectKind::Dynamic => file.dynamic_symbols(),
            _ => file.symbols(),
        };
        let versions = sections
            .gnu_versym(endian, data)?
            .map_or(&[][..], |(versions, _)| versions);
        for symbol in symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined()) {
            // A hidden version serves old binaries; nothing new can link to it.
            let version = versions.get(symbol.index().0);
            if version.is_some_and(|version| version.0.get(endian).is_hidden()) {
                continue;
            }
            let name = String::from_utf8_lossy(symbol.name_bytes()?).into_owned();
            match symbol.elf_symbol().st_type() {
                STT_FUNC | STT_GNU_IFUNC => self.functions.insert(name),
                object::elf::STT_NOTYPE => {
                    self.functions.insert(name.clone()) | self.data.insert(name)
                }
                _ => self.data.insert(name),
            };
        }
        Ok(())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.functions.contains(name) || self.data.contains(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_name_their_inputs() {
        let script = "/* use libx.so */ OUTPUT_FORMAT(elf64-x86-64)\nGROUP ( /l/c.so.6 n.a AS_NEEDED(-lgcc) )";
        assert_eq!(script_inputs(script), ["/l/c.so.6", "n.a", "-lgcc"]);
    }

    #[test]
    fn the_c_library_includes_its_static_part() {
        let search = SearchPath::new(&[], None);
        let mut files = Vec::new();
        search
            .expand(search.library("c").unwrap(), &mut files)
            .unwrap();
        let mut exports = Exports::default();
        for file in &files {
            exports.add_file(file).unwrap();
        }
        for function in ["puts", "memcpy", "atexit"] {
            assert!(exports.functions.contains(function), "{function}");
        }
        assert!(exports.data.contains("stdout") && !exports.functions.contains("stdout"));
        assert!(
            !exports.contains("sys_errlist"),
            "only old binaries can use it"
        );
    }
}
