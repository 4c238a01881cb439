//! The comments that make a program a test.

use std::collections::{BTreeMap, BTreeSet};

use ucsan_explorer::{Checkers, Solving};
use ucsan_model::Confidence;
use ucsan_pipeline::config::SearchOptions;

#[derive(Clone, Debug)]
pub struct Annotations {
    /// A file in the suite's `metadata` folder.
    pub metadata: Option<String>,
    pub entry: Option<String>,
    pub clang_args: Vec<String>,
    pub no_field_bounds: bool,
    pub options: SearchOptions,
    pub rules: Rules,
}

/// What has to come of the program.
#[derive(Clone, Debug)]
pub enum Rules {
    /// It only has to build.
    Build,
    /// Every non-zero code that ends a run is listed here.
    Codes(BTreeMap<u8, Expectation>),
    /// It is explored as `cargo ucsan run` does, and gives exactly these lines and codes.
    Run {
        /// The value of `--min-confidence`.
        lowest_grade: Confidence,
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

/// What the flags of `// RUN:` say.
#[derive(Debug, Default)]
pub struct RunLine {
    pub entry: Option<String>,
    pub lowest_grade: Option<Confidence>,
    pub options: SearchOptions,
    pub no_field_bounds: bool,
    pub clang_args: Vec<String>,
}

/// Reads the words of `// RUN:`. They are the flags of `cargo ucsan run`, so the command supplies this.
pub type ParseRun = fn(Vec<String>) -> Result<RunLine, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("line {number}: {source}")]
    InLine { number: u32, source: Box<Mistake> },
    #[error("RUN takes the place of FLAG, DISCARD and ABSENT; use FINDING with it")]
    RunWithCodes,
    #[error("RUN: {0}")]
    Run(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("FINDING needs a `// RUN:` line")]
    FindingWithoutRun,
    #[error("FINDING needs a code, such as 152")]
    FindingWithoutCode,
    #[error("a quote is not closed")]
    OpenQuote,
    #[error("a test has only one METADATA")]
    SecondMetadata,
    #[error("ENV has no word `{0}`; choose from {words}", words = WORDS.map(|(word, _)| word).join(", "))]
    UnknownWord(String),
    #[error("`{0}` is neither CODE nor CODE,COUNT; separate codes by spaces alone")]
    NoCount(String),
    #[error("`{item}` contradicts what is said of {code} earlier")]
    Contradiction { item: String, code: u8 },
    #[error("`{0}` is not an exit code, a number from 0 to 255")]
    NoCode(String),
}

type Effect = fn(&mut SearchOptions);

/// The words that `ENV` may have. Those with no effect ask for what is always so.
const WORDS: [(&str, Effect); 17] = [
    ("trace_bounds", |options| {
        checkers(options).bounds = true;
        checkers(options).lifetimes = true;
    }),
    ("checker_nullderef", |options| checkers(options).null = true),
    ("KO_CHECKER_UBI", |options| {
        checkers(options).uninitialised = true
    }),
    ("no_upcast", |options| checkers(options).no_upcast = true),
    ("concrete_globals", |options| {
        options.switches.concrete_globals = true
    }),
    ("no_enlarge", |options| options.switches.no_enlarge = true),
    ("debug", |options| options.switches.show_output = true),
    ("KO_RESIGN_PTRARGS", |options| {
        options.switches.resign_pointer_arguments = true
    }),
    ("KO_USE_THOROUPY", |options| {
        options.solving = Some(Solving::Auto)
    }),
    ("KO_USE_Z3", |options| options.solving = Some(Solving::Z3)),
    ("KO_USE_FASTGEN", |options| {
        options.solving = Some(Solving::Fast)
    }),
    (RUN_DEFAULTS, |_| ()),
    ("trace_bb", |_| ()),
    ("KO_TRACE_BB", |_| ()),
    ("KO_WRAP_INDIRECT_CALL", |_| ()),
    ("KO_USE_NATIVE_LIBCXX", |_| ()),
    ("KO_DONT_OPTIMIZE", |_| ()),
];

/// The word that keeps the defaults of `cargo ucsan run` in a test that is judged by its codes.
const RUN_DEFAULTS: &str = "run_defaults";

fn checkers(options: &mut SearchOptions) -> &mut Checkers {
    options.checkers.get_or_insert(Checkers::DEFAULT)
}

impl Annotations {
    pub fn parse(text: &str, parse_run: ParseRun) -> Result<Self, Mistake> {
        let mut lines = Lines::default();
        for (number, line) in (1..).zip(text.lines()) {
            let in_line = |mistake: Mistake| Mistake::InLine {
                number,
                source: mistake.into(),
            };
            lines.add(number, line).map_err(in_line)?;
        }
        let mut run = RunLine::default();
        let rules = match lines.run {
            Some(_) if !lines.codes.is_empty() => return Err(Mistake::RunWithCodes),
            Some(words) => {
                run = parse_run(words).map_err(Mistake::Run)?;
                Rules::Run {
                    lowest_grade: run.lowest_grade.unwrap_or(Confidence::Low),
                    findings: lines.findings,
                }
            }
            None if !lines.findings.is_empty() => return Err(Mistake::FindingWithoutRun),
            None if lines.codes.is_empty() => Rules::Build,
            None => Rules::Codes(lines.codes),
        };
        let mut options = run.options;
        if !matches!(rules, Rules::Run { .. })
            && !lines.words.iter().any(|word| word == RUN_DEFAULTS)
        {
            options.ucsan_rules = true;
            options.checkers = Some(Checkers::NONE);
        }
        for effect in lines.words.iter().filter_map(|word| effect_of(word)) {
            effect(&mut options);
        }
        Ok(Self {
            metadata: lines.metadata,
            entry: run.entry,
            clang_args: [lines.clang_args, run.clang_args].concat(),
            no_field_bounds: run.no_field_bounds,
            options,
            rules,
        })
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
    fn add(&mut self, number: u32, line: &str) -> Result<(), Mistake> {
        if let Some(("FINDING", codes)) = line
            .rsplit_once("//")
            .and_then(|(_, comment)| keyed(comment))
        {
            if codes.is_empty() {
                return Err(Mistake::FindingWithoutCode);
            }
            for item in codes.split_whitespace() {
                self.findings.insert((number, code(item)?));
            }
            return Ok(());
        }
        let Some((key, value)) = line.strip_prefix("//").and_then(keyed) else {
            return Ok(());
        };
        let flags = || shlex::split(value).ok_or(Mistake::OpenQuote);
        match key {
            "METADATA" if self.metadata.is_some() => {
                return Err(Mistake::SecondMetadata);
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

    fn add_word(&mut self, word: &str) -> Result<(), Mistake> {
        if effect_of(word).is_none() {
            return Err(Mistake::UnknownWord(word.into()));
        }
        self.words.push(word.to_owned());
        Ok(())
    }

    fn add_code(&mut self, key: &str, item: &str) -> Result<(), Mistake> {
        use Expectation::{Any, AtLeastOne, Exactly, Never};
        let (code, new) = match (key, item.split_once(',')) {
            ("FLAG", Some((text, count))) => match count.parse() {
                Ok(0) => (code(text)?, AtLeastOne),
                Ok(count) => (code(text)?, Exactly(count)),
                Err(_) => return Err(Mistake::NoCount(item.into())),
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
                return Err(Mistake::Contradiction {
                    item: item.into(),
                    code,
                });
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

fn code(text: &str) -> Result<u8, Mistake> {
    text.parse().map_err(|_| Mistake::NoCode(text.into()))
}
