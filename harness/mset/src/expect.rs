//! Stored verdicts, as a gate: an earlier JSON report, or a table that a person wrote.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::{Case, CaseResult, Error, Verdict};

/// The verdicts that cases are expected to get.
#[derive(Debug)]
pub struct Expectations {
    path: PathBuf,
    columns: Vec<Column>,
}

#[derive(Debug, Default)]
struct Column {
    sanitizer: String,
    /// The first rule that matches a case holds.
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    cases: WildMatch,
    allowed: Vec<Verdict>,
    /// `allowed` as it was written.
    spelling: String,
}

impl Expectations {
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&ucsan_model::files::read(path)?, path)
    }

    /// `path` only names the text in messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        let columns = match text.trim_start().starts_with('{') {
            true => from_report(text),
            false => from_table(text),
        };
        let path = path.to_owned();
        match columns {
            Ok(columns) => Ok(Self { path, columns }),
            Err((line, problem)) => Err(Error::Malformed {
                path,
                line,
                problem,
            }),
        }
    }

    /// A file with a single column is for any sanitizer.
    fn column(&self, sanitizer: &str) -> Option<&Column> {
        match &self.columns[..] {
            [only] => Some(only),
            columns => columns
                .iter()
                .find(|column| column.sanitizer.eq_ignore_ascii_case(sanitizer)),
        }
    }

    fn rule(&self, sanitizer: &str, case: &str) -> Option<&Rule> {
        self.column(sanitizer)?
            .rules
            .iter()
            .find(|rule| rule.cases.matches(case))
    }

    /// Fails if the file says nothing about these cases, since such a gate could never close.
    pub fn check_covers(&self, sanitizer: &str, cases: &[Case]) -> Result<(), Error> {
        let problem = if self.column(sanitizer).is_none() {
            let names: Vec<_> = self
                .columns
                .iter()
                .map(|column| column.sanitizer.as_str())
                .collect();
            format!(
                "there are no verdicts for {sanitizer}, only for: {}; add them",
                names.join(", ")
            )
        } else if cases
            .iter()
            .all(|case| self.rule(sanitizer, &case.name).is_none())
        {
            "none of the selected cases is named here; check the names and --filter".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Malformed {
            path: self.path.clone(),
            line: 1,
            problem,
        })
    }

    /// A sentence, if any repeat of the case got a verdict that the file rules out.
    pub fn difference(&self, sanitizer: &str, case: &CaseResult) -> Option<String> {
        let rule = self.rule(sanitizer, &case.name)?;
        let verdict = case
            .verdicts
            .iter()
            .find(|verdict| !rule.allowed.contains(verdict))?;
        Some(format!(
            "{} is {verdict}, but {} was expected",
            case.name, rule.spelling
        ))
    }
}

impl Rule {
    /// `spelling` is verdicts or `detected`, joined by `|`.
    fn new(cases: &str, spelling: &str) -> Option<Self> {
        let mut allowed = Vec::new();
        for word in spelling.to_lowercase().split('|') {
            let before = allowed.len();
            allowed.extend(Verdict::ALL.into_iter().filter(|verdict| {
                word == verdict.name() || word == "detected" && verdict.scores()
            }));
            if allowed.len() == before {
                return None;
            }
        }
        Some(Self {
            cases: WildMatch::new(cases),
            allowed,
            spelling: spelling.to_owned(),
        })
    }
}

type Parsed = Result<Vec<Column>, (usize, String)>;

fn from_report(text: &str) -> Parsed {
    #[derive(Deserialize)]
    struct Report {
        schema: u32,
        sanitizers: Vec<Sanitizer>,
    }
    #[derive(Deserialize)]
    struct Sanitizer {
        name: String,
        cases: Vec<Stored>,
    }
    #[derive(Deserialize)]
    struct Stored {
        name: String,
        verdict: Verdict,
        #[serde(default)]
        verdicts: Vec<Verdict>,
    }

    let report: Report = serde_json::from_str(text).map_err(|error| {
        (
            error.line(),
            format!("{error}; write the file with --format json"),
        )
    })?;
    if report.schema != crate::report::SCHEMA {
        return Err((
            1,
            format!(
                "schema {} is not known; upgrade cargo mset, or write the file again",
                report.schema
            ),
        ));
    }
    let rule = |mut case: Stored| {
        case.verdicts.push(case.verdict);
        // Address randomisation alone turns one of these into the other.
        let luck = [Verdict::Crashed, Verdict::Precondition];
        if case.verdicts.iter().any(|verdict| luck.contains(verdict)) {
            case.verdicts.extend(luck);
        }
        let seen = Verdict::ALL
            .into_iter()
            .filter(|verdict| case.verdicts.contains(verdict));
        Rule::new(
            &case.name,
            &seen.map(Verdict::name).collect::<Vec<_>>().join("|"),
        )
    };
    let column = |sanitizer: Sanitizer| Column {
        sanitizer: sanitizer.name,
        rules: sanitizer.cases.into_iter().filter_map(rule).collect(),
    };
    Ok(report.sanitizers.into_iter().map(column).collect())
}

fn from_table(text: &str) -> Parsed {
    let mut columns = vec![Column::default()];
    let rows = text.lines().zip(1..).filter_map(|(line, number)| {
        let line = line.split('#').next()?;
        let cells = line.split(|c: char| c.is_whitespace() || ",;\"'".contains(c));
        let mut cells = cells.filter(|cell| !cell.is_empty());
        Some((number, cells.next()?, cells.collect::<Vec<_>>()))
    });
    for (index, (number, cases, cells)) in rows.enumerate() {
        if index == 0 && cases.eq_ignore_ascii_case("case") {
            let column = |name: &&str| Column {
                sanitizer: (*name).to_owned(),
                rules: Vec::new(),
            };
            columns = cells.iter().map(column).collect();
            continue;
        }
        if cells.len() != columns.len() {
            let problem = format!(
                "expected a case and {} verdict(s), but found {}; a first line `case NAME...` names several columns",
                columns.len(),
                cells.len()
            );
            return Err((number, problem));
        }
        for (column, cell) in columns.iter_mut().zip(cells) {
            let names = || Verdict::ALL.map(Verdict::name).join(", ");
            let rule = Rule::new(cases, cell).ok_or_else(|| {
                (
                    number,
                    format!(
                        "`{cell}` is not a verdict; write one of: {}, detected",
                        names()
                    ),
                )
            })?;
            column.rules.push(rule);
        }
    }
    Ok(columns)
}
