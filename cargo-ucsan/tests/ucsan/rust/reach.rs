//! Code that is hard to start. A comment `finds:` marks the line of each finding.

#[cfg(doc)]
pub use only_on_the_web::Anything;

pub struct Day(pub u8);

impl std::fmt::Display for Day {
    fn fmt(&self, to: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        to.write_str(unsafe { ["Sat", "Sun"].get_unchecked(self.0 as usize) }) // finds: out-of-bounds index
    }
}

pub async fn later(at: usize) -> u8 {
    unsafe { *[1, 2].get_unchecked(at) } // finds: out-of-bounds index
}

pub fn remember<'a>(word: &'a str, words: &mut [&'a str]) {
    assert!(!words.is_empty());
    *unsafe { words.get_unchecked_mut(1) } = word; // finds: out-of-bounds
}

pub fn widest(bytes: &[u8; 4]) -> u64 {
    if !is_x86_feature_detected!("sse3") {
        return bytes[0].into();
    }
    let copy = bytes.to_vec();
    unsafe { copy.as_ptr().cast::<u64>().read_unaligned() } // finds: out-of-bounds read
}

/// ```
/// assert_eq!(reach::digit!(1), b'1');
/// ```
#[macro_export]
macro_rules! digit {
    ($value:expr) => {
        unsafe { *b"01".to_vec().as_ptr().add($value) } // finds: out-of-bounds read
    };
}

pub struct Seat(u8);

pub enum Booking {
    Full,
    Free(Seat),
}

pub fn book(number: u8) -> Booking {
    if number > 2 { Booking::Full } else { Booking::Free(Seat(number)) }
}

impl Seat {
    pub fn price(&self) -> u8 {
        unsafe { *[10, 20].get_unchecked(self.0 as usize) } // finds: out-of-bounds index
    }
}

pub fn load(file: &mut std::fs::File, count: u8) {
    let mut room = vec![0; 2];
    let claimed = unsafe { std::slice::from_raw_parts_mut(room.as_mut_ptr(), count.into()) };
    _ = std::io::Read::read(file, claimed); // finds: out-of-bounds write
}

pub fn culprit(error: std::str::Utf8Error, text: &[u8]) -> u8 {
    unsafe { *text.get_unchecked(error.valid_up_to()) } // finds: out-of-bounds index
}
