//! A case is one bug, with the programs that commit it and the programs that do not.

use std::path::PathBuf;

/// Cases that are scored together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Suite {
    /// The 232 cases of MSET.
    Core,
    /// More library functions, sizes and kinds of object, frees that need no particular C library,
    /// and errors that are no bad access.
    Extended,
    /// Files that a user added under names of their own.
    Custom,
}

impl Suite {
    pub const ALL: [Self; 3] = [Self::Core, Self::Extended, Self::Custom];
}

/// The type of a bug: one column of the score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Bug {
    Linear,
    NonLinear,
    TypeConfusion,
    UseAfter,
    DoubleFree,
    MisuseOfFree,
    LibcFunction,
    ObjectSize,
    BadFree,
    ObjectKind,
    BadOperation,
    Other,
}

/// Each bug type with the prefix of its cases' names, its title and its suite.
#[rustfmt::skip]
const BUGS: [(Bug, &str, &str, Suite); 12] = [
    (Bug::Linear, "linear_ooba", "Linear OOBA", Suite::Core),
    (Bug::NonLinear, "non_linear_ooba", "Non-linear OOBA", Suite::Core),
    (Bug::TypeConfusion, "type_confusion_ooba", "Type confusion OOBA", Suite::Core),
    (Bug::UseAfter, "use_after_star", "Use-after-*", Suite::Core),
    (Bug::DoubleFree, "double_free", "Double-free", Suite::Core),
    (Bug::MisuseOfFree, "misuse_of_free", "Misuse-of-free", Suite::Core),
    (Bug::LibcFunction, "libc_function", "Library functions", Suite::Extended),
    (Bug::ObjectSize, "object_size", "Object sizes", Suite::Extended),
    (Bug::BadFree, "bad_free", "Bad frees", Suite::Extended),
    (Bug::ObjectKind, "object_kind", "Kinds of object", Suite::Extended),
    (Bug::BadOperation, "bad_operation", "Bad operations", Suite::Extended),
    (Bug::Other, "other", "Other", Suite::Custom),
];

impl Bug {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        BUGS.iter().map(|row| row.0)
    }

    pub(crate) fn of_case(name: &str) -> Self {
        let begins = |bug: &Self| {
            name.strip_prefix(bug.name())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
        };
        Self::all().find(begins).unwrap_or(Self::Other)
    }

    /// The key in JSON, with which the names of its cases begin.
    pub fn name(self) -> &'static str {
        BUGS[self as usize].1
    }

    pub fn title(self) -> &'static str {
        BUGS[self as usize].2
    }

    pub fn suite(self) -> Suite {
        BUGS[self as usize].3
    }
}

/// One C program.
#[derive(Clone, Debug)]
pub struct Program {
    /// The file's name without `.c`.
    pub name: String,
    pub source: String,
    /// The file that a user keeps it in. The evaluator writes out a program that has none.
    pub(crate) file: Option<PathBuf>,
}

/// One bug.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub name: String,
    /// Programs of the same structure without the bug. A sanitizer must let them finish.
    pub validations: Vec<Program>,
    /// Programs that each commit the bug in another way. A sanitizer must stop them all.
    pub variants: Vec<Program>,
}

impl Case {
    pub fn bug(&self) -> Bug {
        Bug::of_case(&self.name)
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.validations.iter().chain(&self.variants)
    }
}
