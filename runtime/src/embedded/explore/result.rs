//! Checks what the entry returns, since its caller is not there to use it.

use super::run;
use crate::abi::{Access, Code, POINTER_WIDTH, Storage, mask, option};
use crate::fault::{self, Attempt};
use crate::objects::{self, Lookup};
use crate::{thread, undefined};

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_result(
    site: u64,
    label: u32,
    width: u32,
    may_be_struct: u32,
    address: u64,
    provenance: u64,
) {
    let site = match thread::site().take() {
        0 => site,
        statement => statement,
    };
    if run::is_constructing() {
        return;
    }

    let all = mask(width & !POINTER_WIDTH);
    let bits = undefined::split(label).1 & all;
    let is_undefined = if may_be_struct != 0 {
        bits == all
    } else {
        bits != 0
    };
    if is_undefined && fault::reports(option::UNINITIALISED) {
        fault::uninitialised(site);
    }
    // Whoever passed an object in may still compare its address after it is freed.
    if width & POINTER_WIDTH != 0
        && fault::reports(option::LIFETIMES)
        && let Lookup::Dead(Some(object)) = objects::lookup(provenance)
        && !object.is(Storage::Input)
    {
        let attempt = Attempt::new(site, Access::Read, address, 0);
        attempt.on(Some(object)).fail(Code::DanglingResult);
    }
}
