//! Runs single programs of calls in the exploring build.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ucsan_build::Recipe;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::FunctionIndex;
use ucsan_drivers::c::program::{Answer, Id, Program};
use ucsan_explorer::{Ending, Replayer, Task, Witness};
use ucsan_model::Caller;
use ucsan_runtime::abi::Code;

use crate::error::Error;
use crate::fault::code_of;

/// A run that takes longer proves nothing.
const RUN_LIMIT: Duration = Duration::from_secs(2);

/// A library that is built with its driver.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    pub program: &'a ucsan_model::Program,
    pub recipe: &'a Recipe,
    /// Its entry is the driver's.
    pub task: &'a Task,
    /// The driver. A reproducer is built in the same way.
    pub caller: &'a Caller,
    /// The public headers, as a caller names them.
    pub includes: &'a [PathBuf],
}

pub struct Bench<'a> {
    pub(super) library: Library<'a>,
    replayer: Replayer<'a>,
    cancel: &'a AtomicBool,
    /// Work that can be cut short ends then.
    pub(super) deadline: Instant,
    /// Whether runs get only as much stack as a process has.
    pub(super) native_stack: bool,
}

/// How the run of a program with a question ended.
pub(super) enum Asked {
    Answer(Answer),
    Fault(Box<Witness>),
    Neither,
}

impl Asked {
    /// The answer, if the last call was made.
    pub fn made(&self) -> Option<Answer> {
        match *self {
            Self::Answer(answer) if answer.was_made => Some(answer),
            _ => None,
        }
    }
}

impl<'a> Bench<'a> {
    pub fn new(library: Library<'a>, cancel: &'a AtomicBool) -> Result<Self, Error> {
        Ok(Self {
            library,
            replayer: Replayer::new(library.program, library.task)?,
            cancel,
            deadline: Instant::now(),
            native_stack: false,
        })
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.load(Relaxed)
    }

    pub(super) fn is_late(&self) -> bool {
        Instant::now() >= self.deadline || self.is_cancelled()
    }

    fn run_code(&mut self, code: &[u8]) -> Option<Witness> {
        let started = Instant::now();
        let give_up = || started.elapsed() > RUN_LIMIT;
        self.replayer
            .run_flat(code, self.native_stack, &give_up)
            .ok()
    }

    /// The bug that a program ends with, if any.
    pub(super) fn fault(&mut self, api: &Api, program: &Program) -> Option<Witness> {
        self.run_code(&program.encode(api))
            .filter(|witness| witness.ending == Ending::Bug)
    }

    /// Whether a program, once it keeps the contracts, ends as an earlier run did.
    pub(super) fn repeats(
        &mut self,
        api: &Api,
        program: &mut Program,
        earlier: &Witness,
    ) -> Option<Witness> {
        program.fit(api);
        self.fault(api, program)
            .filter(|witness| is_same(earlier, witness))
    }

    /// What has become of an object after a program.
    pub(super) fn ask(&mut self, api: &Api, program: &Program, id: Id) -> Asked {
        let class = program.origin(api, id).and_then(|(_, made)| made.class);
        let size = class.and_then(|class| api.classes[class].size).unwrap_or(0);
        match self.run_code(&program.encode_question(api, id, size)) {
            Some(witness) if witness.ending == Ending::Bug => Asked::Fault(witness.into()),
            // An exit of the library's own has more frames than that of the driver's entry.
            Some(witness) if witness.ending == Ending::Exited && witness.stack.len() <= 1 => {
                Asked::Answer(witness.code.into())
            }
            _ => Asked::Neither,
        }
    }

    /// The functions whose result is the caller's to free, in each of the first few programs that get one.
    pub fn givers(&mut self, api: &Api, programs: &[Program]) -> Vec<FunctionIndex> {
        const ASKED: usize = 16;
        let (mut always_gives, mut asked) = (BTreeMap::new(), BTreeMap::new());
        for program in programs {
            for (index, call) in program.calls.iter().enumerate() {
                let is_open = always_gives.get(&call.function) != Some(&false)
                    && asked.get(&call.function) != Some(&ASKED)
                    && call.taken().next().is_some();
                if let Some(id) = call.result.filter(|_| is_open)
                    && let Some(answer) = self.ask_after(api, program, index + 1, id)
                    && answer.is_alive
                {
                    always_gives.insert(call.function, answer.is_owned);
                    *asked.entry(call.function).or_insert(0) += 1;
                }
            }
        }
        always_gives.retain(|_, gives| *gives);
        always_gives.into_keys().collect()
    }

    /// What has become of an object after the first `count` calls.
    pub(super) fn ask_after(
        &mut self,
        api: &Api,
        program: &Program,
        count: usize,
        id: Id,
    ) -> Option<Answer> {
        let start = Program {
            calls: program.calls[..count].to_vec(),
        };
        match self.ask(api, &start, id) {
            Asked::Answer(answer) => Some(answer),
            _ => None,
        }
    }
}

/// A recursion runs out of stack at any of its instructions.
pub(super) fn is_same(one: &Witness, other: &Witness) -> bool {
    let is_anywhere = code_of(one) == Some(Code::StackExhaustion);
    one.code == other.code && (is_anywhere || one.stack.first() == other.stack.first())
}

/// The encoded program of a run of a driver.
pub fn program_of(witness: &Witness) -> Vec<u8> {
    let input = &witness.input;
    let data = input
        .objects
        .iter()
        .position(|object| object.counted_by().is_some());
    data.map_or_else(Vec::new, |index| {
        let size = input.size(index).unwrap_or(0);
        input.objects[index].slice(0..size as i64)
    })
}
