//! Numbers a module's functions and globals, and describes them in a [`Unit`].

use std::collections::BTreeSet;

use ucsan_model::{Body, Function, Global, Language, Unit};

use super::sites::Sites;
use super::{arguments, hash};
use crate::ir::{Builder, Linkage, Map, Opcode, Set, Value};
use crate::options::Options;

/// The functions and globals of a module, numbered.
pub struct Catalogue {
    pub(super) builder: Builder,
    pub(super) options: Options,
    pub(super) unit: Unit,
    /// Parallel to the unit's lists.
    pub(super) functions: Vec<Value>,
    pub(super) globals: Vec<Value>,
    pub(super) indices: Map<Value, u32>,
    /// One for each global, filled in at start-up.
    pub(super) provenances: Value,
    signatures: Map<Vec<u64>, Value>,
    pub sites: Sites,
}

impl Catalogue {
    /// Describes a module whose functions are still as the compiler made them.
    pub fn new(builder: Builder, options: &Options) -> Self {
        let is_needed = |global: &Value| !global.is_declaration() || global.is_used();
        let mut functions = builder.functions();
        functions.retain(is_needed);
        functions.extend(builder.function_aliases());
        let mut globals = builder.variables();
        globals.retain(|global| is_needed(global) && can_be_listed(*global));
        let mut indices: Map<_, _> = functions.iter().copied().zip(0..).collect();
        indices.extend(globals.iter().copied().zip(0..));
        let id = options.unit_id & ((1 << 40) - 1);
        let unit = Unit {
            id,
            source: builder.source(),
            language: language(&builder.source(), &functions),
            is_model: options.is_model,
            ..Unit::default()
        };
        let zeros = builder.int(64).array(globals.len() as u64).zero();
        let provenances = builder.add_variable("ucsan.provenances", zeros);
        let sites = Sites::new(builder, id, options.explores());
        let mut catalogue = Self {
            builder,
            options: options.clone(),
            unit,
            functions,
            globals,
            indices,
            provenances,
            signatures: Map::default(),
            sites,
        };
        if options.explores() {
            catalogue.describe();
        }
        catalogue
    }

    fn describe(&mut self) {
        let functions = self.functions.clone().into_iter();
        self.unit.functions = functions.map(|value| self.function(value)).collect();
        self.unit.globals = self.globals.iter().map(|&at| self.global(at)).collect();
    }

    fn function(&mut self, value: Value) -> Function {
        let function = value.unaliased();
        Function {
            symbol: value.symbol(),
            local: value.is_local(),
            weak: !value.is_local() && value.linkage() != Linkage::LLVMExternalLinkage,
            read_only: arguments::read_only(function),
            no_return: function.has_attribute("noreturn"),
            body: (!function.is_declaration()).then(|| self.body(function)),
        }
    }

    fn body(&mut self, function: Value) -> Body {
        let module = self.builder.module;
        let (uses_functions, uses_globals) =
            self.uses(function.instructions().flat_map(Value::operands));
        Body {
            name: function
                .scope()
                .map_or_else(|| function.symbol(), |scope| scope.facts().name.read()),
            position: self.sites.start_of(function),
            arguments: arguments::describe(module, function),
            variadic: function.value_type().is_variadic(),
            uses_functions,
            uses_globals,
            sites: 0..0,
            hash: hash::of_code(module, function),
        }
    }

    /// The functions and the globals that these values mention.
    fn uses(&self, values: impl IntoIterator<Item = Value>) -> (Vec<u32>, Vec<u32>) {
        let (mut functions, mut globals) = (BTreeSet::new(), BTreeSet::new());
        let mut open: Vec<_> = values.into_iter().filter(|at| at.is_constant()).collect();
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
        (Vec::from_iter(functions), Vec::from_iter(globals))
    }

    fn global(&self, global: Value) -> Global {
        let (uses_functions, uses_globals) = self.uses(global.initialiser());
        Global {
            symbol: global.symbol(),
            size: self.builder.size(global.value_type()),
            defined: global.is_emitted(),
            local: global.is_local(),
            constant: global.is_read_only(),
            only_read: is_only_read(global),
            hash: global.initialiser().map_or(0, hash::of_data),
            uses_functions,
            uses_globals,
        }
    }

    /// The index of a listed function or global.
    pub fn index(&self, global: Value) -> Option<u32> {
        self.indices.get(&global).copied()
    }

    /// The index of what a call names, if that is a listed function.
    pub fn function_index(&self, callee: Value) -> Option<u32> {
        if callee.is_variable() {
            None
        } else {
            self.index(callee)
        }
    }

    /// The index of the listed global that a constant points into.
    pub(super) fn pointee_index(&self, constant: Value) -> Option<u32> {
        self.index(target(constant).filter(|global| global.is_variable())?)
    }

    /// The address of the provenance of the global that a constant points into.
    pub fn provenance(&self, constant: Value) -> Option<Value> {
        let index = self.pointee_index(constant)?;
        Some(self.builder.offset(self.provenances, u64::from(index) * 8))
    }

    /// The address of these words.
    pub fn signature(&mut self, words: Vec<u64>) -> Value {
        let b = self.builder;
        *self.signatures.entry(words).or_insert_with_key(|words| {
            let words: Vec<_> = words.iter().map(|&word| b.i64(word)).collect();
            b.add_table("ucsan.signature", &words, true)
        })
    }

    /// Says that the sites from now on belong to this function.
    pub fn enter(&mut self, function: Value) {
        self.sites
            .enter(function, self.index(function).unwrap_or(0));
    }
}

/// Whether nothing is done with an address but to load from it, or from an offset to it.
fn is_only_read(address: Value) -> bool {
    address.users().all(|user| match user.opcode() {
        Some(Opcode::LLVMLoad) => true,
        Some(Opcode::LLVMGetElementPtr) => is_only_read(user),
        _ => false,
    })
}

/// Whether a variable is one object with one address, which a table can hold.
fn can_be_listed(global: Value) -> bool {
    let name = global.name();
    global.ty().is_pointer()
        && !global.is_thread_local()
        && global.section() != "llvm.metadata"
        && !(global.is_local() && global.has_comdat())
        && !["llvm.", "__start_", "__stop_"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// The function or variable that a constant address is derived from.
pub fn target(constant: Value) -> Option<Value> {
    use Opcode::*;
    match constant.opcode() {
        Some(LLVMGetElementPtr | LLVMPtrToInt | LLVMIntToPtr) => target(constant.operand(0)),
        Some(LLVMAdd | LLVMSub) if constant.operand(1).integer().is_some() => {
            target(constant.operand(0))
        }
        _ if constant.is_alias() => target(constant.operand(0)),
        _ => constant.is_global().then_some(constant),
    }
}

fn language(source: &str, functions: &[Value]) -> Language {
    let file = |function: &Value| Some(function.unaliased().scope()?.facts().file.read());
    let is_rust = |file: &str| file.ends_with(".rs");
    let first_file = functions.iter().find_map(file).unwrap_or_default();
    let is_mangled =
        |function: &Value| !function.is_declaration() && function.name().starts_with("_Z");
    let cpp = [".cc", ".cpp", ".cxx", ".C", ".c++"];
    if is_rust(source) || source.contains("-cgu.") || is_rust(&first_file) {
        Language::Rust
    } else if cpp.iter().any(|end| source.ends_with(end)) || functions.iter().any(is_mangled) {
        Language::Cpp
    } else {
        Language::C
    }
}
