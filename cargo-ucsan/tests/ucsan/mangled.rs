//! No mangling of a valid file makes a reader panic. `UCSAN_FUZZ_CASES` makes the run longer.

use std::path::Path;

use cargo_ucsan::ucsan::parse_run_line;
use ucsan_build::CompilerLine;
use ucsan_pipeline::config::Setup;
use ucsan_testsuite::Annotations;

const PIECES: &[&str] = &[
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "é",
    "\u{feff}",
    "\"",
    "'",
    "\\",
    ",",
    ":",
    "-",
    "--",
    "//",
    "/*",
    "*/",
    "#",
    "[",
    "]",
    "{",
    "}",
    "&a ",
    "*a",
    "!",
    "|",
    "0",
    "256",
    "-1",
    "1e999",
    "18446744073709551616",
];

/// Applies `read` to many seeded manglings of `sample`, of which it must accept some and refuse some.
fn mangle(sample: &str, read: impl Fn(&Path) -> bool) {
    let cases = std::env::var("UCSAN_FUZZ_CASES").map_or(2000, |text| text.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0u64;
    for _ in 0..cases {
        let mut bytes = sample.as_bytes().to_vec();
        for _ in 0..random.usize(1..6) {
            let mut span = || {
                let start = random.usize(..=bytes.len());
                start..bytes.len().min(start + random.usize(..12))
            };
            let (replaced, copied) = (span(), span());
            let piece = match random.u8(..4) {
                0 => vec![random.u8(..)],
                1 => bytes[copied].repeat(random.usize(..40)),
                _ => PIECES[random.usize(..PIECES.len())].into(),
            };
            bytes.splice(replaced, piece);
        }
        std::fs::write(&path, bytes).unwrap();
        accepted += u64::from(read(&path));
        // Overwriting would make the file system wait for the disk.
        std::fs::remove_file(&path).unwrap();
    }
    assert!(
        0 < accepted && accepted < cases,
        "{accepted} of {cases} were accepted"
    );
}

#[test]
fn annotations() {
    let codes = "// METADATA: a.yaml\n// FLAG: 200 152,2\n// ABSENT: 1\n// ENV: debug\n// CFLAGS: '-DA=b c'\n";
    let run = "// RUN: --entry f --budget 1.5s --checkers all,157 --buffer a:b -- -O2\nx; // FINDING: 152\n";
    for sample in [codes, run] {
        mangle(sample, |path| {
            let text = ucsan_model::files::read(path);
            text.is_ok_and(|text| Annotations::parse(&text, parse_run_line).is_ok())
        });
    }
}

#[test]
fn metadata() {
    let sample = "entry: &a \"f(int)\" # here\nscope:\n  - *a\n  - g\nfiles: [f]\n\
                  custom:\n  h: {ref_name: malloc, arg_maps: [{idx: 1, ucsan_idx: 0}]}\n";
    mangle(sample, |path| Setup::from_metadata(path).is_ok());
}

#[test]
fn task_files() {
    let sample =
        "{ // a task\n\"_path\": \"f\", /* and */ \"entry\": \"a\\\"b\", \"scope\": [\"g\",], }";
    mangle(sample, |path| Setup::from_task_file(path).is_ok());
}

#[test]
fn response_files() {
    let sample = "-c 'a b.c' -I inc -MMD -MF a.d -o a.o";
    mangle(sample, |path| {
        CompilerLine::parse(&[format!("@{}", path.display())]).is_ok()
    });
}
