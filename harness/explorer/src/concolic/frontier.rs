//! The jobs that wait, and the order in which they are taken.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::job::{Job, Visit};
use crate::corpus::Side;

/// The most steps of a run in each lane, and the lane's part of the time while others have jobs.
const SHARES: [(u32, u32); 7] = [
    (200, 8),
    (2000, 2),
    (u32::MAX, 1),
    (u32::MAX, 1),
    (u32::MAX, 3),
    (u32::MAX, 45),
    (u32::MAX, 6),
];
const VARIANTS: usize = 3;
const HARD: usize = 4;
const SAMPLES: usize = 5;
const MUTANTS: usize = 6;
const BATCH_STEPS: u32 = 4000;
/// Past this many bytes of jobs in a lane, the newest are taken first, which keeps their number down.
const CROWDED: usize = 16 << 20;
/// Past this many, jobs that promise nothing new are dropped.
const FULL: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Priority {
    /// Aimed at a bug, or at a side of a branch that no run has taken.
    Urgent,
    /// Aimed at a new trip count, a new pair of decisions, or a shorter way to a branch.
    Novel,
    /// Depth first.
    Next,
    /// The rest of a run that did something new.
    Promising,
    Later,
}

impl Priority {
    /// What is left of a run comes sooner if the run did something new.
    pub fn of_rest(is_new: bool) -> Self {
        if is_new { Self::Promising } else { Self::Later }
    }
}

/// Long runs wait apart from short ones, and so do mere variants of a path, hard queries,
/// samples and mutants, so that none of these can use up the budget.
#[derive(Default)]
pub(super) struct Frontier {
    /// [`Frontier::lane_of`] gives the index of the lane for a job.
    lanes: [Lane; SHARES.len()],
}

#[derive(Default)]
struct Lane {
    spent: Duration,
    urgent: VecDeque<Entry>,
    /// Shortest first, then in the order in which they came.
    novel: BTreeMap<(u32, u64), Entry>,
    arrivals: u64,
    next: Vec<Entry>,
    promising: VecDeque<Entry>,
    /// By the step that they were solved for. These take turns, so that one loop with very many
    /// paths gets no more time than any other branch.
    later: FxHashMap<Side, VecDeque<Entry>>,
    turns: VecDeque<Side>,
    count: usize,
    weight: usize,
}

/// A job, and the weight that it had when it came.
type Entry = (Job, usize);

impl Frontier {
    pub fn is_empty(&self) -> bool {
        self.lanes.iter().all(|lane| lane.count == 0)
    }

    pub fn has_samples(&self) -> bool {
        self.lanes[SAMPLES].count > 0
    }

    pub fn has_mutants(&self) -> bool {
        self.lanes[MUTANTS].count > 0
    }

    /// Whether no job waits that the search needs in order to be complete.
    pub fn has_only_samples(&self) -> bool {
        self.lanes[..SAMPLES].iter().all(|lane| lane.count == 0)
    }

    fn lane_of(job: &Job) -> usize {
        match job.visit {
            Visit::Hard { .. } => HARD,
            Visit::Mutant => MUTANTS,
            Visit::Values { .. } => VARIANTS,
            _ if job.is_sample() => SAMPLES,
            _ if job.is_variant => VARIANTS,
            _ => SHARES.partition_point(|&(most, _)| most < job.steps),
        }
    }

    /// Adds a job, and returns false if there was no room for it.
    pub fn push(&mut self, job: Job, priority: Priority) -> bool {
        self.lanes[Self::lane_of(&job)].push(job, priority)
    }

    /// One worker's part of the lane whose turn it is, and that lane.
    pub fn take(&mut self, most: usize, workers: usize) -> (Vec<Job>, usize) {
        let waiting = (0..SHARES.len()).filter(|&index| self.lanes[index].count > 0);
        let behind = waiting.min_by_key(|&index| self.lanes[index].spent / SHARES[index].1);
        let index = behind.unwrap_or(0);
        let lane = &mut self.lanes[index];
        let most = if index == HARD { 1 } else { most };
        let count = lane.count.div_ceil(workers).min(most);
        let mut jobs = Vec::with_capacity(count);
        let mut steps = 0;
        while jobs.len() < count
            && steps < BATCH_STEPS
            && let Some(job) = lane.pop()
        {
            steps += job.steps;
            jobs.push(job);
        }
        (jobs, index)
    }

    /// How many jobs were waiting for each goal.
    pub fn into_counts(self) -> FxHashMap<Side, usize> {
        let mut counts = FxHashMap::default();
        for mut lane in self.lanes {
            while let Some(job) = lane.pop() {
                *counts.entry(job.goal()).or_default() += 1;
            }
        }
        counts
    }

    pub fn charge(&mut self, lane: usize, time: Duration) {
        self.lanes[lane].spent += time;
    }
}

impl Lane {
    fn push(&mut self, job: Job, priority: Priority) -> bool {
        let weight = job.weight();
        let room = match priority {
            Priority::Later => FULL,
            _ => 2 * FULL,
        };
        if self.weight + weight > room {
            return false;
        }
        let class = job.goal();
        self.count += 1;
        self.weight += weight;
        match priority {
            Priority::Urgent => self.urgent.push_back((job, weight)),
            Priority::Novel => {
                self.arrivals += 1;
                self.novel.insert((job.steps, self.arrivals), (job, weight));
            }
            Priority::Next => self.next.push((job, weight)),
            Priority::Promising => self.promising.push_back((job, weight)),
            Priority::Later => {
                let queue = self.later.entry(class).or_default();
                if queue.is_empty() {
                    self.turns.push_back(class);
                }
                queue.push_back((job, weight));
            }
        }
        true
    }

    fn pop(&mut self) -> Option<Job> {
        let (job, weight) = self
            .urgent
            .pop_front()
            .or_else(|| self.next.pop())
            .or_else(|| self.novel.pop_first().map(|(_, entry)| entry))
            .or_else(|| self.promising.pop_front())
            .or_else(|| self.pop_later())?;
        self.count -= 1;
        self.weight -= weight;
        Some(job)
    }

    fn pop_later(&mut self) -> Option<Entry> {
        let class = self.turns.pop_front()?;
        let queue = self.later.get_mut(&class)?;
        // Old jobs give breadth and new ones depth.
        let entry = if self.weight > CROWDED || self.count.is_multiple_of(4) {
            queue.pop_back()
        } else {
            queue.pop_front()
        };
        if !queue.is_empty() {
            self.turns.push_back(class);
        }
        entry
    }
}
