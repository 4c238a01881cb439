//! Finds the arguments whose contents a fault needs.

use fastrand::Rng;
use itertools::Itertools;
use ucsan_drivers::c::contracts::{Role, Size};
use ucsan_drivers::c::program::{Argument, Bytes, Leaf, Place, Values};
use ucsan_explorer::Witness;
use ucsan_model::AssumptionKind::Precondition;

use super::Judge;
use crate::calls::bench::{Asked, is_same};
use crate::calls::usage::Doubt;

/// The data of a buffer, or of each string of a list.
fn contents(argument: &mut Argument) -> impl Iterator<Item = &mut Vec<u8>> {
    match argument {
        Argument::Bytes(bytes) => std::slice::from_mut(&mut bytes.data).iter_mut(),
        Argument::Strings(strings) => strings.iter_mut(),
        _ => [].iter_mut(),
    }
}

impl Judge<'_, '_> {
    pub(super) fn find_deciding_data(&mut self) {
        for leaf in self.leaves.clone() {
            match leaf.argument {
                Argument::Bytes(bytes)
                    if !bytes.data.is_empty() || leaf.parameter.contract.role == Role::String =>
                {
                    if self.fillers_that_fault(&leaf, bytes) <= 1 {
                        self.deciding.push(leaf.place);
                    }
                    // The program is minimal, so shorter data does not have the fault.
                    self.needs_amount |= bytes.size() > 2
                        && leaf.parameter.contract.role != Role::Buffer(Size::Unknown);
                }
                Argument::Strings(_)
                    if !self.persists_with(leaf.place, Argument::Strings(Vec::new())) =>
                {
                    self.deciding.push(leaf.place);
                }
                _ => {}
            }
        }
        if self.deciding.len() > 1 && self.needs_only_equal_data() {
            self.deciding.clear();
        }
    }

    pub(super) fn persists_with(&mut self, place: Place, argument: Argument) -> bool {
        self.with(place, argument)
            .is_some_and(|other| is_same(&self.case.witness, &other))
    }

    /// How many of three kinds of dull data have the fault too.
    pub(super) fn fillers_that_fault(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> usize {
        let is_string = leaf.parameter.contract.role == Role::String;
        let (fillers, length) = if is_string {
            (*b"a1Z", bytes.data.len().max(1))
        } else {
            (*b"a\0\xff", bytes.data.len())
        };
        let filled = |filler| {
            Argument::Bytes(Bytes {
                data: vec![filler; length],
                ..*bytes
            })
        };
        fillers
            .into_iter()
            .filter(|&filler| self.persists_with(leaf.place, filled(filler)))
            .count()
    }

    /// Whether the deciding buffers need only be alike, as those do that a function compares.
    fn needs_only_equal_data(&mut self) -> bool {
        [b'a', 0xff].into_iter().all(|filler| {
            let mut program = self.case.program.clone();
            for &place in &self.deciding {
                contents(program.at(place)).for_each(|data| data.fill(filler));
            }
            self.bench
                .repeats(self.api, &mut program, &self.case.witness)
                .is_some()
        })
    }

    /// The fault, of whatever kind, with letters in place of the data of some arguments.
    pub(super) fn with_letters(&mut self, places: &[Place]) -> Option<Witness> {
        let mut program = self.case.program.clone();
        for &place in places {
            contents(program.at(place)).for_each(|data| *data = vec![b'a'; data.len().max(1)]);
        }
        program.fit(self.api);
        self.bench.fault(self.api, &program)
    }

    /// Calls that fault on the dullest data are wrong themselves: any use of them would have shown it.
    pub(super) fn weigh_dull_data(&mut self) -> Option<Doubt> {
        let deciding = self.deciding.clone();
        let data = match deciding[..] {
            [] => return None,
            _ if self.with_letters(&deciding).is_some() => "plain letters too",
            [only] if self.faults_on_all_that_works(only) => "all data that lets them be made",
            _ if self.faults_on_plain_objects() => "objects that are made in the plainest way too",
            _ => return None,
        };
        self.deciding.clear();
        let text = format!("these calls are right, although they fault on {data}");
        Some((Precondition, text))
    }

    /// Data can be needed only by the way in which an object was made, and not by the object.
    fn faults_on_plain_objects(&mut self) -> bool {
        const TRIES: usize = 16;
        let calls = &self.case.program.calls;
        let has_own_data = self
            .deciding
            .iter()
            .any(|place| place.call + 1 == calls.len());
        let Some(last) = calls.last().filter(|_| !has_own_data) else {
            return false;
        };
        let mut rng = Rng::with_seed(0);
        let plain = (0..TRIES).filter_map(|_| {
            self.maker
                .program_for(last.function, Values::Plain, &mut rng)
        });
        plain.unique().any(|mut program| {
            self.bench
                .repeats(self.api, &mut program, &self.case.witness)
                .is_some()
        })
    }

    /// Data can be needed only in that an earlier call fails without it, and makes no object.
    fn faults_on_all_that_works(&mut self, place: Place) -> bool {
        /// So many other values have to fault.
        const ENOUGH: usize = 3;
        let own = &self.case.program;
        if place.call + 1 == own.calls.len() {
            return false;
        }
        let mut faults = 0;
        for bytes in self.controls.of(own, place) {
            let mut program = own.with(place, Argument::Bytes(bytes.clone()));
            program.fit(self.api);
            match self.bench.ask(self.api, &program, 0) {
                Asked::Answer(answer) if answer.was_made => return false,
                Asked::Fault(other) => faults += usize::from(is_same(&self.case.witness, &other)),
                _ => {}
            }
        }
        faults >= ENOUGH
    }
}
