//! Checks the preconditions of the standard library's unsafe functions, where breaking one need not
//! touch any memory.
//!
//! But for those of a copy and of a range, they fail only in runs that the input makes *strict*. The others go on,
//! as the program would, to the worse faults that may follow.

use ucsan_model::demangle;
use ucsan_runtime::abi::Code;

use super::checks::{check, check_valid};
use super::origin::is_users;
use crate::ir::{Builder, Opcode, Value};

/// The methods of pointers whose result must be in the same object.
const ARITHMETIC: [&str; 6] = [
    "add",
    "sub",
    "offset",
    "byte_add",
    "byte_sub",
    "byte_offset",
];

/// How the paths of the methods of slices and `str` begin, in both schemes of mangling.
const SLICES: [&str; 4] = [
    "core::slice::<impl [",
    "core::str::<impl str>",
    "<[",
    "<str>",
];

/// How the names of types begin that hold a pointer which is never null. The last is the driver's.
const NEVER_NULL: [&str; 10] = [
    "&",
    "fn(",
    "alloc::boxed::Box<",
    "alloc::rc::Rc<",
    "alloc::string::String",
    "alloc::sync::Arc<",
    "alloc::vec::Vec<",
    "core::num::nonzero::NonZero<",
    "core::ptr::non_null::NonNull<",
    "ucsan_driver::doubles::Owner<",
];

/// The name of a function in its debug information, and its generic arguments.
fn name_of(function: Value) -> Option<(String, String)> {
    let name = function.scope()?.facts().name.read();
    let (name, arguments) = name.split_once('<').unwrap_or((&name, ">"));
    Some((name.into(), arguments.strip_suffix('>')?.into()))
}

pub fn insert(b: Builder, function: Value) {
    if function.is_declaration() || function.has_attribute("naked") {
        return;
    }
    if is_users(function) {
        for call in function.instructions().filter(|own| own.is_call()) {
            at_call(b, call);
        }
    } else if name_of(function).is_some_and(|(name, _)| name.ends_with("_nonoverlapping")) {
        // A `memcpy` may copy a range onto itself, so the runtime checks only the other overlaps.
        for copy in function
            .instructions()
            .filter(|own| own.calls_intrinsic("memcpy"))
        {
            let b = b.before(copy);
            let [to, from] = [0, 1].map(|index| b.bits(copy.operand(index), 64));
            let differ = b.not(b.eq(to, from));
            check(
                b,
                b.or(differ, b.is_clear(copy.operand(2))),
                Code::OverlappingCopy,
            );
        }
    }
}

fn strict(b: Builder) -> Value {
    let name = "__ucsan_rust_strict";
    let flag = b
        .variable(name)
        .unwrap_or_else(|| b.declare_variable(name, b.int(8)));
    b.load(b.int(8), flag)
}

fn at_call(b: Builder, call: Value) {
    let callee = call.callee();
    if !callee.is_function() || callee.is_declaration() || is_users(callee) {
        return;
    }
    let Some((name, ty)) = name_of(callee) else {
        return;
    };
    let path = demangle(&callee.name());
    let is_of_pointer =
        call.ty().is_pointer() && (path.contains("_ptr::<impl ") || path.starts_with("<*"));
    let arguments = call.arguments();
    match (&*name, &arguments[..]) {
        (name, &[pointer, ..]) if ARITHMETIC.contains(&name) && is_of_pointer => {
            b.before(call.next().unwrap_or(call)).after_call(call, || {
                b.locate(call.location());
                let is_strict = b.resize(strict(b), b.int(32), false);
                b.call_named("__ucsan_rust_offset", b.void(), &[pointer, call, is_strict]);
            });
        }
        ("swap", &[one, other, ..]) if path.starts_with("core::ptr::swap") && one != other => {
            // Raw pointers may be equal, but not two references that were borrowed one after the other.
            let is_borrowed = |own: Value| {
                own.is_instruction()
                    && own.is_call()
                    && own.result_has("align")
                    && !own.result_has("noalias")
            };
            if is_borrowed(one) && is_borrowed(other) && copies_bytes(callee) {
                let b = b.before(call);
                let differ = b.not(b.eq(b.bits(one, 64), b.bits(other, 64)));
                let holds = b.or(differ, b.is_clear(strict(b)));
                check_valid(b, holds, "pair of `&mut` to one place");
            }
        }
        ("set_len", &[vector, length, ..])
            if path.contains("alloc::vec::Vec") && has_length_last(b, callee) =>
        {
            // Of the other two words the lesser is the capacity. It is zero if elements take no room.
            let b = b.before(call);
            let first = b.load_word(vector);
            let second = b.load_word(b.offset(vector, 8));
            let exceeds = |word| b.ult(word, length);
            let has_room = b.and(b.is_set(first), b.is_set(second));
            let is_broken = b.and(has_room, b.or(exceeds(first), exceeds(second)));
            let holds = b.or(b.not(is_broken), b.is_clear(strict(b)));
            check_valid(
                b,
                holds,
                "`Vec`, whose length `set_len` puts past its capacity",
            );
        }
        ("get_unchecked" | "get_unchecked_mut", &[_, length, first, ref rest @ ..])
            if SLICES.iter().any(|start| path.starts_with(start)) =>
        {
            let b = b.before(call);
            let holds = match (ty.rsplit("core::ops::range::").next(), rest) {
                (Some("RangeTo<usize>" | "RangeFrom<usize>"), _) => b.not(b.ult(length, first)),
                (Some("Range<usize>"), &[end, ..]) => {
                    b.not(b.or(b.ult(end, first), b.ult(length, end)))
                }
                // The compiler's own promise covers a single index that is only read.
                _ if name.ends_with("_mut") && ty.ends_with(", usize") => {
                    b.or(b.ult(first, length), b.is_clear(strict(b)))
                }
                _ => return,
            };
            check(b, holds, Code::OutOfBounds);
        }
        ("from_bytes_with_nul_unchecked", [_, _]) if path.contains("core::ffi::c_str::CStr") => {
            b.before(call)
                .call_named("__ucsan_rust_c_string", b.void(), &arguments);
        }
        ("uninitialized" | "zeroed", _)
            if path.split("::<").next() == Some(&format!("core::mem::{name}")) =>
        {
            let leaf = first_leaf(&ty);
            let is_invalid = NEVER_NULL.iter().any(|start| leaf.starts_with(start))
                || name == "uninitialized" && matches!(leaf, "bool" | "char");
            if is_invalid {
                let ty = ty
                    .replace("ucsan_driver::doubles::", "")
                    .replace("<()>", "");
                let b = b.before(call);
                check_valid(
                    b,
                    b.is_clear(strict(b)),
                    &format!("`{ty}` from `mem::{name}`"),
                );
            }
        }
        _ => {}
    }
}

/// Whether `ptr::swap` is for a type that takes room. For others all references may be equal.
fn copies_bytes(swap: Value) -> bool {
    swap.instructions()
        .any(|own| own.calls_intrinsic("memmove") && !own.operand(2).is_zero())
}

/// Whether `Vec::set_len` stores to the last of three words, as it does with the global allocator.
fn has_length_last(b: Builder, set_len: Value) -> bool {
    let is_length = |store: Value| {
        store.is(Opcode::LLVMStore)
            && b.base_and_offset(store.operand(1)) == (set_len.parameters()[0], 16)
    };
    set_len.instructions().any(is_length)
}

/// The name of a type that every value of this one starts with, and maybe more text after that.
fn first_leaf(mut ty: &str) -> &str {
    loop {
        let within = |open: &str, close: char| ty.strip_prefix(open)?.strip_suffix(close);
        let array = within("[", ']').and_then(|inner| inner.rsplit_once("; "));
        let element = array
            .filter(|(_, length)| *length != "0")
            .map(|(element, _)| element);
        let wrapped = within("core::mem::manually_drop::ManuallyDrop<", '>');
        match element.or(wrapped).or(within("(", ')')) {
            Some(inner) => ty = inner,
            None => return ty,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::first_leaf;

    #[test]
    fn only_a_part_that_every_value_has_is_a_leaf() {
        assert_eq!(
            first_leaf("core::mem::manually_drop::ManuallyDrop<[[&u8; 2]; 1]>"),
            "&u8"
        );
        assert_eq!(first_leaf("[&u8; 0]"), "[&u8; 0]");
        assert_eq!(first_leaf("[MaybeUninit<&u8>; 2]"), "MaybeUninit<&u8>");
    }
}
