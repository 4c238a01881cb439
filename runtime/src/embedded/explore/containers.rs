//! Makes the C++ strings, vectors and variants in an input object valid, as that object wakes.
//!
//! A container's only input is its length and its elements. Its other fields are computed.

use super::detail::Kind;
use super::expr::Value;
use super::{inputs, nodes, pointees, shared, trace};
use crate::abi::layout::{MAX_BUFFER_SIZE, MAX_TOUCHED};
use crate::abi::{Loss, Member, MemberKind, Op, Origin, Source};
use crate::objects::Object;
use crate::{memory, shadow};

/// The most elements of a vector whose elements hold containers themselves.
const MAX_NESTED: u64 = 8;
/// Both libraries take a string on the heap to have room for any that would fit in place.
const MIN_CAPACITY: u64 = 30;
/// Each character of a string is zero if it is the last, up to so far past the end and so far in all.
const AHEAD: u64 = 32;
const MAX_TERMINATED: u64 = 256;

fn all() -> &'static [Member] {
    let plan = shared::plan();
    &plan.members[..plan.member_count as usize]
}

pub fn containers(layout: u32) -> impl Iterator<Item = &'static Member> {
    Member::of(all(), layout)
        .iter()
        .filter(|member| member.is_container())
}

fn kind(member: &Member) -> MemberKind {
    MemberKind::from_number(member.kind).unwrap_or(MemberKind::Pointer)
}

#[inline]
pub fn exist() -> bool {
    !all().is_empty()
}

/// Whether an input object holds any.
pub fn lie_in(source: Source) -> bool {
    member_of(source).is_some_and(|member| containers(member.target).next().is_some())
}

/// Whether the containers of one input object lie on those of another, if it starts at an offset in that.
pub fn line_up(inner: Source, outer: Source, offset: i32) -> bool {
    let layout = |source| member_of(source).map_or(0, |member| member.target);
    containers(layout(inner)).all(|mine| {
        let at = offset.wrapping_add_unsigned(mine.pointer);
        Member::at(all(), layout(outer), at).is_some_and(|theirs| theirs.kind == mine.kind)
    })
}

/// The member that points to an input object, if there are containers in it or behind it.
pub fn member_of(source: Source) -> Option<&'static Member> {
    if !exist() {
        return None;
    }
    Member::at(all(), pointees::layout_of(source.place)?, source.detail)
}

/// The length of a container whose pointer is at this offset in a record.
pub fn length(site: u64, record: u32, pointer: i32, member: &Member) -> Value {
    let length = inputs::receive(record, pointer + member.length, 64);
    let nested = containers(member.target).next().is_some();
    let most = if member.has_nodes() {
        nodes::most(member)
    } else if nested {
        MAX_NESTED
    } else {
        MAX_BUFFER_SIZE / u64::from(member.element.max(1))
    };
    trace::assume(site, length.with(Op::Ule, most), None);
    if (nested || member.has_nodes()) && length.get() == most {
        trace::lose(site, Loss::Model);
    }
    length
}

/// The characters that a string has room for, with its terminator. The number is even.
fn allocation(length: Value) -> Value {
    let capacity = length
        .with(Op::Ult, MIN_CAPACITY)
        .ite(Value::word(MIN_CAPACITY), length);
    capacity.plus(2).with(Op::And, !1)
}

pub fn store(object: Object, offset: i32, value: Value, provenance: u64) {
    let address = object.at(offset);
    pointees::cover(object, address, (value.width / 8).into());
    memory::store(address, value);
    if value.width == 64 {
        shadow::set_provenance(address, value.get(), provenance);
    }
}

/// The address and provenance of the elements behind the pointer at an offset in a record.
pub fn elements(site: u64, record: u32, at: i32) -> (u64, u64) {
    let pointer = inputs::receive(record, at, 64);
    super::pointers::input_provenance(pointer);
    let Some((provenance, displacement)) = pointees::displaced(pointer) else {
        pointees::ask_for_object(site, pointer, 0)
    };
    (pointer.get().wrapping_add(displacement), provenance)
}

fn assume_alternative(site: u64, record: u32, at: i32, variant: &Member) {
    let index = inputs::receive(record, at, 8);
    trace::assume(site, index.with(Op::Ult, variant.element.into()), None);
}

/// Makes the variants valid that are passed as plain bytes, and so lie in no input object.
pub fn ready_parameters() {
    let all = all().iter();
    let own = all.take_while(|member| member.layout < Member::FIRST_TYPE);
    for variant in own.filter(|member| kind(member) == MemberKind::Variant) {
        let source = Source::new(Origin::Parameter, (variant.layout - 1).into(), 0);
        assume_alternative(0, inputs::record(source), variant.pointer as i32, variant);
    }
}

/// Whether it exists, which in a variant is a decision.
fn is_present(site: u64, record: u32, at: i32, member: &Member) -> bool {
    member.alternative.checked_sub(1).is_none_or(|own| {
        let index = inputs::receive(record, at + member.selector, 8);
        trace::choose(site, index.with(Op::Eq, own.into()), 9)
    })
}

fn build(site: u64, object: Object, record: u32, at: i32, member: &Member) {
    if kind(member) == MemberKind::Variant {
        return assume_alternative(site, record, at, member);
    }
    if member.has_nodes() || !is_present(site, record, at, member) {
        return;
    }
    let (start, provenance) = elements(site, record, at);
    let start = Value::word(start);
    let length = length(site, record, at, member);
    store(object, at, start, provenance);
    let (length, capacity, provenance) = match kind(member) {
        MemberKind::Vector => {
            let end = start.binary(Op::Add, length.with(Op::Mul, member.element.into()));
            (end, end, provenance)
        }
        MemberKind::FlaggedString => (length, allocation(length).plus(1), 0),
        _ => (length, allocation(length).minus(1), 0),
    };
    store(object, at + member.length, length, provenance);
    store(object, at + member.capacity, capacity, provenance);
}

/// `size` is that of a character.
fn terminate(string: Object, record: u32, length: Value, size: u32) {
    let zero = Value::constant(0, size * 8);
    let offset = |index| (index * u64::from(size)) as i32;
    for index in 0..(length.get() + AHEAD).min(MAX_TERMINATED) {
        let character = inputs::scalar(record, offset(index), size * 8);
        // Reports and reproducers list all of a narrow string, but only what was read of a wide one.
        if size > 1 && index < length.get() {
            trace::mark_read(character.label);
        }
        let character = length.with(Op::Eq, index).ite(zero, character);
        store(string, offset(index), character, 0);
    }
    if (MAX_TERMINATED..MAX_TOUCHED / u64::from(size)).contains(&length.get()) {
        store(string, offset(length.get()), zero, 0);
    }
}

/// Finishes an object that has just woken behind `member`. `parent` is the record that holds that.
pub fn wake(site: u64, object: Object, parent: Option<u32>, at: i32, member: &Member) {
    let Some(record) = object.input() else { return };
    let mut count = 1;
    if let Some(parent) = parent.filter(|_| member.is_container()) {
        let length = length(site, parent, at, member);
        count = length.get();
        object.detail().kind.set(Kind::Sized);
        let is_text = matches!(kind(member), MemberKind::String | MemberKind::FlaggedString);
        let room = if !is_text {
            length
        } else if member.read_only != 0 {
            length.plus(1)
        } else {
            allocation(length)
        };
        object.set_size(match member.element {
            1 => room,
            size => room.with(Op::Mul, size.into()),
        });
        if is_text {
            terminate(object, record, length, member.element);
        }
    }
    for inner in containers(member.target) {
        for index in 0..count as u32 {
            let at = (index * inner.stride + inner.pointer) as i32;
            build(site, object, record, at, inner);
        }
    }
}
