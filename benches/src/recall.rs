//! Scans the bad and the fixed version of crates that have had a published bug, in Rust or in C.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use ucsan_model::{Finding, Report};

use crate::cli::Cli;
use crate::figures::{cell, table};

const TUNED: &str = include_str!("../bugs.toml");
const HELD_OUT: &str = include_str!("../held-out-bugs.toml");

/// How long a scan may take beyond `--time`, to build the crate and confirm its findings.
const SPARE_SECONDS: u32 = 300;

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

    /// What a scan with no hint shows. None if it fails or takes too long.
    fn scan(&self, cli: &Cli, version: &str) -> Result<Option<Report>> {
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
        let limit = cli.time.saturating_add(SPARE_SECONDS).to_string();
        let output = Command::new("timeout")
            .args(["--foreground", "--signal=KILL", &limit])
            .arg(&cli.ucsan)
            .args(["ucsan", "scan", "-q", "--format", "json", "--out", "out"])
            .args(["-p", package, "--time", &time, "-j", &jobs])
            .current_dir(scratch.path())
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run `timeout`, which is part of coreutils")?;
        if !matches!(output.status.code(), Some(0 | 1)) {
            eprintln!("the scan of {package} {version} failed: {}", output.status);
            return Ok(None);
        }
        let report = serde_json::from_slice(&output.stdout);
        report.map(Some).context("the scan printed no report")
    }
}

/// Whether each bug is shown in its bad version, and not in its fixed one. Held-out bugs have no target.
pub fn measure(cli: &Cli) -> Result<bool> {
    let Bugs { bug: mut bugs } = toml::from_str(if cli.held_out { HELD_OUT } else { TUNED })?;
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
    let (mut found, mut gone, mut failed) = (0, 0, 0);
    let mut others = Vec::new();
    for bug in &bugs {
        let bad = bug.scan(cli, &bug.bad)?;
        let fixed = match &bug.fixed {
            Some(version) => bug.scan(cli, version)?,
            None => None,
        };
        let mut findings = bad.iter().flat_map(|report| &report.findings);
        let shown = findings.find(|finding| bug.is(finding));
        // Lines move with a fix, and the function stays.
        let is_same = |other: &Finding| {
            shown.is_some_and(|own| {
                own.place.function == other.place.function && own.code == other.code
            })
        };
        let has_failed = bug.fixed.is_some() && fixed.is_none();
        let findings = fixed.into_iter().flat_map(|report| report.findings);
        let (same, rest): (Vec<_>, Vec<_>) = findings.partition(is_same);
        found += usize::from(shown.is_some());
        failed += usize::from(bad.is_none());
        gone += usize::from(same.is_empty() && !has_failed);
        rows.push(vec![
            bug.name.clone(),
            match shown {
                Some(finding) => finding.confidence.to_string(),
                None if bad.is_none() => "scan failed".into(),
                None => "missed".into(),
            },
            cell(shown.and_then(|finding| finding.found_after), 0),
            match bug.fixed {
                None => "there is none".into(),
                Some(_) if has_failed => "scan failed".into(),
                Some(_) if same.is_empty() => "not shown".into(),
                Some(_) => "shown".into(),
            },
            rest.len().to_string(),
        ]);
        others.extend(same.into_iter().chain(rest));
    }
    ensure!(failed < bugs.len(), "every scan failed");
    let (table, total) = (table(rows), bugs.len());
    println!("{table}\n\nrecall: {found} of {total}; failed scans among the misses: {failed}");
    for finding in others {
        println!(
            "\n{} {} at {}",
            finding.confidence,
            finding.headline(),
            finding.place
        );
        finding.calls.iter().for_each(|call| println!("    {call}"));
    }
    Ok(cli.held_out || found == total && gone == total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_held_out_bug_is_in_a_crate_that_was_used_in_tuning() {
        let [tuned, held_out] = [TUNED, HELD_OUT].map(|text| toml::from_str::<Bugs>(text).unwrap());
        for bug in &held_out.bug {
            let is_tuned = tuned.bug.iter().any(|own| own.package == bug.package);
            assert!(!is_tuned, "{}", bug.name);
        }
    }
}
