//! Which object a computed pointer or 64-bit integer belongs to.

use super::Instrumenter;
use super::compute::Rule;
use crate::ir::{Opcode, Value};
use crate::prepare::marks;

impl Instrumenter<'_> {
    /// Of an instruction that has been appended.
    pub(super) fn derive_provenance(&mut self, instruction: Value) -> Value {
        use Opcode::*;
        let (b, none) = (self.b, self.b.i64(0));
        let Some(opcode) = instruction
            .opcode()
            .filter(|_| instruction.ty().has_provenance())
        else {
            return none;
        };
        let (x, y) = (
            instruction.operand(0),
            instruction.operands().last().unwrap_or(instruction),
        );
        match opcode {
            LLVMGetElementPtr if b.is_annotated(instruction, marks::WIDEN) => {
                self.leave_field("widen", x, &[x, instruction])
            }
            LLVMIntToPtr => self.leave_field("from_integer", x, &[x]),
            LLVMGetElementPtr | LLVMPtrToInt | LLVMBitCast => self.provenance(x),
            LLVMSelect => b.select(
                x,
                self.provenance(instruction.operand(1)),
                self.provenance(y),
            ),
            // A distance between addresses, the low bits of one, and the link of an xor list are none.
            LLVMSub if y.is(LLVMPtrToInt) => none,
            LLVMAnd
                if [x, y].iter().any(|mask| {
                    mask.integer()
                        .is_some_and(|mask| (0..1 << 32).contains(&mask))
                }) =>
            {
                none
            }
            LLVMXor if x.integer().is_none() && y.integer().is_none() => none,
            LLVMSub => match self.provenance(x) {
                own if own.is_zero() => none,
                own => b.select(b.is_clear(self.provenance(y)), own, none),
            },
            LLVMAdd | LLVMAnd | LLVMOr | LLVMXor => {
                match (self.provenance(x), self.provenance(y)) {
                    (p, q) if p.is_zero() || q.is_zero() => b.or(p, q),
                    (p, q) => b.select(b.or(b.is_clear(p), b.is_clear(q)), b.or(p, q), none),
                }
            }
            _ => none,
        }
    }

    /// Asks a hook whether `value` gets its whole object back, if it is confined to a field.
    fn leave_field(&mut self, hook: &str, value: Value, addresses: &[Value]) -> Value {
        let (b, provenance) = (self.b, self.provenance(value));
        // `FIELD_BIT` is the sign.
        self.unless(b.is_negative(provenance), provenance, |_| {
            b.ask(hook, b.int(64), &[&[provenance], addresses].concat())
        })
    }

    pub(super) fn narrow(&mut self, mark: Value) {
        let (b, start) = (self.b, mark.operand(0));
        let shadow = self.shadow(start);
        let provenance = b.ask(
            "narrow",
            b.int(64),
            &[
                shadow.provenance,
                start,
                shadow.label,
                mark.operand(1),
                mark.operand(2),
            ],
        );
        self.keep(mark);
        self.defer(mark, Rule::Same(start), provenance);
        self.spent.push(mark);
    }
}
