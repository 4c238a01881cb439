//! Counts the branches that a corpus covers, on a build that no engine has seen.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cli::Cli;
use crate::figures::number_after;
use crate::library::Library;
use crate::measure::Cost;

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/libfuzzer/replay.c");
/// The sources of a benchmark may lack functions that no program calls.
const PROGRAMS: [&str; 3] = [
    concat!(env!("CARGO_MANIFEST_DIR"), "/src/libfuzzer/programs.c"),
    "-no-pie",
    "-Wl,--wrap=free,--wrap=malloc,--unresolved-symbols=ignore-all,-z,lazy",
];

pub struct Replayer<'a> {
    cli: &'a Cli,
    library: &'a Library,
    program: PathBuf,
}

#[derive(Default)]
pub struct Replay {
    pub files: u64,
    /// The files that crashed or hung, and so count for nothing.
    pub failed: u64,
    /// Each side of each condition in the library's own sources.
    pub branches: u64,
    pub covered: u64,
}

impl<'a> Replayer<'a> {
    /// For the inputs of the library's harness.
    pub fn of_harness(cli: &'a Cli, library: &'a Library, folder: &Path) -> Result<Self> {
        Self::build(
            cli,
            library,
            folder.join("replay"),
            &[library.caller.as_os_str()],
        )
    }

    /// For the programs of a scan, which its `driver` runs.
    pub fn of_programs(
        cli: &'a Cli,
        library: &'a Library,
        folder: &Path,
        driver: &Path,
    ) -> Result<Self> {
        let mut caller = PROGRAMS.map(OsStr::new).to_vec();
        caller.push(driver.as_os_str());
        Self::build(cli, library, folder.join("replay-programs"), &caller)
    }

    fn build(
        cli: &'a Cli,
        library: &'a Library,
        program: PathBuf,
        caller: &[&OsStr],
    ) -> Result<Self> {
        let mut clang = cli.tool("clang");
        clang.args(["-fprofile-instr-generate", "-fcoverage-mapping", DRIVER]);
        clang
            .args(&library.flags)
            .args(caller)
            .args(&library.sources);
        Cost::default().add(clang.args(["-lm", "-o"]).arg(&program))?;
        Ok(Self {
            cli,
            library,
            program,
        })
    }

    pub fn replay(&self, corpus: &Path) -> Result<Replay> {
        let scratch = tempfile::tempdir()?;
        let counts = scratch.path().join("counts");
        let merged = scratch.path().join("merged");
        let mut cost = Cost::default();
        // With `%m`, each process adds its counts to one file.
        let mut driver = Command::new(&self.program);
        let said = cost.add(
            driver
                .arg(corpus)
                .env("LLVM_PROFILE_FILE", counts.join("%m")),
        )?;
        let mut merge = self.cli.tool("llvm-profdata");
        cost.add(merge.args(["merge", "-o"]).args([&merged, &counts]))?;
        let mut export = self.cli.tool("llvm-cov");
        export.args(["export", "-summary-only", "-instr-profile"]);
        let summary = cost.add(export.args([&merged, &self.program]))?;
        let summary: serde_json::Value =
            serde_json::from_str(&summary).with_context(|| format!("llvm-cov said:\n{summary}"))?;

        let mut replay = Replay {
            files: number_after(&said, "replayed files:").context("the replay gave no count")?,
            failed: number_after(&said, "failed files:").context("the replay gave no count")?,
            ..Replay::default()
        };
        let files = summary["data"][0]["files"].as_array();
        for file in files.context("llvm-cov lists no files")? {
            let path = Path::new(file["filename"].as_str().unwrap_or_default());
            if path.starts_with(&self.library.root) {
                let count = |key| file["summary"]["branches"][key].as_u64().unwrap_or(0);
                replay.branches += count("count");
                replay.covered += count("covered");
            }
        }
        Ok(replay)
    }
}
