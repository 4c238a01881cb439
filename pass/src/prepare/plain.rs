//! Small rewrites that leave each instruction one meaning.

use super::marks;
use crate::ir::{Builder, Kind, Opcode, Value};
use crate::options::Options;

pub fn simplify(b: Builder, instruction: Value, options: &Options) -> Option<Value> {
    use Opcode::*;
    if options.has_labels() {
        // Each use of `undef` may see other bits, so the hooks would not see what the code does.
        let operands = (0..).zip(instruction.operands());
        for (index, operand) in operands.filter(|(_, operand)| operand.is_undefined()) {
            instruction.set_operand(index, operand.ty().zero());
        }
    }
    let ty = instruction.ty();
    match instruction.opcode()? {
        LLVMShl | LLVMLShr | LLVMAShr if ty.bits().is_power_of_two() => {
            // As the hardware does.
            instruction.set_operand(1, b.and(instruction.operand(1), ty.constant(ty.bits() - 1)));
            None
        }
        LLVMPtrToInt | LLVMPtrToAddr
            if instruction.operand(0).ty().is_pointer()
                && (ty.bits() != 64 || instruction.is(LLVMPtrToAddr)) =>
        {
            Some(b.bits(instruction.operand(0), ty.bits()))
        }
        LLVMIntToPtr if ty.is_pointer() && instruction.operand(0).ty().bits() != 64 => {
            Some(b.reinterpret(instruction.operand(0), ty))
        }
        // Another address space, such as a kernel's `__seg_gs`, has no memory behind it here.
        LLVMLoad | LLVMStore
            if options.explores()
                && instruction
                    .operands()
                    .last()
                    .is_some_and(|at| !at.ty().is_pointer()) =>
        {
            b.call_named(marks::SKIPPED, b.void(), &[]);
            if instruction.is(LLVMLoad) {
                return Some(ty.zero());
            }
            instruction.erase();
            None
        }
        LLVMAlloca if !instruction.is_static_local() => {
            let count = b.bits(instruction.operand(0), 64);
            let bytes = b.mul(count, b.i64(b.size(instruction.allocated_type())));
            Some(b.alloca(b.int(8), bytes).aligned(instruction.alignment()))
        }
        LLVMCall | LLVMInvoke => match instruction.intrinsic() {
            Some(name) if instruction.is(LLVMCall) => intrinsic(b, &name, instruction, options),
            _ => {
                call(b, instruction, options);
                None
            }
        },
        _ => None,
    }
}

fn call(b: Builder, call: Value, options: &Options) {
    if call.must_be_tail_call() && (!options.explores() || call.called_type().is_variadic()) {
        return;
    }
    if call.is(Opcode::LLVMCall) {
        call.make_ordinary_call();
    }
    // The copy that the calling convention makes is neither checked nor shadowed.
    for (index, argument) in (0..).zip(call.arguments()) {
        if let Some(ty) = call.parameter_type(index, "byval") {
            let stated = call.parameter_alignment(index).unwrap_or(8);
            let alignment = stated.max(b.alignment(ty));
            let copy = b.add_local(call.block().function(), ty).aligned(alignment);
            b.copy(copy, argument, b.size(ty));
            call.set_operand(index, copy);
        }
    }
}

fn intrinsic(b: Builder, name: &str, call: Value, options: &Options) -> Option<Value> {
    let ty = call.ty();
    match name {
        "assume"
        | "experimental.noalias.scope.decl"
        | "sideeffect"
        | "donothing"
        | "var.annotation"
        | "fake.use"
        | "invariant.end" => call.erase(),
        "prefetch" if options.has_labels() => call.erase(),
        // Clang's trap for a missing `return` keeps the line before it. The `ret` has the closing brace.
        "trap"
            if !super::is_optimised(call.block().function())
                && call
                    .next()
                    .is_some_and(|next| next.is(Opcode::LLVMUnreachable)) =>
        {
            let mut instructions = call.block().function().instructions();
            b.locate(Some(
                instructions
                    .find(|at| at.is(Opcode::LLVMRet))?
                    .source_location()?,
            ));
            b.call_named("llvm.trap", b.void(), &[]);
            call.erase();
        }
        "expect"
        | "expect.with.probability"
        | "annotation"
        | "ptr.annotation"
        | "ssa.copy"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "arithmetic.fence" => return Some(call.operand(0)),
        "threadlocal.address"
            if call.operand(0).is_global() && !call.operand(0).is_thread_local() =>
        {
            return Some(call.operand(0));
        }
        "objectsize" if call.operand(1).is_zero() => return Some(ty.ones()),
        "invariant.start" | "is.constant" | "objectsize" => return Some(ty.zero()),
        "ptrmask" if ty.kind() == Kind::Pointer => {
            return Some(b.reinterpret(b.and(b.bits(call.operand(0), 64), call.operand(1)), ty));
        }
        _ => {}
    }
    None
}
