//! A seed together with a build of its program: what can be replayed, described and reproduced.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use ucsan_explorer::{Ending, Input, Task};
use ucsan_model::Program;

use super::{Description, Seed};
use crate::triage::code_of;
use crate::view::View;
use crate::{Error, Finding, Reproducer, Triage};

/// Made by [`Seed::bind`].
pub struct BoundSeed<'a> {
    pub(crate) seed: &'a Seed,
    pub(crate) program: &'a Program,
    /// How to run it. Seeds do not store the switches `unconfined` and `show_output`; set them here.
    pub task: Task,
    /// Each object's key is its index in the seed.
    pub(crate) input: Input,
    pub(crate) changes: Vec<String>,
}

/// How one run of a seed ended.
#[derive(Clone, Debug)]
pub enum Replay {
    /// With the seed's finding: the same kind of fault in the same function, or in any if that is gone.
    Occurs(Finding),
    /// With another fault, which may hide the seed's.
    Other(Finding),
    /// With no fault. The text completes "the entry", as in "returned".
    Passes(String),
    /// At a limit, before it could tell.
    Stopped(String),
}

impl BoundSeed<'_> {
    /// How the program differs from the one that the seed was saved for, as sentences.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(self.program, self.task.entry, &self.input)
    }

    /// Runs the entry on the seed's input. `path` is where findings say that the seed is.
    pub fn replay(&self, path: &Path) -> Result<Replay, Error> {
        let witness = ucsan_explorer::replay(self.program, &self.task, &self.input)?;
        Ok(match witness.ending {
            Ending::Returned => Replay::Passes("returned".into()),
            Ending::Exited => Replay::Passes(format!("exited with code {}", witness.code)),
            Ending::Limit => match code_of(&witness) {
                Some(ucsan_runtime::abi::Code::AssumptionFalse) => {
                    Replay::Passes("refused the input with an assumption".into())
                }
                code => Replay::Stopped(code.map_or("a limit", |code| code.name()).into()),
            },
            Ending::Bug => {
                let triage = Triage::new(self.program, &self.task, self.seed.recipe(), path);
                let mut finding = triage.explain(&witness, Duration::from_secs(1));
                let expected = &self.seed.finding;
                finding.seed = path.to_owned();
                let is_expected = |(_, function): (_, &ucsan_model::Function)| {
                    ucsan_model::bare_name(&function.symbol) == expected.function
                };
                let is_there = finding.place.function == expected.function
                    || !self.program.functions().any(is_expected);
                match finding.code == expected.code && is_there {
                    true => Replay::Occurs(finding),
                    false => Replay::Other(finding),
                }
            }
        })
    }

    /// What the seed was saved for, as in "out-of-bounds at src/name.c:18".
    pub fn expectation(&self) -> String {
        let expected = &self.seed.finding;
        format!("{} at {}:{}", expected.kind, expected.file, expected.line)
    }

    /// A program and arguments that run the seed and trap at its fault. It needs `scratch` to last.
    pub fn debug_command(&self, scratch: &Path) -> Result<Vec<OsString>, Error> {
        Ok(ucsan_explorer::debug_command(
            self.program,
            &self.task,
            &self.input,
            scratch,
        )?)
    }

    /// The entry, its types and every object, decoded.
    pub fn describe(&self) -> Description {
        Description::of(self)
    }

    /// A stand-alone program, to be saved as `path`. This runs the seed, to learn the order of its calls.
    pub fn reproducer(&self, path: &Path) -> Result<Reproducer, Error> {
        let witness = ucsan_explorer::replay(self.program, &self.task, &self.input)?;
        let subject = (self.program, &self.task, self.seed.recipe());
        let triage = Triage::new(self.program, &self.task, self.seed.recipe(), path);
        let finding =
            (witness.ending == Ending::Bug).then(|| triage.explain(&witness, Duration::ZERO));
        Reproducer::new(subject, &witness, finding.as_ref(), path)
    }
}
