//! Whether an entry can reach unsafe or foreign code outside the standard library.

use ucsan_model::demangle;
use ucsan_model::driver::{CALL_PREFIX, DRIVER_FOLDER};

use super::origin::{file_of, is_mangled, is_users};
use crate::ir::{Location, Map, Set, Value};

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

fn contains_unsafe(global: Value, is_unsafe: &dyn Fn(&str, u32) -> bool) -> bool {
    if !global.is_function() || !is_users(global) {
        return false;
    }
    let is_foreign = |callee: Value| {
        callee.is_function()
            && callee.is_declaration()
            && !callee.is_intrinsic()
            && !is_mangled(&callee.name())
    };
    let in_block = |at: Location| is_unsafe(&at.scope().path().to_string_lossy(), at.line());
    global.instructions().any(|instruction| {
        instruction.is_call() && is_foreign(instruction.callee())
            || instruction.location().is_some_and(in_block)
    })
}

/// What the driver does to build and drop the arguments does not count.
fn uses(global: Value) -> Vec<Value> {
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
    let in_driver = |global: Value| {
        global.is_function() && file_of(global).is_some_and(|file| file.starts_with(DRIVER_FOLDER))
    };
    if in_driver(global) {
        found.retain(|&used| match in_driver(used) {
            true => used.name().starts_with(CALL_PREFIX),
            false => !demangle(&used.name()).starts_with("core::ptr::drop_in_place"),
        });
    }
    found
}
