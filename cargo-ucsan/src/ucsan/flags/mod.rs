//! The flags that several subcommands share.

mod corpus;
mod run_line;
mod search;
mod target;
mod tips;

pub(super) use corpus::CorpusFlags;
pub use run_line::parse_run_line;
pub(super) use search::SearchFlags;
pub(super) use target::{ConfigFlag, SurveyFlags, TargetFlags};
pub use tips::without_unsafe_tip;
