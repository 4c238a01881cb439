//! How long each entry of a scan may search. The time that some leave goes to those that can use it.

use std::time::{Duration, Instant};

use ucsan_explorer::Task;

use crate::config::SearchOptions;

pub(super) const DEFAULT_BUDGET: Duration = Duration::from_secs(2);
/// An entry that still covers new branches may go on for this many more budgets.
const OVERTIME: u32 = 4;
/// With less than this, a search would be over before its program had started.
const LEAST_BUDGET: Duration = Duration::from_millis(50);

/// The time for one entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grant {
    pub budget: Duration,
    pub overtime: Duration,
    /// How long the scan had searched by then.
    pub after: Duration,
}

impl Grant {
    pub fn apply(&self, task: Task) -> Task {
        Task {
            budget: self.budget,
            overtime: self.overtime,
            ..task
        }
    }
}

pub(super) struct Allowance {
    /// The limits that the user set, on one entry and on all.
    budget: Option<Duration>,
    time: Option<Duration>,
    jobs: u32,
    started: Instant,
    /// The budgets of the entries that are done, and the time that they took.
    granted: Duration,
    spent: Duration,
    /// How long an entry tends to take beyond its budget, to start and to examine what it found.
    overhead: Duration,
}

impl Allowance {
    pub fn new(options: &SearchOptions, jobs: usize) -> Self {
        Self {
            budget: options.budget,
            time: options.time,
            jobs: jobs as u32,
            started: Instant::now(),
            granted: Duration::ZERO,
            spent: Duration::ZERO,
            overhead: Duration::ZERO,
        }
    }

    /// What remains of the limit on the whole scan.
    pub fn left(&self) -> Option<Duration> {
        Some(self.time?.saturating_sub(self.started.elapsed()))
    }

    /// How long the scan has searched.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Does work that is no part of the search.
    pub fn leave_out(&mut self, work: impl FnOnce()) {
        let before = Instant::now();
        work();
        self.started += before.elapsed();
    }

    /// The time for an entry with some `shares` of those that are `waiting`. It is none once the
    /// time is up.
    pub fn grant(&self, shares: usize, waiting: usize) -> Option<Grant> {
        self.grant_at(self.started.elapsed(), waiting.div_ceil(shares))
    }

    /// All that waits is worth as much as `waiting` entries like this one.
    fn grant_at(&self, after: Duration, waiting: usize) -> Option<Grant> {
        let Some(time) = self.time else {
            let budget = self.budget.unwrap_or(DEFAULT_BUDGET);
            let share = self.granted.saturating_sub(self.spent) / self.jobs;
            return Some(Grant {
                budget,
                overtime: share.min(budget.saturating_mul(OVERTIME)),
                after,
            });
        };
        let left = time.checked_sub(after)?;
        let rounds = (waiting as u32).div_ceil(self.jobs).max(1);
        let share = (left / rounds)
            .saturating_sub(self.overhead)
            .max(LEAST_BUDGET);
        Some(Grant {
            budget: self.budget.map_or(share, |budget| budget.min(share)),
            overtime: Duration::ZERO,
            after,
        })
    }

    /// Takes in that an entry is done.
    pub fn settle(&mut self, grant: Grant, elapsed: Duration) {
        self.granted = self.granted.saturating_add(grant.budget);
        self.spent += elapsed;
        self.overhead = (self.overhead * 7 + elapsed.saturating_sub(grant.budget)) / 8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn the_time_that_is_left_is_shared_by_the_entries_that_wait() {
        let mut options = SearchOptions {
            time: Some(seconds(60)),
            ..SearchOptions::default()
        };
        let budget = |options: &SearchOptions, after, waiting| {
            let grant = Allowance::new(options, 2).grant_at(seconds(after), waiting);
            grant.map(|grant| grant.budget)
        };
        assert_eq!(budget(&options, 0, 20), Some(seconds(6)));
        assert_eq!(budget(&options, 10, 1), Some(seconds(50)));
        assert_eq!(budget(&options, 61, 1), None);
        options.budget = Some(seconds(3));
        assert_eq!(budget(&options, 10, 1), Some(seconds(3)));
    }

    #[test]
    fn the_last_entries_do_not_pay_for_the_overhead_of_the_first() {
        let options = SearchOptions {
            time: Some(seconds(60)),
            ..SearchOptions::default()
        };
        let mut allowance = Allowance::new(&options, 1);
        let mut now = Duration::ZERO;
        for waiting in (2..=60).rev() {
            let grant = allowance.grant_at(now, waiting).unwrap();
            let elapsed = grant.budget + seconds(1) / 2;
            allowance.settle(grant, elapsed);
            now += elapsed;
        }
        assert!(now < seconds(60) - seconds(1) / 2, "{now:?}");
    }

    #[test]
    fn what_quick_entries_leave_becomes_overtime() {
        let mut allowance = Allowance::new(&SearchOptions::default(), 2);
        let first = allowance.grant(1, 9).unwrap();
        assert_eq!(first.overtime, Duration::ZERO);
        allowance.settle(first, Duration::ZERO);
        assert_eq!(allowance.grant(1, 8).unwrap().overtime, seconds(1));
    }
}
