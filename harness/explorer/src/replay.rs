//! Runs on given inputs.

use std::ffi::OsString;
use std::iter::once;
use std::path::Path;

use ucsan_model::{Input, Program};
use ucsan_runtime::abi::{self, Code};
use ucsan_solver::{Mode, Solver};

use crate::error::{Error, TaskError};
use crate::executor::{BatchEnd, Damaged, Executor, RawInput, Run, convert, limits};
use crate::outcome::{Ending, Witness};
use crate::symbolic::path::PathBuilder;
use crate::symbolic::pointers::{self, Realised};
use crate::symbolic::witness;
use crate::target::Target;
use crate::task::Task;

/// A run that left nothing to report.
fn traceless(input: &Input, ending: Ending, code: Code) -> Witness {
    Witness {
        code: code as u8,
        ending,
        stack: Vec::new(),
        inside: None,
        fault: None,
        input: input.clone(),
        conditions: Vec::new(),
        formula: Default::default(),
        stubs: Vec::new(),
        guesses: Vec::new(),
        found_after: Default::default(),
    }
}

/// Makes runs of one task on given inputs. It keeps its fork server, which ends with the thread.
pub struct Replayer<'a> {
    target: Target<'a>,
    executor: Executor<'a>,
    builder: PathBuilder,
}

impl<'a> Replayer<'a> {
    pub fn new(program: &'a Program, task: &Task) -> Result<Self, Error> {
        let target = Target::new(program, task)?;
        Ok(Self {
            executor: target.executor(),
            target,
            builder: PathBuilder::new(Solver::new(Mode::Auto)),
        })
    }

    fn raw(&self, input: &Input) -> Result<RawInput, TaskError> {
        convert::to_raw(input, |binding| self.target.shapes.is_writable(binding))
    }

    fn widest<'r>(&self, input: &'r RawInput) -> Run<'r> {
        let limits = limits::widest(&self.target.task);
        Run { input, limits }
    }

    /// Runs the entry once. A pointer that the input gives no object gets a new one, which takes
    /// another run. Once `give_up` holds, the result is a timeout.
    pub fn run(&mut self, input: &Input, give_up: &dyn Fn() -> bool) -> Result<Witness, Error> {
        let mut raw = self.raw(input)?;
        while let BatchEnd::Done(_) = self.executor.run(once(self.widest(&raw)), give_up)? {
            match self.conclude(&mut raw) {
                Ok(Some(witness)) => return Ok(witness),
                Ok(None) if give_up() => break,
                Ok(None) => {}
                Err(Damaged) => {
                    self.executor.stop();
                    return Ok(traceless(input, Ending::Bug, Code::Signal));
                }
            }
        }
        self.executor.stop();
        Ok(traceless(input, Ending::Limit, Code::Timeout))
    }

    /// The witness of the last run. It is none if `raw` has gained an object and must run again.
    fn conclude(&mut self, raw: &mut RawInput) -> Result<Option<Witness>, Damaged> {
        let trace = self.executor.trace(0)?;
        let mut path = self.builder.path(trace, raw);
        let (mut ending, mut code) = trace.result();
        if trace.ending == abi::Ending::Unrealised {
            match pointers::realise(&mut path, &self.target)? {
                Realised::Retry(next) => {
                    *raw = next;
                    return Ok(None);
                }
                Realised::Null => {}
                Realised::Failed => {
                    ending = Ending::Limit;
                    code = Code::ObjectTooLarge as u8;
                }
            }
        }
        witness::build(self.target.program, &mut path, ending, code).map(Some)
    }
}

/// Runs the entry once on `input`.
pub fn replay(program: &Program, task: &Task, input: &Input) -> Result<Witness, Error> {
    Replayer::new(program, task)?.run(input, &|| false)
}

/// The program and arguments that make the run in one process, and trap at its fault, for a
/// debugger. They need a file that this writes into the folder `scratch`.
pub fn debug_command(
    program: &Program,
    task: &Task,
    input: &Input,
    scratch: &Path,
) -> Result<Vec<OsString>, Error> {
    let mut replayer = Replayer::new(program, task)?;
    let whole = replayer.run(input, &|| false)?.input;
    let raw = replayer.raw(&whole)?;
    let run = replayer.widest(&raw);
    replayer.executor.standalone(run, scratch.join("run"))
}
