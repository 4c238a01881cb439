//! The fast tier: it mutates flat inputs, and runs them in an optimised build.

use std::path::Path;
use std::time::Instant;

use crate::campaign::Campaign;
use crate::error::Error;

/// What the workers of the fast tier share.
pub(crate) struct Engine<'a> {
    campaign: &'a Campaign<'a>,
}

impl<'a> Engine<'a> {
    /// It is made for every search, whether that comes to fuzz or not.
    pub fn new(campaign: &'a Campaign<'a>) -> Result<Self, Error> {
        Ok(Self { campaign })
    }
}

/// One worker. It counts its runs in `Statistics::fast_runs`.
pub(crate) struct Fuzzer<'a> {
    engine: &'a Engine<'a>,
}

impl<'a> Fuzzer<'a> {
    /// It is none if the executable cannot run the entry.
    pub fn new(engine: &'a Engine<'a>, _executable: &'a Path) -> Result<Option<Self>, Error> {
        _ = Self { engine };
        Ok(None)
    }

    /// Works until the deadline, or until the search is over.
    pub fn run_until(&mut self, _deadline: Instant) -> Result<(), Error> {
        _ = self.engine.campaign;
        Ok(())
    }
}
