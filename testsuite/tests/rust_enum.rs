// An enum, an `Option`, a `bool` and a `char` have their valid values and no others.
// RUN: --entry weight

pub enum Shape {
    Empty,
    Flag(bool),
    Letter { code: char },
    Count(Option<std::num::NonZeroU8>),
}

pub fn weight(shape: Shape) -> u8 {
    static TABLE: [u8; 17] = [1; 17];
    let at = match shape {
        Shape::Empty => 0,
        Shape::Flag(flag) => 15 + flag as usize,
        Shape::Letter { code } => code as usize >> 16,
        Shape::Count(count) => count.map_or(0, |count| 272 / (usize::from(count.get()) + 15)),
    };
    unsafe { *TABLE.get_unchecked(at) } // FINDING: 152
}
