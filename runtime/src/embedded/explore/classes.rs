//! The class of a C++ object: a `static_cast` is checked against its `type_info`, and a destructor ends it.

use super::detail::Kind;
use super::gaps;
use crate::abi::{Access, Code, Loss, Storage, hash_name, option};
use crate::fault::{self, Attempt};
use crate::objects::{self, Object};
use crate::{globals, shadow, sys};

/// The sizes of the `type_info` of a class with no base and with one. Any other has a list of bases.
const NO_BASE: u64 = 16;
const ONE_BASE: u64 = 24;
const LISTED_BASE: usize = 16;
const MOST_LEVELS: u32 = 32;

/// The constant of the program's in which an address lies.
fn constant(address: u64) -> Option<Object> {
    globals::find(address).filter(|object| object.kind() == Kind::Constant)
}

/// The word at an address, if all of it lies in a constant.
fn word(address: u64) -> Option<u64> {
    let object = constant(address)?;
    (address - object.base() + 8 <= object.size()).then(|| sys::read_word(address))
}

/// Whether the class with this `type_info` is the named one or derives from it. None if no unit
/// describes it or one of its bases.
fn derives(info: u64, name: u64, levels: u32) -> Option<bool> {
    let size = constant(info).filter(|own| own.base() == info)?.size();
    let text = constant(word(info + 8)?)?;
    let letters = sys::slice(text.base() as *const u8, text.size() as u32).iter();
    if hash_name(letters.copied().take_while(|&letter| letter != 0)) == name {
        return Some(true);
    }
    let first = if size == ONE_BASE { NO_BASE } else { ONE_BASE };
    let mut found = Some(false);
    for at in (first..size).step_by(LISTED_BASE) {
        match derives(word(info + at)?, name, levels.checked_sub(1)?) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => found = None,
        }
    }
    found
}

/// The `type_info` of the object at an address.
fn class_at(object: Object, address: u64) -> Option<u64> {
    let offset = address.checked_sub(object.base())?;
    if offset.checked_add(8)? > object.size() || !shadow::is_plain(address, 8) {
        return None;
    }
    word(sys::read_word(address).checked_sub(8)?)
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_downcast(site: u64, address: u64, provenance: u64, name: u64) {
    // The class of an input object is for its caller to get right.
    let object = objects::live(provenance).map(Object::whole);
    let Some(object) = object.filter(|object| !object.is(Storage::Input)) else {
        return;
    };
    if address == 0 || !fault::reports(option::VALIDITY) {
        return;
    }
    let class = class_at(object, address).filter(|_| name != 0);
    match class.and_then(|class| derives(class, name, MOST_LEVELS)) {
        Some(true) => {}
        Some(false) => Attempt::new(site, Access::Read, address, 0)
            .on(Some(object))
            .fail(Code::BadCast),
        None => gaps::note(site, Loss::Downcast),
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_destroyed(address: u64, provenance: u64, size: u64) {
    let is_ours = |object: &Object| object.is(Storage::Heap) || object.is(Storage::Stack);
    if let Some(object) = objects::live(provenance).map(Object::whole).filter(is_ours)
        && fault::reports(option::UNINITIALISED)
        // A block that outlasts the run has no copy yet to be put back from.
        && object.kind() != Kind::Dormant
        && let Some(offset) = address.checked_sub(object.base())
        && offset.saturating_add(size) <= object.size()
    {
        object.cover(address, size);
        shadow::set_initialised(address, size, false);
    }
}
