//! Relates the terms of a path's formula to the bytes of an input.

use std::collections::{BTreeSet, HashMap};

use ucsan_model::{Input, InputObject};
use ucsan_solver::{Byte, Formula};

/// What a formula calls the byte at `offset` in an object.
pub fn byte_of(object: &InputObject, offset: i64) -> Byte {
    Byte {
        object: object.key,
        offset: offset as i32,
    }
}

/// Gives the value of each byte that a formula can name.
pub fn reader(input: &Input) -> impl Fn(Byte) -> u8 {
    let objects: HashMap<_, _> = input.objects.iter().map(|o| (o.key, o)).collect();
    move |at| (objects.get(&at.object)).map_or(0, |object| object.byte(at.offset.into()))
}

/// The words of input that some conditions read: the first byte and the length of each.
pub fn reads_in(formula: &Formula, conditions: &[usize]) -> BTreeSet<(Byte, u32)> {
    let (mut reads, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let roots = conditions.iter().filter_map(|&at| formula.roots.get(at));
    let mut stack: Vec<u32> = roots.copied().collect();
    while let Some(index) = stack.pop() {
        if let Some(term) = formula.terms.get(index as usize)
            && seen.insert(index)
        {
            stack.extend(&term.operands);
            reads.extend(term.first.map(|first| (first, term.width / 8)));
        }
    }
    reads
}

/// The terms that a condition compares, if it is one comparison under any number of negations.
pub fn comparands(formula: &Formula, condition: usize) -> &[u32] {
    let term = |index: &u32| formula.terms.get(*index as usize);
    let root = formula.roots.get(condition).and_then(term);
    let mut inwards = std::iter::successors(root, |outer| term(outer.operands.first()?));
    let comparison = inwards.find(|term| term.op.is_comparison());
    comparison.map_or(&[], |term| &term.operands)
}
