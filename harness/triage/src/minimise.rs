//! Shrinks a witness's input. Every step is kept only if a rerun shows the same fault.

use std::ops::Range;

use ucsan_explorer::Witness;
use ucsan_model::Shape;
use ucsan_model::{Extent, Input, Origin};
use ucsan_runtime::abi::{Op, mask, signed};
use ucsan_solver::{Answer, Byte, Concretisations};

use crate::fault::region_of;
use crate::rerun::{self, Rerun};
use ucsan_seeds::view::{Form, Leaf, View, bytes};

/// How many bytes of one buffer are simplified bit by bit.
const THINNING_LIMIT: usize = 32;

struct Minimiser<'a, 'b> {
    best: Witness,
    rerun: &'b mut Rerun<'a>,
}

pub(crate) fn minimise(witness: Witness, rerun: &mut Rerun<'_>) -> Witness {
    let mut minimiser = Minimiser {
        best: witness,
        rerun,
    };
    if minimiser.rerun.is_spent() {
        return minimiser.best;
    }
    minimiser.restore_globals();
    for key in minimiser.keys() {
        minimiser.shorten(key);
    }
    for key in minimiser.keys() {
        minimiser.simplify(key);
    }
    minimiser.best
}

/// How far a fault lies outside its object. Redzones catch only what is near.
fn distance(witness: &Witness) -> u64 {
    let region = region_of(witness);
    region.map_or(0, |region| {
        let (start, size) = region.field.unwrap_or((0, region.size));
        let offset = i128::from(region.offset) - i128::from(start);
        (offset - i128::from(size)).max(-offset).max(0) as u64
    })
}

impl Minimiser<'_, '_> {
    fn accept(&mut self, input: &Input) -> bool {
        let fits = |new: &Witness| {
            rerun::is_same_fault(&self.best, new)
                && new.stack.len() <= self.best.stack.len()
                && distance(new) <= distance(&self.best)
        };
        let smaller = self.rerun.run(input).filter(fits);
        smaller.map(|smaller| self.best = smaller).is_some()
    }

    /// Keys outlast reruns, and indices do not. A global is left out, as zero is nothing special there.
    fn keys(&self) -> Vec<u64> {
        let objects = self.best.input.objects.iter();
        let plain = objects.filter(|object| !matches!(object.origin, Origin::Global { .. }));
        plain.map(|object| object.key).collect()
    }

    fn index(&self, key: u64) -> Option<usize> {
        let position = self.best.input.objects.iter().position(|o| o.key == key);
        position.filter(|_| !self.rerun.is_spent())
    }

    /// Lets each global keep its initialiser if it can.
    fn restore_globals(&mut self) {
        let is_invented = |object: &&ucsan_model::InputObject| {
            matches!(object.origin, Origin::Global { .. })
                && !bytes::is_initialiser(self.rerun.program, object)
        };
        let invented = self.best.input.objects.iter().filter(is_invented);
        for key in invented.map(|object| object.key).collect::<Vec<_>>() {
            if let Some(index) = self.index(key) {
                self.accept(&bytes::without(&self.best.input, index));
            }
        }
    }

    /// Cuts ever smaller pieces out of a buffer or string.
    fn shorten(&mut self, key: u64) {
        let elements = |this: &Self| {
            let index = this.index(key)?;
            let object = &this.best.input.objects[index];
            let element = match object.origin {
                Origin::Pointee {
                    extent: Extent::Counted { element, .. },
                    ..
                } => element.max(1),
                Origin::Pointee {
                    extent: Extent::String { .. },
                    ..
                } => 1,
                _ => return None,
            };
            let size = bytes::extent(&this.best.input, index)?.min(object.bytes.len() as u64);
            let plain = object.start == 0 && object.pointers.is_empty();
            plain.then_some((index, size as usize / element as usize))
        };
        let mut piece = elements(self).map_or(0, |(_, count)| count.div_ceil(2));
        while piece > 0 {
            let mut at = 0;
            while let Some((index, _)) = elements(self).filter(|&(_, count)| at + piece <= count) {
                let shorter = cut(&self.best.input, index, at..at + piece);
                if shorter == self.best.input || !self.accept(&shorter) {
                    at += if piece <= 4 { 1 } else { piece };
                } else if elements(self).is_none_or(|(now, _)| {
                    bytes::extent(&self.best.input, now) != bytes::extent(&shorter, index)
                }) || bytes::extent(&shorter, index) <= Some(1)
                {
                    return;
                }
            }
            piece = if piece <= 4 {
                piece - 1
            } else {
                piece.div_ceil(2)
            };
        }
    }

    /// Makes each part of an object zero, or failing that small.
    fn simplify(&mut self, key: u64) {
        let Some(index) = self.index(key) else { return };
        let view = View::new(self.rerun.program, self.rerun.task.entry, &self.best.input);
        let is_parameter = matches!(view.input.objects[index].origin, Origin::Parameter { .. });
        for leaf in view.objects[index].leaves.clone() {
            match leaf.form {
                // A null argument would be one more assumption.
                Form::Pointer if is_parameter => {}
                Form::Bytes => self.clear_pieces(key, leaf.range()),
                _ if leaf.bits.is_some() || self.clear(key, leaf.range()) => {}
                Form::Scalar => _ = self.reduce(key, &leaf),
                Form::Pointer => {}
            }
            if leaf.form == Form::Bytes || leaf.bits.is_some() {
                self.thin(key, leaf.range());
            }
        }
    }

    /// Clears the bits in a range of bytes that the path's formula does not ask for.
    fn thin(&mut self, key: u64, range: Range<i64>) -> Option<()> {
        let object = &self.best.input.objects[self.index(key)?];
        let set = bytes::clip(object, range).filter(|&offset| bytes::byte(object, offset) != 0);
        for offset in set.take(THINNING_LIMIT).collect::<Vec<_>>() {
            let before = bytes::byte(&self.best.input.objects[self.index(key)?], offset);
            let (solver, conditions) = self.rerun.conditions(&self.best)?;
            let byte = Byte {
                object: key,
                offset: offset as i32,
            };
            let holds = |value| {
                conditions
                    .iter()
                    .all(|&c| solver.value_with(c, &[(byte, value)]) == 1)
            };
            let thinner = |value: u8, bit: u8| {
                Some(value & !(1 << bit)).filter(|&less| less != value && holds(less))
            };
            let after = (0..8)
                .rev()
                .fold(before, |value, bit| thinner(value, bit).unwrap_or(value));
            if after != before {
                self.accept(&rerun::changed(&self.best.input, &[(byte, after)]));
            }
        }
        Some(())
    }

    /// Whether the range is now zero.
    fn clear(&mut self, key: u64, range: Range<i64>) -> bool {
        let Some(index) = self.index(key) else {
            return true;
        };
        let mut input = self.best.input.clone();
        let object = &mut input.objects[index];
        for offset in bytes::clip(object, range) {
            object.bytes[(offset - i64::from(object.start)) as usize] = 0;
        }
        input == self.best.input || self.accept(&input)
    }

    fn clear_pieces(&mut self, key: u64, range: Range<i64>) {
        let middle = range.start.midpoint(range.end);
        if !self.clear(key, range.clone()) && range.end - range.start > 1 {
            self.clear_pieces(key, range.start..middle);
            self.clear_pieces(key, middle..range.end);
        }
    }

    /// Asks the path's formula for the value nearest to zero of a large integer.
    fn reduce(&mut self, key: u64, leaf: &Leaf) -> Option<()> {
        let is_signed = match leaf.ty.as_ref().map(|ty| ty.shape()) {
            Some(Shape::Integer { signed, .. }) => signed,
            None => true,
            _ => return None,
        };
        let (size, index) = (leaf.size.min(16) as u32, self.index(key)?);
        let value = bytes::number(&self.best.input.objects[index], leaf.offset, leaf.size);
        let negative = is_signed && signed(value, 8 * size) < 0;
        if (if negative {
            !value & mask(8 * size)
        } else {
            value
        }) < 16
        {
            return None;
        }
        let (solver, conditions) = self.rerun.conditions(&self.best)?;
        conditions
            .into_iter()
            .for_each(|condition| solver.assume(condition));
        let offset = leaf.offset as i32;
        let number = solver.input(
            Byte {
                object: key,
                offset,
            },
            size,
            value,
        );
        let cost = if negative { solver.not(number) } else { number };
        let now = solver.value(cost);
        let now = solver.constant(8 * size, now);
        let less = solver.binary(Op::Ult, cost, now);
        let Answer::Sat(changes) = solver.minimise(&[less], cost, Concretisations::Keep) else {
            return None;
        };
        let before = bytes::reader(&self.best.input);
        let no_worse = |&(byte, value): &(Byte, u8)| {
            byte.object == key && leaf.range().contains(&byte.offset.into()) || value < before(byte)
        };
        let untouched = |object: &ucsan_model::InputObject| {
            !matches!(object.origin, Origin::Global { .. })
                || changes.iter().all(|(byte, _)| byte.object != object.key)
        };
        let fits = changes.iter().all(no_worse) && self.best.input.objects.iter().all(untouched);
        drop(before);
        (fits && self.accept(&rerun::changed(&self.best.input, &changes))).then_some(())
    }
}

/// `input` without some elements of a buffer or string, and with its count to match.
fn cut(input: &Input, index: usize, elements: Range<usize>) -> Input {
    let (mut input, mut size) = (input.clone(), 1);
    if let Origin::Pointee { extent, .. } = input.objects[index].origin
        && let Extent::Counted {
            object,
            offset,
            width,
            element,
            ..
        } = extent
        && let Some(holder) = input.objects.get_mut(object)
    {
        let count = bytes::number(holder, offset.into(), width.into());
        let count = count.saturating_sub(elements.len() as u128);
        bytes::set_number(holder, offset, width.into(), count);
        size = element.max(1) as usize;
    }
    let object = &mut input.objects[index];
    object
        .bytes
        .drain(elements.start * size..elements.end * size);
    object.read.truncate(object.bytes.len());
    input
}
