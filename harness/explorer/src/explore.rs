//! One search, from its task to its summary.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use ucsan_model::Program;

use crate::campaign::{Campaign, Resources};
use crate::error::{Error, InternalError, SystemError};
use crate::outcome::Summary;
use crate::target::Target;
use crate::task::Task;
use crate::worker::Engines;

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// Explores until nothing is left, the budget is spent or it is cancelled. No process outlives the call.
pub fn explore(program: &Program, task: &Task, resources: Resources<'_>) -> Result<Summary, Error> {
    let campaign = Campaign::new(Target::new(program, task)?, resources);
    campaign.report_problems();
    let engines = &Engines::new(&campaign)?;
    // A scan makes many searches at once, so each line of the log names its entry.
    let span = &tracing::debug_span!("explore", entry = program.symbol(task.entry));
    let (sender, results) = mpsc::channel();
    let mut outcome = Ok(());
    thread::scope(|scope| {
        for sender in vec![sender; task.jobs.max(1)] {
            let work = move || {
                let work = || span.in_scope(|| engines.work());
                let result = catch_unwind(AssertUnwindSafe(work));
                let result = result.unwrap_or_else(|_| Err(InternalError::Panic.into()));
                if result.is_err() {
                    engines.abandon();
                }
                sender.send(result)
            };
            let builder = thread::Builder::new().stack_size(16 << 20);
            if let Err(cause) = builder.spawn_scoped(scope, work) {
                campaign.stop();
                outcome = Err(SystemError::Worker(cause).into());
            }
        }
        loop {
            match results.recv_timeout(PROGRESS_PERIOD) {
                Ok(result) if outcome.is_ok() => outcome = result,
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => campaign.report_progress(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    });
    campaign.report_problems();
    outcome.map(|()| span.in_scope(|| campaign.summarise()))
}
