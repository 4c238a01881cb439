//! A large heap block is marked as uninitialised part by part, as a run first touches each. Marking
//! it whole would cost more than the rest of most runs.

use core::cell::Cell;

use crate::objects::Object;
use crate::shadow;

const WORDS: usize = 8;
const COUNT: u64 = WORDS as u64 * 64;
const SMALLEST: u64 = 4096;

pub struct Parts {
    /// The logarithm of the size of a part; 0 if nothing has been put off.
    shift: Cell<u8>,
    marked: [Cell<u64>; WORDS],
}

impl Parts {
    /// Makes a new block count as uninitialised.
    pub fn start(&self, block: Object) {
        if block.size() <= 4 * SMALLEST {
            return shadow::set_states(block.base(), block.size(), shadow::UNINITIALISED);
        }
        let part = block.size().div_ceil(COUNT).max(SMALLEST);
        self.shift.set(part.next_power_of_two().ilog2() as u8);
        self.marked.iter().for_each(|word| word.set(0));
        block.allow(0, 0, 0);
    }

    /// From now on the parts that are not marked count as initialised. Says whether there may be any.
    #[inline]
    pub fn stop(&self) -> bool {
        self.shift.replace(0) != 0
    }

    fn word(&self, part: u64) -> &Cell<u64> {
        &self.marked[(part / 64) as usize % WORDS]
    }

    fn is_marked(&self, part: u64) -> bool {
        part < COUNT && self.word(part).get() >> (part % 64) & 1 != 0
    }

    #[inline]
    pub fn cover(&self, block: Object, address: u64, length: u64) {
        let (shift, offset) = (self.shift.get(), address.wrapping_sub(block.base()));
        if shift == 0 || length == 0 {
            return;
        }
        let parts = offset >> shift..=(offset + length - 1) >> shift;
        for part in parts.filter(|&part| !self.is_marked(part)) {
            self.word(part).update(|word| word | 1 << (part % 64));
            let start = part << shift;
            let size = block.size().saturating_sub(start).min(1 << shift);
            shadow::set_states(block.base() + start, size, shadow::UNINITIALISED);
        }
    }

    /// The offsets between which all is marked, around one that is.
    #[inline]
    pub fn ready_around(&self, offset: u64) -> (i64, i64) {
        let shift = self.shift.get();
        if shift == 0 {
            return (0, i64::MAX);
        }
        let part = offset >> shift;
        let is_put_off = |part: &u64| !self.is_marked(*part);
        let first = (0..part).rfind(is_put_off).map_or(0, |before| before + 1);
        let end = (part..COUNT).find(is_put_off).unwrap_or(COUNT);
        ((first << shift) as i64, (end << shift) as i64)
    }
}
