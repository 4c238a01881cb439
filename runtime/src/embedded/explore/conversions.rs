//! Floats that are converted to an integer type which cannot hold them.
//!
//! C leaves the result undefined. The run goes on with x86's, since what the program does with that is
//! often the worse fault. Only a run that ends well reports the conversion.

use core::cell::Cell;

use super::expr::Value;
use super::{gaps, run, trace};
use crate::abi::{Code, FRAMES, Loss, option};
use crate::cell::Static;
use crate::{fault, undefined};

/// The site of this run's first such conversion and the calls that led to it, or zeros.
static FIRST: Static<[u64; FRAMES]> = Static::new([0; FRAMES]);

pub fn reset() {
    if FIRST.get()[0] != 0 {
        FIRST.set([0; FRAMES]);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_converted(site: u64, label: u32, fits: u32) {
    let (label, unknown) = undefined::split(label);
    if unknown != 0
        || !fault::reports(option::VALIDITY)
        || trace::choose(site, Value::new(label, fits.into(), 1), 0)
    {
        return;
    }
    gaps::note(site, Loss::FloatRange);
    // A harness must end here as it does in the fast tier, which does not check this.
    if FIRST.get()[0] == 0 && !run::has(option::HARNESS) && !run::is_constructing() {
        let frames = [const { Cell::new(0) }; FRAMES];
        run::remember_stack(&frames, site);
        FIRST.set(frames.map(Cell::into_inner));
    }
}

/// Ends the run if it has made such a conversion.
pub fn report() {
    if FIRST.get()[0] != 0 {
        run::stop_at(Code::FloatOverflow, &FIRST.get().map(Cell::new));
    }
}
