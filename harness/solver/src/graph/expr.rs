//! The handle by which an expression is known.

/// An expression of 1 to 128 bits. Truth values are one bit wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(pub(super) u32);

impl Expr {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}
