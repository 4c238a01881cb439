//! Brings a model back towards the current values.

use ucsan_runtime::abi::{Op, mask, signed};

use crate::graph::Expr;
use crate::query::Query;

/// The evaluations that one model is worth.
const WORK: u64 = 50_000;

impl Query<'_> {
    /// Takes back each word's change that is not needed. The trial must satisfy every fact, and
    /// still does afterwards. If `thorough`, the other changes are then made smaller.
    pub fn polish(&mut self, thorough: bool) {
        let limit = self.path.work + WORK;
        let mut words = self.path.moved().to_vec();
        words.retain(|&(e, _)| self.graph.node(e).op == Op::Input);
        if words.len() > 1 {
            words.retain(|&(word, current)| self.path.work < limit && !self.attempt(word, current));
        }
        if !thorough {
            return;
        }
        for (word, current) in words {
            if self.path.work < limit {
                self.shrink(word, current);
            }
        }
    }

    /// Gives `word` another value if every fact then still holds, and says whether it did.
    fn attempt(&mut self, word: Expr, value: u128) -> bool {
        let before = self.path.value(word);
        self.path.set_word(self.graph, word, value);
        self.path.settle(self.graph) || {
            self.path.set_word(self.graph, word, before);
            self.path.settle(self.graph);
            false
        }
    }

    fn shrink(&mut self, word: Expr, current: u128) {
        let width = self.graph.width(word);
        if self.attempt(word, current) || self.attempt(word, current.wrapping_add(1)) {
            return;
        }
        for low in (0..width).step_by(8).rev() {
            let byte = 0xff << low;
            self.attempt(word, self.path.value(word) & !byte | current & byte);
        }
        // Bisect between a change that does not do and one that does.
        let change = self.path.value(word).wrapping_sub(current) & mask(width);
        let mut bad = 0i128;
        let mut good = signed(change, width);
        while bad.abs_diff(good) > 1 {
            let middle = bad.midpoint(good);
            if self.attempt(word, current.wrapping_add_signed(middle)) {
                good = middle;
            } else {
                bad = middle;
            }
        }
    }
}
