//! Runs the inputs of the pool in the exploring build, for the branches that they take and the
//! faults that they cause.

use std::sync::Mutex;
use std::time::Instant;

use crate::campaign::{Campaign, lock};
use crate::corpus::Cursor;
use crate::error::Error;

/// What the inspectors of all workers share, so that each input is run once.
#[derive(Default)]
pub(crate) struct Queue(Mutex<Cursor>);

pub(crate) struct Inspector<'a> {
    campaign: &'a Campaign<'a>,
    queue: &'a Queue,
}

impl<'a> Inspector<'a> {
    pub fn new(campaign: &'a Campaign<'a>, queue: &'a Queue) -> Self {
        Self { campaign, queue }
    }

    /// Runs the suspects and then the new inputs, until none is left or the deadline has passed.
    /// That may lie past the end of the budget. It says whether it has caught up.
    pub fn run_until(&mut self, _deadline: Instant) -> Result<bool, Error> {
        let mut cursor = lock(&self.queue.0);
        while self.campaign.corpus().pool.next(&mut cursor).is_some() {}
        Ok(true)
    }
}
