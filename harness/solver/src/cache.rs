//! What came of earlier queries with the same goals.
//!
//! An entry names only the facts that it needed, so it serves on every path that has those.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::facts::Fact;
use crate::graph::{ByteId, Expr};
use crate::path::Path;

/// The most entries of each kind for one list of goals.
const WAYS: usize = 16;
const MODELS: usize = 3;
/// Past this many bytes, the cache starts afresh.
const FOOTPRINT: usize = 16 << 20;

/// What is remembered about one list of goals, newest last.
#[derive(Default)]
pub(crate) struct Memory {
    /// Each list of facts contradicts the goals.
    cores: Vec<Vec<Fact>>,
    /// With each of these the goals defeated every tier, in the time given.
    defeats: Vec<(Vec<Fact>, Duration)>,
    pub models: Vec<Vec<(ByteId, u8)>>,
}

fn implies(path: &Path, facts: &[Fact]) -> bool {
    facts.iter().all(|fact| {
        let allowed = path.allowed(fact.term);
        allowed.is_some_and(|set| set.is_subset(&fact.set))
    })
}

impl Memory {
    /// Facts of `path` that are known to contradict the goals.
    pub fn core(&self, path: &Path) -> Option<&[Fact]> {
        let mut cores = self.cores.iter().rev();
        cores.find(|core| implies(path, core)).map(Vec::as_slice)
    }

    /// Facts of `path` with which `timeout` is known to be too short for the goals.
    pub fn defeat(&self, path: &Path, timeout: Duration) -> Option<&[Fact]> {
        let mut defeats = self.defeats.iter();
        let found = defeats.find(|(facts, time)| timeout <= *time && implies(path, facts));
        found.map(|(facts, _)| &facts[..])
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    memories: FxHashMap<Box<[Expr]>, Memory>,
    /// The bytes that have been added since the cache was empty.
    added: usize,
}

fn remember<T>(list: &mut Vec<T>, entry: T, most: usize) {
    if list.len() == most {
        list.remove(0);
    }
    list.push(entry);
}

impl Cache {
    pub fn get(&self, goals: &[Expr]) -> Option<&Memory> {
        self.memories.get(goals)
    }

    fn entry(&mut self, goals: &[Expr], bytes: usize) -> &mut Memory {
        if self.added > FOOTPRINT {
            *self = Self::default();
        }
        self.added += bytes + size_of_val(goals) + 2 * size_of::<Memory>();
        self.memories.entry(goals.into()).or_default()
    }

    /// Remembers that the facts of `path` about `terms` contradict `goals`; or, given a `timeout`,
    /// that it ran out.
    pub fn add_failure(
        &mut self,
        goals: &[Expr],
        path: &Path,
        terms: &[Expr],
        timeout: Option<Duration>,
    ) {
        let fact = |&term: &Expr| {
            let set = path.allowed(term)?.clone();
            Some(Fact { term, set })
        };
        let facts: Vec<Fact> = terms.iter().filter_map(fact).collect();
        let size = |fact: &Fact| size_of::<Fact>() + size_of_val(fact.set.runs());
        let memory = self.entry(goals, facts.iter().map(size).sum());
        match timeout {
            Some(timeout) => remember(&mut memory.defeats, (facts, timeout), WAYS),
            None => remember(&mut memory.cores, facts, WAYS),
        }
    }

    pub fn add_model(&mut self, goals: &[Expr], model: Vec<(ByteId, u8)>) {
        let memory = self.entry(goals, size_of_val(&model[..]));
        remember(&mut memory.models, model, MODELS);
    }
}
