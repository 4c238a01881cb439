//! `cargo ucsan doctor`.

use std::fs;
use std::path::Path;

use anstyle::AnsiColor;
use tempfile::{TempDir, tempdir, tempdir_in};
use ucsan_testsuite::Suite;

use super::context::Context;
use super::flags::parse_run_line;
use crate::shell::{self, Failure, Status};

/// Check each tool that is needed, and print the command that mends what is amiss
#[derive(clap::Args)]
pub(super) struct Doctor {}

impl Doctor {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let console = &context.console;
        let show = |name: &str, optional: bool, result: Result<String, String>| {
            let word = match (&result, optional) {
                (Ok(_), _) => console.paint(AnsiColor::Green, "ok     "),
                (Err(_), true) => console.paint(AnsiColor::Yellow, "warning"),
                (Err(_), false) => console.paint(AnsiColor::Red, "error  "),
            };
            let (Ok(text) | Err(text)) = &result;
            console.print(&format!("{word} {name:<11} {text}"))?;
            Ok::<_, Failure>(optional || result.is_ok())
        };
        let mut healthy = true;
        for check in ucsan_build::check_tools() {
            let found = check.found.map(|path| path.display().to_string());
            healthy &= show(
                check.name,
                check.optional,
                found.map_err(|error| error.to_string()),
            )?;
        }
        show("ko-clang++", true, cxx_name())?;
        let writable = fs::create_dir_all(&context.out).and_then(|()| tempdir_in(&context.out));
        let mut spare = None;
        if let Err(cause) = writable {
            let out = context.out.display();
            let text = format!("cannot write {out}: {cause}; choose another folder with --out");
            show("output", true, Err(text))?;
            spare = tempdir().ok();
        }
        if healthy {
            let out = spare.as_ref().map_or(&*context.out, TempDir::path);
            healthy = show("engine", false, trial(out))?;
        }
        console.note("`cargo mset list --sanitizers` shows which sanitizers can be measured here");
        Ok(if healthy {
            Status::Clean
        } else {
            Status::Usage
        })
    }
}

fn cxx_name() -> Result<String, String> {
    match crate::ko_clang::link_cxx_name() {
        Some(link) if link.exists() => Ok(link.display().to_string()),
        _ => Err(
            "only UCSan's build lines need it; run `ln -s ko-clang ko-clang++` in the folder that holds ko-clang"
                .into(),
        ),
    }
}

/// Only a real search shows that the output folder, the tools and the kernel work together.
fn trial(out: &Path) -> Result<String, String> {
    let suite = Suite::bundled(out, parse_run_line);
    match ucsan_testsuite::run(&suite, "linklist", out, &shell::INTERRUPTED) {
        Ok(outcome) if outcome.problems.is_empty() => Ok(format!(
            "built a program in {}, and explored it confined",
            out.display()
        )),
        Ok(outcome) => Err(format!(
            "{}; `cargo ucsan test linklist` says more",
            outcome.problems.join("; ")
        )),
        Err(error) => Err(error.to_string()),
    }
}
