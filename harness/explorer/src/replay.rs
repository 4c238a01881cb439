//! One run on a given input.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

use ucsan_program::Program;
use ucsan_runtime::abi::{self, Code};
use ucsan_solver::{Mode, Solver};

use crate::path::Workbench;
use crate::plan::Plan;
use crate::pointers::{self, Realised};
use crate::process::{Memory, RunLimits, Server, Wait};
use crate::search::limits;
use crate::seed::Seed;
use crate::shapes::Shapes;
use crate::trace::Damaged;
use crate::{Ending, Error, Input, Task, Witness, convert, witness};

fn prepare<'a>(
    program: &'a Program,
    task: &'a Task,
    input: &Input,
) -> Result<(Plan, Shapes<'a>, Seed, RunLimits), Error> {
    let shapes = Shapes::new(program, task)?;
    let seed = convert::to_seed(input, |binding| {
        shapes.is_writable(binding.parent, binding.pointee.source.detail)
    })?;
    Ok((
        Plan::new(program, task)?,
        shapes,
        seed,
        limits::widest(task),
    ))
}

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
    }
}

/// Runs the entry once on `input`. A pointer that the input gives no object gets a new one.
pub fn replay(program: &Program, task: &Task, input: &Input) -> Result<Witness, Error> {
    let (plan, shapes, mut seed, limits) = prepare(program, task, input)?;
    let mut server = Server::start(program, &plan, task.switches)?;
    let mut bench = Workbench::new(Solver::new(Mode::Auto));
    loop {
        if !matches!(
            server.run([(&seed, limits)].into_iter(), &|| false)?,
            Wait::Done(_)
        ) {
            return Ok(traceless(input, Ending::Limit, Code::Timeout));
        }
        let mut step = || {
            let trace = server.memory.trace(0).ok_or(Damaged)?;
            let mut path = bench.path(trace, &seed);
            let mut end = crate::search::ending(&trace);
            if trace.ending == abi::Ending::Unrealised {
                match pointers::realise(&mut path, &shapes, task.checkers.null)? {
                    Realised::Retry(seed) => return Ok(Err(seed)),
                    Realised::Null => {}
                    Realised::Failed => end = (Ending::Limit, Code::ObjectTooLarge as u8),
                }
            }
            witness::build(program, &mut path, end.0, end.1).map(Ok)
        };
        match step() {
            Ok(Ok(witness)) => return Ok(witness),
            Ok(Err(next)) => seed = next,
            Err(Damaged) => return Ok(traceless(input, Ending::Bug, Code::Signal)),
        }
    }
}

/// The program and arguments that make the run in one process, and trap at its fault, for a
/// debugger. They need a file that this writes into the folder `scratch`.
pub fn debug_command(
    program: &Program,
    task: &Task,
    input: &Input,
    scratch: &Path,
) -> Result<Vec<OsString>, Error> {
    let (plan, _, seed, limits) = prepare(program, task, &replay(program, task, input)?.input)?;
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
    memory.write_plan(&plan, !task.switches.unconfined, true)?;
    memory.write_runs([(&seed, limits)].into_iter());
    Ok(vec![program.executable().into(), path.into()])
}
