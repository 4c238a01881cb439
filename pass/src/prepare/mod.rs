//! Rewrites a module so that instrumenting it meets only a few plain forms.
//!
//! | Step | Why |
//! |---|---|
//! | Flags, attributes and metadata that promise something are dropped | the optimiser must not exploit undefined behaviour |
//! | Clang's `switch` for leaving a scope is threaded | it is no branch of the source, and hides which branch leaves a loop |
//! | Coroutines are split, and `--coverage` gets its counters | a coroutine's locals move to the heap |
//! | Masked and gathering intrinsics become one access for each lane | each is then checked |
//! | Compound literals get lifetime markers | clang gives them none |
//! | Array fields, rows and subtracted constants are marked | all are gone after promotion |
//! | Locals whose address is unused become SSA values, from an "undefined" marker | promotion alone would fold an uninitialised read away |
//! | A conversion of a float that is out of range is marked, and gives what x86 does | the solver would leave it open |
//! | Clang's tests for control-flow integrity become marks | nothing else names the class at a downcast or a virtual call |
//! | The end of each destructor is marked | the object is uninitialised afterwards |
//! | Assembly that only computes with registers becomes plain operations | input stays symbolic through it |
//! | Vectors, integer intrinsics and float predicates are spelt out | the solver then needs few operators |
//!
//! For exploration no branch of the source is merged or removed, so paths are counted as the source has them.
//! In optimised input, field bounds and the scopes of locals are ignored: the optimiser has merged accesses
//! across fields and moved addresses out of their scope.
//!
//! Clang folds `global.first` into `&global`. The build therefore compiles each file under a pragma that
//! annotates every field, and the pass reads the field's extent from the debug information.

mod arithmetic;
mod assembly;
pub mod classes;
mod cleanups;
mod destructors;
pub mod enums;
mod fields;
pub mod first_fields;
mod floats;
mod inlining;
mod integers;
mod iterators;
mod linkage;
mod literals;
mod locals;
pub mod marks;
mod masked;
mod plain;
mod rows;
mod vectors;

use crate::backend::Backend;
use crate::error::Error;
use crate::fast::counters::Counters;
use crate::ir::{Builder, Module, Opcode, Value};
use crate::options::{Options, Purpose};
pub use assembly::Assembly;
pub use fields::{lies_within, origin};
pub use inlining::{is_safe, is_used_out_of_scope};
pub use integers::least;
pub use linkage::{globals, original_name, rename};
pub use locals::jumps_back;

/// Runs what clang's own passes would have, and what has to come before instrumenting: a coroutine's
/// locals move to the heap, and `--coverage` counts the branches of the source.
pub fn lower(backend: &Backend<'_>, b: Builder, options: &Options) -> Result<(), Error> {
    if matches!(options.purpose, Purpose::Check { .. })
        && backend.module.get_global_metadata_size("llvm.gcov") > 0
    {
        backend.run("insert-gcov-profiling")?;
    }
    if !b.functions_named("llvm.coro.").is_empty() {
        backend.run("coro-early,cgscc(coro-split),coro-cleanup")?;
    }
    Ok(())
}

/// Adds the calls that the unit has to list, so it comes before the catalogue is made.
pub fn library_calls(b: Builder, options: &Options) {
    if options.explores() {
        for function in b.functions() {
            rewrite(b, function, floats::call_library);
            destructors::mark(b, function);
        }
        iterators::check_ends(b);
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
    let is_counted = matches!(options.purpose, Purpose::Fuzz(_)) && !options.is_model;
    let mut counters = is_counted.then(|| Counters::new(b));
    for function in instrumented(b.module) {
        if options.explores() {
            function.remove_attribute("optnone");
        }
        rewrite(b, function, masked::expand);
        cleanups::thread(b, function);
        function.remove_unreachable_blocks();
        if let Some(counters) = &mut counters {
            counters.add_to(function);
        }
        let follows_source =
            !options.explores() || !is_optimised(function) || crate::rust::is_users(function);
        if follows_source && !crate::rust::is_rust(function) {
            literals::mark_scopes(b, function);
        }
        if options.field_bounds {
            fields::mark(b, function, follows_source, options);
            if follows_source {
                rows::mark(b, function);
            }
        }
        if options.explores() && !options.is_model && !is_optimised(function) {
            locals::mark_returns(b, function);
        }
        locals::promote(b, function, options, follows_source);
    }
    if let Some(counters) = counters {
        counters.finish(options.unit_id);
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
    for instruction in functions.iter().copied().flat_map(Value::instructions) {
        has_atomics |= matches!(
            instruction.opcode(),
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg)
        );
        has_vectors |= instruction.with_operands().any(|at| at.ty().is_vector());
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
        if checks_undefined(function, options) && !is_optimised(function) {
            rewrite(b, function, floats::mark_conversion);
        }
        if options.explores() {
            rewrite(b, function, floats::define_conversion);
        }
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

/// Whether to look for what C leaves undefined although x86 does not fault. Rust has checks of its own.
pub fn checks_undefined(function: Value, options: &Options) -> bool {
    options.explores() && !options.is_model && !crate::rust::is_rust(function)
}

pub fn instrumented(module: Module) -> Vec<Value> {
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
pub fn is_optimised(function: Value) -> bool {
    function.scope().map_or_else(
        || !function.has_attribute("noinline"),
        |scope| scope.facts().optimised,
    )
}
