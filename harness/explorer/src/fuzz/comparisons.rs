//! Turns the comparisons that a run logged into replacements that can be tried on its input.

use libafl::observers::CmpValues;
use memchr::memmem;
use rustc_hash::FxHashSet;
use ucsan_runtime::abi::c::{self, ucsan_fast_comparison as Logged};

/// One operand of `memcmp` or its kin, and the other, which the input has.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Texts {
    pub wanted: Box<[u8]>,
    pub found: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct Operands {
    /// Each has the value to write first, and the one to replace second.
    pub numbers: Vec<CmpValues>,
    /// These are kept from LibAFL, which takes both operands to be of one length.
    pub texts: Vec<Texts>,
}

/// The comparisons of one input.
#[derive(Default)]
pub(super) struct Comparisons {
    /// Those that have had only one outcome in all runs, so that the other is new coverage.
    pub open: Operands,
    pub others: Operands,
}

impl Comparisons {
    /// Leaves out the numbers that are nowhere in the input.
    pub fn new(logged: &[Logged], input: &[u8]) -> Self {
        let mut comparisons = Self::default();
        let mut seen = FxHashSet::default();
        for one in logged {
            let has = |flag: u32| u32::from(one.flags) & flag != 0;
            let list = if has(c::UCSAN_FAST_OPEN) {
                &mut comparisons.open
            } else {
                &mut comparisons.others
            };
            if has(c::UCSAN_FAST_TEXT) {
                list.texts.extend(texts(one, input));
                continue;
            }
            let [first, second] = one.operands.map(|bytes| number(&bytes));
            let mut add = |wanted: i64, found: i64| {
                if wanted != found && seen.insert([wanted, found]) {
                    list.numbers.extend(numbers(wanted, found, input));
                }
            };
            add(first, second);
            if !has(c::UCSAN_FAST_CONSTANT) {
                add(second, first);
            }
            if has(c::UCSAN_FAST_ORDERED) && has(c::UCSAN_FAST_OPEN) {
                let beyond = if second > first { -1 } else { 1 };
                add(first.wrapping_add(beyond), second);
            }
        }
        comparisons
    }
}

fn number(operand: &[u8]) -> i64 {
    operand.first_chunk().copied().map_or(0, i64::from_le_bytes)
}

/// C compares a byte as an `int`, so the input holds it in fewer bytes than the comparison has.
fn width(number: i64) -> usize {
    match number {
        -0x80..=0xff => 1,
        -0x8000..=0xffff => 2,
        -0x8000_0000..=0xffff_ffff => 4,
        _ => 8,
    }
}

fn contains(input: &[u8], bytes: &[u8]) -> bool {
    memmem::find(input, bytes).is_some()
}

fn numbers(wanted: i64, found: i64, input: &[u8]) -> Option<CmpValues> {
    let width = width(wanted).max(width(found));
    let is_there = match width {
        1 => memchr::memchr(found as u8, input).is_some(),
        _ => {
            contains(input, &found.to_le_bytes()[..width])
                || contains(input, &found.to_be_bytes()[8 - width..])
        }
    };
    is_there.then_some(match width {
        1 => CmpValues::U8((wanted as u8, found as u8, true)),
        2 => CmpValues::U16((wanted as u16, found as u16, true)),
        4 => CmpValues::U32((wanted as u32, found as u32, true)),
        _ => CmpValues::U64((wanted as u64, found as u64, true)),
    })
}

/// Nothing says which operand came from the input, so each is to replace the other if that is there.
fn texts(logged: &Logged, input: &[u8]) -> impl Iterator<Item = Texts> {
    let operand = |side: usize| {
        let bytes = &logged.operands[side];
        &bytes[..bytes.len().min(logged.lengths[side].into())]
    };
    let found = (0..2).filter(move |&side| contains(input, operand(side)));
    found.map(move |side| Texts {
        wanted: operand(1 - side).into(),
        found: operand(side).into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn logged(first: i64, second: i64, flags: u32) -> Logged {
        let mut logged = Logged {
            flags: flags as u8,
            ..Logged::default()
        };
        logged.operands[0][..8].copy_from_slice(&first.to_le_bytes());
        logged.operands[1][..8].copy_from_slice(&second.to_le_bytes());
        logged
    }

    #[test]
    fn numbers_are_narrowed_and_must_be_in_the_input() {
        let open = c::UCSAN_FAST_CONSTANT | c::UCSAN_FAST_OPEN;
        let log = [
            logged(-119, b'a'.into(), open),
            logged(0x1234, 0x6263, open | c::UCSAN_FAST_ORDERED),
            logged(7, b'z'.into(), open),
            logged(b'c'.into(), 9, 0),
        ];
        let found = Comparisons::new(&log, b"abc");
        let expected = [
            CmpValues::U8((0x89, b'a', true)),
            CmpValues::U16((0x1234, 0x6263, true)),
            CmpValues::U16((0x1233, 0x6263, true)),
        ];
        assert_eq!(found.open.numbers, expected);
        assert_eq!(found.others.numbers, [CmpValues::U8((9, b'c', true))]);
    }

    #[test]
    fn a_damaged_length_is_cut_short() {
        let mut damaged = logged(0, 0, c::UCSAN_FAST_TEXT);
        damaged.lengths = [255, 0];
        assert_eq!(Comparisons::new(&[damaged], b"").others.texts.len(), 1);
    }
}
