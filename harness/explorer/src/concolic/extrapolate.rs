//! Loop extrapolation, which asks for many more trips of a loop at once.
//!
//! If the conditions of its last two trips differ only in constants and in the offsets of input
//! bytes, those of later trips are taken to differ by as much again. A wrong guess costs one run.

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{MAX_EVENTS, Op, mix};
use ucsan_solver::{Answer, Byte, Concretisations, Expr};

use super::job::decision_hash;
use crate::corpus::Side;
use crate::executor::{RawInput, Step};
use crate::symbolic::path::{self, Path};

/// The most steps that a loop is asked for, which a trace has room for.
const MAX_STEPS: u32 = MAX_EVENTS as u32 * 7 / 8;
/// The most nodes that differ from trip to trip in one condition.
const MAX_NODES: u32 = 64;
const GROWTH: u32 = 4;

/// A place where a run left a loop after two like trips.
pub(super) struct Exit {
    /// The index of the step that left.
    pub index: usize,
    pub trips: u32,
    /// The steps of one trip.
    pub trip_length: u32,
    /// The decisions of the last trip but one, beside those of the last.
    pairs: Vec<(Step, Step)>,
}

/// An exit that is worth extrapolating from.
pub(super) struct Extrapolation {
    pub exit: Exit,
    /// The new input must make more trips than this.
    pub to_beat: u32,
}

impl Exit {
    /// Names the loop and the ways that its trips go: many trips of one kind may overflow a buffer
    /// where as many of another do not.
    pub fn kind(&self) -> u64 {
        let steps = self.pairs.iter().map(|(step, _)| step);
        let mut sides: Vec<u64> = steps.map(|step| decision_hash(0, step)).collect();
        sides.sort_unstable();
        sides.dedup();
        sides.into_iter().fold(0, mix)
    }
}

/// The exits from the step at index `start` on: of each loop, the one after the most trips.
pub(super) fn exits(steps: &[Step], start: usize) -> Vec<Exit> {
    // For each test that keeps a loop going: its last two indices, and how often it has in a row.
    let mut going: FxHashMap<u64, ([usize; 2], u32)> = FxHashMap::default();
    let mut best: FxHashMap<u64, ([usize; 3], u32)> = FxHashMap::default();
    let indexed = steps.iter().enumerate();
    for (index, step) in indexed.filter(|(_, step)| step.is_decision()) {
        let site = step.event.site;
        match going.get(&site).copied() {
            Some(([first, second], trips)) if steps[second].taken() != step.taken() => {
                if trips >= 2
                    && index + 1 >= start
                    && best.get(&site).is_none_or(|best| trips > best.1)
                {
                    best.insert(site, ([first, second, index], trips));
                }
                going.remove(&site);
            }
            Some(([_, second], trips)) => drop(going.insert(site, ([second, index], trips + 1))),
            None if step.event.loops != 0 => drop(going.insert(site, ([index; 2], 1))),
            None => {}
        }
    }
    let exit = |([first, second, index], trips): ([usize; 3], u32)| {
        let is_decision = |step: &&Step| step.is_decision();
        let earlier = steps[first..second].iter().filter(is_decision);
        let later = steps[second..index].iter().filter(is_decision);
        let side = |step: &Step| Side::of(&step.event);
        let are_alike = earlier.clone().map(side).eq(later.clone().map(side));
        are_alike.then(|| Exit {
            index,
            trips,
            trip_length: (index - second) as u32,
            pairs: earlier.copied().zip(later.copied()).collect(),
        })
    };
    let mut exits: Vec<Exit> = best.into_values().filter_map(exit).collect();
    exits.sort_by_key(|exit| exit.index);
    exits
}

/// What the node that was `earlier`, and then `later`, will be `ahead` trips on.
fn extrapolate(
    path: &mut Path,
    earlier: u32,
    later: u32,
    ahead: u32,
    nodes: &mut u32,
) -> Option<Expr> {
    if earlier == later {
        return path.expr(later).ok();
    }
    *nodes = nodes.checked_sub(1)?;
    let (op, a) = path.trace.node(earlier).ok()?;
    let (later_op, b) = path.trace.node(later).ok()?;
    if (op, a.width) != (later_op, b.width) {
        return None;
    }
    let width = b.width.into();
    match op {
        Op::Const => {
            let change = b.value.wrapping_sub(a.value).wrapping_mul(ahead.into());
            return Some(path.solver().constant(width, b.value.wrapping_add(change)));
        }
        Op::Input => {
            let a = path.trace.input(earlier)?;
            let b = path.trace.input(later)?;
            let offset = (b.first.offset - a.first.offset)
                .checked_mul(ahead as i32)?
                .checked_add(b.first.offset)
                .filter(|offset| offset.unsigned_abs() < 1 << 19)?;
            let first = Byte { offset, ..b.first };
            let current = if first == b.first {
                b.node.value
            } else {
                path.input.read(first, b.bytes())
            };
            return (a.first.object == b.first.object)
                .then(|| path.solver().input(first, b.bytes(), current));
        }
        Op::Extract | Op::Table if a.operands[1..] != b.operands[1..] => return None,
        _ => {}
    }
    let operands = (0..path::arity(op))
        .map(|i| extrapolate(path, a.operands[i], b.operands[i], ahead, nodes))
        .collect::<Option<Vec<_>>>()?;
    if op == Op::Table {
        // Building the node builds its entries.
        path.expr(later).ok()?;
        let table = path.table(&b)?;
        return Some(path.solver().look_up(table, operands[0]));
    }
    path.solver().operation(op, width, b.operands[1], &operands)
}

/// An input that makes more than `to_beat` trips, and how many. The path must reach up to the exit.
pub(super) fn solve(path: &mut Path, exit: &Exit, to_beat: u32) -> Option<(RawInput, u32)> {
    let each = exit.pairs.len() as u32;
    let least = to_beat - exit.trips + 1;
    let most = (to_beat.saturating_mul(GROWTH) - exit.trips)
        .min((MAX_STEPS / exit.trip_length).saturating_sub(exit.trips));
    let mut goals = Vec::new();
    let mut attempt = |ahead: u32| {
        for trip in goals.len() as u32 / each + 1..=ahead {
            for (earlier, later) in &exit.pairs {
                let [from, to] = [earlier, later].map(|step| step.event.labels[0]);
                let goal = extrapolate(path, from, to, trip, &mut { MAX_NODES })?;
                goals.push(path.as_taken(later, goal));
            }
        }
        let goals = &goals[..(ahead * each) as usize];
        Some(path.solver().solve(goals, Concretisations::Drop))
    };
    // The least is the cheapest to refute. A guard may allow only some number in between.
    if least > most {
        return None;
    }
    let mut best = attempt(least)?.changes()?;
    let mut low = least;
    let mut high = most;
    let mut next = high;
    while low < high {
        match attempt(next) {
            Some(Answer::Sat(changes)) => (low, best) = (next, changes),
            Some(Answer::Unsat) => high = next - 1,
            _ => break,
        }
        next = high - (high - low) / 2;
    }
    Some((path.apply(path.input.clone(), &best), exit.trips + low))
}
