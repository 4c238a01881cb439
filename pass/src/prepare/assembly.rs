//! Inline assembly whose meaning is known, and assembly that cannot be kept.

use super::{arithmetic, marks};
use crate::ir::{Builder, Kind, Opcode, Value};
use crate::options::Options;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assembly {
    Keep,
    /// Some of the module's does not assemble.
    Drop,
}

/// These change nothing that a run with one thread and no interrupts could see.
const MASKS_INTERRUPTS: &[&str] = &["cli", "sti", "clac", "stac"];
/// Instructions that only a kernel may use, and calls, whose target would not be instrumented.
const CANNOT_RUN: &str = "cli sti clac stac hlt clts swapgs invd wbinvd invlpg invpcid lgdt lidt lldt ltr \
    rdmsr wrmsr xsetbv in inb inw inl insb insw insl out outb outw outl outsb outsw outsl call callq";

fn cannot_run(text: &str) -> bool {
    let mut mnemonics = text.split(['\n', ';']).filter_map(|statement| {
        let is_prefix = |word: &&str| word.ends_with(':') || *word == "rep";
        statement.split_whitespace().find(|word| !is_prefix(word))
    });
    mnemonics.any(|mnemonic| CANNOT_RUN.split(' ').any(|known| known == mnemonic))
        || ["%cr", "%db", "%dr", "%gs:"]
            .iter()
            .any(|register| text.contains(register))
}

pub fn simplify(b: Builder, call: Value, options: &Options, assembly: Assembly) -> Option<Value> {
    if !call.is_call() || !call.callee().is_assembly() {
        return None;
    }
    let (text, constraints) = call.callee().assembly();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_plain = call.is(Opcode::LLVMCall);
    if is_plain && let Some(inputs) = tied_inputs(call, &constraints) {
        if text.is_empty() || text.starts_with('#') && !call.callee().assembly().0.contains('\n') {
            // It only hides its operands from the optimiser, which still gets its barrier.
            if !inputs.is_empty() {
                let mut inputs = inputs.into_iter();
                call.replace_uses(
                    b.assemble(call.ty(), &mut |ty| inputs.next().unwrap_or(ty.zero())),
                );
            }
            if options.explores() {
                call.erase();
            }
            return None;
        }
        if let [input] = inputs[..]
            && swaps_bytes(&text, input.ty().bits())
        {
            let name = format!("llvm.bswap.i{}", input.ty().bits());
            return Some(b.call_named(&name, input.ty(), &[input]));
        }
    }
    if is_plain
        && options.explores()
        && call.ty().kind() == Kind::Void
        && MASKS_INTERRUPTS.contains(&text.trim_end_matches(';'))
    {
        call.erase();
        return None;
    }
    if is_plain
        && options.explores()
        && let Some(result) = arithmetic::expand(b, call)
    {
        return Some(result);
    }
    let is_skipped = options.explores() && cannot_run(&call.callee().assembly().0);
    if assembly == Assembly::Drop || is_skipped {
        let mark = if is_skipped {
            marks::SKIPPED
        } else {
            marks::DROPPED
        };
        b.call_named(mark, b.void(), &[]);
        match call.ty().kind() {
            _ if !is_plain => call.set_callee(call.callee().emptied_assembly()),
            Kind::Void => call.erase(),
            _ => return Some(call.ty().zero()),
        }
    }
    None
}

/// For each result, the input that is in its register at the start; none unless all have one.
fn tied_inputs(call: Value, constraints: &str) -> Option<Vec<Value>> {
    let is_result = |constraint: &str| constraint.starts_with('=') && !constraint.contains('*');
    let operands = constraints
        .split(',')
        .filter(|constraint| !constraint.starts_with(['~', '!']));
    let inputs = operands.clone().filter(|constraint| !is_result(constraint));
    let inputs: Vec<_> = inputs.zip(call.arguments()).collect();
    let mut tied = Vec::new();
    for (number, _) in operands.enumerate().filter(|operand| is_result(operand.1)) {
        let ty = match call.ty().kind() {
            Kind::Struct => call.ty().member(tied.len() as u64),
            _ => call.ty(),
        };
        let &(_, input) = inputs.iter().find(|input| input.0.parse() == Ok(number))?;
        if input.ty() != ty || ty.is_composite() {
            return None;
        }
        tied.push(input);
    }
    Some(tied)
}

fn swaps_bytes(text: &str, bits: u32) -> bool {
    let text = text.trim_end_matches(';').replace(", ", ",");
    let Some((mnemonic, operands)) = text.split_once(' ') else {
        return false;
    };
    match (mnemonic, bits) {
        ("bswap" | "bswapl", 32) => matches!(operands, "$0" | "${0:k}"),
        ("bswap" | "bswapq", 64) => matches!(operands, "$0" | "${0:q}"),
        ("rorw" | "rolw", 16) => matches!(operands, "$$8,$0" | "$$8,${0:w}"),
        ("xchgb" | "xchg", 16) => matches!(operands, "${0:b},${0:h}" | "${0:h},${0:b}"),
        _ => false,
    }
}
