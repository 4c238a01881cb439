//! What a caller asks of the pass.

/// If clang annotates every field with this text, a global's first field gets bounds like any other.
pub const FIELD_ANNOTATION: &str = "ucsan.field";

/// What the instrumented code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Any function can be the entry, and input is traced.
    Explore,
    /// A whole program with the checkers alone.
    Check {
        /// Also look for uses of uninitialised memory.
        uninitialised: bool,
        /// Keep only the line tables of the debug information, which makes optimising much quicker.
        lines_only: bool,
    },
    /// The fast tier's program: the checkers alone, and a counter on each edge.
    Fuzz(Entries),
    /// Its companion, which checks nothing and logs the operands of comparisons.
    Compare(Entries),
}

/// The functions that the fast tier can start at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entries {
    Exported,
    /// Also `static` and `inline` ones, which then stay in the program after they have been inlined.
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub purpose: Purpose,
    /// Tells this unit from all others in a program. Only the low 40 bits count.
    pub unit_id: u64,
    /// The unit is one of the runtime's library models.
    pub is_model: bool,
    /// How hard to optimise after instrumenting, as in `-O0` to `-O3`.
    pub optimisation: u8,
    /// Confine a pointer derived from an array field to that field.
    pub field_bounds: bool,
}

impl Options {
    pub(crate) fn explores(&self) -> bool {
        self.purpose == Purpose::Explore
    }

    /// Whether the code goes into an executable that is loaded at a fixed address.
    pub(crate) fn has_fixed_address(&self) -> bool {
        !matches!(self.purpose, Purpose::Check { .. })
    }

    /// Whether the code is made as fast as it can be, with provenance as its only shadow.
    pub(crate) fn is_tuned(&self) -> bool {
        !self.has_labels() && self.optimisation > 0
    }

    pub(crate) fn has_labels(&self) -> bool {
        match self.purpose {
            Purpose::Explore => true,
            Purpose::Check { uninitialised, .. } => uninitialised,
            Purpose::Fuzz(_) | Purpose::Compare(_) => false,
        }
    }
}
