//! Spells out the vector intrinsics that touch memory, so that each lane is checked.
//!
//! A lane that its mask turns off goes to a spare local instead, so no branch is added.
//!
//! ```text
//! %v = call @llvm.masked.load(%p, %mask, %other)   =>   %a = select %mask.0, %p, %spare
//!                                                       %x = load %a
//!                                                       %v.0 = select %mask.0, %x, %other.0
//! ```

use super::vectors::lanes;
use crate::ir::{Builder, Opcode, Type, Value};

pub fn expand(b: Builder, call: Value) -> Option<Value> {
    let name = call.intrinsic().filter(|_| call.is(Opcode::LLVMCall))?;
    let is_x86 = |operation: &str| {
        let rest = name
            .strip_prefix("x86.avx.")
            .or(name.strip_prefix("x86.avx2."));
        rest.is_some_and(|rest| rest.starts_with(operation))
    };
    let ty = call.ty();
    match (name.as_str(), &call.arguments()[..]) {
        ("x86.sse3.ldu.dq" | "x86.avx.ldu.dq.256", &[from]) => Some(b.load(ty, from).aligned(1)),
        ("masked.load" | "masked.gather", &[from, .., mask, other]) => {
            load(b, call, &addresses(b, from, ty)?, mask, other)
        }
        ("masked.store" | "masked.scatter", &[value, to, .., mask]) => {
            store(b, call, &addresses(b, to, value.ty())?, mask, value)
        }
        (_, &[from, mask]) if is_x86("maskload") => {
            load(b, call, &addresses(b, from, ty)?, mask, ty.zero())
        }
        (_, &[to, mask, value]) if is_x86("maskstore") => {
            store(b, call, &addresses(b, to, value.ty())?, mask, value)
        }
        ("x86.sse2.maskmov.dqu", &[value, mask, to]) => {
            store(b, call, &addresses(b, to, value.ty())?, mask, value)
        }
        (_, &[other, base, indices, mask, scale]) if is_x86("gather") => {
            let address = |index| {
                let offset = b.mul(b.resize(index, b.int(64), true), b.bits(scale, 64));
                b.index(b.int(8), base, &[offset])
            };
            let addresses: Vec<_> = lanes(b, indices).into_iter().map(address).collect();
            load(b, call, &addresses, mask, other)
        }
        _ => None,
    }
}

/// The address of each lane of a vector, from a vector of pointers or a pointer to the first.
fn addresses(b: Builder, pointer: Value, vector: Type) -> Option<Vec<Value>> {
    let lane = vector.is_vector().then(|| vector.member(0))?;
    if lane.bits() == 0 || !lane.bits().is_multiple_of(8) {
        return None;
    }
    if pointer.ty().is_vector() {
        return pointer
            .ty()
            .member(0)
            .is_pointer()
            .then(|| lanes(b, pointer));
    }
    let address = |index| b.index(lane, pointer, &[b.i64(index)]);
    pointer
        .ty()
        .is_pointer()
        .then(|| (0..vector.count()).map(address).collect())
}

/// For each lane, whether it is on and the address to use. A lane is on if its highest bit is set.
fn redirect(
    b: Builder,
    call: Value,
    addresses: &[Value],
    mask: Value,
    lane: Type,
) -> Vec<(Value, Value)> {
    let spare = b.add_local(call.block().function(), lane);
    let choose = |(&address, bits): (&Value, Value)| {
        let is_on = match bits.ty().bits() {
            1 => bits,
            width => b.is_negative(b.bits(bits, width)),
        };
        (is_on, b.select(is_on, address, spare))
    };
    addresses.iter().zip(lanes(b, mask)).map(choose).collect()
}

/// Lanes that have no address are zero.
fn load(b: Builder, call: Value, addresses: &[Value], mask: Value, other: Value) -> Option<Value> {
    let chosen = redirect(b, call, addresses, mask, call.ty().member(0));
    let mut chosen = chosen.into_iter().zip(lanes(b, other));
    Some(b.assemble(call.ty(), &mut |ty| match chosen.next() {
        Some(((is_on, address), other)) => b.select(is_on, b.load(ty, address).aligned(1), other),
        None => ty.zero(),
    }))
}

/// Erases the call, so there is nothing to replace it with.
fn store(b: Builder, call: Value, addresses: &[Value], mask: Value, value: Value) -> Option<Value> {
    let chosen = redirect(b, call, addresses, mask, value.ty().member(0));
    for ((_, address), lane) in chosen.into_iter().zip(lanes(b, value)) {
        b.store(lane, address).aligned(1);
    }
    call.erase();
    None
}
