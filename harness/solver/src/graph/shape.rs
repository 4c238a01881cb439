//! Rewrites of extensions, extractions and concatenations.
//!
//! A value that is stored as bytes and loaded again must come back as the same expression.

use ucsan_runtime::abi::{Op, mask};

use super::{Expr, Graph};

impl Graph {
    pub(super) fn rewrite_extension(&mut self, op: Op, a: Expr, to: u32) -> Option<Expr> {
        let inner = self.node(a);
        let x = inner.args[0];
        Some(match inner.op {
            _ if inner.width() == to => a,
            Op::ZExt | Op::SExt if inner.op == op => self.unary(op, x, to),
            Op::Extract if inner.low_bit() == 0 && self.fits(x, inner.width(), op) => {
                if self.width(x) <= to {
                    self.unary(op, x, to)
                } else {
                    self.extract(x, 0, to)
                }
            }
            _ if op == Op::SExt && self.is_non_negative(a) => self.unary(Op::ZExt, a, to),
            _ => return None,
        })
    }

    /// Whether cutting `e` to `width` bits and extending it again with `op` changes nothing.
    fn fits(&self, e: Expr, width: u32, op: Op) -> bool {
        self.is_narrow(e) && {
            let (low, high) = self.range(e).interval.bounds(op == Op::SExt);
            let most = mask(width - u32::from(op == Op::SExt)) as i128;
            -most - 1 <= low && high <= most
        }
    }

    pub(super) fn rewrite_extract(&mut self, a: Expr, low: u32, width: u32) -> Option<Expr> {
        let inner = self.node(a);
        let [x, y, _] = inner.args;
        let end = low + width;
        if width == inner.width() {
            return Some(a);
        }
        Some(match inner.op {
            Op::Input => {
                let first = low / 8;
                let bytes = end.div_ceil(8) - low / 8;
                if bytes * 8 == inner.width() {
                    return None;
                }
                let word = self.input(self.first_byte(a).plus(first), bytes);
                self.extract(word, low % 8, width)
            }
            Op::Extract => self.extract(x, inner.low_bit() + low, width),
            Op::ZExt | Op::SExt if end <= self.width(x) => self.extract(x, low, width),
            Op::ZExt if low >= self.width(x) => self.constant(width, 0),
            Op::ZExt | Op::SExt if low == 0 => self.unary(inner.op, x, width),
            Op::Concat if end <= self.width(y) => self.extract(y, low, width),
            Op::Concat if low >= self.width(y) => self.extract(x, low - self.width(y), width),
            Op::Concat => {
                let split = self.width(y);
                let high = self.extract(x, 0, end - split);
                let low = self.extract(y, low, split - low);
                self.concat(high, low)
            }
            Op::LShr => {
                let by = self.as_constant(y)?;
                if by > (inner.width() - end).into() {
                    return None;
                }
                self.extract(x, low + by as u32, width)
            }
            _ => return None,
        })
    }

    pub(super) fn rewrite_concat(&mut self, high: Expr, low: Expr) -> Option<Expr> {
        let upper = self.node(high);
        let lower = self.node(low);
        let width = upper.width() + lower.width();
        if self.as_constant(high) == Some(0) {
            return Some(self.unary(Op::ZExt, low, width));
        }
        if upper.op == Op::Input && lower.op == Op::Input {
            let first = self.first_byte(low);
            let adjacent = first.plus(lower.width() / 8) == self.first_byte(high);
            return adjacent.then(|| self.input(first, width / 8));
        }
        if upper.op == Op::ZExt {
            let inner = self.concat(upper.args[0], low);
            return Some(self.unary(Op::ZExt, inner, width));
        }
        if upper.op == Op::Extract
            && let Some(start) = upper.low_bit().checked_sub(lower.width())
            && self.extract(upper.args[0], start, lower.width()) == low
        {
            return Some(self.extract(upper.args[0], start, width));
        }
        None
    }
}
