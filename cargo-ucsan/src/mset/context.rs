//! What the flags that every command takes come to.

use std::path::PathBuf;

use anstream::adapter::strip_str;
use ucsan_mset::Settings;

use super::args::Choice;
use crate::shell::{Console, Failure};

pub(super) struct Context {
    pub(super) console: Console,
    pub(super) choice: Choice,
    /// The folder of test cases, which need not exist.
    pub(super) folder: PathBuf,
    pub(super) settings: Settings,
}

impl Context {
    /// Prints `text` with its ANSI colours, if they are wanted.
    pub(super) fn print_colored(&self, text: &str) -> Result<(), Failure> {
        if self.console.colored() {
            return self.console.print(text);
        }
        self.console.print(&strip_str(text).to_string())
    }
}
