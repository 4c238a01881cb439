//! Makes the program of a fault as short and as plain as it can be, so that what is left is needed.

use fastrand::Rng;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::{Parameter, Shape};
use ucsan_drivers::c::contracts::Role;
use ucsan_drivers::c::program::{Argument, Bytes, Maker, Place, Program};
use ucsan_explorer::Witness;
use ucsan_model::naming;

use super::bench::Bench;

/// Longer data is only cut, and keeps its bytes.
const MOST_PLAINED: usize = 128;

/// A program, and the run in which it faults.
pub(super) struct Case {
    pub program: Program,
    pub witness: Witness,
}

struct Shrinker<'s, 'a> {
    bench: &'s mut Bench<'a>,
    api: &'s Api,
    case: Case,
}

pub(super) fn shrink(bench: &mut Bench<'_>, api: &Api, maker: &Maker<'_>, case: Case) -> Case {
    let mut shrinker = Shrinker { bench, api, case };
    // Our frames are larger than the library's own, so smaller data would prove nothing of a stack.
    if shrinker.bench.native_stack {
        shrinker.drop_calls();
        return shrinker.case;
    }
    loop {
        let before = shrinker.case.program.clone();
        shrinker.drop_calls();
        shrinker.skip_getters();
        for place in Vec::from_iter(
            shrinker
                .case
                .program
                .leaves(api)
                .iter()
                .map(|leaf| leaf.place),
        ) {
            shrinker.simplify(maker, place);
        }
        if shrinker.case.program == before {
            return shrinker.case;
        }
    }
}

impl Shrinker<'_, '_> {
    /// Takes a program if it has the same fault.
    fn accept(&mut self, mut program: Program) -> bool {
        program.fit(self.api);
        if self.bench.is_late() || program == self.case.program {
            return false;
        }
        let Some(witness) = self
            .bench
            .repeats(self.api, &mut program, &self.case.witness)
        else {
            return false;
        };
        self.case = Case { program, witness };
        true
    }

    /// The calls stay as they are, so that every place is still valid.
    fn replace(&mut self, place: Place, argument: Argument) -> bool {
        let mut program = self.case.program.with(place, argument);
        program.fit(self.api);
        program.calls.len() == self.case.program.calls.len() && self.accept(program)
    }

    fn drop_calls(&mut self) {
        for index in (0..self.case.program.calls.len()).rev() {
            let mut program = self.case.program.clone();
            if index < program.calls.len() {
                program.calls.remove(index);
                self.accept(program);
            }
        }
    }

    /// Tries the object that a call takes in place of the one that it gives.
    fn skip_getters(&mut self) {
        for index in (0..self.case.program.calls.len()).rev() {
            let mut program = self.case.program.clone();
            let Some((result, (_, taken))) = program
                .calls
                .get(index)
                .and_then(|call| call.result.zip(call.taken().next()))
            else {
                continue;
            };
            program.calls.remove(index);
            let arguments = program
                .calls
                .iter_mut()
                .flat_map(|call| &mut call.arguments);
            arguments
                .filter(|own| **own == Argument::Object(result))
                .for_each(|own| *own = Argument::Object(taken));
            self.accept(program);
        }
    }

    fn simplify(&mut self, maker: &Maker<'_>, place: Place) {
        let program = self.case.program.clone();
        let leaves = program.leaves(self.api);
        let Some(leaf) = leaves.iter().find(|leaf| leaf.place == place) else {
            return;
        };
        let role = &leaf.parameter.contract.role;
        match leaf.argument {
            Argument::Null | Argument::Object(_) if !matches!(role, Role::Object(_)) => {
                if let Some(plain) =
                    maker.plain_value(&program, leaf.parameter, &mut Rng::with_seed(1))
                {
                    self.replace(place, plain);
                }
            }
            Argument::Callback(_) => _ = self.replace(place, Argument::Callback(0)),
            Argument::Strings(strings) if strings.len() > 1 => {
                let without = |index| [&strings[..index], &strings[index + 1..]].concat();
                (0..strings.len())
                    .any(|index| self.replace(place, Argument::Strings(without(index))));
            }
            Argument::Bytes(bytes) => self.simplify_bytes(place, leaf.parameter, bytes.clone()),
            &Argument::Number(flags)
                if leaf.free_number().is_some()
                    && leaf.parameter.ty.integer().is_some()
                    && naming::is_flags(&leaf.parameter.name) =>
            {
                self.clear_bits(place, flags);
            }
            &Argument::Number(number) if leaf.free_number().is_some() || *role == Role::Length => {
                self.lessen(place, number, &leaf.parameter.ty.shape);
            }
            _ => {}
        }
    }

    fn clear_bits(&mut self, place: Place, mut flags: i64) {
        if flags == 0 || self.replace(place, Argument::Number(0)) {
            return;
        }
        // The sign of a narrower number goes first, with all the bits that repeat it.
        let bits = (0..32).rev().map(|bit| 1 << bit);
        for bits in [-1 << 31].into_iter().chain(bits) {
            if flags & bits != 0 && self.replace(place, Argument::Number(flags & !bits)) {
                flags &= !bits;
            }
        }
    }

    /// It ends with the least value that has the fault, if all greater ones have it too.
    fn lessen(&mut self, place: Place, number: i64, shape: &Shape) {
        let one = if *shape == Shape::Float {
            1f64.to_bits() as i64
        } else {
            1
        };
        for plain in [0, one] {
            if number == plain || self.replace(place, Argument::Number(plain)) {
                return;
            }
        }
        if !matches!(shape, Shape::Integer(_)) {
            return;
        }
        let (mut harmless, mut harmful) = (0, number);
        while harmful.abs_diff(harmless) > 1 && !self.bench.is_late() {
            let middle = i64::midpoint(harmless, harmful);
            *if self.replace(place, Argument::Number(middle)) {
                &mut harmful
            } else {
                &mut harmless
            } = middle;
        }
    }

    /// Takes other bytes unless there are none. No stock sanitizer sees past an empty block, and an
    /// empty string says too little of what the data has to do with the fault.
    fn try_bytes(&mut self, place: Place, bytes: &mut Bytes, other: Bytes) -> bool {
        let is_empty = other.data.is_empty() && other.padding <= 1;
        let is_taken = !is_empty && self.replace(place, Argument::Bytes(other));
        if let Argument::Bytes(now) = self.case.program.at(place) {
            bytes.clone_from(now);
        }
        is_taken
    }

    fn simplify_bytes(&mut self, place: Place, parameter: &Parameter, mut bytes: Bytes) {
        // If the call writes there, a reader should see that it had room enough.
        let room = Bytes::room();
        if parameter.may_be_room() && (bytes == room || self.replace(place, Argument::Bytes(room)))
        {
            return;
        }
        let is_input = parameter.ty.is_const_data();
        if is_input && bytes.data.is_empty() && bytes.padding > 1 {
            let letter = Bytes {
                data: vec![b'a'],
                padding: 0,
            };
            self.try_bytes(place, &mut bytes, letter);
        }
        self.cut(place, bytes);
    }

    fn cut(&mut self, place: Place, mut bytes: Bytes) {
        for padding in [0, 1, bytes.padding / 16, bytes.padding / 2] {
            let data = bytes.data.clone();
            if padding < bytes.padding && self.try_bytes(place, &mut bytes, Bytes { data, padding })
            {
                break;
            }
        }
        let mut step = bytes.data.len().next_power_of_two();
        while step > 0 && !self.bench.is_late() {
            let mut at = 0;
            while at < bytes.data.len() {
                let mut other = bytes.clone();
                other.data.drain(at..(at + step).min(bytes.data.len()));
                let length = bytes.data.len();
                if !self.try_bytes(place, &mut bytes, other) || bytes.data.len() >= length {
                    at += step;
                }
            }
            // Escapes and pairs of brackets go only as a whole, and are not aligned.
            step = if step > 4 { step / 2 } else { step - 1 };
        }
        for at in 0..bytes.data.len().min(MOST_PLAINED) {
            let mut other = bytes.clone();
            if let Some(byte) = other
                .data
                .get_mut(at)
                .filter(|byte| !byte.is_ascii_alphanumeric() && **byte != 0)
            {
                *byte = b'a';
                self.try_bytes(place, &mut bytes, other);
            }
        }
    }
}
