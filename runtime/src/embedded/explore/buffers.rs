//! Checks the pointers that are given to a library function which has no model.

use super::arguments::Call;
use super::expr::Value;
use super::{bulk, strings};
use crate::abi::{Access, Buffer, Class, Op, option};
use crate::{fault, objects};

const AF_INET6: u64 = 10;

pub fn check(call: Call, buffer: Buffer) {
    if fault::reports(option::LIFETIMES) {
        call.pointers()
            .for_each(|(_, pointer)| pointer.check_alive(call.site));
    }
    if buffer.element != 0 {
        check_room(call, buffer);
    }
}

/// The buffer must be as large as the call says. A call of another shape is to a function of the
/// program's that only has the same name.
fn check_room(call: Call, buffer: Buffer) {
    let class = |index: u8| call.argument(index.into()).0.class;
    let (site, pointer) = (call.site, call.pointer(buffer.pointer.into()));
    if class(buffer.pointer) != Class::Pointer
        || class(buffer.count) != Class::Integer
        || objects::live(pointer.provenance).is_none()
        || pointer.as_input(site).is_some()
    {
        return;
    }
    let count = match buffer.count {
        Buffer::STRING => {
            strings::length(site, pointer, strings::NO_LIMIT);
            return;
        }
        Buffer::ONE => Value::word(1),
        Buffer::ADDRESS => call
            .integer(0)
            .with(Op::Eq, AF_INET6)
            .ite(Value::word(16), Value::word(4)),
        index => call.integer(index.into()),
    };
    let access = match buffer.is_read {
        0 => Access::Write,
        _ => Access::Read,
    };
    bulk::check(
        site,
        pointer,
        access,
        count.with(Op::Mul, buffer.element.into()),
    );
}
