//! The search for heap blocks that nothing points to once the entry has returned.

use super::detail::Kind;
use super::{run, statics};
use crate::abi::{Access, Code, Storage};
use crate::fault::Attempt;
use crate::objects::{self, Object};
use crate::{shadow, thread};

/// Counts a block, and all that it leads to, as reachable.
pub fn mark(provenance: u64) {
    if let Some(object) = objects::live(provenance).filter(|object| object.is(Storage::Heap))
        && !object.detail().marked.replace(true)
    {
        mark_from(object.base(), object.size());
    }
}

fn mark_from(address: u64, length: u64) {
    shadow::pointers_in(address, length).for_each(mark);
}

/// `result` is the memory in which the entry built its result, if it did.
pub fn check(entry: *const core::ffi::c_void, result: Option<Object>) {
    let alive =
        || objects::of_this_run().filter(|object| object.provenance() != 0 && !object.is_field());
    // After an entry that returns nothing, the slots still hold the results of its last call.
    if thread::returner().get() == entry {
        thread::results()
            .iter()
            .for_each(|slot| mark(slot.get().provenance));
    }
    result.map(Object::provenance).into_iter().for_each(mark);
    statics::touched().for_each(|global| mark_from(global.base(), global.size()));
    for object in alive() {
        match object.input_record() {
            Some(record) if !object.detail().marked.get() => {
                mark_from(object.at(record.low), (record.high - record.low) as u64);
            }
            None if object.kind() == Kind::Native => mark(object.provenance()),
            _ => {}
        }
    }
    if let Some(leaked) =
        alive().find(|object| object.is(Storage::Heap) && !object.detail().marked.get())
    {
        let site = leaked.record().created.get();
        let attempt = Attempt::new(site, Access::Free, leaked.base(), 0);
        run::record_fault(attempt.on(Some(leaked)).describe(), Some(leaked));
        // The block may come from deep in a library, and the finding belongs to the user's call.
        run::stop_at(Code::Leak, &leaked.detail().created);
    }
}
