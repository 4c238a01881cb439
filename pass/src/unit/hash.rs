//! Hashes of code and data. Stored seeds digest them, so what they cover must not change.
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::ir::{Map, Module, Opcode, Value};
use crate::prepare::marks;

pub fn of_code(module: Module, function: Value) -> u64 {
    let is_own = |instruction: &Value| !marks::is_note(*instruction);
    let values = function.parameters().into_iter();
    let values = values.chain(function.instructions().filter(is_own));
    let numbers: Map<_, _> = values.zip(0u32..).collect();
    let state = &mut DefaultHasher::new();
    for instruction in function.instructions().filter(is_own) {
        let opcode = instruction.opcode();
        opcode.map(|opcode| opcode as u32).hash(state);
        instruction.ty().bits().hash(state);
        match opcode {
            Some(Opcode::LLVMICmp) => (instruction.int_predicate() as u32).hash(state),
            Some(Opcode::LLVMFCmp) => (instruction.real_predicate() as u32).hash(state),
            Some(Opcode::LLVMAlloca) => module.local_size(instruction).hash(state),
            Some(Opcode::LLVMGetElementPtr) => {
                module.constant_offset(instruction).hash(state);
                module.size(instruction.indexed_type()).hash(state);
            }
            Some(Opcode::LLVMExtractValue | Opcode::LLVMInsertValue) => {
                instruction.indices().hash(state)
            }
            Some(Opcode::LLVMSwitch) => instruction
                .cases()
                .iter()
                .for_each(|case| hash_constant(case.0, state)),
            _ => {}
        }
        if instruction.next().is_none() {
            for block in instruction.successors() {
                let mut instructions = std::iter::successors(Some(block.first()), |at| at.next());
                instructions.find_map(|at| numbers.get(&at)).hash(state);
            }
        }
        for operand in instruction.operands() {
            match numbers.get(&operand) {
                Some(number) => number.hash(state),
                None => hash_constant(operand, state),
            }
        }
    }
    state.finish()
}

pub fn of_data(initialiser: Value) -> u64 {
    let state = &mut DefaultHasher::new();
    hash_constant(initialiser, state);
    state.finish()
}

fn hash_constant(value: Value, state: &mut DefaultHasher) {
    if let Some(number) = value.integer() {
        number.hash(state);
    } else if value.is_variable() && value.is_local() && value.is_read_only() {
        // A literal's name counts the literals before it, and one with pointers may hold a line.
        let data = value.initialiser().filter(|data| data.is_data());
        data.map(Value::spelling).hash(state);
    } else if value.is_global() {
        value.name().hash(state);
    } else if value.is_assembly() {
        value.assembly().hash(state);
    } else if value.is_real() || value.is_data() {
        value.spelling().hash(state);
    } else if value.is_constant() && !value.is_block_address() {
        value
            .operands()
            .for_each(|operand| hash_constant(operand, state));
    }
}
