//! The command line: our subcommands, and beside them the flags of MSET.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

use crate::shell::CommonFlags;

const EXAMPLES: &str = "\
Examples:
  cargo mset test --sanitizer asan                   which bugs does ASan catch?
  cargo mset test --sanitizer mine.xml --baseline    your own sanitizer, beside none
  cargo mset list --sanitizers                       what can be measured here
  cargo mset --evaluate asan_clang.xml               a command line of MSET's

Exit codes:
  0 measured   1 --expect or --min-score failed   2 bad arguments or a missing tool
  3 `compile` could not build a program   70 a fault of ours   130 interrupted";

const TEST_EXAMPLES: &str = "\
Examples:
  cargo mset test --sanitizer asan --filter double_free -v    # with commands and output
  cargo mset test --sanitizer asan memcheck --suite all --format html > report.html
  cargo mset test --sanitizer scudo --repeat 10
  cargo mset test --sanitizer mine.xml --format json > known.json
  cargo mset test --sanitizer mine.xml --expect known.json --min-score 140";

const LIST_EXAMPLES: &str = "\
Examples:
  cargo mset list --suite extended --filter strcpy
  cargo mset list --sanitizers";

const GENERATE_EXAMPLES: &str = "\
Example:
  cargo mset generate --test-case-dir cases
  cargo mset test --sanitizer asan --test-case-dir cases";

const COMPILE_EXAMPLES: &str = "\
Example:
  cargo mset compile --sanitizer asan --filter double_free
  cargo mset --evaluate-prebuilt-binaries asan";

/// Measure which memory bugs a sanitizer catches
#[derive(Parser)]
#[command(name = "cargo-mset", bin_name = "cargo mset", version, after_help = EXAMPLES)]
#[command(arg_required_else_help = true, max_term_width = 100)]
#[command(mut_arg("verbose", |flag| flag.help("Show each program's source path, commands and output")))]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten, next_help_heading = "MSET's flags, in place of a command")]
    pub(super) mset: Mset,
    #[command(flatten)]
    pub(super) choice: Choice,
    #[command(flatten)]
    pub(super) common: CommonFlags,
}

/// Which cases, and which compiler.
#[derive(Args)]
#[command(next_help_heading = "Cases")]
pub(super) struct Choice {
    /// The folder of test cases, as C files that you may edit or add to
    #[arg(long, global = true, value_name = "DIR")]
    pub(super) test_case_dir: Option<PathBuf>,
    /// Only cases whose name contains this; may be repeated
    #[arg(long, global = true, value_name = "TEXT")]
    pub(super) filter: Vec<String>,
    /// Which cases [default: core, or all that a folder holds]
    #[arg(long, global = true)]
    pub(super) suite: Option<Suites>,
    /// The compiler that stands in for plain `clang` [default: clang, or the newest clang-N]
    #[arg(long, global = true, value_name = "CLANG")]
    pub(super) cc: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Suites {
    Core,
    Extended,
    All,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Build and run the cases under sanitizers, and score them
    #[command(after_help = TEST_EXAMPLES)]
    Test {
        /// A name from `list --sanitizers`, or an XML file; several are shown side by side
        #[arg(long, required = true, num_args = 1.., value_name = "NAME|FILE.xml")]
        sanitizer: Vec<PathBuf>,
        #[command(flatten)]
        options: Measure,
    },
    /// List the cases, or the sanitizers
    #[command(after_help = LIST_EXAMPLES)]
    List {
        /// List the shipped configurations, and whether each can run here
        #[arg(long)]
        sanitizers: bool,
        /// The form of the list
        #[arg(long, default_value = "text")]
        format: ListFormat,
    },
    /// Write the cases as C files, by default to test_cases in the --out folder
    #[command(after_help = GENERATE_EXAMPLES)]
    Generate {
        /// First remove the test cases and binaries that are there; other files stay
        #[arg(long)]
        clean_test_cases: bool,
    },
    /// Build the cases into test_case_binaries in the folder of test cases, and run none
    #[command(after_help = COMPILE_EXAMPLES)]
    Compile {
        /// A name from `list --sanitizers`, or an XML file
        #[arg(long, value_name = "NAME|FILE.xml")]
        sanitizer: PathBuf,
        /// Also build them without the sanitizer
        #[arg(long)]
        baseline: bool,
    },
}

/// How to measure, and what to do with the result.
#[derive(Args, Clone, Default, PartialEq)]
pub(super) struct Measure {
    /// Also measure the same compiler without the sanitizer
    #[arg(long, visible_alias = "evaluate-baseline")]
    pub(super) baseline: bool,
    /// Run each program N times, and show the mean and σ
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) repeat: Option<u16>,
    /// Exit 1 unless the verdicts are those of this JSON report or table
    #[arg(long, value_name = "FILE")]
    pub(super) expect: Option<PathBuf>,
    /// Exit 1 if a sanitizer scores less than this
    #[arg(long, value_name = "N", value_parser = score)]
    pub(super) min_score: Option<f64>,
    /// Neither read nor write stored results
    #[arg(long)]
    pub(super) no_cache: bool,
    /// Run the configured commands to the letter, with none of the shortcuts
    #[arg(long)]
    pub(super) exact: bool,
    /// Carry on with a case after its first miss
    #[arg(long)]
    pub(super) run_all_variants: bool,
    /// Keep the binaries, in test_case_binaries in the folder of test cases
    #[arg(long)]
    pub(super) keep_binaries: bool,
    /// End the text report with the table of scores in Markdown
    #[arg(long, conflicts_with = "format")]
    pub(super) print_table_summary: bool,
    /// The form of the report
    #[arg(long, default_value = "text")]
    pub(super) format: Format,
}

fn score(text: &str) -> Result<f64, &'static str> {
    let score = text
        .parse()
        .ok()
        .filter(|n: &f64| n.is_finite() && *n >= 0.0);
    score.ok_or("give a number of cases, such as 140")
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    Junit,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum ListFormat {
    Text,
    Json,
}

#[derive(Args, Default, PartialEq)]
#[command(group(ArgGroup::new("evaluation").args(["evaluate", "evaluate_prebuilt_binaries"])))]
pub(super) struct Mset {
    /// Measure a sanitizer with the files in the folder of test cases
    #[arg(long, value_name = "FILE.xml")]
    pub(super) evaluate: Option<PathBuf>,
    /// Measure it with the binaries that --compile or --keep-binaries left
    #[arg(long, value_name = "FILE.xml")]
    pub(super) evaluate_prebuilt_binaries: Option<PathBuf>,
    /// Build the test cases, and run none
    #[arg(long, value_name = "FILE.xml")]
    pub(super) compile: Option<PathBuf>,
    /// Write the test cases to their folder, which must be empty
    #[arg(long)]
    pub(super) generate: bool,
    /// With --generate: first remove the test cases and binaries that are there
    #[arg(long)]
    pub(super) clean_test_cases: bool,
    #[command(flatten)]
    pub(super) options: Measure,
}
