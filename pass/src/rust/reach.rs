//! Whether an entry can reach unsafe or foreign code outside the standard library, and which
//! unsafe blocks a run does reach.

use ucsan_model::demangle;
use ucsan_model::driver::{Block, CALL_PREFIX, DRIVER_FOLDER, REACHED, is_toolchain_file};

use super::origin::{file_of, is_mangled, is_users};
use crate::ir::{Builder, Location, Map, Opcode, Set, Value};

pub struct Reach<'a> {
    is_unsafe: &'a dyn Fn(&str, u32) -> bool,
    /// For a function or variable, whether it is unsafe itself, and the globals that it names.
    known: Map<Value, (bool, Vec<Value>)>,
}

impl<'a> Reach<'a> {
    pub fn new(is_unsafe: &'a dyn Fn(&str, u32) -> bool) -> Self {
        let known = Map::default();
        Self { is_unsafe, known }
    }

    pub fn reaches_unsafe(&mut self, entry: Value) -> bool {
        let (mut seen, mut left) = (Set::default(), vec![entry]);
        while let Some(global) = left.pop() {
            if seen.insert(global) {
                let look = || (contains_unsafe(global, self.is_unsafe), uses(global));
                let (is_unsafe, uses) = self.known.entry(global).or_insert_with(look);
                if *is_unsafe {
                    return true;
                }
                left.extend(&*uses);
            }
        }
        false
    }
}

/// Calls the runtime before the function's first instruction in each block.
pub fn mark_blocks(b: Builder, function: Value, blocks: &[Block]) {
    if !has_users_code(function) || function.is_declaration() || function.has_attribute("naked") {
        return;
    }
    let mut left = Vec::from_iter(blocks);
    for instruction in function
        .blocks_in_order()
        .into_iter()
        .flat_map(|own| own.instructions())
    {
        let is_fixed = [Opcode::LLVMPHI, Opcode::LLVMLandingPad, Opcode::LLVMAlloca];
        if let Some(at) = instruction.location()
            && !is_fixed.iter().any(|&opcode| instruction.is(opcode))
        {
            let holds_line = |own: &&Block| (own.start.0..=own.end.0).contains(&at.line());
            if !left.iter().any(holds_line) {
                continue;
            }
            let (before, path) = (left.len(), at.scope().path());
            let file = path.to_string_lossy();
            left.retain(|own| !own.holds(&file, at.line(), at.column()));
            if left.len() < before {
                b.before(instruction).call_named(REACHED, b.void(), &[]);
            }
        }
    }
}

/// The nodes of the driver may have some, from the crate's macros.
fn has_users_code(function: Value) -> bool {
    let is_of_node = |file: String| file.strip_prefix(DRIVER_FOLDER) == Some("/driver.rs");
    is_users(function) || file_of(function).is_some_and(is_of_node)
}

pub fn contains_unsafe(global: Value, is_unsafe: &dyn Fn(&str, u32) -> bool) -> bool {
    if !global.is_function() || !has_users_code(global) {
        return false;
    }
    let is_foreign = |callee: Value| {
        callee.is_function()
            && callee.is_declaration()
            && !callee.is_intrinsic()
            && !is_mangled(&callee.name())
    };
    let in_block = |at: Location| {
        let path = at.scope().path();
        let file = path.to_string_lossy();
        !is_toolchain_file(&file) && is_unsafe(&file, at.line())
    };
    global.instructions().any(|instruction| {
        instruction.is_call() && is_foreign(instruction.callee())
            || instruction.location().is_some_and(in_block)
    })
}

/// The functions and variables that one names.
pub fn named_by(global: Value) -> Vec<Value> {
    let mut left: Vec<Value> = if global.is_function() {
        global.instructions().flat_map(Value::operands).collect()
    } else if global.is_alias() {
        vec![global.unaliased()]
    } else {
        global.initialiser().into_iter().collect()
    };
    let mut found = Vec::new();
    while let Some(value) = left.pop() {
        if value.is_global() {
            found.push(value);
        } else if value.is_constant() {
            left.extend(value.operands());
        }
    }
    found
}

/// What the driver does to build, examine and drop values does not count.
fn uses(global: Value) -> Vec<Value> {
    let mut found = named_by(global);
    let in_driver = |global: Value| {
        global.is_function() && file_of(global).is_some_and(|file| file.starts_with(DRIVER_FOLDER))
    };
    if in_driver(global) {
        found.retain(|&used| match in_driver(used) {
            true => used.name().starts_with(CALL_PREFIX) || passes_call_on(used),
            false => !demangle(&used.name()).starts_with("core::ptr::drop_in_place"),
        });
    }
    found
}

/// Whether a function of the driver stands between an entry and the call that it is for.
fn passes_call_on(function: Value) -> bool {
    let path = demangle(&function.name());
    let helpers = [
        "doubles::attempt",
        "doubles::block_on",
        "doubles::formatted",
    ];
    // A closure in a node, or an item of an example.
    let is_nested =
        |(_, rest): (&str, &str)| rest.trim_start_matches(char::is_numeric).starts_with("::");
    path.split_once("ucsan_driver::n").is_some_and(is_nested)
        || helpers.iter().any(|name| path.contains(name))
}
