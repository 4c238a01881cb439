//! Each bundled program as a test of its own.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use libtest_mimic::{Arguments, Trial};
use ucsan_testsuite::Suite;

fn main() -> ExitCode {
    // `--filter TEXT` is the positional filter under another name.
    let words = std::env::args().filter(|word| word != "--filter");
    let words = words.map(|word| word.strip_prefix("--filter=").unwrap_or(&word).to_owned());
    let arguments = Arguments::from_iter(words);
    let out = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/annotated"));
    let suite = Arc::new(Suite::bundled(out, cargo_ucsan::ucsan::parse_run_line));
    let trial = |name: &str| {
        let (suite, test) = (suite.clone(), name.to_owned());
        Trial::test(name, move || {
            let outcome = ucsan_testsuite::run(&suite, &test, out, &AtomicBool::new(false))?;
            if outcome.problems.is_empty() {
                return Ok(());
            }
            Err([outcome.problems, outcome.details]
                .concat()
                .join("\n")
                .into())
        })
    };
    libtest_mimic::run(&arguments, suite.names().map(trial).collect()).exit_code()
}
