//! The line that shows how a search is going: redrawn on a terminal, and now and then in a log.

use std::time::{Duration, Instant};

use ucsan_explorer::Progress;
use ucsan_model::words::count;

/// A log gets its first line after this long, and each further one after twice the last pause.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The rate of runs is that of about this much time.
const WINDOW: Duration = Duration::from_secs(2);

pub(super) struct Meter {
    next_line: Instant,
    pause: Duration,
    /// The time and the runs at the starts of the last two windows, the older first.
    marks: [(Duration, u64); 2],
}

impl Meter {
    pub fn new() -> Self {
        Self {
            next_line: Instant::now() + FIRST_PAUSE,
            pause: FIRST_PAUSE,
            marks: Default::default(),
        }
    }

    /// Whether a log should get a line now.
    pub fn is_due(&mut self) -> bool {
        let now = Instant::now();
        if now < self.next_line {
            return false;
        }
        self.next_line = now + self.pause;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        true
    }

    pub fn line(&mut self, progress: &Progress) -> String {
        let Progress {
            runs,
            covered,
            branches,
            bugs,
            elapsed,
            left,
            ..
        } = *progress;
        if elapsed >= self.marks[1].0 + WINDOW {
            self.marks = [self.marks[1], (elapsed, runs)];
        }
        let (since, runs_then) = self.marks[0];
        let seconds = elapsed.saturating_sub(since).as_secs_f64().max(0.001);
        let rate = runs.saturating_sub(runs_then) as f64 / seconds;
        let left = time_left(left);
        let faults = count(bugs, "fault");
        format!("{runs} runs, {rate:.0} runs/s, {covered}/{branches} branches, {faults}, {left}")
    }
}

pub(super) fn time_left(left: Duration) -> String {
    let rounded = Duration::from_secs(left.as_secs_f64().round() as u64);
    format!("{:#} left", indicatif::HumanDuration(rounded))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_is_a_recent_one() {
        let mut meter = Meter::new();
        let mut line = String::new();
        for second in 1..=20 {
            line = meter.line(&Progress {
                runs: 1000 * second.min(10) + 10 * second,
                paths: 0,
                covered: 3,
                branches: 8,
                bugs: 0,
                elapsed: Duration::from_secs(second),
                left: Duration::from_secs(60 - second),
            });
        }
        assert_eq!(
            line,
            "10200 runs, 10 runs/s, 3/8 branches, 0 faults, 40s left"
        );
    }
}
