//! Verdicts, and the scores that follow from them.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{Bug, Suite};

/// What became of a case. The first that applies to any of its programs holds.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Unbuilt,
    Invalid,
    Missed,
    Crashed,
    Reported,
    Incompatible,
    Precondition,
}

impl Verdict {
    /// In the order in which reports show them: the parts of the score, then the rest.
    pub const ALL: [Self; 7] = [
        Self::Reported,
        Self::Crashed,
        Self::Precondition,
        Self::Incompatible,
        Self::Missed,
        Self::Invalid,
        Self::Unbuilt,
    ];

    /// Whether MSET counts the case as detected.
    pub fn scores(self) -> bool {
        self > Self::Missed
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Unbuilt => "a program did not compile",
            Self::Invalid => "a program with no bug was stopped",
            Self::Missed => "the bug went through",
            Self::Crashed => "the program died with no report",
            Self::Reported => "the sanitizer caught the bug",
            Self::Incompatible => "not attempted: the bug needs glibc",
            Self::Precondition => "not attempted: the layout rules the bug out",
        }
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    Timeout,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exit(code) => write!(f, "exit {code}"),
            Self::Timeout => f.write_str("a timeout"),
            Self::Signal(number) => {
                let name = match number {
                    libc::SIGILL => " (SIGILL)",
                    libc::SIGTRAP => " (SIGTRAP)",
                    libc::SIGABRT => " (SIGABRT)",
                    libc::SIGBUS => " (SIGBUS)",
                    libc::SIGKILL => " (SIGKILL)",
                    libc::SIGSEGV => " (SIGSEGV)",
                    _ => "",
                };
                write!(f, "signal {number}{name}")
            }
        }
    }
}

/// One run of one program, or its failed build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProgramResult {
    pub name: String,
    /// The path of the source.
    pub source: String,
    /// Shell commands that build and run it again.
    pub commands: Vec<String>,
    /// `None` for a validation program that finished.
    pub verdict: Option<Verdict>,
    pub ending: Ending,
    pub output: String,
    pub cached: bool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseResult {
    pub name: String,
    /// One for each repeat, and so never empty.
    pub verdicts: Vec<Verdict>,
    /// The programs that ran, in order. One appears again for each new way in which it ended.
    pub programs: Vec<ProgramResult>,
}

impl CaseResult {
    pub fn bug(&self) -> Bug {
        Bug::of_case(&self.name)
    }

    /// The verdict of the first repeat.
    pub fn verdict(&self) -> Verdict {
        self.verdicts[0]
    }

    /// Whether its repeats got different verdicts.
    pub fn varies(&self) -> bool {
        !self.verdicts.iter().all_equal()
    }

    /// The first program that shows `verdict`.
    pub fn evidence(&self, verdict: Verdict) -> Option<&ProgramResult> {
        self.programs
            .iter()
            .find(|run| run.verdict == Some(verdict))
    }

    /// Whether no program had to run.
    pub fn cached(&self) -> bool {
        self.programs.iter().all(|program| program.cached)
    }
}

/// What one sanitizer did with a set of cases.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    pub name: String,
    /// The program that the compile command starts with.
    pub compiler: String,
    pub cases: Vec<CaseResult>,
    /// The same cases without the sanitizer.
    pub baseline: Option<Box<Measurement>>,
}

impl Measurement {
    pub fn repeats(&self) -> usize {
        self.cases.first().map_or(1, |case| case.verdicts.len())
    }

    /// The bug types of `suite` that have a case here.
    pub fn bugs(&self, suite: Suite) -> Vec<Bug> {
        let present = |bug: &Bug| bug.suite() == suite && self.total(&[*bug]) > 0;
        Bug::all().filter(present).collect()
    }

    fn cases_of<'a>(&'a self, bugs: &'a [Bug]) -> impl Iterator<Item = &'a CaseResult> {
        self.cases.iter().filter(|case| bugs.contains(&case.bug()))
    }

    /// How many cases there are of these bug types.
    pub fn total(&self, bugs: &[Bug]) -> usize {
        self.cases_of(bugs).count()
    }

    /// How many of them have `verdict`.
    pub fn count(&self, bugs: &[Bug], verdict: Verdict) -> Spread {
        self.count_if(bugs, |other| other == verdict)
    }

    fn count_if(&self, bugs: &[Bug], counts: impl Fn(Verdict) -> bool) -> Spread {
        let mut spread = vec![0; self.repeats()];
        for case in self.cases_of(bugs) {
            for (count, verdict) in spread.iter_mut().zip(&case.verdicts) {
                *count += usize::from(counts(*verdict));
            }
        }
        Spread(spread)
    }

    /// MSET's score for these bug types.
    pub fn score(&self, bugs: &[Bug]) -> Spread {
        self.count_if(bugs, Verdict::scores)
    }
}

/// A count, once for each repeat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spread(Vec<usize>);

impl Spread {
    pub fn each(&self) -> &[usize] {
        &self.0
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<usize>() as f64 / self.0.len() as f64
    }

    /// The sample standard deviation; 0 for a single repeat.
    pub fn sigma(&self) -> f64 {
        let mean = self.mean();
        let square = |&count: &usize| (count as f64 - mean).powi(2);
        let squares: f64 = self.0.iter().map(square).sum();
        (squares / (self.0.len() - 1).max(1) as f64).sqrt()
    }
}

/// The count, or the mean of the repeats.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", (self.mean() * 10.0).round() / 10.0)
    }
}
