//! Candidate operands for floating-point operators.

use ucsan_runtime::abi::Op;

use crate::domain::{Interval, to_signed};
use crate::graph::Expr;
use crate::query::Query;

fn read(bits: u64, width: u32) -> f64 {
    match width {
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn write(number: f64, width: u32) -> u64 {
    match width {
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Each of `numbers`, then its neighbours in case it was rounded the wrong way, then special values.
fn with_neighbours(numbers: &[f64], width: u32) -> Vec<u64> {
    let bits = numbers.iter().map(|&x| write(x, width));
    let nudged = |by| bits.clone().map(move |bits| bits.wrapping_add_signed(by));
    let special = [1.0, 0.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let near = [0, 1, -1].into_iter().flat_map(nudged);
    near.chain(special.map(|x| write(x, width))).collect()
}

impl Query<'_> {
    pub(super) fn invert_float(&mut self, e: Expr, want: Interval) {
        use Op::*;
        let node = self.graph.node(e);
        let [a, b, _] = node.args;
        let from = self.graph.width(a);
        let to = node.width();
        let x = read(self.value(a), from);
        let y = read(self.value(b), from);
        // The very edge of what is wanted is easily lost in rounding, so aim inside it as well.
        let edge = want.nearest(self.value(e));
        let near = read(edge, to);
        let middle = want.start.wrapping_add(want.span / 2);
        let targets = [near, near + 1.0, near - 1.0, near * 2.0, read(middle, to)];
        let undo = |inverse: &dyn Fn(f64) -> f64| with_neighbours(&targets.map(inverse), from);
        let beside = |z: f64| with_neighbours(&[z, z + 1.0, z - 1.0, z * 2.0, z / 2.0], from);
        let exactly = |z: f64| with_neighbours(&[z], from);
        let (first, second) = match node.op {
            FEq | FLt | FLe => (beside(y), beside(x)),
            FAdd => (undo(&|t| t - y), undo(&|t| t - x)),
            FSub => (undo(&|t| t + y), undo(&|t| x - t)),
            FMul => (undo(&|t| t / y), undo(&|t| t / x)),
            FDiv => (undo(&|t| t * y), undo(&|t| x / t)),
            FSqrt => (undo(&|t| t * t), Vec::new()),
            FToF => (undo(&|t| t), Vec::new()),
            FToS => (exactly(to_signed(edge, want.max) as f64), Vec::new()),
            FToU => (exactly(edge as f64), Vec::new()),
            _ => {
                let rounded = targets.iter().flat_map(|t| [t.floor(), t.ceil()]);
                (rounded.map(|t| t as i128 as u64).collect(), Vec::new())
            }
        };
        self.try_candidates(e, want, [&first, &second]);
    }
}
