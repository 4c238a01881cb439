//! Giving input pointers their objects, which happens between runs.

use ucsan_runtime::abi::layout::pointee_slot;
use ucsan_runtime::abi::{ExprRecord, Op};
use ucsan_solver::{Answer, Byte, Concretisations, Expr};

use super::path::Path;
use crate::executor::{Damaged, InputNode, RawInput, Trace};
use crate::shapes::Shapes;
use crate::target::Target;

/// The most that a tag or a misalignment adds to an address.
const MAX_TAG: u128 = 4095;

/// What becomes of a run that ended at a pointer with no object.
pub(crate) enum Realised {
    Retry(RawInput),
    /// The path has shown the pointer to be null.
    Null,
    /// The solver gave up, or the input has no room for more objects.
    Failed,
}

/// The address of a pointer's own object, which this adds to the input if it has none.
fn own_address(input: &mut RawInput, shapes: &Shapes, pointer: &InputNode) -> Option<u64> {
    shapes.address(input, pointer.source, pointer.first.offset)
}

/// What the program makes of a value of this pointer, if it clears its low bits to take off a tag
/// or to align it.
fn masked(trace: &Trace, pointer: &InputNode, value: u64) -> u64 {
    let is_pointer = |label| trace.input(label).map(|input| input.first) == Some(pointer.first);
    let mask = |node: &ExprRecord| {
        let [operand, mask, _] = node.operands;
        let mask = trace.constant(mask)? as u64;
        if node.op != Op::And as u8 || !mask > MAX_TAG as u64 {
            return None;
        }
        let added = match trace.node(operand).ok()? {
            (Op::Add, sum) if is_pointer(sum.operands[0]) => trace.constant(sum.operands[1])?,
            _ => is_pointer(operand).then_some(0)?,
        };
        Some(value.wrapping_add(added as u64) & mask)
    };
    trace.nodes.iter().find_map(mask).unwrap_or(value)
}

/// Moves a pointer's own object along with it, from where the pointer was, so that the program
/// finds the same bytes. The path may want the pointer misaligned, say.
fn follow(trace: &Trace, input: &mut RawInput, pointer: &InputNode, from: u64) {
    let to = input.read(pointer.first, 8) as u64;
    let Some(mut own) = input.binding(pointer.pointee()).copied() else {
        return;
    };
    if [from, to].map(pointee_slot) == [pointee_slot(own.pointee.address); 2] {
        let shift = masked(trace, pointer, to).wrapping_sub(masked(trace, pointer, from));
        own.pointee.address = own.pointee.address.wrapping_add(shift);
        input.bind(own);
    }
}

/// Sets the pointer at which a run ended to the address of a new object. If the path demands some
/// other value, the pointer keeps that and still leads to the object.
pub(crate) fn realise(path: &mut Path, target: &Target) -> Result<Realised, Damaged> {
    let trace = path.trace;
    let pointer = trace.input(trace.outcome.pointer).ok_or(Damaged)?;
    path.follow_all()?;
    let mut input = path.input.clone();
    let is_new = input.binding(pointer.pointee()).is_none();
    let Some(address) = own_address(&mut input, &target.shapes, &pointer) else {
        return Ok(Realised::Failed);
    };
    let expr = path.expr(pointer.label)?;
    let mut goals = Vec::new();
    if pointer.bytes() == 8 {
        let tag = path.solver().apply(Op::Sub, expr, address.into());
        for most in [0, MAX_TAG] {
            goals.push((path.compare(Op::Ule, tag, most), Concretisations::Keep));
        }
    }
    let null_is_error = target.task.checkers.null;
    let needs_change = pointer.node.value == 0 && null_is_error && trace.outcome.code == 0;
    if needs_change {
        let not_null = path.compare(Op::Ne, expr, 0);
        goals.push((not_null, Concretisations::Keep));
        goals.push((not_null, Concretisations::Drop));
    }
    for (goal, concretisations) in goals {
        match path.solver().solve(&[goal], concretisations) {
            Answer::Sat(changes) if changes.is_empty() => return Ok(Realised::Failed),
            Answer::Sat(changes) => {
                let mut input = path.apply(input, &changes);
                follow(&trace, &mut input, &pointer, address);
                return Ok(Realised::Retry(input));
            }
            Answer::Unknown if concretisations == Concretisations::Drop => {
                return Ok(Realised::Failed);
            }
            _ => {}
        }
    }
    Ok(if needs_change {
        Realised::Null
    } else if is_new {
        Realised::Retry(input)
    } else {
        Realised::Failed
    })
}

/// The input pointers of a trace, each once.
pub(crate) fn of_trace(path: &Path) -> Vec<InputNode> {
    let mut pointers: Vec<_> = path.trace.pointers().collect();
    pointers.sort_by_key(|pointer| (pointer.first, !pointer.has(ExprRecord::DEREFERENCED)));
    pointers.dedup_by_key(|pointer| pointer.first);
    pointers
}

fn is_changed(pointer: &InputNode, changes: &[(Byte, u8)]) -> bool {
    changes.iter().any(|(byte, _)| {
        byte.object == pointer.first.object
            && (0..8).contains(&byte.offset.wrapping_sub(pointer.first.offset))
    })
}

/// The pairs of pointers that an answer leaves unequal in one object, although one of them leads to
/// a C++ object. The solver's nearest way to `this != &other` is to add one. The first has changed.
fn overlaps<'a>(
    shapes: &Shapes,
    pointers: &'a [InputNode],
    solved: &RawInput,
    changes: &[(Byte, u8)],
) -> Vec<[&'a InputNode; 2]> {
    let value = |pointer: &InputNode| solved.read(pointer.first, 8) as u64;
    let is_whole = |pointer: &InputNode| shapes.is_whole(pointer.source, pointer.first.offset);
    let mut pairs = Vec::new();
    if !shapes.has_cpp {
        return pairs;
    }
    for one in pointers.iter().filter(|one| is_changed(one, changes)) {
        let Some(slot) = pointee_slot(value(one)) else {
            continue;
        };
        let overlapping = pointers.iter().filter(|other| {
            pointee_slot(value(other)) == Some(slot)
                && value(other) != value(one)
                && (is_whole(one) || is_whole(other))
        });
        pairs.extend(overlapping.map(|other| [one, other]));
    }
    pairs
}

/// An input in which such pairs lead to separate objects, if the goals allow.
fn separate(
    path: &mut Path,
    shapes: &Shapes,
    pairs: &[[&InputNode; 2]],
    mut input: RawInput,
    mut goals: Vec<Expr>,
    concretisations: Concretisations,
) -> Result<Option<RawInput>, Damaged> {
    for &[one, other] in pairs {
        let Some(own) = own_address(&mut input, shapes, one) else {
            return Ok(None);
        };
        // If the object is the first one's, the other has to leave.
        let theirs = match other.address() {
            now if pointee_slot(now) != pointee_slot(own) => Some(now),
            _ => own_address(&mut input, shapes, other),
        };
        let Some(theirs) = theirs else {
            return Ok(None);
        };
        for (pointer, address) in [(one, own), (other, theirs)] {
            let expr = path.expr(pointer.label)?;
            goals.push(path.compare(Op::Eq, expr, address.into()));
        }
    }
    let changes = path.solver().solve(&goals, concretisations).changes();
    Ok(changes.map(|changes| path.apply(input, &changes)))
}

/// The input for an answer to `goals`. Where the solver made up a value for a pointer, the address
/// of a new object takes its place if the goals allow.
pub(crate) fn settle(
    path: &mut Path,
    shapes: &Shapes,
    pointers: &[InputNode],
    goals: &[Expr],
    concretisations: Concretisations,
    changes: &[(Byte, u8)],
) -> Result<RawInput, Damaged> {
    let mut solved = path.apply(path.input.clone(), changes);
    let mut natural = None;
    let mut more = goals.to_vec();
    for pointer in pointers.iter().filter(|one| is_changed(one, changes)) {
        // A global's other bytes come from its initialiser, but those of an input pointer are zero.
        let value = solved.read(pointer.first, 8) as u64;
        let own = solved.binding(pointer.pointee()).copied();
        if own.is_some_and(|own| pointee_slot(own.pointee.address) == pointee_slot(value)) {
            follow(&path.trace, &mut solved, pointer, pointer.address());
        } else if solved.is_mapped(value) {
            if let Some(own) = own
                && pointer.has(ExprRecord::DEREFERENCED)
            {
                solved.merge(own.pointee.source.key(), value);
            }
        } else if value != 0 {
            let input = natural.get_or_insert_with(|| path.input.clone());
            let Some(address) = own_address(input, shapes, pointer) else {
                continue;
            };
            let expr = path.expr(pointer.label)?;
            more.push(path.compare(Op::Eq, expr, address.into()));
        }
    }
    let pairs = overlaps(shapes, pointers, &solved, changes);
    if !pairs.is_empty() {
        let input = natural.clone().unwrap_or_else(|| path.input.clone());
        if let Some(input) = separate(path, shapes, &pairs, input, more.clone(), concretisations)? {
            return Ok(input);
        }
    }
    if let Some(input) = natural
        && let Answer::Sat(changes) = path.solver().solve(&more, concretisations)
    {
        return Ok(path.apply(input, &changes));
    }
    Ok(solved)
}
