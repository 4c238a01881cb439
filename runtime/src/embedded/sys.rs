//! What the runtime needs from its C part and the C library.

unsafe extern "C" {
    static __libc_single_threaded: u8;
    pub safe fn sched_yield() -> i32;
    fn mprotect(address: u64, length: u64, protection: i32) -> i32;
    fn madvise(address: u64, length: u64, advice: i32) -> i32;
    /// Maps zeros at a fixed address, or ends the process with a message.
    pub safe fn __ucsan_reserve(address: u64, length: u64);
}

pub fn has_threads() -> bool {
    // SAFETY: the C library defines this byte, and changes it only while there is one thread.
    unsafe { __libc_single_threaded == 0 }
}

/// Makes whole pages that the runtime never writes read-only.
pub fn protect(address: u64, length: u64) {
    const PROT_READ: i32 = 1;
    // SAFETY: reading stays allowed.
    unsafe { mprotect(address, length, PROT_READ) };
}

/// Zeroes a range of the runtime's own mappings, and gives large ones back to the kernel.
pub fn zero(address: u64, length: u64) {
    const PAGE: u64 = 4096;
    const MADV_DONTNEED: i32 = 4;
    let first = address.next_multiple_of(PAGE);
    let last = (address + length) / PAGE * PAGE;
    // SAFETY: callers name private anonymous memory that no reference points into.
    unsafe {
        if length < 1 << 17 {
            (address as *mut u8).write_bytes(0, length as usize);
        } else {
            (address as *mut u8).write_bytes(0, (first - address) as usize);
            madvise(first, last - first, MADV_DONTNEED);
            (last as *mut u8).write_bytes(0, (address + length - last) as usize);
        }
    }
}

/// Reads up to 16 bytes of the program's memory.
#[inline]
pub fn read(address: u64, bytes: u32) -> u128 {
    // SAFETY: the program is about to make this access itself. If it is wild, the signal is the
    // program's own.
    unsafe {
        match bytes {
            1 => u128::from((address as *const u8).read()),
            4 => u128::from((address as *const u32).read_unaligned()),
            8 => u128::from((address as *const u64).read_unaligned()),
            _ => (0..bytes.min(16)).rev().fold(0, |value, i| {
                value << 8 | u128::from(((address + u64::from(i)) as *const u8).read())
            }),
        }
    }
}

#[inline]
pub fn read_word(address: u64) -> u64 {
    read(address, 8) as u64
}

pub fn write_byte(address: u64, byte: u8) {
    // SAFETY: as for `read`.
    unsafe { (address as *mut u8).write(byte) }
}

pub fn fill(address: u64, byte: u8, length: u64) {
    // SAFETY: as for `read`.
    unsafe { (address as *mut u8).write_bytes(byte, length as usize) }
}

/// The ranges may overlap.
pub fn copy(to: u64, from: u64, length: u64) {
    // SAFETY: as for `read`.
    unsafe { core::ptr::copy(from as *const u8, to as *mut u8, length as usize) }
}

/// Views `count` items of a table that the pass emitted.
pub fn slice<T>(first: *const T, count: u32) -> &'static [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the pass emits the count beside a constant array of that length.
    unsafe { core::slice::from_raw_parts(first, count as usize) }
}
