//! Records the compilers and archivers that a build runs.
//!
//! It is a preloaded library. A stand-in for the compiler would miss a build that names its own, as
//! a configured CMake folder does, and would be left behind in the folders that it configured.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, memfd_create};
use serde_bytes::ByteBuf;

use crate::cache::{self, Cache};
use crate::database::Record;
use crate::error::{Error, LinkError, ToolError};
use crate::{CompilerLine, Stage, files, process, tools};

const SOURCE: &str = include_str!("recorder.c");

/// The library, in memory. `LD_PRELOAD` cannot name a path with a space, as the cache's may be.
pub(crate) struct Recorder(File);

/// One run of a tool.
pub(crate) struct Invocation {
    pub folder: PathBuf,
    pub tool: Tool,
    pub words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Compiler { cpp: bool },
    Archiver,
}

impl Recorder {
    pub fn new(cache: &Cache) -> Result<Self, Error> {
        let stamp = cache::digest(&SOURCE);
        let library = match cache.get::<ByteBuf>("recorder", stamp) {
            Some(library) => library,
            None => {
                let library = ByteBuf::from(compile(cache)?);
                cache.put("recorder", stamp, &library)?;
                library
            }
        };
        let store = || {
            let mut file = File::from(memfd_create("ucsan-recorder", MemfdFlags::CLOEXEC)?);
            file.write_all(&library).map(|()| Self(file))
        };
        Ok(store().map_err(ToolError::Recorder)?)
    }

    /// The variables under which a command is recorded, for as long as this value lives. Records go
    /// to the folder in `UCSAN_RECORDS`, or else beside the `OUT_DIR` of a build script.
    pub fn environment(&self) -> Vec<(String, OsString)> {
        let own = format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd());
        let mut preload = OsString::from(own);
        if let Some(others) = std::env::var_os("LD_PRELOAD") {
            preload.extend([":".into(), others]);
        }
        // A program with GCC's AddressSanitizer refuses to start after another preloaded library.
        let mut asan = OsString::from("verify_asan_link_order=0:");
        asan.extend(std::env::var_os("ASAN_OPTIONS"));
        vec![
            ("LD_PRELOAD".into(), preload),
            ("ASAN_OPTIONS".into(), asan),
            // On a hit, no compiler would run.
            ("CCACHE_DISABLE".into(), "1".into()),
        ]
    }
}

fn compile(cache: &Cache) -> Result<Vec<u8>, Error> {
    let (clang, scratch) = (tools::find_clang(None)?, cache.scratch()?);
    let source = cache.unpack("recorder.c", SOURCE)?;
    let library = scratch.path().join("recorder.so");
    let mut linker = OsString::from("--ld-path=");
    linker.push(tools::find_linker()?);
    let command = duct::cmd!(&clang, "-shared", "-fPIC", linker, source, "-o", &library);
    let done = process::run(&command).map_err(|cause| ToolError::Run(clang, cause))?;
    if !done.status.success() {
        let output = process::text(&done.stderr);
        return Err(LinkError::Clang { output }.into());
    }
    files::read(&library)
}

/// The records in a folder, the oldest first. There is no folder until a tool has run.
pub(crate) fn read(folder: &Path) -> Result<Vec<Invocation>, Error> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(Error::reading(folder))? {
        paths.push(entry.map_err(Error::reading(folder))?.path());
    }
    paths.retain(|path| !files::name(path).starts_with('.'));
    paths.sort_by_cached_key(|path| (files::modified(path), path.clone()));
    let mut found = Vec::new();
    for path in paths {
        found.extend(Invocation::parse(&files::read(&path)?));
    }
    Ok(found)
}

impl Invocation {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let mut words = text.split_terminator('\0');
        let folder = PathBuf::from(words.next()?);
        let name = files::name(Path::new(words.next()?));
        let mut words: Vec<_> = words.map(str::to_owned).collect();
        // Clang may start itself again for the work of a command that is recorded already.
        if words.first()?.starts_with("-cc1") {
            return None;
        }
        let cpp = name.contains("++") || words.iter().any(|word| word == "--driver-mode=g++");
        words.retain(|word| !word.starts_with("--driver-mode="));
        let tool = if name.split('-').any(|part| part == "ar") {
            Tool::Archiver
        } else {
            Tool::Compiler { cpp }
        };
        Some(Self {
            folder,
            tool,
            words,
        })
    }

    /// The command line of a compiler that made code.
    pub fn line(&self) -> Option<CompilerLine> {
        if self.tool == Tool::Archiver {
            return None;
        }
        let line = CompilerLine::of_other_compiler(&self.words, &self.folder).ok()?;
        (line.stage != Stage::Other).then_some(line)
    }

    /// The entry of a compilation database for one `source` of its `line`.
    pub fn record(&self, line: &CompilerLine, source: &Path) -> Record {
        let is_cpp = self.tool == Tool::Compiler { cpp: true };
        Record::new(&self.folder, source, &line.flags, is_cpp)
    }
}
