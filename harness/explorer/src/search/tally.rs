//! What a search has seen so far, and the summary of it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::{Program, SiteId, SiteKind, bare_name};
use ucsan_runtime::abi::{Code, Loss};

use crate::{Coverage, Ending, Gap, Summary, Timing, Verdict, Witness};

/// Past this many, further paths are counted without checking that they are distinct.
const MAX_PATHS: usize = 3 << 20;
/// How often a witness that assumes much is challenged by another run.
const CHALLENGES: u32 = 8;

/// Why a search is not complete.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Reason {
    Budget,
    Cancelled,
    Stagnant,
    Crowded,
    Solver,
    Astray,
    /// As `Astray`, but it only counts if that side of the branch is never taken.
    Missed(bool),
    Values,
    Objects,
    Died,
    Damaged,
    Limit(u8),
    Lost(u8),
}

impl Reason {
    fn describe(self, program: &Program, site: SiteId) -> String {
        let unit = program.unit(site.unit());
        let (mut what, mut callee) = (None, None);
        match unit
            .zip(program.site(site))
            .map(|(unit, site)| (unit, site.kind))
        {
            Some((unit, SiteKind::Unmodelled { what: text })) => what = Some(unit.string(text)),
            Some((
                unit,
                SiteKind::Call {
                    callee: Some(index),
                },
            )) => {
                callee = unit
                    .functions
                    .get(index as usize)
                    .map(|function| format!("`{}`", bare_name(&function.symbol)))
            }
            _ => {}
        }
        let callee = callee.unwrap_or_else(|| "a function".into());
        let text = match self {
            Self::Budget => "the time budget ran out",
            Self::Cancelled => "the search was interrupted",
            Self::Stagnant => "the search stopped finding anything new",
            Self::Crowded => "too many paths were waiting, and some were dropped",
            Self::Solver => "the solver gave up on a query",
            Self::Astray | Self::Missed(_) => "a seed missed the branch that it was solved for",
            Self::Values => "an index or a length has more values than were tried",
            Self::Objects => "an input pointer could not be given an object",
            Self::Died => "a run hung or ended its process",
            Self::Damaged => "the program wrote over its trace",
            Self::Limit(code) => match Code::from_number(code) {
                Some(Code::LoopLimit) => "a loop reached its limit",
                Some(Code::RecursionLimit) => "recursion reached its limit",
                Some(Code::ObjectTooLarge) => "an input object or the heap reached its size limit",
                Some(Code::ThreadStarted) => "the program started a thread",
                _ => "a run timed out",
            },
            Self::Lost(loss) => match Loss::from_number(loss) {
                Some(Loss::Instruction) => {
                    return format!(
                        "input reached {}, which runs natively",
                        what.unwrap_or("an instruction")
                    );
                }
                Some(Loss::Native) => {
                    return format!("input reached {callee}, which runs natively");
                }
                Some(Loss::Model) => {
                    return format!("the model of {callee} is not exact for this input");
                }
                Some(Loss::TraceFull) => "a run's trace was too long",
                _ => "an expression did not have the value that the program computed",
            },
        };
        text.into()
    }
}

struct Kept {
    witness: Witness,
    doubt: usize,
    challenges: u32,
}

#[derive(Default)]
pub(super) struct Tally {
    pub runs: u64,
    pub gaps: FxHashSet<(Reason, u64)>,
    pub timing: Timing,
    pub covered: FxHashSet<(u64, bool)>,
    exits: BTreeMap<u8, u64>,
    paths: FxHashSet<u64>,
    uncounted_paths: u64,
    witnesses: FxHashMap<(u64, u8), Kept>,
}

impl Tally {
    /// Forgets what depends on the shape of the input, which has turned out to be different.
    pub fn restart(&mut self) {
        (self.gaps, self.exits, self.paths, self.uncounted_paths) = Default::default();
        self.exits
            .extend(self.witnesses.keys().map(|&(_, code)| (code, 1)));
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

    pub fn bugs(&self) -> u64 {
        self.witnesses
            .values()
            .filter(|kept| kept.witness.ending == Ending::Bug)
            .count() as u64
    }

    /// Whether another run that ends with this code at this place would be of use.
    pub fn needs(&self, place: u64, code: u8) -> bool {
        self.witnesses
            .get(&(place, code))
            .is_none_or(|kept| kept.doubt > 0 && kept.challenges < CHALLENGES)
    }

    /// Whether a run with this much doubt should replace the witness of its place and code.
    pub fn challenge(&mut self, place: u64, code: u8, doubt: usize) -> bool {
        self.witnesses.get_mut(&(place, code)).is_none_or(|kept| {
            kept.challenges += 1;
            doubt < kept.doubt
        })
    }

    /// Says whether it is the first of its place and code.
    pub fn keep(&mut self, place: u64, witness: Witness, doubt: usize) -> bool {
        let challenges = self
            .witnesses
            .get(&(place, witness.code))
            .map_or(0, |kept| kept.challenges);
        self.witnesses
            .insert(
                (place, witness.code),
                Kept {
                    witness,
                    doubt,
                    challenges,
                },
            )
            .is_none()
    }

    pub fn summarise(mut self, program: &Program, mut coverage: Coverage) -> Summary {
        for &(site, taken) in &self.covered {
            if program
                .site(SiteId(site))
                .is_some_and(|site| site.kind == SiteKind::Branch)
                && !program.in_model(SiteId(site))
                && !program.in_rust_library(SiteId(site))
            {
                coverage.sites.entry(SiteId(site)).or_default()[usize::from(taken)] = true;
            }
        }
        let is_open = |site: u64, taken: bool| {
            coverage
                .sites
                .get(&SiteId(site))
                .is_some_and(|sides| !sides[usize::from(taken)])
        };
        self.gaps.retain(
            |&(reason, site)| !matches!(reason, Reason::Missed(taken) if !is_open(site, taken)),
        );
        let gap = |&(reason, site): &(Reason, u64)| Gap {
            reason: reason.describe(program, SiteId(site)),
            site: Some(SiteId(site)).filter(|&site| program.site(site).is_some()),
        };
        let gaps: BTreeSet<Gap> = self.gaps.iter().map(gap).collect();
        let is_unsupported = |&(reason, _): &(Reason, u64)| {
            matches!(reason, Reason::Died | Reason::Damaged)
                || reason == Reason::Limit(Code::ThreadStarted as u8)
        };
        let verdict = match () {
            _ if self.bugs() > 0 => Verdict::Bugs,
            _ if gaps.is_empty() => Verdict::Complete,
            _ if self.paths() == 0 && self.gaps.iter().any(is_unsupported) => Verdict::Unsupported,
            _ => Verdict::Bounded,
        };
        let paths = self.paths();
        let mut witnesses: Vec<_> = self.witnesses.drain().collect();
        // Unit ids are hashes, so only the source gives an order that means something.
        witnesses.sort_by_cached_key(|&((place, code), _)| {
            (
                program
                    .locations(SiteId(place))
                    .next()
                    .map(|at| (at.file, at.line, at.column)),
                place,
                code,
            )
        });
        let witnesses = witnesses
            .into_iter()
            .map(|(_, kept)| kept.witness)
            .collect();
        Summary {
            verdict,
            runs: self.runs,
            paths,
            exits: self.exits,
            coverage,
            witnesses,
            gaps,
            timing: self.timing,
        }
    }
}
