//! How each engine is run on a workload, in an empty folder, and checked.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::Cost;
use crate::workload::{Workload, number_after};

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

pub struct Ucsan<'a>(pub &'a Path);

pub struct Klee<'a> {
    pub path: &'a Path,
    pub llvm: u32,
}

impl Ucsan<'_> {
    pub fn run(&self, workload: &Workload, folder: &Path) -> Result<Cost> {
        let flags = "--entry run --search paths -j 1 --budget 1h --format json -q --out";
        let mut cost = Cost::default();
        let output = cost.add(
            Command::new(self.0)
                .arg("run")
                .arg(&workload.source)
                .args(flags.split(' '))
                .arg(folder),
        )?;
        let report: serde_json::Value = serde_json::from_str(&output)?;
        let entry = &report["entries"][0];
        if entry["verdict"] != "complete" {
            return Err(
                format!("ucsan's verdict is {}: {}", entry["verdict"], entry["gaps"]).into(),
            );
        }
        check("ucsan", entry["paths"].as_u64(), workload).map(|()| cost)
    }
}

impl Klee<'_> {
    pub fn run(&self, workload: &Workload, folder: &Path) -> Result<Cost> {
        let tool = |name| Command::new(format!("{name}-{}", self.llvm));
        let [main, first, second, linked] =
            ["main.c", "main.bc", "run.bc", "all.bc"].map(|name| folder.join(name));
        fs::write(
            &main,
            KLEE_MAIN.replace("BYTES", &workload.input.to_string()),
        )?;
        let mut cost = Cost::default();
        for (source, bitcode) in [(&main, &first), (&workload.source, &second)] {
            cost.add(
                tool("clang")
                    .args(["-O0", "-g", "-emit-llvm", "-c", "-o"])
                    .args([bitcode, source]),
            )?;
        }
        cost.add(
            tool("llvm-link")
                .args([&first, &second])
                .arg("-o")
                .arg(&linked),
        )?;
        let flags = [
            "--solver-backend=stp",
            "--write-no-tests",
            "--use-forked-solver=false",
        ];
        let output = cost.add(Command::new(self.path).args(flags).arg(&linked))?;
        if number_after(&output, "partially completed paths =") != Some(0) {
            return Err(format!("KLEE did not finish every path:\n{output}").into());
        }
        check(
            "KLEE",
            number_after(&output, "done: completed paths ="),
            workload,
        )
        .map(|()| cost)
    }
}

fn check(engine: &str, paths: Option<u64>, workload: &Workload) -> Result<()> {
    match paths.unwrap_or(0) {
        paths if paths == workload.paths => Ok(()),
        paths => Err(format!("{engine} finished {paths} paths, not {}", workload.paths).into()),
    }
}
