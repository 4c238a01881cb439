//! What preparation leaves for the instrumentation to find.

use crate::ir::Value;

/// A function of a pointer, a size and an offset: the pointer, confined to an array field.
pub const NARROW: &str = "ucsan.narrow";
/// A function that stands where assembly was dropped.
pub const DROPPED: &str = "ucsan.dropped";
/// A function that stands where an instruction was left out, because it cannot run in the explorer.
pub const SKIPPED: &str = "ucsan.skipped";
/// A function that stands at each `return` statement, where several share one `ret`.
pub const RETURN: &str = "ucsan.return";
/// A function of a flag: whether the float that is converted next fits its integer type.
pub const CONVERTED: &str = "ucsan.converted";
/// A function of a pointer, the hash of the name of the class that it must lead to, and whether a cast says so.
pub const CLASS: &str = "ucsan.class";
/// A function of the value of an enum that was just loaded, and the largest that its type holds.
pub const ENUM: &str = "ucsan.enum";
/// A function of an object and its size, at the end of its destructor.
pub const DESTROYED: &str = "ucsan.destroyed";
/// A function of two pointers: the first, which is the second less a constant in the source.
pub const WIDEN: &str = "ucsan.widen";
/// On a `freeze` of zero that stands for an uninitialised value.
pub const UNDEFINED: &str = "ucsan.undefined";
/// On a `switch` that the compiler made to leave a scope.
pub const CLEANUP: &str = "ucsan.cleanup";

/// Whether a call is a mark that gives its first operand another provenance.
pub fn is_mark(call: Value) -> bool {
    matches!(call.callee().name().as_str(), NARROW | WIDEN)
}

/// Whether an instruction only says something of a C++ object, and is no part of the program.
pub fn is_note(instruction: Value) -> bool {
    instruction.is_call()
        && matches!(
            instruction.callee().name().as_str(),
            CLASS | DESTROYED | ENUM
        )
}
