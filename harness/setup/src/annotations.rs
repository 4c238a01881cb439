//! The comments that make a program a test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use clap::Parser;
use ucsan_explorer::{Checkers, Limits, Solving, Task};

use crate::{Error, SearchFlags};

#[derive(Clone, Debug)]
pub struct Annotations {
    /// A file in the suite's `metadata` folder.
    pub metadata: Option<String>,
    pub clang_args: Vec<String>,
    pub rules: Rules,
    /// The words of `ENV`, each known to be valid.
    words: Vec<String>,
}

/// How the program is explored and judged.
#[derive(Clone, Debug)]
pub enum Rules {
    /// It only has to build.
    Build,
    /// Every non-zero code that ends a run is listed here.
    Codes(BTreeMap<u8, Expectation>),
    /// It is explored as `cargo ucsan run` does, and gives exactly these lines and codes.
    Run {
        entry: Option<String>,
        flags: SearchFlags,
        /// The value of `--min-confidence`.
        lowest_grade: String,
        findings: BTreeSet<(u32, u8)>,
    },
}

/// How many seeds a code may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    AtLeastOne,
    Exactly(usize),
    Any,
    Never,
}

#[derive(Parser)]
#[command(
    no_binary_name = true,
    disable_help_flag = true,
    override_usage = "// RUN: [FLAGS]"
)]
struct RunLine {
    #[arg(long)]
    entry: Option<String>,
    #[arg(long, default_value = "low", value_parser = ["high", "medium", "low"])]
    min_confidence: String,
    /// Tests run side by side, each on one core.
    #[arg(short = 'j', long = "jobs")]
    _jobs: Option<usize>,
    #[command(flatten)]
    flags: SearchFlags,
    #[arg(last = true)]
    clang_args: Vec<String>,
}

type Effect = fn(&mut Task);

/// The words that `ENV` may have. Those with no effect ask for what is always so.
const WORDS: &[(&str, Effect)] = &[
    ("trace_bounds", |task| {
        (task.checkers.bounds, task.checkers.lifetimes) = (true, true)
    }),
    ("checker_nullderef", |task| task.checkers.null = true),
    ("KO_CHECKER_UBI", |task| task.checkers.uninitialised = true),
    ("no_upcast", |task| task.checkers.no_upcast = true),
    ("concrete_globals", |task| {
        task.switches.concrete_globals = true
    }),
    ("no_enlarge", |task| task.switches.no_enlarge = true),
    ("debug", |task| task.switches.show_output = true),
    ("KO_RESIGN_PTRARGS", |task| {
        task.switches.resign_pointer_arguments = true
    }),
    ("KO_USE_THOROUPY", |task| task.solving = Solving::Auto),
    ("KO_USE_Z3", |task| task.solving = Solving::Z3),
    ("KO_USE_FASTGEN", |task| task.solving = Solving::Fast),
    ("run_defaults", |_| ()),
    ("trace_bb", |_| ()),
    ("KO_TRACE_BB", |_| ()),
    ("KO_WRAP_INDIRECT_CALL", |_| ()),
    ("KO_USE_NATIVE_LIBCXX", |_| ()),
    ("KO_DONT_OPTIMIZE", |_| ()),
];

impl Annotations {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&ucsan_model::files::read(path)?)
            .map_err(|problem| Error::invalid(path, problem))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut lines = Lines::default();
        for (number, line) in (1..).zip(text.lines()) {
            lines
                .add(number, line)
                .map_err(|problem| format!("line {number}: {problem}"))?;
        }
        let rules = match lines.run {
            Some(_) if !lines.codes.is_empty() => {
                return Err(
                    "RUN takes the place of FLAG, DISCARD and ABSENT; use FINDING with it".into(),
                );
            }
            Some(words) => {
                let line = RunLine::try_parse_from(words).map_err(|error| {
                    format!(
                        "RUN: {}",
                        error.to_string().trim_start_matches("error: ").trim_end()
                    )
                })?;
                lines.clang_args.extend(line.clang_args);
                Rules::Run {
                    entry: line.entry,
                    flags: line.flags,
                    lowest_grade: line.min_confidence,
                    findings: lines.findings,
                }
            }
            None if !lines.findings.is_empty() => {
                return Err("FINDING needs a `// RUN:` line".into());
            }
            None if lines.codes.is_empty() => Rules::Build,
            None => Rules::Codes(lines.codes),
        };
        Ok(Self {
            metadata: lines.metadata,
            clang_args: lines.clang_args,
            rules,
            words: lines.words,
        })
    }

    /// Turns a task with the defaults of `cargo ucsan run` into the one that the test asks for.
    pub fn apply(&self, task: &mut Task) {
        match &self.rules {
            Rules::Run { flags, .. } => flags.apply(task),
            _ if self.words.iter().any(|word| word == "run_defaults") => {}
            Rules::Build | Rules::Codes(_) => {
                task.limits = Limits::Annotated;
                task.infer_contracts = false;
                task.checkers = Checkers::NONE;
            }
        }
        for effect in self.words.iter().filter_map(|word| effect_of(word)) {
            effect(task);
        }
    }
}

fn effect_of(word: &str) -> Option<Effect> {
    let word = word.strip_suffix("=1").unwrap_or(word);
    WORDS
        .iter()
        .find(|(known, _)| *known == word)
        .map(|&(_, effect)| effect)
}

/// What the lines so far add up to.
#[derive(Default)]
struct Lines {
    metadata: Option<String>,
    clang_args: Vec<String>,
    words: Vec<String>,
    codes: BTreeMap<u8, Expectation>,
    run: Option<Vec<String>>,
    findings: BTreeSet<(u32, u8)>,
}

impl Lines {
    fn add(&mut self, number: u32, line: &str) -> Result<(), String> {
        if let Some(("FINDING", codes)) = line
            .rsplit_once("//")
            .and_then(|(_, comment)| keyed(comment))
        {
            if codes.is_empty() {
                return Err("FINDING needs a code, such as 152".into());
            }
            for item in codes.split_whitespace() {
                self.findings.insert((number, code(item)?));
            }
            return Ok(());
        }
        let Some((key, value)) = line.strip_prefix("//").and_then(keyed) else {
            return Ok(());
        };
        let flags = || shlex::split(value).ok_or("a quote is not closed");
        match key {
            "METADATA" if self.metadata.is_some() => {
                return Err("a test has only one METADATA".into());
            }
            "METADATA" => self.metadata = Some(value.trim_matches('"').to_owned()),
            "CFLAGS" => self.clang_args.extend(flags()?),
            "RUN" => self.run.get_or_insert_default().extend(flags()?),
            "ENV" => value
                .split_whitespace()
                .try_for_each(|word| self.add_word(word))?,
            "FLAG" | "DISCARD" | "ABSENT" => value
                .split_whitespace()
                .try_for_each(|item| self.add_code(key, item))?,
            _ => {}
        }
        Ok(())
    }

    fn add_word(&mut self, word: &str) -> Result<(), String> {
        if effect_of(word).is_none() {
            let known: Vec<_> = WORDS.iter().map(|(word, _)| *word).collect();
            return Err(format!(
                "ENV has no word `{word}`; choose from {}",
                known.join(", ")
            ));
        }
        self.words.push(word.to_owned());
        Ok(())
    }

    fn add_code(&mut self, key: &str, item: &str) -> Result<(), String> {
        use Expectation::{Any, AtLeastOne, Exactly, Never};
        let (code, new) = match (key, item.split_once(',')) {
            ("FLAG", Some((text, count))) => match count.parse() {
                Ok(0) => (code(text)?, AtLeastOne),
                Ok(count) => (code(text)?, Exactly(count)),
                Err(_) => {
                    return Err(format!(
                        "`{item}` is neither CODE nor CODE,COUNT; separate codes by spaces alone"
                    ));
                }
            },
            ("FLAG", None) => (code(item)?, AtLeastOne),
            ("DISCARD", _) => (code(item)?, Any),
            _ => (code(item)?, Never),
        };
        let old = self.codes.entry(code).or_insert(Any);
        *old = match (*old, new) {
            (Any, both)
            | (both, Any)
            | (AtLeastOne, both @ Exactly(_))
            | (both @ Exactly(_), AtLeastOne) => both,
            _ if *old == new => new,
            _ => {
                return Err(format!(
                    "`{item}` contradicts what is said of {code} earlier"
                ));
            }
        };
        Ok(())
    }
}

fn keyed(comment: &str) -> Option<(&str, &str)> {
    comment
        .split_once(':')
        .map(|(key, value)| (key.trim(), value.trim()))
}

fn code(text: &str) -> Result<u8, String> {
    text.parse()
        .map_err(|_| format!("`{text}` is not an exit code, a number from 0 to 255"))
}

#[cfg(test)]
mod tests {
    use ucsan_model::FunctionId;

    use super::Expectation::*;
    use super::*;

    fn task_of(annotations: &Annotations) -> Task {
        let mut task = Task::new(FunctionId(0));
        annotations.apply(&mut task);
        task
    }

    #[test]
    fn repeated_lines_add_up() {
        let text = "// METADATA: a.yaml \n// FLAG: 200 152,2\n//FLAG:201,0\n  // FLAG: 9\n// DISCARD: 1\n\
                    // ABSENT: 199\n// ENV: trace_bounds\n// ENV: KO_TRACE_BB no_enlarge\n// CFLAGS: -O2 '-DA=b c'";
        let annotations = Annotations::parse(text).unwrap();
        assert_eq!(annotations.metadata.as_deref(), Some("a.yaml"));
        assert_eq!(annotations.clang_args, ["-O2", "-DA=b c"]);
        let expected = [
            (1, Any),
            (152, Exactly(2)),
            (199, Never),
            (200, AtLeastOne),
            (201, AtLeastOne),
        ];
        assert!(matches!(&annotations.rules, Rules::Codes(codes) if *codes == expected.into()));
        let task = task_of(&annotations);
        assert_eq!(
            task.checkers,
            Checkers {
                bounds: true,
                lifetimes: true,
                ..Checkers::NONE
            }
        );
        assert!(
            task.switches.no_enlarge && !task.infer_contracts && task.limits == Limits::Annotated
        );
    }

    #[test]
    fn run_keeps_the_defaults() {
        let annotations =
            Annotations::parse("// RUN: --entry f --loop-limit 3\n*p = 0; // FINDING: 153\n")
                .unwrap();
        assert!(
            matches!(&annotations.rules, Rules::Run { findings, .. } if *findings == [(2, 153)].into())
        );
        let task = task_of(&annotations);
        assert!(
            task.infer_contracts
                && task.checkers == Checkers::DEFAULT
                && task.limits == Limits::Loops(3)
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("\n// FLAG: 256", "line 2: `256` is not an exit code"),
            ("// FLAG: 200, 3", "neither CODE nor CODE,COUNT"),
            ("// FLAG: 200\n// ABSENT: 200", "contradicts"),
            ("// ENV: trace_bound", "choose from trace_bounds"),
            ("// RUN: --bugdet 1s", "--budget"),
            ("// RUN:\n// FLAG: 1", "takes the place"),
            ("x; // FINDING: 152", "needs a `// RUN:`"),
        ] {
            let message = Annotations::parse(text).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
