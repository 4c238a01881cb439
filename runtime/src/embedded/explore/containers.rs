//! Makes the C++ strings and vectors in an input object valid, as that object wakes.
//!
//! A container's only input is its length and its elements. Its other fields are computed.

use super::detail::Kind;
use super::expr::Value;
use super::{inputs, pointees, run, trace};
use crate::abi::layout::{MAX_BUFFER_SIZE, MAX_TOUCHED};
use crate::abi::{Access, Loss, Member, MemberKind, Op, Source};
use crate::fault::Attempt;
use crate::objects::Object;
use crate::{memory, shadow, sys};

/// The most elements of a vector whose elements hold containers themselves.
const MAX_NESTED: u64 = 8;
/// Both libraries take a string on the heap to have room for any that would fit in place.
const MIN_CAPACITY: u64 = 30;
/// Each byte of a string is zero if it is the last, up to so far past the end and so far in all.
const AHEAD: u64 = 32;
const MAX_TERMINATED: u64 = 256;

fn all() -> &'static [Member] {
    let plan = &trace::shared().plan;
    &plan.members[..plan.member_count as usize]
}

fn containers(layout: u32) -> impl Iterator<Item = &'static Member> {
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

/// The member that points to an input object, if there are containers in it or behind it.
pub fn member_of(source: Source) -> Option<&'static Member> {
    if !exist() {
        return None;
    }
    Member::at(all(), pointees::layout_of(source.place)?, source.detail)
}

/// The length of a container whose pointer is at this offset in a record.
fn length(site: u64, record: u32, pointer: i32, member: &Member) -> Value {
    let length = inputs::receive(record, pointer + member.length, 64);
    let nested = containers(member.target).next().is_some();
    let most = match nested {
        true => MAX_NESTED,
        false => MAX_BUFFER_SIZE / u64::from(member.element.max(1)),
    };
    trace::assume(site, length.with(Op::Ule, most), None);
    if nested && length.get() == most {
        trace::lose(site, Loss::Model);
    }
    length
}

/// The bytes that a string has room for, with its terminator. The number is even.
fn allocation(length: Value) -> Value {
    let capacity = length
        .with(Op::Ult, MIN_CAPACITY)
        .ite(Value::word(MIN_CAPACITY), length);
    capacity.plus(2).with(Op::And, !1)
}

fn store(object: Object, offset: i32, value: Value, provenance: u64) {
    let (address, bytes) = (
        object.base().wrapping_add_signed(offset.into()),
        value.width / 8,
    );
    pointees::cover(object, address, bytes.into());
    for (at, byte) in (address..)
        .zip(value.get().to_le_bytes())
        .take(bytes as usize)
    {
        sys::write_byte(at, byte);
    }
    memory::write(address, bytes, value.label);
    if bytes == 8 {
        shadow::set_provenance(address, value.get(), provenance);
    }
}

fn build(site: u64, object: Object, record: u32, at: i32, member: &Member) {
    let pointer = inputs::receive(record, at, 64);
    super::pointers::input_provenance(pointer);
    let Some((provenance, displacement)) = pointees::displaced(pointer) else {
        let attempt = Attempt {
            site,
            access: Access::Read,
            address: 0,
            length: 0,
            object: None,
        };
        run::unrealised(attempt, Some(pointer), true)
    };
    let start = Value::word(pointer.get().wrapping_add(displacement));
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

fn terminate(string: Object, record: u32, length: Value) {
    for index in 0..(length.get() + AHEAD).min(MAX_TERMINATED) {
        let byte = inputs::scalar(record, index as i32, 8);
        store(
            string,
            index as i32,
            length.with(Op::Eq, index).ite(Value::constant(0, 8), byte),
            0,
        );
    }
    if (MAX_TERMINATED..MAX_TOUCHED).contains(&length.get()) {
        store(string, length.get() as i32, Value::constant(0, 8), 0);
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
        object.set_size(match kind(member) {
            MemberKind::Vector => length.with(Op::Mul, member.element.into()),
            _ if member.read_only != 0 => length.plus(1),
            _ => allocation(length),
        });
        if kind(member) != MemberKind::Vector {
            terminate(object, record, length);
        }
    }
    for inner in containers(member.target) {
        for index in 0..count as u32 {
            build(
                site,
                object,
                record,
                (index * inner.stride + inner.pointer) as i32,
                inner,
            );
        }
    }
}
