//! The user's Rust toolchain.

use std::fs;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use ucsan_pass::LLVM_VERSION;

use super::Crate;
use crate::Error;

/// A release whose LLVM is [`LLVM_VERSION`].
const FITTING: &str = "1.95.0";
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
    let command = command.stdin_null().stdout_capture().stderr_capture();
    let done = command.unchecked().run().map_err(|cause| {
        let tool = tool.display();
        Error::Tool(format!(
            "cannot run {tool}: {cause}; install Rust with rustup"
        ))
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    Ok(match done.status.success() {
        true => Ok(text(&done.stdout)),
        false => Err(text(&done.stderr)),
    })
}

fn ask(subject: &Crate, args: &[&str]) -> Result<String, Error> {
    let command = duct::cmd(subject.rustc.as_os_str(), args).dir(&subject.folder);
    run(&command, &subject.rustc)?
        .map_err(|output| Error::Tool(format!("rustc does not run\n{output}")))
}

/// How the crate's compiler describes itself, if it fits.
pub(crate) fn version(subject: &Crate) -> Result<String, Error> {
    let version = ask(subject, &["-vV"])?;
    check(&version).map(|()| version)
}

impl Toolchain {
    /// The one that the crate's folder selects.
    pub fn find(subject: &Crate) -> Result<Self, Error> {
        let folders = ask(subject, &["--print=sysroot", "--print=target-libdir"])?;
        let (sysroot, libraries) = folders.split_once('\n').unwrap_or_default();
        let tool =
            |name| Some(Path::new(sysroot).join("bin").join(name)).filter(|path| path.is_file());
        Ok(Self {
            rustc: tool("rustc").unwrap_or_else(|| subject.rustc.clone()),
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
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                name.starts_with(&format!("lib{library}-")) && name.ends_with(".rlib")
            };
            for path in files.iter().filter(is_its) {
                let found = embedded(&fs::read(path).map_err(Error::reading(path))?);
                modules.extend(found.into_iter().map(|bitcode| (library, bitcode)));
            }
        }
        if modules.is_empty() {
            return Err(Error::Tool(format!(
                "the standard library in {} carries no bitcode; {}",
                self.libraries.display(),
                remedy()
            )));
        }
        Ok(modules)
    }
}

fn embedded(rlib: &[u8]) -> Vec<Vec<u8>> {
    let members = ArchiveFile::parse(rlib)
        .into_iter()
        .flat_map(|own| own.members());
    let bitcode = |object: &[u8]| {
        let file = object::File::parse(object).ok()?;
        Some(file.section_by_name(".llvmbc")?.data().ok()?.to_vec())
    };
    (members.flatten())
        .filter_map(|member| bitcode(member.data(rlib).ok()?))
        .collect()
}

fn remedy() -> String {
    format!("run `rustup toolchain install {FITTING}`, and then `cargo +{FITTING} ucsan`")
}

fn check(version: &str) -> Result<(), Error> {
    let field = |name| {
        version
            .lines()
            .find_map(|line| line.strip_prefix(name))
            .unwrap_or_default()
    };
    let number = |text: &str, at| text.split('.').nth(at).and_then(|n| n.parse::<u32>().ok());
    let (release, llvm) = (field("release: "), number(field("LLVM version: "), 0));
    let problem = match llvm {
        Some(llvm) if llvm > LLVM_VERSION => {
            format!(
                "writes bitcode for LLVM {llvm}, and only that up to LLVM {LLVM_VERSION} can be read"
            )
        }
        None => "is not built on LLVM".to_owned(),
        _ if number(release, 1) < Some(OLDEST_MINOR) => format!("is older than 1.{OLDEST_MINOR}"),
        _ => return Ok(()),
    };
    Err(Error::Tool(format!(
        "rustc {release} {problem}; {}",
        remedy()
    )))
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
