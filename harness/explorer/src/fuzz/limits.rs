//! How long a mutant may be, and how long it may run.
//!
//! Inputs start at 32 bytes at most, and may grow by a byte for each 100 runs that find nothing. Past 512
//! bytes, only one mutant in 16 gets all of that room; for the others it grows as the square root. An input
//! that recurses deeper than the others is doubled until the stack runs out.
//!
//! | A run that | What happens |
//! |---|---|
//! | takes more than 20 ms, and twice as long as the input that it is a mutant of | it is cut off; after 0.2 ms, or ten usual runs, once such runs have had a tenth of the time |
//! | is cut off again after a fortieth of the budget (0.1 to 1 s) | its input is set aside as a hang. These second tries get a tenth of the time |
//! | asks for more than 64 MiB at once, or grows its process by 640 MiB | its input is set aside |
//! | leaks | the process is replaced once it has grown by 128 MiB |
//! | uses up 8 MiB of stack | the exploring build runs its input, as it does after any fault |
//! | exits, starts a thread, or calls a function that nothing defines | the run ends, and its coverage counts |
//!
//! After a run that did not return, the process only finishes its batch. Whatever is new in the rest of that
//! batch is run again by a fork of the initialised program.

use std::time::Duration;

/// Short inputs run quickly, and a mutation is likelier to hit the byte that matters. So the limit
/// grows only while nothing new is found, by libFuzzer's rule.
///
/// libFuzzer stops at 4 KiB, and so overflows no larger buffer. With no ceiling, a search that has
/// levelled off spends its time on tens of kilobytes. So most mutants get a limit that grows only as
/// the square root, and a few get the whole.
pub(super) struct LengthLimit {
    bytes: usize,
    quiet_runs: usize,
    runs: usize,
}

impl LengthLimit {
    const FIRST: usize = 32;
    const RUNS_FOR_A_BYTE: usize = 100;
    const SLOWER_AFTER: usize = 512;
    /// One spell of so many runs in [`Self::SPELLS`] has the whole limit.
    const SPELL: usize = 1024;
    const SPELLS: usize = 16;

    pub fn new() -> Self {
        Self {
            bytes: Self::FIRST,
            quiet_runs: 0,
            runs: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        if (self.runs / Self::SPELL).is_multiple_of(Self::SPELLS) {
            return self.bytes;
        }
        self.bytes.min((self.bytes * Self::SLOWER_AFTER).isqrt())
    }

    /// An earlier command has got this far.
    pub fn allow(&mut self, bytes: usize) {
        const LONGEST_TO_RESUME_AT: usize = 4096;
        self.bytes = self.bytes.max(bytes.min(LONGEST_TO_RESUME_AT));
    }

    pub fn count_run(&mut self, is_news: bool) {
        self.runs += 1;
        self.quiet_runs = if is_news { 0 } else { self.quiet_runs + 1 };
        let step = self.bytes.ilog2() as usize;
        if self.quiet_runs > step * Self::RUNS_FOR_A_BYTE {
            self.bytes += step;
            self.quiet_runs = 0;
        }
    }
}

/// Mutants are cut off soon, so that hangs cannot eat the time. As far as a tenth of the time allows,
/// one that was cut off is run again under the full limit, and only then counts as a hang.
pub(super) struct TimeLimit {
    pub full: Duration,
    /// The time of all runs, and of those that were cut off at each limit.
    spent: Duration,
    lost_soon: Duration,
    lost_in_full: Duration,
}

impl TimeLimit {
    const AT_FIRST: Duration = Duration::from_millis(20);
    const WHILE_MANY_HANG: Duration = Duration::from_micros(200);
    const USUAL_RUNS_WHILE_MANY_HANG: u32 = 10;

    pub fn new(budget: Duration) -> Self {
        Self {
            full: (budget / 40).clamp(Duration::from_millis(100), Duration::from_secs(1)),
            spent: Duration::ZERO,
            lost_soon: Duration::ZERO,
            lost_in_full: Duration::ZERO,
        }
    }

    /// `usual` is the time of a usual run, and `parent` that of the slowest input that they come from.
    pub fn for_mutants(&self, usual: Duration, parent: Duration) -> Duration {
        let limit = if self.lost_soon > self.spent / 10 {
            Self::WHILE_MANY_HANG.max(usual * Self::USUAL_RUNS_WHILE_MANY_HANG)
        } else {
            Self::AT_FIRST.max(parent * 2)
        };
        limit.min(self.full / 2)
    }

    pub fn can_run_in_full(&self) -> bool {
        self.lost_in_full <= self.spent / 10
    }

    pub fn count_run(&mut self, time: Duration) {
        self.spent += time;
    }

    /// The shortest limit also cuts off runs that would have finished, so those cannot keep it in force.
    pub fn count_cut_off(&mut self, limit: Duration) {
        if limit == self.full {
            self.lost_in_full += limit;
        } else if limit >= Self::AT_FIRST {
            self.lost_soon += limit;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_grows_only_without_news() {
        let mut limit = LengthLimit::new();
        let first = limit.bytes();
        (0..10_000).for_each(|run| limit.count_run(run % 10 == 0));
        assert_eq!(limit.bytes(), first);
        (0..10_000).for_each(|_| limit.count_run(false));
        assert!((first + 50..first + 1000).contains(&limit.bytes()));
    }

    #[test]
    fn only_a_few_mutants_may_be_very_long() {
        let mut limit = LengthLimit::new();
        (0..1_000_000).for_each(|_| limit.count_run(false));
        let mut long = 0;
        for _ in 0..100_000 {
            limit.count_run(true);
            if limit.bytes() > 8192 {
                long += 1;
            } else {
                assert!((2000..2500).contains(&limit.bytes()));
            }
        }
        assert!((5000..8000).contains(&long), "{long}");
    }

    #[test]
    fn hangs_shorten_the_limit_until_other_runs_have_caught_up() {
        let mut limit = TimeLimit::new(Duration::from_secs(20));
        assert_eq!(
            limit.for_mutants(Duration::ZERO, Duration::ZERO),
            TimeLimit::AT_FIRST
        );
        limit.count_cut_off(TimeLimit::AT_FIRST);
        limit.count_cut_off(limit.full);
        assert_eq!(
            limit.for_mutants(Duration::ZERO, Duration::ZERO),
            TimeLimit::WHILE_MANY_HANG
        );
        assert!(!limit.can_run_in_full());
        limit.count_run(limit.full * 10);
        assert_eq!(
            limit.for_mutants(Duration::ZERO, Duration::ZERO),
            TimeLimit::AT_FIRST
        );
        assert!(limit.can_run_in_full());
    }

    #[test]
    fn only_the_mutants_of_a_slow_input_may_be_slow() {
        let limit = TimeLimit::new(Duration::from_secs(20));
        let of = |parent| limit.for_mutants(Duration::ZERO, Duration::from_millis(parent));
        assert_eq!(
            [of(1), of(60)],
            [TimeLimit::AT_FIRST, Duration::from_millis(120)]
        );
    }
}
