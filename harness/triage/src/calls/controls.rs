//! Other data that each function has been given, for control experiments.

use std::collections::HashMap;

use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::FunctionIndex;
use ucsan_drivers::c::program::{Argument, Bytes, Place, Program};

/// How many are kept for one parameter.
const MOST: usize = 12;

/// A function, the index of its parameter, and that of a field in it.
type Key = (FunctionIndex, usize, Option<usize>);

pub struct Controls(HashMap<Key, Vec<Bytes>>);

fn key(program: &Program, place: Place) -> Key {
    (
        program.calls[place.call].function,
        place.argument,
        place.field,
    )
}

impl Controls {
    /// The longest programs come first, since their data has most likely let the calls go on.
    pub fn new(api: &Api, corpus: &[Program]) -> Self {
        let mut programs = Vec::from_iter(corpus);
        programs.sort_by_key(|program| std::cmp::Reverse(program.calls.len()));
        let mut all = HashMap::<_, Vec<_>>::new();
        for program in programs {
            for leaf in program.leaves(api) {
                if let Argument::Bytes(bytes) = leaf.argument {
                    let known = all.entry(key(program, leaf.place)).or_default();
                    if known.len() < MOST && !known.contains(bytes) {
                        known.push(bytes.clone());
                    }
                }
            }
        }
        Self(all)
    }

    pub(super) fn of(&self, program: &Program, place: Place) -> &[Bytes] {
        self.0.get(&key(program, place)).map_or(&[], Vec::as_slice)
    }
}
