//! Checks that `va_arg` reads an argument that the call has passed.

use ucsan_runtime::abi::Access;
use ucsan_runtime::abi::c::UCSAN_ABSENT;

use super::state::Instrumenter;
use crate::ir::{Kind, Opcode, Value};

/// The indices of `overflow_arg_area` and `reg_save_area` in a `va_list`.
const STACK: i64 = 2;
const SAVED_REGISTERS: i64 = 3;

fn loads_field(load: Value, index: i64) -> bool {
    if !load.is(Opcode::LLVMLoad) {
        return false;
    }
    let field = load.operand(0);
    field.is(Opcode::LLVMGetElementPtr)
        && field.operand_count() == 3
        && field.operand(2).integer() == Some(index)
        && field.indexed_type().kind() == Kind::Struct
        && field
            .indexed_type()
            .name()
            .starts_with("struct.__va_list_tag")
}

/// Whether an instruction computes the address at which clang's `va_arg` reads an argument.
pub fn is_place(instruction: &Value) -> bool {
    instruction.ty().is_pointer()
        && (loads_field(*instruction, STACK)
            || instruction.is(Opcode::LLVMGetElementPtr)
                && loads_field(instruction.operand(0), SAVED_REGISTERS))
}

impl Instrumenter<'_> {
    /// `abi.h` says why models and the user's code compare differently.
    pub(super) fn check_passed(&mut self, address: Value) {
        let b = self.b;
        let is_on_stack = address.is(Opcode::LLVMLoad);
        if self.options.explores() {
            let registers = if is_on_stack {
                b.load_word(b.offset(address.operand(0), 8))
            } else {
                b.bits(address.operand(0), 64)
            };
            let is_model = b.i32(self.options.is_model.into());
            self.tell_here("next_argument", &[registers, b.bits(address, 64), is_model]);
        }
        if is_on_stack {
            return;
        }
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
