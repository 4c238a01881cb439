//! Builds a reproducer with a stock sanitizer, runs it, and reads whether that saw the fault.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit, setrlimit};
use ucsan_model::{AssumptionKind, Confidence, Confirmation, Finding, Place, files};
use ucsan_runtime::abi::Code;

use super::native::Native;
use super::parts::Run;
use super::sanitizer::Sanitizer;
use crate::error::Error;
use crate::scale::Grading;

const RUN_LIMIT: Duration = Duration::from_secs(10);
/// In bytes. A reproducer that prints more is taken to loop.
const LOG_LIMIT: u64 = 1 << 24;
/// Confined code can neither start a symboliser nor change its limits.
pub(super) const OPTIONS: &str = "symbolize=0:disable_coredump=0";
/// Linux's default, in bytes.
const STACK_LIMIT: u64 = 8 << 20;

/// A sanitizer's name, and its name for an error.
#[derive(Debug)]
pub(crate) struct Reported {
    pub(super) tool: String,
    pub(super) error: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unconfirmed {
    #[error("LeakSanitizer needs ptrace, which confined code may not use")]
    Leak,
    #[error(transparent)]
    NotWritten(#[from] Error),
    #[error("cannot build the reproducer: {0}")]
    CannotBuild(#[source] io::Error),
    #[error("clang's sanitizer libraries are not installed")]
    NoLibraries,
    #[error("the reproducer does not build: {first_error}")]
    DoesNotBuild { first_error: String },
    #[error("cannot run the reproducer: {0}")]
    CannotRun(#[from] io::Error),
    #[error("the reproducer did not end")]
    Endless,
    #[error("the sanitizer could not run: {line}")]
    SanitizerFailed { line: String },
    /// It has a known reason to see nothing.
    #[error("{0}")]
    Blind(String),
    #[error("the sanitizer saw nothing; it misses accesses that land in another object")]
    NoOverflowSeen,
    #[error("the sanitizer saw nothing")]
    NothingSeen,
    #[error("{} reports {} on another line", .0.tool, .0.error)]
    Elsewhere(Reported),
    #[error("{} reports {} instead", .0.tool, .0.error)]
    OtherError(Reported),
}

/// The reproducer runs confined, unless the task says otherwise.
pub(crate) fn confirm(run: Run<'_>, finding: &mut Finding) {
    let outcome = attempt(run, finding);
    record(finding, outcome);
}

pub(super) fn record(finding: &mut Finding, outcome: Result<Reported, Unconfirmed>) {
    // Where a sanitizer cannot see a kind of fault, or did not run, our own checker stands in.
    if matches!(outcome, Err(Unconfirmed::NothingSeen)) && finding.confidence == Confidence::High {
        let text = "the fault is real, although a stock sanitizer does not see it";
        finding.assume(AssumptionKind::GuessedContract, text);
    }
    finding.confirmation = Some(confirmation(outcome));
}

pub(crate) fn confirmation(outcome: Result<Reported, Unconfirmed>) -> Confirmation {
    Confirmation {
        confirmed: outcome.is_ok(),
        failed: matches!(
            outcome,
            Err(Unconfirmed::NoLibraries | Unconfirmed::SanitizerFailed { .. })
        ),
        text: match outcome {
            Ok(Reported { tool, error }) => format!("confirmed by {tool}: {error}"),
            Err(why) => format!("not confirmed: {why}"),
        },
    }
}

fn attempt(run: Run<'_>, finding: &Finding) -> Result<Reported, Unconfirmed> {
    let native = Native::new(run, Some(finding), Path::new("repro.c"))?;
    let sanitizer = native.sanitizer;
    match sanitizer.code {
        Some(Code::Leak) => return Err(Unconfirmed::Leak),
        Some(Code::Upcast) => return Err(silence(&native)),
        _ => {}
    }
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("repro");
    let clang = compile(&native, &program)?;
    let unconfined = run.task.switches.unconfined;
    observe(&clang, &program, sanitizer, &finding.place, unconfined).map_err(|why| match why {
        Unconfirmed::NothingSeen => silence(&native),
        why => why,
    })
}

/// Runs a program named `repro`, and gives what its sanitizer reports, if that is this fault at this place.
pub(crate) fn observe(
    clang: &Path,
    program: &Path,
    sanitizer: Sanitizer,
    place: &Place,
    unconfined: bool,
) -> Result<Reported, Unconfirmed> {
    let log = execute(program, unconfined, OPTIONS)?;
    let is_failure = |line: &&str| line.contains("CHECK failed") || line.contains("FATAL");
    if let Some(line) = log.lines().find(is_failure) {
        return Err(Unconfirmed::SanitizerFailed { line: line.into() });
    }
    let Some((tool, mut error)) = error_in(&log) else {
        // Silence is evidence only from a sanitizer that has started, which it says when asked.
        let chatter = execute(program, unconfined, &format!("{OPTIONS}:verbosity=1"))?;
        if chatter.to_lowercase().contains("sanitizer init done") {
            return Err(Unconfirmed::NothingSeen);
        }
        let line = log.lines().find(|line| !line.trim().is_empty());
        let line = line.unwrap_or("it ended without a word").into();
        return Err(Unconfirmed::SanitizerFailed { line });
    };
    // Where `abort` may not raise its signal, it ends with a privileged instruction.
    if (sanitizer.code == Some(Code::Abort) || sanitizer.is_asserted)
        && log.contains("high value address")
    {
        error = "ABRT";
    }
    let reported = Reported {
        tool: tool.into(),
        error: error.into(),
    };
    if !sanitizer.fits(error) {
        return Err(Unconfirmed::OtherError(reported));
    }
    let file = Path::new(&place.file).file_name().unwrap_or_default();
    // Any line of a recursion may be the one that runs out of stack.
    let is_anywhere =
        place.line == 0 || sanitizer.is_null_call || sanitizer.code == Some(Code::StackExhaustion);
    let place = format!("{}:{}:", file.display(), place.line);
    let is_there = is_anywhere
        || log.contains(&place)
        || frames(clang, program, &log).is_none_or(|frames| frames.contains(&place));
    if is_there {
        Ok(reported)
    } else {
        Err(Unconfirmed::Elsewhere(reported))
    }
}

/// The likeliest reason why the sanitizer reports nothing.
fn silence(native: &Native) -> Unconfirmed {
    let sanitizer = native.sanitizer;
    let reason = match sanitizer.code {
        Some(Code::Upcast) => sanitizer.blindness(),
        _ if sanitizer.within_object => native.caveats().next().or(sanitizer.blindness()),
        _ => native.caveats().next(),
    };
    match reason {
        Some(reason) => Unconfirmed::Blind(reason.into()),
        None if sanitizer.code == Some(Code::OutOfBounds) => Unconfirmed::NoOverflowSeen,
        None => Unconfirmed::NothingSeen,
    }
}

/// Sets the limits that a sanitizer needs for its shadow memory, as it would itself if it were not
/// confined. A larger stack moves the libraries into the shadow's place.
fn make_room() -> io::Result<()> {
    let mut stack = getrlimit(Resource::Stack);
    stack.current = Some(stack.current.unwrap_or(u64::MAX).min(STACK_LIMIT));
    let mut space = getrlimit(Resource::As);
    space.current = space.maximum;
    setrlimit(Resource::Stack, stack)?;
    Ok(setrlimit(Resource::As, space)?)
}

/// Gives what the program wrote to its standard error. `options` are the sanitizer's.
pub(super) fn execute(
    program: &Path,
    unconfined: bool,
    options: &str,
) -> Result<String, Unconfirmed> {
    let log = program.with_file_name("log");
    let options = ["ASAN_OPTIONS", "MSAN_OPTIONS", "UBSAN_OPTIONS"].map(|name| (name, options));
    let command = duct::cmd!(program)
        .dir(program.with_file_name(""))
        .full_env(options)
        .stdin_null()
        .stdout_null()
        .stderr_file(File::create(&log)?)
        .unchecked()
        .before_spawn(move |command| {
            // SAFETY: `make_room` only makes system calls.
            unsafe { command.pre_exec(make_room) };
            if unconfined {
                return Ok(());
            }
            ucsan_explorer::confine(command).map_err(io::Error::other)
        });
    let child = command
        .start()
        .map_err(|cause| Unconfirmed::SanitizerFailed {
            line: format!("cannot start {}: {cause}; set TMPDIR", program.display()),
        })?;
    let started = Instant::now();
    while child.wait_timeout(Duration::from_millis(20))?.is_none() {
        if started.elapsed() > RUN_LIMIT || fs::metadata(&log)?.len() > LOG_LIMIT {
            child.kill()?;
            child.wait()?;
            return Err(Unconfirmed::Endless);
        }
    }
    Ok(String::from_utf8_lossy(&fs::read(&log)?).into_owned())
}

/// Builds `program` in its own folder, and gives the compiler's path.
fn compile(native: &Native, program: &Path) -> Result<PathBuf, Unconfirmed> {
    let clang = ucsan_build::find_clang(native.build.compiler.as_deref()).map_err(Error::from)?;
    let source = program.with_file_name("repro.c");
    let mode = (native.build.driver() == "clang++").then(|| "--driver-mode=g++".into());
    let output = ["-o".into(), program.display().to_string()];
    let own = native.build.arguments(native.sanitizer.flags(), &source);
    let arguments: Vec<String> = mode.into_iter().chain(own).chain(output).collect();
    fs::write(&source, &native.text).map_err(Unconfirmed::CannotBuild)?;
    run_clang(
        &clang,
        &arguments,
        Path::new("."),
        &program.with_file_name(""),
    )?;
    Ok(clang)
}

/// Runs clang in `folder`. It finds `ucsan.h` in `scratch`.
pub(crate) fn run_clang(
    clang: &Path,
    arguments: &[String],
    folder: &Path,
    scratch: &Path,
) -> Result<(), Unconfirmed> {
    let mut command = Command::new(clang);
    command
        .args(arguments)
        .args([
            "-w",
            "-Qunused-arguments",
            "-fno-crash-diagnostics",
            "-idirafter",
        ])
        .arg(scratch)
        .current_dir(folder)
        .stdin(Stdio::null());
    let header = scratch.join("ucsan.h");
    let output = files::write_atomic(&header, ucsan_runtime::HARNESS_HEADER.as_bytes())
        .and_then(|()| command.output())
        .map_err(Unconfirmed::CannotBuild)?;
    if output.status.success() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&output.stderr);
    if text.contains("libclang_rt") && text.contains("No such file") {
        return Err(Unconfirmed::NoLibraries);
    }
    let first_error = text.lines().find_map(|line| {
        let from_linker = line.find("undefined reference").map(|at| &line[at..]);
        from_linker.or_else(|| Some(line.split_once("error: ")?.1))
    });
    let first_error = first_error.unwrap_or("clang failed").into();
    Err(Unconfirmed::DoesNotBuild { first_error })
}

/// The sanitizer that reported, and its name for the error.
pub(super) fn error_in(log: &str) -> Option<(&str, &str)> {
    log.lines().find_map(|line| {
        if let Some((_, error)) = line.split_once(": runtime error: ") {
            let error = error.split(" for type").next()?;
            return Some(("UndefinedBehaviorSanitizer", error));
        }
        let (tool, rest) = line.strip_prefix("SUMMARY: ")?.split_once(": ")?;
        Some((tool, rest.split(' ').next()?))
    })
}

/// The source positions of the first stack in a report. None without a symboliser.
fn frames(clang: &Path, program: &Path, log: &str) -> Option<String> {
    let is_frame = |line: &&str| line.trim_start().starts_with('#');
    let stack = log.lines().skip_while(|line| !is_frame(line));
    let offsets: Vec<&str> = stack
        .take_while(is_frame)
        .filter_map(|line| line.split_once("/repro+")?.1.split(')').next())
        .collect();
    let output = Command::new(clang.canonicalize().ok()?.with_file_name("llvm-symbolizer"))
        .args(["--no-debuginfod", "--obj"])
        .arg(program)
        .args(&offsets)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let is_usable = output.status.success() && !offsets.is_empty();
    is_usable.then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
