//! The order in which the solver samples the inputs that others have found.
//!
//! An input that was first to take a side comes before the rest, and a newer one before an older,
//! since few others reach the branches that these do. A long input comes back for each window.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ucsan_model::Finder;
use ucsan_runtime::abi::Span;

use crate::corpus::{Cursor, Kept, Pool};
use crate::schedule::Purpose;

/// The bytes that one sample traces.
const WINDOW: u32 = 256;
/// Windows overlap, so that a number or a keyword lies whole in one.
const STRIDE: u32 = WINDOW - 32;
/// How many windows of the other inputs come before each window of one that took no new side.
const PATIENCE: u32 = 3;

#[derive(Default)]
pub(super) struct Intake {
    cursor: Cursor,
    waiting: BinaryHeap<Waiting>,
}

/// The greatest comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    turn: Reverse<u32>,
    id: u64,
    /// The number of its windows that have been sampled.
    sampled: u32,
}

impl Waiting {
    fn new(id: u64, covers: bool, sampled: u32) -> Self {
        let pace = if covers { 1 } else { PATIENCE };
        Self {
            turn: Reverse((sampled + 1) * pace),
            id,
            sampled,
        }
    }
}

/// Whether the window with this number has the bytes of the one before it, and is not the last.
fn repeats(bytes: &[u8], number: u32) -> bool {
    let window = |number: u32| &bytes[(number * STRIDE) as usize..][..WINDOW as usize];
    ((number * STRIDE + WINDOW) as usize) < bytes.len() && window(number) == window(number - 1)
}

impl Intake {
    /// The next input, and the window of it to trace.
    pub fn next(&mut self, pool: &Pool, purpose: Purpose) -> Option<(Kept, Span)> {
        while let Some(kept) = pool.next(&mut self.cursor) {
            if kept.finder != Finder::Concolic {
                let covers = pool.get(kept.id).is_some_and(|(_, covers)| covers);
                self.waiting.push(Waiting::new(kept.id, covers, 0));
            }
        }
        if self.waiting.len() > 2 * pool.len() {
            (self.waiting).retain(|waiting| pool.get(waiting.id).is_some());
        }
        loop {
            let Waiting { id, sampled, .. } = self.waiting.pop()?;
            let Some((kept, covers)) = pool.get(id) else {
                continue;
            };
            let window = Span {
                start: sampled * STRIDE,
                length: WINDOW,
            };
            if window.range().end < kept.bytes.len() {
                let mut next = sampled + 1;
                // Filler could keep a search that is otherwise over busy for a thousand samples.
                while purpose == Purpose::Verdict && repeats(&kept.bytes, next) {
                    next += 1;
                }
                self.waiting.push(Waiting::new(id, covers, next));
            }
            return Some((kept.clone(), window));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_with_new_sides_come_first_and_every_byte_gets_a_window() {
        let mut pool = Pool::default();
        let long = pool.add(&[1; 600], Finder::Fuzz).unwrap();
        let plain = pool.add(b"plain", Finder::Fuzz).unwrap();
        let newest = pool.add(b"newest", Finder::Earlier).unwrap();
        pool.add(b"solved", Finder::Concolic);
        pool.inspected(long, true);
        pool.inspected(newest, true);
        let mut intake = Intake::default();
        let all = std::iter::from_fn(|| intake.next(&pool, Purpose::Coverage));
        let order: Vec<_> = all.map(|(kept, window)| (kept.id, window.start)).collect();
        let expected = [(newest, 0), (long, 0), (long, 224), (plain, 0), (long, 448)];
        assert_eq!(order, expected);
    }

    #[test]
    fn a_search_for_a_verdict_passes_over_filler() {
        let mut bytes = vec![0; 100_000];
        bytes[50_000] = 1;
        let mut pool = Pool::default();
        pool.add(&bytes, Finder::Earlier);
        let mut intake = Intake::default();
        let all = std::iter::from_fn(|| intake.next(&pool, Purpose::Verdict));
        let starts: Vec<_> = all.map(|(_, window)| window.start).collect();
        assert_eq!(starts, [0, 49_952, 50_176, 99_904]);
    }
}
