//! A folder to run the commands in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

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

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Makes `bin/NAME` a shell script, and returns a `PATH` that has it first.
    pub fn fake_tool(&self, name: &str, script: &str) -> String {
        // A file that this process wrote may still be open in a child that another test has forked.
        self.write("script", format!("#!/bin/sh\n{script}\n"));
        fs::create_dir_all(self.path("bin")).unwrap();
        let tool = self.path("bin").join(name);
        finish(self.command("cp", "script").arg(&tool)).exits(0);
        fs::set_permissions(tool, fs::Permissions::from_mode(0o755)).unwrap();
        path_from(&self.path("bin"))
    }

    /// `program` with the words of `line`, which are quoted as in a shell.
    pub fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .stdin(Stdio::null());
        for variable in ["CARGO_TARGET_DIR", "NO_COLOR", "CLICOLOR_FORCE"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, program: impl AsRef<Path>, line: &str) -> Done {
        finish(&mut self.command(program, line))
    }

    pub fn ucsan(&self, line: &str) -> Done {
        self.run(UCSAN, &format!("ucsan {line}"))
    }

    pub fn ucsan_with_path(&self, line: &str, path: &str) -> Done {
        finish(self.command(UCSAN, line).env("PATH", path))
    }

    /// Runs `line` in a shell that finds our commands and the fake tools, and has clang in `$CLANG`.
    pub fn shell(&self, line: &str) -> Done {
        let ours = Path::new(UCSAN).parent().unwrap();
        assert_eq!(Some(ours), Path::new(KO_CLANG).parent());
        // Cargo looks among the installed commands first, unless their folder is on the path.
        let home = std::env::var("CARGO_HOME").unwrap_or_default();
        let rest = path_from(&self.path("bin"));
        let path = format!("{}:{rest}:{home}/bin", ours.display());
        let mut command = self.command("sh", "-ec");
        finish(command.arg(line).env("PATH", path).env("CLANG", clang()))
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> Done {
        self.ucsan(line).exits(0)
    }

    /// The output of a command that must end with `code`.
    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Value {
        self.ucsan(line).exits(code).json()
    }

    /// The command must end as for a mistake of the user's, and say `message`.
    #[track_caller]
    pub fn refuses(&self, line: &str, message: &str) -> Done {
        self.ucsan(line).exits(2).says(message)
    }

    /// `run` must find the bug of [`OVERFLOW`] and no other.
    #[track_caller]
    pub fn finds_overflow(&self, line: &str) {
        assert_eq!(findings(&self.report(line, 1)), [(152, 3)], "{line}");
    }

    /// The JSON report of `run`, which must end with `code`.
    #[track_caller]
    pub fn report(&self, line: &str, code: i32) -> Value {
        self.json(&format!("run --format json {line}"), code)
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
        let entries = WalkDir::new(self.path(name)).into_iter().flatten();
        let paths = entries.map(|entry| entry.into_path());
        paths.filter(|path| !path.is_dir()).collect()
    }
}

/// Our `PATH`, with `folder` put first.
fn path_from(folder: &Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// A manifest that ends with `rest`.
pub fn package(name: &str, rest: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{rest}")
}

pub fn finish(command: &mut Command) -> Done {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    output.into()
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
        let Self { stdout, stderr, .. } = &self;
        assert!(stdout.contains(text), "no `{text}` in:\n{stdout}\n{stderr}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let stderr = &self.stderr;
        assert!(stderr.contains(text), "no `{text}` in:\n{stderr}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// The elements of one of a report's lists.
pub fn rows<'a>(report: &'a Value, list: &str) -> std::slice::Iter<'a, Value> {
    report[list].as_array().unwrap().iter()
}

/// The code and line of each finding.
pub fn findings(report: &Value) -> Vec<(u64, u64)> {
    let pair = |row: &Value| (row["code"].as_u64().unwrap(), row["line"].as_u64().unwrap());
    rows(report, "findings").map(pair).collect()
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
