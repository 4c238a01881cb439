//! Tells the optimiser that the program's memory, each shadow and the runtime's tables are apart.
//! It can then keep an object's bounds in registers across the program's stores.

use ucsan_runtime::abi::layout::{PLACES, PROVENANCES};

use crate::fast::counters;
use crate::hooks::Hooks;
use crate::ir::{Opcode, Value};

const PROGRAM: &str = "program";
const OBJECTS: &str = "objects";
const CELLS: &str = "provenances";
const SLOTS: &str = "slots";
const COUNTERS: &str = "counters";
const START_UP: &str = "start-up";

/// For code without labels, where hooks leave the states alone.
pub fn separate(b: Hooks, function: Value) {
    for instruction in function.instructions() {
        let region = match instruction.accessed() {
            Some(address) => of_address(b, address),
            None if instruction.is(Opcode::LLVMCall) => {
                match instruction.callee().name().as_str() {
                    "__ucsan_local" | "__ucsan_local_end" | "__ucsan_leave" => OBJECTS,
                    // What these add to the tables, no older provenance leads to.
                    "__ucsan_narrow" | "__ucsan_widen" | "__ucsan_from_integer" => SLOTS,
                    name if name.starts_with("llvm.mem") => PROGRAM,
                    _ => continue,
                }
            }
            _ => continue,
        };
        b.set_region(instruction, region);
    }
}

fn of_address(b: Hooks, address: Value) -> &'static str {
    let (base, offset) = b.base_and_offset(address);
    if base == b.thread(0) {
        let is_count =
            offset as usize == std::mem::offset_of!(ucsan_runtime::abi::c::ucsan_thread, locals);
        return if is_count { OBJECTS } else { SLOTS };
    }
    if base.is_variable() && base.name() == "ucsan.provenances" {
        return START_UP;
    }
    if base.is_variable() && base.name().starts_with(counters::NAME) {
        return COUNTERS;
    }
    if !base.is(Opcode::LLVMIntToPtr) {
        return PROGRAM;
    }
    let mut start = base.operand(0);
    if start.is(Opcode::LLVMAdd) {
        start = start.operand(1);
    }
    match start.integer().map(|start| start as u64) {
        Some(PLACES) => OBJECTS,
        Some(PROVENANCES) => CELLS,
        _ => PROGRAM,
    }
}
