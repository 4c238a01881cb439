//! Shares the time of a search between its two engines, by what each has lately found.
//!
//! The fast tier needs a second build. The solver finishes most small functions at once, so it has the first
//! second to itself, or a quarter of a shorter budget; a harness does without that. Then each worker takes
//! turns of 50 ms. An engine's share follows the edges that it has lately added to those that the fast tier
//! knows, for each second that it had. A mutant of a solved input shares its edges with the solver, half at
//! first and half as much with each generation. The solver gets 5% to 70% of the time for a harness or under
//! `--time`, and otherwise at least 25%, since there it can end the search.
//!
//! The search ends early once the solver has been down every path. If it lost some on the way, the fast tier
//! goes on until it has found nothing in the latter half of the search; for a harness, or under `--time`,
//! until the time is up. `--engine fuzz` never gives the verdict `complete`.

use std::time::Duration;

use crate::fuzz::NewEdges;

/// Neither engine ever gets less of the time, since what is hard for it changes as the other goes on.
const LEAST_CONCOLIC: f64 = 0.05;
const LEAST_FUZZ: f64 = 0.3;
/// A search that ends when the solver runs out of paths gains from its time even if it finds no edge.
const LEAST_CONCOLIC_FOR_A_VERDICT: f64 = 0.25;
/// What an engine found counts half after this part of the search's age, or [`SHORTEST_MEMORY`].
const MEMORY: f64 = 0.15;
const SHORTEST_MEMORY: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    Concolic,
    Fuzz,
}

/// Both figures fade with time.
#[derive(Clone, Copy, Default)]
struct Account {
    seconds: f64,
    edges: f64,
}

impl Account {
    /// Edges a second. Each engine is credited with some `hope`, which decides when neither finds any.
    fn gain(&self, hope: f64) -> f64 {
        (self.edges + hope) / self.seconds.max(0.01)
    }
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It ends once nothing is left to try.
    Verdict,
    /// It covers as much as it can in the time that it has.
    Coverage,
}

pub(crate) struct Schedule {
    least_concolic: f64,
    concolic: Account,
    fuzz: Account,
    /// The time of the last turn, and what had been found by then.
    last_turn: Duration,
    last_found: NewEdges,
}

impl Schedule {
    pub fn new(purpose: Purpose) -> Self {
        Self {
            least_concolic: match purpose {
                Purpose::Verdict => LEAST_CONCOLIC_FOR_A_VERDICT,
                Purpose::Coverage => LEAST_CONCOLIC,
            },
            concolic: Account::default(),
            fuzz: Account::default(),
            last_turn: Duration::ZERO,
            last_found: NewEdges::default(),
        }
    }

    /// Whose turn it is at this age of the search, given all that has been `found`.
    ///
    /// Yield is in the fast tier's edges. The sides of the exploring build would favour the solver,
    /// which reports its own at once while those of mutants wait for inspection.
    pub fn next(&mut self, now: Duration, found: NewEdges) -> Turn {
        let half_life = (now.as_secs_f64() * MEMORY).max(SHORTEST_MEMORY);
        let fade = 0.5f64.powf(now.saturating_sub(self.last_turn).as_secs_f64() / half_life);
        for account in [&mut self.concolic, &mut self.fuzz] {
            account.seconds *= fade;
            account.edges *= fade;
        }
        self.concolic.edges += found.concolic - self.last_found.concolic;
        self.fuzz.edges += found.fuzz - self.last_found.fuzz;
        self.last_turn = now;
        self.last_found = found;

        let concolic = self.concolic.gain(0.01);
        let share = concolic / (concolic + self.fuzz.gain(0.9));
        let share = share.clamp(self.least_concolic, 1.0 - LEAST_FUZZ);
        if self.concolic.seconds < share * (self.concolic.seconds + self.fuzz.seconds) {
            Turn::Concolic
        } else {
            Turn::Fuzz
        }
    }

    pub fn charge(&mut self, turn: Turn, time: Duration) {
        let account = match turn {
            Turn::Concolic => &mut self.concolic,
            Turn::Fuzz => &mut self.fuzz,
        };
        account.seconds += time.as_secs_f64();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The concolic share of the last ten of twenty seconds, if each turn of an engine finds so many edges.
    fn concolic_share(purpose: Purpose, edges: impl Fn(Turn, f64) -> u32) -> f64 {
        let slice = Duration::from_millis(50);
        let mut schedule = Schedule::new(purpose);
        let mut found = NewEdges::default();
        let mut turns = 0;
        for index in 1..=400 {
            let now = slice * index;
            let turn = schedule.next(now, found);
            schedule.charge(turn, slice);
            let edges = f64::from(edges(turn, now.as_secs_f64()));
            match turn {
                Turn::Concolic => found.concolic += edges,
                Turn::Fuzz => found.fuzz += edges,
            }
            turns += u32::from(turn == Turn::Concolic && index > 200);
        }
        f64::from(turns) / 200.0
    }

    #[test]
    fn time_goes_to_the_engine_that_finds_more_and_neither_starves() {
        let only = |finder| concolic_share(Purpose::Coverage, |turn, _| u32::from(turn == finder));
        assert!((0.65..0.75).contains(&only(Turn::Concolic)));
        assert!((0.04..0.08).contains(&only(Turn::Fuzz)));
        assert!((0.06..0.12).contains(&concolic_share(Purpose::Coverage, |_, _| 0)));
    }

    #[test]
    fn the_same_yield_gets_the_same_time() {
        assert!((0.4..0.55).contains(&concolic_share(Purpose::Coverage, |_, _| 1)));
    }

    #[test]
    fn a_solver_that_may_end_the_search_keeps_a_quarter() {
        for edges in [0, 1] {
            let share = concolic_share(Purpose::Verdict, |turn, _| {
                edges * u32::from(turn == Turn::Fuzz)
            });
            assert!((0.22..0.3).contains(&share), "{share}");
        }
    }

    #[test]
    fn old_finds_are_forgotten() {
        let share = concolic_share(Purpose::Coverage, |turn, seconds| match turn {
            Turn::Fuzz => 20 * u32::from(seconds < 2.0),
            Turn::Concolic => u32::from(seconds >= 2.0),
        });
        assert!(share > 0.6, "{share}");
    }
}
