//! The user's Rust toolchain.

use std::fs;
use std::path::{Path, PathBuf};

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

fn check(version: &str) -> Result<(), ToolError> {
    let field = |name| version.lines().find_map(|line| line.strip_prefix(name));
    let number = |text: &str, at| text.split('.').nth(at).and_then(|n| n.parse::<u32>().ok());
    let release = field("release: ").unwrap_or_default().to_owned();
    match field("LLVM version: ").and_then(|text| number(text, 0)) {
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
            assert!(message.ends_with("`cargo +1.95.0 ucsan`"), "{message}");
        }
    }
}
