//! What a scan shows of all that it found.

use std::collections::BTreeSet;

use ucsan_model::{Confidence, Report, Verdict};

use crate::config::Config;

pub struct Conclusion<'a> {
    pub report: Report,
    /// How many findings the configuration accepts.
    pub accepted: usize,
    /// The accepted ids that match no finding.
    pub unused: Vec<&'a str>,
}

impl<'a> Conclusion<'a> {
    /// Leaves out the findings that are accepted or graded below `lowest`.
    pub fn new(mut report: Report, config: &'a Config, lowest: Confidence) -> Self {
        let (accepted, unused) = config.accept(&mut report);
        report.retain(lowest);
        let sightings = report.findings.iter().flat_map(|finding| &finding.also);
        let entries = report.findings.iter().map(|finding| &finding.entry);
        let shown: BTreeSet<_> = entries.chain(sightings.map(|seen| &seen.entry)).collect();
        for entry in &mut report.entries {
            if entry.verdict == Verdict::Bugs && !shown.contains(&entry.entry) {
                entry.verdict = Verdict::Bounded;
                let gap = "its findings are accepted, or below the grade that is shown";
                entry.gaps.push(gap.into());
            }
        }
        Self {
            report,
            accepted,
            unused,
        }
    }
}
