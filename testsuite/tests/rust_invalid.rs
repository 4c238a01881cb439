// A number that is no variant of the enum that it is made into.
// RUN: --entry level

#[repr(u8)]
pub enum Level {
    Low,
    Middle,
    High,
}

pub fn level(number: u8) -> Option<Level> {
    if number > 3 {
        return None;
    }
    Some(unsafe { std::mem::transmute::<u8, Level>(number) }) // FINDING: 166
}
