//! Untyped access to an input's objects.

use std::ops::Range;

use ucsan_model::{Extent, Input, InputObject, Origin};
use ucsan_runtime::abi::{mask, signed};

/// The offsets that an object lists.
pub fn span(object: &InputObject) -> Range<i64> {
    let start = i64::from(object.start);
    start..start + object.bytes.len() as i64
}

fn position(object: &InputObject, offset: i64) -> Option<usize> {
    (span(object).contains(&offset)).then(|| (offset - i64::from(object.start)) as usize)
}

pub fn byte(object: &InputObject, offset: i64) -> u8 {
    position(object, offset).map_or(0, |at| object.bytes[at])
}

pub fn slice(object: &InputObject, range: Range<i64>) -> Vec<u8> {
    range.map(|offset| byte(object, offset)).collect()
}

/// The little-endian number in up to sixteen bytes.
pub fn number(object: &InputObject, offset: i64, size: u64) -> u128 {
    let bytes = (0..size.min(16) as i64)
        .rev()
        .map(|i| byte(object, offset + i));
    bytes.fold(0, |value, byte| value << 8 | u128::from(byte))
}

/// The part of `range` that the object lists.
pub fn clip(object: &InputObject, range: Range<i64>) -> Range<i64> {
    let span = span(object);
    range.start.max(span.start)..range.end.min(span.end)
}

pub fn was_read(object: &InputObject, offset: i64) -> bool {
    position(object, offset).is_some_and(|at| object.read.get(at) == Some(&true))
}

/// How many more bytes the object has to list to hold an offset.
pub fn growth(object: &InputObject, offset: i32) -> u64 {
    let (span, offset) = (span(object), i64::from(offset));
    match span.is_empty() {
        true => 1,
        false => (span.start - offset).max(offset + 1 - span.end).max(0) as u64,
    }
}

/// Writes a byte, first growing the object to hold it.
pub fn set(object: &mut InputObject, offset: i32, value: u8) {
    object.read.resize(object.bytes.len(), false);
    if object.bytes.is_empty() {
        object.start = offset;
    }
    if offset < object.start {
        let more = object.start.abs_diff(offset) as usize;
        object.bytes.splice(0..0, vec![0; more]);
        object.read.splice(0..0, vec![false; more]);
        object.start = offset;
    }
    let at = offset.abs_diff(object.start) as usize;
    if at >= object.bytes.len() {
        object.bytes.resize(at + 1, 0);
        object.read.resize(at + 1, false);
    }
    (object.bytes[at], object.read[at]) = (value, true);
}

/// The bytes that the program may access through a pointer to the object; none if unbounded.
pub fn extent(input: &Input, index: usize) -> Option<u64> {
    let own = &input.objects[index];
    let Origin::Pointee { extent, .. } = own.origin else {
        return None;
    };
    match extent {
        Extent::Lazy => None,
        Extent::Fixed { size } => Some(size),
        Extent::String { .. } => {
            Some((0..).take_while(|&at| byte(own, at) != 0).count() as u64 + 1)
        }
        Extent::Counted {
            object,
            offset,
            width,
            signed: is_signed,
            element,
            ..
        } => {
            let count = number(input.objects.get(object)?, offset.into(), width.into());
            let negative = is_signed && signed(count, 8 * u32::from(width)) < 0;
            let count = if negative { 0 } else { count & mask(64) };
            Some((count as u64).saturating_mul(element.into()))
        }
    }
}

/// After objects were left out, points each count at its object's new index.
pub fn renumber_counts(input: &mut Input, indices: &[Option<usize>]) {
    for object in &mut input.objects {
        if let Origin::Pointee { extent, .. } = &mut object.origin
            && let Extent::Counted { object, .. } = extent
        {
            match indices.get(*object).copied().flatten() {
                Some(index) => *object = index,
                None => *extent = Extent::Lazy,
            }
        }
    }
}

/// `00 1f ff`.
pub fn hex(bytes: &[u8]) -> String {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    let pairs = bytes
        .iter()
        .flat_map(|byte| [' ', digit(byte >> 4), digit(byte & 15)]);
    pairs.skip(1).collect()
}

/// Gives the value of each byte that a formula can name.
pub fn reader(input: &Input) -> impl Fn(ucsan_solver::Byte) -> u8 {
    let objects: std::collections::HashMap<_, _> =
        input.objects.iter().map(|o| (o.key, o)).collect();
    move |at| {
        objects
            .get(&at.object)
            .map_or(0, |object| byte(object, at.offset.into()))
    }
}

/// Writes the low `size` bytes of a number.
pub fn set_number(object: &mut InputObject, offset: i32, size: u64, value: u128) {
    for (at, byte) in (offset..).zip(value.to_le_bytes()).take(size as usize) {
        set(object, at, byte);
    }
}

/// `input` without one object and all that hangs from it.
pub fn without(input: &Input, dropped: usize) -> Input {
    let (mut rest, mut indices) = (Input::default(), Vec::<Option<usize>>::new());
    for (index, object) in input.objects.iter().enumerate() {
        let (mut object, mut kept) = (object.clone(), index != dropped);
        if let Origin::Pointee { parent, .. } = &mut object.origin {
            match indices.get(*parent).copied().flatten() {
                Some(moved) => *parent = moved,
                None => kept = false,
            }
        }
        indices.push(kept.then_some(rest.objects.len()));
        rest.objects.extend(kept.then_some(object));
    }
    renumber_counts(&mut rest, &indices);
    rest
}

/// Whether the object is a global in which the run read nothing but its initialiser.
pub fn is_initialiser(program: &ucsan_model::Program, object: &InputObject) -> bool {
    let Origin::Global { global } = object.origin else {
        return false;
    };
    let initial = program.initial_bytes(global).unwrap_or_default();
    let mut read = span(object).filter(|&offset| was_read(object, offset));
    read.all(|offset| byte(object, offset) == initial.get(offset as usize).copied().unwrap_or(0))
}

/// Gives the bytes of a global that the run did not read their initial values, for runs that do.
pub fn restore_unread(program: &ucsan_model::Program, object: &mut InputObject) {
    let Origin::Global { global } = object.origin else {
        return;
    };
    let initial = program.initial_bytes(global).unwrap_or_default();
    let initial = initial.iter().skip(object.start as usize);
    for ((byte, read), initial) in object.bytes.iter_mut().zip(&object.read).zip(initial) {
        *byte = if *read { *byte } else { *initial };
    }
}
