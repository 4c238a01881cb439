//! Intervals on the circle of machine integers.

use super::number::{sign_bit, to_signed};

/// The values `start`, `start + 1`, ... `start + span`, modulo `max + 1`.
///
/// An interval may pass through zero, so one type serves signed and unsigned numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub start: u64,
    pub span: u64,
    /// All ones, in the width of the values.
    pub max: u64,
}

impl Interval {
    pub fn full(max: u64) -> Self {
        Self::new(0, max, max)
    }

    pub fn point(value: u64, max: u64) -> Self {
        Self::new(value, value, max)
    }

    /// From `first` upwards to `last`.
    #[inline]
    pub fn new(first: u64, last: u64, max: u64) -> Self {
        Self {
            start: first & max,
            span: last.wrapping_sub(first) & max,
            max,
        }
    }

    /// What the integers from `low` to `high` become when they wrap.
    pub fn wrapping(low: i128, high: i128, max: u64) -> Self {
        match high.checked_sub(low) {
            Some(span) if span < max.into() => Self::new(low as u64, high as u64, max),
            _ => Self::full(max),
        }
    }

    pub fn last(self) -> u64 {
        self.start.wrapping_add(self.span) & self.max
    }

    pub fn is_full(self) -> bool {
        self.span == self.max
    }

    #[inline]
    pub fn contains(self, value: u64) -> bool {
        value.wrapping_sub(self.start) & self.max <= self.span
    }

    /// Whether both the greatest value and zero are passed on the way from start to end.
    pub fn wraps(self) -> bool {
        self.span > self.max - self.start
    }

    /// The least and greatest member, read as unsigned.
    #[inline]
    pub fn unsigned(self) -> (u64, u64) {
        if self.wraps() {
            return (0, self.max);
        }
        (self.start, self.start + self.span)
    }

    /// The least and greatest member, read as signed.
    pub fn signed(self) -> (i64, i64) {
        let sign = sign_bit(self.max);
        let (low, high) = self.shifted(sign).unsigned();
        let unbiased = |value| to_signed(value ^ sign, self.max);
        (unbiased(low), unbiased(high))
    }

    /// [`signed`](Self::signed) or [`unsigned`](Self::unsigned).
    pub fn bounds(self, signed: bool) -> (i128, i128) {
        if signed {
            let (low, high) = self.signed();
            (low.into(), high.into())
        } else {
            let (low, high) = self.unsigned();
            (low.into(), high.into())
        }
    }

    pub fn shifted(self, by: u64) -> Self {
        let start = self.start.wrapping_add(by) & self.max;
        Self { start, ..self }
    }

    pub fn negated(self) -> Self {
        let start = self.last().wrapping_neg() & self.max;
        Self { start, ..self }
    }

    /// Every sum of a member of each.
    pub fn plus(self, other: Self) -> Self {
        match self.span.checked_add(other.span) {
            Some(span) if span < self.max => Self { span, ..self }.shifted(other.start),
            _ => Self::full(self.max),
        }
    }

    /// The other values, if there are any.
    pub fn complement(self) -> Option<Self> {
        let first = self.last().wrapping_add(1);
        let last = self.start.wrapping_sub(1);
        (!self.is_full()).then(|| Self::new(first, last, self.max))
    }

    /// The common values, which on a circle can be two separate intervals.
    #[inline]
    pub fn overlaps(self, other: Self) -> [Option<Self>; 2] {
        if self.is_full() || other.is_full() {
            return [Some(if self.is_full() { other } else { self }), None];
        }
        let from = |first: Self, second: Self| {
            let offset = second.start.wrapping_sub(first.start) & first.max;
            let span = second.span.min(first.span.checked_sub(offset)?);
            Some(Self { span, ..second })
        };
        if self.start == other.start {
            return [from(self, other), None];
        }
        [from(self, other), from(other, self)]
    }

    /// An interval that holds all common values, if there are any.
    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        match self.overlaps(other) {
            [Some(_), Some(_)] => Some(self.smaller(other)),
            [first, second] => first.or(second),
        }
    }

    /// An interval that holds both.
    pub fn join(self, other: Self) -> Self {
        let from = |first: Self, second: Self| {
            let offset = second.start.wrapping_sub(first.start) & first.max;
            match offset.checked_add(second.span) {
                Some(end) if end < first.max => Self {
                    span: end.max(first.span),
                    ..first
                },
                _ => Self::full(first.max),
            }
        };
        from(self, other).smaller(from(other, self))
    }

    pub fn smaller(self, other: Self) -> Self {
        if other.span < self.span { other } else { self }
    }

    /// The member that is the [least surprising change](Self::distance) from `value`.
    #[inline]
    pub fn nearest(self, value: u64) -> u64 {
        if self.contains(value) {
            return value;
        }
        let cost = |to| Self::distance(value, to, self.max);
        std::cmp::min_by_key(self.start, self.last(), |&to| cost(to))
    }

    /// How far apart two values are. Turning negative is dearer than any other step, because the
    /// number may well be unsigned, and then it would be huge.
    #[inline]
    pub fn distance(from: u64, to: u64, max: u64) -> u64 {
        let steps = (to.wrapping_sub(from) & max).min(from.wrapping_sub(to) & max);
        steps.saturating_add(to & !from & sign_bit(max))
    }
}
