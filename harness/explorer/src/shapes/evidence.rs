//! Recognises a string by what the program does with it.

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_runtime::abi::{Op, Origin};

use crate::executor::Trace;

#[derive(Default)]
pub(super) struct Evidence {
    /// The objects of characters that may turn out to be strings, by their keys.
    pub candidates: FxHashMap<u64, Candidate>,
    /// The [`Candidate::role`] of each that has.
    pub strings: FxHashSet<String>,
}

/// An object of characters that may be a string.
pub(super) struct Candidate {
    /// Names the parameter or the field that points to it, so that all nodes of a list learn at once.
    pub role: String,
    /// Whether a comparison of one of its bytes with zero is evidence. A string function always is.
    pub zero_test_counts: bool,
}

/// The key of the object whose byte a node compares with zero.
fn zero_test(trace: &Trace, label: u32) -> Option<u64> {
    let (Op::Eq | Op::Ne, node) = trace.node(label).ok()? else {
        return None;
    };
    let [mut byte, zero, _] = node.operands;
    trace
        .node(zero)
        .ok()
        .filter(|(op, node)| *op == Op::Const && node.value == 0)?;
    if let (Op::ZExt | Op::SExt, wider) = trace.node(byte).ok()? {
        byte = wider.operands[0];
    }
    trace
        .input(byte)
        .filter(|input| input.bytes() == 1)
        .map(|input| input.first.object)
}

impl Evidence {
    /// Whether this run shows an object to be a string.
    pub fn learn(&mut self, trace: &Trace) -> bool {
        let met = || {
            trace
                .inputs
                .iter()
                .filter_map(|record| self.candidates.get(&record.key))
        };
        if met().next().is_none() {
            return false;
        }
        // A search that has no limit but the terminator leaves a tail that covers something.
        let tails = trace
            .inputs
            .iter()
            .filter(|record| record.source.origin == Origin::Tail as u32 && record.high != 0);
        let mut found: Vec<_> = tails
            .filter_map(|tail| self.candidates.get(&tail.source.place))
            .collect();
        if met().any(|candidate| candidate.zero_test_counts) {
            let tested = (1..trace.nodes.len() as u32)
                .filter_map(|label| self.candidates.get(&zero_test(trace, label)?));
            found.extend(tested.filter(|candidate| candidate.zero_test_counts));
        }
        let roles: Vec<String> = found
            .into_iter()
            .map(|candidate| candidate.role.clone())
            .collect();
        if roles.is_empty() {
            return false;
        }
        self.strings.extend(roles);

        self.candidates.clear();
        true
    }
}
