//! Reads the public API of a C or C++ library and the calls of it, with the flags that build it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use ucsan_drivers::c::example::Callers;
use ucsan_drivers::c::{Api, Headers, ReadError, read_callers};

use crate::cache::Cache;
use crate::clang::{Clang, OLD_STYLE};
use crate::error::{Error, ToolError};
use crate::recipe::{Compilation, Recipe};
use crate::{isolate, process};

/// Runs libclang in a child process, since it can crash, and may be loaded only once at a time.
pub struct Parser {
    resources: PathBuf,
    /// The folder of our own headers.
    include: PathBuf,
}

impl Parser {
    /// `out` is the output folder.
    pub fn new(out: &Path, recipe: &Recipe) -> Result<Self, Error> {
        let Clang {
            path: clang,
            include,
            ..
        } = Clang::find(recipe, &Cache::open(out)?)?;
        let printed = process::run(&duct::cmd!(&clang, "-print-resource-dir"))
            .map_err(|cause| ToolError::Run(clang.clone(), cause))?;
        let resources = PathBuf::from(process::text(&printed.stdout).trim());
        Ok(Self { resources, include })
    }

    /// Parses `headers` as the compilation `like` would.
    pub fn api(&self, headers: &Headers, like: &Compilation) -> Result<Api, ReadError> {
        self.run(like, |flags| {
            ucsan_drivers::c::read(headers, flags, like.cpp)
        })
    }

    /// How the file of a compilation calls an API. A test or an example `is_outside` the library.
    pub fn callers(
        &self,
        api: &Api,
        own: &Compilation,
        is_outside: bool,
    ) -> Result<Callers, ReadError> {
        self.run(own, |flags| read_callers(api, &own.file, flags, is_outside))
    }

    fn run<T: Serialize + DeserializeOwned>(
        &self,
        like: &Compilation,
        read: impl FnOnce(&[String]) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let mut flags: Vec<String> = OLD_STYLE.iter().map(|&flag| flag.into()).collect();
        flags.extend(like.flags.iter().cloned());
        flags.push(format!("-resource-dir={}", self.resources.display()));
        flags.push(format!("-idirafter{}", self.include.display()));
        let read = isolate::in_child(|| {
            prefer_library_of(&self.resources);
            // A folder that is gone leaves relative flags without effect, as it does in a build.
            _ = std::env::set_current_dir(&like.folder);
            Ok(read(&flags))
        });
        read.unwrap_or_else(|cause| Err(ReadError::Libclang(cause.to_string())))
    }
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
