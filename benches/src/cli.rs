//! The options of `./x bench`.

use std::path::PathBuf;
use std::process::Command;

use clap::{Parser, ValueEnum, value_parser};

/// Compares cargo-ucsan with libFuzzer and AddressSanitizer, on libraries that crates bundle
#[derive(Parser)]
#[command(bin_name = "./x bench")]
pub struct Cli {
    /// The cargo-ucsan to measure [default: a release build of this checkout]
    #[arg(long, value_name = "PATH", value_parser = |path: &str| std::fs::canonicalize(path))]
    pub ucsan: PathBuf,
    /// The version of clang and llvm-cov, which `./x` passes
    #[arg(long, value_name = "N", hide = true)]
    pub llvm: u32,
    /// Only the libraries or workloads whose name contains one of these
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',')]
    pub filter: Vec<String>,
    /// Take the median of this many runs [default: 3, or 1 beside KLEE]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub repeat: Option<u16>,
    /// Another folder of libraries, in place of benches/libraries or benches/programs
    #[arg(long, value_name = "DIR")]
    pub libraries: Option<PathBuf>,
    /// How many cores work side by side; each trial has one to itself
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub jobs: u16,

    /// The length of a trial
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = value_parser!(u32).range(1..), help_heading = "Beside libFuzzer")]
    pub time: u32,
    /// The engines to run
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "libfuzzer,auto,fuzz,concolic,scan",
        help_heading = "Beside libFuzzer"
    )]
    pub engines: Vec<Engine>,
    /// Keep the builds, and each trial's corpus and log, in a new folder under this one
    #[arg(long, value_name = "DIR", help_heading = "Beside libFuzzer")]
    pub keep: Option<PathBuf>,

    /// Time compiling and running whole programs with `cargo ucsan cc`
    #[arg(long, conflicts_with_all = ["klee", "paths", "folders"], help_heading = "Beside AddressSanitizer")]
    pub cc: bool,

    /// Scan crates with a published bug, and their fixed versions, for --time each
    #[arg(long, conflicts_with_all = ["cc", "klee", "paths", "folders"], help_heading = "On published bugs")]
    pub recall: bool,
    /// Take the bugs that were not used in tuning, of which some are expected to be missed
    #[arg(long, requires = "recall", help_heading = "On published bugs")]
    pub held_out: bool,

    /// More folders of workloads, beside those in benches/workloads
    #[arg(value_name = "DIR", help_heading = "Beside KLEE")]
    pub folders: Vec<PathBuf>,
    /// Time `--search paths` beside this existing KLEE, built with STP
    #[arg(long, value_name = "PATH", help_heading = "Beside KLEE")]
    pub klee: Option<PathBuf>,
    /// Time `--search paths` even without a KLEE
    #[arg(long, help_heading = "Beside KLEE")]
    pub paths: bool,
    /// The LLVM version of that KLEE, whose clang and llvm-link must be installed
    #[arg(
        long,
        value_name = "N",
        default_value_t = 14,
        help_heading = "Beside KLEE"
    )]
    pub klee_llvm: u32,
    /// Compare processor time instead of elapsed time, on a machine that is busy
    #[arg(long, help_heading = "Beside KLEE")]
    pub cpu_time: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    Libfuzzer,
    Auto,
    Fuzz,
    Concolic,
    /// A scan through the public headers, with no harness
    Scan,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Libfuzzer => "libFuzzer",
            Self::Auto => "auto",
            Self::Fuzz => "fuzz",
            Self::Concolic => "concolic",
            Self::Scan => "scan",
        }
    }
}

impl Cli {
    pub fn wants(&self, name: &str) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|text| name.contains(text))
    }

    /// A command for clang or one of LLVM's tools.
    pub fn tool(&self, name: &str) -> Command {
        Command::new(format!("{name}-{}", self.llvm))
    }
}
