//! `cargo ucsan contracts`.

use std::time::Duration;

use ucsan_pipeline::config::SearchOptions;
use ucsan_pipeline::scan::Scan;

use super::context::Context;
use super::flags::SurveyFlags;
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan contracts src/*.c --public include -- -Iinclude
  cargo ucsan contracts -p libz-sys --features static

Copy a table into ucsan.toml and edit it, to overrule what was guessed or learnt.";

const HEADING: &str = "\
# What each public function asks of its callers. A comment names the source of each contract:
# ucsan.toml, an attribute, a type, the project's callers, the behaviour of trial calls, a name,
# or a parameter's position. The last three are guesses.
version = 1
";

/// Learning ends by itself long before this, unless calls hang.
const LEARNING: Duration = Duration::from_secs(120);

/// Print what is known of each public function of a C or C++ library, as ucsan.toml
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Contracts {
    #[command(flatten)]
    survey: SurveyFlags,
    /// Also learn from the project's tests and examples
    #[arg(long)]
    tests: bool,
    /// Run without confinement, where the kernel refuses it
    #[arg(long)]
    no_confine: bool,
}

impl Contracts {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let mut options = SearchOptions::default();
        options.switches.unconfined = self.no_confine;
        let text = context.with_pipeline(|pipeline| -> Result<_, Failure> {
            let survey = self.survey.survey(pipeline, false)?;
            let mut text = HEADING.to_owned();
            for mut library in Scan::new(*pipeline, &survey, &options)?.libraries()? {
                library.learn(pipeline, LEARNING, self.tests)?;
                text += &library.contracts();
            }
            Ok(text)
        })?;
        context.console.print(&text)?;
        Ok(Status::Clean)
    }
}
