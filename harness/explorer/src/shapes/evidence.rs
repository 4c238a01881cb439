//! Recognises a string by what the program does with it.

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_runtime::abi::Op;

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
    trace.constant(zero).filter(|&value| value == 0)?;
    if let (Op::ZExt | Op::SExt, wider) = trace.node(byte).ok()? {
        byte = wider.operands[0];
    }
    let input = trace.input(byte)?;
    (input.bytes() == 1).then_some(input.first.object)
}

impl Evidence {
    /// Whether this run shows an object to be a string.
    pub fn learn(&mut self, trace: &Trace) -> bool {
        let candidate = |key: u64| self.candidates.get(&key);
        let mut met = trace.inputs.iter().filter_map(|input| candidate(input.key));
        if met.clone().next().is_none() {
            return false;
        }
        // A search that has no limit but the terminator leaves a tail that covers something.
        let tails = trace.tails().filter(|tail| tail.high != 0);
        let mut found = Vec::from_iter(tails.filter_map(|tail| candidate(tail.source.place)));
        if met.any(|candidate| candidate.zero_test_counts) {
            let labels = 1..trace.nodes.len() as u32;
            let tested = labels.filter_map(|label| candidate(zero_test(trace, label)?));
            found.extend(tested.filter(|candidate| candidate.zero_test_counts));
        }
        if found.is_empty() {
            return false;
        }
        let roles = found.iter().map(|candidate| candidate.role.clone());
        self.strings.extend(roles);
        self.candidates.clear();
        true
    }
}
