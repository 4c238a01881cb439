//! Makes runs in batches, and starts the program again whenever that is needed.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ucsan_model::Program;

use super::memory::{Memory, Run};
use super::plan::Plan;
use super::server::{BatchEnd, Server};
use super::trace::{Damaged, Trace};
use crate::error::{Error, SystemError};
use crate::task::Switches;

/// Each worker has its own. Its process ends with the thread that started it, at the latest.
pub(crate) struct Executor<'a> {
    program: &'a Program,
    plan: Arc<Plan>,
    switches: Switches,
    /// The server of the last batch, which is kept even if it was lost, since it holds the traces.
    server: Option<Server>,
    is_lost: bool,
    /// The forks of the servers that have been stopped.
    forks: u64,
    time: Duration,
}

impl<'a> Executor<'a> {
    /// No process starts before the first run.
    pub fn new(program: &'a Program, plan: Arc<Plan>, switches: Switches) -> Self {
        Self {
            program,
            plan,
            switches,
            server: None,
            is_lost: false,
            forks: 0,
            time: Duration::ZERO,
        }
    }

    /// Makes the first few of `runs`, in order. The caller asks again for the rest.
    pub fn run<'r>(
        &mut self,
        runs: impl Iterator<Item = Run<'r>> + Clone,
        give_up: &dyn Fn() -> bool,
    ) -> Result<BatchEnd, Error> {
        if self.is_lost {
            self.stop();
        }
        let started = Instant::now();
        let server = match &mut self.server {
            Some(server) => server,
            empty => empty.insert(Server::start(self.program, &self.plan, self.switches)?),
        };
        let end = server.run(runs, give_up);
        self.time += started.elapsed();
        match end {
            Ok(BatchEnd::Done(_)) => {}
            Ok(BatchEnd::Lost(_)) => self.is_lost = true,
            Ok(BatchEnd::Abandoned) | Err(_) => self.stop(),
        }
        end
    }

    /// The trace of a finished run of the last batch.
    pub fn trace(&self, index: usize) -> Result<Trace<'_>, Damaged> {
        let server = self.server.as_ref().ok_or(Damaged)?;
        server.memory.trace(index).ok_or(Damaged)
    }

    /// Ends the process, so that the next run starts a new one.
    pub fn stop(&mut self) {
        self.forks = self.forks();
        self.server = None;
        self.is_lost = false;
    }

    pub fn forks(&self) -> u64 {
        let server = self.server.as_ref();
        let current = server.map_or(0, |server| server.memory.forks());
        self.forks.saturating_add(current)
    }

    /// How long all batches have taken.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// Writes a run to a file, and returns the command that makes it with no fork server.
    pub fn standalone(&self, run: Run, path: PathBuf) -> Result<Vec<OsString>, Error> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(true);
        let file = match options.open(&path) {
            Ok(file) => file,
            Err(source) => return Err(SystemError::Write { path, source }.into()),
        };
        let mut memory = Memory::in_file(file)?;
        memory.write_plan(&self.plan, !self.switches.unconfined, true)?;
        memory.write_runs([run].into_iter());
        Ok(vec![self.program.executable().into(), path.into()])
    }
}
