//! Which steps of a sample are solved for: those that mutation is unlikely to get past.
//!
//! These are the sides that no run has taken, the checks, and the constants that a site compares
//! with in turn. In a loop that matches keywords, both sides are soon taken and say nothing more.

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{EventKind, Op, mix};

use super::novelty::{Flip, place};
use crate::corpus::{Covered, Side};
use crate::executor::{Step, Trace};
use crate::symbolic::path::arity;

/// A side or a check is tried in this many samples in a row, then ever more rarely, and at last no more.
const EAGER_TRIES: u32 = 12;
const LAST_TRY: u32 = 4096;
const CONSTANT_TRIES: u32 = 2;
/// A site that compares with more constants than this is counting, not matching.
const MOST_CONSTANTS: u32 = 400;
/// The nodes of a condition that are searched for its constants.
const NODES_SEARCHED: u32 = 24;

const REACHED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Specialist {
    /// For each goal, how many samples came within one step of it, or [`REACHED`].
    goals: FxHashMap<u64, u32>,
    /// For each place, how many goals its constants have made.
    constants: FxHashMap<u64, u32>,
    /// Scratch: what this sample did at each place.
    visits: FxHashMap<u64, Visits>,
}

#[derive(Default)]
struct Visits {
    /// The indices of its first open step and of its last.
    open: Option<[u32; 2]>,
    /// The constants of its latest comparison.
    latest: u64,
}

pub(super) struct Selected {
    pub flips: Vec<Flip>,
    /// Whether the sample matched a constant that none had.
    pub is_new: bool,
}

/// A hash of the constants near the top of an expression.
fn constants_in(trace: &Trace, label: u32, nodes: &mut u32) -> u64 {
    let Ok((op, node)) = trace.node(label) else {
        return 0;
    };
    if op == Op::Const {
        return mix(1, node.value as u64);
    }
    let mut hash = 0;
    for &operand in &node.operands[..arity(op)] {
        if *nodes > 0 {
            *nodes -= 1;
            hash = mix(hash, constants_in(trace, operand, nodes));
        }
    }
    hash
}

/// If a step tests for equality: a hash of its constants, and whether the two were equal.
fn comparison(trace: &Trace, step: &Step) -> Option<(u64, bool)> {
    let label = step.event.labels[0];
    let is_equal = match trace.node(label).ok()?.0 {
        Op::Eq => step.taken(),
        Op::Ne => !step.taken(),
        _ => return None,
    };
    let constants = constants_in(trace, label, &mut { NODES_SEARCHED });
    Some((constants, is_equal))
}

impl Specialist {
    /// Counts a sample that comes near a goal, and says whether to try for it.
    fn wants(&mut self, goal: u64) -> bool {
        let tries = self.goals.entry(goal).or_default();
        if *tries >= LAST_TRY {
            return false;
        }
        *tries += 1;
        *tries <= EAGER_TRIES || tries.isqrt().pow(2) == *tries
    }

    /// The tries of a goal that a constant at a place has made, if there is room for it.
    fn constant_goal(&mut self, place: u64, goal: u64) -> Option<&mut u32> {
        if !self.goals.contains_key(&goal) {
            let count = self.constants.entry(place).or_default();
            if *count >= MOST_CONSTANTS {
                return None;
            }
            *count += 1;
        }
        Some(self.goals.entry(goal).or_default())
    }

    /// Takes in a sample's steps, and selects among the `open` ones, whose indices are in order.
    pub fn select(
        &mut self,
        trace: &Trace,
        steps: &[Step],
        open: &[u32],
        covered: &Covered,
    ) -> Selected {
        let mut visits = std::mem::take(&mut self.visits);
        let mut open = open.iter().peekable();
        let mut unmatched = Vec::new();
        let mut is_new = false;
        for (index, step) in (0..).zip(steps) {
            let is_open = open.next_if_eq(&&index).is_some();
            let place = place(step);
            let visits = visits.entry(place).or_default();
            if is_open && (step.is_decision() || step.is_passed_check()) {
                visits.open.get_or_insert([index; 2])[1] = index;
            }
            if step.kind == EventKind::Choice {
                self.goals.insert(place ^ u64::from(step.taken()), REACHED);
            }
            if step.is_decision()
                && let Some((constants, is_equal)) = comparison(trace, step)
            {
                // The constant before tells the letters of one keyword from those of another.
                let before = std::mem::replace(&mut visits.latest, constants);
                let goal = mix(mix(place, before), constants);
                if !is_equal && is_open {
                    unmatched.push((index, goal));
                } else if is_equal && let Some(tries) = self.constant_goal(place, goal) {
                    is_new |= std::mem::replace(tries, REACHED) != REACHED;
                }
            }
        }

        let mut flips = Vec::new();
        for (place, visits) in visits.drain() {
            let Some(indices) = visits.open else { continue };
            let step = &steps[indices[0] as usize];
            let other = Side {
                site: step.event.site,
                taken: !step.taken(),
            };
            let goal = place ^ u64::from(other.taken);
            let is_taken = step.kind == EventKind::Branch && covered.input(other).is_some();
            if !is_taken && self.wants(goal) {
                let untaken = step.is_decision().then_some(goal);
                flips.extend(indices.map(|index| Flip { index, untaken }));
            }
        }
        self.visits = visits;
        for (index, goal) in unmatched {
            if let Some(tries) = self.constant_goal(place(&steps[index as usize]), goal)
                && *tries < CONSTANT_TRIES
            {
                *tries += 1;
                let untaken = None;
                flips.push(Flip { index, untaken });
            }
        }
        flips.sort_by_key(|flip| flip.index);
        flips.dedup_by_key(|flip| flip.index);
        Selected { flips, is_new }
    }
}
