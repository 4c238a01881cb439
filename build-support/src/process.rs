//! Runs a tool and gathers what it prints.

use std::io;
use std::process::Output;

/// Runs a command with no input. Its failure is no error here, but shows in the status.
pub(crate) fn run(command: &duct::Expression) -> io::Result<Output> {
    run_with_input(&command.stdin_null())
}

/// Like [`run`], but the command may read our standard input.
pub(crate) fn run_with_input(command: &duct::Expression) -> io::Result<Output> {
    tracing::debug!(?command, "running");
    command.stdout_capture().stderr_capture().unchecked().run()
}

/// A tool's output as text, without its last line end.
pub(crate) fn text(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().to_owned()
}
