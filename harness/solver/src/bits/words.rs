//! Operators on words, as circuits. A word is its bits, lowest first.

use ucsan_runtime::abi::Op;

use super::gates::{Bit, Circuit, FALSE, TRUE};
use crate::domain::{Interval, Set, ones};
use crate::facts::infinity;

pub(super) type Word = Vec<Bit>;

pub(super) fn constant(value: u128, width: usize) -> Word {
    let bit = |i| Bit::constant(value >> i & 1 == 1);
    (0..width).map(bit).collect()
}

fn inverted(a: &[Bit]) -> Word {
    a.iter().map(|&bit| !bit).collect()
}

impl Circuit {
    /// Applies an operator for which [`Op::is_binary`] holds, unless it is arithmetic on floats.
    pub fn binary(&mut self, op: Op, a: &[Bit], b: &[Bit]) -> Option<Word> {
        use Op::*;
        Some(match op {
            Add => self.add(a, b, FALSE),
            Sub => self.add(a, &inverted(b), TRUE),
            Mul => self.multiply(a, b),
            UDiv => self.divide(a, b).0,
            URem => self.divide(a, b).1,
            SDiv | SRem => {
                let first = *a.last()?;
                let second = *b.last()?;
                let a = self.negate_if(first, a);
                let b = self.negate_if(second, b);
                let (quotient, remainder) = self.divide(&a, &b);
                let differ = self.xor(first, second);
                match op {
                    SDiv => self.negate_if(differ, &quotient),
                    _ => self.negate_if(first, &remainder),
                }
            }
            And => self.zip(a, b, Self::and),
            Or => self.zip(a, b, Self::or),
            Xor => self.zip(a, b, Self::xor),
            Shl | LShr | AShr => self.shift(op, a, b),
            Eq => vec![self.equal(a, b)],
            Ne => vec![!self.equal(a, b)],
            Ult | Ule => vec![self.less(a, b, op == Ule)],
            Slt | Sle => {
                let biased = |word: &[Bit]| {
                    let (&sign, rest) = word.split_last()?;
                    Some([rest, &[!sign]].concat())
                };
                vec![self.less(&biased(a)?, &biased(b)?, op == Sle)]
            }
            FEq | FLt | FLe => vec![self.compare_floats(op, a, b)?],
            _ => return None,
        })
    }

    fn zip(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Self, Bit, Bit) -> Bit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(FALSE, |any, &bit| self.or(any, bit))
    }

    pub fn select(&mut self, c: Bit, a: &[Bit], b: &[Bit]) -> Word {
        self.zip(a, b, |circuit, a, b| circuit.choice(c, a, b))
    }

    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Word {
        let column = |(&a, &b)| {
            let half = self.xor(a, b);
            let sum = self.xor(half, carry);
            carry = self.majority(a, b, carry);
            sum
        };
        a.iter().zip(b).map(column).collect()
    }

    fn negate_if(&mut self, negate: Bit, a: &[Bit]) -> Word {
        let flipped = self.zip(a, &vec![negate; a.len()], Self::xor);
        self.add(&flipped, &vec![FALSE; a.len()], negate)
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        let rows = |word: &[Bit]| word.iter().filter(|&&bit| bit != FALSE).count();
        let (a, b) = if rows(a) < rows(b) { (b, a) } else { (a, b) };
        let mut product = vec![FALSE; a.len()];
        for (i, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != FALSE) {
            let row = self.zip(a, &vec![bit; a.len() - i], Self::and);
            let sum = self.add(&product[i..], &row, FALSE);
            product[i..].copy_from_slice(&sum);
        }
        product
    }

    /// Long division, which for a divisor of zero gives all ones and the dividend.
    fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Word, Word) {
        let (mut quotient, mut remainder) = (vec![FALSE; a.len()], vec![FALSE; a.len()]);
        // A divisor that cannot be zero keeps the remainder as short as itself.
        let significant = match b.iter().rposition(|&bit| bit != FALSE) {
            Some(top) if b.contains(&TRUE) => top + 1,
            _ => a.len(),
        };
        for i in (0..a.len()).rev() {
            remainder.rotate_right(1);
            remainder[0] = a[i];
            quotient[i] = self.less(b, &remainder, true);
            let reduced = self.add(&remainder, &inverted(b), TRUE);
            remainder = self.select(quotient[i], &reduced, &remainder);
            remainder[significant.min(a.len() - i)..].fill(FALSE);
        }
        (quotient, remainder)
    }

    fn shift(&mut self, op: Op, a: &[Bit], by: &[Bit]) -> Word {
        let width = a.len();
        let fill = if op == Op::AShr { a[width - 1] } else { FALSE };
        let stages = (width.next_power_of_two().ilog2() as usize).min(by.len());
        let mut word = a.to_vec();
        for (stage, &bit) in by[..stages].iter().enumerate() {
            let source = |i: usize| match op {
                Op::Shl => i.wrapping_sub(1 << stage),
                _ => i + (1 << stage),
            };
            let moved = |i| *word.get(source(i)).unwrap_or(&fill);
            let moved: Word = (0..width).map(moved).collect();
            word = self.select(bit, &moved, &word);
        }
        let too_far = self.any(&by[stages..]);
        self.select(too_far, &vec![fill; width], &word)
    }

    fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let differences = self.zip(a, b, Self::xor);
        !self.any(&differences)
    }

    fn less(&mut self, a: &[Bit], b: &[Bit], or_equal: bool) -> Bit {
        let column = |less, (&a, &b): (&Bit, &Bit)| self.majority(!a, b, less);
        a.iter().zip(b).fold(Bit::constant(or_equal), column)
    }

    fn compare_floats(&mut self, op: Op, a: &[Bit], b: &[Bit]) -> Option<Bit> {
        let infinity = constant(infinity(ones(a.len() as u32)).into(), a.len() - 1);
        let mut ordered = TRUE;
        // Numbers are in the order of their signed magnitudes.
        let mut rank = |word: &[Bit]| {
            let (&sign, magnitude) = word.split_last()?;
            let number = self.less(magnitude, &infinity, true);
            ordered = self.and(ordered, number);
            Some(self.negate_if(sign, &[magnitude, &[FALSE]].concat()))
        };
        let a = rank(a)?;
        let b = rank(b)?;
        let op = match op {
            Op::FEq => Op::Eq,
            Op::FLt => Op::Slt,
            _ => Op::Sle,
        };
        let holds = self.binary(op, &a, &b)?[0];
        Some(self.and(ordered, holds))
    }

    /// The entry that `index` selects, or zero past the end.
    pub fn table(&mut self, index: &[Bit], entries: &[&[Bit]], width: usize) -> Word {
        if entries.is_empty() {
            return vec![FALSE; width];
        }
        let Some((&top, rest)) = index.split_last() else {
            return entries[0].to_vec();
        };
        let half = 1usize.checked_shl(rest.len() as u32).unwrap_or(usize::MAX);
        let (low, high) = entries.split_at(half.min(entries.len()));
        let high = self.table(rest, if top == FALSE { &[] } else { high }, width);
        let low = self.table(rest, if top == TRUE { &[] } else { low }, width);
        self.select(top, &high, &low)
    }

    /// Whether `word` is in `set`.
    pub fn member(&mut self, word: &[Bit], set: &Set) -> Bit {
        self.member_from(word, 0, set.runs())
    }

    /// Whether `start + word` is in a set, of which only `runs` meet the values that it can have.
    fn member_from(&mut self, word: &[Bit], start: u64, runs: &[(u64, u64)]) -> Bit {
        let all = Interval::new(start, start + ones(word.len() as u32), u64::MAX);
        match (runs, word.split_last()) {
            (&[(low, high)], _) if low <= start && all.last() <= high => TRUE,
            ([], _) | (_, None) => FALSE,
            (_, Some((&top, rest))) => {
                let middle = start + (1 << rest.len());
                let low = &runs[..runs.partition_point(|run| run.0 < middle)];
                let high = &runs[runs.partition_point(|run| run.1 < middle)..];
                let low = self.member_from(rest, start, low);
                let high = self.member_from(rest, middle, high);
                self.choice(top, high, low)
            }
        }
    }
}
