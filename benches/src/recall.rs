//! Scans the bad and the fixed version of crates that have had a published bug, in Rust or in C.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use ucsan_model::{Finding, Report};

use crate::cli::Cli;
use crate::figures::{cell, table};

#[derive(Deserialize)]
struct Bugs {
    bug: Vec<Bug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bug {
    name: String,
    package: String,
    #[serde(default)]
    features: Vec<String>,
    bad: String,
    /// None if no version is fixed.
    fixed: Option<String>,
    /// The end of the path of the file that faults.
    file: String,
    /// The first and the last line of the fault, or in Rust of the function that the advisory names.
    lines: [u32; 2],
    /// The kinds of fault that count, if those lines have another bug too.
    #[serde(default)]
    kinds: Vec<String>,
}

impl Bug {
    fn is(&self, finding: &Finding) -> bool {
        let mut places = [&finding.place]
            .into_iter()
            .chain(&finding.stack)
            .chain(&finding.suspect);
        let is_of_kind = self.kinds.is_empty() || self.kinds.contains(&finding.kind);
        is_of_kind
            && places.any(|at| {
                at.file.ends_with(&self.file) && (self.lines[0]..=self.lines[1]).contains(&at.line)
            })
    }

    /// What a scan with no hint shows.
    fn scan(&self, cli: &Cli, version: &str) -> Result<Report> {
        let Self {
            package, features, ..
        } = self;
        let scratch = tempfile::tempdir()?;
        let manifest = format!(
            "package = {{ name = 'scratch', edition = '2024' }}\n\
             lib.path = 'lib.rs'\n\
             workspace = {{}}\n\
             dependencies.{package} = {{ version = '={version}', features = {features:?} }}\n"
        );
        fs::write(scratch.path().join("Cargo.toml"), manifest)?;
        fs::write(scratch.path().join("lib.rs"), "")?;
        // Cargo takes a yanked version only from a lock file, and adds the rest to that.
        let lock = format!(
            "version = 4\n[[package]]\nname = '{package}'\nversion = '{version}'\n\
             source = 'registry+https://github.com/rust-lang/crates.io-index'\n"
        );
        fs::write(scratch.path().join("Cargo.lock"), lock)?;
        eprintln!("scanning {package} {version}");
        let (time, jobs) = (format!("{}s", cli.time), cli.jobs.to_string());
        let arguments = ["ucsan", "scan", "-q", "--format", "json", "--out", "out"];
        let arguments = arguments
            .into_iter()
            .chain(["-p", package, "--time", &time, "-j", &jobs]);
        let scan = duct::cmd(&cli.ucsan, arguments).dir(scratch.path());
        let output = scan.stdout_capture().unchecked().run()?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "the scan of {package} {version} failed"
        );
        serde_json::from_slice(&output.stdout).context("the scan printed no report")
    }
}

/// Whether each bug is shown in its bad version, and not in its fixed one.
pub fn measure(cli: &Cli) -> Result<bool> {
    let Bugs { bug: mut bugs } = toml::from_str(include_str!("../bugs.toml"))?;
    bugs.retain(|bug| cli.wants(&bug.name));
    ensure!(!bugs.is_empty(), "no bug's name fits --filter");
    let heading = [
        "Bug",
        "Grade",
        "After (s)",
        "In the fixed version",
        "Others shown there",
    ];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let (mut found, mut gone) = (0, 0);
    let mut others = Vec::new();
    for bug in &bugs {
        let bad = bug.scan(cli, &bug.bad)?;
        let mut fixed = match &bug.fixed {
            Some(version) => bug.scan(cli, version)?,
            None => Report::default(),
        };
        let shown = bad.findings.iter().find(|finding| bug.is(finding));
        // Lines move with a fix, and the function stays.
        let is_same = |other: &mut Finding| {
            shown.is_some_and(|own| {
                own.place.function == other.place.function && own.code == other.code
            })
        };
        let remains = fixed.findings.extract_if(.., is_same).count() > 0;
        found += usize::from(shown.is_some());
        gone += usize::from(!remains);
        rows.push(vec![
            bug.name.clone(),
            shown.map_or("missed".into(), |finding| finding.confidence.to_string()),
            cell(shown.and_then(|finding| finding.found_after), 0),
            match bug.fixed {
                None => "there is none".into(),
                Some(_) if remains => "shown".into(),
                Some(_) => "not shown".into(),
            },
            fixed.findings.len().to_string(),
        ]);
        others.extend(fixed.findings);
    }
    println!("{}\n\nrecall: {found} of {}", table(rows), bugs.len());
    for finding in others {
        println!(
            "\n{} {} at {}",
            finding.confidence,
            finding.headline(),
            finding.place
        );
        finding.calls.iter().for_each(|call| println!("    {call}"));
    }
    Ok(found == bugs.len() && gone == bugs.len())
}
