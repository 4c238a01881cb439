//! A folder to run the commands in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const UCSAN: &str = env!("CARGO_BIN_EXE_cargo-ucsan");
pub const KO_CLANG: &str = env!("CARGO_BIN_EXE_ko-clang");

/// Writes out of bounds on line 3 when `index` is 8, and on no other input.
pub const OVERFLOW: &str = "int store(unsigned index) {
    char slots[8] = {0};
    if (index <= 8) slots[index] = 1;
    return slots[0];
}
";

/// Has the bug of [`OVERFLOW`] at once, and then more paths than any search can finish.
pub const ENDLESS: &str = "int store(unsigned index, const int *values) {
    char slots[8] = {0};
    if (index <= 8) slots[index] = 1;
    for (int i = 0; i < 60; i++) if (values[i] > i) slots[1]++;
    return slots[0];
}
";

pub struct Folder(TempDir);

/// A command that has ended.
#[derive(Debug)]
pub struct Done {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Makes `bin/NAME` a shell script, and returns a `PATH` that has it first.
    pub fn fake_tool(&self, name: &str, script: &str) -> String {
        // A file that this process wrote may still be open in a child that another test has forked.
        self.write("script", format!("#!/bin/sh\n{script}\n"));
        fs::create_dir_all(self.path("bin")).unwrap();
        let tool = self.path("bin").join(name);
        finish(self.command("cp", "script").arg(&tool)).exits(0);
        fs::set_permissions(tool, fs::Permissions::from_mode(0o755)).unwrap();
        format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        )
    }

    /// `program` with the words of `line`, which are quoted as in a shell.
    pub fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path());
        command
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::null());
        command
    }

    pub fn ucsan(&self, line: &str) -> Done {
        finish(&mut self.command(UCSAN, &format!("ucsan {line}")))
    }

    /// The JSON report of `run`, which must end with `code`.
    #[track_caller]
    pub fn report(&self, line: &str, code: i32) -> Value {
        self.ucsan(&format!("run --format json {line}"))
            .exits(code)
            .json()
    }

    /// Whether any process runs a program that was built here.
    pub fn has_process(&self) -> bool {
        let root = self.path("").canonicalize().unwrap();
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes.any(|entry| {
            fs::read_link(entry.path().join("exe")).is_ok_and(|path| path.starts_with(&root))
        })
    }

    /// Every file below `name`.
    pub fn files_in(&self, name: impl AsRef<Path>) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(name))
            .into_iter()
            .flatten()
            .flatten();
        let below = |path: PathBuf| {
            if path.is_dir() {
                self.files_in(path)
            } else {
                vec![path]
            }
        };
        entries.flat_map(|entry| below(entry.path())).collect()
    }
}

pub fn finish(command: &mut Command) -> Done {
    command.output().unwrap().into()
}

impl From<std::process::Output> for Done {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Done {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// The code and line of each finding.
pub fn findings(report: &Value) -> Vec<(u64, u64)> {
    let pair = |finding: &Value| {
        (
            finding["code"].as_u64().unwrap(),
            finding["line"].as_u64().unwrap(),
        )
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(pair)
        .collect()
}

/// The non-zero codes that ended a run.
pub fn exits(report: &Value) -> Vec<&str> {
    let codes = report["entries"][0]["exits"].as_object().unwrap().keys();
    codes
        .map(String::as_str)
        .filter(|code| *code != "0")
        .collect()
}

pub fn clang() -> PathBuf {
    ucsan_build::find_clang(None).unwrap()
}
