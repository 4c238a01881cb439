//! The user's Rust toolchain.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use ucsan_pass::LLVM_VERSION;

use crate::error::{Error, InputError, ToolError};
use crate::{files, process};

/// The first release that can compile the driver.
const OLDEST_MINOR: u32 = 85;
/// The crates of the standard library, each before those that it depends on. rustc borrows
/// instances of generic code from any of them.
const LIBRARIES: &str = "proc_macro std panic_unwind addr2line gimli object memchr miniz_oxide adler2 adler \
    rustc_demangle hashbrown std_detect unwind libc alloc core";

pub(crate) struct Toolchain {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    libraries: PathBuf,
}

/// What a tool printed: its output if it succeeded, and otherwise its errors.
pub(super) fn run(
    command: &duct::Expression,
    tool: &Path,
) -> Result<Result<String, String>, Error> {
    let done = process::run(command).map_err(|cause| ToolError::RunRust(tool.into(), cause))?;
    if done.status.success() {
        Ok(Ok(process::text(&done.stdout)))
    } else {
        Ok(Err(process::text(&done.stderr)))
    }
}

/// rustup chooses the toolchain by the `folder` that rustc runs in.
fn ask(rustc: &Path, folder: &Path, args: &[&str]) -> Result<String, Error> {
    let command = duct::cmd(rustc.as_os_str(), args).dir(folder);
    run(&command, rustc)?.map_err(|output| ToolError::BrokenRustc { output }.into())
}

/// How a compiler describes itself, if it fits.
pub(crate) fn version(rustc: &Path, folder: &Path) -> Result<String, Error> {
    let version = ask(rustc, folder, &["-vV"])?;
    check(&version)?;
    Ok(version)
}

/// The compiler that the user would get.
pub(super) fn default_rustc() -> PathBuf {
    env::var_os("RUSTC").map_or_else(|| "rustc".into(), PathBuf::from)
}

/// The compiler to use in `folder`: the user's own, or a [`Substitute`].
pub(crate) fn usable_rustc(folder: &Path) -> Result<PathBuf, Error> {
    let own = default_rustc();
    match version(&own, folder) {
        Ok(_) => Ok(own),
        Err(error) => Substitute::find(folder).map(|own| own.rustc).ok_or(error),
    }
}

/// An installed toolchain that stands in for one that does not fit.
pub(crate) struct Substitute {
    /// As rustup calls it.
    pub name: String,
    pub rustc: PathBuf,
    /// The release that it stands in for.
    unfit: String,
}

impl Substitute {
    /// The newest that fits, if the compiler in `folder` does not. Nightly stands in for nightly.
    pub fn find(folder: &Path) -> Option<Self> {
        let own = ask(&default_rustc(), folder, &["-vV"]).ok()?;
        if check(&own).is_ok() {
            return None;
        }
        let rustup = |args: &[&str]| ask("rustup".as_ref(), folder, args).ok();
        let is_nightly = |version: &str| release(version).contains("nightly");
        let installed = rustup(&["toolchain", "list"])?;
        let fitting = installed.lines().filter_map(|line| {
            let name = line.split_whitespace().next()?.to_owned();
            let rustc = PathBuf::from(rustup(&["which", "--toolchain", &name, "rustc"])?);
            let version = version(&rustc, folder).ok()?;
            let is_alike = is_nightly(&version) == is_nightly(&own);
            let rank = (is_alike, number(release(&version), 1));
            let unfit = release(&own).to_owned();
            Some((rank, Self { name, rustc, unfit }))
        });
        fitting.max_by_key(|(rank, _)| *rank).map(|(_, best)| best)
    }
}

impl fmt::Display for Substitute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, unfit, .. } = self;
        write!(
            f,
            "the code of rustc {unfit} cannot be searched, so the toolchain {name} is used"
        )
    }
}

impl Toolchain {
    pub fn find(rustc: &Path, folder: &Path) -> Result<Self, Error> {
        let folders = ask(rustc, folder, &["--print=sysroot", "--print=target-libdir"])?;
        let (sysroot, libraries) = folders.split_once('\n').unwrap_or_default();
        let tool =
            |name| Some(Path::new(sysroot).join("bin").join(name)).filter(|path| path.is_file());
        Ok(Self {
            rustc: tool("rustc").unwrap_or_else(|| rustc.into()),
            rustdoc: tool("rustdoc").unwrap_or_else(|| "rustdoc".into()),
            libraries: libraries.into(),
        })
    }

    /// The bitcode that the standard library's objects carry.
    pub fn system_bitcode(&self) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
        let entries = fs::read_dir(&self.libraries).map_err(Error::reading(&self.libraries))?;
        let files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        let mut modules = Vec::new();
        for library in LIBRARIES.split_whitespace() {
            let is_its = |path: &&PathBuf| {
                let name = files::name(path);
                name.starts_with(&format!("lib{library}-")) && name.ends_with(".rlib")
            };
            for path in files.iter().filter(is_its) {
                let found = embedded(&files::read(path)?)
                    .map_err(|cause| InputError::Archive(path.clone(), cause))?;
                modules.extend(found.into_iter().map(|bitcode| (library, bitcode)));
            }
        }
        if modules.is_empty() {
            return Err(ToolError::NoLibraryBitcode(self.libraries.clone()).into());
        }
        Ok(modules)
    }
}

fn embedded(rlib: &[u8]) -> object::Result<Vec<Vec<u8>>> {
    let mut modules = Vec::new();
    for member in ArchiveFile::parse(rlib)?.members() {
        // Not every member is an object.
        if let Ok(object) = object::File::parse(member?.data(rlib)?)
            && let Some(section) = object.section_by_name(".llvmbc")
        {
            modules.push(section.data()?.to_vec());
        }
    }
    Ok(modules)
}

fn field<'a>(version: &'a str, name: &str) -> Option<&'a str> {
    version.lines().find_map(|line| line.strip_prefix(name))
}

fn release(version: &str) -> &str {
    field(version, "release: ").unwrap_or_default()
}

/// One part of a dotted version.
fn number(text: &str, at: usize) -> Option<u32> {
    text.split('.').nth(at)?.parse().ok()
}

fn check(version: &str) -> Result<(), ToolError> {
    let release = release(version).to_owned();
    match field(version, "LLVM version: ").and_then(|text| number(text, 0)) {
        None => Err(ToolError::RustcWithoutLlvm { release }),
        Some(llvm) if llvm > LLVM_VERSION => Err(ToolError::NewRustc { release, llvm }),
        _ if number(&release, 1) < Some(OLDEST_MINOR) => Err(ToolError::OldRustc {
            release,
            minor: OLDEST_MINOR,
        }),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unfit_toolchain_is_told_of_one_that_fits() {
        let version = |release, llvm| format!("release: {release}\nLLVM version: {llvm}.1.0");
        assert!(check(&version("1.95.0", LLVM_VERSION)).is_ok());
        for unfit in [version("1.99.0", LLVM_VERSION + 1), version("1.70.0", 16)] {
            let message = check(&unfit).unwrap_err().to_string();
            assert!(
                message.contains("`rustup toolchain install 1.95`"),
                "{message}"
            );
        }
    }
}
