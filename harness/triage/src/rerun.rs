//! Runs variations of a witness's input, within a time limit.

use std::time::{Duration, Instant};

use ucsan_explorer::{Ending, Replayer, Task, Witness};
use ucsan_model::{Input, Program};
use ucsan_seeds::view::reader;
use ucsan_solver::{Byte, Expr, Mode, Solver};

pub(crate) struct Rerun<'a> {
    pub program: &'a Program,
    pub task: &'a Task,
    /// This is cleared once running has failed, so that nothing more is tried.
    deadline: Option<Instant>,
    replayer: Option<Replayer<'a>>,
    solver: Option<Solver>,
}

impl<'a> Rerun<'a> {
    pub fn new(program: &'a Program, task: &'a Task, effort: Duration) -> Self {
        Self {
            program,
            task,
            deadline: Instant::now().checked_add(effort),
            replayer: None,
            solver: None,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.deadline
            .is_none_or(|deadline| Instant::now() >= deadline)
    }

    pub fn run(&mut self, input: &Input) -> Option<Witness> {
        let deadline = self.deadline.filter(|_| !self.is_spent())?;
        if self.replayer.is_none() {
            self.replayer = Replayer::new(self.program, self.task).ok();
        }
        let is_late = || Instant::now() >= deadline;
        let run = |replayer: &mut Replayer<'_>| replayer.run(input, &is_late).ok();
        let witness = self.replayer.as_mut().and_then(run);
        self.deadline = self.deadline.filter(|_| witness.is_some());
        // A run that was cut short shows nothing.
        witness.filter(|witness| witness.ending != Ending::Limit || !is_late())
    }

    /// A solver with an empty path, and the witness's conditions in it.
    pub fn conditions(&mut self, witness: &Witness) -> Option<(&mut Solver, Vec<Expr>)> {
        if self.is_spent() {
            return None;
        }
        let solver = self.solver.get_or_insert_with(|| Solver::new(Mode::Auto));
        solver.set_timeout(Duration::from_millis(100));
        solver.begin_path();
        let current = reader(&witness.input);
        let roots = solver.import(&witness.formula, &current).ok()?;
        (roots.len() == witness.conditions.len()).then_some((solver, roots))
    }
}

pub(crate) fn is_same_fault(a: &Witness, b: &Witness) -> bool {
    b.ending == Ending::Bug && a.code == b.code && a.stack.first() == b.stack.first()
}

/// `input` with a solver's answer in it.
pub(crate) fn changed(input: &Input, changes: &[(Byte, u8)]) -> Input {
    let mut input = input.clone();
    for &(byte, value) in changes {
        if let Some(index) = input.position(byte.object) {
            input.objects[index].set(byte.offset, value);
        }
    }
    input
}
