//! Which object a computed pointer or 64-bit integer belongs to.

use super::state::{Instrumenter, Rule, Shadow};
use crate::ir::{Opcode, Value};

/// Above any offset within an object, and below the tags that programs put in pointers.
const HIGH_BIT: u64 = 1 << 40;

impl Instrumenter<'_> {
    /// Of an instruction that has been appended.
    pub(super) fn derive_provenance(&mut self, instruction: Value) -> Value {
        use Opcode::*;
        let (b, none) = (self.b, self.b.i64(0));
        let Some(opcode) = instruction.opcode() else {
            return none;
        };
        let x = instruction.operand(0);
        let y = instruction.operands().last().unwrap_or(instruction);
        match opcode {
            _ if !instruction.ty().has_provenance() => none,
            LLVMIntToPtr => self.leave_field("from_integer", x, &[x]),
            LLVMGetElementPtr | LLVMPtrToInt | LLVMBitCast => self.provenance(x),
            LLVMSelect => b.select(
                x,
                self.provenance(instruction.operand(1)),
                self.provenance(y),
            ),
            // The distance between two addresses belongs to neither, even if one is of unknown origin.
            LLVMSub if y.is(LLVMPtrToInt) => none,
            LLVMSub => match self.provenance(x) {
                own if own.is_zero() => none,
                own => b.select(
                    b.and(b.slt(y, b.i64(HIGH_BIT)), b.is_clear(self.provenance(y))),
                    own,
                    none,
                ),
            },
            // Nor does the link of an xor list.
            LLVMXor if x.integer().is_none() && y.integer().is_none() => none,
            LLVMAnd => {
                // Nor do the low bits of an address.
                let masked = |value, mask| match self.provenance(value) {
                    own if own.is_zero() => none,
                    own => b.select(b.is_set(b.and(mask, b.i64(HIGH_BIT))), own, none),
                };
                self.sole(masked(x, y), masked(y, x))
            }
            LLVMAdd | LLVMOr | LLVMXor => self.sole(self.provenance(x), self.provenance(y)),
            _ => none,
        }
    }

    /// The one of two provenances that is known, unless both are.
    fn sole(&self, p: Value, q: Value) -> Value {
        let b = self.b;
        if p.is_zero() || q.is_zero() {
            b.or(p, q)
        } else {
            b.select(b.or(b.is_clear(p), b.is_clear(q)), b.or(p, q), b.i64(0))
        }
    }

    /// Asks a hook whether `value` gets its whole object back, if it is confined to a field.
    fn leave_field(&mut self, hook: &str, value: Value, addresses: &[Value]) -> Value {
        let (b, provenance) = (self.b, self.provenance(value));
        // `FIELD_BIT` is the sign.
        self.unless(b.is_negative(provenance), provenance, |_| {
            b.provenance(hook, &[&[provenance], addresses].concat())
        })
    }

    pub(super) fn widen(&mut self, mark: Value) {
        let from = mark.operand(1);
        let provenance = self.leave_field("widen", from, &[from, mark.operand(0)]);
        self.spend(mark, provenance);
    }

    pub(super) fn narrow(&mut self, mark: Value) {
        let start = mark.operand(0);
        if !self.options.explores()
            && let Some(pointers) = only_accessed(mark)
        {
            // Comparing each access with the field is quicker than making an object of it.
            self.confined
                .extend(pointers.into_iter().map(|pointer| (pointer, mark)));
            return self.spend(mark, self.provenance(start));
        }
        let shadow = self.shadow(start);
        self.spend(mark, self.narrowed(mark, shadow));
    }

    pub(super) fn narrowed(&self, mark: Value, start: Shadow) -> Value {
        let [address, size, offset] = [0, 1, 2].map(|index| mark.operand(index));
        let arguments = [start.provenance, address, start.label, size, offset];
        self.b.provenance("narrow", &arguments)
    }

    fn spend(&mut self, mark: Value, provenance: Value) {
        self.keep(mark);
        self.defer(mark, Rule::Same(mark.operand(0)), provenance);
        self.spent.push(mark);
    }
}

/// A pointer and those derived from it, unless one is put to any use but an access.
pub fn only_accessed(pointer: Value) -> Option<Vec<Value>> {
    let (mut all, mut next) = (vec![pointer], 0);
    while let Some(&pointer) = all.get(next) {
        for user in pointer.users() {
            if user.is(Opcode::LLVMGetElementPtr) && user.ty().is_pointer() {
                all.push(user);
            } else if !user.accesses(pointer) {
                return None;
            }
        }
        next += 1;
    }
    Some(all)
}
