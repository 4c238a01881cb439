//! What libFuzzer promises to a harness: a call of its initialiser, and a buffer that is always there.

use super::expr::Value;
use super::locate::{self, Pointer};
use super::{arguments, calls, heap, trace};
use crate::abi::layout::MAX_TOUCHED;
use crate::abi::{Action, Code, Op, c};
use crate::objects::{self, Object};
use crate::{shadow, sys, thread};

/// A block that starts with these bytes, and that is no leak.
fn block(bytes: &[u8], size: u64) -> Object {
    let object = heap::create(0, Value::word(size), 0, true);
    sys::copy(object.base(), bytes.as_ptr() as u64, bytes.len() as u64);
    object.detail().marked.set(true);
    object
}

/// A block of `count` pointers. The first leads to `target`, and the others are null.
fn pointers_to(target: Object, count: u64) -> Object {
    let object = block(&target.base().to_le_bytes(), count * 8);
    shadow::set_provenance(object.base(), target.base(), target.provenance());
    object
}

/// Calls `LLVMFuzzerInitialize(&argc, &argv)` with a command line of one word.
pub fn initialise(function: c::ucsan_function) {
    const NAME: &[u8] = b"fuzzer\0";
    let count = block(&1i32.to_le_bytes(), 4);
    let words = pointers_to(block(NAME, NAME.len() as u64), 2);
    for (slot, object) in thread::arguments()
        .iter()
        .zip([count, pointers_to(words, 1)])
    {
        slot.set(arguments::slot(
            Value::word(object.base()),
            object.provenance(),
        ));
    }
    thread::signature().set(core::ptr::null());
    calls::invoke(0, function, Action::Run);
}

/// Makes the `data` argument a constant, once the arguments are in their slots. A stored seed may
/// give it no object, and then it stays input.
pub fn fix_buffer() {
    let [data, size] = [0, 1].map(|index| thread::arguments()[index].get());
    let Some(buffer) = objects::live(data.provenance) else {
        return;
    };
    thread::arguments()[0].set(c::ucsan_slot { label: 0, ..data });
    let size = Pointer::new(size.value[0], size.label, 0).value(0);
    let fits = size.with(Op::Ule, MAX_TOUCHED);
    trace::assume(0, fits, Some(Code::ObjectTooLarge));
    locate::wake(0, buffer);
}
