//! Writes the reproducers of findings in Rust, and runs them under AddressSanitizer.

use std::path::Path;

use ucsan_build::SanitizedCrate;
use ucsan_drivers::rust::{Call, Test, is_after_call};
use ucsan_explorer::Witness;
use ucsan_model::{AssumptionKind, Confidence, Finding, Program};
use ucsan_runtime::abi::Code;
use ucsan_seeds::Seed;

use super::confirm::{OPTIONS, Reported, Unconfirmed, error_in, execute, record};
use super::parts::Run;
use super::reproducer::Reproducer;
use crate::describe::rust::is_stray_pointer;
use crate::error::Error;
use crate::fault::code_of;
use crate::scale::Grading;

/// Each confirmation takes a compilation, so later findings get none, and are not high.
const LIMIT: usize = 32;

/// Confined code may not do all that Rust's own `main` does first. A reproducer leaks on purpose,
/// and may ask for more memory than there is.
const MAIN: &str = r#"#![no_main]
#[no_mangle]
extern "C" fn main() -> i32 {
    std::panic::catch_unwind(reproduce).is_err().into()
}
#[no_mangle]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"detect_leaks=0 allocator_may_return_null=1 detect_stack_use_after_return=1".as_ptr()
}
"#;

/// How the messages begin with which the standard library and the compiler's checks end a program.
const CHECKS: [&str; 4] = [
    "unsafe precondition(s) violated",
    "misaligned pointer dereference",
    "null pointer dereference",
    "trying to construct an enum from an invalid value",
];

pub(super) fn test<'a>(run: Run<'a>, call: &'a Call<'a>, path: &'a Path) -> Test<'a> {
    let unit = run.program.unit(run.task.entry.unit());
    Test {
        call,
        path,
        root: Path::new(unit.map_or("", |unit| &unit.source)),
        sources: &run.recipe.sources,
        had_stubs: !run.witness.stubs.is_empty(),
        reads_results: is_after_call(run.program, &run.witness.stack),
    }
}

/// The text as it is, if rustfmt is missing.
pub(super) fn formatted(text: String) -> String {
    let command = duct::cmd!("rustfmt", "--edition=2021", "--config-path=/dev/null");
    let output = command.stdin_bytes(text.clone()).stderr_null().read();
    output.map_or(text, |text| text + "\n")
}

/// Saves the reproducer of each high finding that is from one of the program's Rust entries, beside
/// its seed, and runs the first few.
pub fn confirm_rust(program: &Program, findings: &mut [Finding], unconfined: bool) {
    let mut built: Vec<(u64, Result<SanitizedCrate, String>)> = Vec::new();
    let is_ours = |finding: &&mut Finding| {
        let mut functions = program.drivers().flat_map(|driver| &driver.functions);
        finding.confidence == Confidence::High && functions.any(|own| own.name == finding.entry)
    };
    for (number, finding) in findings.iter_mut().filter(is_ours).enumerate() {
        if number >= LIMIT {
            let text = format!("its reproducer fails too; only the first {LIMIT} were run");
            finding.assume(AssumptionKind::GuessedContract, text);
            continue;
        }
        let mut attempt = || {
            let seed = Seed::load(&finding.seed).map_err(Error::from)?;
            let mut seed = seed.bind(program).map_err(Error::from)?;
            seed.task.switches.unconfined = unconfined;
            let witness = ucsan_explorer::replay(program, &seed.task, &seed.input);
            let run = Run {
                program,
                recipe: &seed.seed.recipe,
                task: &seed.task,
                witness: &witness.map_err(Error::from)?,
            };
            let path = finding
                .seed
                .with_file_name(format!("reproduce_{}.rs", finding.id));
            Reproducer::new(run, Some(finding), &path)?.save()?;
            finding.reproducer = Some(path.clone());
            let call = Call::of(program, run.task.entry, &run.witness.input);
            let call = call.ok_or(Unconfirmed::NothingSeen)?;
            let test = test(run, &call, &path);
            let unit = run.task.entry.unit();
            let at = built
                .iter()
                .position(|(own, _)| *own == unit)
                .unwrap_or_else(|| {
                    let subject = SanitizedCrate::build(run.recipe, test.root);
                    built.push((unit, subject.map_err(first_error)));
                    built.len() - 1
                });
            observe(built[at].1.as_ref().map_err(String::clone), &test, run)
        };
        let outcome = attempt();
        // If only the C beneath the crate is missing, our own checker stands in.
        if let Err(Unconfirmed::DoesNotBuild { first_error }) = &outcome
            && !first_error.starts_with("linking with")
        {
            let text = "another crate can make these calls, although the reproducer does not build";
            finding.assume(AssumptionKind::GuessedContract, text);
        }
        record(finding, outcome);
    }
}

fn first_error(error: ucsan_build::Error) -> String {
    let text = error.to_string();
    let mut lines = text.lines().filter(|line| line.starts_with("error"));
    lines
        .next()
        .unwrap_or(&text)
        .trim_start_matches("error: ")
        .to_owned()
}

/// Any report confirms a finding, wherever it is, since safe code alone has led to it.
fn observe(
    subject: Result<&SanitizedCrate, String>,
    test: &Test<'_>,
    run: Run<'_>,
) -> Result<Reported, Unconfirmed> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("repro");
    let link = |own: &SanitizedCrate| {
        own.link(&(MAIN.to_owned() + &test.bare()), &program)
            .map_err(first_error)
    };
    (subject.and_then(link)).map_err(|first_error| Unconfirmed::DoesNotBuild { first_error })?;
    let log = execute(&program, run.task.switches.unconfined, OPTIONS)?;
    if let Some(line) = log
        .lines()
        .find(|line| line.contains("CHECK failed") || line.contains("FATAL"))
    {
        return Err(Unconfirmed::SanitizerFailed { line: line.into() });
    }
    let is_check = |line: &&str| CHECKS.iter().any(|start| line.starts_with(start));
    let check = log
        .lines()
        .find(is_check)
        .map(|line| ("the toolchain's own check", line));
    let is_memory =
        |(_, error): &(&str, &str)| !error.contains("alloc") && *error != "out-of-memory";
    // Where `abort` may not raise its signal, it ends with a privileged instruction.
    let mut frames = log
        .lines()
        .filter(|line| line.trim_start().starts_with("#0 "));
    let has_aborted = log.contains("high value address")
        && frames.next().is_some_and(|top| top.contains("/libc."));
    match check.or(error_in(&log).filter(is_memory).filter(|_| !has_aborted)) {
        Some((tool, error)) => Ok(Reported {
            tool: tool.into(),
            error: error.into(),
        }),
        None if test.had_stubs || !needs_miri(run.witness) => Err(Unconfirmed::NothingSeen),
        None => Err(Unconfirmed::Blind(
            "no sanitizer sees this kind of fault in Rust; run the reproducer under Miri".into(),
        )),
    }
}

fn needs_miri(witness: &Witness) -> bool {
    use Code::{Abort, InvalidFree, InvalidValue, Leak, Misaligned, Uninitialised};
    is_stray_pointer(witness)
        || matches!(
            code_of(witness),
            Some(Abort | InvalidFree | InvalidValue | Leak | Misaligned | Uninitialised)
        )
}
