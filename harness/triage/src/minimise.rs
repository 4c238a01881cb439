//! Shrinks a witness's input. Every step is kept only if a rerun shows the same fault.

use std::ops::Range;

use ucsan_explorer::Witness;
use ucsan_model::driver::Stream;
use ucsan_model::{Extent, Input, InputObject, Origin, Shape, SiteId};
use ucsan_runtime::abi::{Op, mask, signed};
use ucsan_seeds::view::{Form, Leaf, View, byte_of, reader};
use ucsan_solver::{Answer, Byte, Concretisations};

use crate::fault::region_of;
use crate::rerun::{self, Rerun};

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
    minimiser.drop_calls();
    // A global is left out from here on, as zero is nothing special there.
    for key in minimiser.keys(|object| !object.is_global()) {
        minimiser.shorten(key);
    }
    for key in minimiser.keys(|object| !object.is_global()) {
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

/// The site that supplied an object, and the number of its use.
fn use_of(origin: &mut Origin) -> Option<(SiteId, &mut u32)> {
    match origin {
        Origin::Result { site, occurrence }
        | Origin::Output {
            site, occurrence, ..
        } => Some((*site, occurrence)),
        _ => None,
    }
}

/// The input without some objects. Later uses of their sites move up, and so keep their values.
fn without_draws(input: &Input, dropped: Range<usize>) -> Input {
    let (mut gone, mut remaining) = (Vec::new(), Vec::new());
    for (index, mut object) in input.objects.iter().cloned().enumerate() {
        match use_of(&mut object.origin) {
            Some((site, _)) if dropped.contains(&index) => {
                gone.push(site);
                remaining.push(None);
                continue;
            }
            Some((site, number)) => {
                let earlier = gone.iter().filter(|&&own| own == site).count();
                *number = number.saturating_sub(earlier as u32);
            }
            None => {}
        }
        remaining.push(Some(object));
    }
    Input::of_remaining(remaining)
}

impl Minimiser<'_, '_> {
    /// Cuts ever fewer calls at a time out of a sequence in Rust, whose objects are in the order in
    /// which it drew them.
    fn drop_calls(&mut self) {
        let program = self.rerun.program;
        let starts = |input: &Input| {
            let is_step = |&index: &usize| {
                matches!(input.objects[index].origin, Origin::Result { site, .. }
                    if Stream::of(program.symbol(program.owner(site))) == Stream::Step)
            };
            Vec::from_iter((0..input.objects.len()).filter(is_step))
        };
        let mut piece = starts(&self.best.input).len() / 2;
        while piece > 0 {
            let mut at = 0;
            loop {
                let (input, starts) = (&self.best.input, starts(&self.best.input));
                if at + piece >= starts.len() || self.rerun.is_spent() {
                    break;
                }
                if !self.accept(&without_draws(input, starts[at]..starts[at + piece])) {
                    at += piece;
                }
            }
            piece /= 2;
        }
    }

    fn accept(&mut self, input: &Input) -> bool {
        let fits = |new: &Witness| {
            rerun::is_same_fault(&self.best, new)
                && new.stack.len() <= self.best.stack.len()
                && distance(new) <= distance(&self.best)
        };
        let smaller = self.rerun.run(input).filter(fits);
        smaller.map(|smaller| self.best = smaller).is_some()
    }

    /// Objects are known by their keys, since those outlast reruns and indices do not.
    fn keys(&self, wanted: impl FnMut(&&InputObject) -> bool) -> Vec<u64> {
        let objects = self.best.input.objects.iter().filter(wanted);
        objects.map(|object| object.key).collect()
    }

    /// Once the time is spent no object is found, which ends every step.
    fn index(&self, key: u64) -> Option<usize> {
        (!self.rerun.is_spent()).then_some(self.best.input.position(key)?)
    }

    /// Lets each global keep its initialiser if it can.
    fn restore_globals(&mut self) {
        let program = self.rerun.program;
        for key in self.keys(|object| object.is_global() && !object.is_initialiser(program)) {
            if let Some(index) = self.index(key) {
                self.accept(&self.best.input.without(index));
            }
        }
    }

    /// Cuts ever smaller pieces out of a buffer or string.
    fn shorten(&mut self, key: u64) {
        let elements = |this: &Self| {
            let index = this.index(key)?;
            let object = &this.best.input.objects[index];
            let size = this.best.input.size(index)?.min(object.bytes.len() as u64);
            let plain = object.start == 0 && object.pointers.is_empty();
            plain.then_some((index, size as usize / element_size(object)?))
        };
        let mut piece = elements(self).map_or(0, |(_, count)| count.div_ceil(2));
        while piece > 0 {
            let mut at = 0;
            while let Some((index, _)) = elements(self).filter(|&(_, count)| at + piece <= count) {
                let shorter = cut(&self.best.input, index, at..at + piece);
                let size = shorter.size(index);
                if shorter == self.best.input || !self.accept(&shorter) {
                    at += if piece <= 4 { 1 } else { piece };
                } else if size <= Some(1)
                    || elements(self).is_none_or(|(now, _)| self.best.input.size(now) != size)
                {
                    return;
                }
            }
            piece -= if piece <= 4 { 1 } else { piece / 2 };
        }
    }

    /// Makes each part of an object zero, or failing that small.
    fn simplify(&mut self, key: u64) {
        let Some(index) = self.index(key) else { return };
        let view = View::new(self.rerun.program, self.rerun.task.entry, &self.best.input);
        let is_parameter = view.input.objects[index].is_parameter();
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
        let set = object
            .clip(range)
            .filter(|&offset| object.byte(offset) != 0);
        for offset in set.take(THINNING_LIMIT).collect::<Vec<_>>() {
            let object = &self.best.input.objects[self.index(key)?];
            let before = object.byte(offset);
            let byte = byte_of(object, offset);
            let (solver, conditions) = self.rerun.conditions(&self.best)?;
            let mut after = before;
            for bit in (0..8).rev().filter(|bit| before & 1 << bit != 0) {
                let less = after & !(1 << bit);
                let holds = |&condition| solver.value_with(condition, &[(byte, less)]) == 1;
                if conditions.iter().all(holds) {
                    after = less;
                }
            }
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
        for offset in object.clip(range) {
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
        let is_signed = match leaf.shape() {
            Some(Shape::Integer { signed, .. }) => signed,
            None => true,
            _ => return None,
        };
        let size = leaf.size.min(16) as u32;
        let object = &self.best.input.objects[self.index(key)?];
        let value = object.number(leaf.offset, leaf.size);
        let negative = is_signed && signed(value, 8 * size) < 0;
        let magnitude = if negative { !value } else { value } & mask(8 * size);
        if magnitude < 16 {
            return None;
        }
        let (solver, conditions) = self.rerun.conditions(&self.best)?;
        for condition in conditions {
            solver.assume(condition);
        }
        let number = solver.input(byte_of(object, leaf.offset), size, value);
        let cost = if negative { solver.not(number) } else { number };
        let now = solver.value(cost);
        let now = solver.constant(8 * size, now);
        let less = solver.binary(Op::Ult, cost, now);
        let Answer::Sat(changes) = solver.minimise(&[less], cost, Concretisations::Keep) else {
            return None;
        };
        let before = reader(&self.best.input);
        let no_worse = |&(byte, value): &(Byte, u8)| {
            byte.object == key && leaf.range().contains(&byte.offset.into()) || value < before(byte)
        };
        let untouched = |object: &InputObject| {
            !object.is_global() || changes.iter().all(|(byte, _)| byte.object != object.key)
        };
        let fits = changes.iter().all(no_worse) && self.best.input.objects.iter().all(untouched);
        drop(before);
        (fits && self.accept(&rerun::changed(&self.best.input, &changes))).then_some(())
    }
}

/// The size of one element of a buffer or string. Other objects have no elements to cut.
fn element_size(object: &InputObject) -> Option<usize> {
    match object.extent()? {
        Extent::Counted { element, .. } => Some(element.max(1) as usize),
        Extent::String { .. } => Some(1),
        _ => None,
    }
}

/// `input` without some elements of a buffer or string, and with its count to match.
fn cut(input: &Input, index: usize, elements: Range<usize>) -> Input {
    let mut input = input.clone();
    if let Some(Extent::Counted { width, .. }) = input.objects[index].extent()
        && let Some((holder, offset)) = input.objects[index].counted_by()
        && let Some(holder) = input.objects.get_mut(holder)
    {
        let count = holder.number(offset, width.into());
        let count = count.saturating_sub(elements.len() as u128);
        holder.set_number(offset as i32, width.into(), count);
    }
    let object = &mut input.objects[index];
    let size = element_size(object).unwrap_or(1);
    let removed = elements.start * size..elements.end * size;
    object.bytes.drain(removed);
    object.read.truncate(object.bytes.len());
    input
}
