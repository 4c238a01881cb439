//! An interval together with known bits, and what each operator makes of them.

use ucsan_runtime::abi::Op;

use super::interval::Interval;
use super::number::{ones, sign_bit, to_signed};

/// At least the values that an expression can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub interval: Interval,
    /// The bits that are always set.
    pub must: u64,
    /// The bits that can be set.
    pub may: u64,
}

impl From<Interval> for Range {
    fn from(interval: Interval) -> Self {
        Self::new(interval, 0, interval.max)
    }
}

impl Range {
    pub fn full(width: u32) -> Self {
        Interval::full(ones(width)).into()
    }

    pub fn point(value: u64, max: u64) -> Self {
        Self {
            interval: Interval::point(value, max),
            must: value,
            may: value,
        }
    }

    /// Lets the interval and the bits sharpen each other. If they contradict each other the
    /// expression has no value, and any result is right.
    pub fn new(interval: Interval, must: u64, may: u64) -> Self {
        let max = interval.max;
        let must = must & may & max;
        let may = may & max;
        let interval = interval.meet(Interval::new(must, may, max));
        let interval = interval.unwrap_or(Interval::point(must, max));
        let (low, high) = interval.unsigned();
        let varying = ones(64 - (low ^ high).leading_zeros());
        Self {
            interval,
            must: must | (low & !varying),
            may: may & (low | varying),
        }
    }

    /// The smallest range that holds all `values`, if there are any.
    pub fn of(values: impl Iterator<Item = u64>, max: u64) -> Option<Self> {
        let sign = sign_bit(max);
        let mut must = max;
        let mut may = 0;
        let mut plain = (max, 0);
        let mut biased = (max, 0);
        for value in values {
            (must, may) = (must & value, may | value);
            plain = (value.min(plain.0), value.max(plain.1));
            biased = ((value ^ sign).min(biased.0), (value ^ sign).max(biased.1));
        }
        let signed = Interval::new(biased.0 ^ sign, biased.1 ^ sign, max);
        let interval = Interval::new(plain.0, plain.1, max).smaller(signed);
        (plain.0 <= plain.1).then(|| Self::new(interval, must, may))
    }

    pub fn max(self) -> u64 {
        self.interval.max
    }

    pub fn single(self) -> Option<u64> {
        (self.interval.span == 0).then_some(self.interval.start)
    }

    pub fn contains(self, value: u64) -> bool {
        self.interval.contains(value) && value & self.may | self.must == value
    }

    /// The value of a bit, if it is known.
    pub fn bit(self, index: usize) -> Option<bool> {
        let is_set = self.must >> index & 1 == 1;
        (is_set || self.may >> index & 1 == 0).then_some(is_set)
    }

    pub fn is_non_negative(self) -> bool {
        self.may & sign_bit(self.max()) == 0
    }

    pub fn join(self, other: Self) -> Self {
        let interval = self.interval.join(other.interval);
        Self::new(interval, self.must & other.must, self.may | other.may)
    }

    fn inverted(self) -> Self {
        let max = self.max();
        Self {
            interval: self.interval.negated().shifted(max),
            must: !self.may & max,
            may: !self.must & max,
        }
    }

    fn add(self, other: Self, carry: u64) -> Self {
        let least = self.must.wrapping_add(other.must).wrapping_add(carry);
        let most = self.may.wrapping_add(other.may).wrapping_add(carry);
        let carries = (least ^ self.must ^ other.must) ^ (most ^ self.may ^ other.may);
        let unknown = carries | (self.must ^ self.may) | (other.must ^ other.may);
        let interval = self.interval.plus(other.interval).shifted(carry);
        Self::new(interval, least & !unknown, least | unknown)
    }

    fn multiply(self, other: Self) -> Self {
        let max = self.max();
        let product = |signed| {
            let (a, b) = self.interval.bounds(signed);
            let (c, d) = other.interval.bounds(signed);
            let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
            match corners.iter().min().zip(corners.iter().max()) {
                Some((&low, &high)) if high < i128::MAX => Interval::wrapping(low, high, max),
                _ => Interval::full(max),
            }
        };
        let zeros = self.may.trailing_zeros() + other.may.trailing_zeros();
        Self::new(product(false).smaller(product(true)), 0, !ones(zeros))
    }

    fn shift_left(self, by: u64) -> Self {
        let max = self.max();
        if by >= max.count_ones().into() {
            return Self::point(0, max);
        }
        let interval = self.multiply(Self::point(1 << by, max)).interval;
        Self::new(interval, self.must << by, self.may << by)
    }

    /// The bits from `low` upwards, as a number that goes up to `max`.
    pub fn extract(self, low: u32, max: u64) -> Self {
        let (first, last) = match low {
            0 => {
                let start = i128::from(self.interval.start);
                (start, start + i128::from(self.interval.span))
            }
            _ => self.interval.bounds(false),
        };
        let interval = Interval::wrapping(first >> low, last >> low, max);
        Self::new(interval, self.must >> low, self.may >> low)
    }

    pub fn concat(self, low: Self) -> Self {
        let width = low.max().count_ones();
        let max = self.max() << width | low.max();
        let high = self.extend(false, max).shift_left(width.into());
        high.add(low.extend(false, max), 0)
    }

    pub fn extend(self, signed: bool, max: u64) -> Self {
        let (low, high) = self.interval.bounds(signed);
        let extended = |bits| to_signed(bits, self.max()) as u64;
        let bits = |bits| if signed { extended(bits) } else { bits };
        let interval = Interval::wrapping(low, high, max);
        Self::new(interval, bits(self.must), bits(self.may))
    }

    /// The result of a comparison of integers, if it is certain.
    fn compare(self, op: Op, other: Self) -> Option<bool> {
        let signed = matches!(op, Op::Slt | Op::Sle);
        let (a, b) = self.interval.bounds(signed);
        let (c, d) = other.interval.bounds(signed);
        let (always, never) = match op {
            Op::Eq => (
                a == b && (a, b) == (c, d),
                self.interval.meet(other.interval).is_none()
                    || (self.must & !other.may | other.must & !self.may) != 0,
            ),
            Op::Ne => return self.compare(Op::Eq, other).map(|equal| !equal),
            Op::Ult | Op::Slt => (b < c, a >= d),
            Op::Ule | Op::Sle => (b <= c, a > d),
            _ => return None,
        };
        (always || never).then_some(always)
    }

    /// Applies an operator for which [`Op::is_binary`] holds.
    pub fn binary(self, op: Op, other: Self) -> Self {
        if op.is_comparison() {
            let truth = self.compare(op, other);
            return truth.map_or(Self::full(1), |truth| Self::point(truth.into(), 1));
        }
        let max = self.max();
        let last_bit = u64::from(max.count_ones()) - 1;
        let (a, b) = self.interval.unsigned();
        let (c, d) = other.interval.unsigned();
        let between = |low, high| Interval::new(low, high, max);
        let non_negative = self.is_non_negative() && other.is_non_negative();
        match op {
            Op::Add => self.add(other, 0),
            Op::Sub => self.add(other.inverted(), 1),
            Op::Mul => self.multiply(other),
            Op::And if c == d && c & c.wrapping_add(1) == 0 && c != 0 => {
                self.extract(0, c).extend(false, max)
            }
            Op::And => {
                let interval = between(0, b.min(d));
                Self::new(interval, self.must & other.must, self.may & other.may)
            }
            Op::Or => {
                let interval = between(a.max(c), b.saturating_add(d).min(max));
                Self::new(interval, self.must | other.must, self.may | other.may)
            }
            Op::Xor if c == max => self.inverted(),
            Op::Xor => {
                let must = self.must & !other.may | other.must & !self.may;
                let may = (self.may | other.may) & !(self.must & other.must);
                Self::new(Interval::full(max), must, may)
            }
            Op::Shl if c == d => self.shift_left(c),
            Op::Shl if d <= last_bit => self.multiply(between(1 << c, 1 << d).into()),
            Op::LShr if c > last_bit => Self::point(0, max),
            Op::LShr if c == d => self.extract(c as u32, max),
            Op::LShr => between(if d > last_bit { 0 } else { a >> d }, b >> c).into(),
            Op::AShr => {
                let (a, b) = self.interval.bounds(true);
                let c = c.min(63);
                let d = d.min(63);
                Interval::wrapping((a >> c).min(a >> d), (b >> c).max(b >> d), max).into()
            }
            Op::UDiv if c > 0 => between(a / d, b / c).into(),
            Op::URem if b < c => self,
            Op::URem => between(0, if c > 0 { b.min(d - 1) } else { b }).into(),
            Op::SDiv if non_negative && c > 0 => self.binary(Op::UDiv, other),
            Op::SRem if non_negative => self.binary(Op::URem, other),
            Op::SDiv | Op::SRem if c > 0 && other.is_non_negative() => {
                let (a, b) = self.interval.bounds(true);
                let c = i128::from(c);
                let d = i128::from(d);
                let (low, high) = match op {
                    Op::SDiv => ((a / c).min(a / d), (b / c).max(b / d)),
                    _ => (a.clamp(1 - d, 0), b.clamp(0, d - 1)),
                };
                Interval::wrapping(low, high, max).into()
            }
            _ => Interval::full(max).into(),
        }
    }
}
