//! Stored verdicts, as a gate: an earlier JSON report, or a table that a person wrote.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::error::{Error, Fault};
use crate::{Case, CaseResult, Verdict};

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
        let columns = if text.trim_start().starts_with('{') {
            from_report(text)
        } else {
            from_table(text)
        };
        Ok(Self {
            path: path.to_owned(),
            columns: columns.map_err(|fault| fault.in_file(path))?,
        })
    }

    /// A file with a single column is for any sanitizer.
    fn column(&self, sanitizer: &str) -> Option<&Column> {
        let is_named = |column: &&Column| column.sanitizer.eq_ignore_ascii_case(sanitizer);
        match &self.columns[..] {
            [only] => Some(only),
            columns => columns.iter().find(is_named),
        }
    }

    fn rule(&self, sanitizer: &str, case: &str) -> Option<&Rule> {
        let rules = &self.column(sanitizer)?.rules;
        rules.iter().find(|rule| rule.cases.matches(case))
    }

    /// Fails if the file says nothing about these cases, since such a gate could never close.
    pub fn check_covers(&self, sanitizer: &str, cases: &[Case]) -> Result<(), Error> {
        let is_named = |case: &Case| self.rule(sanitizer, &case.name).is_some();
        let problem = if self.column(sanitizer).is_none() {
            let names = self.columns.iter().map(|one| &one.sanitizer).join(", ");
            format!("there are no verdicts for {sanitizer}, only for: {names}; add them")
        } else if !cases.iter().any(is_named) {
            "none of the selected cases is named here; check the names and --filter".to_owned()
        } else {
            return Ok(());
        };
        Err(Fault(1, problem).in_file(&self.path))
    }

    /// A sentence, if any repeat of the case got a verdict that the file rules out.
    pub fn difference(&self, sanitizer: &str, case: &CaseResult) -> Option<String> {
        let CaseResult { name, verdicts, .. } = case;
        let rule = self.rule(sanitizer, name)?;
        let verdict = verdicts.iter().find(|one| !rule.allowed.contains(one))?;
        Some(format!(
            "{name} is {verdict}, but {} was expected",
            rule.spelling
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
                word == verdict.to_string() || word == "detected" && verdict.scores()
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

fn from_report(text: &str) -> Result<Vec<Column>, Fault> {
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

    let Report { schema, sanitizers } = serde_json::from_str(text).map_err(|error| {
        let problem = format!("{error}; write the file with --format json");
        Fault(error.line(), problem)
    })?;
    if schema != crate::report::SCHEMA {
        let remedy = "upgrade cargo mset, or write the file again";
        return Err(Fault(1, format!("schema {schema} is not known; {remedy}")));
    }
    let rule = |mut case: Stored| {
        case.verdicts.push(case.verdict);
        // Address randomisation alone turns one of these into the other.
        let luck = [Verdict::Crashed, Verdict::Precondition];
        if case.verdicts.iter().any(|verdict| luck.contains(verdict)) {
            case.verdicts.extend(luck);
        }
        let mut allowed = Verdict::ALL.to_vec();
        allowed.retain(|verdict| case.verdicts.contains(verdict));
        Rule {
            cases: WildMatch::new(&case.name),
            spelling: allowed.iter().join("|"),
            allowed,
        }
    };
    let column = |sanitizer: Sanitizer| Column {
        sanitizer: sanitizer.name,
        rules: sanitizer.cases.into_iter().map(rule).collect(),
    };
    Ok(sanitizers.into_iter().map(column).collect())
}

fn from_table(text: &str) -> Result<Vec<Column>, Fault> {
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
            return Err(Fault(number, problem));
        }
        for (column, cell) in columns.iter_mut().zip(cells) {
            let rule = Rule::new(cases, cell).ok_or_else(|| {
                let names = Verdict::ALL.iter().join(", ");
                let problem = format!("`{cell}` is not a verdict; write one of: {names}, detected");
                Fault(number, problem)
            })?;
            column.rules.push(rule);
        }
    }
    Ok(columns)
}
