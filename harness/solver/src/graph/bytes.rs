//! Input bytes and their current values.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::expr::Expr;

/// One byte of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Byte {
    pub object: u64,
    pub offset: i32,
}

impl Byte {
    pub fn new(object: u64, offset: i32) -> Self {
        Self { object, offset }
    }

    /// The byte that lies this much further on in the same object.
    pub fn plus(self, bytes: u32) -> Self {
        Self::new(self.object, self.offset.wrapping_add_unsigned(bytes))
    }
}

/// The number of a [`Byte`] in one graph.
pub(crate) type ByteId = u32;

#[derive(Default)]
pub(crate) struct Inputs {
    ids: FxHashMap<Byte, ByteId>,
    names: Vec<Byte>,
    /// Each byte's value, and the number of the path on which it was last recorded.
    pub(super) current: Vec<(u8, u64)>,
    pub(super) words: FxHashMap<(Byte, u8), Expr>,
    pub(super) bytes_of_words: Vec<SmallVec<[ByteId; 8]>>,
    pub(super) path: u64,
}

impl Inputs {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, id: ByteId) -> Byte {
        self.names[id as usize]
    }

    #[inline]
    pub fn current(&self, id: ByteId) -> u8 {
        self.current[id as usize].0
    }

    /// Lets every byte be given a new value.
    pub fn begin_path(&mut self) {
        self.path += 1;
    }

    pub(super) fn id(&mut self, byte: Byte) -> ByteId {
        *self.ids.entry(byte).or_insert_with(|| {
            self.names.push(byte);
            self.current.push((0, u64::MAX));
            self.names.len() as u32 - 1
        })
    }
}
