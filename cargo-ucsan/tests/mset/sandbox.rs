//! A folder to run the command in. Its name is full of shell syntax, so every test tries that too.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cargo-mset");
/// Measures `mine.xml` with the programs in `cases`.
pub const MINE: &str = "test --sanitizer mine.xml --test-case-dir cases";

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::with_prefix("it's \"é\", $(false) $HOME *").unwrap());
        sandbox.configure("clang", "", "");
        sandbox
    }

    /// A sandbox whose `cases` hold one program.
    pub fn with(name: &str, body: &str) -> Self {
        let sandbox = Self::new();
        sandbox.program(name, body);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        ucsan_model::files::write_atomic(&self.path(name), text.as_bytes()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Writes `mine.xml`, for which exit 1 is a report.
    pub fn configure(&self, compiler: &str, wrapper: &str, more: &str) {
        let files = "$SOURCE_FILE -o $GENERATED_BINARY";
        let xml = format!(
            "<sanitizer><name>mine</name>{more}
             <setup><compile_cmd>{compiler} {files}</compile_cmd></setup>
             <run>{wrapper} $GENERATED_BINARY</run>
             <setup_baseline><compile_cmd>clang -DBASELINE {files}</compile_cmd></setup_baseline>
             <run_baseline>$GENERATED_BINARY</run_baseline>
             <bug_detected_exit_values><value>1</value></bug_detected_exit_values></sanitizer>"
        );
        self.write("mine.xml", &xml);
    }

    /// Writes a program into `cases`.
    pub fn program(&self, name: &str, body: &str) {
        let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>";
        let source = format!("{headers}\nint main(void) {{\n{body}\n}}\n");
        self.write(&format!("cases/{name}.c"), &source);
    }

    pub fn start(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        for name in [
            "CARGO_TARGET_DIR",
            "CLICOLOR_FORCE",
            "CARGO_UCSAN",
            "MSET_SANITIZERS",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.start(PROGRAM);
        command.arg("mset").args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().into()
    }

    /// Runs [`MINE`] with more flags.
    pub fn mine(&self, flags: &str) -> Ran {
        self.run(&format!("{MINE} {flags}"))
    }

    /// Runs a script in which `$0` is the command.
    pub fn shell(&self, script: &str) -> Ran {
        let mut shell = self.start("sh");
        shell.args(["-c", script, PROGRAM]).output().into()
    }

    /// The first sanitizer of the JSON report.
    #[track_caller]
    pub fn measure(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).json()["sanitizers"][0].take()
    }
}

impl From<std::io::Result<Output>> for Ran {
    fn from(output: std::io::Result<Output>) -> Self {
        let output = output.unwrap();
        Self {
            code: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        let holds = self.code == Some(0) && self.out.contains(text);
        assert!(holds, "wanted {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(!self.out.contains(text), "unwanted {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn fails(&self, code: i32, text: &str) -> &Self {
        let holds = self.code == Some(code) && self.err.contains(text);
        assert!(holds, "wanted {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.prints("{").out).unwrap()
    }
}

/// Each case's verdict, by name.
pub fn verdicts(sanitizer: &Value) -> BTreeMap<&str, &str> {
    let cases = sanitizer["cases"].as_array().unwrap().iter();
    let fields = cases.map(|case| ["name", "verdict"].map(|key| case[key].as_str().unwrap()));
    fields.map(|[name, verdict]| (name, verdict)).collect()
}

/// A program that leaves a child asleep, whose number it writes to `child`, and sleeps itself.
pub const SLEEPER: &str = r#"int child = fork();
    if (child) { FILE *file = fopen("child", "w"); fprintf(file, "%d\n", child); fclose(file); }
    sleep(200); return 42;"#;

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        let in_time = start.elapsed() < Duration::from_secs(100);
        assert!(in_time, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_sleeper_ends(sandbox: &Sandbox) {
    let child: u32 = sandbox.read("child").trim().parse().unwrap();
    wait_until("the child ends", || {
        fs::read_to_string(format!("/proc/{child}/stat")).map_or(true, |stat| stat.contains(") Z "))
    });
}
