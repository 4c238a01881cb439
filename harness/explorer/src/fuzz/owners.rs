//! The inputs that the fast tier keeps, and the features that each is kept for.
//!
//! All workers share them. Otherwise two that found one feature at once would each retire the
//! other's input from the pool.

use std::sync::Arc;

use ucsan_model::Finder;
use ucsan_runtime::abi::c::UCSAN_FAST_BUCKETS;

/// An index in the list of owners. An input that replaces an owner takes over its number.
pub(super) type Number = u32;

/// A mutant owes this part of what its parent owes to the solver. A solved magic value takes few
/// edges itself, and opens the way to many.
const INHERITED: f64 = 0.5;

/// How many edges each engine has added to those that the fast tier knows. They may share one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NewEdges {
    pub fuzz: f64,
    pub concolic: f64,
}

#[derive(Clone)]
pub(super) struct Owner {
    pub bytes: Arc<[u8]>,
    pub features: Arc<[u32]>,
    /// Whether it was the first to take some edge, and not only to take it so many times.
    pub has_new_edge: bool,
    /// The processor time of its run.
    pub nanoseconds: u64,
    /// The part of its edges that is credited to the solver, from 0 to 1.
    solved: f64,
}

impl Owner {
    /// The exploring build takes tens of times as long for an input, which matters from here on.
    const SLOW_NANOSECONDS: u64 = 200_000;

    pub fn is_slow(&self) -> bool {
        self.nanoseconds > Self::SLOW_NANOSECONDS
    }

    /// Whether a mutant of this length may be better, should it have the same features.
    pub fn may_give_way_to(&self, length: usize) -> bool {
        length < self.bytes.len() || length == self.bytes.len() && self.is_slow()
    }

    /// A better input is shorter and not much slower, or else much quicker than a slow one.
    fn is_worse_than(&self, candidate: &Candidate<'_>) -> bool {
        let most_nanoseconds = if candidate.bytes.len() < self.bytes.len() {
            Self::SLOW_NANOSECONDS.max(self.nanoseconds + self.nanoseconds / 4)
        } else {
            self.nanoseconds / 2
        };
        self.may_give_way_to(candidate.bytes.len()) && candidate.nanoseconds <= most_nanoseconds
    }
}

/// What a run is, apart from how it ended.
pub(super) struct Candidate<'a> {
    pub bytes: &'a [u8],
    pub features: &'a [u32],
    pub nanoseconds: u64,
    /// The owner that it is a mutant of.
    pub parent: Option<Number>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Added(Number),
    Replaced(Number),
    Useless,
}

pub(crate) struct Owners {
    /// The first owns nothing. It is there to be mutated while no run has returned.
    list: Vec<Owner>,
    /// The owner of each feature, or 0.
    of_feature: Vec<Number>,
    /// The owners that have been added or replaced, in that order.
    changes: Vec<Number>,
    pub new_edges: NewEdges,
}

impl Owners {
    pub(super) fn new(first: &[u8]) -> Self {
        let first = Owner {
            bytes: first.into(),
            features: Arc::default(),
            has_new_edge: false,
            nanoseconds: 0,
            solved: 0.0,
        };
        Self {
            list: vec![first],
            of_feature: Vec::new(),
            changes: vec![0],
            new_edges: NewEdges::default(),
        }
    }

    pub(super) fn get(&self, number: Number) -> &Owner {
        &self.list[number as usize]
    }

    /// The changes after the first `seen`.
    pub(super) fn changes_since(&self, seen: usize) -> &[Number] {
        &self.changes[seen..]
    }

    fn owner_of(&self, feature: u32) -> Number {
        self.of_feature.get(feature as usize).copied().unwrap_or(0)
    }

    fn is_edge_unknown(&self, feature: u32) -> bool {
        let first = feature - feature % UCSAN_FAST_BUCKETS;
        (first..first + UCSAN_FAST_BUCKETS).all(|bucket| self.owner_of(bucket) == 0)
    }

    /// As [`Self::import`], for an input that the fast tier has made.
    pub(super) fn offer(&mut self, candidate: &Candidate<'_>) -> Verdict {
        self.import(candidate, Finder::Fuzz)
    }

    /// Keeps an input that has new features, or that is better than its parent and has all it owns.
    pub(super) fn import(&mut self, candidate: &Candidate<'_>, finder: Finder) -> Verdict {
        let owned_by = |number| {
            let features = candidate.features.iter().copied();
            let owned = features.filter(|&feature| self.owner_of(feature) == number);
            owned.collect::<Arc<[u32]>>()
        };
        let owner = |features, has_new_edge, solved| Owner {
            bytes: candidate.bytes.into(),
            features,
            has_new_edge,
            nanoseconds: candidate.nanoseconds,
            solved,
        };
        let new = owned_by(0);
        if let Some(&last) = new.iter().max() {
            let number = self.list.len() as Number;
            let edges = new.iter().filter(|&&feature| self.is_edge_unknown(feature));
            let edges = edges.count();
            let solved = match (finder, candidate.parent) {
                (Finder::Concolic, _) => 1.0,
                (_, Some(parent)) => self.get(parent).solved * INHERITED,
                (_, None) => 0.0,
            };
            if finder != Finder::Earlier {
                self.new_edges.concolic += edges as f64 * solved;
                self.new_edges.fuzz += edges as f64 * (1.0 - solved);
            }
            let length = self.of_feature.len().max(last as usize + 1);
            self.of_feature.resize(length, 0);
            for &feature in new.iter() {
                self.of_feature[feature as usize] = number;
            }
            self.list.push(owner(new, edges > 0, solved));
            self.changes.push(number);
            return Verdict::Added(number);
        }
        if let Some(number @ 1..) = candidate.parent
            && let parent = self.get(number)
            && parent.is_worse_than(candidate)
            && owned_by(number) == parent.features
        {
            self.list[number as usize] =
                owner(parent.features.clone(), parent.has_new_edge, parent.solved);
            self.changes.push(number);
            return Verdict::Replaced(number);
        }
        Verdict::Useless
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_gives_way_only_to_a_shorter_mutant_with_all_its_features() {
        let mut owners = Owners::new(b"");
        let mut offer = |bytes: &[u8], features: &[u32], parent| {
            owners.offer(&Candidate {
                bytes,
                features,
                nanoseconds: 1,
                parent,
            })
        };
        assert_eq!(offer(b"a", &[1], None), Verdict::Added(1));
        assert_eq!(offer(b"abcd", &[1, 2, 3], Some(1)), Verdict::Added(2));
        assert_eq!(offer(b"abce", &[1, 2, 3], Some(2)), Verdict::Useless);
        assert_eq!(offer(b"ab", &[1, 2], Some(2)), Verdict::Useless);
        assert_eq!(offer(b"bc", &[2, 3], Some(2)), Verdict::Replaced(2));
        assert_eq!(&*owners.get(2).bytes, b"bc");
        assert_eq!(owners.changes_since(1), [1, 2, 2]);
    }

    #[test]
    fn an_edge_is_credited_to_its_finder_and_in_part_to_a_solved_ancestor() {
        let mut owners = Owners::new(b"");
        let mut import = |finder, feature, parent| {
            let candidate = Candidate {
                bytes: b"a",
                features: &[feature],
                nanoseconds: 1,
                parent,
            };
            owners.import(&candidate, finder);
            [owners.new_edges.fuzz, owners.new_edges.concolic]
        };
        let edge = |index| index * UCSAN_FAST_BUCKETS;
        assert_eq!(import(Finder::Earlier, edge(1), None), [0.0, 0.0]);
        assert_eq!(import(Finder::Fuzz, edge(2), Some(1)), [1.0, 0.0]);
        assert_eq!(import(Finder::Concolic, edge(2) + 1, None), [1.0, 0.0]);
        assert_eq!(import(Finder::Concolic, edge(3), None), [1.0, 1.0]);
        assert_eq!(import(Finder::Fuzz, edge(4), Some(4)), [1.5, 1.5]);
        assert_eq!(import(Finder::Fuzz, edge(5), Some(5)), [2.25, 1.75]);
    }

    #[test]
    fn a_slow_owner_gives_way_to_a_quick_mutant_and_not_back() {
        let mut owners = Owners::new(b"");
        let mut offer = |bytes: &[u8], nanoseconds| {
            owners.offer(&Candidate {
                bytes,
                features: &[1],
                nanoseconds,
                parent: Some(u32::from(bytes != b"slow")),
            })
        };
        assert_eq!(offer(b"slow", 9_000_000), Verdict::Added(1));
        assert_eq!(offer(b"same", 8_000_000), Verdict::Useless);
        assert_eq!(offer(b"fast", 1000), Verdict::Replaced(1));
        assert_eq!(offer(b"s", 9_000_000), Verdict::Useless);
    }
}
