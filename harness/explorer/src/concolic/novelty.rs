//! Which steps of a run are worth solving for at once, because no run has done what would follow.

use std::time::Duration;

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{EventKind, mix};

use crate::executor::Step;
use crate::task::Heuristics;

/// A goal is tried this often in a row, and after that ever more rarely.
const EAGER_TRIES: u32 = 3;

const REACHED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Novelty {
    heuristics: Heuristics,
    /// For each goal, how often a run came within one step of it, or [`REACHED`].
    goals: FxHashMap<u64, u32>,
    /// The fewest steps in which a run has come to each side. A shorter way there leaves more of the
    /// input free for what follows, as when a state machine starts in the very state.
    depths: FxHashMap<u64, u32>,
    /// What each site's queries have taken, where that was noticeable.
    costs: FxHashMap<u64, Duration>,
    /// For each kind of exit from a loop, the most trips that an extrapolation has asked for, and
    /// how many runs have left there.
    extrapolations: FxHashMap<u64, (u32, u32)>,
    /// Scratch: for each site, how often this run passed it, and the index of its last step.
    counts: FxHashMap<u64, (u32, usize)>,
    /// Scratch: how often it took each side.
    sides: FxHashMap<u64, [u32; 2]>,
}

/// A step to solve for.
#[derive(Clone, Copy)]
pub(super) struct Flip {
    pub index: u32,
    /// If no run has taken its other side, the goal of doing so.
    pub untaken: Option<u64>,
}

/// What tells a step's place from others: one site may hold several choices and checks.
pub(super) fn place(step: &Step) -> u64 {
    let inner = match step.kind {
        EventKind::Choice => step.event.labels[1],
        _ => step.event.detail.into(),
    };
    mix(step.event.site, u64::from(inner) << 8 | step.kind as u64)
}

impl Novelty {
    pub fn new(heuristics: Heuristics) -> Self {
        Self {
            heuristics,
            ..Self::default()
        }
    }

    fn bucket(&self, count: u32) -> u64 {
        let exact = self.heuristics.exact_trip_counts;
        if count <= exact {
            count.into()
        } else {
            u64::from(exact) + u64::from(count.ilog2())
        }
    }

    /// For a decision: its side, its side at this count, and its side after the previous decision.
    fn goals_of(&self, place: u64, side: bool, count: u32, previous: u64) -> [u64; 3] {
        let side = place ^ u64::from(side);
        [side, mix(side, self.bucket(count)), mix(side, previous)]
    }

    /// The goal of taking one side this many `times` out of `count`. Every time is a goal of its own.
    fn frequency_goal(&self, place: u64, side: bool, times: u32, count: u32) -> u64 {
        let frequency = self.bucket(times) * 2 + u64::from(times == count);
        mix(place.rotate_left(1) ^ u64::from(side), frequency)
    }

    /// Notes a goal as reached, and says whether that is news.
    pub fn reach(&mut self, goal: u64) -> bool {
        self.goals.insert(goal, REACHED) != Some(REACHED)
    }

    fn wants(&mut self, goal: u64) -> bool {
        let tries = self.goals.entry(goal).or_default();
        if *tries == REACHED {
            return false;
        }
        *tries = (*tries + 1).min(REACHED - 1);
        *tries <= EAGER_TRIES || tries.isqrt().pow(2) == *tries
    }

    /// A try does not count if that path ruled the goal out: the next path may well allow it.
    pub fn refund(&mut self, goal: u64) {
        if let Some(tries) = self.goals.get_mut(&goal).filter(|tries| **tries != REACHED) {
            *tries = tries.saturating_sub(1);
        }
    }

    pub fn charge(&mut self, site: u64, cost: Duration) {
        *self.costs.entry(site).or_default() += cost;
    }

    /// What the queries of a site have taken, where that was noticeable.
    pub fn cost(&self, site: u64) -> Duration {
        self.costs.get(&site).copied().unwrap_or_default()
    }

    /// Takes in a run's steps. Says whether it did anything new, and which of the `open` steps,
    /// whose indices are in order, should be solved for now.
    pub fn select(
        &mut self,
        steps: &[Step],
        open: &[u32],
        mut is_new: bool,
        elapsed: Duration,
    ) -> (bool, Vec<Flip>) {
        self.counts.clear();
        let mut contexts = Vec::with_capacity(steps.len());
        let mut previous = 0;
        let mut trips = 0u64;
        self.sides.clear();
        for (index, step) in steps.iter().enumerate() {
            let place = place(step);
            let (count, last) = self.counts.entry(place).or_default();
            *count += 1;
            *last = index;
            let count = *count;
            let sides = self.sides.entry(place).or_default();
            sides[usize::from(step.taken())] += 1;
            let same = sides[usize::from(step.taken())];
            let other = sides[usize::from(!step.taken())];
            contexts.push((place, count, previous, other + 1));
            if step.is_decision() {
                is_new |= self.reach(self.frequency_goal(place, step.taken(), same, count));
                trips = trips.wrapping_add(if step.event.loops != 0 { place } else { 0 });
                for goal in self.goals_of(place, step.taken(), count, previous) {
                    is_new |= self.reach(goal);
                }
                previous = place ^ u64::from(step.taken());
                if count == 1 {
                    let depth = self.depths.entry(previous).or_insert(u32::MAX);
                    *depth = (index as u32).min(*depth);
                }
            }
        }
        is_new |= self.heuristics.combine_trip_counts && self.reach(trips);
        let allowance = Duration::from_millis(20) + elapsed / 16;
        let mut wanted = Vec::new();
        for &index in open {
            let step = &steps[index as usize];
            if self.cost(step.event.site) > allowance {
                continue;
            }
            let (place, count, previous, times) = contexts[index as usize];
            let first_of_bucket = self.bucket(count) != self.bucket(count - 1);
            let is_last = self.counts[&place].1 == index as usize;
            let sampled = first_of_bucket || is_last;
            let [side, at_count, after] = self.goals_of(place, !step.taken(), count, previous);
            let mut untaken = None;
            let now = match step.kind {
                _ if step.is_decision() => {
                    untaken = (sampled && self.wants(side)).then_some(side);
                    let shorter =
                        count == 1 && self.depths.get(&side).is_some_and(|&depth| index < depth);
                    untaken.is_some()
                        || (shorter && self.wants(mix(!side, index.into())))
                        || (sampled && self.wants(at_count))
                        || (sampled
                            && self.wants(self.frequency_goal(place, !step.taken(), times, count)))
                        || self.wants(after)
                }
                // Whatever led here, a check that can be broken is what the search is for.
                _ if step.is_passed_check() => sampled,
                EventKind::Concretise => count == 1 && self.wants(side),
                _ => is_new || self.wants(after),
            };
            if now {
                wanted.push(Flip { index, untaken });
            }
        }
        (is_new, wanted)
    }

    /// If a run that left a loop in this way after `trips` should be extrapolated, the trips to beat.
    pub fn trips_to_beat(&mut self, kind: u64, trips: u32) -> Option<u32> {
        let (best, visits) = self.extrapolations.entry(kind).or_default();
        *visits += 1;
        (trips >= *best || visits.is_power_of_two()).then_some(trips.max(*best))
    }

    pub fn note_extrapolation(&mut self, kind: u64, trips: u32) {
        let best = &mut self.extrapolations.entry(kind).or_default().0;
        *best = trips.max(*best);
    }
}
