//! The flags of a test's `// RUN:` annotation.

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ucsan_model::Confidence;
use ucsan_testsuite::RunLine;

use super::search::SearchFlags;

#[derive(Parser)]
#[command(
    no_binary_name = true,
    disable_help_flag = true,
    override_usage = "// RUN: [FLAGS]"
)]
struct Flags {
    #[arg(long)]
    entry: Option<String>,
    #[arg(long, value_parser = PossibleValuesParser::new(["high", "medium", "low"]).try_map(|name| name.parse::<Confidence>()))]
    min_confidence: Option<Confidence>,
    /// Tests run side by side, each on one core.
    #[arg(short = 'j', long = "jobs")]
    _jobs: Option<usize>,
    #[command(flatten)]
    search: SearchFlags,
    #[arg(last = true)]
    clang_args: Vec<String>,
}

pub fn parse_run_line(
    words: Vec<String>,
) -> Result<RunLine, Box<dyn std::error::Error + Send + Sync>> {
    // Clap has no way to render an error without its heading.
    let flags = Flags::try_parse_from(words).map_err(|error| {
        super::without_unsafe_tip(error)
            .to_string()
            .trim_start_matches("error: ")
            .trim_end()
            .to_owned()
    })?;
    Ok(RunLine {
        entry: flags.entry,
        lowest_grade: flags.min_confidence,
        options: flags.search.options(),
        no_field_bounds: flags.search.no_field_bounds,
        clang_args: flags.clang_args,
    })
}
