//! The most believable run for each way of ending at each place.

use rustc_hash::FxHashMap;
use ucsan_model::{Program, SiteId};

use crate::outcome::{Ending, Witness};

/// How often a witness that assumes something is compared with another run, before it stands.
const CHALLENGES: u32 = 8;

struct Kept {
    witness: Witness,
    /// How much of its input no caller controls.
    assumptions: usize,
    challenges: u32,
}

/// The keys are the site that ended a run, and its code.
#[derive(Default)]
pub(crate) struct Witnesses(FxHashMap<(u64, u8), Kept>);

impl Witnesses {
    /// Whether another run that ends with this code at this place would be of use.
    pub fn needs(&self, place: u64, code: u8) -> bool {
        let kept = self.0.get(&(place, code));
        kept.is_none_or(|kept| kept.assumptions > 0 && kept.challenges < CHALLENGES)
    }

    /// Whether a run that assumes this much should replace the witness of its place and code.
    pub fn challenge(&mut self, place: u64, code: u8, assumptions: usize) -> bool {
        self.0.get_mut(&(place, code)).is_none_or(|kept| {
            kept.challenges += 1;
            assumptions < kept.assumptions
        })
    }

    /// Keeps a witness, and says whether it is the first of its place and code.
    pub fn keep(&mut self, place: u64, witness: &Witness, assumptions: usize) -> bool {
        let key = (place, witness.code);
        let mut kept = Kept {
            witness: witness.clone(),
            assumptions,
            challenges: 0,
        };
        if let Some(earlier) = self.0.get(&key) {
            kept.challenges = earlier.challenges;
            kept.witness.found_after = earlier.witness.found_after;
        }
        self.0.insert(key, kept).is_none()
    }

    pub fn codes(&self) -> impl Iterator<Item = u8> {
        self.0.keys().map(|&(_, code)| code)
    }

    pub fn bugs(&self) -> u64 {
        let is_bug = |kept: &&Kept| kept.witness.ending == Ending::Bug;
        self.0.values().filter(is_bug).count() as u64
    }

    /// Unit ids are hashes, so only the source gives an order that means something.
    pub fn in_source_order(self, program: &Program) -> Vec<Witness> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_cached_key(|&((place, code), _)| {
            let at = program.locations(SiteId(place)).next();
            (at.map(|at| (at.file, at.line, at.column)), place, code)
        });
        all.into_iter().map(|(_, kept)| kept.witness).collect()
    }
}
