// The corrected twin of rust_invalid.rs.
// RUN: --entry level

#[repr(u8)]
pub enum Level {
    Low,
    Middle,
    High,
}

pub fn level(number: u8) -> Option<Level> {
    if number > 2 {
        return None;
    }
    Some(unsafe { std::mem::transmute::<u8, Level>(number) })
}
