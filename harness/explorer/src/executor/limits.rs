//! How far a run may go, and how that grows.

use std::time::Duration;

use ucsan_runtime::abi::layout::{self, MAX_LAZY_SIZE, MAX_TOUCHED};
use ucsan_runtime::abi::{Code, Span, TICK_MICROSECONDS, Tracing};

use crate::task::{Limits, Task};

const FIRST_LOOPS: u32 = 16;
pub(crate) const MAX_LOOPS: u32 = 1 << 16;

const FIRST_RECURSION: u32 = 20;
const MAX_RECURSION: u32 = 10_240;
const GROWTH: u32 = 8;

const MAX_DEPTH: u32 = 20_000;
const NATIVE_STACK: u32 = layout::NATIVE_STACK as u32;
/// No call takes less than sixteen bytes of it.
const NATIVE_DEPTH: u32 = NATIVE_STACK / 16;
const RECURSIVE_EVENTS: u32 = 1000;

/// How many like steps of one site are traced in a sample, and how many steps in all.
const SAMPLED_REPEATS: u32 = 24;
const SAMPLED_EVENTS: u32 = 6000;
/// A sample gets this many ticks, and one more for each so many bytes that lie before its window.
const SAMPLED_TICKS: u32 = 2;
const BYTES_PER_TICK: u32 = 2048;

/// How far one run may go.
#[derive(Clone, Copy)]
pub(crate) struct RunLimits {
    pub loops: u32,
    pub recursion: u32,
    /// The bytes of a lazy object.
    pub lazy: u32,
    /// The calls in progress, whatever leads to them.
    pub depth: u32,
    /// The bytes past which the stack is exhausted, or 0 if only the other limits apply.
    pub stack: u32,
    pub ticks: u32,
    pub tracing: Tracing,
}

impl RunLimits {
    /// With these, only what would end a real process ends the run, or else its time.
    pub fn lifted(self) -> Self {
        Self {
            loops: u32::MAX,
            recursion: u32::MAX,
            lazy: MAX_TOUCHED as u32,
            depth: NATIVE_DEPTH,
            ..self.outlasting_trace()
        }
    }

    /// With these a run goes on concretely once its trace is full. That needs an input whose
    /// pointers all lead to bytes and scalars.
    pub fn outlasting_trace(mut self) -> Self {
        self.tracing.closes_after = Tracing::LATEST_CLOSE;
        self
    }

    pub fn untraced(self) -> Self {
        Self {
            tracing: Tracing::NOTHING,
            ..self.lifted()
        }
    }

    /// With these the trace closes at once, so even what stubs deliver is concrete.
    pub fn concrete(self) -> Self {
        let mut limits = self.untraced();
        limits.tracing.closes_after = 1;
        limits.depth = MAX_DEPTH;
        limits.ticks = SAMPLED_TICKS;
        limits
    }

    /// With these a run traces one window of its buffers, and only the first trips of each loop.
    pub fn sampled(self, window: Span) -> Self {
        let tracing = Tracing {
            window,
            repeats: SAMPLED_REPEATS,
            closes_after: SAMPLED_EVENTS,
            ..Tracing::ALL
        };
        Self {
            tracing,
            depth: MAX_DEPTH,
            ticks: SAMPLED_TICKS + window.start / BYTES_PER_TICK,
            ..self.lifted()
        }
    }

    /// With these it is a bug to use more stack than a process has.
    pub fn with_native_stack(mut self) -> Self {
        self.stack = NATIVE_STACK;
        // Each call repeats the conditions of the one before, so the first few say it all.
        self.tracing.closes_after = self.tracing.closes_after.min(RECURSIVE_EVENTS);
        self
    }
}

pub(crate) fn ticks(time: Duration) -> u32 {
    (time.as_micros() / u128::from(TICK_MICROSECONDS)) as u32
}

pub(crate) fn first(task: &Task) -> RunLimits {
    let loops = match task.limits {
        Limits::Loops(limit) => limit,
        _ => FIRST_LOOPS,
    };
    RunLimits {
        loops,
        recursion: FIRST_RECURSION,
        lazy: MAX_LAZY_SIZE as u32,
        depth: MAX_DEPTH,
        stack: 0,
        tracing: Tracing::ALL,
        ticks: ticks((task.budget / 12).clamp(Duration::from_millis(100), Duration::from_secs(60))),
    }
}

/// The limits that those of a search can grow to.
pub(crate) fn widest(task: &Task) -> RunLimits {
    let first = first(task);
    let ticks = first.ticks.max(ticks(Duration::from_secs(5)));
    match task.limits {
        Limits::Growing => RunLimits {
            loops: MAX_LOOPS,
            recursion: MAX_RECURSION,
            lazy: MAX_TOUCHED as u32,
            ticks,
            ..first
        },
        _ => RunLimits { ticks, ..first },
    }
}

/// The next limits for a run that ended with this code, if there are any.
pub(crate) fn grown(task: &Task, mut limits: RunLimits, code: Code) -> Option<RunLimits> {
    let (limit, most) = match code {
        Code::LoopLimit => (&mut limits.loops, MAX_LOOPS),
        Code::RecursionLimit => (&mut limits.recursion, MAX_RECURSION),
        Code::ObjectTooLarge => (&mut limits.lazy, MAX_TOUCHED as u32),
        _ => return None,
    };
    if task.limits != Limits::Growing || *limit >= most {
        return None;
    }
    *limit = most.min(*limit * GROWTH);
    Some(limits)
}

/// A program that hangs once will hang often, so later runs get less time.
pub(crate) fn ticks_after(first: u32, timeouts: u64) -> u32 {
    (first >> timeouts.min(6)).max(5)
}
