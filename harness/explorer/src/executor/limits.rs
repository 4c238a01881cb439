//! How far a run may go, and how that grows.

use std::time::Duration;

use ucsan_runtime::abi::layout::{MAX_LAZY_SIZE, MAX_TOUCHED};
use ucsan_runtime::abi::{Code, TICK_MICROSECONDS};

use crate::task::{Limits, Task};

const FIRST_LOOPS: u32 = 16;
pub(crate) const MAX_LOOPS: u32 = 1 << 16;

const FIRST_RECURSION: u32 = 20;
const MAX_RECURSION: u32 = 10_240;
const GROWTH: u32 = 8;

/// How far one run may go.
#[derive(Clone, Copy)]
pub(crate) struct RunLimits {
    pub loops: u32,
    pub recursion: u32,
    /// The bytes of a lazy object.
    pub lazy: u32,
    pub ticks: u32,
}

fn ticks(time: Duration) -> u32 {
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
        ticks: ticks((task.budget / 12).clamp(Duration::from_millis(100), Duration::from_secs(60))),
    }
}

/// Limits under which every run of a search with this task can be repeated.
pub(crate) fn widest(task: &Task) -> RunLimits {
    let first = first(task);
    let ticks = first.ticks.max(ticks(Duration::from_secs(5)));
    match task.limits {
        Limits::Growing => RunLimits {
            loops: MAX_LOOPS,
            recursion: MAX_RECURSION,
            lazy: MAX_TOUCHED as u32,
            ticks,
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
