//! Names a part of the input as an lvalue of C.

use std::fmt;
use std::rc::Rc;

/// What it prints, `--where` reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Path {
    /// A variable, or the result of a call.
    Name(String),
    /// A part of an argument that a driver drew. It has a number, but no name in the source.
    Drawn(String),
    /// What this pointer points to.
    Behind(Rc<Path>),
    Member(Rc<Path>, String),
    /// An element of this array.
    Element(Rc<Path>, i64),
    /// The value so many places after this one.
    Neighbour(Rc<Path>, i64),
    /// A value at this offset that the declared type says nothing of, and the type of a pointer to it.
    Cast(Rc<Path>, i64, String),
}

/// As the operand of a postfix operator.
fn tight(operand: &impl fmt::Display) -> String {
    let text = operand.to_string();
    if text.starts_with(['*', '&']) {
        format!("({text})")
    } else {
        text
    }
}

impl Path {
    pub fn behind(self) -> Self {
        Self::Behind(self.into())
    }

    /// A field with no name is reached through its record.
    pub fn member(&self, name: &str) -> Self {
        if name.is_empty() {
            return self.clone();
        }
        Self::Member(self.clone().into(), name.into())
    }

    pub fn element(&self, index: i64) -> Self {
        Self::Element(self.clone().into(), index)
    }

    pub fn neighbour(&self, index: i64) -> Self {
        Self::Neighbour(self.clone().into(), index)
    }

    pub fn reinterpreted(&self, offset: i64, pointer: &str) -> Self {
        Self::Cast(self.clone().into(), offset, pointer.into())
    }

    /// This path, and then each that the one before is a part of or lies behind.
    pub fn steps(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |path| match path {
            Self::Name(_) | Self::Drawn(_) => None,
            Self::Behind(base)
            | Self::Member(base, _)
            | Self::Element(base, _)
            | Self::Neighbour(base, _)
            | Self::Cast(base, ..) => Some(base),
        })
    }

    /// Whether it starts from something that has no name in the source.
    pub fn is_drawn(&self) -> bool {
        self.steps().any(|step| matches!(step, Self::Drawn(_)))
    }

    /// For `array[index]`, the text of `array` and the index.
    pub fn subscript(&self) -> Option<(String, i64)> {
        match self {
            Self::Element(array, index) => Some((tight(array), *index)),
            Self::Neighbour(first, index) => Some((tight(&first.address()), *index)),
            _ => None,
        }
    }

    /// What people call it: a buffer goes by the name of the pointer to it.
    pub fn handle(&self) -> &Self {
        match self {
            Self::Behind(pointer) => pointer,
            _ => self,
        }
    }

    pub fn address(&self) -> String {
        match self {
            Self::Behind(pointer) => pointer.to_string(),
            _ => format!("&{self}"),
        }
    }

    /// The address `offset` bytes from this value's.
    pub fn displaced(&self, offset: i64) -> String {
        let address = self.address();
        match offset {
            0 => address,
            1.. => format!("(char *){address} + {offset}"),
            _ => format!("(char *){address} - {}", offset.unsigned_abs()),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) | Self::Drawn(name) => f.write_str(name),
            Self::Behind(pointer) => write!(f, "*{pointer}"),
            Self::Member(record, name) => match &**record {
                Self::Behind(pointer) => write!(f, "{}->{name}", tight(pointer)),
                _ => write!(f, "{}.{name}", tight(record)),
            },
            Self::Element(..) | Self::Neighbour(..) => {
                let (array, index) = self.subscript().unwrap_or_default();
                write!(f, "{array}[{index}]")
            }
            Self::Cast(base, 0, pointer) => write!(f, "*({pointer}){}", base.address()),
            Self::Cast(base, offset, pointer) => {
                write!(f, "*({pointer})({})", base.displaced(*offset))
            }
        }
    }
}
