//! Turns the masked stores of x86 into a plain store for each lane, which the checkers can see.
//!
//! ```text
//! maskmov.dqu(%data, %mask, %p)  =>  for each i: store %data[i], (%mask[i] < 0 ? %p + i : %spare)
//! ```

use crate::ir::{Builder, Value};

pub fn split_stores(b: Builder, function: Value) {
    for call in function.instructions().filter(|own| own.is_call()) {
        let (data, mask, pointer) = match (call.intrinsic().as_deref(), &call.arguments()[..]) {
            (Some("x86.sse2.maskmov.dqu"), &[data, mask, pointer]) => (data, mask, pointer),
            (Some(name), &[pointer, mask, data])
                if name.starts_with("x86.avx") && name.contains(".maskstore.") =>
            {
                (data, mask, pointer)
            }
            _ => continue,
        };
        let size = b.size(data.ty().member(0));
        let b = b.before(call);
        let spare = b.add_local(function, data.ty().member(0));
        for lane in 0..data.ty().count() {
            let is_stored = b.is_negative(b.extract(mask, lane as u32));
            let place = b.select(is_stored, b.offset(pointer, lane * size), spare);
            b.store(b.extract(data, lane as u32), place).aligned(1);
        }
        call.erase();
    }
}
