//! The ends of lazy objects that the entry's parameters suggest.

use super::expr::Value;
use super::place::Place;
use super::{pointees, trace};
use crate::abi::{Access, Concretised, LazyEnd, Op, Pointee};
use crate::memory;
use crate::objects::Object;

const MOST_WORDS: u64 = 4096;

/// Makes `argv[argc]` null. The first word is the program's name, so there is one.
pub fn wake(site: u64, object: Object, pointee: &Pointee) {
    if pointee.lazy_end != LazyEnd::Arguments as u8 {
        return;
    }
    let count = pointees::length_input(pointee, 32).resize(64);
    trace::assume(site, count.minus(1).with(Op::Ult, MOST_WORDS), None);
    let end = object.base() + 8 * trace::concretise(site, count, Concretised::Unbounded);
    pointees::cover(object, end, 8);
    memory::clear(end, 8);
}

/// The size within which an access to a lazy object has to lie, if there is one.
pub fn size(place: Place, object: Object, access: Access, length: Value) -> Option<Value> {
    let pointee = pointees::pointee_of(object)?;
    match LazyEnd::from_number(pointee.lazy_end)? {
        LazyEnd::Struct => {
            let is_fixed = place.offset.label | length.label == 0;
            let fills_it = is_fixed && place.offset.get() == 0 && access == Access::Write;
            // Code that has gone past the struct before takes it for the head of a larger one.
            let is_cast = object.input_record()?.high as u64 > pointee.size;
            (fills_it && !is_cast).then(|| Value::word(pointee.size))
        }
        LazyEnd::Matrix => {
            let mut second = *pointee;
            second.length_source.place += 1;
            let cells = count(place.site, pointee).binary(Op::Mul, count(place.site, &second));
            Some(cells.with(Op::Mul, pointee.size))
        }
        LazyEnd::Unknown | LazyEnd::Arguments => None,
    }
}

/// A number of rows or columns. A matrix that is touched could exist, so this is small and not negative.
fn count(site: u64, pointee: &Pointee) -> Value {
    let count = pointees::length_input(pointee, u32::from(pointee.length_bytes) * 8);
    trace::assume(site, count.with(Op::Ule, u16::MAX.into()), None);
    count.resize(16).resize(64)
}
