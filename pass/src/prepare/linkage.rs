//! Changes to the names and linkage of globals.

use ucsan_model::SYMBOL_SUFFIX;
use ucsan_runtime::WRAPPED_FUNCTIONS;

use super::assembly::Assembly;
use crate::ir::{Linkage, Module, Value};
use crate::options::Options;

/// How the names of the system libraries' thread-locals begin.
const NATIVE_THREAD_LOCALS: &[&str] = &["_ZSt", "_ZNSt", "__h_errno", "__resp"];

/// Makes each definition one that the unit's tables can point to. Returns the constructors that the
/// loader no longer runs, in order.
pub fn globals(module: Module, options: &Options, assembly: Assembly) -> Vec<Value> {
    if !options.explores() {
        keep_inlined_functions(module);
        return Vec::new();
    }
    if assembly == Assembly::Drop {
        module.drop_assembly();
    }
    for function in module.functions() {
        function.drop_comdat();
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
        if function.name().is_empty() {
            function.set_name("unnamed");
        }
    }
    for variable in module.variables() {
        variable.drop_comdat();
        // A run has one thread, and a rerun must find every variable as it was.
        if variable.is_thread_local() && !is_native(variable) {
            variable.set_thread_local(false);
        }
    }
    for alias in module.aliases() {
        alias.set_thread_local(false);
    }
    take_list(module, "llvm.global_dtors");
    take_list(module, "llvm.global_ctors")
}

fn is_native(variable: Value) -> bool {
    let name = variable.name();
    let in_rust_std =
        name.starts_with("_ZN3std") || name.starts_with("_R") && name.contains("_3std");
    let in_system = NATIVE_THREAD_LOCALS.iter().any(|at| name.starts_with(at));
    variable.is_declaration() && (in_rust_std || in_system)
}

fn take_list(module: Module, name: &str) -> Vec<Value> {
    let Some(list) = module.variable(name) else {
        return Vec::new();
    };
    let rows = list.initialiser().into_iter().flat_map(Value::operands);
    let mut entries: Vec<_> = rows
        .filter_map(|row| Some((row.element(0)?.integer()?, row.element(1)?)))
        .collect();
    entries.sort_by_key(|entry| entry.0);
    list.erase_variable();
    entries
        .into_iter()
        .map(|entry| entry.1)
        .filter(|function| function.is_global())
        .collect()
}

pub fn rename(module: Module, options: &Options) {
    if options.explores() {
        add_suffixes(module)
    } else {
        use_wrappers(module)
    }
}

/// Sends calls of the C library to the runtime's wrappers. A program's own `getline` replaces that one.
fn use_wrappers(module: Module) {
    for function in module.functions() {
        let name = function.symbol();
        if function.is_local() || !WRAPPED_FUNCTIONS.contains(&name.as_str()) {
            continue;
        }
        let wrapper = format!("__ucsan_libc_{name}");
        if !function.is_emitted() {
            function.replace_uses(module.function(&wrapper, function.value_type()));
        } else {
            module
                .add_alias(&wrapper, function)
                .set_linkage(function.linkage());
        }
    }
}

/// Gives every function the suffix that keeps it apart from native code.
fn add_suffixes(module: Module) {
    let functions = module.functions();
    let personalities: Vec<_> = functions
        .iter()
        .filter_map(|&function| Some((function, function.personality()?.symbol())))
        .collect();
    let others = [module.function_aliases(), module.indirect_functions()];
    for function in functions.into_iter().chain(others.concat()) {
        let name = function.symbol() + SYMBOL_SUFFIX;
        function.set_name(&name);
        // A function can be declared twice, once through an assembler label.
        if function.name() != name {
            function.set_name(&format!("\u{1}{name}"));
        }
        if function.linkage() == Linkage::LLVMExternalWeakLinkage {
            function.set_linkage(Linkage::LLVMExternalLinkage);
        }
        function.set_dso_local();
    }
    // The unwinder calls these, and LLVM knows them by name.
    for (function, personality) in personalities {
        function.set_personality(module.function(&personality, module.int(32).function(&[])));
    }
}

/// The symbol that a function had before [`rename`].
pub fn original_name(function: Value) -> String {
    let name = function.symbol();
    let bare = name.strip_prefix("__ucsan_libc_").unwrap_or(&name);
    bare.strip_suffix(SYMBOL_SUFFIX).unwrap_or(bare).to_owned()
}

/// No library defines a C++ function that is always inlined, and instrumenting takes its address.
fn keep_inlined_functions(module: Module) {
    for function in module.functions() {
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage
            && function.has_attribute("alwaysinline")
            && function.name().starts_with("_Z")
        {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
}
