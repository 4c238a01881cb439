//! Runs on given inputs.

use std::ffi::OsString;
use std::path::Path;

use ucsan_model::{Input, Program};
use ucsan_runtime::abi::Code;

use crate::error::{Error, TaskError};
use crate::executor::{RawInput, Run, convert};
use crate::outcome::{Ending, Witness};
use crate::symbolic::runner::{Ran, Runner};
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

fn witness(ran: Ran, input: &Input) -> Witness {
    match ran {
        Ran::Witnessed(candidate) => candidate.witness,
        Ran::Damaged => traceless(input, Ending::Bug, Code::Signal),
        Ran::Lost => traceless(input, Ending::Limit, Code::Timeout),
    }
}

/// Makes runs of one task on given inputs. It keeps its fork server, which ends with the thread.
pub struct Replayer<'a> {
    target: Target<'a>,
    runner: Runner<'a>,
}

impl<'a> Replayer<'a> {
    pub fn new(program: &'a Program, task: &Task) -> Result<Self, Error> {
        let target = Target::new(program, task)?;
        let runner = Runner::new(&target);
        Ok(Self { target, runner })
    }

    fn raw(&self, input: &Input) -> Result<RawInput, TaskError> {
        convert::to_raw(input, |binding| self.target.shapes.restore(binding))
    }

    /// Runs the entry once. A pointer that the input gives no object gets a new one, which takes
    /// another run. Once `give_up` holds, the result is a timeout.
    pub fn run(&mut self, input: &Input, give_up: &dyn Fn() -> bool) -> Result<Witness, Error> {
        let raw = self.raw(input)?;
        let limits = self.target.widest_limits();
        let ran = self.runner.run(&self.target, raw, limits, give_up)?;
        Ok(witness(ran, input))
    }

    /// Runs an entry that takes only bytes and scalars on a flat input, quickly: the witness has no
    /// conditions. With `native_stack` it is a bug to use more stack than a process has.
    pub fn run_flat(
        &mut self,
        bytes: &[u8],
        native_stack: bool,
        give_up: &dyn Fn() -> bool,
    ) -> Result<Witness, Error> {
        let flat = self.target.flat.as_ref().ok_or(TaskError::CannotFuzz)?;
        let mut limits = self.target.widest_limits().untraced();
        if native_stack {
            limits = limits.with_native_stack();
        }
        let ran = (self.runner).run(&self.target, flat.decode(bytes), limits, give_up)?;
        Ok(witness(ran, &Input::default()))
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
    let run = Run {
        input: &raw,
        limits: replayer.target.widest_limits(),
    };
    (replayer.runner.executor).standalone(run, scratch.join("run"))
}
