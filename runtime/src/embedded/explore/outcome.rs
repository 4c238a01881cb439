//! The current run's [`Outcome`], field by field.

use core::cell::Cell;

use super::shared;
use crate::abi::{Outcome, Span, c};
use crate::cell::{Static, field_cells};

/// The run's index in its batch.
pub static INDEX: Static<usize> = Static::new(0);

#[inline]
fn whole() -> &'static Cell<Outcome> {
    &shared::outcomes()[INDEX.get()]
}

field_cells! {
    whole(),
    values {
        nodes: Span, events: Span, inputs: Span,
        ending: u8, code: u8, pointer: u32, loop_entered: u64, fault: c::ucsan_fault,
    }
    arrays { stack: u64, created: u64, ended: u64 }
}
