//! Random programs from Csmith compute the same checksum instrumented as native.
//!
//! Each is built at `-O0` and `-O2`, and must give no finding under `cargo ucsan cc` or the explorer. Then
//! its globals become input, and every traced expression must have the value that the run had.
//!
//! `CSMITH_SEEDS=1..1151 cargo test --test csmith -- --nocapture` tries over a thousand.
#![cfg(feature = "engine")]

#[expect(dead_code, reason = "the tests of the commands use the rest")]
#[path = "ucsan/support.rs"]
mod support;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ucsan_build::{Builder, Recipe};
use ucsan_explorer::{Reason, Summary, Task, explore};
use ucsan_model::Program;

use crate::support::{Folder, UCSAN};

const FLAGS: [&str; 2] = ["-w", "-I/usr/include/csmith"];
const SMALL: &str =
    "--max-funcs 3 --max-block-depth 3 --max-array-dim 2 --max-array-len-per-dim 4 --no-argc";
const SAME_CHECKSUM: u8 = 200;

/// What the program prints when this compiler builds it. None if it takes more than so many seconds.
fn printed(folder: &Folder, compiler: &str, flags: &str, seconds: u32) -> Option<String> {
    let line = format!("{flags} {} random.c -o random", FLAGS.join(" "));
    folder.run(compiler, &line).exits(0);
    let done = folder.shell(&format!("ulimit -t {seconds}; exec ./random"));
    let text = done.stdout + &done.stderr;
    (done.code == Some(0) || !text.is_empty()).then_some(text)
}

fn search(program: &Program, adjust: impl FnOnce(&mut Task)) -> Summary {
    let mut task = Task::new(program.definition_of("check").unwrap());
    adjust(&mut task);
    explore(
        program,
        &task,
        ucsan_explorer::Resources::minimal(&AtomicBool::new(false)),
    )
    .unwrap()
}

/// What is wrong with the program at one level of optimisation.
fn faults(folder: &Folder, level: &str, native: &str) -> Vec<String> {
    let mut faults = Vec::new();
    let checked = printed(folder, UCSAN, &format!("ucsan cc {level}"), 60);
    if checked.as_deref() != Some(native) {
        faults.push(format!(
            "with the checkers it prints {checked:?}, not {native:?}"
        ));
    }
    let mut recipe = Recipe::new(&folder.path(""), ["check.c"]);
    recipe.clang_args = FLAGS.into_iter().chain([level]).map(String::from).collect();
    let built = Builder::new(folder.path("out")).build(&recipe);
    let program = built.unwrap().program;
    let concrete = search(&program, |task| task.switches.concrete_globals = true);
    if !concrete.exits.keys().eq([&SAME_CHECKSUM]) {
        faults.push(format!(
            "under the explorer it ends with {:?}",
            concrete.exits
        ));
    }
    // The clock may run out before the first run on a busy machine.
    let audit = |milliseconds| {
        search(&program, |task| {
            (task.switches.audit, task.budget) = (true, Duration::from_millis(milliseconds));
        })
    };
    let audited = [100, 1000, 20_000]
        .into_iter()
        .map(audit)
        .find(|summary| summary.runs > 0);
    let gaps = audited.expect("no run was audited").gaps;
    faults.extend(
        gaps.into_iter()
            .filter(|gap| gap.reason == Reason::Mismatch)
            .map(|gap| gap.reason.to_string()),
    );
    faults
}

#[test]
fn random_programs_keep_their_checksums() {
    let range = std::env::var("CSMITH_SEEDS").unwrap_or("1..4".into());
    let (first, end) = range
        .split_once("..")
        .expect("CSMITH_SEEDS is a range such as 1..100");
    let folder = &Folder::with(&[]);
    let mut all = Vec::new();
    for seed in first.parse::<u32>().unwrap()..end.parse().unwrap() {
        let line = format!("{SMALL} --seed {seed} --output random.c");
        folder.run("csmith", &line).exits(0);
        // Some never end.
        let Some(native) = printed(folder, "cc", "", 1) else {
            continue;
        };
        let checksum = native.trim().strip_prefix("checksum = ").unwrap();
        let check = format!(
            "#include \"random.c\"\n#include <stdlib.h>\n\
             void check(void) {{ main(); exit(~crc32_context == 0x{checksum}u ? {SAME_CHECKSUM} : 1); }}\n"
        );
        folder.write("check.c", check);
        for level in ["-O0", "-O2"] {
            let faults = faults(folder, level, &native);
            println!("seed {seed} at {level}: {faults:?}");
            for fault in faults {
                all.push(format!("seed {seed} at {level}: {fault}"));
            }
        }
    }
    assert!(all.is_empty(), "{all:#?}");
}
