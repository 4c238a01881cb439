//! What a program of API calls asks about its handles, so that it never uses one against the rules.

use crate::abi::Storage;
use crate::objects::{self, Lookup, Object};
use crate::shadow;

/// A walk gives up after this many objects.
const MOST_OBJECTS: usize = 192;
/// Only the start of a large block is searched for pointers, since the rest is nearly always data.
const SEARCHED_BYTES: u64 = 8192;

/// 0 if a pointer's object is dead, 2 if it is a live heap block, and otherwise 1. A pointer to the
/// end of an object, as iterators return, has nothing behind it and counts as dead.
#[cfg_attr(not(explore), unsafe(export_name = "__ucsan_status"))]
pub extern "C" fn status(address: u64, provenance: u64) -> u64 {
    let is_past = |whole: Object| address.wrapping_sub(whole.base()) >= whole.size().max(1);
    match objects::lookup(provenance) {
        Lookup::Dead(_) => 0,
        Lookup::Live(object) if is_past(object.whole()) => 0,
        Lookup::Live(object) if object.whole().is(Storage::Heap) => 2,
        Lookup::Live(_) | Lookup::Unknown => 1,
    }
}

/// 2 if pointers lead from the holder's object to the other, 1 if they lead from both to some third
/// block, and otherwise 0. A walk that gives up counts as having found a way.
#[cfg_attr(not(explore), unsafe(export_name = "__ucsan_relation"))]
pub extern "C" fn relation(holder: u64, other: u64) -> u64 {
    let (Some(holder), Some(other)) = (objects::live(holder), objects::live(other)) else {
        return 0;
    };
    let Some(held) = Reached::walk(holder, |object| object == other) else {
        return 2;
    };
    Reached::walk(other, |object| held.has(object))
        .is_none()
        .into()
}

/// The heap blocks that pointers lead to from one object, with that object.
struct Reached {
    objects: [Object; MOST_OBJECTS],
    count: usize,
}

impl Reached {
    /// It is none if the walk meets a wanted object, or gives up.
    fn walk(start: Object, is_wanted: impl Fn(Object) -> bool) -> Option<Self> {
        if is_wanted(start) {
            return None;
        }
        let mut reached = Self {
            objects: [start; MOST_OBJECTS],
            count: 1,
        };
        let mut searched = 0;
        while searched < reached.count {
            let object = reached.objects[searched];
            searched += 1;
            let pointers = shadow::pointers_in(object.base(), object.size().min(SEARCHED_BYTES));
            for next in pointers.filter_map(objects::live) {
                if is_wanted(next) {
                    return None;
                }
                if next.is(Storage::Heap) && !reached.has(next) {
                    *reached.objects.get_mut(reached.count)? = next;
                    reached.count += 1;
                }
            }
        }
        Some(reached)
    }

    fn has(&self, object: Object) -> bool {
        self.objects[..self.count].contains(&object)
    }
}
