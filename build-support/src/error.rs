//! Why a build failed. Each message is complete: it names the cause and, if there is one, the remedy.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use ucsan_drivers::rust::RustdocError;
use ucsan_pass::LLVM_VERSION;

/// The remedy for a Rust toolchain that does not fit. The oldest release that builds this tool
/// must have an LLVM that the tool can read.
const RUSTUP: &str = concat!(
    "run `rustup toolchain install ",
    env!("CARGO_PKG_RUST_VERSION"),
    "`, which is then used"
);
/// The same, where the toolchain looked fit, so that no other is chosen for it.
const OTHER_RUST: &str = concat!("try `cargo +", env!("CARGO_PKG_RUST_VERSION"), " ucsan`");
/// The remedy for a missing package starts so.
const APT: &str = "on Debian or Ubuntu, run `sudo apt-get install";
const WRITE_DATABASE: &str =
    "write one with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, or use `--build make`";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error(transparent)]
    Input(#[from] InputError),
    /// The compiler or the pass refused the user's code.
    #[error("{} does not compile\n{output}", file.display())]
    Compile { file: PathBuf, output: String },
    #[error("the program does not link\n{0}")]
    Link(#[from] LinkError),
    #[error("cannot write {}: {cause}; choose another folder with --out", path.display())]
    Output {
        path: PathBuf,
        #[source]
        cause: io::Error,
    },
    #[error("interrupted")]
    Cancelled,
    #[error(transparent)]
    Internal(#[from] InternalError),
}

/// A tool or a system library is absent or unfit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    #[error("cannot find the compiler {0}; name another, or {APT} clang-{LLVM_VERSION}`")]
    NoCompiler(String),
    #[error("cannot find clang; {APT} clang-{LLVM_VERSION}`")]
    NoClang,
    #[error(
        "{0} is clang {1}, and only bitcode up to LLVM {LLVM_VERSION} can be read; {APT} clang-{LLVM_VERSION}`"
    )]
    NewClang(PathBuf, u32),
    #[error("{0} is not a working clang; {APT} clang-{LLVM_VERSION}`")]
    BrokenClang(PathBuf),
    #[error("cannot find the linker ld.lld; {APT} lld-{LLVM_VERSION}`")]
    NoLinker,
    #[error("cannot find {0}; name its folder in LIBRARY_PATH or, {APT} build-essential`")]
    NoSystemFile(String),
    #[error("cannot find the library -l{0}; {remedy}", remedy = library_remedy(.0))]
    NoLibrary(String),
    #[error("cannot run {0}: {1}")]
    Run(PathBuf, #[source] io::Error),
    #[error("cannot run cargo: {0}; put it on your PATH")]
    RunCargo(#[source] io::Error),
    #[error("cannot run {0}: {1}; install Rust with rustup")]
    RunRust(PathBuf, #[source] io::Error),
    #[error("rustc does not run\n{output}")]
    BrokenRustc { output: String },
    #[error(
        "rustc was ended while it compiled the driver for {0}; if memory ran out, narrow the scan with --filter"
    )]
    RustcEnded(String),
    #[error(
        "rustc {release} writes bitcode for LLVM {llvm}, and only that up to LLVM {LLVM_VERSION} can be read; {RUSTUP}"
    )]
    NewRustc { release: String, llvm: u32 },
    #[error("rustc {release} is older than 1.{minor}; {RUSTUP}")]
    OldRustc { release: String, minor: u32 },
    #[error("rustc {release} is not built on LLVM; {RUSTUP}")]
    RustcWithoutLlvm { release: String },
    #[error("the standard library in {0} carries no bitcode; {OTHER_RUST}")]
    NoLibraryBitcode(PathBuf),
    #[error("cannot read rustdoc's output: {0}; {OTHER_RUST}")]
    Rustdoc(#[source] RustdocError),
    #[error("cannot read cargo's metadata: {0}")]
    Metadata(#[source] cargo_metadata::Error),
    #[error("cannot keep the recorder in memory: {0}; free some memory or raise `ulimit -n`")]
    Recorder(#[source] io::Error),
    #[error("cannot make a folder in {0}: {1}; set TMPDIR")]
    TemporaryFolder(PathBuf, #[source] io::Error),
    #[error("cannot start a thread: {0}; lower -j")]
    Thread(#[source] rayon::ThreadPoolBuildError),
    #[error("cannot start a process: {0}; lower -j")]
    Process(#[source] io::Error),
}

/// A file, a flag or a package that the user named cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    #[error(transparent)]
    File(#[from] ucsan_model::files::Error),
    #[error("cannot write {0}: {1}")]
    WriteObject(PathBuf, #[source] io::Error),
    #[error("the path {0:?} is not UTF-8; rename it")]
    PathNotUtf8(PathBuf),
    #[error("{0} is not a file; name the source files themselves")]
    NotAFile(PathBuf),
    #[error("cannot tell what {0} is; give .c, .cc, .cpp, .rs, .bc or .ll files")]
    UnknownKind(PathBuf),
    #[error("there is nothing to instrument; give source or bitcode files")]
    NoSources,
    #[error("the archive {0} is damaged: {1}")]
    Archive(PathBuf, #[source] object::Error),
    #[error("{0} is not an x86-64 library: {1}")]
    Library(PathBuf, #[source] object::Error),
    #[error("{0} is an executable; give it alone")]
    ExecutableAmongSources(PathBuf),
    #[error("{0} {1}; build it from its sources with `cargo ucsan build` or ko-clang")]
    Executable(PathBuf, #[source] ExecutableError),
    #[error("{0} is no compilation database: {1}; {WRITE_DATABASE}")]
    Database(PathBuf, #[source] serde_json::Error),
    #[error(
        "{database} is no compilation database: the command for {file} {cause}; {WRITE_DATABASE}"
    )]
    DatabaseCommand {
        database: PathBuf,
        file: PathBuf,
        #[source]
        cause: CommandError,
    },
    #[error(
        "`{0}` compiled no C or C++ with gcc or clang; if the project is built already, clean it first"
    )]
    NothingCompiled(String),
    #[error("{0} needs a value after it")]
    MissingValue(String),
    #[error("-c with -o takes one source file")]
    OneOutput,
    #[error("{path} is beyond the limit of {limit} response files; does it name itself?")]
    ResponseFiles { path: PathBuf, limit: usize },
    #[error("{0}: a quote is not closed")]
    OpenQuote(PathBuf),
    #[error("the checkers cannot replace a static C library's allocator; link without -static")]
    StaticLink,
    #[error(
        "there is no Cargo.toml in {0} or above it; change to a cargo project, or give source files, --build or --compile-commands"
    )]
    NoManifest(PathBuf),
    #[error("cargo cannot read the project\n{output}")]
    Project { output: String },
    #[error(
        "the project uses no package `{name}`; `cargo tree` lists those that it does, and `cargo add {spec}` adds it"
    )]
    NoPackage { name: String, spec: String },
    #[error("`{spec}` is not one package; choose from {}", choices.join(", "))]
    AmbiguousPackage { spec: String, choices: Vec<String> },
    #[error("cannot record how {0} builds: {1}")]
    RecordPackage(String, #[source] serde_json::Error),
    /// The cause is absent unless the file fails to parse as JSON.
    #[error("{0} is damaged; explore the package again")]
    CrateDescription(PathBuf, #[source] Option<serde_json::Error>),
}

/// Why an executable cannot be explored.
#[derive(Debug, thiserror::Error)]
pub enum ExecutableError {
    #[error("is not instrumented")]
    NotInstrumented,
    #[error("is from another release")]
    OtherRelease,
    #[error("is damaged")]
    Elf(#[from] object::Error),
    #[error("is damaged")]
    Digest,
    #[error("is damaged")]
    Description(#[from] postcard::Error),
}

/// What is wrong with one command of a compilation database.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("has a quote that is not closed")]
    OpenQuote,
    #[error("is empty")]
    Empty,
    #[error("names no source file; are its words separated by plain spaces?")]
    NoSource,
    #[error("lacks a field, or has one of another type: {0}")]
    Fields(#[source] serde_json::Error),
    #[error("needs the response file {0}, which is missing until the project is built")]
    NoResponseFile(PathBuf),
    #[error("is wrong: {0}")]
    Words(#[from] Box<Error>),
}

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("{output}")]
    Clang { output: String },
    #[error("{output}{linker} ended with {status}")]
    Linker {
        linker: PathBuf,
        status: ExitStatus,
        output: String,
    },
}

/// A fault of ours.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InternalError {
    #[error("cannot instrument {0}: {1}")]
    Instrument(PathBuf, #[source] PassError),
    #[error("cannot link {0}: {1}")]
    LinkCrate(String, #[source] PassError),
    #[error("the library model {0}")]
    Model(#[source] Box<Error>),
    #[error("the driver for {name} does not compile\n{output}")]
    Driver { name: String, output: String },
    #[error("cannot encode {0}: {1}")]
    Encode(String, #[source] postcard::Error),
    #[error("cannot read an object of ours: {0}")]
    ReadObject(#[source] object::Error),
    #[error("cannot write the glue object: {0}")]
    WriteGlue(#[source] object::write::Error),
}

/// Why the pass, which runs in a child process, gave no result. Its own errors arrive as text.
#[derive(Debug, thiserror::Error)]
pub enum PassError {
    #[error(transparent)]
    Process(#[from] io::Error),
    #[error("the pass ended with {status}\n{output}")]
    Died { status: ExitStatus, output: String },
    #[error(transparent)]
    Garbled(#[from] postcard::Error),
    /// The user's code is at fault.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| {
            let path = path.to_owned();
            Self::Input(ucsan_model::files::Error::Io { path, cause }.into())
        }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Output {
            path: path.to_owned(),
            cause,
        }
    }
}

fn library_remedy(name: &str) -> String {
    match name {
        "c" | "m" | "gcc" | "gcc_s" | "stdc++" => format!("{APT} build-essential`"),
        "c++" | "c++abi" => {
            format!("{APT} libc++-{LLVM_VERSION}-dev libc++abi-{LLVM_VERSION}-dev`")
        }
        _ => "install it, or name its folder with -L".to_owned(),
    }
}
