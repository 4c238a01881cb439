//! Rewrites a module so that instrumenting it meets only a few plain forms.

mod assembly;
mod cleanups;
mod fields;
pub mod first_fields;
mod floats;
mod inlining;
mod integers;
mod linkage;
mod locals;
mod plain;
mod vectors;

use crate::backend::Backend;
use crate::ir::{Builder, Module, Opcode, Value};
use crate::{Error, Options};
pub use assembly::Assembly;
pub use inlining::is_safe;
pub use integers::least;
pub use linkage::{globals, rename};

/// What preparation leaves for the instrumentation to find.
pub mod marks {
    /// A function of a pointer, a size and an offset: the pointer, confined to an array field.
    pub const NARROW: &str = "ucsan.narrow";
    /// A function that stands where assembly was dropped.
    pub const DROPPED: &str = "ucsan.dropped";
    /// A function of two pointers: the first, which is the second less a constant in the source.
    pub const WIDEN: &str = "ucsan.widen";
    /// On a `freeze` of zero that stands for an uninitialised value.
    pub const UNDEFINED: &str = "ucsan.undefined";
    /// On a `switch` that the compiler made to leave a scope.
    pub const CLEANUP: &str = "ucsan.cleanup";

    /// Whether a call is a mark that gives its first operand another provenance.
    pub fn is_mark(call: crate::ir::Value) -> bool {
        matches!(call.callee().name().as_str(), NARROW | WIDEN)
    }
}

/// Adds the calls that the unit has to list, so it comes before the catalogue is made.
pub fn library_calls(b: Builder, options: &Options) {
    if options.explores() {
        b.functions()
            .into_iter()
            .for_each(|function| rewrite(b, function, floats::call_library));
    }
}

/// Prepares every function that is to be instrumented, and returns them.
pub fn bodies(
    backend: &Backend<'_>,
    b: Builder,
    options: &Options,
    assembly: Assembly,
) -> Result<Vec<Value>, Error> {
    b.functions().into_iter().for_each(Value::strip_promises);
    for function in instrumented(b.module) {
        if options.explores() {
            function.remove_attribute("optnone");
        }
        cleanups::thread(b, function);
        function.remove_unreachable_blocks();
        let follows_source =
            !options.explores() || !is_optimised(function) || crate::rust::is_users(function);
        if options.field_bounds {
            fields::mark(b, function, follows_source);
        }
        locals::promote(b, function, options, follows_source);
    }
    if options.is_tuned() {
        [marks::NARROW, marks::WIDEN]
            .into_iter()
            .flat_map(|name| b.functions_named(name))
            .for_each(Value::make_pure);
        inlining::run(backend, b)?;
    }
    let functions = instrumented(b.module);
    let (mut has_vectors, mut has_atomics) = (false, false);
    for instruction in functions
        .iter()
        .flat_map(|function| function.instructions())
    {
        has_atomics |= matches!(
            instruction.opcode(),
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg)
        );
        has_vectors |= instruction.ty().is_vector()
            || instruction
                .operands()
                .any(|operand| operand.ty().is_vector());
    }
    if has_atomics && options.explores() {
        backend.run("function(lower-atomic)")?;
    }
    if has_vectors && options.has_labels() {
        functions
            .iter()
            .for_each(|function| rewrite(b, *function, vectors::expand));
        backend.run("function(scalarizer<variable-insert-extract>)")?;
    }
    for &function in &functions {
        rewrite(b, function, |b, instruction| {
            assembly::simplify(b, instruction, options, assembly)
        });
        rewrite(b, function, |b, instruction| {
            plain::simplify(b, instruction, options)
        });
        if options.has_labels() {
            rewrite(b, function, |b, instruction| {
                let name = instruction.intrinsic()?;
                integers::expand(b, &name, instruction)
                    .or_else(|| floats::expand(b, &name, instruction))
            });
            rewrite(b, function, floats::simplify_comparison);
        }
    }
    Ok(functions)
}

fn instrumented(module: Module) -> Vec<Value> {
    // The loader runs a resolver before the runtime has started.
    let resolvers: Vec<_> = module
        .indirect_functions()
        .iter()
        .map(|function| function.operand(0))
        .collect();
    let mut functions = module.functions();
    functions.retain(|function| {
        !function.is_declaration()
            && !function.has_attribute("naked")
            && !resolvers.contains(function)
    });
    functions
}

/// Replaces each instruction for which `rule` builds another value. A rule may instead erase the
/// instruction itself.
fn rewrite(b: Builder, function: Value, rule: impl Fn(Builder, Value) -> Option<Value>) {
    for instruction in function.instructions() {
        if let Some(replacement) = rule(b.before(instruction), instruction) {
            instruction.replace(replacement);
        }
    }
}

/// The optimiser merges accesses across fields and moves addresses out of their variable's scope,
/// so neither means anything afterwards. At `-O0` clang marks every function `noinline`.
fn is_optimised(function: Value) -> bool {
    function.scope().map_or_else(
        || !function.has_attribute("noinline"),
        |scope| scope.facts().optimised,
    )
}

/// Whether a pointer is only used for accesses that lie, whatever the input, in `size` bytes from
/// `offset` before it.
fn stays_within(module: Module, pointer: Value, offset: i64, size: u64) -> bool {
    let fits =
        |length: u64| u64::try_from(offset).is_ok_and(|start| start.saturating_add(length) <= size);
    pointer.users().all(|user| match user.opcode() {
        Some(Opcode::LLVMLoad) => fits(module.stored_size(user.ty())),
        Some(Opcode::LLVMStore) => {
            user.operand(0) != pointer && fits(module.stored_size(user.operand(0).ty()))
        }
        Some(Opcode::LLVMGetElementPtr) => (module
            .constant_offset(user)
            .and_then(|step| offset.checked_add(step)))
        .is_some_and(|offset| stays_within(module, user, offset, size)),
        _ => match user.intrinsic().as_deref() {
            Some("memcpy" | "memmove" | "memset") => user
                .operand(2)
                .integer()
                .is_some_and(|length| fits(length as u64)),
            Some("lifetime.start" | "lifetime.end") => true,
            _ => false,
        },
    })
}
