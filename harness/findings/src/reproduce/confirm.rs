//! Which stock sanitizer can see a fault, and whether it does.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use ucsan_explorer::{Storage, Witness};
use ucsan_runtime::abi::Code;

use super::Native;
use crate::triage::code_of;
use crate::{Confirmation, Finding};

const RUN_LIMIT: Duration = Duration::from_secs(10);

/// The kind of fault, as far as it matters to sanitizers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sanitizer {
    code: Option<Code>,
    /// The access leaves an array field and stays inside the object.
    within_object: bool,
    /// The object is a variable.
    off_heap: bool,
}

impl Sanitizer {
    pub fn of(witness: &Witness) -> Self {
        let region = witness
            .fault
            .as_ref()
            .and_then(|fault| fault.region.as_ref());
        let code = code_of(witness);
        let within_object =
            code == Some(Code::OutOfBounds) && region.is_some_and(|r| r.field.is_some());
        Self {
            code,
            within_object,
            off_heap: region
                .is_some_and(|r| matches!(r.storage, Storage::Stack | Storage::Global(_))),
        }
    }

    pub fn flags(self) -> &'static [&'static str] {
        match self.code {
            Some(Code::Uninitialised) => &["-fsanitize=memory"],
            _ if self.within_object => &[
                "-fsanitize=address,array-bounds",
                "-fno-sanitize-recover=all",
            ],
            _ => &["-fsanitize=address"],
        }
    }

    /// Why AddressSanitizer alone may show nothing.
    pub fn blindness(self) -> Option<&'static str> {
        match self.code? {
            Code::Uninitialised => {
                Some("AddressSanitizer does not track initialisation; MemorySanitizer does")
            }
            Code::Upcast => Some("no stock sanitizer knows where an input object starts"),
            _ if self.within_object => Some(
                "stock sanitizers see an overflow from one field into the next only where the array itself is indexed",
            ),
            _ => None,
        }
    }

    /// A definition that keeps AddressSanitizer from blaming the reproducer's own allocations.
    pub fn options(self) -> String {
        let mut options = vec![
            "allocator_may_return_null=1",
            "handle_abort=1",
            "handle_sigill=1",
            "handle_sigtrap=1",
            "detect_stack_use_after_return=1",
        ];
        options.extend((self.code != Some(Code::Leak)).then_some("detect_leaks=0"));
        options
            .extend((self.code != Some(Code::InvalidFree)).then_some("alloc_dealloc_mismatch=0"));
        options.push("new_delete_type_mismatch=0");
        let lines: Vec<String> = options
            .chunks(3)
            .map(|line| format!("\"{} \"", line.join(" ")))
            .collect();
        format!(
            "const char *repro_options(void) __asm__(\"__asan_default_options\");\n\
             const char *repro_options(void) {{\n    return {};\n}}",
            lines.join("\n           ")
        )
    }

    /// Whether a sanitizer's name for an error fits this fault.
    fn fits(self, error: &str) -> bool {
        let names: &[&str] = match self.code {
            Some(Code::OutOfBounds) => &[
                "overflow",
                "underflow",
                "SEGV",
                "negative-size",
                "unknown-crash",
                "overlap",
                "out of bounds",
            ],
            Some(Code::UseAfterFree) => &["use-after"],
            Some(Code::Uninitialised) => &["uninitialized"],
            Some(Code::NullDereference) => &["SEGV"],
            Some(Code::DivisionByZero | Code::DivisionOverflow) => &["FPE"],
            Some(Code::DoubleFree) => &["double-free"],
            Some(Code::InvalidFree) => &["bad-free", "mismatch", "SEGV"],
            Some(Code::Abort) => &["ABRT", "ILL", "TRAP"],
            Some(Code::Signal) => &["SEGV", "BUS", "ILL", "FPE", "TRAP", "stack-overflow"],
            _ => &[],
        };
        names.iter().any(|name| error.contains(name))
            && !(self.off_heap && error.starts_with("heap-"))
    }
}

impl Native {
    /// Builds it, and runs it confined unless `unconfined` is set.
    pub(crate) fn confirm(&self, finding: &Finding, unconfined: bool) -> Confirmation {
        let outcome = match self.sanitizer.code {
            Some(Code::Leak) => {
                Err("LeakSanitizer needs ptrace, which confined code may not use".into())
            }
            Some(Code::Upcast) => Err(self.sanitizer.blindness().unwrap_or_default().into()),
            _ => self.run(finding, unconfined),
        };
        Confirmation {
            confirmed: outcome.is_ok(),
            text: match outcome {
                Ok(report) => format!("confirmed by {report}"),
                Err(why) => format!("not confirmed: {why}"),
            },
        }
    }

    fn run(&self, finding: &Finding, unconfined: bool) -> Result<String, String> {
        let failed = |cause: std::io::Error| format!("cannot run the reproducer: {cause}");
        let folder = tempfile::tempdir().map_err(failed)?;
        let [source, program, log] =
            ["repro.c", "repro", "log"].map(|name| folder.path().join(name));
        let clang = self.compile(&source, &program)?;
        let mut command = Command::new(&program);
        command
            .current_dir(folder.path())
            .env_clear()
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        // Confined code can neither start a symboliser nor change its limits.
        for name in ["ASAN_OPTIONS", "MSAN_OPTIONS", "UBSAN_OPTIONS"] {
            command.env(name, "symbolize=0:disable_coredump=0");
        }
        command.stderr(File::create(&log).map_err(failed)?);
        if !unconfined {
            ucsan_explorer::confine(&mut command).map_err(|error| error.to_string())?;
        }
        let (mut child, started) = (command.spawn().map_err(failed)?, Instant::now());
        while child.try_wait().map_err(failed)?.is_none() {
            if started.elapsed() > RUN_LIMIT
                || fs::metadata(&log).is_ok_and(|log| log.len() > 1 << 24)
            {
                child.kill().and_then(|()| child.wait()).map_err(failed)?;
                return Err("the reproducer did not end".into());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let log = fs::read(&log).map_err(failed)?;
        let log = String::from_utf8_lossy(&log);
        if let Some(line) = log
            .lines()
            .find(|line| line.contains("CHECK failed") || line.contains("FATAL"))
        {
            return Err(format!("the sanitizer could not run: {line}"));
        }
        let excuse = self.caveats().next().or(self
            .sanitizer
            .blindness()
            .filter(|_| self.sanitizer.within_object));
        let (tool, error) = error_in(&log).ok_or_else(|| {
            let usual = match self.sanitizer.code {
                Some(Code::OutOfBounds) => {
                    "the sanitizer saw nothing; it misses accesses that land in another object"
                }
                _ => "the sanitizer saw nothing",
            };
            excuse.unwrap_or(usual).to_owned()
        })?;
        // Where `abort` may not raise its signal, it ends with a privileged instruction.
        let aborted =
            self.sanitizer.code == Some(Code::Abort) && log.contains("high value address");
        let error = if aborted { "ABRT" } else { error };
        let file = Path::new(&finding.place.file)
            .file_name()
            .unwrap_or_default();
        let place = format!("{}:{}:", file.display(), finding.place.line);
        let is_there = log.contains(&place)
            || frames(&clang, &program, &log).is_none_or(|frames| frames.contains(&place));
        match (
            self.sanitizer.fits(error),
            is_there || finding.place.line == 0,
        ) {
            (true, true) => Ok(format!("{tool}: {error}")),
            (true, false) => Err(format!("{tool} reports {error} on another line")),
            (false, _) => Err(format!("{tool} reports {error} instead")),
        }
    }

    /// Gives the compiler's path.
    fn compile(&self, source: &Path, program: &Path) -> Result<PathBuf, String> {
        let clang = ucsan_build::find_clang(self.build.compiler.as_deref());
        let clang = clang.map_err(|error| error.to_string())?;
        let failed = |cause| format!("cannot build the reproducer: {cause}");
        fs::write(source, &self.text).map_err(failed)?;
        fs::write(
            source.with_file_name("ucsan.h"),
            ucsan_runtime::HARNESS_HEADER,
        )
        .map_err(failed)?;
        let mut command = Command::new(&clang);
        command.args((self.build.driver() == "clang++").then_some("--driver-mode=g++"));
        command.args(self.build.arguments(self.sanitizer.flags(), source));
        command
            .args(["-w", "-fno-crash-diagnostics", "-idirafter"])
            .args(source.parent());
        let output = command
            .arg("-o")
            .arg(program)
            .stdin(Stdio::null())
            .output()
            .map_err(failed)?;
        if output.status.success() {
            return Ok(clang);
        }
        let text = String::from_utf8_lossy(&output.stderr);
        if text.contains("libclang_rt") && text.contains("No such file") {
            return Err("clang's sanitizer libraries are not installed".into());
        }
        let line = text.lines().find_map(|line| {
            line.find("undefined reference")
                .or_else(|| Some(line.find("error: ")? + 7))
                .map(|at| &line[at..])
        });
        Err(format!(
            "the reproducer does not build: {}",
            line.unwrap_or("clang failed")
        ))
    }
}

/// The sanitizer that reported, and its name for the error.
fn error_in(log: &str) -> Option<(&str, &str)> {
    log.lines()
        .find_map(|line| match line.split_once(": runtime error: ") {
            Some((_, error)) => Some((
                "UndefinedBehaviorSanitizer",
                error.split(" for type").next()?,
            )),
            None => {
                let (tool, rest) = line.strip_prefix("SUMMARY: ")?.split_once(": ")?;
                Some((tool, rest.split(' ').next()?))
            }
        })
}

/// The source positions of the first stack in a report. None without a symboliser.
fn frames(clang: &Path, program: &Path, log: &str) -> Option<String> {
    let is_frame = |line: &&str| line.trim_start().starts_with('#');
    let stack = log
        .lines()
        .skip_while(|line| !is_frame(line))
        .take_while(is_frame);
    let offsets: Vec<&str> = stack
        .filter_map(|line| line.split_once("/repro+")?.1.split(')').next())
        .collect();
    let mut command = Command::new(clang.canonicalize().ok()?.with_file_name("llvm-symbolizer"));
    command
        .arg("--no-debuginfod")
        .arg("--obj")
        .arg(program)
        .args(&offsets)
        .stdin(Stdio::null());
    let output = command
        .output()
        .ok()
        .filter(|output| output.status.success() && !offsets.is_empty())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
