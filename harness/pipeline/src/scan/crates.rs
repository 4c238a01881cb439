//! What a scan says of Rust crates as a whole: what it left out, and which faults have one cause.

use itertools::Itertools;
use ucsan_model::driver::{Driver, Function};
use ucsan_model::{Finding, Place, Report, Skipped, SourceMap};
use ucsan_runtime::abi::Code;
use ucsan_triage::Grading;

use super::listing::Listed;
use super::survey::Survey;

/// Under a limit on time, how many shares of it an entry gets. A private function of Rust, whose
/// faults count only if a public one shows them too, gets one.
const PUBLIC_SHARES: usize = 2;
const SEQUENCE_SHARES: usize = 16;

impl Survey {
    pub(super) fn drivers(&self) -> impl Iterator<Item = &Driver> {
        self.indices
            .iter()
            .flat_map(|index| index.subject.program.drivers())
    }

    pub(super) fn shares(&self, listed: &Listed) -> usize {
        match self.indices[listed.program]
            .subject
            .program
            .driven(listed.function)
        {
            Some((_, function)) if function.is_sequence => SEQUENCE_SHARES,
            Some((_, function)) if !function.public => 1,
            _ => PUBLIC_SHARES,
        }
    }

    /// The public functions that no driver could call, and all unsafe blocks, as not reached.
    pub(super) fn left_out(&self) -> Report {
        let mut report = Report::default();
        for index in &self.indices {
            let subject = &index.subject;
            let sources = SourceMap::new(&subject.program, &subject.codebase.files);
            let is_missed = |(own, _): &(&Function, &str)| own.is_wanted && own.public;
            for (function, reason) in subject.program.undriven().filter(is_missed) {
                report.skipped.push(Skipped {
                    name: function.name.clone(),
                    reason: reason.into(),
                });
            }
            let blocks = subject.program.drivers().flat_map(|own| &own.unsafe_blocks);
            report
                .unsafe_blocks
                .extend(blocks.map(|own| own.reported(&sources, false)));
        }
        report
    }
}

/// Makes one finding of each mistake in Rust.
pub(super) fn join_by_cause(findings: &mut Vec<Finding>) {
    // Several kinds of fault in one expression.
    let expression = |own: &Finding| {
        let Place {
            file, line, column, ..
        } = &own.place;
        file.ends_with(".rs")
            .then(|| (file.clone(), *line, *column))
    };
    join(findings, expression, |_| {});
    let freed = |own: &Finding| {
        let at = own.freed.as_ref().filter(|at| at.file.ends_with(".rs"))?;
        Some((at.file.clone(), at.line, at.column))
    };
    join(findings, freed, |_| {});
    // A single finding stays where it is, since the code that fails is then as likely to be wrong.
    let suspect = |own: &Finding| own.suspect.as_ref().map(|at| (at.file.clone(), at.line, 0));
    join(findings, suspect, |leader| {
        if let Some(suspect) = leader.suspect.clone().filter(|_| is_elsewhere(leader)) {
            let failing = std::mem::replace(&mut leader.place, suspect);
            let (what, function) = (&leader.message, &failing.function);
            leader.detail = format!("this leads to: {what} in `{function}` at {failing}");
            leader.message = "broken invariant".into();
        }
    });
    findings.sort_by_cached_key(Finding::order);
}

/// Whether the fault comes only after the suspect has returned.
fn is_elsewhere(finding: &Finding) -> bool {
    let is_running = |suspect: &Place| {
        finding
            .stack
            .iter()
            .any(|at| at.function == suspect.function)
    };
    !finding.suspect.as_ref().is_some_and(is_running)
}

/// `change` gets the leader of each group of several credible findings with one key.
fn join(
    findings: &mut Vec<Finding>,
    key: impl Fn(&Finding) -> Option<(String, u32, u32)>,
    change: impl Fn(&mut Finding),
) {
    let key = |own: &Finding| key(own).filter(|_| own.is_credible());
    let keyed = Vec::from_iter(findings.extract_if(.., |own| key(own).is_some()));
    for mut group in keyed.into_iter().into_group_map_by(key).into_values() {
        // A sanitizer can confirm an access to memory, but not a value.
        let is_value = |own: &Finding| {
            [Code::Uninitialised, Code::InvalidValue]
                .map(|code| code as u8)
                .contains(&own.code)
        };
        group.sort_by_cached_key(|own| {
            (own.order().0, is_elsewhere(own), is_value(own), own.order())
        });
        let mut leader = group.remove(0);
        if !group.is_empty() {
            change(&mut leader);
        }
        for other in group {
            leader.absorb(other);
        }
        findings.push(leader);
    }
}
