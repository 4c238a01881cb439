//! The memory that the explorer shares, field by field.

use core::cell::Cell;

use crate::abi::{
    Event, ExprRecord, InputRecord, Outcome, Plan, Pointee, Request, Shared, Word, layout,
};
use crate::cell::field_cells;

#[inline]
fn whole() -> &'static Cell<Shared> {
    // SAFETY: `main` maps it before anything else runs, and it holds only integers. The explorer
    // does not touch it while a batch is running.
    unsafe { &*(layout::SHARED as *const Cell<Shared>) }
}

field_cells! {
    whole(),
    values { count: u32, done: u32, forks: u64 }
    arrays { requests: Request, outcomes: Outcome, inputs: InputRecord, events: Event, nodes: ExprRecord }
}

#[inline]
pub fn plan() -> &'static Plan {
    // SAFETY: this process cannot write the field. The explorer does so only between batches, and
    // references end with the run's stack, since no static or table keeps one.
    unsafe { &(*whole().as_ptr()).plan }
}

#[inline]
pub fn words() -> &'static [Word] {
    // SAFETY: as for `plan`.
    unsafe { &(*whole().as_ptr()).words }
}

#[inline]
pub fn pointees() -> &'static [Pointee] {
    // SAFETY: as for `plan`.
    unsafe { &(*whole().as_ptr()).pointees }
}
