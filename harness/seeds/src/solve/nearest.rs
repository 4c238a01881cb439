//! Of all the inputs that satisfy the goals, finds one close to the seed's.

use std::collections::HashMap;

use ucsan_model::{Input, Origin};
use ucsan_runtime::abi::Op;
use ucsan_solver::{Answer, Byte, Concretisations, Expr};

use super::lower::Lowering;
use crate::view::bytes;

/// An object lists every byte between its first and its last, so one far offset could fill the memory.
const GROWTH_LIMIT: u64 = 4 << 20;

impl Lowering<'_> {
    pub fn solve(&mut self) -> Answer {
        let answer = self.solver.solve(&self.goals, Concretisations::Keep);
        if !matches!(&answer, Answer::Sat(changes) if !changes.is_empty()) {
            return answer;
        }
        // The goals can be met, so what follows only picks among answers.
        self.solver
            .set_timeout(std::time::Duration::from_millis(500));
        let pointers: Vec<(Expr, u64)> = self.pointers.values().copied().collect();
        for &(pointer, own) in &pointers {
            let now = self.solver.value(pointer);
            let others = pointers.iter().map(|&(_, address)| address.into());
            let mut values = [now, 0, own.into()].into_iter().chain(others);
            values.any(|value| self.try_fixing(pointer, value));
        }
        let mut scalars: Vec<(Expr, bool)> = self.scalars.values().copied().collect();
        scalars.retain(|&(scalar, _)| {
            let now = self.solver.value(scalar);
            !self.try_fixing(scalar, now)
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
        let constant = self.solver.constant(self.solver.width(value), constant);
        self.require(op, value, constant);
        let possible = matches!(
            self.solver.solve(&self.goals, Concretisations::Keep),
            Answer::Sat(_)
        );
        self.goals
            .truncate(self.goals.len() - usize::from(!possible));
        possible
    }

    fn try_fixing(&mut self, value: Expr, constant: u128) -> bool {
        self.try_goal(Op::Eq, value, constant)
    }

    /// Requires a number to be as near to its present value as it can.
    fn approach(&mut self, scalar: Expr, signed: bool) {
        let solver = &mut self.solver;
        let width = solver.width(scalar);
        let now = solver.value(scalar);
        let now = solver.constant(width, now);
        let below = solver.binary(if signed { Op::Slt } else { Op::Ult }, scalar, now);
        let (down, up) = (
            solver.binary(Op::Sub, now, scalar),
            solver.binary(Op::Sub, scalar, now),
        );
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
    pub fn apply(&self, changes: &[(Byte, u8)]) -> Result<Input, String> {
        let mut input = self.input.clone();
        let indices: HashMap<u64, usize> = input.objects.iter().map(|o| o.key).zip(0..).collect();
        let changes: HashMap<Byte, u8> = changes.iter().copied().collect();
        // Whole numbers and pointers are written, so that each is listed and shown as one.
        let mut written: Vec<Byte> = changes.keys().copied().collect();
        let whole = |first: Byte, width: u32| {
            (0..width.div_ceil(8) as i32).map(move |i| Byte {
                offset: first.offset + i,
                ..first
            })
        };
        written.extend(
            self.scalars
                .iter()
                .flat_map(|(&(first, _), &(e, _))| whole(first, self.solver.width(e))),
        );
        written.extend(self.pointers.keys().flat_map(|&first| whole(first, 64)));
        for object in &self.input.objects[self.view.objects.len()..] {
            if let Origin::Pointee { parent, offset, .. } = object.origin {
                written.extend(whole(
                    Byte {
                        object: input.objects[parent].key,
                        offset,
                    },
                    64,
                ));
                input.objects[parent].pointers.push(offset);
            }
        }
        let mut grown = 0;
        for byte in written {
            let Some(&index) = indices.get(&byte.object) else {
                continue;
            };
            grown += bytes::growth(&input.objects[index], byte.offset);
            if grown > GROWTH_LIMIT {
                return Err(format!(
                    "the answer sets offset {} of object {index}, which makes the seed grow by more \
                     than the limit of {GROWTH_LIMIT} bytes; name a part nearer to those that it lists",
                    byte.offset
                ));
            }
            let value = changes.get(&byte).copied();
            let value = value.unwrap_or_else(|| self.current(index, byte.offset.into()));
            bytes::set(&mut input.objects[index], byte.offset, value);
        }
        for (index, object) in input.objects.iter_mut().enumerate() {
            object.pointers.sort_unstable();
            object.pointers.dedup();
            // Growing a global filled the gaps with zeros, where its initialiser belongs.
            for (offset, value) in (object.start..).zip(&mut object.bytes) {
                if !changes.contains_key(&Byte {
                    object: object.key,
                    offset,
                }) {
                    *value = self.current(index, offset.into());
                }
            }
        }
        Ok(self.without_orphans(input))
    }

    fn without_orphans(&self, mut input: Input) -> Input {
        for index in (0..input.objects.len()).rev() {
            let Origin::Pointee {
                parent,
                offset,
                address,
                extent,
            } = input.objects[index].origin
            else {
                continue;
            };
            let value = |input: &Input, object: usize, offset: i32| {
                bytes::number(&input.objects[object], offset.into(), 8) as u64
            };
            let now = value(&input, parent, offset);
            let unchanged =
                index < self.view.objects.len() && now == value(&self.input, parent, offset);
            if now == address || unchanged {
                continue;
            }
            // Another pointer that shares the object inherits it.
            let mut pointers =
                (0..index).flat_map(|o| input.objects[o].pointers.iter().map(move |&at| (o, at)));
            match pointers.find(|&(object, at)| value(&input, object, at) == address) {
                Some((parent, offset)) => {
                    input.objects[index].origin = Origin::Pointee {
                        parent,
                        offset,
                        address,
                        extent,
                    }
                }
                None => input = bytes::without(&input, index),
            }
        }
        input
    }
}
