//! One engine on one library, from an empty corpus.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use duct::unix::HandleExt;
use ucsan_model::CALLER_FOLDER;

use crate::cli::{Cli, Engine};
use crate::figures::number_after;
use crate::library::Library;
use crate::measure::Cost;

/// These only spare libFuzzer time: a hang would take 20 minutes to be noticed, and it would
/// otherwise look for leaks and start a symboliser, neither of which adds coverage.
const LIBFUZZER_FLAGS: [&str; 4] = [
    "-timeout=1",
    "-detect_leaks=0",
    "-print_funcs=0",
    "-print_final_stats=1",
];
const ASAN_OPTIONS: &str = "detect_leaks=0:symbolize=0:allocator_may_return_null=1";

pub struct Trial<'a> {
    cli: &'a Cli,
    library: &'a Library,
    engine: Engine,
    /// Where the library's builds are, which all its trials share.
    builds: &'a Path,
    folder: PathBuf,
    pub corpus: PathBuf,
}

#[derive(Default)]
pub struct Effort {
    pub inputs: u64,
    pub restarts: u32,
    /// Of the whole command, so for ours with loading the build and confirming findings.
    pub elapsed: Duration,
}

impl<'a> Trial<'a> {
    pub fn new(
        cli: &'a Cli,
        library: &'a Library,
        builds: &'a Path,
        engine: Engine,
        round: u16,
    ) -> Result<Self> {
        let folder = builds.join(format!("{}-{round}", engine.name()));
        fs::create_dir(&folder).context("is an engine named twice?")?;
        let corpus = folder.join("corpus");
        fs::create_dir(&corpus)?;
        Ok(Self {
            cli,
            library,
            engine,
            builds,
            folder,
            corpus,
        })
    }

    /// Builds what the engine needs. Ours fill their cache in a search of next to no time.
    pub fn build(&self) -> Result<()> {
        if self.engine != Engine::Libfuzzer {
            return self.ucsan(Duration::from_millis(100)).map(drop);
        }
        let mut clang = self.cli.tool("clang");
        clang.args(["-O2", "-g", "-fsanitize=fuzzer,address", "-o"]);
        clang.arg(self.libfuzzer_program());
        clang.args(&self.library.flags).args(self.library.files());
        Cost::default().add(&mut clang).map(drop)
    }

    pub fn run(&self) -> Result<Effort> {
        let time = Duration::from_secs(self.cli.time.into());
        let started = Instant::now();
        let mut effort = match self.engine {
            Engine::Libfuzzer => self.libfuzzer(started + time)?,
            _ => self.ucsan(time)?,
        };
        effort.elapsed = started.elapsed();
        Ok(effort)
    }

    /// The source that runs a scan's programs, once a scan has been built.
    pub fn driver(builds: &Path) -> Result<PathBuf> {
        only_child(&only_child(&builds.join("cache").join(CALLER_FOLDER))?)
    }

    fn libfuzzer_program(&self) -> PathBuf {
        self.builds.join("libfuzzer")
    }

    /// libFuzzer ends at its first crash, hang or huge allocation, so it is started again on its
    /// corpus until the deadline. An interrupt ends it then: `-max_total_time` overruns by a second.
    fn libfuzzer(&self, deadline: Instant) -> Result<Effort> {
        let mut effort = Effort::default();
        loop {
            let log = self.folder.join(format!("log-{}", effort.restarts));
            let child = duct::cmd(
                self.libfuzzer_program(),
                [&LIBFUZZER_FLAGS[..], &["corpus"]].concat(),
            )
            .dir(&self.folder)
            .env("ASAN_OPTIONS", ASAN_OPTIONS)
            .stderr_to_stdout()
            .stdout_file(File::create(&log)?)
            .unchecked()
            .start()?;
            let is_over = child.wait_deadline(deadline)?.is_none();
            if is_over {
                child.send_signal(libc::SIGINT)?;
                child.wait()?;
            }
            let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
            let inputs = number_after(&log, "stat::number_of_executed_units:");
            // A restart just before the deadline is interrupted before it can count.
            let is_too_late = is_over && effort.restarts > 0;
            ensure!(inputs.is_some() || is_too_late, "libFuzzer failed:\n{log}");
            effort.inputs += inputs.unwrap_or(0);
            if is_over {
                return Ok(effort);
            }
            effort.restarts += 1;
        }
    }

    fn ucsan(&self, time: Duration) -> Result<Effort> {
        // Trials share the build cache, and nothing else of the folder for results.
        let cache = self.builds.join("cache");
        let out = self.folder.join("out");
        fs::create_dir_all(&cache)?;
        fs::create_dir(&out)?;
        symlink(cache, out.join(".cache"))?;

        let time = time.as_millis();
        let mut words: Vec<OsString> = Vec::new();
        if self.engine == Engine::Scan {
            words.extend(["scan", "--no-confirm"].map(OsString::from));
            words.extend(self.library.sources.iter().map(OsString::from));
            let public = self.library.public.iter();
            words.extend(public.flat_map(|header| ["--public".into(), header.into()]));
        } else {
            words.extend(["run", "--engine", self.engine.name()].map(OsString::from));
            words.extend(self.library.files().map(OsString::from));
            words.extend(["--corpus".into(), self.corpus.clone().into()]);
        }
        let flags = format!("--time {time}ms -j 1 --format json --");
        words.extend(["--out".into(), out.clone().into()]);
        words.extend(flags.split(' ').map(OsString::from));
        words.extend(self.library.flags.iter().map(OsString::from));
        let report = self.folder.join("report.json");
        let log = self.folder.join("log");
        // Clang's working folder is part of a cached unit's key, so all trials have the same.
        let output = duct::cmd(&self.cli.ucsan, words)
            .dir(self.builds)
            .stdout_path(&report)
            .stderr_path(&log)
            .unchecked()
            .run()
            .with_context(|| format!("cannot run {}", self.cli.ucsan.display()))?;
        // 1 stands for findings.
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "cargo-ucsan failed:\n{}",
            String::from_utf8_lossy(&fs::read(log)?)
        );
        let report: serde_json::Value = serde_json::from_slice(&fs::read(report)?)?;
        let mut inputs = report["entries"][0]["runs"].as_u64();
        if self.engine == Engine::Scan {
            inputs = report["libraries"][0]["runs"].as_u64();
            fs::rename(only_child(&out.join("public-api/corpus"))?, &self.corpus)?;
        }
        Ok(Effort {
            inputs: inputs.context("the report has no `runs`")?,
            ..Effort::default()
        })
    }
}

fn only_child(folder: &Path) -> Result<PathBuf> {
    let child = fs::read_dir(folder).ok().and_then(|mut all| all.next());
    let child =
        child.with_context(|| format!("the scan has left nothing in {}", folder.display()))?;
    Ok(child?.path())
}
