//! The counts and gaps of a search so far, and its summary.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use ucsan_model::{SearchRecord, SiteId, Verdict};
use ucsan_runtime::abi::Code;

use crate::corpus::{Corpus, Side};
use crate::gap::{Gap, Reason};
use crate::outcome::{Summary, Timing};
use crate::target::Target;

/// Past this many, further paths are counted without checking that they are distinct.
const MAX_PATHS: usize = 3 << 20;

#[derive(Default)]
pub(crate) struct Statistics {
    /// The runs of the concolic engine.
    pub runs: u64,
    pub fast_runs: u64,
    pub gaps: FxHashSet<Gap>,
    /// An input that was likely to diverge did so on its way to each of these. That is a gap only
    /// if no other run takes the side.
    pub missed: FxHashSet<Side>,
    pub timing: Timing,
    exits: BTreeMap<u8, u64>,
    paths: FxHashSet<u64>,
    uncounted_paths: u64,
}

impl Statistics {
    /// Forgets what depends on the shape of the input, which has turned out to be different.
    pub fn restart(&mut self, corpus: &Corpus) {
        *self = Self {
            runs: self.runs,
            fast_runs: self.fast_runs,
            timing: std::mem::take(&mut self.timing),
            exits: corpus.witnesses.codes().map(|code| (code, 1)).collect(),
            ..Self::default()
        };
    }

    /// Counts a run's code, and if it ran to an end, its path.
    pub fn count(&mut self, code: u8, path: Option<u64>) {
        *self.exits.entry(code).or_default() += 1;
        match path {
            Some(path) if self.paths.len() < MAX_PATHS => drop(self.paths.insert(path)),
            Some(path) => self.uncounted_paths += u64::from(!self.paths.contains(&path)),
            None => {}
        }
    }

    pub fn paths(&self) -> u64 {
        self.paths.len() as u64 + self.uncounted_paths
    }

    pub fn timeouts(&self) -> u64 {
        self.exits.get(&(Code::Timeout as u8)).copied().unwrap_or(0)
    }

    pub fn summarise(self, target: &Target, corpus: Corpus) -> Summary {
        let program = target.program;
        let mut coverage = target.plan.coverage.clone();
        let paths = self.paths();
        corpus.covered.mark(program, &mut coverage);
        let is_open = |side: &&Side| {
            let sides = coverage.sites.get(&SiteId(side.site));
            sides.is_some_and(|sides| !sides[usize::from(side.taken)])
        };
        let missed = self.missed.iter().filter(is_open);
        let divergences = missed.map(|side| Reason::Divergence.at(side.site));
        let gaps = divergences.chain(self.gaps);
        let mut gaps: Vec<Gap> = gaps.map(|gap| gap.resolve(program)).collect();
        // Reports list gaps alphabetically.
        gaps.sort_by_cached_key(|gap| (gap.reason.to_string(), gap.site));
        gaps.dedup();
        let unsupported = [Reason::Died, Reason::DamagedTrace, Reason::ThreadStarted];
        let is_unsupported = |gap: &Gap| unsupported.contains(&gap.reason);
        let verdict = if corpus.witnesses.bugs() > 0 {
            Verdict::Bugs
        } else if gaps.is_empty() {
            Verdict::Complete
        } else if paths == 0 && gaps.iter().any(is_unsupported) {
            Verdict::Unsupported
        } else {
            Verdict::Bounded
        };
        Summary {
            verdict,
            runs: self.runs + self.fast_runs,
            paths,
            exits: self.exits,
            coverage,
            search: SearchRecord {
                fast_runs: self.fast_runs,
                corpus: corpus.pool.len() as u64,
                set_aside: corpus.pool.set_aside,
                timeline: corpus.timeline.into_points(),
            },
            witnesses: corpus.witnesses.in_source_order(program),
            gaps,
            timing: self.timing,
        }
    }
}
