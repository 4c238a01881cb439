//! Turns what rustc promises to the optimiser into checks.
//!
//! ```text
//! load i32, ptr %p, align 4      =>  __ucsan_rust_aligned(%p, 4), and the load
//! %v = load i8, !range [0, 2)    =>  the load, and __ucsan_rust_check(%v < 2, InvalidValue)
//! llvm.assume(%c)                =>  __ucsan_rust_check(%c, ...)
//! unreachable                    =>  __ucsan_rust_check(false, ...)
//! ```
//!
//! In the standard library only the promises that a caller makes are checked: those of its
//! `unchecked` functions, and the alignment of what `core::ptr` is given.

use ucsan_model::demangle;
use ucsan_model::driver::INVALID_PREFIX;
use ucsan_runtime::abi::Code;

use super::origin::is_users;
use crate::ir::{Builder, Opcode, Value};

pub fn insert(b: Builder, function: Value) {
    if function.is_declaration() || function.has_attribute("naked") {
        return;
    }
    let (is_users, path) = (is_users(function), demangle(&function.name()));
    let name = function.scope().map(|scope| scope.facts().name.read());
    let name = name.unwrap_or_default();
    let name = name.split('<').next().unwrap_or_default();
    let broken = match name {
        _ if is_users => Some(Code::InvalidValue),
        "get_unchecked" | "get_unchecked_mut" => Some(Code::OutOfBounds),
        "unreachable_unchecked" | "assert_unchecked" => Some(Code::Unreachable),
        "unwrap_unchecked" | "unwrap_err_unchecked" => Some(Code::Unreachable),
        "from_u32_unchecked" | "new_unchecked" | "assume_init" => Some(Code::InvalidValue),
        _ => None,
    };
    let takes_pointers =
        is_users || path.starts_with("core::ptr::") && !path.contains("drop_in_place");
    for instruction in function.instructions() {
        if takes_pointers {
            for (pointer, alignment) in aligned_pointers(instruction) {
                if alignment > 1 && !is_known_aligned(b, function, pointer, alignment) {
                    let arguments = [pointer, b.i64(alignment.into())];
                    let b = b.before(instruction);
                    b.call_named("__ucsan_rust_aligned", b.void(), &arguments);
                }
            }
        }
        if let Some(code) = broken {
            promise(b, instruction, code);
        }
        if (is_users || name.starts_with("read")) && takes_pointers {
            loaded_value(b, instruction);
        }
    }
}

/// `what` is the value that is invalid unless the condition holds, as a report names it.
pub(super) fn check_valid(b: Builder, condition: Value, what: &str) {
    let arguments = [
        b.resize(condition, b.int(32), false),
        b.i32(Code::InvalidValue as u32),
    ];
    b.call_named(&format!("{INVALID_PREFIX}{what}"), b.void(), &arguments);
}

pub(super) fn check(b: Builder, condition: Value, code: Code) {
    let arguments = [b.resize(condition, b.int(32), false), b.i32(code as u32)];
    b.call_named("__ucsan_rust_check", b.void(), &arguments);
}

fn promise(b: Builder, instruction: Value, code: Code) {
    if instruction.calls_intrinsic("assume") {
        let condition = instruction.operand(0);
        if condition.is_zero() || !condition.is_constant() {
            check(b.before(instruction), condition, code);
        }
    } else if instruction.is(Opcode::LLVMUnreachable) && instruction.block().first() == instruction
    {
        check(b.before(instruction), b.int(1).zero(), code);
    }
}

/// The pointers that an instruction takes to be aligned, and to what.
fn aligned_pointers(instruction: Value) -> Vec<(Value, u32)> {
    match instruction.accessed() {
        Some(address) => vec![(address, instruction.alignment())],
        None if instruction.is_call() => {
            // Without `noundef` an argument may be the payload of an absent variant.
            let is_copy = instruction.intrinsic().is_some();
            let arguments = (0..).zip(instruction.arguments());
            arguments
                .filter(|&(index, _)| is_copy || instruction.parameter_has(index, "noundef"))
                .filter_map(|(index, pointer)| {
                    Some((pointer, instruction.parameter_alignment(index)?))
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

/// A variable is aligned, and a reference was checked when it was passed.
fn is_known_aligned(b: Builder, function: Value, pointer: Value, alignment: u32) -> bool {
    let (base, offset) = b.base_and_offset(pointer);
    let known = if base.is(Opcode::LLVMAlloca) || base.is_variable() {
        Some(base.alignment())
    } else {
        let index = function.parameters().iter().position(|&p| p == base);
        index.and_then(|index| function.parameter_alignment(index as u32))
    };
    known.is_some_and(|known| known >= alignment && offset % i64::from(alignment) == 0)
}

/// A `bool`, a `char`, the tag of an enum or a reference must have a valid value.
fn loaded_value(b: Builder, load: Value) {
    if !load.is(Opcode::LLVMLoad) || !b.is_annotated(load, "noundef") {
        return;
    }
    let Some(next) = load.next() else { return };
    b.before(next).locate(load.location());
    if let [low, high] = b.annotation(load, "range")[..] {
        let within = b.ult(b.sub(load, low), b.sub(high, low));
        let what = match (load.ty().bits(), low.integer(), high.integer()) {
            (8, Some(0), Some(2)) => "`bool`, or enum of two variants",
            (32, Some(0), Some(0x11_0000)) => "`char`",
            (_, Some(1), Some(0)) => "`NonZero`",
            _ => "enum, or other type with a limited range",
        };
        check_valid(b, within, what);
    } else if b.is_annotated(load, "nonnull") && !load.operand(0).is(Opcode::LLVMAlloca) {
        check_valid(
            b,
            b.is_set(load),
            "reference, `Box` or `NonNull`, which is null",
        );
    }
}
