//! The parts that cases of every bug type are composed from.

use std::fmt;

use itertools::iproduct;

use super::c::Code;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Region {
    Stack,
    Heap,
    Global,
}

impl Region {
    pub(super) const ALL: [Self; 3] = [Self::Stack, Self::Heap, Self::Global];

    /// Makes an array of `count` zeros, aligned as `malloc` would align it.
    pub(super) fn array(self, code: &mut Code, element: &str, name: &str, count: usize) {
        let alignment = match count {
            0..8 => "",
            8..16 => "_Alignas(8) ",
            _ => "_Alignas(16) ",
        };
        let definition = format!("{alignment}{element} {name}[{count}] = {{0}};");
        let size = match element {
            "char" => count.to_string(),
            _ => format!("{count} * sizeof({element})"),
        };
        match self {
            Self::Stack => code.main(definition),
            Self::Global => code.top(definition),
            Self::Heap => code.main(format!(
                "{element} *{name} = malloc({size});\nmemset({name}, 0, {size});"
            )),
        };
        code.main(format!("published = {name};"));
    }
}

/// How memory is touched: the access and the action.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) stdlib: bool,
    pub(super) write: bool,
}

impl Touch {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        iproduct!([false, true], [false, true]).map(|(stdlib, write)| Self { stdlib, write })
    }

    /// The subject of a sentence about the bug.
    pub(super) fn subject(self) -> &'static str {
        match (self.stdlib, self.write) {
            (false, false) => "a read",
            (false, true) => "a write",
            (true, false) => "memcpy",
            (true, true) => "memset",
        }
    }

    /// A statement that touches the byte at `pointer`.
    pub(super) fn byte(self, pointer: &str) -> String {
        match (self.stdlib, self.write) {
            (false, false) => format!("READ({pointer});"),
            (false, true) => format!("WRITE({pointer});"),
            (true, _) => self.bytes(pointer, "1"),
        }
    }

    /// A statement that touches `count` bytes from `pointer` on.
    pub(super) fn bytes(self, pointer: &str, count: &str) -> String {
        match (self.stdlib, self.write) {
            (false, _) => format!(
                "for (i = 0; i < {count}; i++) {}",
                self.byte(&format!("{pointer} + i"))
            ),
            (true, false) => format!("published = memcpy(buffer, {pointer}, {count});"),
            (true, true) => format!("memset({pointer}, 'X', {count});"),
        }
    }
}

impl fmt::Display for Touch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let access = if self.stdlib { "stdlib" } else { "direct" };
        let action = if self.write { "write" } else { "read" };
        write!(f, "{access}_{action}")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Flow {
    Overflow,
    Underflow,
}

impl Flow {
    /// Every direction with every touch. The library functions only run upwards.
    pub(super) fn with_touches() -> impl Iterator<Item = (Self, Touch)> {
        let up = Touch::all().map(|touch| (Self::Overflow, touch));
        let down = Touch::all().map(|touch| (Self::Underflow, touch));
        up.chain(down.filter(|(_, touch)| !touch.stdlib))
    }
}
