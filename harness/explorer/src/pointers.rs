//! Giving input pointers their objects, which happens between runs.

use ucsan_runtime::abi::{Node, Op, layout};
use ucsan_solver::{Answer, Byte, Expr, Pins};

use crate::path::Path;
use crate::seed::{Binding, Seed};
use crate::shapes::Shapes;
use crate::trace::{Damaged, InputNode};

/// What becomes of a run that ended at a pointer with no object.
pub(crate) enum Realised {
    Retry(Seed),
    /// The path has shown the pointer to be null.
    Null,
    /// The solver gave up, or the seed has no room for more objects.
    Failed,
}

/// The address of a pointer's own object, which this adds to the seed if it has none.
fn own_address(seed: &mut Seed, shapes: &Shapes, pointer: &InputNode) -> Option<u64> {
    match seed.binding(pointer.pointee()) {
        Some(binding) => Some(binding.pointee.address),
        None => seed.bind(shapes.binding(pointer.source, pointer.first.offset)),
    }
}

/// Sets the pointer at which a run ended to the address of a new object. If the path demands some
/// other value, the pointer keeps that and still leads to the object.
pub(crate) fn realise(
    path: &mut Path,
    shapes: &Shapes,
    null_is_error: bool,
) -> Result<Realised, Damaged> {
    let pointer = path
        .trace
        .input(path.trace.outcome.pointer)
        .ok_or(Damaged)?;
    path.follow_all()?;
    let mut seed = path.seed.clone();
    let is_new = seed.binding(pointer.pointee()).is_none();
    let Some(address) = own_address(&mut seed, shapes, &pointer) else {
        return Ok(Realised::Failed);
    };
    let expr = path.expr(pointer.label)?;
    let natural = (pointer.bytes() == 8).then(|| path.compare(Op::Eq, expr, address.into()));
    let needs_change = pointer.node.value == 0 && null_is_error && path.trace.outcome.code == 0;
    let not_null = needs_change.then(|| path.compare(Op::Ne, expr, 0));
    for goal in natural.into_iter().chain(not_null) {
        for pins in [Pins::Keep, Pins::Drop] {
            match path.solver().solve(&[goal], pins) {
                Answer::Sat(changes) if changes.is_empty() => return Ok(Realised::Failed),
                Answer::Sat(changes) => return Ok(Realised::Retry(path.apply(seed, &changes))),
                Answer::Unknown if Some(goal) == not_null => return Ok(Realised::Failed),
                _ if Some(goal) == natural || !path.solver().pins_mattered() => break,
                _ => {}
            }
        }
    }
    Ok(match (needs_change, is_new) {
        (true, _) => Realised::Null,
        (false, true) => Realised::Retry(seed),
        (false, false) => Realised::Failed,
    })
}

/// The input pointers of a trace, each once.
pub(crate) fn of_trace(path: &Path) -> Vec<InputNode> {
    let mut pointers: Vec<_> = path
        .trace
        .input_nodes()
        .filter(|input| input.has(Node::POINTER) && input.bytes() == 8)
        .collect();
    pointers.sort_by_key(|pointer| (pointer.first, !pointer.has(Node::DEREFERENCED)));
    pointers.dedup_by_key(|pointer| pointer.first);
    pointers
}

/// The seed for an answer to `goals`. Where the solver made up a value for a pointer, the address
/// of a new object takes its place if the goals allow.
pub(crate) fn settle(
    path: &mut Path,
    shapes: &Shapes,
    pointers: &[InputNode],
    goals: &[Expr],
    pins: Pins,
    changes: &[(Byte, u8)],
) -> Result<Seed, Damaged> {
    let mut solved = path.apply(path.seed.clone(), changes);
    let (mut natural, mut more) = (None, goals.to_vec());
    for pointer in pointers {
        let changed = changes.iter().any(|(byte, _)| {
            byte.object == pointer.first.object
                && (0..8).contains(&byte.offset.wrapping_sub(pointer.first.offset))
        });
        if !changed {
            continue;
        }
        // A global's other bytes come from its initialiser, but those of an input pointer are zero.
        let value = solved.read(pointer.first, 8) as u64;
        let own = solved.binding(pointer.pointee()).copied();
        if let Some(own) = own
            .filter(|own| layout::pointee_slot(own.pointee.address) == layout::pointee_slot(value))
        {
            // The path wants it misaligned, say. The object moves along.
            let mut moved: Binding = own;
            moved.pointee.address = value;
            solved.bind(moved);
        } else if solved.is_mapped(value) {
            if let Some(own) = own.filter(|_| pointer.has(Node::DEREFERENCED)) {
                solved.merge(own.pointee.source.key(), value);
            }
        } else if value != 0 {
            let seed = natural.get_or_insert_with(|| path.seed.clone());
            let Some(address) = own_address(seed, shapes, pointer) else {
                continue;
            };
            let expr = path.expr(pointer.label)?;
            more.push(path.compare(Op::Eq, expr, address.into()));
        }
    }
    if let Some(seed) = natural
        && let Answer::Sat(changes) = path.solver().solve(&more, pins)
    {
        return Ok(path.apply(seed, &changes));
    }
    Ok(solved)
}
