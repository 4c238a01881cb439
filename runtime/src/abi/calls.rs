//! The numbers that instrumented code passes to the runtime's hooks.

use super::{Op, mix};

numbered! {
    /// How the calling convention moves one scalar.
    pub enum Class: u8 {
        Integer,
        Pointer,
        /// In a vector register: a float, or a lane of a vector.
        Vector,
        /// An 80-bit float.
        Extended,
        /// The address of memory that is copied to the stack.
        Copy,
        /// The address at which the callee builds its result.
        Result,
    }
}

/// One scalar of a call. A signature is a word that holds the counts of arguments (low half) and
/// results (high half), and then one of these for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub class: Class,
    /// For a lane, its byte offset in the register. For a copy, its alignment.
    pub position: u8,
    /// Its byte offset in the result.
    pub offset: u16,
    /// In bits; for a copy or a result's address, the bytes behind it.
    pub size: u32,
}

impl Scalar {
    pub fn pack(self) -> u64 {
        self.class as u64
            | u64::from(self.position) << 8
            | u64::from(self.offset) << 16
            | u64::from(self.size) << 32
    }

    pub fn unpack(word: u64) -> Self {
        Self {
            class: Class::from_number(word as u8).unwrap_or(Class::Integer),
            position: (word >> 8) as u8,
            offset: (word >> 16) as u16,
            size: (word >> 32) as u32,
        }
    }
}

/// Or-ed into the width that a hook is given when the value is a pointer. A pointer's label may be
/// off by a constant, since constant offsets are not instrumented; the runtime adds the difference.
pub const POINTER_WIDTH: u32 = 1 << 8;

/// What stands for the mangled name of a class. It is not 0.
pub fn hash_name(name: impl Iterator<Item = u8>) -> u64 {
    name.fold(0, |hash, letter| mix(hash, letter.into())) | 1
}

/// Packs an operator with the widths of its operands and result. `Extract` truncates.
pub fn pack_operation(op: Op, from: u32, to: u32) -> u32 {
    op as u32 | from << 8 | to << 20
}

#[inline]
pub fn unpack_operation(word: u32) -> (Op, u32, u32) {
    (
        Op::ALL[(word & 0xff) as usize],
        word >> 8 & 0xfff,
        word >> 20,
    )
}

numbered! {
    /// What an input-dependent decision means for a loop.
    pub enum LoopStep: u32 {
        Leaves,
        /// The iteration goes on.
        Stays,
        /// The next iteration begins.
        Repeats,
        /// It feeds a later test of whether to leave.
        Steers,
    }
}

numbered! {
    pub enum Access: u8 {
        Read = 1,
        Write = 2,
        Free = 3,
    }
}

numbered! {
    pub enum Storage: u8 {
        Heap = 1,
        Stack = 2,
        Global = 3,
        Input = 4,
        /// What `mmap` gives a whole program. In explored code that is on the heap.
        Region = 5,
    }
}

numbered! {
    /// The functions that make a heap block. Only those of the same family may release it.
    pub enum Family: u8 {
        /// Code that is not instrumented made the block, so any function may release it.
        Unknown,
        Malloc,
        New,
        NewArray,
        Mapping,
        /// The operators that take a `std::align_val_t`.
        AlignedNew,
        AlignedNewArray,
    }
}
