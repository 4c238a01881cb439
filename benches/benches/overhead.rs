//! What the instrumentation and the runtime cost: `cargo bench -p ucsan-benches`.

use std::ffi::CString;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use ucsan_build::{Builder, Recipe};
use ucsan_explorer::{Search, Task};
use ucsan_model::Program;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead.c");

/// `concrete` as clang compiles it at `level`, loaded into this process.
fn native(level: &str, folder: &Path) -> extern "C" fn() -> u32 {
    let library = folder.join(format!("native{level}.so"));
    let mut clang = Command::new(ucsan_build::find_clang(None).unwrap());
    clang
        .args([level, "-shared", "-fPIC", SOURCE, "-o"])
        .arg(&library);
    assert!(clang.status().unwrap().success());
    let library = CString::new(library.to_str().unwrap()).unwrap();
    // SAFETY: both names are C strings, the library is never closed, and the type is the function's.
    unsafe {
        let symbol = libc::dlsym(
            libc::dlopen(library.as_ptr(), libc::RTLD_NOW),
            c"concrete".as_ptr(),
        );
        assert!(!symbol.is_null());
        std::mem::transmute(symbol)
    }
}

/// The time that `count` runs from `entry` spend executing, without start-up or solving.
fn executing(program: &Program, entry: &str, count: u64) -> Duration {
    let mut task = Task::new(program.find_entry(entry).unwrap());
    task.search = Search::Paths;
    let (mut time, mut runs) = (Duration::ZERO, 0);
    while runs < count {
        let summary = ucsan_explorer::explore(
            program,
            &task,
            ucsan_explorer::Resources::minimal(&AtomicBool::new(false)),
        )
        .unwrap();
        assert!(
            summary.gaps.is_empty() && summary.witnesses.is_empty(),
            "{summary:?}"
        );
        time += summary.timing.executing;
        runs += summary.runs;
    }
    time.mul_f64(count as f64 / runs as f64)
}

fn overhead(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let built = Builder::new(folder.path())
        .build(&Recipe::new(folder.path(), [SOURCE]))
        .unwrap();
    let mut group = criterion.benchmark_group("overhead");
    group.sample_size(10);
    for level in ["-O2", "-O0"] {
        let function = native(level, folder.path());
        group.bench_function(format!("native {level}"), |bench| {
            bench.iter(|| black_box(function()))
        });
    }
    for (name, entry) in [
        ("concrete data", "concrete"),
        ("symbolic data", "symbolic"),
        ("one execution", "tiny"),
    ] {
        group.bench_function(name, |bench| {
            bench.iter_custom(|count| executing(&built.program, entry, count))
        });
    }
}

criterion_group!(benches, overhead);
criterion_main!(benches);
