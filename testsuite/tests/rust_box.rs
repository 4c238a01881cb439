// What a `Box` or a reference leads to has exactly the size of its type.
// RUN: --entry sum

#[repr(C)]
pub struct Pair {
    pub low: u32,
    pub high: u32,
}

pub fn sum(boxed: Box<Pair>, lent: &Pair, at: u8) -> u32 {
    let at = usize::from(at % 3);
    let first = unsafe { *(&raw const *boxed).cast::<u32>().add(at) }; // FINDING: 152
    first ^ unsafe { *std::ptr::from_ref(lent).cast::<u32>().add(at & 1) }
}
