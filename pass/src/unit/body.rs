//! What a function uses, and a hash of its code.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use ucsan_model::Body;

use super::{Catalogue, arguments};
use crate::ir::{Map, Module, Opcode, Set, Value};

impl Catalogue {
    pub(super) fn body(&mut self, function: Value) -> Body {
        let instructions = function.instructions();
        let (uses_functions, uses_globals) =
            self.uses(instructions.iter().flat_map(|at| at.operands()));
        Body {
            name: function
                .scope()
                .map_or_else(|| function.symbol(), |scope| scope.facts().name.read()),
            position: self.sites.start_of(function),
            arguments: arguments::describe(self.builder.module, function),
            steps_back: arguments::steps_back(self.builder.module, function),
            variadic: function.value_type().is_variadic(),
            uses_functions,
            uses_globals,
            sites: 0..0,
            hash: hash(self.builder.module, function, &instructions),
        }
    }

    /// The functions and the globals that these values mention.
    pub(super) fn uses(&self, values: impl IntoIterator<Item = Value>) -> (Vec<u32>, Vec<u32>) {
        let (mut functions, mut globals) = (BTreeSet::new(), BTreeSet::new());
        let mut open: Vec<_> = values
            .into_iter()
            .filter(|value| value.is_constant())
            .collect();
        let mut seen = Set::default();
        while let Some(value) = open.pop() {
            match self.index(value) {
                Some(index) if value.is_variable() => _ = globals.insert(index),
                Some(index) => _ = functions.insert(index),
                None if value.is_function() || value.is_variable() || value.is_block_address() => {}
                None if value.operand_count() > 0 && seen.insert(value) => {
                    open.extend(value.operands())
                }
                None => {}
            }
        }
        (
            functions.into_iter().collect(),
            globals.into_iter().collect(),
        )
    }
}

fn hash(module: Module, function: Value, instructions: &[Value]) -> u64 {
    let numbers: Map<_, _> = function
        .parameters()
        .into_iter()
        .chain(instructions.iter().copied())
        .zip(0u32..)
        .collect();
    let state = &mut DefaultHasher::new();
    for &instruction in instructions {
        (
            instruction.opcode().map(|opcode| opcode as u32),
            instruction.ty().bits(),
        )
            .hash(state);
        match instruction.opcode() {
            Some(Opcode::LLVMICmp) => (instruction.int_predicate() as u32).hash(state),
            Some(Opcode::LLVMFCmp) => (instruction.real_predicate() as u32).hash(state),
            Some(Opcode::LLVMAlloca) => module.local_size(instruction).hash(state),
            Some(Opcode::LLVMGetElementPtr) => {
                (
                    module.constant_offset(instruction),
                    module.size(instruction.indexed_type()),
                )
                    .hash(state);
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
            instruction
                .successors()
                .iter()
                .for_each(|block| numbers.get(&block.first()).hash(state));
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

pub(super) fn hash_data(initialiser: Value) -> u64 {
    let state = &mut DefaultHasher::new();
    hash_constant(initialiser, state);
    state.finish()
}

fn hash_constant(value: Value, state: &mut DefaultHasher) {
    if let Some(number) = value.integer() {
        number.hash(state);
    } else if value.is_variable() && value.is_local() && value.is_read_only() {
        // A literal's name counts the literals before it, and one with pointers may hold a line.
        value
            .initialiser()
            .filter(|data| data.is_data())
            .map(Value::spelling)
            .hash(state);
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
