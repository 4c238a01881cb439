//! Runs one input for its witness, as a replay does.

use std::iter::once;

use ucsan_runtime::abi::{self, Code};
use ucsan_solver::{Mode, Solver};

use super::path::PathBuilder;
use super::pointers::{self, Realised};
use super::witness;
use crate::error::Error;
use crate::executor::{BatchEnd, Damaged, Executor, RawInput, Run, RunLimits};
use crate::outcome::{Ending, Witness};
use crate::target::Target;

pub(crate) struct Runner<'a> {
    pub executor: Executor<'a>,
    builder: PathBuilder,
}

/// A witness, with what the corpus needs in order to compare it with others.
pub(crate) struct Candidate {
    pub witness: Witness,
    pub place: u64,
    pub assumptions: usize,
    /// Whether the run ended only because its trace was full.
    is_cut_off: bool,
}

pub(crate) enum Ran {
    Witnessed(Box<Candidate>),
    /// The program wrote over its trace.
    Damaged,
    /// The run hung, or the caller gave up.
    Lost,
}

impl<'a> Runner<'a> {
    pub fn new(target: &Target<'a>) -> Self {
        Self {
            executor: target.executor(),
            builder: PathBuilder::new(Solver::new(Mode::Auto), target.shapes.buffers()),
        }
    }

    /// If a full trace ends the run of a flat input, a run with no trace looks for a bug after that.
    pub fn run(
        &mut self,
        target: &Target,
        input: RawInput,
        limits: RunLimits,
        give_up: &dyn Fn() -> bool,
    ) -> Result<Ran, Error> {
        let traced = self.run_with(target, input.clone(), limits, give_up)?;
        if target.outlasts_traces()
            && matches!(&traced, Ran::Witnessed(candidate) if candidate.is_cut_off)
            && let Ran::Witnessed(plain) =
                self.run_with(target, input, limits.untraced(), give_up)?
            && plain.witness.ending == Ending::Bug
        {
            return Ok(Ran::Witnessed(plain));
        }
        Ok(traced)
    }

    fn run_with(
        &mut self,
        target: &Target,
        mut input: RawInput,
        limits: RunLimits,
        give_up: &dyn Fn() -> bool,
    ) -> Result<Ran, Error> {
        loop {
            let run = Run {
                input: &input,
                limits,
            };
            let BatchEnd::Done(_) = self.executor.run(once(run), give_up)? else {
                break;
            };
            match self.conclude(target, &mut input) {
                Ok(Some(candidate)) => return Ok(Ran::Witnessed(candidate.into())),
                Ok(None) if give_up() => break,
                Ok(None) => {}
                Err(Damaged) => {
                    self.executor.stop();
                    return Ok(Ran::Damaged);
                }
            }
        }
        self.executor.stop();
        Ok(Ran::Lost)
    }

    /// The witness of the last run. It is none if `input` has gained an object and must run again.
    fn conclude(
        &mut self,
        target: &Target,
        input: &mut RawInput,
    ) -> Result<Option<Candidate>, Damaged> {
        let trace = self.executor.trace(0)?;
        let mut path = self.builder.path(trace, input);
        let (mut ending, mut code) = trace.result();
        if trace.ending == abi::Ending::Unrealised {
            match pointers::realise(&mut path, target)? {
                Realised::Retry(next) => {
                    *input = next;
                    return Ok(None);
                }
                Realised::Null => {}
                Realised::Failed => {
                    ending = Ending::Limit;
                    code = Code::ObjectTooLarge as u8;
                }
            }
        }
        Ok(Some(Candidate {
            place: witness::place(target.program, &trace),
            assumptions: witness::assumptions(&path),
            is_cut_off: ending == Ending::Limit && trace.is_full(),
            witness: witness::build(target.program, &mut path, ending, code)?,
        }))
    }
}
