//! What the workers of the fast tier share, and all that they tell the pool.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use ucsan_model::Finder;

use super::dictionary;
use super::grammar::FastFault;
use super::owners::{Candidate, Number, Owners, Verdict};
use crate::campaign::{Campaign, lock};
use crate::corpus::{Cursor, Kept, Suspicion};
use crate::error::Error;
use crate::outcome::Event;

/// The input that mutation starts from.
pub(super) const FIRST_INPUT: &[u8] = &[0; 8];
/// One may fail to reproduce in the exploring build, so each place gets a few.
const SUSPECTS_FOR_A_PLACE: u32 = 3;
/// A recursion runs out of stack at any of its instructions, so its places count together as well.
const EXHAUSTED_STACKS: u32 = 12;

/// A thread takes these locks in the order of their fields, and before the corpus.
pub(crate) struct Engine<'a> {
    pub(super) campaign: &'a Campaign<'a>,
    /// The user's dictionaries.
    pub(super) words: Vec<Vec<u8>>,
    owners: Mutex<Owners>,
    links: Mutex<Links>,
    suspects: Mutex<Suspects>,
    has_warned: AtomicBool,
}

/// How the owners stand to the pool.
#[derive(Default)]
struct Links {
    cursor: Cursor,
    /// What the pool has for each owner: that input, or a longer one with the same features.
    saved: FxHashMap<Number, Saved>,
    /// The owners that a mutant reached while the same bytes waited in the pool.
    waiting: FxHashMap<Arc<[u8]>, Number>,
    /// The owners that the pool has not been brought up to date with, and since when.
    changed: BTreeMap<Number, Instant>,
}

struct Saved {
    id: u64,
    length: usize,
}

/// How many suspects have gone to the pool.
#[derive(Default)]
struct Suspects {
    by_place: FxHashMap<u64, u32>,
    exhausted_stacks: u32,
}

impl<'a> Engine<'a> {
    /// It is made for every search, whether that comes to fuzz or not.
    pub fn new(campaign: &'a Campaign<'a>) -> Result<Self, Error> {
        let mut words = Vec::new();
        for path in campaign.resources.dictionaries {
            words.extend(dictionary::read(path)?);
        }
        Ok(Self {
            campaign,
            words,
            owners: Mutex::new(Owners::new(FIRST_INPUT)),
            links: Mutex::default(),
            suspects: Mutex::default(),
            has_warned: AtomicBool::new(false),
        })
    }

    pub fn owners(&self) -> MutexGuard<'_, Owners> {
        lock(&self.owners)
    }

    /// Says once why the search goes on without the fast tier.
    pub(super) fn warn(&self, error: &Error) {
        if !self.has_warned.swap(true, Relaxed) {
            (self.campaign.resources.on_event)(Event::NoFastTier(error));
        }
    }

    /// The next input that the solver or an earlier command has found. Only one worker gets each.
    pub(super) fn next_import(&self) -> Option<Kept> {
        let mut links = lock(&self.links);
        let corpus = self.campaign.corpus();
        let mut inputs = std::iter::from_fn(|| corpus.pool.next(&mut links.cursor));
        inputs.find(|input| input.finder != Finder::Fuzz)
    }

    /// Keeps a mutant if it has a use.
    pub(super) fn offer_mutant(&self, candidate: &Candidate<'_>) {
        let verdict = self.owners().offer(candidate);
        if let Verdict::Added(number) | Verdict::Replaced(number) = verdict {
            let changed = &mut lock(&self.links).changed;
            changed.entry(number).or_insert_with(Instant::now);
        }
    }

    /// Keeps the pool's input with this id, or retires it.
    pub(super) fn offer_import(&self, id: u64, candidate: &Candidate<'_>) {
        let finder = self.campaign.corpus().pool.finder(id);
        let verdict = self.owners().import(candidate, finder);
        let mut links = lock(&self.links);
        let number = match verdict {
            Verdict::Added(number) => Some(number),
            _ => links.waiting.remove(candidate.bytes),
        };
        match number {
            Some(number) => self.link(&mut links, number, id, candidate.bytes),
            None => self.campaign.corpus().pool.retire(id),
        }
    }

    /// Brings the pool up to date. Each input there costs a file and a run of the exploring build,
    /// so it gets a replacement only if that is much shorter, and a slow input only for a new edge and
    /// after `delay`.
    pub(super) fn save_changes(&self, delay: Duration) {
        let owners = self.owners();
        let mut links = lock(&self.links);
        for (number, since) in std::mem::take(&mut links.changed) {
            let owner = owners.get(number);
            let is_wanted = match links.saved.get(&number) {
                Some(saved) => saved.length > owner.bytes.len() * 2 && !owner.is_slow(),
                None => owner.has_new_edge || !owner.is_slow(),
            };
            if is_wanted && owner.is_slow() && since.elapsed() < delay {
                links.changed.insert(number, since);
            } else if is_wanted {
                self.save(&mut links, number, &owner.bytes);
            }
        }
    }

    fn save(&self, links: &mut Links, number: Number, bytes: &[u8]) {
        let id = self.campaign.corpus().pool.add(bytes, Finder::Fuzz);
        match id {
            Some(id) => self.link(links, number, id, bytes),
            None => _ = links.waiting.insert(bytes.into(), number),
        }
    }

    fn link(&self, links: &mut Links, number: Number, id: u64, bytes: &[u8]) {
        let length = bytes.len();
        if let Some(longer) = links.saved.insert(number, Saved { id, length }) {
            self.campaign.corpus().pool.retire(longer.id);
        }
    }

    /// Passes an input that faults to the pool, unless its place has had enough.
    pub(super) fn suspect(&self, bytes: &[u8], suspicion: Suspicion, place: u64) {
        let is_stack = suspicion == Suspicion::StackExhausted;
        if let Some(grammar) = self.campaign.resources.grammar {
            let fault = FastFault {
                place,
                has_exhausted_stack: is_stack,
            };
            return grammar.note_fault(bytes, fault, self.campaign.elapsed());
        }
        let suspects = &mut *lock(&self.suspects);
        if is_stack && suspects.exhausted_stacks == EXHAUSTED_STACKS {
            return;
        }
        let count = suspects.by_place.entry(place).or_default();
        if *count < SUSPECTS_FOR_A_PLACE {
            *count += 1;
            suspects.exhausted_stacks += u32::from(is_stack);
            self.campaign.corpus().pool.suspect(bytes, suspicion);
        }
    }
}
