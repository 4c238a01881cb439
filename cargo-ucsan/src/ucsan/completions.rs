//! `cargo ucsan completions`.

use super::context::Context;
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan completions bash > ~/.local/share/bash-completion/completions/cargo-ucsan
  cargo ucsan completions zsh > ~/.zfunc/_cargo-ucsan
  cargo ucsan completions fish > ~/.config/fish/completions/cargo-ucsan.fish";

/// Print a script that makes a shell complete the arguments of `cargo-ucsan`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, context: &Context, mut cli: clap::Command) -> Result<Status, Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "cargo-ucsan", &mut script);
        context.console.print(&String::from_utf8_lossy(&script))?;
        Ok(Status::Clean)
    }
}
