//! How a function's arguments at the level of the calling convention map to its source parameters.

use ucsan_model::{Argument, Passing};

use crate::ir::{Map, Module, Opcode, Value};

/// A source parameter, and an offset in it.
type Place = (u32, u32);

/// Which of a function's pointer parameters point to something constant, as a mask.
pub fn read_only(function: Value) -> u8 {
    let id = function.type_id();
    let declared = ucsan_model::demangle(id.trim_end_matches(".generalized"));
    // The parameters, without what they have in brackets. They are read from the end.
    let (mut parameters, mut depth) = (vec![String::new()], 0);
    for letter in declared.chars().rev() {
        match (letter, depth) {
            ('(', 1) => break,
            (')' | '>', _) => depth += 1,
            ('(' | '<', _) => depth -= 1,
            (',', 1) => parameters.insert(0, String::new()),
            (_, 1) => parameters[0].insert(0, letter),
            _ => {}
        }
    }
    let pointers: Vec<&str> = parameters
        .iter()
        .filter_map(|parameter| parameter.trim().strip_suffix(['*', '&']))
        .collect();
    let is_plain =
        |index| !function.parameter_has(index, "sret") && !function.parameter_has(index, "byval");
    let passed = (0..)
        .zip(function.parameters())
        .filter(|&(index, value)| value.ty().is_pointer() && is_plain(index));
    // With `this`, a function pointer or a struct in registers, the two lists do not line up.
    if passed.count() != pointers.len() {
        return 0;
    }
    (0..8)
        .zip(pointers)
        .filter(|(_, target)| target.ends_with("const"))
        .fold(0, |mask, (bit, _)| mask | 1 << bit)
}

/// The first place that the debug information gives to each value or local.
fn places(function: Value) -> Map<Value, Place> {
    let variables = function.source_variables().into_iter().rev();
    variables
        .filter(|variable| variable.parameter != 0)
        .map(|variable| (variable.value, (variable.parameter - 1, variable.offset)))
        .collect()
}

pub fn describe(module: Module, function: Value) -> Vec<Argument> {
    let places = places(function);
    let (mut arguments, mut next) = (Vec::new(), 0);
    for (index, value) in (0..).zip(function.parameters()) {
        let behind = |name| Some(module.size(function.parameter_type(index, name)?) as u32);
        if let Some(size) = behind("sret") {
            arguments.push(Argument {
                parameter: 0,
                offset: 0,
                passing: Passing::Result { size },
            });
            continue;
        }
        let (parameter, offset) = place_of(module, &places, value).unwrap_or((next, 0));
        next = parameter + 1;
        let has = |attribute| function.parameter_has(index, attribute);
        for leaf in module.leaves(value.ty()) {
            let passing = match behind("byval") {
                Some(size) => Passing::Copy { size },
                None if leaf.ty.is_pointer() => Passing::Pointer {
                    restrict: has("noalias"),
                    non_null: has("nonnull") || has("dereferenceable"),
                },
                None => Passing::Number {
                    bits: leaf.ty.bits(),
                },
            };
            arguments.push(Argument {
                parameter,
                offset: offset + leaf.offset as u32,
                passing,
            });
        }
    }
    arguments
}

/// Follows a value to the variable that it is stored in.
fn place_of(module: Module, places: &Map<Value, Place>, value: Value) -> Option<Place> {
    use Opcode::*;
    if let Some(&place) = places.get(&value) {
        return Some(place);
    }
    // The oldest user comes last.
    let users: Vec<_> = value.users().collect();
    users.iter().rev().find_map(|&user| match user.opcode()? {
        LLVMStore if user.operand(0) == value => place_at(module, places, user.operand(1), 2),
        LLVMZExt | LLVMTrunc | LLVMFPTrunc | LLVMBitCast | LLVMIntToPtr => {
            place_of(module, places, user)
        }
        _ => None,
    })
}

/// An argument may pass through a temporary on its way; `copies` says through how many more.
fn place_at(
    module: Module,
    places: &Map<Value, Place>,
    address: Value,
    copies: u32,
) -> Option<Place> {
    let (local, offset) = module.base_and_offset(address);
    if !local.is(Opcode::LLVMAlloca) {
        return None;
    }
    let (parameter, start) = match places.get(&local) {
        Some(&place) => place,
        None => local.users().find_map(|user| {
            let to = if user.is(Opcode::LLVMLoad) {
                user.users()
                    .find(|store| store.is(Opcode::LLVMStore) && store.operand(0) == user)?
                    .operand(1)
            } else if user.intrinsic()? == "memcpy" && user.operand(1) == local {
                user.operand(0)
            } else {
                return None;
            };
            place_at(module, places, to, copies.checked_sub(1)?)
        })?,
    };
    Some((parameter, start.wrapping_add(offset as u32)))
}
