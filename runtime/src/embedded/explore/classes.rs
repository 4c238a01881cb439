//! The class of a C++ object: casts and virtual calls are checked against its `type_info`, and a destructor ends it.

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
/// A flag in the word whose upper bits are the offset of a listed base.
const IS_VIRTUAL: i64 = 1;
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

/// Whether the class with this `type_info` has the named one at an offset, or with none anywhere.
/// None if no unit describes it or one of its bases.
fn has_part(info: u64, name: u64, offset: Option<i64>, levels: u32) -> Option<bool> {
    let size = constant(info).filter(|own| own.base() == info)?.size();
    let text = constant(word(info + 8)?)?;
    let letters = sys::slice(text.base() as *const u8, text.size() as u32).iter();
    if hash_name(letters.copied().take_while(|&letter| letter != 0)) == name {
        return Some(offset.is_none_or(|offset| offset == 0));
    }
    let levels = levels.checked_sub(1)?;
    if size == ONE_BASE {
        return has_part(word(info + NO_BASE)?, name, offset, levels);
    }
    let mut found = Some(false);
    for at in (info + ONE_BASE..info + size).step_by(LISTED_BASE) {
        let place = word(at + 8)? as i64;
        // Only the object knows where a virtual base lies.
        let inner = offset
            .filter(|_| place & IS_VIRTUAL == 0)
            .map(|offset| offset.wrapping_sub(place >> 8));
        match has_part(word(at)?, name, inner, levels) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => found = None,
        }
    }
    found
}

/// Whether the part of an object at an address is of the named class, if that can be told.
fn is_of_class(object: Object, address: u64, name: u64) -> Option<bool> {
    let offset = address.checked_sub(object.base())?;
    if name == 0 || offset.checked_add(8)? > object.size() || !shadow::is_plain(address, 8) {
        return None;
    }
    // Before a virtual table's functions come the distance to the whole object, and its `type_info`.
    let table = sys::read_word(address);
    let to_whole = word(table.checked_sub(16)?)? as i64;
    has_part(
        word(table - 8)?,
        name,
        Some(to_whole.wrapping_neg()),
        MOST_LEVELS,
    )
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_class(site: u64, address: u64, provenance: u64, name: u64, is_cast: u32) {
    // The class of an input object is for its caller to get right.
    let object = objects::live(provenance).map(Object::whole);
    let Some(object) = object else { return };
    if object.is(Storage::Input) {
        // Unless a constructor has run, its table is input too, and no override is called.
        if is_cast == 0 && !shadow::is_plain(address, 8) {
            gaps::note(site, Loss::VirtualCall);
        }
        return;
    }
    if address == 0 || !fault::reports(option::VALIDITY) {
        return;
    }
    match is_of_class(object, address, name) {
        Some(false) => Attempt::new(site, Access::Read, address, 0)
            .on(Some(object))
            .fail(Code::BadCast),
        None if is_cast != 0 => gaps::note(site, Loss::Downcast),
        _ => {}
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
