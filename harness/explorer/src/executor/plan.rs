//! Turns a task into the tables that the runtime reads: what each call does and which globals are input.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::{
    Function, FunctionId, GlobalId, Language, Passing, Program, Signature, Symbol, names_match,
};
use ucsan_runtime::abi::{
    self, Action, Class, Dispatch, EntryArgument, EntryResult, Fields, Primitive, Role,
    RustPrimitive, Scalar, UnitPlan, option,
};
use ucsan_runtime::library;

use super::initialisers;
use super::sites::is_own_branch;
use crate::error::TaskError;
use crate::outcome::Coverage;
use crate::task::{Custom, Scope, Task};
use crate::types;

pub(crate) struct Plan {
    options: u32,
    entry: u32,
    initialisers: Vec<u32>,
    harness_initialiser: Option<u32>,
    arguments: Vec<EntryArgument>,
    result: EntryResult,
    units: Vec<UnitPlan>,
    dispatch: Vec<Dispatch>,
    roles: Vec<u8>,
    members: Vec<abi::Member>,
    /// The branches that the entry can reach, none of them taken yet.
    pub coverage: Coverage,
}

struct Planner<'a> {
    program: &'a Program,
    task: &'a Task,
    units: FxHashMap<u64, UnitPlan>,
    sees_hashes: OnceCell<bool>,
}

impl Plan {
    pub fn new(program: &Program, task: &Task) -> Result<Self, TaskError> {
        let mut next = UnitPlan::default();
        let mut units = Vec::new();
        for unit in program.units() {
            next.id = unit.id;
            units.push(next);
            next.first_function += unit.functions.len() as u32;
            next.first_global += unit.globals.len() as u32;
        }
        units.sort_by_key(|unit| unit.id);
        let planner = Planner {
            program,
            task,
            units: units.iter().map(|unit| (unit.id, *unit)).collect(),
            sees_hashes: OnceCell::new(),
        };
        let dispatch = program
            .functions()
            .map(|(id, function)| planner.shimmed(id, function))
            .collect::<Result<Vec<_>, _>>()?;
        let (initialisers, tables) = initialisers::find(program, task);
        Ok(Self {
            initialisers: initialisers.iter().map(|&id| planner.index(id)).collect(),
            harness_initialiser: (program.harness_initialiser(task.entry))
                .map(|id| planner.index(id)),
            options: options(program, task),
            arguments: planner.arguments()?,
            result: planner.result(),
            entry: planner.index(task.entry),
            coverage: planner.reachable(&dispatch),
            roles: planner.roles(&tables),
            members: types::members(program, task.entry),
            units,
            dispatch,
        })
    }

    pub fn write(&self, plan: &mut abi::Plan) -> Result<(), TaskError> {
        fn fill<T: Copy>(to: &mut [T], from: &[T], what: &'static str) -> Result<u32, TaskError> {
            let most = to.len();
            let too_many = TaskError::TooMany { most, what };
            let to = to.get_mut(..from.len()).ok_or(too_many)?;
            to.copy_from_slice(from);
            Ok(from.len() as u32)
        }
        plan.options = self.options;
        plan.entry = self.entry;
        plan.result = self.result;
        plan.harness_initialiser = self.harness_initialiser.map_or(0, |index| index + 1);
        let arguments = "scalar arguments to the entry";
        plan.argument_count = fill(&mut plan.arguments, &self.arguments, arguments)?;
        plan.initialiser_count = fill(&mut plan.initialisers, &self.initialisers, "initialisers")?;
        plan.unit_count = fill(&mut plan.units, &self.units, "translation units")?;
        fill(&mut plan.dispatch, &self.dispatch, "functions")?;
        plan.member_count = fill(&mut plan.members, &self.members, "containers")?;
        fill(&mut plan.roles, &self.roles, "globals")?;
        Ok(())
    }
}

fn options(program: &Program, task: &Task) -> u32 {
    let checkers = task.checkers;
    let switches = task.switches;
    let has_errno = !switches.concrete_errno;
    let options = [
        (checkers.uninitialised, option::UNINITIALISED),
        (checkers.lifetimes, option::LIFETIMES),
        (checkers.bounds, option::BOUNDS),
        (checkers.null, option::NULL),
        (checkers.division, option::DIVISION),
        (checkers.leaks, option::LEAKS),
        (checkers.no_upcast, option::NO_UPCAST),
        (checkers.validity, option::VALIDITY),
        (checkers.panics, option::PANICS),
        (switches.resign_pointer_arguments, option::RESIGN),
        (switches.fail_allocations, option::FAIL_ALLOCATIONS),
        (program.is_harness(task.entry), option::HARNESS),
        (!task.has_ucsan_rules(), option::ALL_KINDS),
        (has_errno, option::STUB_ERRNO),
        (has_errno && !switches.concrete_globals, option::FIRST_ERRNO),
    ];
    let chosen = options.into_iter().filter(|&(on, _)| on);
    chosen.fold(0, |options, (_, bit)| options | bit)
}

/// Whether the program's own code takes a hash of bytes from the C++ library. If only the library's
/// tables do, any value serves.
fn sees_hashes(program: &Program) -> bool {
    let is_library = |file: &str| file.contains("/c++/");
    let tables = ["/hashtable", "/__hash_table", "/unordered_"];
    let is_table = |file: &str| tables.iter().any(|name| file.contains(name));
    let mut sites = program.functions().flat_map(|(id, _)| program.sites_of(id));
    sites.any(|site| {
        library::returns_hash(program.symbol(program.callee(site)))
            && (program.locations(site).map(|at| at.file))
                .find(|file| !is_library(file) || is_table(file))
                .is_some_and(|file| !is_library(file))
    })
}

fn to(action: Action, target: u32) -> Dispatch {
    Dispatch {
        action: action as u8,
        target,
        ..Dispatch::default()
    }
}

/// For a function of the C++ library that may run natively.
fn of_library(symbol: &str, action: Action, target: u32) -> Dispatch {
    let buffer = library::buffer(symbol);
    Dispatch {
        is_library: 1,
        buffer,
        unchecked: (buffer.element == 0 && library::takes_characters(symbol)).into(),
        ..to(action, target)
    }
}

impl Planner<'_> {
    fn index(&self, id: FunctionId) -> u32 {
        let unit = self.units.get(&id.unit());
        unit.map_or(0, |unit| unit.first_function + id.index())
    }

    fn is_model(&self, id: FunctionId) -> bool {
        let unit = self.program.unit(id.unit());
        unit.is_some_and(|unit| unit.is_model)
    }

    fn is_listed(&self, symbol: &str) -> bool {
        matches!(&self.task.scope, Scope::Listed(names) if names.iter().any(|name| names_match(symbol, name)))
    }

    fn is_in_scope(&self, id: FunctionId, symbol: &str) -> bool {
        self.task.scope == Scope::Reachable
            || id == self.task.entry
            || self.program.is_rust_library(id)
            || symbol.starts_with("__shim_")
            || library::is_always_in_scope(symbol)
            || self.is_listed(symbol)
    }

    /// The primitive or the model of a library function.
    fn built_in(&self, symbol: &str) -> Option<Dispatch> {
        let symbol = ucsan_runtime::library_name(symbol);
        let answer = |primitive: Primitive| Some(to(Action::Primitive, primitive as u32));
        match symbol {
            "__model_reads_whole" if self.task.switches.whole_reads => {
                return answer(Primitive::One);
            }
            "__model_show" | "__model_vshow" if self.task.switches.show_output => {
                return Some(to(Action::Control, 0));
            }
            "__model_reads_whole" | "__model_show" | "__model_vshow" => {
                return answer(Primitive::Nothing);
            }
            _ => {}
        }
        let model = || {
            let name = format!("__ucsan_model_{symbol}");
            let model = self.program.definition_of(&name)?;
            Some(to(Action::Model, self.index(model)))
        };
        let rust = || RustPrimitive::named(symbol).map(|own| to(Action::Rust, own as u32));
        let primitive = library::primitive(symbol).and_then(answer);
        primitive.or_else(rust).or_else(model)
    }

    fn dispatch(&self, id: FunctionId, function: &Function) -> Result<Dispatch, TaskError> {
        let symbol = &function.symbol;
        let definition = self.program.resolve(id);
        let body = definition.filter(|&id| self.program.body(id).is_some());
        if let Some(model) = body.filter(|&body| self.is_model(body)) {
            return Ok(to(Action::Model, self.index(model)));
        }
        let mut customs = self.task.custom.iter();
        if let Some((_, custom)) = customs.find(|(name, _)| names_match(symbol, name)) {
            return self.custom(symbol, custom);
        }
        let target = body.map_or(Dispatch::NO_BODY, |body| self.index(body));
        let is_native = self.program.native().contains(symbol);
        if library::is_inserter(symbol)
            && !self.task.switches.show_output
            && (is_native || body.is_some())
        {
            return Ok(of_library(symbol, Action::Insert, target));
        }
        if let Some(body) = body.filter(|&body| self.is_in_scope(body, symbol)) {
            return Ok(to(Action::Run, self.index(body)));
        }
        let is_seen = || sees_hashes(self.program);
        if library::hashes_bytes(symbol) && *self.sees_hashes.get_or_init(is_seen) {
            if !is_native && let Some(stand_in) = self.built_in("__missing_hash_bytes") {
                return Ok(stand_in);
            }
            return Ok(to(Action::Pure, target));
        }
        // A program's own `read` or `index` need not be like the library's.
        let is_own = body
            .and_then(|body| self.program.function(body))
            .is_some_and(|found| !found.weak);
        if (!is_own || library::is_always_modelled(symbol))
            && let Some(built_in) = self.built_in(symbol)
        {
            return Ok(built_in);
        }
        let stream_use = library::stream_use(symbol, self.task.switches.show_output);
        if is_native && let Some(used) = stream_use {
            return Ok(of_library(symbol, Action::Extract, used as u32));
        }
        let native =
            library::native(symbol).or_else(|| self.is_listed(symbol).then_some(Action::Native));
        let action = match native {
            Some(action) if is_native => action,
            _ if function.no_return => Action::End,
            _ if library::is_output(symbol) => Action::Output,
            _ => Action::Stub,
        };
        if action == Action::Library {
            return Ok(of_library(symbol, action, target));
        }
        let is_unchecked = match action {
            Action::Stub | Action::Output | Action::Native => true,
            Action::Pure => !library::takes_no_buffer(symbol),
            _ => false,
        };
        Ok(Dispatch {
            unchecked: is_unchecked.into(),
            is_library: (is_native && body.is_none() && (is_unchecked || action == Action::Pure))
                .into(),
            buffer: library::buffer(symbol),
            ..to(action, target)
        })
    }

    fn shimmed(&self, id: FunctionId, function: &Function) -> Result<Dispatch, TaskError> {
        let dispatch = Dispatch {
            read_only: function.read_only,

            ..self.dispatch(id, function)?
        };
        let mut shims = self.task.shims.iter();
        let Some(name) = shims.find(|name| names_match(&function.symbol, name)) else {
            return Ok(dispatch);
        };
        let shim = format!("__shim_{name}");
        let found = self.program.entries().find(|(_, function)| {
            function.symbol == shim || function.body.as_ref().is_some_and(|body| body.name == shim)
        });
        let (id, _) = found.ok_or_else(|| TaskError::NoShim(name.clone()))?;
        Ok(Dispatch {
            shim: self.index(id) + 1,
            ..dispatch
        })
    }

    fn custom(&self, symbol: &str, custom: &Custom) -> Result<Dispatch, TaskError> {
        let unknown = || TaskError::NoModel {
            symbol: symbol.into(),
            model: custom.model.clone(),
        };
        let mut dispatch = self.built_in(&custom.model).ok_or_else(unknown)?;
        dispatch.custom = 1;
        dispatch.invert = custom.invert_result.into();
        dispatch.arguments = std::array::from_fn(|index| index as u8);
        for &(from, model) in &custom.arguments {
            let slot = dispatch.arguments.get_mut(model as usize);
            let missing = || TaskError::NoModelArgument {
                symbol: symbol.into(),
                index: model,
            };
            *slot.ok_or_else(missing)? = from.min(255) as u8;
        }
        Ok(dispatch)
    }

    fn arguments(&self) -> Result<Vec<EntryArgument>, TaskError> {
        let body = self.program.body(self.task.entry);
        let arguments = body.ok_or(TaskError::NoBody)?.arguments.iter();
        let parameters = self.signature().map_or(Vec::new(), |own| own.parameters);
        let arguments = arguments.map(|argument| {
            let parameter = parameters.get(argument.parameter as usize);
            let (class, size) = match argument.passing {
                Passing::Number { bits } => (Class::Integer, bits),
                Passing::Pointer { .. } => (Class::Pointer, 64),
                Passing::Copy { size } => (Class::Copy, size),
                Passing::Result { size } => (Class::Result, size),
            };
            let scalar = Scalar {
                class,
                position: 0,
                offset: argument.offset as u16,
                size,
            };
            EntryArgument {
                scalar: scalar.pack(),
                parameter: argument.parameter.into(),
                fields: match parameter {
                    Some(own) if class == Class::Pointer => types::fields_behind(&own.ty),
                    _ => Fields::default(),
                },
            }
        });
        Ok(arguments.collect())
    }

    /// That of an entry in C or C++. The fields of a Rust type are always initialised, unless their
    /// type says otherwise.
    fn signature(&self) -> Option<Signature> {
        let entry = self.task.entry;
        if self.program.unit(entry.unit())?.language == Language::Rust {
            return None;
        }
        self.program.signature(entry)
    }

    fn result(&self) -> EntryResult {
        let ty = self.signature().and_then(|own| own.result);
        ty.map_or(EntryResult::default(), |ty| EntryResult {
            fields: types::fields_of(&ty),
            fields_behind: types::fields_behind(&ty),
        })
    }

    fn roles(&self, tables: &FxHashSet<initialisers::Name<'_>>) -> Vec<u8> {
        let graph = self.program.call_graph();
        let mut roles = Vec::new();
        for unit in self.program.units() {
            for (index, global) in (0..).zip(&unit.globals) {
                let id = GlobalId::new(unit.id, index);
                let owned = global.local || graph.owner(&global.symbol) == Some(id);
                let is_native = !global.defined && self.program.native().contains(&global.symbol);
                let role = if !owned || is_native {
                    Role::Reference
                } else if unit.is_model {
                    Role::Model
                } else if (global.constant && global.defined)
                    || tables.contains(&(&*global.symbol, global.local.then_some(unit.id)))
                    // Safe Rust cannot give a static any other value than the code does.
                    || (unit.is_rust_crate() && global.defined)
                    || self.task.switches.concrete_globals
                    || library::is_machinery(&global.symbol)
                {
                    Role::Concrete
                } else {
                    types::role_of(self.program, id)
                };
                roles.push(role as u8);
            }
        }
        roles
    }

    fn reachable(&self, dispatch: &[Dispatch]) -> Coverage {
        let program = self.program;
        let is_run = |id| {
            let call = dispatch.get(self.index(id) as usize);
            call.is_some_and(|call| call.action == Action::Run as u8)
        };
        let entry = self.task.entry;
        let roots = [entry]
            .into_iter()
            .chain(program.harness_initialiser(entry));
        let sites = program
            .call_graph()
            .reachable(roots.map(Symbol::Function), |symbol| {
                symbol.function().is_none_or(is_run)
            })
            .filter_map(Symbol::function)
            .filter(|&id| program.resolve(id) == Some(id))
            .flat_map(|id| program.sites_of(id))
            .filter(|&site| is_own_branch(program, site))
            .map(|site| (site, [false; 2]))
            .collect();
        Coverage {
            sites,
            ..Coverage::default()
        }
    }
}
