//! Hands the operands of each comparison to the runtime, so that the fuzzer can write one where
//! the input has the other.

use ucsan_runtime::abi::c::{UCSAN_FAST_CONSTANT, UCSAN_FAST_ORDERED};

use super::constants::Constants;
use crate::hooks::Hooks;
use crate::ir::{IntPredicate, Opcode, Value};

/// Where a function of the C library that compares bytes has its arguments.
struct TextComparison {
    texts: [usize; 2],
    /// The argument that limits the length of each text.
    limits: Option<[usize; 2]>,
    /// Whether a zero ends each text.
    terminated: bool,
}

impl TextComparison {
    fn of(symbol: &str) -> Option<Self> {
        let (texts, limits, terminated) = match symbol {
            "memcmp" | "bcmp" => ([0, 1], Some([2, 2]), false),
            "memmem" => ([0, 2], Some([1, 3]), false),
            "strncmp" | "strncasecmp" => ([0, 1], Some([2, 2]), true),
            "strcmp" | "strcasecmp" | "strcoll" | "strstr" | "strcasestr" => ([0, 1], None, true),
            _ => return None,
        };
        Some(Self {
            texts,
            limits,
            terminated,
        })
    }
}

/// Also adds the constants that the function compares with to `constants`.
pub fn log(b: Hooks, function: Value, constants: &mut Constants) {
    for instruction in function.instructions() {
        if instruction.is(Opcode::LLVMICmp) {
            log_numbers(b, instruction, constants);
        } else if instruction.is(Opcode::LLVMSwitch) {
            log_cases(b, instruction, constants);
        } else if instruction.is_call() && instruction.callee().is_function() {
            log_text(b, instruction, constants);
        }
    }
}

fn is_number(b: Hooks, value: Value) -> bool {
    (8..=64).contains(&value.ty().bits()) && value.ty() == b.int(value.ty().bits())
}

fn widened(b: Hooks, number: Value) -> Value {
    b.resize(number, b.int(64), true)
}

fn log_numbers(b: Hooks, comparison: Value, constants: &mut Constants) {
    let mut operands = [comparison.operand(0), comparison.operand(1)];
    operands.sort_by_key(|operand| !operand.is_constant());
    let [first, second] = operands;
    if !is_number(b, first) {
        return;
    }
    let mut flags = 0;
    if let Some(constant) = first.integer() {
        flags |= UCSAN_FAST_CONSTANT;
        constants.add_number(constant);
    }
    let predicate = comparison.int_predicate();
    if !matches!(predicate, IntPredicate::LLVMIntEQ | IntPredicate::LLVMIntNE) {
        flags |= UCSAN_FAST_ORDERED;
    }
    b.before(comparison);
    let outcome = b.compare(predicate, comparison.operand(0), comparison.operand(1));
    let outcome = b.bits(outcome, 32);
    let arguments = [widened(b, first), widened(b, second), b.i32(flags), outcome];
    b.tell("compare_numbers", &arguments);
}

fn log_cases(b: Hooks, switch: Value, constants: &mut Constants) {
    let value = switch.operand(0);
    let mut cases = Vec::new();
    for case in switch.cases().iter().filter_map(|case| case.0.integer()) {
        constants.add_number(case);
        cases.push(b.i64(case as u64));
    }
    if is_number(b, value) && !cases.is_empty() {
        b.before(switch);
        let table = b.add_table("ucsan.cases", &cases, true);
        let count = b.i32(cases.len() as u32);
        b.tell("compare_cases", &[widened(b, value), table, count]);
    }
}

fn log_text(b: Hooks, call: Value, constants: &mut Constants) {
    let Some(kind) = TextComparison::of(&call.callee().symbol()) else {
        return;
    };
    // Old C may declare such a function with other parameters.
    let given = call.arguments();
    let mut arguments = Vec::new();
    b.before(call);
    for side in 0..2 {
        let text = given.get(kind.texts[side]).copied();
        let limit = match kind.limits {
            Some(limits) => given.get(limits[side]).copied(),
            None => Some(b.i64(u64::MAX)),
        };
        match (text, limit) {
            (Some(text), Some(limit)) if text.ty().is_pointer() && is_number(b, limit) => {
                constants.add_compared(text);
                arguments.extend([text, b.bits(limit, 64)]);
            }
            _ => return,
        }
    }
    arguments.push(b.i32(kind.terminated.into()));
    b.tell("compare_text", &arguments);
}
