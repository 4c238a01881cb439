//! Exact sets of values.

use smallvec::SmallVec;

use super::interval::Interval;

/// Inclusive runs of unsigned values, in order, with a gap between each two.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Set {
    runs: SmallVec<[(u64, u64); 2]>,
    /// All ones, in the width of the values.
    pub max: u64,
}

impl Clone for Set {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            runs: SmallVec::from_slice(&self.runs),
            max: self.max,
        }
    }
}

impl From<Interval> for Set {
    fn from(interval: Interval) -> Self {
        let mut set = Self::empty(interval.max);
        if interval.wraps() {
            set.push(0, interval.last());
            set.push(interval.start, interval.max);
        } else {
            set.push(interval.start, interval.last());
        }
        set
    }
}

impl Set {
    pub fn empty(max: u64) -> Self {
        let runs = SmallVec::new();
        Self { runs, max }
    }

    /// The one-bit value `truth`.
    pub fn truth(truth: bool) -> Self {
        Interval::point(truth.into(), 1).into()
    }

    /// The union of runs, which may overlap and come in any order.
    pub fn collect(runs: impl IntoIterator<Item = (u64, u64)>, max: u64) -> Self {
        let mut runs: SmallVec<[_; 4]> = runs.into_iter().collect();
        runs.sort_unstable();
        let mut set = Self::empty(max);
        runs.iter().for_each(|&(low, high)| set.push(low, high));
        set
    }

    /// Adds a run that starts no earlier than any other.
    #[inline]
    pub fn push(&mut self, low: u64, high: u64) {
        match self.runs.last_mut() {
            Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
            _ => self.runs.push((low, high)),
        }
    }

    pub fn runs(&self) -> &[(u64, u64)] {
        &self.runs
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.runs[..] == [(0, self.max)]
    }

    /// The only member.
    pub fn single(&self) -> Option<u64> {
        match self.runs[..] {
            [(low, high)] if low == high => Some(low),
            _ => None,
        }
    }

    /// The index of the first run that does not end before `value`.
    #[inline]
    fn position(&self, value: u64) -> usize {
        self.runs.partition_point(|run| run.1 < value)
    }

    #[inline]
    pub fn contains(&self, value: u64) -> bool {
        let run = self.runs.get(self.position(value));
        run.is_some_and(|run| run.0 <= value)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.runs.iter().all(|&(low, high)| {
            let run = other.runs.get(other.position(low));
            run.is_some_and(|run| run.0 <= low && high <= run.1)
        })
    }

    /// Calls `visit` with each run of values that are not members.
    #[inline]
    fn each_gap(&self, mut visit: impl FnMut(u64, u64)) {
        let mut next = 0;
        for &(low, high) in &self.runs {
            if next < low {
                visit(next, low - 1);
            }
            if high == self.max {
                return;
            }
            next = high + 1;
        }
        visit(next, self.max);
    }

    pub fn complement(&self) -> Self {
        let mut set = Self::empty(self.max);
        self.each_gap(|low, high| set.runs.push((low, high)));
        set
    }

    /// Keeps the members of `other`. This is quick if `other` has few runs, however many are here.
    pub fn intersect(&mut self, other: &Self) {
        other.each_gap(|low, high| self.remove(low, high));
    }

    /// The values that are in both sets or in neither.
    pub fn agreement(&self, other: &Self) -> Self {
        let mut both = self.clone();
        let mut neither = self.complement();
        both.intersect(other);
        neither.intersect(&other.complement());
        Self::collect(both.runs.into_iter().chain(neither.runs), self.max)
    }

    fn remove(&mut self, low: u64, high: u64) {
        let mut at = self.position(low);
        let Some(&(first, last)) = self.runs.get(at) else {
            return;
        };
        if first < low {
            self.runs[at].1 = low - 1;
            at += 1;
            if high < last {
                return self.runs.insert(at, (high + 1, last));
            }
        }
        let covered = self.runs[at..].partition_point(|run| run.1 <= high);
        if covered > 0 {
            self.runs.drain(at..at + covered);
        }
        if let Some(run) = self.runs.get_mut(at).filter(|run| run.0 <= high) {
            run.0 = high + 1;
        }
    }

    /// The union of what `map` makes of each run, as values up to `max`.
    pub fn map(&self, max: u64, map: impl Fn(Interval) -> Option<Interval>) -> Self {
        let runs = self.runs.iter();
        let images = runs.filter_map(|&(low, high)| map(Interval::new(low, high, self.max)));
        Self::collect(images.flat_map(|image| Self::from(image).runs), max)
    }

    /// The first member on the way up from `value`, round the circle.
    fn up_from(&self, value: u64) -> Option<u64> {
        match self.runs.get(self.position(value)) {
            Some(run) => Some(run.0.max(value)),
            None => Some(self.runs.first()?.0),
        }
    }

    /// The first member on the way down from `value`, round the circle.
    fn down_from(&self, value: u64) -> Option<u64> {
        match self.runs.partition_point(|run| run.0 <= value) {
            0 => Some(self.runs.last()?.1),
            after => Some(self.runs[after - 1].1.min(value)),
        }
    }

    /// Moves the ends of `interval` inwards to members, if it holds any.
    pub fn clip(&self, interval: Interval) -> Option<Interval> {
        let first = self.up_from(interval.start);
        let first = first.filter(|&first| interval.contains(first))?;
        let clipped = Interval::new(first, self.down_from(interval.last())?, self.max);
        // Leaving out a gap in the middle may say more.
        let around = |pair: &[(u64, u64)]| Interval::new(pair[1].0, pair[0].1, self.max);
        let hulls = self.runs.windows(2).take(8).map(around);
        Some(hulls.fold(clipped, |best, hull| best.meet(hull).unwrap_or(best)))
    }

    /// The consecutive members around `member`, through zero if they go that way.
    fn run_around(&self, member: u64) -> Interval {
        let at = self.position(member);
        let last = self.runs.len() - 1;
        let bottom = self.runs[0];
        let top = self.runs[last];
        if last > 0 && bottom.0 == 0 && top.1 == self.max && (at == 0 || at == last) {
            return Interval::new(top.0, bottom.1, self.max);
        }
        Interval::new(self.runs[at].0, self.runs[at].1, self.max)
    }

    /// The consecutive members inside `within` that are nearest to `value`.
    pub fn nearest_run(&self, value: u64, within: Interval) -> Option<Interval> {
        let (above, below) = if within.contains(value) {
            (value, value)
        } else {
            (within.start, within.last())
        };
        let found = [self.up_from(above), self.down_from(below)];
        let found = found.into_iter().flatten().filter(|&v| within.contains(v));
        let member = found.min_by_key(|&to| Interval::distance(value, to, self.max))?;
        let mut pieces = self.run_around(member).overlaps(within).into_iter();
        pieces.find_map(|piece| piece.filter(|piece| piece.contains(member)))
    }
}
