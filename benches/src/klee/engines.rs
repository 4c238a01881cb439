//! How each engine is run on a workload, in an empty folder, and checked.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::workload::Workload;
use crate::figures::number_after;
use crate::measure::Cost;

/// KLEE needs a `main` that marks the input.
const KLEE_MAIN: &str = "\
void klee_make_symbolic(void *, unsigned long, const char *);
int run(const void *);
int main(void) {
    long words[(BYTES + 7) / 8];
    klee_make_symbolic(words, sizeof words, \"words\");
    run(words);
}
";

pub fn ucsan(program: &Path, workload: &Workload, folder: &Path) -> Result<Cost> {
    let flags = "--entry run --search paths -j 1 --budget 1h --format json -q --out";
    let mut cost = Cost::default();
    let mut command = Command::new(program);
    command.arg("run").arg(&workload.source);
    let output = cost.add(command.args(flags.split(' ')).arg(folder))?;
    let report: serde_json::Value = serde_json::from_str(&output)?;
    let [verdict, gaps, paths] = ["verdict", "gaps", "paths"].map(|key| &report["entries"][0][key]);
    ensure!(
        verdict == "complete",
        "ucsan's verdict is {verdict}: {gaps}"
    );
    check("ucsan", paths.as_u64(), workload).map(|()| cost)
}

/// `llvm` is the version that this KLEE was built with.
pub fn klee(program: &Path, llvm: u32, workload: &Workload, folder: &Path) -> Result<Cost> {
    let tool = |name| Command::new(format!("{name}-{llvm}"));
    let [main, first, second, linked] =
        ["main.c", "main.bc", "run.bc", "all.bc"].map(|name| folder.join(name));
    let bytes = workload.input.to_string();
    fs::write(&main, KLEE_MAIN.replace("BYTES", &bytes))?;
    let mut cost = Cost::default();
    for (source, bitcode) in [(&main, &first), (&workload.source, &second)] {
        let flags = ["-O0", "-g", "-emit-llvm", "-c", "-o"];
        cost.add(tool("clang").args(flags).args([bitcode, source]))?;
    }
    cost.add(tool("llvm-link").arg("-o").args([&linked, &first, &second]))?;
    let flags = "--solver-backend=stp --write-no-tests --use-forked-solver=false";
    let output = cost.add(Command::new(program).args(flags.split(' ')).arg(&linked))?;
    let partial = number_after(&output, "partially completed paths =");
    ensure!(
        partial == Some(0),
        "KLEE did not finish every path:\n{output}"
    );
    let paths = number_after(&output, "done: completed paths =");
    check("KLEE", paths, workload).map(|()| cost)
}

fn check(engine: &str, paths: Option<u64>, workload: &Workload) -> Result<()> {
    let paths = paths.unwrap_or(0);
    let all = workload.paths;
    ensure!(paths == all, "{engine} finished {paths} paths, not {all}");
    Ok(())
}
