//! Why a search or a replay could not be made.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user made a mistake, and the text has the remedy.
    #[error(transparent)]
    Task(#[from] TaskError),
    /// The machine refuses something, and the text has the remedy.
    #[error(transparent)]
    System(#[from] SystemError),
    #[error(transparent)]
    Internal(#[from] InternalError),
}

#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error("the entry has no body in this program; name a function that the sources define")]
    NoBody,
    #[error("there are more than {most} {what}; explore a smaller part of the program")]
    TooMany { most: usize, what: &'static str },
    #[error(
        "`{0}` is listed under `shims`, but the program has no `__shim_{0}`; define it, or take `{0}` off the list"
    )]
    NoShim(String),
    #[error(
        "`custom` sends `{symbol}` to `{model}`, which has no built-in model; name one such as malloc, free, memcpy or strcmp"
    )]
    NoModel { symbol: String, model: String },
    #[error("`custom` gives `{symbol}` a `ucsan_idx` of {index}; no model has that many arguments")]
    NoModelArgument { symbol: String, index: u32 },
    #[error(
        "`--engine fuzz` needs C or C++ sources and an entry that takes only bytes and scalars, with no limit on its scope or its loops and no `--search paths`; use `--engine auto`"
    )]
    CannotFuzz,
    #[error("the dictionary cannot be used: {0}")]
    UnreadableDictionary(#[source] ucsan_model::files::Error),
    #[error("{}:{line}: {why}", path.display())]
    Dictionary {
        path: PathBuf,
        line: usize,
        why: DictionaryError,
    },
    #[error(transparent)]
    Contract(#[from] ContractError),
    #[error(
        "object {index} of the input {why}; use a seed that cargo ucsan wrote, and edit it with `seed solve`"
    )]
    Input { index: usize, why: InputError },
}

#[derive(Debug, thiserror::Error)]
pub enum ContractError {
    #[error("`{name}` has the type `{ty}`; name a pointer")]
    NotPointer { name: String, ty: String },
    #[error(
        "the length `{name}` has the type `{ty}`; name an integer, write `*{name}` if it points to one, or give a number"
    )]
    NotInteger { name: String, ty: String },
    #[error("cannot use `{path}` in a contract: {why}")]
    Path { path: String, why: PathError },
}

/// What is wrong with one line of a dictionary.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DictionaryError {
    #[error(
        r#"this is no entry of a dictionary; write `"word"` or `name="word"`, or start a comment with `#`"#
    )]
    NoEntry,
    #[error(r#"a backslash starts no escape here; write `\\`, `\"`, or a byte such as `\x0a`"#)]
    Escape,
}

/// Why a path such as `s->next_in` leads nowhere.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("`{0}` is no pointer; leave out the `*`")]
    NotPointer(String),
    #[error("the entry has no parameters, or no debug information; compile it with -g")]
    NoParameters,
    #[error("the entry has no parameter `{name}`; it has {}", list(known))]
    NoParameter { name: String, known: Vec<String> },
    #[error("`{ty}` has no field `{name}`; it has {}", list(known))]
    NoField {
        ty: String,
        name: String,
        known: Vec<String>,
    },
}

/// What is wrong with one object of a stored input.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("comes before its parent")]
    BeforeParent,
    #[error("is too large")]
    TooLarge,
    #[error("has its length in no object")]
    NoLength,
    #[error("has an address that no input object can have")]
    Address,
}

#[derive(Debug, thiserror::Error)]
pub enum SystemError {
    #[error(
        "cannot set up memory to share with the program: {0}; free some memory or raise `ulimit -v` and `ulimit -n`"
    )]
    SharedMemory(#[source] io::Error),
    #[error(
        "the kernel refuses seccomp, so explored code could change your files; run on a kernel that has it, or accept that with --no-confine"
    )]
    NoSeccomp,
    #[error("the limit on open files is too low; raise it with `ulimit -n 1024`")]
    Descriptors,
    #[error(
        "{} may not be run, as on a file system that is mounted noexec; choose another folder with --out",
        .0.display()
    )]
    NotExecutable(PathBuf),
    #[error("cannot start {}: {source}", path.display())]
    Start { path: PathBuf, source: io::Error },
    #[error(
        "the instrumented program ended before its first run ({}); check that the libraries it links are installed, and see its output with -vv",
        .0.as_ref().map_or_else(ToString::to_string, ToString::to_string)
    )]
    EndedEarly(io::Result<ExitStatus>),
    /// The fork server gave up, and these are its own words.
    #[error("{0}")]
    Server(String),
    #[error("cannot start a worker: {0}; ask for fewer with -j")]
    Worker(#[source] io::Error),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

#[derive(Debug, thiserror::Error)]
pub enum InternalError {
    #[error("cannot build the seccomp filter: {0}")]
    Filter(#[from] seccompiler::BackendError),
    #[error("LibAFL failed: {0}")]
    Fuzzer(libafl::Error),
    #[error("a worker of the search panicked")]
    Panic,
}

impl From<libafl::Error> for Error {
    fn from(error: libafl::Error) -> Self {
        InternalError::Fuzzer(error).into()
    }
}

fn list(names: &[String]) -> String {
    if names.is_empty() {
        "none".into()
    } else {
        format!("`{}`", names.join("`, `"))
    }
}
