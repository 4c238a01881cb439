//! Checks that `va_arg` reads an argument that the call has passed.

use ucsan_runtime::abi::Access;
use ucsan_runtime::abi::c::UCSAN_ABSENT;

use super::state::Instrumenter;
use crate::ir::{Kind, Opcode, Value};

/// The index of `reg_save_area` in a `va_list`.
const SAVED_REGISTERS: i64 = 3;

/// Whether an address is the one that clang's `va_arg` computes for an argument in a register.
pub fn is_saved_register(address: &Value) -> bool {
    if !address.is(Opcode::LLVMGetElementPtr)
        || !address.ty().is_pointer()
        || !address.operand(0).is(Opcode::LLVMLoad)
    {
        return false;
    }
    let field = address.operand(0).operand(0);
    field.is(Opcode::LLVMGetElementPtr)
        && field.operand_count() == 3
        && field.operand(2).integer() == Some(SAVED_REGISTERS)
        && field.indexed_type().kind() == Kind::Struct
        && field
            .indexed_type()
            .name()
            .starts_with("struct.__va_list_tag")
}

impl Instrumenter<'_> {
    /// `abi.h` says why models and the user's code compare differently.
    pub(super) fn check_passed(&mut self, address: Value) {
        let b = self.b;
        let mut word = if self.options.explores() {
            // The list may be input, whose pointer leads nowhere yet.
            let checked = self.check(address, 8, Access::Read);
            b.load_word(checked)
        } else {
            b.load_word(address)
        };
        if self.options.is_model {
            word = b.and(word, b.i64(!1));
        }
        self.when(b.eq(word, b.i64(UCSAN_ABSENT as u64)), |this| {
            this.tell_here("missing_argument", &[])
        });
    }
}
