//! Of all the inputs that satisfy the goals, finds one close to the seed's.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use ucsan_model::{Input, Origin};
use ucsan_runtime::abi::Op;
use ucsan_solver::{Answer, Byte, Concretisations, Expr};

use super::error::{ConstraintError, GROWTH_LIMIT, Result};
use super::state::Lowering;
use crate::view::byte_of;

impl Lowering<'_> {
    pub fn solve(&mut self) -> Answer {
        let answer = self.solver.solve(&self.goals, Concretisations::Keep);
        if !matches!(&answer, Answer::Sat(changes) if !changes.is_empty()) {
            return answer;
        }
        // The goals can be met, so what follows only picks among answers.
        self.solver.set_timeout(Duration::from_millis(500));
        let pointers: Vec<(Expr, u64)> = self.pointers.values().copied().collect();
        for &(pointer, own) in &pointers {
            let now = self.solver.value(pointer);
            let others = pointers.iter().map(|&(_, address)| address.into());
            let mut values = [now, 0, own.into()].into_iter().chain(others);
            values.any(|value| self.try_goal(Op::Eq, pointer, value));
        }
        let mut scalars: Vec<(Expr, bool)> = self.scalars.values().copied().collect();
        scalars.retain(|&(scalar, _)| {
            let now = self.solver.value(scalar);
            !self.try_goal(Op::Eq, scalar, now)
        });
        for (scalar, signed) in scalars {
            self.approach(scalar, signed);
        }
        match self.solver.solve(&self.goals, Concretisations::Keep) {
            better @ Answer::Sat(_) => better,
            _ => answer,
        }
    }

    /// Adds a goal if the others allow it.
    fn try_goal(&mut self, op: Op, value: Expr, constant: u128) -> bool {
        self.require(op, value, constant);
        let answer = self.solver.solve(&self.goals, Concretisations::Keep);
        let possible = matches!(answer, Answer::Sat(_));
        if !possible {
            self.goals.pop();
        }
        possible
    }

    /// Requires a number to be as near to its present value as it can.
    fn approach(&mut self, scalar: Expr, signed: bool) {
        let solver = &mut self.solver;
        let width = solver.width(scalar);
        let now = solver.value(scalar);
        let now = solver.constant(width, now);
        let below = solver.binary(if signed { Op::Slt } else { Op::Ult }, scalar, now);
        let down = solver.binary(Op::Sub, now, scalar);
        let up = solver.binary(Op::Sub, scalar, now);
        let distance = solver.ite(below, down, up);
        let (mut low, mut high, kept) = (1, ucsan_runtime::abi::mask(width), self.goals.len());
        while low < high {
            // Most distances are small, so the bound grows before it is halved.
            let middle = low.midpoint(high).min(low.saturating_mul(16));
            if self.try_goal(Op::Ule, distance, middle) {
                self.goals.drain(kept..self.goals.len() - 1);
                high = middle;
            } else {
                low = middle + 1;
            }
        }
    }

    /// The input with an answer in it, and without the objects that no pointer now reaches.
    pub fn apply(&self, changes: &[(Byte, u8)]) -> Result<Input> {
        let mut input = self.input.clone();
        let indices: HashMap<u64, usize> = input.objects.iter().map(|o| o.key).zip(0..).collect();
        let changes: HashMap<Byte, u8> = changes.iter().copied().collect();
        // Whole numbers and pointers are written, so that each is listed and shown as one.
        let mut written: Vec<Byte> = changes.keys().copied().collect();
        let mut write_whole = |Byte { object, offset }, width: u32| {
            let offsets = (offset..).take(width.div_ceil(8) as usize);
            written.extend(offsets.map(|offset| Byte { object, offset }));
        };
        for (&(first, _), &(scalar, _)) in &self.scalars {
            write_whole(first, self.solver.width(scalar));
        }
        for &first in self.pointers.keys() {
            write_whole(first, 64);
        }
        let added = &self.input.objects[self.view.objects.len()..];
        for (parent, offset) in added.iter().filter_map(|object| object.pointer()) {
            write_whole(byte_of(&input.objects[parent], offset), 64);
            input.objects[parent].pointers.push(offset as i32);
        }
        let mut grown = 0;
        for byte in written {
            let Some(&index) = indices.get(&byte.object) else {
                continue;
            };
            let offset = byte.offset;
            grown += growth(input.objects[index].span(), offset.into());
            if grown > GROWTH_LIMIT {
                return Err(ConstraintError::Growth { index, offset }.into());
            }
            let value = changes.get(&byte).copied();
            let value = value.unwrap_or_else(|| self.current(index, offset.into()));
            input.objects[index].set(offset, value);
        }
        for (index, object) in input.objects.iter_mut().enumerate() {
            object.pointers.sort_unstable();
            object.pointers.dedup();
            // Growing a global filled the gaps with zeros, where its initialiser belongs.
            for (at, offset) in object.span().enumerate() {
                if !changes.contains_key(&byte_of(object, offset)) {
                    object.bytes[at] = self.current(index, offset);
                }
            }
        }
        Ok(self.without_orphans(input))
    }

    fn without_orphans(&self, mut input: Input) -> Input {
        for index in (0..input.objects.len()).rev() {
            let object = &input.objects[index];
            let Some(((parent, offset), address)) = object.pointer().zip(object.address()) else {
                continue;
            };
            let value =
                |input: &Input, object: usize, at| input.objects[object].number(at, 8) as u64;
            let now = value(&input, parent, offset);
            let unchanged =
                index < self.view.objects.len() && now == value(&self.input, parent, offset);
            if now == address || unchanged {
                continue;
            }
            // Another pointer that shares the object inherits it.
            let mut pointers =
                (0..index).flat_map(|o| input.objects[o].pointers.iter().map(move |&at| (o, at)));
            let heir = pointers.find(|&(object, at)| value(&input, object, at.into()) == address);
            match (heir, &mut input.objects[index].origin) {
                (Some(heir), Origin::Pointee { parent, offset, .. }) => (*parent, *offset) = heir,
                _ => input = input.without(index),
            }
        }
        input
    }
}

/// How many more bytes an object that lists `span` has to list to hold an offset.
fn growth(span: Range<i64>, offset: i64) -> u64 {
    if span.is_empty() {
        return 1;
    }
    (span.start - offset).max(offset + 1 - span.end).max(0) as u64
}
