//! The flags that several subcommands share.

mod run_line;
mod search;
mod target;

pub use run_line::parse_run_line;
pub(super) use search::SearchFlags;
pub(super) use target::{ConfigFlag, SurveyFlags, TargetFlags};
