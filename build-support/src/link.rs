//! Links the units with the runtime and the native libraries.
//!
//! lld is called directly, since going through clang would double the time of a small link.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ucsan_model::Language;
use ucsan_pass::Purpose;
use ucsan_runtime::{EXPLORE_OBJECT, FAST_OBJECT};

use crate::arguments::Arguments;
use crate::cache::{self, Cache, Digest};
use crate::error::{Error, InternalError, LinkError, ToolError};
use crate::glue::Glue;
use crate::libraries::{Exports, SearchPath};
use crate::units::Compiled;
use crate::{image, process};

const FLAGS: &[&str] = &[
    "-m",
    "elf_x86_64",
    "--no-pie",
    "--dynamic-linker",
    "/lib64/ld-linux-x86-64.so.2",
    "--eh-frame-hdr",
    "--allow-multiple-definition",
    "--allow-shlib-undefined",
    "--as-needed",
    // Every run would otherwise bind the same functions again.
    "-z",
    "now",
    "--hash-style=gnu",
    "--threads=1",
    "-O0",
];

/// One link, with every file found.
pub(crate) struct Link<'a> {
    pub purpose: Purpose,
    pub linker: &'a Path,
    pub units: &'a [Compiled],
    pub arguments: &'a Arguments,
    pub native: Native,
    pub folder: &'a Path,
    pub note: &'a str,
}

/// The files that are linked before and after the units.
#[derive(Hash)]
pub(crate) struct Native {
    before: Vec<PathBuf>,
    after: Vec<PathBuf>,
    /// Where the user's shared libraries are found at run time.
    run_path: Vec<PathBuf>,
}

impl Native {
    pub fn find(
        search: &SearchPath,
        mut files: Vec<PathBuf>,
        arguments: &Arguments,
        units: &[Compiled],
    ) -> Result<Self, Error> {
        let mut symbols = units
            .iter()
            .filter(|made| !made.unit.is_model)
            .flat_map(|made| &made.unit.functions)
            .map(|function| &function.symbol);
        // Bitcode comes without its flags, but its names show which library it was compiled for.
        let libcxx = arguments.libcxx || symbols.clone().any(|symbol| symbol.contains("St3__1"));
        let cpp = units.iter().any(|made| made.unit.language == Language::Cpp)
            || symbols.any(|symbol| symbol.starts_with("_Z") || symbol.starts_with("__gxx_"));
        let mut run_path = arguments.library_folders.clone();
        let is_shared = |file: &&PathBuf| file.to_string_lossy().contains(".so");
        let shared = files.iter().filter(is_shared);
        run_path.extend(shared.filter_map(|file| Some(file.parent()?.to_owned())));
        if cpp {
            files.push(search.library(if libcxx { "c++" } else { "stdc++" })?);
        }
        for name in ["m", "gcc_s", "gcc", "c"] {
            files.push(search.library(name)?);
        }
        let mut after = Vec::new();
        for file in files {
            search.expand(file, &mut after)?;
        }
        for name in ["crtend.o", "crtn.o"] {
            after.push(search.system_file(name)?);
        }
        let before = ["crt1.o", "crti.o", "crtbegin.o"].map(|name| search.system_file(name));
        Ok(Self {
            before: before.into_iter().collect::<Result<_, _>>()?,
            after,
            run_path,
        })
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.before.iter().chain(&self.after)
    }
}

impl Link<'_> {
    /// The executable, from the cache if it is there.
    pub fn run(&self, cache: &Cache, scratch: &Path) -> Result<PathBuf, Error> {
        let key = self.key();
        let name = format!("programs/{key:032x}");
        let (path, record) = (cache.path(&name), format!("{name}.digest"));
        let recorded = cache.get::<Digest>(&record, key);
        if recorded.is_some() && recorded == cache::digest_file(&path) {
            tracing::debug!(executable = name, "cache hit");
            cache.touch(&name);
            cache.touch(&record);
            return Ok(path);
        }
        let linked = self.link_in(scratch)?;
        let digest = cache::digest_file(&linked).unwrap_or_default();
        cache.put(&record, key, &digest)?;
        fs::rename(linked, &path).map_err(Error::writing(&path))?;
        cache.prune();
        Ok(path)
    }

    fn key(&self) -> Digest {
        let units: Vec<_> = self.units.iter().map(|made| made.digest).collect();
        let files = self
            .native
            .files()
            .map(PathBuf::as_path)
            .chain([self.linker]);
        let files: Vec<_> = files.map(cache::identity).collect();
        let options = (&self.native, &self.arguments.linker, self.note);
        cache::digest(&(units, files, cache::own_identity(), options))
    }

    fn glue(&self) -> Result<Vec<u8>, Error> {
        let mut exports = Exports::default();
        for file in self.native.files() {
            exports.add_file(file)?;
        }
        let written = if self.purpose == Purpose::Explore {
            let glue = Glue::plan(self.units, self.runtime(), &exports)?;
            let units: Vec<_> = self.units.iter().map(|made| &made.unit).collect();
            let description = image::encode(&units, &glue.native, self.note)?;
            glue.write(image::SECTION, &description)
        } else {
            Glue::plan_fast(self.units, self.runtime(), &exports)?.write(image::SECTION, &[])
        };
        written.map_err(|cause| InternalError::WriteGlue(cause).into())
    }

    fn runtime(&self) -> &'static [u8] {
        match self.purpose {
            Purpose::Explore => EXPLORE_OBJECT,
            _ => FAST_OBJECT,
        }
    }

    fn link_in(&self, scratch: &Path) -> Result<PathBuf, Error> {
        let write = |name: &str, bytes: &[u8]| {
            let path = scratch.join(name);
            fs::write(&path, bytes).map_err(Error::writing(&path))?;
            Ok::<_, Error>(path.into_os_string())
        };
        let output = scratch.join("program");
        let mut words: Vec<OsString> = FLAGS.iter().map(Into::into).collect();
        words.extend(["-o".into(), output.clone().into()]);
        words.extend(self.native.before.iter().map(Into::into));
        words.push(write("runtime.o", self.runtime())?);
        for (index, made) in self.units.iter().enumerate() {
            words.push(write(&format!("{index}.o"), &made.object)?);
        }
        words.push(write("glue.o", &self.glue()?)?);
        words.extend(self.native.after.iter().map(Into::into));
        for folder in &self.native.run_path {
            words.extend(["-rpath".into(), folder.into()]);
        }
        words.extend(self.arguments.linker.iter().map(Into::into));
        // In a file, since a large program has more objects than fit on a command line.
        let mut argument = OsString::from("@");
        argument.push(write("arguments", &response_file(&words))?);
        let folder = if self.folder.is_dir() {
            self.folder
        } else {
            scratch
        };
        let command = duct::cmd!(self.linker, argument).dir(folder);
        let done = process::run(&command.stderr_to_stdout())
            .map_err(|cause| ToolError::Run(self.linker.into(), cause))?;
        if !done.status.success() {
            return Err(Error::Link(LinkError::Linker {
                linker: self.linker.into(),
                status: done.status,
                output: String::from_utf8_lossy(&done.stdout).into_owned(),
            }));
        }
        Ok(output)
    }
}

fn response_file(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_bytes() {
            if byte.is_ascii_whitespace() || b"\\\"'".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}
