//! The table by which the fast tier's runtime finds a function and calls it.

use ucsan_model::{Function, Global, SYMBOL_SUFFIX, Unit};
use ucsan_runtime::abi::fast::{ENTRY_SECTION, entry_key};

use crate::hooks::Hooks;
use crate::ir::{Linkage, Module, Value};
use crate::options::Entries;
use crate::unit::Thunks;

/// Call it before inlining, which deletes the functions that nothing else refers to.
pub fn add_table(b: Hooks, entries: Entries, unit_id: u64) {
    b.locate(None);
    let mut thunks = Thunks::new(b);
    let mut rows = Vec::new();
    for function in b.functions() {
        if is_entry(function, entries) {
            let key = entry_key(&function.symbol(), function.is_local().then_some(unit_id));
            rows.push(b.record(&[b.i64(key), function, thunks.of(function)]));
        }
    }
    let name = format!("__ucsan_entries.{unit_id:x}");
    b.add_to_section(ENTRY_SECTION, &name, b.record(&rows))
        .aligned(8);
    // The runtime has the real one.
    if let Some(main) = b.find_function("main") {
        main.set_name(&format!("main{SYMBOL_SUFFIX}"));
    }
}

fn is_entry(function: Value, entries: Entries) -> bool {
    let is_listed = match entries {
        Entries::Exported => function.linkage() == Linkage::LLVMExternalLinkage,
        // The linker may discard such a function together with its group.
        Entries::All => !(function.is_local() && function.has_comdat()),
    };
    is_listed && function.is_emitted() && !function.parameters().is_empty()
}

/// Lists the names and sizes from which the linking step can define what no unit does.
pub fn describe(module: Module, unit: &mut Unit) {
    let function = |function: Value| Function {
        symbol: function.symbol(),
        ..Function::default()
    };
    let global = |variable: Value| Global {
        symbol: variable.symbol(),
        size: module.size(variable.value_type()),
        ..Global::default()
    };
    unit.functions = module.functions().into_iter().map(function).collect();
    let variables = module.variables().into_iter();
    let declared = variables.filter(|variable| variable.is_declaration());
    unit.globals = declared.map(global).collect();
}
