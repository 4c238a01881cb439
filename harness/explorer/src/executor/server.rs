//! The client of one fork server.

use std::time::Duration;

use ucsan_model::Program;
use ucsan_runtime::abi::{TICK_MICROSECONDS, layout};

use super::memory::{Memory, Run};
use super::plan::Plan;
use super::process::{Answer, Process};
use crate::error::Error;
use crate::task::Switches;

const RESERVED: u64 =
    layout::POINTEE_SPAN * layout::MAX_POINTEES as u64 + layout::STACK_SIZE + layout::HEAP_SIZE;

pub(super) struct Server {
    pub memory: Memory,
    process: Process,
    has_served: bool,
}

/// How a batch ended, with the number of its runs that are done.
pub(crate) enum BatchEnd {
    Done(usize),
    /// The next run hung, or broke the server.
    Lost(usize),
    /// The caller gave up.
    Abandoned,
}

impl Server {
    /// The server ends with the calling thread, at the latest.
    pub fn start(program: &Program, plan: &Plan, switches: Switches) -> Result<Self, Error> {
        let mut memory = Memory::anonymous()?;
        memory.write_plan(plan, !switches.unconfined, false)?;
        Ok(Self {
            process: Process::start(program.executable(), &memory.file, RESERVED, switches)?,
            memory,
            has_served: false,
        })
    }

    /// Makes the first few of `runs`: at least one, unless that one is too large to ask for. The
    /// server can be used again only after [`BatchEnd::Done`].
    pub fn run<'a>(
        &mut self,
        runs: impl Iterator<Item = Run<'a>> + Clone,
        give_up: &dyn Fn() -> bool,
    ) -> Result<BatchEnd, Error> {
        let count = self.memory.write_runs(runs.clone());
        if count == 0 {
            return Ok(BatchEnd::Lost(0));
        }
        // The runtime's own timer counts processor time, which a busy machine stretches.
        let ticks = runs.map(|run| run.limits.ticks).max().unwrap_or(0);
        let patience =
            Duration::from_secs(5) + Duration::from_micros(TICK_MICROSECONDS.into()) * ticks * 20;
        let answer = self.process.ask(patience, || self.memory.done(), give_up);
        let done = self.memory.done();
        if answer == Answer::Abandoned {
            return Ok(BatchEnd::Abandoned);
        }
        if answer == Answer::Done && (1..=count).contains(&done) {
            self.has_served = true;
            return Ok(BatchEnd::Done(done));
        }
        let has_started = self.has_served || self.memory.forks() != 0;
        self.process.stop(has_started)?;
        Ok(BatchEnd::Lost(if done < count { done } else { 0 }))
    }
}
