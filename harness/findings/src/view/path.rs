//! How the source language spells a part of the input. A new language starts here and in `value`.

use std::fmt;

/// An lvalue. What it prints, `--where` reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Path {
    Plain(String),
    /// What this pointer points to.
    Behind(String),
}

impl Path {
    /// As the operand of a postfix operator.
    fn tight(text: &str) -> String {
        match text.starts_with(['*', '&']) {
            true => format!("({text})"),
            false => text.to_owned(),
        }
    }

    /// A field with no name is reached through its record.
    pub fn member(&self, name: &str) -> Self {
        match self {
            _ if name.is_empty() => self.clone(),
            Self::Plain(text) => Self::Plain(format!("{}.{name}", Self::tight(text))),
            Self::Behind(pointer) => Self::Plain(format!("{}->{name}", Self::tight(pointer))),
        }
    }

    /// An element of this array.
    pub fn element(&self, index: i64) -> Self {
        Self::Plain(format!("{}[{index}]", Self::tight(&self.to_string())))
    }

    /// The value `index` places after this one.
    pub fn neighbour(&self, index: i64) -> Self {
        Self::Plain(format!("{}[{index}]", Self::tight(&self.address())))
    }

    pub fn address(&self) -> String {
        match self {
            Self::Plain(text) => format!("&{text}"),
            Self::Behind(pointer) => pointer.clone(),
        }
    }

    /// The address `offset` bytes from this value's.
    pub fn displaced(&self, offset: i64) -> String {
        let sign = if offset < 0 { '-' } else { '+' };
        match offset {
            0 => self.address(),
            _ => format!(
                "(char *){} {sign} {}",
                self.address(),
                offset.unsigned_abs()
            ),
        }
    }

    /// A value that the declared type says nothing of; `pointer` is the type of a pointer to it.
    pub fn reinterpreted(&self, offset: i64, pointer: &str) -> Self {
        Self::Plain(match offset {
            0 => format!("*({pointer}){}", self.address()),
            _ => format!("*({pointer})({})", self.displaced(offset)),
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) => f.write_str(text),
            Self::Behind(pointer) => write!(f, "*{pointer}"),
        }
    }
}
