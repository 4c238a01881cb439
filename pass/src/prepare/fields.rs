//! Marks where a pointer is confined to an array field, and where it may leave one again.
//!
//! ```text
//! %p = getelementptr %struct.S, %s, 0, 1, %i   =>   %f = getelementptr %struct.S, %s, 0, 1
//!                                                   %n = call @ucsan.narrow(%f, size, offset)
//!                                                   %p = getelementptr [8 x i8], %n, 0, %i
//! ```

use ucsan_runtime::abi::layout::OPEN_FIELD;

use super::marks;
use crate::ir::{Builder, Kind, Module, Opcode, Step, Type, Value};
use crate::options::Options;

/// Programs declare a flexible array with a few elements too, but hardly with this many bytes.
const LEAST_FIXED_SIZE: u64 = 16;

/// An array in a struct.
#[derive(Clone, Copy)]
struct Field {
    ty: Type,
    size: u64,
    offset: u64,
}

pub fn mark(b: Builder, function: Value, narrows: bool, options: &Options) {
    if narrows {
        function.instructions().for_each(expose_addresses);
    }
    for pointer in function.instructions() {
        if !pointer.is(Opcode::LLVMGetElementPtr) || !pointer.ty().is_pointer() {
            continue;
        }
        if may_find_container(b.module, pointer) {
            widen(b, pointer);
        } else if narrows {
            narrow(b.before(pointer), pointer, options);
        }
    }
}

/// Whether an address is computed as `container_of` does, for a field at any offset.
fn may_find_container(module: Module, pointer: Value) -> bool {
    let subtracts = |offset| offset < 0 || offset == 0 && pointer.indexed_type().bits() == 8;
    module.constant_offset(pointer).is_some_and(subtracts)
        && !pointer.users().all(|user| user.accesses(pointer))
}

fn widen(b: Builder, pointer: Value) {
    let Some(next) = pointer.next() else { return };
    let mark = b
        .before(next)
        .call_named(marks::WIDEN, b.pointer(), &[pointer, pointer.operand(0)]);
    pointer.replace_uses(mark);
    mark.set_operand(0, pointer);
}

/// Turns the constant addresses within globals that an instruction uses into instructions.
fn expose_addresses(instruction: Value) {
    if instruction.is(Opcode::LLVMLandingPad)
        || instruction.is_call() && instruction.callee().is_assembly()
    {
        return;
    }
    for (index, operand) in (0..).zip(instruction.operands()) {
        if operand.is_expression()
            && operand.is(Opcode::LLVMGetElementPtr)
            && !instruction.is(Opcode::LLVMPHI)
        {
            let address = operand.materialise(instruction);
            instruction.set_operand(index, address);
            expose_addresses(address);
        }
    }
}

/// Whether the struct whose last array is selected lies before something else that is no room for
/// that array: another field, or the next element of an array.
fn is_enclosed(module: Module, selection: Value) -> bool {
    let (record, ty) = (selection.operand(0), selection.indexed_type());
    if selection.operand_count() != 3 || !selection.operand(1).is_zero() {
        return false;
    }
    let is_followed = |of: Type, index: u64| {
        of.kind() == Kind::Struct
            && is_record(of)
            && index + 1 < of.count()
            && of.member(index) == ty
            && of.member(index + 1).kind() != Kind::Array
    };
    // Clang folds the selection of a global's first field into its address.
    if record.is_variable() {
        return is_followed(record.value_type(), 0);
    }
    if !record.is(Opcode::LLVMGetElementPtr) {
        return false;
    }
    if let Some(&Step::Field { of, index }) = module.steps(record).last() {
        return is_followed(of, index);
    }
    // Structs that hold nothing but an array are walked as one, through a pointer to the first.
    let is_indexed = |element: Value| {
        element.is(Opcode::LLVMGetElementPtr) && element.users().all(|user| user.accesses(element))
    };
    let array = record.indexed_type();
    array.kind() == Kind::Array
        && array.count() > 1
        && array.member(0) == ty
        && (ty.count() > 1 || selection.users().all(is_indexed))
}

/// The size for a field's mark, and the least that it may come to.
fn sizes(module: Module, selection: Value, field: Field, options: &Options) -> (u64, u64) {
    let declared = module.size(field.ty);
    if field.size != OPEN_FIELD || field.ty.count() <= 1 {
        (field.size, field.size)
    } else if is_enclosed(module, selection) {
        (declared, declared)
    } else if options.explores() && field.ty.count() > 2 && declared >= LEAST_FIXED_SIZE {
        (OPEN_FIELD + declared, declared)
    } else {
        (OPEN_FIELD, OPEN_FIELD)
    }
}

fn narrow(b: Builder, pointer: Value, options: &Options) {
    let indices: Vec<_> = pointer.operands().skip(1).collect();
    let mut steps = b.steps(pointer).into_iter().enumerate().rev();
    let selected = steps.find_map(|(at, step)| match step {
        Step::Field { of, index } if is_record(of) => Some((at + 1, field(b.module, of, index)?)),
        _ => None,
    });
    if let Some((taken, field)) = selected {
        // Bit-fields are kept in arrays too, and only they are loaded without an index.
        let is_storage =
            taken == indices.len() && pointer.users().all(|user| user.accesses(pointer));
        let base = pointer.operand(0);
        let start = b.index(pointer.indexed_type(), base, &indices[..taken]);
        let (size, least) = sizes(b.module, pointer, field, options);
        let start_marked = confine(b, start, size, field.offset);
        let rest = [&[b.i64(0)], &indices[taken..]].concat();
        let replacement = b.index(field.ty, start_marked, &rest);
        pointer.replace(replacement);
        if is_storage {
            start_marked.replace(start)
        } else {
            drop_if_safe(b.module, start_marked, least)
        }
    } else if let Some(field) = field_of_global(b.module, pointer) {
        let marked = confine(b, pointer.operand(0), field.size, field.offset);
        pointer.set_operand(0, marked);
        drop_if_safe(b.module, marked, field.size);
    }
}

/// Marks a pointer as the start of an array of `size` bytes, which is `offset` bytes into its struct.
pub fn confine(b: Builder, start: Value, size: u64, offset: u64) -> Value {
    let arguments = [start, b.i64(size), b.i64(offset)];
    b.call_named(marks::NARROW, b.pointer(), &arguments)
}

pub fn drop_if_safe(module: Module, mark: Value, size: u64) {
    if stays_within(module, mark, 0, size) {
        mark.replace(mark.operand(0));
    }
}

/// A struct or class of the source, as opposed to a union or a type of the calling convention.
fn is_record(ty: Type) -> bool {
    let name = ty.name();
    name.starts_with("struct.") || name.starts_with("class.")
}

/// The size that a struct's first field confines a pointer to, if it is an array.
pub fn size_of_first(module: Module, of: Type) -> Option<u64> {
    field(module, of, 0)
        .filter(|_| is_record(of))
        .map(|field| field.size)
}

fn field(module: Module, of: Type, index: u64) -> Option<Field> {
    let ty = of.member(index);
    if ty.kind() != Kind::Array {
        return None;
    }
    // Clang spells out the padding at the end of a packed or over-aligned struct as bytes.
    let may_be_padding = |last: Type| {
        let bytes = if last.kind() == Kind::Array {
            last.member(0)
        } else {
            last
        };
        bytes.bits() == 8 && (of.is_packed() && of.name().starts_with("class.") || ty.count() <= 1)
    };
    let is_trailing =
        index + 1 == of.count() || index + 2 == of.count() && may_be_padding(of.member(index + 1));
    let size = if is_trailing {
        OPEN_FIELD
    } else {
        module.size(ty)
    };
    // An empty array between fields marks a position.
    (size != 0).then(|| Field {
        ty,
        size,
        offset: module.member_offset(of, index),
    })
}

/// Clang folds the selection of a global's field into its address; indexing still shows the type.
fn field_of_global(module: Module, pointer: Value) -> Option<Field> {
    let wanted = pointer.indexed_type();
    let (global, offset) = module.base_and_offset(pointer.operand(0));
    if wanted.kind() != Kind::Array || !global.is_variable() || pointer.operand_count() < 3 {
        return None;
    }
    let (mut ty, mut offset) = (global.value_type(), u64::try_from(offset).ok()?);
    loop {
        let index = match ty.kind() {
            Kind::Array => offset.checked_div(module.size(ty.member(0)))?,
            Kind::Struct if !ty.name().starts_with("union.") => (0..ty.count())
                .rev()
                .find(|&index| module.member_offset(ty, index) <= offset)?,
            _ => return None,
        };
        offset -= module.member_offset(ty, index);
        if ty.kind() == Kind::Struct && is_record(ty) && offset == 0 && ty.member(index) == wanted {
            return field(module, ty, index);
        }
        ty = ty.member(index);
    }
}

/// The pointer that an address is at some distance from, and whose provenance it has.
pub fn origin(mut address: Value) -> Value {
    while address.is(Opcode::LLVMGetElementPtr) {
        address = address.operand(0);
    }
    address
}

/// Whether `length` bytes from `offset` lie in an object of `size` bytes.
pub fn lies_within(offset: i64, length: u64, size: u64) -> bool {
    u64::try_from(offset).is_ok_and(|start| start.saturating_add(length) <= size)
}

/// Whether a pointer is only used for accesses that lie, whatever the input, in `size` bytes from
/// `offset` before it.
pub fn stays_within(module: Module, pointer: Value, offset: i64, size: u64) -> bool {
    let fits = |length: u64| lies_within(offset, length, size);
    pointer.users().all(|user| match user.opcode() {
        Some(Opcode::LLVMLoad) => fits(module.stored_size(user.ty())),
        Some(Opcode::LLVMStore) => {
            user.operand(0) != pointer && fits(module.stored_size(user.operand(0).ty()))
        }
        Some(Opcode::LLVMGetElementPtr) => (module
            .constant_offset(user)
            .and_then(|step| offset.checked_add(step)))
        .is_some_and(|offset| stays_within(module, user, offset, size)),
        _ => match user.intrinsic().as_deref() {
            Some("memcpy" | "memmove" | "memset") => user
                .operand(2)
                .integer()
                .is_some_and(|length| fits(length as u64)),
            Some("lifetime.start" | "lifetime.end") => true,
            _ => false,
        },
    })
}
