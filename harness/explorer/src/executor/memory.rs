//! The memory that the explorer shares with the runtime.

use std::fs::File;
use std::os::fd::FromRawFd;

use memmap2::MmapMut;
use ucsan_runtime::abi::{BATCH, Outcome, Request, Shared, Span};

use super::confine;
use super::input::RawInput;
use super::limits::RunLimits;
use super::plan::Plan;
use super::trace::Trace;
use crate::error::{Error, SystemError};

pub(super) struct Memory {
    pub file: File,
    map: MmapMut,
}

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub input: &'a RawInput,
    pub limits: RunLimits,
}

fn refused(cause: std::io::Error) -> Error {
    SystemError::SharedMemory(cause).into()
}

pub(crate) fn anonymous_file() -> Result<File, Error> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"ucsan".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(refused(std::io::Error::last_os_error()));
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Gives an empty file a length, which nothing else may change, and maps it.
pub(crate) fn map_zeros(file: &File, length: usize) -> Result<MmapMut, Error> {
    file.set_len(length as u64).map_err(refused)?;
    // SAFETY: only the program under test writes to it too, and only while the explorer waits.
    unsafe { MmapMut::map_mut(file) }.map_err(refused)
}

impl Memory {
    pub fn anonymous() -> Result<Self, Error> {
        Self::in_file(anonymous_file()?)
    }

    /// `file` is empty, and nothing else may change its length.
    pub fn in_file(file: File) -> Result<Self, Error> {
        let map = map_zeros(&file, size_of::<Shared>())?;
        Ok(Self { file, map })
    }

    fn shared(&self) -> &Shared {
        // SAFETY: the map is page-aligned and of that size, and any bytes are a valid `Shared`.
        unsafe { &*self.map.as_ptr().cast() }
    }

    fn shared_mut(&mut self) -> &mut Shared {
        // SAFETY: as in `shared`.
        unsafe { &mut *self.map.as_mut_ptr().cast() }
    }

    /// With `alone`, no outer filter will be in place, so the program's own has to do its job.
    pub fn write_plan(&mut self, plan: &Plan, confined: bool, alone: bool) -> Result<(), Error> {
        let shared = &mut self.shared_mut().plan;
        plan.write(shared)?;
        let filter = if !confined {
            Vec::new()
        } else if alone {
            confine::outer(false)?
        } else {
            confine::inner()?
        };
        shared.filter_length = confine::write_filter(&filter, &mut shared.filter);
        Ok(())
    }

    /// Asks for as many of these runs as fit, and says how many that is.
    pub fn write_runs<'a>(&mut self, runs: impl Iterator<Item = Run<'a>>) -> usize {
        let shared = self.shared_mut();
        let mut words = Span::EMPTY;
        let mut pointees = Span::EMPTY;
        let mut count = 0;
        for Run { input, limits } in runs.take(BATCH) {
            let after = |span: Span, length: usize| Span {
                start: span.start + span.length,
                length: length as u32,
            };
            words = after(words, input.words().len());
            pointees = after(pointees, input.bindings().len());
            let to_words = shared.words.get_mut(words.range());
            let to_pointees = shared.pointees.get_mut(pointees.range());
            let (Some(to_words), Some(to_pointees)) = (to_words, to_pointees) else {
                break;
            };
            to_words.copy_from_slice(input.words());
            for (pointee, binding) in to_pointees.iter_mut().zip(input.bindings()) {
                *pointee = binding.pointee;
            }
            shared.requests[count] = Request {
                words,
                pointees,
                loop_limit: limits.loops,
                recursion_limit: limits.recursion,
                lazy_limit: limits.lazy,
                depth_limit: limits.depth,
                stack_limit: limits.stack,
                ticks: limits.ticks,
                tracing: limits.tracing,
            };
            count += 1;
        }
        shared.count = count as u32;
        shared.done = 0;
        count
    }

    /// How many runs of the batch are done. It may be read while the batch runs.
    pub fn done(&self) -> usize {
        // SAFETY: the field lies within the map, and is aligned.
        (unsafe { (&raw const (*self.map.as_ptr().cast::<Shared>()).done).read_volatile() })
            as usize
    }

    pub fn forks(&self) -> u64 {
        self.shared().forks
    }

    /// The trace of a finished run of the batch; none if it has been written over.
    pub fn trace(&self, index: usize) -> Option<Trace<'_>> {
        let shared = self.shared();
        let outcome: &Outcome = shared.outcomes.get(index)?;
        Trace::new(
            outcome,
            shared.nodes.get(outcome.nodes.range())?,
            shared.events.get(outcome.events.range())?,
            shared.inputs.get(outcome.inputs.range())?,
        )
    }
}
