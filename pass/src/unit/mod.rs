//! What the pass tells others about a module: the [`Unit`], and the runtime's tables.

mod arguments;
mod body;
mod sites;
mod tables;
mod thunks;

use ucsan_model::{Function, Global, Language, Unit};

use crate::ir::{Builder, Linkage, Location, Map, Opcode, Value};
use crate::options::Options;
pub use sites::Sites;

/// The functions and globals of a module, numbered.
pub struct Catalogue {
    builder: Builder,
    options: Options,
    unit: Unit,
    /// Parallel to the unit's lists.
    functions: Vec<Value>,
    globals: Vec<Value>,
    indices: Map<Value, u32>,
    /// One for each global, filled in at start-up.
    provenances: Value,
    signatures: Map<Vec<u64>, Value>,
    pub sites: Sites,
}

impl Catalogue {
    /// Describes a module whose functions are still as the compiler made them.
    pub fn new(builder: Builder, options: &Options) -> Self {
        let aliases = builder
            .aliases()
            .into_iter()
            .filter(|alias| alias.unaliased().is_function());
        let is_needed = |global: &Value| !global.is_declaration() || global.is_used();
        let functions: Vec<_> = builder
            .functions()
            .into_iter()
            .filter(is_needed)
            .chain(aliases)
            .collect();
        let globals: Vec<_> = builder
            .variables()
            .into_iter()
            .filter(|global| is_needed(global) && can_be_listed(*global))
            .collect();
        let indices = functions
            .iter()
            .copied()
            .zip(0..)
            .chain(globals.iter().copied().zip(0..))
            .collect();
        let id = options.unit_id & ((1 << 40) - 1);
        let unit = Unit {
            id,
            source: builder.source(),
            language: language(&builder.source(), &functions),
            is_model: options.is_model,
            ..Unit::default()
        };
        let provenances = builder.add_variable(
            "ucsan.provenances",
            builder.int(64).array(globals.len() as u64).zero(),
        );
        let sites = Sites::new(builder, options.explores().then_some(id));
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
            catalogue.unit.functions = catalogue
                .functions
                .clone()
                .into_iter()
                .map(|f| catalogue.function(f))
                .collect();
            catalogue.unit.globals = catalogue
                .globals
                .iter()
                .map(|&global| catalogue.global(global))
                .collect();
        }
        catalogue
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

    fn global(&self, global: Value) -> Global {
        let (uses_functions, uses_globals) = self.uses(global.initialiser());
        Global {
            symbol: global.symbol(),
            size: self.builder.size(global.value_type()),
            defined: is_defined(global),
            local: global.is_local(),
            constant: global.is_read_only(),
            hash: global.initialiser().map_or(0, body::hash_data),
            uses_functions,
            uses_globals,
        }
    }

    /// The index of a listed function or global.
    pub fn index(&self, global: Value) -> Option<u32> {
        self.indices.get(&global).copied()
    }

    /// The address of the provenance of the global that a constant points into.
    pub fn provenance(&self, constant: Value) -> Option<Value> {
        let index = self.index(target(constant).filter(|global| global.is_variable())?)?;
        Some(self.builder.offset(self.provenances, u64::from(index) * 8))
    }

    /// The address of these words.
    pub fn signature(&mut self, words: Vec<u64>) -> Value {
        let b = self.builder;
        *self.signatures.entry(words).or_insert_with_key(|words| {
            let words: Vec<_> = words.iter().map(|&word| b.i64(word)).collect();
            b.add_variable("ucsan.signature", b.int(64).list(&words))
                .read_only()
        })
    }

    /// Says that the sites from now on belong to this function.
    pub fn enter(&mut self, function: Value) {
        self.sites
            .enter(function, self.index(function).unwrap_or(0));
    }

    /// The name and the declaration of each local in memory.
    pub fn locals(function: Value) -> Map<Value, (String, Location)> {
        let variables = function
            .source_variables()
            .into_iter()
            .filter(|variable| variable.is_address);
        variables
            .rev()
            .map(|variable| (variable.value, (variable.name.read(), variable.location)))
            .collect()
    }
}

fn is_defined(global: Value) -> bool {
    !global.is_declaration() && global.linkage() != Linkage::LLVMAvailableExternallyLinkage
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
fn target(constant: Value) -> Option<Value> {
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
    if source.ends_with(".rs")
        || source.contains("-cgu.")
        || functions
            .iter()
            .find_map(file)
            .is_some_and(|file| file.ends_with(".rs"))
    {
        Language::Rust
    } else if [".cc", ".cpp", ".cxx", ".C", ".c++"]
        .iter()
        .any(|extension| source.ends_with(extension))
        || functions
            .iter()
            .any(|function| !function.is_declaration() && function.name().starts_with("_Z"))
    {
        Language::Cpp
    } else {
        Language::C
    }
}
