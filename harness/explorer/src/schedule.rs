//! Shares the time of a search between its two engines, by what each has lately found.

use std::time::Duration;

use ucsan_model::CoveragePoint;

/// Neither engine ever gets less of the time, since what is hard for it changes as the other goes on.
const LEAST_CONCOLIC: f64 = 0.1;
const LEAST_FUZZ: f64 = 0.3;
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
    sides: f64,
}

impl Account {
    /// Sides a second. Each engine is credited with some `hope`, which decides when neither finds any.
    fn gain(&self, hope: f64) -> f64 {
        (self.sides + hope) / self.seconds.max(0.01)
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    concolic: Account,
    fuzz: Account,
    /// The coverage at the last turn, and the time of that turn.
    last: CoveragePoint,
}

impl Schedule {
    /// Whose turn it is, given the coverage at this time.
    pub fn next(&mut self, now: CoveragePoint) -> Turn {
        let half_life = (now.seconds * MEMORY).max(SHORTEST_MEMORY);
        let fade = 0.5f64.powf((now.seconds - self.last.seconds).max(0.0) / half_life);
        for account in [&mut self.concolic, &mut self.fuzz] {
            account.seconds *= fade;
            account.sides *= fade;
        }
        self.concolic.sides += now.concolic.saturating_sub(self.last.concolic) as f64;
        self.fuzz.sides += now.fuzz.saturating_sub(self.last.fuzz) as f64;
        self.last = now;

        let concolic = self.concolic.gain(0.1);
        let share = concolic / (concolic + self.fuzz.gain(0.9));
        let share = share.clamp(LEAST_CONCOLIC, 1.0 - LEAST_FUZZ);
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

    /// The concolic share of the last ten of twenty seconds, if each turn of an engine finds so many sides.
    fn concolic_share(found: impl Fn(Turn, f64) -> u64) -> f64 {
        let mut schedule = Schedule::default();
        let mut point = CoveragePoint::default();
        let mut turns = 0;
        for slice in 0..400 {
            point.seconds += 0.05;
            let turn = schedule.next(point);
            schedule.charge(turn, Duration::from_millis(50));
            match turn {
                Turn::Concolic => point.concolic += found(turn, point.seconds),
                Turn::Fuzz => point.fuzz += found(turn, point.seconds),
            }
            turns += u32::from(turn == Turn::Concolic && slice >= 200);
        }
        f64::from(turns) / 200.0
    }

    #[test]
    fn time_goes_to_the_engine_that_finds_more_and_neither_starves() {
        let only = |finder| concolic_share(|turn, _| u64::from(turn == finder));
        assert!((0.65..0.75).contains(&only(Turn::Concolic)));
        assert!((0.08..0.15).contains(&only(Turn::Fuzz)));
        assert!((0.15..0.35).contains(&concolic_share(|_, _| 0)));
    }

    #[test]
    fn old_finds_are_forgotten() {
        let share = concolic_share(|turn, seconds| match turn {
            Turn::Fuzz => 20 * u64::from(seconds < 2.0),
            Turn::Concolic => u64::from(seconds >= 2.0),
        });
        assert!(share > 0.6, "{share}");
    }
}
