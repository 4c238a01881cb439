//! `cargo ucsan cc`.

use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;

use ucsan_build::CheckedBuild;

use crate::shell::{Failure, Status};

const HELP: &str = "\
Flags of its own, anywhere among clang's:
  --uninitialised    Also report uses of uninitialised memory; give it for every file
  --no-field-bounds  Let a pointer to an array field reach the whole struct
  --leaks            When linking: report unreachable heap blocks at exit

Examples:
  cargo ucsan cc -O2 main.c util.c -o program && ./program
  make CC='cargo ucsan cc'";

/// Compile a whole program with the checkers only, as clang would
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(super) struct Cc {
    /// Sources, objects and flags
    #[arg(
        value_name = "CLANG_ARGS",
        required = true,
        allow_hyphen_values = true,
        trailing_var_arg = true
    )]
    words: Vec<String>,
}

/// Keeps the common flags from taking words such as `-v` that are clang's.
pub(super) fn protect(words: &mut Vec<std::ffi::OsString>) {
    if words.get(1).is_some_and(|word| word == "cc")
        && words
            .get(2)
            .is_some_and(|word| !["-h", "--help", "--"].iter().any(|own| word == own))
    {
        words.insert(2, "--".into());
    }
}

impl Cc {
    pub fn execute(self) -> Result<Status, Failure> {
        let build = CheckedBuild::new(&self.words)?;
        if let Some((clang, words)) = build.for_clang() {
            let cause = Command::new(clang).args(words).exec();
            return Err(Failure::usage(format!(
                "cannot run {}: {cause}",
                clang.display()
            )));
        }
        let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        build.run(colour, &mut |text| {
            _ = io::stderr().write_all(text.as_bytes())
        })?;
        Ok(Status::Clean)
    }
}
