//! Runs on given inputs.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

use ucsan_model::Program;
use ucsan_runtime::abi::{self, Code};
use ucsan_solver::{Mode, Solver};

use crate::path::Workbench;
use crate::plan::Plan;
use crate::pointers::{self, Realised};
use crate::process::{Memory, Server, Wait};
use crate::search::limits;
use crate::seed::Seed;
use crate::shapes::Shapes;
use crate::trace::Damaged;
use crate::{Ending, Error, Input, Task, Witness, convert, witness};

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
    }
}

/// Makes runs of one task on given inputs. It keeps its fork server, which ends with the thread.
pub struct Replayer<'a> {
    program: &'a Program,
    task: &'a Task,
    plan: Plan,
    shapes: Shapes<'a>,
    server: Option<Server>,
    bench: Workbench,
}

impl<'a> Replayer<'a> {
    pub fn new(program: &'a Program, task: &'a Task) -> Result<Self, Error> {
        Ok(Self {
            program,
            task,
            shapes: Shapes::new(program, task)?,
            plan: Plan::new(program, task)?,
            server: None,
            bench: Workbench::new(Solver::new(Mode::Auto)),
        })
    }

    fn seed(&self, input: &Input) -> Result<Seed, Error> {
        convert::to_seed(input, |binding| {
            (self.shapes).is_writable(binding.parent, binding.pointee.source.detail)
        })
    }

    /// Runs the entry once. A pointer that the input gives no object gets a new one, which takes
    /// another run. Once `give_up` holds, the result is a timeout.
    pub fn run(&mut self, input: &Input, give_up: &dyn Fn() -> bool) -> Result<Witness, Error> {
        let (program, task) = (self.program, self.task);
        let (mut seed, limits) = (self.seed(input)?, limits::widest(task));
        let mut server = match self.server.take() {
            Some(server) => server,
            None => Server::start(program, &self.plan, task.switches)?,
        };
        while let Wait::Done(_) = server.run([(&seed, limits)].into_iter(), give_up)? {
            let mut step = || {
                let trace = server.memory.trace(0).ok_or(Damaged)?;
                let mut path = self.bench.path(trace, &seed);
                let mut end = crate::search::ending(&trace);
                if trace.ending == abi::Ending::Unrealised {
                    match pointers::realise(&mut path, &self.shapes, task.checkers.null)? {
                        Realised::Retry(seed) => return Ok(Err(seed)),
                        Realised::Null => {}
                        Realised::Failed => end = (Ending::Limit, Code::ObjectTooLarge as u8),
                    }
                }
                witness::build(program, &mut path, end.0, end.1).map(Ok)
            };
            match step() {
                Ok(Ok(witness)) => {
                    self.server = Some(server);
                    return Ok(witness);
                }
                Ok(Err(_)) if give_up() => break,
                Ok(Err(next)) => seed = next,
                Err(Damaged) => return Ok(traceless(input, Ending::Bug, Code::Signal)),
            }
        }
        Ok(traceless(input, Ending::Limit, Code::Timeout))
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
    let (seed, limits) = (replayer.seed(&whole)?, limits::widest(task));
    let path = scratch.join("run");
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(true)
        .open(&path);
    let mut memory =
        Memory::in_file(file.map_err(|cause| {
            Error::System(format!("cannot write {}: {cause}", path.display()))
        })?)?;
    memory.write_plan(&replayer.plan, !task.switches.unconfined, true)?;
    memory.write_runs([(&seed, limits)].into_iter());
    Ok(vec![program.executable().into(), path.into()])
}
