//! Which values can have a label or a provenance at all. The rest cost nothing at run time.

use crate::ir::{Module, Opcode, Set, Value};
use crate::options::Options;
use crate::prepare::marks;

pub struct Flow {
    labelled: Set<Value>,
    derived: Set<Value>,
}

impl Flow {
    pub fn new(module: Module, function: Value, instructions: &[Value], options: &Options) -> Self {
        let comes_from_outside =
            |at: &Value| at.is(Opcode::LLVMLoad) || at.is_call() && !is_transparent(*at);
        let mut sources = function.parameters();
        sources.extend(instructions.iter().copied().filter(comes_from_outside));

        let is_undefined =
            |at: &Value| at.is(Opcode::LLVMFreeze) && module.is_annotated(*at, marks::UNDEFINED);
        let mut labelled = Set::default();
        if options.has_labels() {
            let undefined = instructions.iter().copied().filter(is_undefined);
            labelled = spread(sources.iter().copied().chain(undefined).collect(), |user| {
                !user.is(Opcode::LLVMAlloca)
            });
        }

        let is_address = |at: &Value| {
            let is_compound = |operand: Value| operand.is_constant() && operand.operand_count() > 0;
            at.ty().is_pointer() || at.is(Opcode::LLVMPtrToInt) || at.operands().any(is_compound)
        };
        sources.extend(instructions.iter().copied().filter(is_address));
        let can_carry = |value: Value| value.ty().has_provenance() || value.ty().is_composite();
        sources.retain(|&source| can_carry(source));
        Self {
            labelled,
            derived: spread(sources, |user| can_carry(user) && !user.is(Opcode::LLVMMul)),
        }
    }

    pub fn may_have_label(&self, value: Value) -> bool {
        self.labelled.contains(&value)
    }

    pub fn may_have_provenance(&self, value: Value) -> bool {
        self.derived.contains(&value)
    }
}

/// A call whose result depends on its operands alone, if it has shadows at all.
fn is_transparent(call: Value) -> bool {
    let callee = call.callee();
    callee.is_intrinsic() || callee.is_assembly() || marks::is_mark(call)
}

/// The sources, and all that is computed from them by users that `passes`.
fn spread(mut open: Vec<Value>, passes: impl Fn(Value) -> bool) -> Set<Value> {
    let mut reached: Set<_> = open.iter().copied().collect();
    while let Some(value) = open.pop() {
        let users = value.users();
        open.extend(users.filter(|&user| passes(user) && reached.insert(user)));
    }
    reached
}
