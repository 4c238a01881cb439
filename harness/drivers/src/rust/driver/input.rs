//! Draws input. `ucsan_drivers::rust::replay` reads the draws back, and must agree on their order.
//!
//! An input is named by its call site and how often that has run, so each function here that asks
//! the runtime is a stream of its own.

/// The most bytes in a slice, a `Vec` or a `String`.
const MAX_BYTES: usize = 1 << 24;

extern "C" {
    fn __model_pin(value: usize) -> usize;
    fn __ucsan_rust_assume(condition: bool);
    fn __ucsan_rust_buffer(filled: usize, size: usize, alignment: usize, mask: u8) -> *mut u8;
}

pub fn assume(condition: bool) {
    unsafe { __ucsan_rust_assume(condition) }
}

macro_rules! stream {
    ($name:ident, $drawn:ty, $result:ty, $convert:expr) => {
        #[export_name = concat!("ucsan_driver.input.", stringify!($name))]
        pub fn $name() -> $result {
            extern "C" {
                fn __ucsan_rust_input() -> $drawn;
            }
            let $name = unsafe { __ucsan_rust_input() };
            $convert
        }
    };
    ($($name:ident)*) => { $(stream!($name, $name, $name, $name);)* };
}

stream!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
stream!(pick, u8, u8, pick);
stream!(step, u16, u16, step);
stream!(usage, u32, u32, usage);
stream!(skip, usize, usize, skip);
stream!(answer, u64, u64, answer);
stream!(strict, u8, u8, strict);
stream!(extensions, u8, bool, extensions & 1 != 0);
stream!(length, u32, usize, length as usize);
stream!(bool, u8, bool, bool & 1 != 0);
stream!(f32, u32, f32, unsafe { std::mem::transmute(f32) });
stream!(f64, u64, f64, unsafe { std::mem::transmute(f64) });
stream!(char, u32, char, {
    assume((char < 0xd800) | (char >= 0xe000) & (char <= 0x10_ffff));
    unsafe { std::mem::transmute(char) }
});

/// A heap block whose first `filled` bytes are input, each with only the bits of `mask`.
#[export_name = "ucsan_driver.input.buffer"]
fn buffer(filled: usize, size: usize, alignment: usize, mask: u8) -> *mut u8 {
    unsafe { __ucsan_rust_buffer(filled, size, alignment, mask) }
}

fn length_of<T>() -> usize {
    let length = length();
    assume(length <= MAX_BYTES / size_of::<T>());
    length
}

fn elements<T>(length: usize, capacity: usize, mask: u8) -> *mut T {
    let size = size_of::<T>();
    buffer(length * size, capacity * size, align_of::<T>(), mask).cast()
}

pub fn slice<T>(mask: u8) -> &'static mut [T] {
    let length = length_of::<T>();
    unsafe { std::slice::from_raw_parts_mut(elements(length, length, mask), length) }
}

pub fn vec<T>(mask: u8) -> Vec<T> {
    let length = length_of::<T>();
    let capacity = length + pick() as usize;
    unsafe { Vec::from_raw_parts(elements(length, capacity, mask), length, capacity) }
}

pub fn array<T, const N: usize>(mask: u8) -> [T; N] {
    unsafe { elements::<T>(N, N, mask).cast::<[T; N]>().read() }
}

/// ASCII, which needs no constraint to be valid, with up to two other characters near its start.
pub fn text() -> String {
    let length = length_of::<u8>();
    let start = elements::<u8>(length, length, 0x7f);
    let (mut at, mut wide) = (0, 0);
    while wide < 2 && pick() != 0 {
        at += unsafe { __model_pin((pick() & 7) as usize) };
        let (character, mut room) = (char(), [0; 4]);
        assume(character as u32 >= 0x80);
        let bytes = character.encode_utf8(&mut room);
        assume(at + bytes.len() <= length);
        unsafe { start.add(at).copy_from(bytes.as_ptr(), bytes.len()) };
        (at, wide) = (at + bytes.len(), wide + 1);
    }
    unsafe { String::from_raw_parts(start, length, length) }
}
